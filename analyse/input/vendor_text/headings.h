/* The vendor's text files, and the headings by which its tables are known, from 2023 on. */
#ifndef INPUT_VENDOR_TEXT_HEADINGS_H
#define INPUT_VENDOR_TEXT_HEADINGS_H

#include "analyse/base/text_stream.h"

/* The richest comes first. */
enum text_kind {
    TEXT_TRACE,          /* trace_view.json, msprof_*.json */
    TEXT_KERNELS,        /* kernel_details.csv, op_summary_*.csv */
    TEXT_TASKS,          /* task_time*.csv */
    TEXT_KERNEL_TOTALS,  /* op_statistic*.csv */
    TEXT_STEP_TIMES,     /* step_trace_time.csv */
    TEXT_ITERATIONS,     /* step_trace_*.csv */
    TEXT_COLLECTIVES,    /* communication.json */
    TEXT_ALLOCATIONS,    /* operator_memory*.csv */
    TEXT_MEMORY_LEVELS,  /* memory_record*.csv */
    TEXT_MEMORY_SAMPLES, /* npu_mem_*.csv */
    TEXT_MODULE_MEMORY,  /* npu_module_mem*.csv */
    TEXT_CLUSTER_STEPS,  /* cluster_step_trace_time.csv */
    TEXT_LINKS,          /* communication_matrix.json */
    TEXT_HOST_TOTALS,    /* operator_details.csv, api_statistic*.csv */
    TEXT_UNKNOWN,
};

enum text_field {
    FIELD_DEVICE,
    FIELD_DEVICE_NAME,
    FIELD_STEP,
    FIELD_MODEL,
    FIELD_TASK,
    FIELD_STREAM,
    FIELD_CONTEXT,
    FIELD_NAME,
    FIELD_BINARY,
    FIELD_TYPE,
    FIELD_STATE,
    FIELD_CORE,
    FIELD_START,
    FIELD_DURATION,
    FIELD_WAIT,
    FIELD_BLOCKS,
    FIELD_MIX_BLOCKS,
    FIELD_HF32,
    FIELD_INPUT_SHAPES,
    FIELD_INPUT_TYPES,
    FIELD_INPUT_FORMATS,
    FIELD_OUTPUT_SHAPES,
    FIELD_OUTPUT_TYPES,
    FIELD_OUTPUT_FORMATS,
    FIELD_CALLS,
    FIELD_TOTAL_TIME,
    FIELD_SHORTEST,
    FIELD_LONGEST,
    FIELD_ITERATION,
    FIELD_ITERATION_END,
    FIELD_ITERATION_TIME,
    FIELD_INDEX,
    FIELD_COMPUTING,
    FIELD_EXPOSED,
    FIELD_OVERLAPPED,
    FIELD_COMMUNICATION,
    FIELD_FREE,
    FIELD_STAGE,
    FIELD_BUBBLE,
    FIELD_EXPOSED_WITHOUT_RECEIVE,
    FIELD_PREPARING,
    FIELD_COMPONENT,
    FIELD_TIME,
    FIELD_SIZE,
    FIELD_POINTER,
    FIELD_ALLOCATION_TIME,
    FIELD_RELEASE_TIME,
    FIELD_RETURN_TIME,
    FIELD_ALLOCATED, /* each of these three is followed by what is reserved, and by what is active */
    FIELD_RESERVED,
    FIELD_ACTIVE,
    FIELD_ALLOCATED_THEN,
    FIELD_RESERVED_THEN,
    FIELD_ACTIVE_THEN,
    FIELD_ALLOCATED_AT_RELEASE,
    FIELD_RESERVED_AT_RELEASE,
    FIELD_ACTIVE_AT_RELEASE,
    FIELD_DDR,
    FIELD_HBM,
    FIELD_MEMORY,
    FIELD_HOST_TOTAL,
    FIELD_COUNT
};

enum text_unit { UNIT_NONE, UNIT_NS, UNIT_US, UNIT_MS, UNIT_BYTES, UNIT_KB, UNIT_MB, UNIT_PERCENT, UNIT_OTHER };

struct heading {
    enum text_field field; /* FIELD_COUNT for any other */
    enum text_unit unit;
};

/* Letter case, blanks and punctuation do not matter. */
struct heading heading_of(struct text_span text);
/* Takes a flag for each field. */
enum text_kind kind_of_table(const bool *has);

#endif
