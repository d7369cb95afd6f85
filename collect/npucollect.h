/*
 * libnpucollect: mark up a program, and start and stop its capture.
 *
 * Every function may be called from any thread, and after fork, but not from a signal handler. None exits, raises a
 * signal or waits without a limit. Strings are copied before the call returns, except those of a span that is open.
 *
 * A process that records something finishes its capture before it dies of a SIGTERM, SIGINT or SIGHUP that it has left
 * at the default. For that the library sets a handler, which the program may replace at any time.
 *
 * A capture is open when npucollect runs the program, while the settings file named by SERVICE_PROF_CONFIG_PATH says
 * so, or between npucollect_start() and npucollect_stop(). At any other time the recording functions do nothing.
 */
#ifndef NPUCOLLECT_H
#define NPUCOLLECT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define NPUCOLLECT_API __attribute__((visibility("default")))

enum npucollect_result {
    NPUCOLLECT_OK = 0,
    NPUCOLLECT_UNCHANGED = 1, /* it was started or stopped already */
    NPUCOLLECT_PENDING = 2,   /* called from a callback, or not done within 5 s: it goes on in the background */
    NPUCOLLECT_FAILED = -1,   /* the reason is on stderr */
    NPUCOLLECT_INVALID = -2   /* a bad argument */
};

/* A point is recorded when its level is at most the capture's, which is NPUCOLLECT_INFO by default. */
enum npucollect_level {
    NPUCOLLECT_ERROR = 10,
    NPUCOLLECT_INFO = 20,
    NPUCOLLECT_DETAILED = 30,
    NPUCOLLECT_VERBOSE = 40
};

/* Opens a capture in a new folder below `directory`. NULL means npucollect's -o, or its default. */
NPUCOLLECT_API int npucollect_start(const char *directory);
NPUCOLLECT_API int npucollect_stop(void);

/* 0 while no capture is open; otherwise a number that is different after each start. */
NPUCOLLECT_API unsigned npucollect_capturing(void);

/* Ends one step and begins the next. Steps are numbered from 0, whether or not a capture is open. */
NPUCOLLECT_API void npucollect_step(void);

/* Whether a point would be recorded: for skipping the work of building its attributes. */
NPUCOLLECT_API int npucollect_enabled(int level, const char *domain);

enum npucollect_type { NPUCOLLECT_INTEGER, NPUCOLLECT_REAL, NPUCOLLECT_TEXT };

struct npucollect_attribute {
    const char *key;
    int type; /* enum npucollect_type: which of the next three holds the value */
    int64_t integer;
    double real;
    const char *text;
};

/* Owned by the caller, so spans may overlap, be open in any number, and end on another thread. */
struct npucollect_span {
    int64_t start_ns; /* 0 when it is not being recorded */
    const char *domain;
    const char *name;
    int level;
};

/* `domain` and `name` must stay valid until the span ends. A NULL domain is "default". */
NPUCOLLECT_API void npucollect_span_begin(struct npucollect_span *span, int level, const char *domain,
                                          const char *name);

/* The part of npucollect_span_end() that is not inline. */
NPUCOLLECT_API void npucollect_span_record(struct npucollect_span *span, const struct npucollect_attribute *attributes,
                                           size_t count);

static inline void npucollect_span_end(struct npucollect_span *span, const struct npucollect_attribute *attributes,
                                       size_t count)
{
    if (span->start_ns)
        npucollect_span_record(span, attributes, count);
}

NPUCOLLECT_API void npucollect_event(int level, const char *domain, const char *name,
                                     const struct npucollect_attribute *attributes, size_t count);

/* A metric's present value, and an amount to add to a metric's total. */
NPUCOLLECT_API void npucollect_metric(int level, const char *domain, const char *name, double value,
                                      const struct npucollect_attribute *attributes, size_t count);
NPUCOLLECT_API void npucollect_metric_add(int level, const char *domain, const char *name, double amount,
                                          const struct npucollect_attribute *attributes, size_t count);

/* Kept in profiler_metadata.json of the open capture and of every later one. */
NPUCOLLECT_API int npucollect_metadata(const char *key, const char *text);
NPUCOLLECT_API int npucollect_metadata_json(const char *key, const char *json);

/* Overrides the rank that RANK, MPI or Slurm gave. */
NPUCOLLECT_API int npucollect_set_rank(int rank, int world_size);

enum npucollect_moment {
    NPUCOLLECT_CAPTURE_START, /* recording has begun */
    NPUCOLLECT_CAPTURE_STOP,  /* recording has ended */
    NPUCOLLECT_METRICS_START, /* the settings file's metric_enable was switched on */
    NPUCOLLECT_METRICS_STOP
};

typedef void npucollect_callback(void *context);

/*
 * Sets the one callback of a moment; NULL removes it. Callbacks run on the library's thread, one at a time. A start
 * callback that is set after its start runs at once.
 */
NPUCOLLECT_API int npucollect_on(int moment, npucollect_callback *callback, void *context);

/* The rest is for hooks that add a framework's own profile to the capture, as the PyTorch hook does. */

/* Copies the path of the open capture's folder, which is made if need be. */
NPUCOLLECT_API int npucollect_folder(char *path, size_t size);

/* Copies the settings in force, as a JSON object. */
NPUCOLLECT_API int npucollect_settings(char *json, size_t size);

/* Finishes the open capture's folder and goes on in a new one, with no gap and the same limits. */
NPUCOLLECT_API int npucollect_next_folder(void);

/* Says that the framework runs ACL profiling in this process, so that the library does not. */
NPUCOLLECT_API void npucollect_yield_device(void);

/* Ends the capture for good. It runs at exit by itself; call it before _exit or exec. */
NPUCOLLECT_API void npucollect_finish(void);

#ifdef __cplusplus
}
#endif

#endif
