#include "analyse/input/kineto/categories.h"

#include <strings.h>

struct spelling {
    struct text_span text;
    enum trace_category category;
};

#define QUOTED(name) JSON_KEY("\"" name "\"")

/* The most frequent first. Up to PyTorch 1.12, they were Operator, Runtime, Kernel, Memcpy and Memset. */
static const struct spelling RANGES[] = {{QUOTED("cpu_op"), CATEGORY_OPERATOR},
                                         {QUOTED("python_function"), CATEGORY_FRAME},
                                         {QUOTED("cuda_runtime"), CATEGORY_CALL},
                                         {QUOTED("kernel"), CATEGORY_KERNEL},
                                         {QUOTED("user_annotation"), CATEGORY_OPERATOR},
                                         {QUOTED("cuda_driver"), CATEGORY_CALL},
                                         {QUOTED("gpu_memcpy"), CATEGORY_COPY},
                                         {QUOTED("gpu_memset"), CATEGORY_FILL},
                                         {QUOTED("operator"), CATEGORY_OPERATOR},
                                         {QUOTED("runtime"), CATEGORY_CALL},
                                         {QUOTED("xpu_runtime"), CATEGORY_CALL},
                                         {QUOTED("memcpy"), CATEGORY_COPY},
                                         {QUOTED("memset"), CATEGORY_FILL},
                                         {QUOTED("gpu_user_annotation"), CATEGORY_REDUNDANT},
                                         {QUOTED("cuda_sync"), CATEGORY_REDUNDANT},
                                         {QUOTED("cuda_event"), CATEGORY_REDUNDANT},
                                         {QUOTED("external_correlation"), CATEGORY_REDUNDANT},
                                         {QUOTED("overhead"), CATEGORY_REDUNDANT},
                                         {QUOTED("trace"), CATEGORY_REDUNDANT}};

static const struct spelling ARROWS[] = {{QUOTED("ac2g"), CATEGORY_LAUNCH_ARROW},
                                         {QUOTED("async_gpu"), CATEGORY_LAUNCH_ARROW},
                                         {QUOTED("async_cpu_to_gpu"), CATEGORY_LAUNCH_ARROW},
                                         {QUOTED("async"), CATEGORY_LAUNCH_ARROW}};

static enum trace_category look_up(struct text_span text, const struct spelling *spellings, size_t count,
                                   enum trace_category otherwise)
{
    for (const struct spelling *spelling = spellings; spelling < spellings + count; spelling++)
        if (span_length(text) == span_length(spelling->text) &&
            !strncasecmp(text.at, spelling->text.at, span_length(text)))
            return spelling->category;
    return otherwise;
}

enum trace_category category_of(const struct json_event *event)
{
    struct text_span category = event->members[EVENT_CATEGORY];
    if (event->phase == 'X')
        return look_up(category, RANGES, COUNT_OF(RANGES), CATEGORY_FOREIGN);
    if (event->phase == 's' || event->phase == 'f')
        return look_up(category, ARROWS, COUNT_OF(ARROWS), CATEGORY_REDUNDANT);
    return span_is(event->members[EVENT_NAME], "\"[memory]\"") ? CATEGORY_MEMORY : CATEGORY_REDUNDANT;
}

uint32_t gpu_of(const struct json_event *event)
{
    int64_t device =
        json_fixed_point(json_event_argument(event, "device"), 0, json_fixed_point(event->members[EVENT_PID], 0, -1));
    return device >= 0 && device < MOST_GPUS ? (uint32_t)device : UINT32_MAX;
}
