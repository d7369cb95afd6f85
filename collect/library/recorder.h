/* Filters the program's spans, events, metrics and steps, and queues them. Writers may be on any thread. */
#ifndef COLLECT_LIBRARY_RECORDER_H
#define COLLECT_LIBRARY_RECORDER_H

#include <stdatomic.h>

#include "collect/common/settings.h"
#include "collect/common/stream.h"
#include "collect/npucollect.h"
#include "schemas/capture_format.h"

#define RECORDER_OFF (-1)
#define RECORDER_UNDECIDED INT_MAX /* the library has not looked at its session yet */

/* The highest level that is recorded. Reading it is all that a disabled point costs. */
extern atomic_int recorder_level;

struct annotation {
    enum capture_record_type type;
    int level;
    const char *domain;
    const char *name;
    int64_t start_ns;
    int64_t end_ns;
    double value;
    const struct npucollect_attribute *attributes;
    size_t attribute_count;
};

/* At load and in a forked child. `wake` is called when a queue should be drained soon. */
void recorder_reset(void (*wake)(void));

/* These are for the library's thread. */
void recorder_open(const struct settings *settings);
void recorder_configure(const struct settings *settings);
bool recorder_is_empty(void);
void recorder_drain(struct stream *stream);

/* These are for any thread. */
void recorder_close(void);
bool recorder_admits(int level, const char *domain);
void recorder_write(const struct annotation *annotation);
void recorder_write_step(int64_t time_ns, int64_t number);

#endif
