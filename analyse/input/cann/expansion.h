/* The records in aicpu.data that tell of collectives. */
#ifndef INPUT_CANN_EXPANSION_H
#define INPUT_CANN_EXPANSION_H

#include "analyse/input/cann/host_names.h"

/* The value, if the HCCL enumeration has it. */
static inline uint32_t hccl_code(const struct enumerator *list, uint32_t value)
{
    return enumerator_name(list, value) ? value : HCCL_INVALID;
}

/* Skips a record of any other type. */
void read_expansion_record(struct profile *profile, struct names *names, struct reader *reader);
/* After the last record. */
void order_expansion_records(struct profile *profile);

#endif
