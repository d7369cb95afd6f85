/* The command line. Strings point into argv. */
#ifndef COLLECT_SUPERVISOR_OPTIONS_H
#define COLLECT_SUPERVISOR_OPTIONS_H

#include "collect/common/settings.h"

enum source_id {
    SOURCE_HCCN,
    SOURCE_IMC,
    SOURCE_NPU_MEMORY,
    SOURCE_HOST_USAGE,
    SOURCE_PERF,
    HOST_SOURCE_COUNT,
    SOURCE_TORCH = HOST_SOURCE_COUNT,
    SOURCE_DEVICE,
    SOURCE_COUNT
};

struct options {
    const char *output;
    const char *config;
    char **command; /* NULL when there is no job */
    bool named[SOURCE_COUNT];
    bool quiet;
    bool check;
    bool help;
    bool version;

    json_t *settings_given; /* by key, for the session */
    struct settings settings;
    json_t *metadata;

    const char *hccn_tool;
    const char *hccn_ports;
    int64_t npu_count; /* 0: every device found */
    double hccn_timeout;
    bool imc_mmio;
    const char *perf_program;
    const char *perf_call_graph;
    const char *sysroot; /* "" or what comes before /sys, /proc/bus and /dev */
};

/* Takes main's arguments, once. */
bool options_parse(struct options *options, int count, char **words, struct failure *failure);

/* Sets a key as if it had been given, unless it was. */
void options_imply(struct options *options, const char *key, const char *value);

bool options_name_a_source(const struct options *options);
void options_free(struct options *options);

#endif
