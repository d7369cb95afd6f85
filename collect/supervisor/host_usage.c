/* The host's CPU time and memory, from /proc. */
#include <stdlib.h>
#include <string.h>

#include "collect/common/clock.h"
#include "collect/common/files.h"
#include "collect/common/stream.h"
#include "collect/supervisor/source.h"
#include "schemas/capture_format.h"

enum { BUSY, IDLE, TOTAL, AVAILABLE, USAGE_COUNTERS };

static uint64_t number_after(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

static bool read_usage(struct counter counters[USAGE_COUNTERS])
{
    enum { FIELD_IDLE = 3, FIELD_IO_WAIT = 4, FIELDS = 8 }; /* later fields repeat time that is already counted */
    counters[BUSY] = (struct counter){CAPTURE_USAGE_BUSY_TICKS, 0};
    counters[IDLE] = (struct counter){CAPTURE_USAGE_IDLE_TICKS, 0};
    char text[512];
    if (read_small_file("/proc/stat", text, sizeof(text)) <= 0 || strncmp(text, "cpu ", 4) != 0)
        return false;
    char *rest = text + 4;
    for (int field = 0; field < FIELDS; field++)
        counters[field == FIELD_IDLE || field == FIELD_IO_WAIT ? IDLE : BUSY].value += strtoull(rest, &rest, 10);

    if (read_small_file("/proc/meminfo", text, sizeof(text)) <= 0)
        return false;
    counters[TOTAL] = (struct counter){CAPTURE_USAGE_TOTAL_KB, number_after(text, "MemTotal:")};
    counters[AVAILABLE] = (struct counter){CAPTURE_USAGE_AVAILABLE_KB, number_after(text, "MemAvailable:")};
    return true;
}

static size_t probe(const struct options *options, struct failure *failure)
{
    (void)options;
    struct counter counters[USAGE_COUNTERS];
    return read_usage(counters) || FAIL(failure, "cannot read /proc/stat and /proc/meminfo");
}

static bool sample(const struct sampling *sampling, struct failure *failure)
{
    (void)failure;
    struct stream stream;
    struct counter counters[USAGE_COUNTERS];
    sampling_open(sampling, &stream, CAPTURE_HOST_USAGE_FILE);
    for (struct pacer pacer = {.interval_ns = seconds_ns(1 / sampling->settings->host_usage_hz)}; pacer_next(&pacer);)
        if (read_usage(counters))
            stream_append_counters(&stream, wall_ns(), -1, "", counters, USAGE_COUNTERS);
    stream_finish(&stream);
    return true;
}

const struct source host_usage_source = {
    .name = "host-usage", .of_whole_host = true, .stop_seconds = 3, .probe = probe, .sample = sample};
