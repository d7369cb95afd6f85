/* The decoders: raw bytes to tables. cli/passes.def says which kinds and tables each one reads and writes. */
#ifndef DECODE_DECODE_H
#define DECODE_DECODE_H

#include "analyse/capture/reader.h"
#include "analyse/model/profile.h"

typedef void decoder(const struct capture *capture, struct profile *profile);

decoder decode_session, decode_dictionaries, decode_calls, decode_tracks, decode_nodes, decode_tensors;
decoder decode_contexts, decode_hccl, decode_streams, decode_copies, decode_markers;
decoder decode_id_scheme, decode_task_logs, decode_pmu, decode_frequency, decode_caches, decode_aicpu,
    decode_cann_memory;
decoder decode_ops, decode_queue_marks, decode_python, decode_gc, decode_memory_events;

/* Takes the table op in order of arrival; sorts it, and fills op_arrival. */
void order_ops(struct profile *profile);
/* Sorts the table call. */
void order_calls(struct profile *profile);
/* Its bits of enum api_role, by its level and names. */
uint8_t api_roles(const struct profile *profile, const struct api_row *api);

/* What ties an mstx mark on the host to its stamps on the device. */
static inline int64_t marker_connection(uint64_t mark_id)
{
    return (int64_t)(mark_id & INT64_MAX / 2) + FIRST_MARKER_CONNECTION;
}

#endif
