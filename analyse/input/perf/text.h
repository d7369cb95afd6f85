/* Reads `perf script` text, or stacks that are folded already, and gives each sample as one folded stack. */
#ifndef INPUT_PERF_TEXT_H
#define INPUT_PERF_TEXT_H

#include "analyse/base/text_stream.h"

enum { PERF_DECIMALS = 18, PERF_EVENT_ROOM = 96 };

/* As the options of FlameGraph's stackcollapse-perf.pl. */
struct perf_naming {
    bool pid, tid;     /* behind the command */
    bool kernel, jit;  /* _[k] and _[j] behind such frames */
    bool addresses;    /* of frames without a symbol */
    const char *event; /* the one that counts, with or without its modifiers; NULL for the first */
};

struct perf_reading {
    struct text_span stack; /* the command, then the frames from the outermost, joined by ';' */
    uint64_t weight;        /* the period, else 1 */
    int decimals;           /* that many of the weight's digits are a fraction; at most PERF_DECIMALS */
    int64_t time;           /* ns; 0 if the text has none */
    uint32_t pid, thread;
    bool is_folded;
};

struct perf_tally {
    uint64_t samples;
    uint64_t other_events; /* samples of events that do not count */
    uint64_t lost;         /* by perf, where the text says so */
    uint64_t unread_lines, first_unread_line;
    bool has_damage;                                           /* more than a title was unread */
    char event[PERF_EVENT_ROOM], other_event[PERF_EVENT_ROOM]; /* for messages; of the others, the first */
};

typedef void perf_consumer(void *context, const struct perf_reading *reading);

struct perf_tally perf_text_read(struct text_stream *text, struct perf_naming naming, perf_consumer *consume,
                                 void *context);

#endif
