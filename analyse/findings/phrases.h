/* The pieces that sentences are made of. Every text lives in the job's pool of strings. */
#ifndef FINDINGS_PHRASES_H
#define FINDINGS_PHRASES_H

#include "analyse/model/findings.h"

#define format_id(diagnosis, ...) strings_printf((diagnosis)->job->strings, __VA_ARGS__)
#define format_text(diagnosis, ...) finding_text(diagnosis, format_id(diagnosis, __VA_ARGS__))

/* With enough decimals to show a small time. */
const char *format_ms(const struct diagnosis *diagnosis, double ms);
/* The same with " a step", if the rank has step marks. */
const char *format_ms_a_step(const struct diagnosis *diagnosis, const struct rank_means *rank, double ms);
/* "1 task", or "3 tasks". */
const char *format_count(const struct diagnosis *diagnosis, int64_t count, const char *noun);
/* Ascending numbers as "0,2-7". */
const char *format_ranges(const struct diagnosis *diagnosis, const int64_t *numbers, size_t count);
/* The same behind a noun: "rank 3", or "ranks 0,2-7". */
const char *format_numbered(const struct diagnosis *diagnosis, const char *noun, const int64_t *numbers, size_t count);

void add_remark(struct remarks *remarks, const char *text);

#endif
