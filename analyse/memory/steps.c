/*
 * The steps in which memory is followed. They are the capture's, if the host marked any. The memory CSVs alone have
 * none, and steps that only a device bounds lag behind the host that allocates, so there they are sought in the
 * allocations themselves.
 *
 * A kind of block is an operator, a size and, where known, a stack and a module. The rarest kind that recurs at even
 * distances comes once in a step: layers and micro-batches recur more often, and warm-up does not recur. In
 *
 *     w w E a a H o  E a a H o  E a a H o
 *
 * that is E, H or o. The last step ends with the last block, so whichever is taken, the steps begin at the E's, and the
 * first takes in the warm-up. A single pass through a model repeats too, but its first and last operators do not, so
 * those are required to; a backward pass in the last step may stand in for the first. Distances are counted and not
 * compared in order, because two threads may allocate.
 */
#include "analyse/memory/blocks.h"

/* By how much of the last distance the others may differ. */
#define DISTANCE_TOLERANCE 0.05

struct block_kind {
    uint32_t count;
    row_id last, distance;    /* from the one before the last */
    row_id shortest, longest; /* of the distances but the first, which may hold warm-up */
};

static void add_stated_steps(struct profile *profile)
{
    const struct step_bound_table *bounds = profile->step_bound;
    const struct step_table *steps = profile->step;
    for (row_id bound = 0; bound < bounds->count; bound++) {
        row_id step = bounds->step[bound];
        if (step == NO_ROW || bounds->fate[bound] == STEP_EMPTY || bounds->fate[bound] == STEP_CUT)
            continue;
        int64_t end = step + 1 < steps->count ? steps->host_start[step + 1] : steps->host_end[step];
        memory_step_add(profile->memory_step,
                        (struct memory_step_row){bounds->number[bound], steps->host_start[step], end, false});
    }
}

static int64_t start_of(const struct profile *profile, row_id block)
{
    return profile->memory_event->time[profile->allocation->allocated[block]];
}

static uint64_t kind_key(const struct profile *profile, row_id block)
{
    const struct allocation_table *blocks = profile->allocation;
    row_id module = blocks->op[block] == NO_ROW ? NO_ROW : profile->op_phase->module[blocks->op[block]];
    return hash_mix(hash_mix(key_of_pair(blocks->name[block], blocks->stack[block]), module),
                    (uint64_t)profile->memory_event->size[blocks->allocated[block]]);
}

static void add_occurrence(struct block_kind *kind, row_id block)
{
    kind->distance = block - kind->last;
    kind->last = block;
    if (++kind->count < 3)
        return;
    kind->shortest = kind->count == 3 ? kind->distance : MIN(kind->shortest, kind->distance);
    kind->longest = MAX(kind->longest, kind->distance);
}

static bool comes_once_a_step(const struct block_kind *kind, row_id blocks)
{
    double slack = DISTANCE_TOLERANCE * kind->distance;
    return kind->count >= LEAK_STEPS && kind->longest - kind->shortest <= slack &&
           blocks - kind->last <= kind->distance + slack && (uint64_t)kind->count * kind->distance <= blocks * 1.25 &&
           (uint64_t)kind->count * kind->distance >= blocks / 2;
}

static bool has_backward_pass_from(const struct profile *profile, int64_t time)
{
    const struct memory_pass_table *passes = profile->memory_pass;
    for (row_id pass = passes->count; pass-- && passes->start[pass] >= time;)
        if (passes->phase[pass] == PHASE_BACKWARD)
            return true;
    return false;
}

/* Whether the last step has a backward pass or the first block's operator, and no operator that is new. */
static bool repeats_from_end_to_end(const struct profile *profile, row_id last_start)
{
    const struct allocation_table *blocks = profile->allocation;
    struct key_map earlier = {.memory = profile->memory};
    for (row_id block = 0; block < last_start; block++)
        *key_map_at(&earlier, blocks->name[block]) = 0;
    bool is_whole = has_backward_pass_from(profile, start_of(profile, last_start)), has_new = false;
    for (row_id block = last_start; block < blocks->count; block++) {
        is_whole |= blocks->name[block] == blocks->name[0];
        has_new |= key_map_get(&earlier, blocks->name[block]) == KEY_ABSENT;
    }
    key_map_free(&earlier);
    return is_whole && !has_new;
}

/* `lead` is how many blocks of a step come before the one of that kind. */
static void cut_steps(struct profile *profile, const uint32_t *kinds, uint32_t kind, row_id lead)
{
    const struct memory_event_table *events = profile->memory_event;
    struct memory_step_row row = {.start = events->time[0], .is_found = true};
    bool is_first = true;
    for (row_id block = 0; block <= profile->allocation->count; block++) {
        bool is_end = block == profile->allocation->count;
        if (!is_end && (kinds[block] != kind || is_first)) {
            is_first &= kinds[block] != kind;
            continue;
        }
        row.end = is_end ? events->time[events->count - 1] + 1 : start_of(profile, block - MIN(lead, block));
        if (profile->facts->steps.count && !profile->step->count
                ? ranges_hold(&profile->facts->steps, (uint64_t)row.number)
                : keeps_host_time(profile, row.start + (row.end - row.start) / 2))
            memory_step_add(profile->memory_step, row);
        row.start = row.end;
        row.number++;
    }
}

static bool add_found_steps(struct profile *profile)
{
    row_id count = profile->allocation->count;
    struct key_map numbers = {.memory = profile->memory};
    uint32_t *kind_of = ALLOCATE(profile->memory, uint32_t, count);
    for (row_id block = 0; block < count; block++)
        kind_of[block] = key_map_number(&numbers, kind_key(profile, block));
    struct block_kind *kinds = ALLOCATE(profile->memory, struct block_kind, numbers.count), *best = NULL;
    for (row_id block = 0; block < count; block++)
        add_occurrence(&kinds[kind_of[block]], block);
    for (struct block_kind *kind = kinds; kind < kinds + numbers.count; kind++)
        if (comes_once_a_step(kind, count) && (!best || kind->distance > best->distance * (1 + DISTANCE_TOLERANCE) ||
                                               (kind->distance >= best->distance && kind->count > best->count)))
            best = kind;
    bool is_found = best && repeats_from_end_to_end(profile, count - best->distance) &&
                    (!profile->step->count || best->count <= profile->step->count + 2);
    if (is_found)
        cut_steps(profile, kind_of, (uint32_t)(best - kinds), best->distance - MIN(count - best->last, best->distance));
    memory_free(profile->memory, kinds);
    memory_free(profile->memory, kind_of);
    key_map_free(&numbers);
    return is_found;
}

/* Found steps take the numbers of the device's steps, if there are as many. */
static void take_numbers(struct profile *profile)
{
    struct memory_step_table *steps = profile->memory_step;
    for (row_id step = 0; steps->count == profile->step_bound->count && step < steps->count; step++)
        if (profile->step_bound->number[step] != NO_INTEGER)
            steps->number[step] = profile->step_bound->number[step];
}

void memory_find_steps(struct profile *profile)
{
    if (!profile->memory_event->count)
        return;
    bool is_marked_on_host = profile->step->count && !profile->step->is_on_device[0];
    if (!is_marked_on_host && add_found_steps(profile))
        take_numbers(profile);
    else
        add_stated_steps(profile);
}
