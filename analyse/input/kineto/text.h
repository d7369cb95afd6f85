/*
 * The text of a trace by torch.profiler. PyTorch copies names and metadata into it without escaping them, so it is
 * often not JSON. Where such a text ends is told by PyTorch's layout and by the members that follow it.
 */
#ifndef INPUT_KINETO_TEXT_H
#define INPUT_KINETO_TEXT_H

#include "analyse/base/json_stream.h"

enum torch_key {
    TORCH_END, /* of the text */
    TORCH_CUT, /* the same, within a member */
    TORCH_EVENTS,
    TORCH_SCHEMA_VERSION,
    TORCH_DEVICES,
    TORCH_BASE_TIME,
    TORCH_DISTRIBUTED,
    TORCH_HOST_NAME,
    TORCH_OTHER,
    TORCH_CLOSING /* a bracket, which closes the document if the text ends behind it */
};

/* The document's next member, valid until the next call. For TORCH_EVENTS, the stream has entered the array instead. */
enum torch_key torch_next_member(struct text_stream *text, struct text_span *value);

enum event_member {
    EVENT_PHASE,
    EVENT_CATEGORY,
    EVENT_NAME,
    EVENT_PID,
    EVENT_THREAD,
    EVENT_START,
    EVENT_DURATION,
    EVENT_ARGUMENTS,
    EVENT_MEMBER_COUNT
};

struct torch_event {
    struct text_span members[EVENT_MEMBER_COUNT]; /* as they are spelled; empty if missing */
    bool is_unclear;                              /* it can be read in more than one way, or in none */
};

/* Valid until the next call. False at the closing bracket, and where the text ends. */
bool torch_next_event(struct text_stream *text, struct torch_event *event);

/* Finds the values of some quoted keys, whatever the others hold. False if one of them is there twice. */
bool torch_find_arguments(struct text_span arguments, const char *const *keys, size_t count, struct text_span *values);

#endif
