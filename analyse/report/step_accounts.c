/* Cuts each step into five disjoint parts. */
#include "analyse/base/json.h"
#include "analyse/report/accounting.h"

/* The fused kernels are kept apart, because a wait for a peer hides inside them. */
struct activity {
    struct intervals parts[PART_IDLE], fused, payload;
};

static void choose_device(const struct profile *profile, struct account_row *account)
{
    const struct task_table *tasks = profile->task;
    struct key_map counts = {.memory = profile->memory};
    uint32_t most = 0;
    for (row_id first = 0, end; first < tasks->count; first = end) {
        for (end = first + 1; end < tasks->count && tasks->device[end] == tasks->device[first];)
            end++;
        uint32_t *count = key_map_at(&counts, tasks->device[first]);
        *count = (*count == KEY_ABSENT ? 0 : *count) + end - first;
        if (*count > most) {
            most = *count;
            account->device = tasks->device[first];
        }
    }
    if (!tasks->count && profile->collective->count)
        account->device = profile->collective->device[0];
    account->devices = (uint32_t)counts.count;
    key_map_free(&counts);
}

static struct activity gather_activity(const struct profile *profile, uint32_t device)
{
    const struct task_table *tasks = profile->task;
    const struct task_role_table *roles = profile->task_role;
    const struct collective_table *collectives = profile->collective;
    const struct intervals none = {.memory = profile->memory};
    struct activity activity = {{none, none, none, none}, none, none};
    struct key_map fused_names = {.memory = profile->memory};
    for (row_id task = 0; task < tasks->count; task++) {
        struct intervals *set = NULL;
        if (tasks->device[task] != device)
            continue;
        if (roles->count && roles->moves_payload[task]) {
            set = &activity.payload;
        } else if (roles->count && roles->is_peer_wait[task]) {
            set = &activity.parts[PART_PEER_WAIT];
        } else if (task_computes(profile, task)) {
            string_id name = profile->kernel->name[tasks->kernel[task]];
            uint32_t *is_fused = key_map_at(&fused_names, name);
            if (*is_fused == KEY_ABSENT)
                *is_fused = is_fused_with_collective(text_of(profile, name));
            set = *is_fused ? &activity.fused : &activity.parts[PART_COMPUTE];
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

static void add_step(struct profile *profile, int64_t number, int64_t start, int64_t end)
{
    if (start < end)
        step_account_add(profile->step_account,
                         (struct step_account_row){.number = number, .start = start, .end = end});
}

/* A step lasts until host and device have both finished it, and begins no earlier than that moment of the last one. */
static void add_marked_steps(struct profile *profile)
{
    const struct step_table *steps = profile->step;
    const struct step_range_table *ranges = profile->step_range;
    int64_t reached = INT64_MIN;
    for (row_id step = 0, range = 0; step < steps->count; step++) {
        int64_t start = MAX(steps->host_start[step], reached);
        reached = MAX(reached, steps->host_end[step]);
        if (range < ranges->count && ranges->step[range] == step) {
            reached = MAX(reached, ranges->end[range]);
            range++;
        }
        const char *label = text_of(profile, steps->label[step]);
        uint64_t number = 0;
        bool is_numbered = parse_unsigned(label, strlen(label), &number) && number <= INT64_MAX;
        if (profile->facts->steps.count ? is_numbered && ranges_hold(&profile->facts->steps, number)
                                        : keeps_host_time(profile, steps->host_start[step]))
            add_step(profile, is_numbered ? (int64_t)number : NO_INTEGER, start, reached);
    }
}

static void add_whole_window(struct profile *profile, const struct activity *activity)
{
    struct interval window = {INT64_MAX, INT64_MIN};
    for (const struct intervals *set = activity->parts; set < activity->parts + PART_IDLE; set++)
        if (set->count)
            window = (struct interval){MIN(window.start, set->items[0].start),
                                       MAX(window.end, set->items[set->count - 1].end)};
    for (row_id op = 0; op < profile->op->count; op++)
        window = (struct interval){MIN(window.start, profile->op->start[op]), MAX(window.end, profile->op->end[op])};
    narrow_to_window(profile, &window.start, &window.end);
    add_step(profile, NO_INTEGER, window.start, window.end);
}

/* `next` is each part's first interval that may reach beyond `time`. */
static struct step_span_row span_from(const struct activity *activity, size_t *next, int64_t time, int64_t limit)
{
    for (unsigned part = 0; part < PART_IDLE; part++) {
        const struct intervals *set = &activity->parts[part];
        while (next[part] < set->count && set->items[next[part]].end <= time)
            next[part]++;
        if (next[part] == set->count)
            continue;
        struct interval item = set->items[next[part]];
        if (item.start <= time)
            return (struct step_span_row){time, MIN(limit, item.end), (uint8_t)part};
        limit = MIN(limit, item.start);
    }
    return (struct step_span_row){time, limit, PART_IDLE};
}

static void cut_steps(struct profile *profile, const struct activity *activity)
{
    struct step_account_table *steps = profile->step_account;
    double *columns[PART_COUNT] = {steps->compute_ms, steps->peer_wait_ms, steps->communication_ms, steps->copy_ms,
                                   steps->idle_ms};
    size_t next[PART_IDLE] = {0}, most = steps->count;
    for (unsigned part = 0; part < PART_IDLE; part++)
        most += 2 * activity->parts[part].count;
    table_reserve(&profile->step_span->any, most);
    for (row_id step = 0; step < steps->count; step++) {
        int64_t sums[PART_COUNT] = {0};
        for (int64_t time = steps->start[step]; time < steps->end[step];) {
            struct step_span_row span = span_from(activity, next, time, steps->end[step]);
            step_span_add(profile->step_span, span);
            sums[span.part] += span.end - span.start;
            time = span.end;
        }
        steps->total_ms[step] = (double)(steps->end[step] - steps->start[step]) / 1e6;
        for (unsigned part = 0; part < PART_COUNT; part++)
            columns[part][step] = (double)sums[part] / 1e6;
    }
}

static int64_t stated_world_size(const json_t *metadata)
{
    return MIN(MAX(json_integer_at(json_object_get(metadata, "distributed_args"), "world_size", 0), 0), INT32_MAX);
}

void report_step_accounts(struct profile *profile)
{
    const struct op_table *ops = profile->op;
    struct account_row account = {
        .device = NO_ID, .world = stated_world_size(profile->facts->metadata), .has_marks = profile->step->count > 0};
    choose_device(profile, &account);
    row_id leading = account.has_marks && profile->step->op[0] != NO_ROW ? profile->step->op[0] : 0;
    account.thread = ops->count ? ops->thread[leading] : 0;
    for (row_id op = 0; op < ops->count && !account.has_stacks; op++)
        account.has_stacks = ops->stack[op] != NO_STRING && *text_of(profile, ops->stack[op]);

    struct activity activity = gather_activity(profile, account.device);
    settle_waits(&activity);
    if (account.has_marks)
        add_marked_steps(profile);
    else
        add_whole_window(profile, &activity);
    cut_steps(profile, &activity);
    if (profile->step_account->count)
        account_add(profile->account, account);
    for (unsigned part = 0; part < PART_IDLE; part++)
        intervals_free(&activity.parts[part]);
}
