#include "analyse/input/vendor_text/headings.h"

#include "schemas/enumerations.h"

#include <ctype.h>

#define LONGEST_HEADING 64
/* As Chinese keyboards type it. */
#define WIDE_BRACKET "\xEF\xBC\x88"

static const struct enumerator FIELDS[] = {
    {FIELD_DEVICE, "deviceid"},
    {FIELD_DEVICE_NAME, "device"},
    {FIELD_DEVICE_NAME, "devicetype"},
    {FIELD_STEP, "stepid"},
    {FIELD_STEP, "step"},
    {FIELD_MODEL, "modelid"},
    {FIELD_TASK, "taskid"},
    {FIELD_STREAM, "streamid"},
    {FIELD_CONTEXT, "contextid"},
    {FIELD_NAME, "name"},
    {FIELD_NAME, "opname"},
    {FIELD_BINARY, "kernelname"},
    {FIELD_TYPE, "type"},
    {FIELD_TYPE, "optype"},
    {FIELD_STATE, "opstate"},
    {FIELD_CORE, "acceleratorcore"},
    {FIELD_CORE, "tasktype"},
    {FIELD_CORE, "coretype"},
    {FIELD_CORE, "kerneltype"},
    {FIELD_START, "starttime"},
    {FIELD_START, "taskstarttime"},
    {FIELD_START, "taskstart"},
    {FIELD_DURATION, "duration"},
    {FIELD_DURATION, "taskduration"},
    {FIELD_DURATION, "tasktime"},
    {FIELD_WAIT, "waittime"},
    {FIELD_WAIT, "taskwaittime"},
    {FIELD_BLOCKS, "blockdim"},
    {FIELD_BLOCKS, "blocknum"},
    {FIELD_MIX_BLOCKS, "mixblockdim"},
    {FIELD_MIX_BLOCKS, "mixblocknum"},
    {FIELD_HF32, "hf32eligible"},
    {FIELD_INPUT_SHAPES, "inputshapes"},
    {FIELD_INPUT_TYPES, "inputdatatypes"},
    {FIELD_INPUT_FORMATS, "inputformats"},
    {FIELD_OUTPUT_SHAPES, "outputshapes"},
    {FIELD_OUTPUT_TYPES, "outputdatatypes"},
    {FIELD_OUTPUT_FORMATS, "outputformats"},
    {FIELD_CALLS, "count"},
    {FIELD_TOTAL_TIME, "totaltime"},
    {FIELD_SHORTEST, "mintime"},
    {FIELD_LONGEST, "maxtime"},
    {FIELD_ITERATION, "iterationid"},
    {FIELD_ITERATION_END, "iterationend"},
    {FIELD_ITERATION_TIME, "iterationtime"},
    {FIELD_INDEX, "index"},
    {FIELD_COMPUTING, "computing"},
    {FIELD_EXPOSED, "communicationnotoverlapped"},
    {FIELD_OVERLAPPED, "overlapped"},
    {FIELD_COMMUNICATION, "communication"},
    {FIELD_FREE, "free"},
    {FIELD_STAGE, "stage"},
    {FIELD_BUBBLE, "bubble"},
    {FIELD_EXPOSED_WITHOUT_RECEIVE, "communicationnotoverlappedandexcludereceive"},
    {FIELD_PREPARING, "preparing"},
    {FIELD_COMPONENT, "component"},
    {FIELD_COMPONENT, "event"},
    {FIELD_TIME, "timestamp"},
    {FIELD_SIZE, "size"},
    {FIELD_POINTER, "streamptr"},
    {FIELD_ALLOCATION_TIME, "allocationtime"},
    {FIELD_RELEASE_TIME, "releasetime"},
    {FIELD_RETURN_TIME, "activereleasetime"},
    {FIELD_ALLOCATED, "totalallocated"},
    {FIELD_RESERVED, "totalreserved"},
    {FIELD_ACTIVE, "totalactive"},
    {FIELD_ALLOCATED_THEN, "allocationtotalallocated"},
    {FIELD_RESERVED_THEN, "allocationtotalreserved"},
    {FIELD_ACTIVE_THEN, "allocationtotalactive"},
    {FIELD_ALLOCATED_AT_RELEASE, "releasetotalallocated"},
    {FIELD_RESERVED_AT_RELEASE, "releasetotalreserved"},
    {FIELD_ACTIVE_AT_RELEASE, "releasetotalactive"},
    {FIELD_DDR, "ddr"},
    {FIELD_HBM, "hbm"},
    {FIELD_MEMORY, "memory"},
    {FIELD_HOST_TOTAL, "hostselfduration"},
    {FIELD_HOST_TOTAL, "apiname"},
    {0}};

/* A micro sign or a mu is read as u. */
static const struct enumerator UNITS[] = {{UNIT_NS, "ns"}, {UNIT_US, "us"}, {UNIT_MS, "ms"},     {UNIT_BYTES, "b"},
                                          {UNIT_KB, "kb"}, {UNIT_MB, "mb"}, {UNIT_PERCENT, "%"}, {0}};

static uint32_t look_up(const struct enumerator *list, struct text_span text, uint32_t otherwise)
{
    char word[LONGEST_HEADING + 1];
    size_t length = 0;
    for (const char *at = text.at; at < text.end && length < LONGEST_HEADING; at++)
        if (isalnum((uint8_t)*at) || *at == '%')
            word[length++] = (char)tolower((uint8_t)*at);
        else if (span_starts_with((struct text_span){at, text.end}, "\xC2\xB5") ||
                 span_starts_with((struct text_span){at, text.end}, "\xCE\xBC"))
            word[length++] = 'u';
    word[length] = '\0';
    for (; list->name; list++)
        if (text_equal(list->name, word))
            return list->value;
    return otherwise;
}

struct heading heading_of(struct text_span text)
{
    const char *bracket = memrchr(text.at, '(', span_length(text));
    bracket = bracket ? bracket : span_find(text, WIDE_BRACKET);
    enum text_unit unit = bracket ? look_up(UNITS, (struct text_span){bracket, text.end}, UNIT_OTHER) : UNIT_NONE;
    if (unit != UNIT_NONE && unit != UNIT_OTHER)
        text.end = bracket;
    return (struct heading){look_up(FIELDS, text, FIELD_COUNT), unit};
}

enum text_kind kind_of_table(const bool *has)
{
    if (has[FIELD_HOST_TOTAL] && (has[FIELD_NAME] || has[FIELD_CALLS]))
        return TEXT_HOST_TOTALS;
    if (has[FIELD_SIZE] && has[FIELD_ALLOCATION_TIME])
        return TEXT_ALLOCATIONS;
    if (has[FIELD_BINARY] && has[FIELD_CORE] && has[FIELD_START] && has[FIELD_DURATION])
        return TEXT_TASKS;
    if (has[FIELD_NAME] && has[FIELD_DURATION] &&
        (has[FIELD_CORE] || (has[FIELD_TYPE] && (has[FIELD_BLOCKS] || has[FIELD_WAIT] || has[FIELD_INPUT_SHAPES]))))
        return TEXT_KERNELS;
    if (has[FIELD_TYPE] && has[FIELD_CORE] && has[FIELD_CALLS] && has[FIELD_TOTAL_TIME])
        return TEXT_KERNEL_TOTALS;
    if (has[FIELD_ITERATION] && has[FIELD_ITERATION_TIME])
        return TEXT_ITERATIONS;
    if (has[FIELD_COMPUTING] && has[FIELD_EXPOSED] && has[FIELD_FREE])
        return has[FIELD_INDEX] && has[FIELD_TYPE] ? TEXT_CLUSTER_STEPS : TEXT_STEP_TIMES;
    if (!has[FIELD_COMPONENT] || !has[FIELD_TIME])
        return TEXT_UNKNOWN;
    return has[FIELD_ALLOCATED]  ? TEXT_MEMORY_LEVELS
           : has[FIELD_RESERVED] ? TEXT_MODULE_MEMORY
           : has[FIELD_HBM]      ? TEXT_MEMORY_SAMPLES
                                 : TEXT_UNKNOWN;
}
