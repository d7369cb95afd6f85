/* Opens an account for each device, and cuts each step into five disjoint parts for it. */
#include "analyse/base/json.h"
#include "analyse/model/sort.h"
#include "analyse/rank/accounting.h"
#include "analyse/rank/serving_costs.h"
#include "analyse/rank/stated_accounts.h"

#include <inttypes.h>

/*
 * The first step is a slow start if it waits longer than any other by this share of a step. Among few steps, which say
 * little about what is usual, the share is this over their number.
 */
#define SLOW_START_SHARE 0.1
#define SLOW_START_AMONG_FEW 0.5

/* The fused kernels are kept apart, because a wait for a peer hides inside them. */
struct activity {
    struct intervals parts[PART_IDLE], fused, payload;
    struct intervals elsewhere; /* when other devices compute */
};

static struct activity gather_activity(const struct profile *profile, uint32_t device)
{
    const struct task_table *tasks = profile->task;
    const struct task_role_table *roles = profile->task_role;
    const struct collective_table *collectives = profile->collective;
    const struct intervals none = {.memory = profile->memory};
    struct activity activity = {{none, none, none, none}, none, none, none};
    struct key_map fused_names = {.memory = profile->memory};
    for (row_id task = 0; task < tasks->count; task++) {
        struct intervals *set = NULL;
        if (tasks->device[task] != device) {
            set = task_computes(profile, task) || is_unnamed_kernel(profile, task) ? &activity.elsewhere : NULL;
        } else if (roles->count && roles->moves_payload[task]) {
            set = &activity.payload;
        } else if (roles->count && roles->is_peer_wait[task]) {
            set = &activity.parts[PART_PEER_WAIT];
        } else if (task_computes(profile, task)) {
            string_id name = profile->kernel->name[tasks->kernel[task]];
            uint32_t *is_fused = key_map_at(&fused_names, name);
            if (*is_fused == KEY_ABSENT)
                *is_fused = is_fused_with_collective(text_of(profile, name));
            set = *is_fused ? &activity.fused : &activity.parts[PART_COMPUTE];
        } else if (is_unnamed_kernel(profile, task)) {
            set = &activity.parts[PART_COMPUTE];
        } else if (tasks->kind[task] == TASK_COPY) {
            set = &activity.parts[PART_COPY];
        }
        if (set)
            intervals_add(set, tasks->start[task], tasks->end[task]);
    }
    for (row_id row = 0; row < collectives->count; row++)
        if (collectives->device[row] == device)
            intervals_add(&activity.parts[PART_COMMUNICATION], collectives->start[row], collectives->end[row]);
    key_map_free(&fused_names);
    return activity;
}

static void replace(struct intervals *set, struct intervals result)
{
    intervals_free(set);
    *set = result;
}

/* Leaves only the parts. */
static void settle_waits(struct activity *activity)
{
    struct intervals *parts = activity->parts;
    replace(&parts[PART_PEER_WAIT], intervals_without(&parts[PART_PEER_WAIT], &activity->payload));
    if (activity->fused.count) {
        replace(&activity->fused, intervals_without(&activity->fused, &parts[PART_PEER_WAIT]));
        replace(&parts[PART_COMPUTE], intervals_union(&parts[PART_COMPUTE], &activity->fused));
        replace(&parts[PART_COMMUNICATION], intervals_union(&parts[PART_COMMUNICATION], &activity->payload));
    }
    intervals_free(&activity->fused);
    intervals_free(&activity->payload);
}

static void activity_free(struct activity *activity)
{
    for (unsigned part = 0; part < PART_IDLE; part++)
        intervals_free(&activity->parts[part]);
    intervals_free(&activity->elsewhere);
}

/* `next` is the first interval of each part, and then of `elsewhere`, that may reach beyond `time`. */
static struct step_span_row span_from(const struct activity *activity, size_t *next, int64_t time, int64_t limit)
{
    for (unsigned part = 0; part < PART_COUNT; part++) {
        const struct intervals *set = part == PART_IDLE ? &activity->elsewhere : &activity->parts[part];
        while (next[part] < set->count && set->items[next[part]].end <= time)
            next[part]++;
        if (next[part] == set->count)
            continue;
        struct interval item = set->items[next[part]];
        if (item.start <= time)
            return (struct step_span_row){time, MIN(limit, item.end), (uint8_t)part,
                                          .other_computes = part == PART_IDLE};
        limit = MIN(limit, item.start);
    }
    return (struct step_span_row){time, limit, .part = PART_IDLE};
}

static struct left_out_step_row without_parts(const struct profile *profile, row_id bound)
{
    const struct step_bound_table *bounds = profile->step_bound;
    int64_t shift = profile->account->shift[0], start = bounds->start[bound], end = bounds->end[bound];
    return (struct left_out_step_row){bounds->number[bound],
                                      start - shift,
                                      end - shift,
                                      (double)(end - start) / 1e6,
                                      NO_REAL,
                                      NO_REAL,
                                      NO_REAL,
                                      NO_REAL,
                                      NO_REAL,
                                      start,
                                      bounds->class[bound],
                                      bounds -> tokens[bound],
                                      .fate = bounds->fate[bound]};
}

/* Only a counted step leaves its spans. */
static struct left_out_step_row with_parts(struct profile *profile, const struct activity *activity, size_t *next,
                                           row_id bound)
{
    struct left_out_step_row step = without_parts(profile, bound);
    int64_t sums[PART_COUNT] = {0};
    for (int64_t time = step.start; time < step.end;) {
        struct step_span_row span = span_from(activity, next, time, step.end);
        if (step.fate == STEP_COUNTED)
            step_span_add(profile->step_span, span);
        sums[span.part] += span.end - span.start;
        time = span.end;
    }
    double *const ms[PART_COUNT] = {&step.compute_ms, &step.peer_wait_ms, &step.communication_ms, &step.copy_ms,
                                    &step.idle_ms};
    for (unsigned part = 0; profile->account->device[0] != NO_ID && part < PART_COUNT; part++)
        *ms[part] = (double)sums[part] / 1e6;
    return step;
}

static void count_step(struct profile *profile, struct left_out_step_row step)
{
    step_account_add(profile->step_account,
                     (struct step_account_row){step.number, step.start, step.end, step.total_ms, step.compute_ms,
                                               step.peer_wait_ms, step.communication_ms, step.copy_ms, step.idle_ms,
                                               step.host_start, step.class, .tokens = step.tokens});
}

/* How much longer the first step waits than any other, if that marks a slow start; or else 0. */
static double slow_start_ms(const struct step_account_table *steps)
{
    double least = INFINITY, most = 0, longest = 0;
    for (row_id step = 1; step < steps->count; step++) {
        double waiting = steps->peer_wait_ms[step] + steps->communication_ms[step];
        least = MIN(least, waiting);
        most = MAX(most, waiting);
        longest = MAX(longest, steps->total_ms[step]);
    }
    double extra = steps->peer_wait_ms[0] + steps->communication_ms[0] - most;
    bool is_slow = extra >= MAX(SLOW_START_SHARE, SLOW_START_AMONG_FEW / steps->count) * longest &&
                   extra >= 2 * (most - least) && steps->total_ms[0] - longest >= extra / 2;
    return is_slow ? extra : 0;
}

static void drop_first_rows(struct table *table, row_id count)
{
    row_id *rows = rows_in_order(table->memory, table->count);
    table_select(table, rows + count, table->count - count);
    memory_free(table->memory, rows);
}

/* Ranks start their profilers apart, and the early ones wait for the last in their first collectives. */
static void leave_out_slow_start(struct profile *profile)
{
    const struct step_account_table *steps = profile->step_account;
    double extra = steps->count > 1 && profile->step_bound->is_first[0] && profile->step_bound->fate[0] == STEP_COUNTED
                       ? slow_start_ms(steps)
                       : 0;
    if (!(extra > 0))
        return;
    left_out_step_add(profile->left_out_step,
                      (struct left_out_step_row){*steps->number, *steps->start, *steps->end, *steps->total_ms,
                                                 *steps->compute_ms, *steps->peer_wait_ms, *steps->communication_ms,
                                                 *steps->copy_ms, *steps->idle_ms, *steps->host_start, *steps->class,
                                                 *steps->tokens, STEP_SLOW_START, .extra_wait_ms = extra});
    drop_first_rows(&profile->step_span->any,
                    (row_id)count_at_most(profile->step_span->start, profile->step_span->count, *steps->end - 1));
    drop_first_rows(&profile->step_account->any, 1);
}

static void cut_steps(struct profile *profile)
{
    const struct step_bound_table *bounds = profile->step_bound;
    struct activity activity = gather_activity(profile, profile->account->device[0]);
    struct intervals waits = waits_in_expert_kernels(profile), *peer_waits = &activity.parts[PART_PEER_WAIT];
    if (waits.count)
        replace(peer_waits, intervals_union(peer_waits, &waits));
    intervals_free(&waits);
    settle_waits(&activity);
    size_t next[PART_COUNT] = {0}, most = bounds->count;
    for (unsigned part = 0; part < PART_IDLE; part++)
        most += 2 * activity.parts[part].count;
    table_reserve(&profile->step_span->any, most);
    for (row_id bound = 0; bound < bounds->count; bound++)
        if (bounds->fate[bound] == STEP_COUNTED)
            count_step(profile, with_parts(profile, &activity, next, bound));
    leave_out_slow_start(profile);
    memset(next, 0, sizeof next);
    for (row_id bound = 0; bound < bounds->count; bound++)
        if (bounds->fate[bound] != STEP_COUNTED)
            left_out_step_add(profile->left_out_step, bounds->fate[bound] == STEP_OTHER_CLASS
                                                          ? with_parts(profile, &activity, next, bound)
                                                          : without_parts(profile, bound));
    activity_free(&activity);
}

static string_id describe_filter(const struct profile *profile)
{
    const struct facts *facts = profile->facts;
    if (facts->time.end) {
        /* An end that was left out is kept as 10^9 s. */
        double end = (double)facts->time.end / 1e9;
        string_id start = strings_printf(profile->strings, "--time %.9g-", (double)facts->time.start / 1e9);
        return end < 1e9 ? strings_printf(profile->strings, "%s%.9g", text_of(profile, start), end) : start;
    }
    string_id text = NO_STRING;
    for (const struct range *range = facts->steps.items; range < facts->steps.items + facts->steps.count; range++) {
        text = strings_printf(profile->strings, "%s%s%" PRIu64, text_of(profile, text), text ? "," : "--steps ",
                              range->first);
        if (range->last > range->first)
            text = strings_printf(profile->strings, "%s-%" PRIu64, text_of(profile, text), range->last);
    }
    return text;
}

static struct account_row describe_process(const struct profile *profile)
{
    const struct op_table *ops = profile->op;
    int64_t world = json_integer_at(json_object_get(profile->facts->metadata, "distributed_args"), "world_size", 0);
    struct account_row account = {.device = NO_ID,
                                  .world = MIN(MAX(world, 0), INT32_MAX),
                                  .has_marks = profile->step_bound->count ? profile->step_bound->step[0] != NO_ROW
                                                                          : profile->step->count > 0,
                                  .has_l2_counters = profile->cache_record->count > 0,
                                  .losses = profile->loss->kinds[0],
                                  .gaps = profile->input_gap->count ? profile->input_gap->gaps[0] : 0,
                                  .filter = describe_filter(profile)};
    const struct step_table *steps = profile->step;
    account.thread = steps->count && !steps->is_on_device[0] ? steps->thread[0] : ops->count ? ops->thread[0] : 0;
    row_id step_ops = steps->count && steps->op[0] != NO_ROW ? steps->count : 0;
    account.has_operators = ops->count > step_ops && !(account.losses & LOSS_HOST_CAUSE);
    for (row_id op = 0; op < ops->count && !account.has_stacks; op++)
        account.has_stacks = ops->stack[op] != NO_STRING && *text_of(profile, ops->stack[op]);
    return account;
}

/* The devices that ran a kernel, a copy or a collective, by how many; each item's row is the device. */
static struct sort_item *working_devices(const struct profile *profile, size_t *count)
{
    const struct task_table *tasks = profile->task;
    struct key_map indexes = {.memory = profile->memory};
    size_t capacity = 1;
    struct sort_item *devices = ALLOCATE(profile->memory, struct sort_item, capacity);
    for (size_t i = 0; i < (size_t)tasks->count + profile->collective->count; i++) {
        bool is_task = i < tasks->count;
        if (is_task && tasks->kernel[i] == NO_ROW && tasks->kind[i] != TASK_COPY &&
            !is_unnamed_kernel(profile, (row_id)i))
            continue;
        uint32_t device = is_task ? tasks->device[i] : profile->collective->device[i - tasks->count];
        size_t known = indexes.count, index = key_map_number(&indexes, device);
        if (index == known) {
            devices = memory_grow(profile->memory, devices, &capacity, known + 1, sizeof *devices);
            devices[index] = (struct sort_item){UINT64_MAX, device};
        }
        devices[index].key--;
    }
    *count = indexes.count;
    sort_items(profile->memory, devices, *count);
    key_map_free(&indexes);
    return devices;
}

void rank_step_accounts(struct profile *profile)
{
    struct account_row account = describe_process(profile);
    if (account.gaps & GAP_TIMELINE) {
        open_stated_accounts(profile, account);
        return;
    }
    size_t count;
    struct sort_item *devices = working_devices(profile, &count);
    account.devices = (uint32_t)count;
    for (size_t i = 0; i < count; i++) {
        struct device_shift_row shift = shift_of_device(profile, devices[i].row);
        account.device = shift.device;
        account.shift = shift.shift;
        account.early_tasks = shift.early_tasks;
        account_add(profile->account, account);
    }
    if (!count)
        account_add(profile->account, account);
    memory_free(profile->memory, devices);
    for_each_account(profile, cut_steps, "step_account left_out_step step_span");
}
