/* What the decoders of the host's samplers share. Their files are text that /proc and Linux's tools printed. */
#ifndef INPUT_CANN_SYSTEM_LINES_H
#define INPUT_CANN_SYSTEM_LINES_H

#include "analyse/capture/decoder.h"

struct reader lines_open(const struct capture *capture, const char *kind);
/* Advances to the next line that has text, trimmed. Rejects those with bytes that no tool prints. */
bool next_line(struct reader *reader, struct text_span *line);

/* Cuts the next word off the line; an empty one at its end. */
struct text_span take_word(struct text_span *line);
void skip_words(struct text_span *line, size_t count);
/* The word times 10^`decimals`. False unless it is a number from 0 to below LATEST_TIME. */
bool word_number(struct text_span word, int decimals, int64_t *value);

static inline bool take_number(struct text_span *line, int decimals, int64_t *value)
{
    return word_number(take_word(line), decimals, value);
}

/* Takes a stamp of the host's monotonic clock, and gives wall-clock ns. False if no record can have it. */
bool take_time(const struct reader *reader, struct text_span *line, int64_t *time);

/*
 * A file of samples, each a line `time <ns>` and further lines of counters that only grow. `read_line` adds a line to
 * the current sample, or returns false to reject it. `finish` ends that sample; one that lost a line is not whole, and
 * is to be forgotten, so that the next interval starts at the last whole one.
 */
struct sample_parser {
    bool (*read_line)(void *context, struct text_span line);
    void (*finish)(void *context, int64_t time, bool is_whole);
    void *context;
};

void read_timed_samples(const struct capture *capture, const char *kind, const struct sample_parser *parser);

/* The samples of this kind mean nothing without a figure that the host's info.json lacks. Counts that, if any exist. */
void report_unknown_size(const struct capture *capture, const char *kind);

/* To six decimals, as the vendor keeps them. */
static inline double percent_of(double part, double whole)
{
    return round_to(100 * part / whole, 6);
}

#endif
