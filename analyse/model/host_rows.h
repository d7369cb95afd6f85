/* What every input does alike to the host's operators and calls. */
#ifndef MODEL_HOST_ROWS_H
#define MODEL_HOST_ROWS_H

#include "analyse/base/text_stream.h"
#include "analyse/model/profile.h"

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

/* Cuts the last frame off an operator's stack, and returns it without the blanks around it. */
struct text_span take_outermost_frame(struct text_span *stack);

#endif
