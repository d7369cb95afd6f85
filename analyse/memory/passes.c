/*
 * Cuts the host's time into forward passes, backward passes and the optimizer's work. Each lasts until the next begins,
 * so that what is released between two of its operators is released within it.
 *
 * The memory CSVs have no operators, only the names of blocks. A name tells its phase if it is that of a backward or an
 * optimizer's operator, or if a backward operator is named after it. The other blocks go with those before them, except
 * that the optimizer's work ends with the last block that tells of it. So
 *
 *     matmul  rms_norm  matmul  rms_norm_backward  matmul  _foreach_add  matmul
 *
 * has three blocks of the forward pass, two of the backward pass, one of the optimizer, and the next forward one.
 */
#include "analyse/base/text_span.h"
#include "analyse/memory/blocks.h"

static void enter_phase(struct memory_pass_table *passes, int64_t time, enum work_phase phase)
{
    if (!passes->count || passes->phase[passes->count - 1] != phase)
        memory_pass_add(passes, (struct memory_pass_row){time, (uint8_t)phase});
}

static void follow_operators(struct profile *profile)
{
    const struct op_table *ops = profile->op;
    int64_t backward_until = INT64_MIN;
    for (row_id op = 0; op < ops->count; op++) {
        enum work_phase phase = profile->op_phase->phase[op];
        phase = phase == PHASE_RECOMPUTATION ? PHASE_BACKWARD : phase;
        if (phase == PHASE_BACKWARD)
            backward_until = MAX(backward_until, ops->end[op]);
        /* Another thread's operators do not end a backward pass. */
        if (phase == PHASE_BACKWARD || (phase != PHASE_OTHER && ops->start[op] >= backward_until))
            enter_phase(profile->memory_pass, ops->start[op], phase);
    }
}

/* What a backward operator is named after; empty for any other. */
static struct text_span forward_name(const char *name)
{
    const char *mark = strstr(name, "_backward");
    mark = mark ? mark : ends_with(name, "_grad") ? name + strlen(name) - strlen("_grad") : name;
    return (struct text_span){name, mark};
}

static enum work_phase phase_of_name(const char *name)
{
    static const char *const OPTIMIZERS[] = {"_foreach_", "adam", "sgd", "lamb", "addcdiv"};
    if (span_length(forward_name(name)) || strstr(name, "Backward"))
        return PHASE_BACKWARD;
    for (size_t i = 0; i < COUNT_OF(OPTIMIZERS); i++)
        if (strcasestr(name, OPTIMIZERS[i]))
            return PHASE_OPTIMIZER;
    return PHASE_OTHER;
}

/* By name. The caller frees it. */
static struct key_map phases_of_names(const struct profile *profile)
{
    const struct allocation_table *blocks = profile->allocation;
    struct key_map phases = {.memory = profile->memory};
    for (row_id block = 0; block < blocks->count; block++) {
        if (key_map_get(&phases, blocks->name[block]) != KEY_ABSENT)
            continue;
        const char *name = text_of(profile, blocks->name[block]);
        struct text_span forward = forward_name(name);
        *key_map_at(&phases, blocks->name[block]) = phase_of_name(name);
        if (span_length(forward))
            *key_map_at(&phases, strings_add(profile->strings, forward.at, span_length(forward))) = PHASE_FORWARD;
    }
    return phases;
}

static void follow_names(struct profile *profile)
{
    const struct allocation_table *blocks = profile->allocation;
    const int64_t *times = profile->memory_event->time;
    struct key_map phases = phases_of_names(profile);
    enum work_phase current = PHASE_FORWARD;
    row_id last_telling = 0;
    enter_phase(profile->memory_pass, times[0], current);
    for (row_id block = 1; block <= blocks->count; block++) {
        enum work_phase told = block < blocks->count        ? key_map_get(&phases, blocks->name[block])
                               : current == PHASE_OPTIMIZER ? PHASE_FORWARD
                                                            : PHASE_OTHER;
        if (told == PHASE_OTHER)
            continue;
        row_id first = current == PHASE_OPTIMIZER ? last_telling + 1 : block;
        if (told != current && first < blocks->count) {
            /* The releases at the end of one phase come before those that open the next. */
            int64_t before = times[blocks->allocated[first - 1]], after = times[blocks->allocated[first]];
            enter_phase(profile->memory_pass, current == PHASE_BACKWARD ? after - (after - before) / 2 : after, told);
        }
        current = told;
        last_telling = block;
    }
    key_map_free(&phases);
}

void memory_find_passes(struct profile *profile)
{
    if (profile->allocation->count)
        (profile->op->count ? follow_operators : follow_names)(profile);
}
