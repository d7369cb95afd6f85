/* The entry of one collective in the vendor's JSON files, and the totals of such entries. */
#ifndef EXPORT_JSON_COMM_ENTRY_H
#define EXPORT_JSON_COMM_ENTRY_H

#include "analyse/model/profile.h"

struct comm_times {
    double elapse, transit, wait, synchronization, idle;
};

struct size_total {
    double size, time;
    int64_t packets;
};

struct transport_total {
    double size, time;
    double packets, large_packets;
    struct key_map places;
    struct size_total *sizes;
    size_t capacity;
};

struct comm_totals {
    struct comm_times times;
    struct transport_total transports[COMM_TRANSPORT_COUNT];
};

/* A rank's total has only the sums; the cluster's adds bandwidths, and msprof's has every member of a collective. */
enum totals_style { TOTALS_OF_RANK, TOTALS_OF_CLUSTER, TOTALS_OF_MSPROF };

/* The owner calls comm_totals_free. */
struct comm_totals comm_totals_empty(struct memory *memory);
void comm_totals_free(struct comm_totals *totals);

/* Rounded as in these files; none if the whole is 0. */
double quotient_of(double part, double whole);

/* Opens the object with the key name@group. */
void json_open_in_group(struct buffer *out, const struct strings *strings, string_id name, string_id group);

/* These fill an object that is open, and close it. The first reads comm_op and comm_packet, and adds to the totals. */
void json_add_comm_op(struct buffer *out, const struct profile *profile, row_id op, struct comm_totals *totals);
void json_add_comm_totals(struct buffer *out, const struct comm_totals *totals, enum totals_style style);

#endif
