/* What an event of a PyTorch trace is, in the spelling of any release. */
#ifndef INPUT_KINETO_CATEGORIES_H
#define INPUT_KINETO_CATEGORIES_H

#include "analyse/base/json_trace.h"

#define MOST_GPUS 4096

enum trace_category {
    CATEGORY_OPERATOR,
    CATEGORY_FRAME,
    CATEGORY_MEMORY,
    CATEGORY_CALL,   /* into a GPU's runtime or driver */
    CATEGORY_KERNEL, /* this and the next two are a GPU's work */
    CATEGORY_COPY,
    CATEGORY_FILL,
    CATEGORY_LAUNCH_ARROW,
    CATEGORY_REDUNDANT, /* says nothing that the other events do not */
    CATEGORY_FOREIGN,   /* the work of some other device */
};

enum trace_category category_of(const struct json_event *event);

static inline bool is_gpu_work(enum trace_category category)
{
    return category >= CATEGORY_KERNEL && category <= CATEGORY_FILL;
}

/* Of a GPU's work. UINT32_MAX if the event names none that can be. */
uint32_t gpu_of(const struct json_event *event);

#endif
