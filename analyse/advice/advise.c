/*
 * Runs each rule of schemas/advice.def on an account, and works out what it costs.
 *
 * A cost is a set of moments of the step. A check stakes stretches of time, and only their part in which the step is
 * held up counts, once. The data loader runs at 0-10 and the device, which still has work until 7, waits for the host
 * at 7-12: the loader costs 3. If a synchronisation answers for 7-12 too, it costs 5, and the loader shares its 3 with
 * it.
 */
#include "analyse/advice/places.h"
#include "analyse/base/json.h"
#include "analyse/model/advice.h"
#include "analyse/model/sort.h"

/* A smaller cost is left in the replay, whose graph each rule enlarges. */
#define LEAST_REPLAYED_SHARE 0.005

static void check_setting(struct advisor *advisor)
{
    count_occurrence(advisor, 0);
    give_up(advisor, OUTCOME_UNMEASURED, "One run cannot show what it changes.");
}

static void (*const CHECKS[CHECK_COUNT])(struct advisor *advisor) = {
    [CHECK_SETTING] = check_setting,
    [CHECK_SYNCHRONISATIONS] = check_synchronisations,
    [CHECK_READBACKS] = check_readbacks,
    [CHECK_CALLS] = check_calls,
    [CHECK_OPERATORS] = check_operators,
    [CHECK_PAUSES] = check_pauses,
    [CHECK_OPTIMIZER] = check_optimizer,
    [CHECK_SEQUENCES] = check_sequences,
    [CHECK_CONVERSIONS] = check_conversions,
    [CHECK_BLOCKS] = check_blocks,
    [CHECK_PIPES] = check_pipes,
    [CHECK_SHAPES] = check_shapes,
    [CHECK_SMALL_TRANSFERS] = check_small_transfers,
    [CHECK_ALIGNMENT] = check_alignment,
    [CHECK_CONTENTION] = check_contention,
    [CHECK_RETRANSMISSIONS] = check_retransmissions,
};

static void find_exposed_time(struct advisor *advisor)
{
    const struct profile *profile = advisor->profile;
    const struct step_span_table *spans = profile->step_span;
    struct intervals *exposed = advisor->exposed, moving = {.memory = profile->memory};
    for (unsigned exposure = 0; exposure < EXPOSURE_COUNT; exposure++)
        exposed[exposure] = moving;
    for (row_id row = 0; row < profile->host_delay->count; row++)
        intervals_add(&exposed[EXPOSURE_DELAY], profile->host_delay->start[row], profile->host_delay->end[row]);
    struct intervals *of_part[PART_COUNT] = {[PART_COMPUTE] = &exposed[EXPOSURE_COMPUTE],
                                             [PART_COMMUNICATION] = &exposed[EXPOSURE_COMMUNICATION],
                                             [PART_IDLE] = &exposed[EXPOSURE_IDLE]};
    for (row_id span = 0; span < spans->count; span++)
        if (of_part[spans->part[span]])
            intervals_add(of_part[spans->part[span]], spans->start[span], spans->end[span]);
    for (row_id task = 0; task < profile->task_role->count; task++)
        if (profile->task_role->moves_payload[task] && is_accounted_device(profile, profile->task->device[task]))
            intervals_add(&moving, profile->task->start[task], profile->task->end[task]);
    exposed[EXPOSURE_OVERHEAD] = intervals_without(&exposed[EXPOSURE_COMMUNICATION], &moving);
    intervals_free(&moving);
}

/* A sentence on the first of the rule's variables that has a poor value. Without one, it gives up and returns NULL. */
static const char *poor_setting(struct advisor *advisor)
{
    const struct profile *profile = advisor->profile;
    const char *name;
    json_t *value;
    give_up(advisor, OUTCOME_UNCHECKED, "The capture does not record this variable.");
    json_object_foreach(json_object_get(profile->facts->metadata, "ENV_VARIABLES"), name, value)
    {
        const char *text = json_string_value(value);
        if (!text || !matches(advisor->rule->variables, name))
            continue;
        advisor->found = (struct advice_row){.outcome = OUTCOME_ABSENT};
        if (!matches(advisor->rule->good_values, text))
            return text_of(profile, strings_printf(profile->strings, "%s is %.64s.", name, *text ? text : "not set"));
    }
    return NULL;
}

static void run_check(struct advisor *advisor)
{
    const struct profile *profile = advisor->profile;
    struct advice_row *found = &advisor->found;
    const char *setting = advisor->rule->variables ? poor_setting(advisor) : "";
    if (!setting)
        return;
    found->outcome = OUTCOME_MEASURED;
    CHECKS[advisor->rule->check](advisor);
    if (found->outcome == OUTCOME_MEASURED && !found->occurrences && !*setting)
        found->outcome = OUTCOME_ABSENT;
    if (!*setting)
        return;
    found->outcome = found->outcome == OUTCOME_UNCHECKED ? OUTCOME_UNMEASURED : found->outcome;
    found->note = strings_printf(profile->strings, "%s%s%s", setting, found->note == NO_STRING ? "" : " ",
                                 text_of(profile, found->note));
}

/* The exposed moments of the stakes. Where stakes overlap, the one that begins first has them. */
static struct intervals settle_stakes(struct advisor *advisor, enum exposure exposure, struct places *places)
{
    struct memory *memory = advisor->profile->memory;
    struct stakes *stakes = &advisor->stakes[exposure];
    const struct intervals *exposed = &advisor->exposed[exposure];
    struct intervals lost = {.memory = memory};
    struct sort_item *order = ALLOCATE(memory, struct sort_item, stakes->count);
    for (row_id i = 0; i < stakes->count; i++)
        order[i] = (struct sort_item){signed_key(stakes->items[i].time.start), i};
    sort_items(memory, order, stakes->count);
    int64_t settled = INT64_MIN;
    for (size_t i = 0, first = 0; i < stakes->count; i++) {
        const struct stake *stake = &stakes->items[order[i].row];
        int64_t start = MAX(stake->time.start, settled), end = stake->time.end, time = 0;
        while (first < exposed->count && exposed->items[first].end <= start)
            first++;
        for (size_t at = first; start < end && at < exposed->count && exposed->items[at].start < end; at++) {
            struct interval piece = {MAX(start, exposed->items[at].start), MIN(end, exposed->items[at].end)};
            intervals_add(&lost, piece.start, piece.end);
            time += piece.end - piece.start;
        }
        if (time)
            charge_place(places, stake->origin, time);
        settled = MAX(settled, end);
    }
    memory_free(memory, order);
    stakes->count = 0;
    return lost;
}

static void add_to(struct intervals *set, const struct intervals *more)
{
    struct intervals both = intervals_union(set, more);
    intervals_free(set);
    *set = both;
}

/* The host saves the moments in which the device waits because of the rule, and those that launch what it removes. */
static void keep_spans(const struct advisor *advisor, enum rule_id rule, const struct intervals *waits)
{
    struct intervals saved = launches_of_removed_runs(advisor);
    add_to(&saved, waits);
    for (size_t i = 0; i < saved.count; i++)
        advice_span_add(advisor->profile->advice_span,
                        (struct advice_span_row){(uint8_t)rule, saved.items[i].start + advisor->shift,
                                                 .end = saved.items[i].end + advisor->shift});
    intervals_free(&saved);
}

static void keep_savings(struct advisor *advisor, enum rule_id rule)
{
    struct profile *profile = advisor->profile;
    for (size_t type = 0; type < advisor->type_count; type++) {
        if (advisor->saved[type] > 0)
            advice_cause_add(profile->advice_cause,
                             (struct advice_cause_row){(uint8_t)rule, advisor->types[type],
                                                       .ms = ms_per_step(profile, advisor->saved[type])});
        advisor->saved[type] = 0;
    }
}

/* Adds the rule's row, and returns the moments that it costs. */
static struct intervals settle_rule(struct advisor *advisor, enum rule_id rule, struct places *places)
{
    struct profile *profile = advisor->profile;
    struct advice_row found = advisor->found;
    struct intervals all = {.memory = profile->memory}, waits = all;
    for (unsigned exposure = 0; exposure < EXPOSURE_COUNT; exposure++) {
        struct intervals lost = settle_stakes(advisor, exposure, places);
        double time = (double)intervals_length(&lost);
        found.ms += time;
        if (exposure == EXPOSURE_DELAY || exposure == EXPOSURE_IDLE) {
            found.idle_ms += time;
            add_to(&waits, &lost);
        }
        found.compute_ms += exposure == EXPOSURE_COMPUTE ? time : 0;
        add_to(&all, &lost);
        intervals_free(&lost);
    }
    double *times[] = {&found.ms, &found.idle_ms, &found.compute_ms, &found.own_ms};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        *times[i] = ms_per_step(profile, *times[i]);
    found.ms = found.outcome == OUTCOME_MEASURED ? found.ms : NO_REAL;
    found.rule = found.shared_with = (uint8_t)rule;
    advice_add(profile->advice, found);
    keep_places(places, rule);
    keep_savings(advisor, rule);
    if (found.ms >= LEAST_REPLAYED_SHARE * mean_step_ms(profile))
        keep_spans(advisor, rule, &waits);
    intervals_free(&waits);
    return all;
}

static int64_t common_length(const struct intervals *a, const struct intervals *b)
{
    struct intervals rest = intervals_without(a, b);
    int64_t length = intervals_length(a) - intervals_length(&rest);
    intervals_free(&rest);
    return length;
}

static void find_shared_time(struct profile *profile, const struct intervals *lost)
{
    struct advice_table *advice = profile->advice;
    double step_ms = mean_step_ms(profile);
    for (row_id rule = 0; rule < RULE_COUNT; rule++) {
        struct intervals counted = {.memory = profile->memory};
        int64_t most = 0;
        for (row_id other = 0; lost[rule].count && other < RULE_COUNT; other++) {
            bool is_costlier =
                advice->ms[other] > advice->ms[rule] || (advice->ms[other] >= advice->ms[rule] && other < rule);
            int64_t common = is_costlier && advice->ms[other] >= LEAST_ADVICE_SHARE * step_ms
                                 ? common_length(&lost[rule], &lost[other])
                                 : 0;
            if (common > most)
                advice->shared_with[rule] = (uint8_t)other;
            if (common)
                add_to(&counted, &lost[other]);
            most = MAX(most, common);
        }
        advice->shared_ms[rule] = most ? ms_per_step(profile, (double)common_length(&lost[rule], &counted)) : 0;
        intervals_free(&counted);
    }
}

static void advisor_free(struct advisor *advisor)
{
    struct memory *memory = advisor->profile->memory;
    for (unsigned exposure = 0; exposure < EXPOSURE_COUNT; exposure++) {
        intervals_free(&advisor->exposed[exposure]);
        memory_free(memory, advisor->stakes[exposure].items);
    }
    const void *blocks[] = {advisor->launchers, advisor->runs,     advisor->types,     advisor->converts,
                            advisor->saved,     advisor->payloads, advisor->named_ops, advisor->named_around};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        memory_free(memory, blocks[i]);
    key_map_free(&advisor->threads);
}

static void advise_account(struct profile *profile)
{
    if (!profile->step_account->count || profile->account->device[0] == NO_ID || has_trait(profile, TRAIT_GPU))
        return;
    struct advisor advisor = {profile, profile->account->shift[0], .launchers = launchers_of_calls(profile),
                              .threads = {.memory = profile->memory}};
    find_exposed_time(&advisor);
    list_named_ops(&advisor);
    list_runs(&advisor);
    list_payloads(&advisor);
    struct places places = places_for(&advisor);
    struct intervals lost[RULE_COUNT];
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        advisor.rule = &ADVICE_RULES[rule];
        advisor.found = (struct advice_row){.outcome = OUTCOME_ABSENT};
        if (rule && ADVICE_RULES[rule - 1].replaces_next && profile->advice->outcome[rule - 1] == OUTCOME_MEASURED)
            advisor.found.note = strings_printf(profile->strings, "They count as %s.", ADVICE_RULES[rule - 1].name);
        else
            run_check(&advisor);
        lost[rule] = settle_rule(&advisor, rule, &places);
    }
    find_shared_time(profile, lost);
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
        intervals_free(&lost[rule]);
    places_free(&places);
    advisor_free(&advisor);
}

void advise(struct profile *profile)
{
    for_each_account(profile, advise_account, "advice advice_place advice_cause advice_span");
}
