/* The checks on what the host does. Whatever it is, it costs only while the device waits for the host. */
#include "analyse/advice/advisor.h"
#include "analyse/model/sort.h"

/* A pause lasts at least this many ns, and the host records at most one event in each QUIET_TIME of it. */
#define LEAST_PAUSE 200000000
#define QUIET_TIME 10000000
#define MANY_CALLS 20

static bool is_counted(const struct advisor *advisor, int64_t host_time)
{
    return accounted_step_at(advisor->profile, host_time - advisor->shift) != NO_ROW;
}

static bool has_launches(struct advisor *advisor)
{
    const struct profile *profile = advisor->profile;
    if (profile->account->losses[0] & LOSS_HOST_CAUSE)
        give_up(advisor, OUTCOME_UNCHECKED, "The records of the host are damaged.");
    else if (!profile->call->count || profile->account->gaps[0] & (GAP_LAUNCHES | GAP_TIMELINE))
        give_up(advisor, OUTCOME_UNCHECKED, "This input does not show launches.");
    return advisor->found.outcome != OUTCOME_UNCHECKED;
}

bool has_operators(struct advisor *advisor)
{
    if (has_launches(advisor) && !advisor->profile->account->has_operators[0])
        give_up(advisor, OUTCOME_UNCHECKED, "No operators were recorded.");
    return advisor->found.outcome != OUTCOME_UNCHECKED;
}

/* For each row of `api`, whether the rule names it; NULL if it names none, or cannot tell. The caller frees them. */
static bool *named_apis(struct advisor *advisor)
{
    const struct profile *profile = advisor->profile;
    const struct api_table *apis = profile->api;
    if (!has_launches(advisor))
        return NULL;
    bool *is_named = ALLOCATE(profile->memory, bool, apis->count), names_any = false, has_acl = false;
    struct key_map by_name = {.memory = profile->memory};
    for (row_id api = 0; api < apis->count; api++) {
        uint32_t *known = key_map_at(&by_name, apis->name[api]);
        if (*known == KEY_ABSENT)
            *known = matches(advisor->rule->pattern, text_of(profile, apis->name[api]));
        names_any |= is_named[api] = *known;
        /* Level 0 can have the aclnn calls that launch, and no others. */
        has_acl =
            has_acl || (apis->level[api] == LEVEL_ACL && !starts_with(text_of(profile, apis->name[api]), "aclnn"));
    }
    key_map_free(&by_name);
    if (!has_acl)
        give_up(advisor, OUTCOME_UNCHECKED, "The calls of the runtime were not recorded; collect at level 1.");
    if (names_any && has_acl)
        return is_named;
    memory_free(profile->memory, is_named);
    return NULL;
}

/* A thread that launches nothing, such as a watchdog, holds up no launch. The caller frees the map. */
static struct key_map launching_threads(const struct profile *profile)
{
    struct key_map threads = {.memory = profile->memory};
    const struct dispatch_table *dispatches = profile->dispatch;
    key_map_number(&threads, profile->account->thread[0]);
    for (row_id row = 0; row < dispatches->count; row++)
        if (dispatches->enqueue[row] != NO_ROW)
            key_map_number(&threads, profile->enqueue->thread[dispatches->enqueue[row]]);
    for (row_id call = 0; call < profile->call->count; call++)
        if (profile->api->roles[profile->call->api[call]] & API_LAUNCH)
            key_map_number(&threads, profile->call->thread[call]);
    return threads;
}

/* Counts the calls that the rule names, and returns them by start. The caller frees them. */
static row_id *named_calls(struct advisor *advisor, size_t *count)
{
    const struct profile *profile = advisor->profile;
    const struct call_table *calls = profile->call;
    bool *is_named = named_apis(advisor);
    row_id *named = NULL;
    size_t capacity = *count = 0;
    if (is_named && !advisor->threads.count)
        advisor->threads = launching_threads(profile);
    int64_t counted_until = INT64_MIN;
    for (row_id call = 0; is_named && call < calls->count; call++) {
        if (!is_named[calls->api[call]] || key_map_get(&advisor->threads, calls->thread[call]) == KEY_ABSENT ||
            !is_counted(advisor, calls->start[call]))
            continue;
        named = memory_grow(profile->memory, named, &capacity, *count + 1, sizeof *named);
        named[(*count)++] = call;
        if (calls->end[call] > counted_until)
            count_occurrence(advisor, calls->end[call] - MAX(calls->start[call], counted_until));
        counted_until = MAX(counted_until, calls->end[call]);
    }
    memory_free(profile->memory, is_named);
    return named;
}

void check_calls(struct advisor *advisor)
{
    const struct call_table *calls = advisor->profile->call;
    size_t count;
    row_id *named = named_calls(advisor, &count);
    for (size_t i = 0; i < count; i++)
        put_at_stake(advisor, EXPOSURE_DELAY, on_device(advisor, calls->start[named[i]], calls->end[named[i]]),
                     (struct origin){ORIGIN_CALL, named[i]});
    memory_free(advisor->profile->memory, named);
}

/*
 * The time for which a call blocks is no loss: the device works meanwhile. The loss is the host's lead. Had it not
 * blocked for 8, it would be 8 ahead, and later waits of 5 and of 6 for the host would have been 0 and 3. So each call
 * answers for the waits that follow it, up to its own length, and the latest call that has any length left answers
 * first.
 */
void check_synchronisations(struct advisor *advisor)
{
    const struct profile *profile = advisor->profile;
    const struct call_table *calls = profile->call;
    const struct intervals *delays = &advisor->exposed[EXPOSURE_DELAY];
    size_t count, next = 0, depth = 0;
    row_id *named = named_calls(advisor, &count);
    struct lead {
        row_id call;
        int64_t left;
    } *leads = ALLOCATE(profile->memory, struct lead, count);
    for (size_t i = 0; count && i < delays->count; i++) {
        for (struct interval delay = delays->items[i]; delay.start < delay.end;) {
            for (; next < count && calls->start[named[next]] - advisor->shift <= delay.start; next++)
                leads[depth++] = (struct lead){named[next], calls->end[named[next]] - calls->start[named[next]]};
            while (depth && leads[depth - 1].left <= 0)
                depth--;
            int64_t until = next < count ? MIN(delay.end, calls->start[named[next]] - advisor->shift) : delay.end;
            if (depth) {
                struct lead *lead = &leads[depth - 1];
                until = delay.start + MIN(until - delay.start, lead->left);
                lead->left -= until - delay.start;
                put_at_stake(advisor, EXPOSURE_DELAY, (struct interval){delay.start, until},
                             (struct origin){ORIGIN_CALL, lead->call});
            }
            delay.start = until;
        }
    }
    if (count >= MANY_CALLS && 2 * count > advisor->run_count)
        advisor->found.note = intern(profile, "There is more than one for every two kernels.");
    memory_free(profile->memory, leads);
    memory_free(profile->memory, named);
}

static enum rule_id rule_of_operator(const char *name)
{
    enum rule_id rule = 0;
    while (rule < RULE_COUNT &&
           !((ADVICE_RULES[rule].check == CHECK_OPERATORS || ADVICE_RULES[rule].check == CHECK_OPTIMIZER) &&
             matches(ADVICE_RULES[rule].pattern, name)))
        rule++;
    return rule;
}

void list_named_ops(struct advisor *advisor)
{
    const struct profile *profile = advisor->profile;
    const struct op_table *ops = profile->op;
    struct key_map rules = {.memory = profile->memory};
    size_t capacity = 0;
    advisor->named_around = ALLOCATE(profile->memory, row_id, ops->count);
    for (row_id op = 0; op < ops->count; op++) {
        row_id parent = profile->op_node->parent[op];
        advisor->named_around[op] = parent == NO_ROW ? NO_ROW : advisor->named_around[parent];
        uint32_t *rule = key_map_at(&rules, ops->name[op]);
        if (*rule == KEY_ABSENT)
            *rule = rule_of_operator(text_of(profile, ops->name[op]));
        if (*rule == RULE_COUNT || advisor->named_around[op] != NO_ROW || !is_counted(advisor, ops->start[op]))
            continue;
        advisor->named_ops = memory_grow(profile->memory, advisor->named_ops, &capacity, advisor->named_op_count + 1,
                                         sizeof *advisor->named_ops);
        advisor->named_around[op] = (row_id)advisor->named_op_count;
        advisor->named_ops[advisor->named_op_count++] = (struct named_op){op, *rule};
    }
    key_map_free(&rules);
}

row_id named_op_behind(const struct advisor *advisor, row_id call)
{
    row_id op = call == NO_ROW ? NO_ROW : advisor->launchers[call];
    row_id named = op == NO_ROW ? NO_ROW : advisor->named_around[op];
    return named != NO_ROW && &ADVICE_RULES[advisor->named_ops[named].rule] == advisor->rule ? named : NO_ROW;
}

void check_operators(struct advisor *advisor)
{
    const struct profile *profile = advisor->profile;
    const struct op_table *ops = profile->op;
    const struct collective_table *collectives = profile->collective;
    const struct advice_rule *rule = advisor->rule;
    if (!has_operators(advisor))
        return;
    for (size_t i = 0; i < advisor->named_op_count; i++) {
        row_id op = advisor->named_ops[i].op;
        if (&ADVICE_RULES[advisor->named_ops[i].rule] != rule)
            continue;
        count_occurrence(advisor, ops->end[op] - ops->start[op]);
        put_at_stake(advisor, EXPOSURE_DELAY, on_device(advisor, ops->start[op], ops->end[op]),
                     (struct origin){ORIGIN_OP, op});
        if (rule->special && advisor->found.note == NO_STRING &&
            matches(rule->special, text_of(profile, ops->name[op])))
            advisor->found.note = intern(profile, rule->special_note);
    }
    for (row_id row = 0; advisor->found.occurrences && row < collectives->count; row++) {
        row_id named = is_accounted_device(profile, collectives->device[row])
                           ? named_op_behind(advisor, collectives->call[row])
                           : NO_ROW;
        if (named != NO_ROW)
            put_at_stake(advisor, EXPOSURE_COMMUNICATION,
                         (struct interval){collectives->start[row], collectives->end[row]},
                         (struct origin){ORIGIN_OP, advisor->named_ops[named].op});
    }
}

/* Whether the host is in an operator, or in a range that a rule names, given how many operators have begun. */
static bool is_explained(const struct advisor *advisor, size_t begun, int64_t time)
{
    const struct profile *profile = advisor->profile;
    for (row_id op = (row_id)begun - 1; op != NO_ROW; op = profile->op_node->parent[op])
        if (profile->op->end[op] > time &&
            (strstr(text_of(profile, profile->op->name[op]), "::") || advisor->named_around[op] != NO_ROW))
            return true;
    return false;
}

static size_t begun_within(const int64_t *starts, size_t count, int64_t start, int64_t end)
{
    return count_at_most(starts, count, end) - count_at_most(starts, count, start);
}

void check_pauses(struct advisor *advisor)
{
    const struct profile *profile = advisor->profile;
    const struct call_table *calls = profile->call;
    const struct op_table *ops = profile->op;
    const struct intervals *delays = &advisor->exposed[EXPOSURE_DELAY];
    /* Where collections are recorded, they are a finding of their own, and other pauses are none. */
    if (!has_operators(advisor) || profile->gc_pause->count)
        return;
    for (size_t i = 0; i < delays->count; i++) {
        const struct interval *delay = &delays->items[i];
        int64_t length = delay->end - delay->start, start = delay->start + advisor->shift, middle = start + length / 2;
        if (length < LEAST_PAUSE ||
            begun_within(calls->start, calls->count, start, start + length) > (size_t)(length / QUIET_TIME))
            continue;
        size_t begun = count_at_most(ops->start, ops->count, middle);
        size_t called = count_at_most(calls->start, calls->count, middle);
        if (is_explained(advisor, begun, middle) || (called && calls->end[called - 1] > middle))
            continue;
        count_occurrence(advisor, length);
        put_at_stake(advisor, EXPOSURE_DELAY, *delay,
                     (struct origin){ORIGIN_NEXT_OP, begun < ops->count ? (row_id)begun : NO_ROW});
    }
}
