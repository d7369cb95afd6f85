/*
 * The members around the events of a trace by torch.profiler. PyTorch copies the user's metadata there without escaping
 * it, so it is often not JSON. Where such a text ends is told by PyTorch's layout.
 */
#ifndef INPUT_KINETO_TEXT_H
#define INPUT_KINETO_TEXT_H

#include "analyse/base/json_trace.h"

enum torch_key {
    TORCH_END, /* of the text */
    TORCH_CUT, /* the same, within a member */
    TORCH_EVENTS,
    TORCH_SCHEMA_VERSION,
    TORCH_DEVICES,
    TORCH_BASE_TIME,
    TORCH_DISTRIBUTED,
    TORCH_HOST_NAME,
    TORCH_CALLER_LINES, /* which npucollect adds */
    TORCH_OTHER,
    TORCH_CLOSING /* a bracket, which closes the document if the text ends behind it */
};

/* The document's next member, valid until the next call. The stream enters the events and the caller lines instead. */
enum torch_key torch_next_member(struct text_stream *text, struct text_span *value);

#endif
