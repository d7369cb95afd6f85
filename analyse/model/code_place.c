#include "analyse/model/code_place.h"

#include "analyse/base/number.h"

static bool is_library(const char *path, size_t length)
{
    static const char *const FOLDERS[] = {"site-packages/", "dist-packages/", "/lib/python", "/lib64/python"};
    /* The Python tracer cuts off the folders of sys.path. */
    static const char *const STARTS[] = {"<",          "torch/",       "torch_npu/", "torchvision/", "multiprocessing/",
                                         "threading.", "contextlib.",  "selectors.", "queue.",       "logging/",
                                         "typing.",    "collections/", "importlib/", "numpy/",       "npucollect/",
                                         "enum.",      "abc.",         "os.",        "runpy.",       "_"};
    for (size_t i = 0; i < COUNT_OF(FOLDERS); i++)
        if (memmem(path, length, FOLDERS[i], strlen(FOLDERS[i])))
            return true;
    for (size_t i = 0; i < COUNT_OF(STARTS); i++)
        if (starts_with(path, STARTS[i]))
            return true;
    return false;
}

bool read_code_place(const char *frame, struct code_place *place)
{
    const char *close = strstr(frame, "): ");
    const char *open = close ? memrchr(frame, '(', (size_t)(close - frame)) : NULL;
    if (!open)
        return false;
    /* Python gives -1 for code that belongs to no line. */
    bool is_negative = open[1] == '-';
    const char *digits = open + 1 + is_negative;
    uint64_t line;
    if (!parse_unsigned(digits, (size_t)(close - digits), &line) || line > INT64_MAX)
        return false;
    *place = (struct code_place){{frame, open},
                                 span_of(close + strlen("): ")),
                                 is_negative ? -(int64_t)line : (int64_t)line,
                                 !is_library(frame, (size_t)(open - frame))};
    return true;
}
