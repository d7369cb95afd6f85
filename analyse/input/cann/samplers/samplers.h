/* What the decoders of a device's periodic samplers share. */
#ifndef INPUT_CANN_SAMPLERS_SAMPLERS_H
#define INPUT_CANN_SAMPLERS_SAMPLERS_H

#include "analyse/capture/decoder.h"

#define MOST_SAMPLE_FIELDS 16

static inline bool is_in_session(const struct reader *reader, int64_t time)
{
    return time >= reader->stream->folder->start;
}

/* The current record is valid, and of a type that the vendor shows and we do not. */
static inline void skip_unread_record(struct reader *reader)
{
    reader_skip(reader);
    problems_raise(reader->capture->problem_log, PROBLEM_unread_record, 1, reader->stream->slices[0].path);
}

/* 0 unless time has passed. */
static inline double per_second(double amount, int64_t elapsed)
{
    return elapsed > 0 ? amount * 1e9 / (double)elapsed : 0;
}

/* Any double as an integer of at most 62 bits. */
static inline int64_t whole_amount(double amount)
{
    return amount > 0 ? (int64_t)MIN(amount, (double)LATEST_TIME) : 0;
}

/* A line of a text sampler: a stamp in ns or as seconds:ns, then numbers. */
struct sample_line {
    uint64_t stamp;
    uint64_t fields[MOST_SAMPLE_FIELDS]; /* without their decimals; those that the line lacks are 0 */
    double reals[MOST_SAMPLE_FIELDS];    /* the same with them */
};

/* Advances to the next line with at least `needed` numbers behind its stamp. Skips headings, and rejects the rest. */
bool next_sample_line(struct reader *reader, size_t needed, struct sample_line *line);

#endif
