/* Reads what hccn_tool prints. Its exit status cannot be trusted, so finding nothing here is the sign of failure. */
#ifndef COLLECT_SUPERVISOR_HCCN_TEXT_H
#define COLLECT_SUPERVISOR_HCCN_TEXT_H

#include "collect/common/stream.h"

#define HCCN_MAX_COUNTERS 256
#define HCCN_MAX_PORTS 32

struct hccn_port {
    int die;
    int port;
    bool up;
};

/* The "name:value" lines of -stat, in their order. Each of these returns how many it found. */
size_t hccn_parse_counters(const char *text, struct counter *counters, size_t capacity);

/* The state from -link, and the counts of changes from -link_stat, as counters. */
size_t hccn_parse_link(const char *text, struct counter *counters, size_t capacity);

/* The first table of an Ascend 950's -dev_info. */
size_t hccn_parse_ports(const char *text, struct hccn_port ports[HCCN_MAX_PORTS]);

/* "0:4,1:9"; 0 when it is not of that form. */
size_t hccn_parse_port_list(const char *list, struct hccn_port ports[HCCN_MAX_PORTS]);

#endif
