/* Questions that the passes about memory share. */
#ifndef MEMORY_BLOCKS_H
#define MEMORY_BLOCKS_H

#include "analyse/model/passes.h"
#include "analyse/model/sort.h"
#include "schemas/accounting.h"
#include "schemas/kernels.h"
#include "schemas/memory_use.h"

/* No device has so much. Damaged sizes are cut to it, so that no sum of them overflows. */
#define MOST_BYTES ((int64_t)1 << 50)

static inline int64_t add_bytes(int64_t sum, int64_t more)
{
    return MAX(MIN(sum + more, 1024 * MOST_BYTES), -1024 * MOST_BYTES);
}

/* The row of memory_step that holds a time, or NO_ROW. */
static inline row_id memory_step_at(const struct profile *profile, int64_t time)
{
    const struct memory_step_table *steps = profile->memory_step;
    size_t begun = count_at_most(steps->start, steps->count, time);
    return begun && time < steps->end[begun - 1] ? (row_id)begun - 1 : NO_ROW;
}

static inline int64_t step_number_at(const struct profile *profile, int64_t time)
{
    row_id step = memory_step_at(profile, time);
    return step == NO_ROW ? NO_INTEGER : profile->memory_step->number[step];
}

/* Whether --steps or --time keeps a moment. Reads selection and memory_step. */
static inline bool is_selected_time(const struct profile *profile, int64_t time)
{
    if (profile->facts->steps.count && profile->memory_step->count && profile->memory_step->is_found[0])
        return memory_step_at(profile, time) != NO_ROW;
    return keeps_host_time(profile, time);
}

/* Reads memory_pass. */
static inline enum work_phase phase_at(const struct profile *profile, int64_t time)
{
    size_t begun = count_at_most(profile->memory_pass->start, profile->memory_pass->count, time);
    return begun ? profile->memory_pass->phase[begun - 1] : PHASE_OTHER;
}

/* Whether a row of memory_event has the framework's totals for a device. */
static inline bool is_total_of(const struct profile *profile, row_id event, uint32_t device)
{
    return profile->memory_event->device[event] == device && !profile->memory_event->is_workspace[event];
}

static inline int64_t total_after(const struct profile *profile, row_id event)
{
    return MIN(MAX(profile->memory_event->allocated[event], 0), MOST_BYTES);
}

/* Whether a block counts towards the framework's totals for a device. Reads memory_block. */
static inline bool is_block_of(const struct profile *profile, row_id block, uint32_t device)
{
    return profile->memory_block->device[block] == device && !profile->memory_block->is_workspace[block];
}

/* Whether it is alive behind a row of memory_event. Reads allocation and memory_block. */
static inline bool is_alive_after(const struct profile *profile, row_id block, row_id event)
{
    return profile->allocation->allocated[block] <= event && event < profile->memory_block->ended[block];
}

#endif
