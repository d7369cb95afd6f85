/* The decoders of what npucollect records. The list of passes says which tables each one writes. */
#ifndef DECODE_COLLECTED_H
#define DECODE_COLLECTED_H

#include "analyse/capture/collected_reader.h"
#include "analyse/decode/decode.h"
#include "analyse/decode/perf_text.h"

decoder decode_annotations, decode_marked_steps, decode_torch_trace, decode_mspti;
decoder decode_network, decode_imc, decode_device_memory, decode_host_usage, decode_perf;

/* Adds the rows of the vendor sampler's files to network_reading and network_counter. */
void read_hccn_csv_files(const struct capture *capture, struct profile *profile);

/* Gives each operator the Python frames and the modules that were open on its thread. Call it after order_ops. */
void name_stacks_of_ops(struct profile *profile);

/* Fills perf_stack alone, from all of a text. */
struct perf_tally fold_perf_text(struct profile *profile, struct text_stream *text, struct perf_naming naming);

static inline string_id cache_span(struct string_cache *cache, struct text_span text)
{
    return string_cache_add(cache, text.at, span_length(text));
}

#endif
