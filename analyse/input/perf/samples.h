/* perf's samples as tables. */
#ifndef INPUT_PERF_SAMPLES_H
#define INPUT_PERF_SAMPLES_H

#include "analyse/input/perf/text.h"
#include "analyse/model/profile.h"

/* Fills perf_stack alone, from all of a text. */
struct perf_tally fold_perf_text(struct profile *profile, struct text_stream *text, struct perf_naming naming);

#endif
