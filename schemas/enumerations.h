/* Names for numbers, most of them the vendor's. A list ends with a NULL name. */
#ifndef SCHEMAS_ENUMERATIONS_H
#define SCHEMAS_ENUMERATIONS_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct enumerator {
    uint32_t value;
    const char *name;
};

/* NULL if the value is not listed. */
static inline const char *enumerator_name(const struct enumerator *list, uint64_t value)
{
    for (; list->name; list++)
        if (list->value == value)
            return list->name;
    return NULL;
}

static inline uint32_t enumerator_value(const struct enumerator *list, const char *name, uint32_t otherwise)
{
    for (; list->name; list++)
        if (strcmp(list->name, name) == 0)
            return list->value;
    return otherwise;
}

extern const struct enumerator API_LEVELS[], API_LEVEL_PREFIXES[], ACL_MODES[], API_TYPES[];
extern const struct enumerator TASK_KINDS[], CORE_TYPES[], TENSOR_TYPES[], TENSOR_FORMATS[];
extern const struct enumerator CORE_SIDES[], PMU_PARTS[], MSPTI_KINDS[];
extern const struct enumerator STARS_TASK_TYPES[], WIDE_TASK_TYPES[], HWTS_TASK_TYPES[], SUBTASK_TYPES[];
extern const struct enumerator HCCL_DATA_TYPES[], HCCL_LINKS[], HCCL_TRANSPORTS[], HCCL_RDMA_TYPES[], COMM_TRANSPORTS[];
extern const struct enumerator COPY_DIRECTIONS[], MSTX_EVENT_TYPES[], MODULES[];
extern const struct enumerator OVERLAP_TRACKS[], OVERLAP_TYPES[];

#endif
