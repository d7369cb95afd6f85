#include "analyse/cli/diff_result.h"

#include "analyse/base/json.h"
#include "analyse/diff/like_steps.h"
#include "analyse/model/sort.h"
#include "schemas/accounting.h"

#include <inttypes.h>

#define WHOLE_JOB (-1)
/* A class beside the main one fails the run only if both have this many such steps. */
#define FEWEST_JUDGED_STEPS 3

static const char *const SIDE_NAMES[RUN_SIDES] = {"base", "new"};

struct answer {
    struct memory *memory;
    const struct comparison *comparison;
    const struct diff_run *runs;
    const struct diff_limit *limit;
    json_t *pairs, *unpaired, *warnings;
};

/* Some ranks of one job, ascending. */
struct team {
    const struct job *job;
    const struct job_rank **ranks;
    size_t count;
};

static struct team empty_team(struct memory *memory, const struct job *job, size_t room)
{
    return (struct team){job, ALLOCATE(memory, const struct job_rank *, room), 0};
}

static json_t *ranks_of(const struct team *team)
{
    json_t *ranks = json_array();
    for (size_t i = 0; i < team->count; i++)
        if (team->ranks[i]->rank != NO_RANK)
            json_array_append_new(ranks, json_integer(team->ranks[i]->rank));
    return ranks;
}

/* Such as "ranks 0-3,6". */
static const char *ranks_text(struct memory *memory, const struct team *team)
{
    if (team->ranks[0]->rank == NO_RANK)
        return "a capture without a rank";
    struct buffer text = {.memory = memory};
    buffer_add_text(&text, team->count > 1 ? "ranks " : "rank ");
    for (size_t first = 0, last = 0; first < team->count; first = ++last) {
        while (last + 1 < team->count && team->ranks[last + 1]->rank == team->ranks[last]->rank + 1)
            last++;
        buffer_add_text(&text, first ? "," : "");
        buffer_add_integer(&text, team->ranks[first]->rank);
        if (last > first)
            buffer_add_text(&text, memory_printf(memory, "-%" PRId64, team->ranks[last]->rank));
    }
    return buffer_text(&text);
}

static void warn(const struct answer *answer, const char *text)
{
    json_t *warning = json_of_bytes(answer->memory, text);
    for (size_t i = 0; i < json_array_size(answer->warnings); i++)
        if (json_equal(json_array_get(answer->warnings, i), warning)) {
            json_decref(warning);
            return;
        }
    json_array_append_new(answer->warnings, warning);
}

static void leave_out(const struct answer *answer, enum run_side side, const struct team *team, const char *reason)
{
    if (!team->count)
        return;
    struct memory *memory = answer->memory;
    json_array_append_new(answer->unpaired,
                          json_pack("{ss so so ss}", "run", SIDE_NAMES[side], "job",
                                    json_of_bytes(memory, team->job->name), "ranks", ranks_of(team), "reason", reason));
    const char *job = answer->runs[side].jobs.count > 1 ? memory_printf(memory, "job %s in ", team->job->name) : "";
    warn(answer, memory_printf(memory, "not compared: %s of %sthe %s run (%s)", ranks_text(memory, team), job,
                               SIDE_NAMES[side], reason));
}

static struct team ranks_with_steps(const struct answer *answer, enum run_side side, const struct job *job, bool has)
{
    struct team team = empty_team(answer->memory, job, job->rank_count);
    for (const struct job_rank *rank = job->ranks; rank < job->ranks + job->rank_count; rank++)
        if ((answer->runs[side].costs[rank->capture].step_count > 0) == has)
            team.ranks[team.count++] = rank;
    return team;
}

/* Keeps the ranks that both have. Teams without any stay whole: they are what the user asked to compare. */
static void keep_common_ranks(const struct answer *answer, struct team teams[RUN_SIDES])
{
    struct memory *memory = answer->memory;
    struct team common[RUN_SIDES], others[RUN_SIDES];
    for (enum run_side side = RUN_BASE; side < RUN_SIDES; side++) {
        const struct team *own = &teams[side], *other = &teams[!side];
        common[side] = empty_team(memory, own->job, own->count);
        others[side] = empty_team(memory, own->job, own->count);
        for (size_t i = 0, j = 0; i < own->count; i++) {
            while (j + 1 < other->count && other->ranks[j]->rank < own->ranks[i]->rank)
                j++;
            struct team *team = other->ranks[j]->rank == own->ranks[i]->rank ? &common[side] : &others[side];
            team->ranks[team->count++] = own->ranks[i];
        }
    }
    if (!common->count) {
        warn(answer,
             memory_printf(memory, "the runs hold different ranks: %s in the base run, against %s in the new one",
                           ranks_text(memory, &teams[RUN_BASE]), ranks_text(memory, &teams[RUN_NEW])));
        return;
    }
    for (enum run_side side = RUN_BASE; side < RUN_SIDES; side++) {
        leave_out(answer, side, &others[side], "the runs hold different ranks");
        teams[side] = common[side];
    }
}

static json_t *settings_of(const struct answer *answer, const struct team teams[RUN_SIDES], enum run_side side)
{
    return json_array_get(answer->runs[side].settings, teams[side].ranks[0]->capture);
}

static void judge(const struct diff_limit *limit, json_t *pair)
{
    json_t *step = json_object_get(pair, "step");
    double delta = json_real_at(step, "delta_ms", 0),
           percent = 100 * delta / MAX(json_real_at(step, "base_ms", 0), 1e-6);
    json_object_set_new(step, "percent", json_real(round_to(percent, 3)));
    json_object_set_new(pair, "failed",
                        json_boolean(limit->text && (limit->is_percent ? percent : delta) > limit->value));
}

static json_t *describe_kind(struct step_kind kind)
{
    bool has_tokens = kind.least_tokens && kind.most_tokens != UINT32_MAX;
    return json_pack("{ss so so}", "class", STEP_CLASSES[kind.class].name, "least_tokens",
                     has_tokens ? json_integer(kind.least_tokens) : json_null(), "most_tokens",
                     has_tokens ? json_integer(kind.most_tokens) : json_null());
}

/* The step of each class but the first. One that fails makes the pair fail. */
static void compare_other_classes(const struct answer *answer, struct cost_set sets[RUN_SIDES],
                                  const struct like_steps *like, json_t *pair)
{
    json_t *others = json_array();
    for (size_t i = 1; i < like->count; i++) {
        json_t *whole = json_object(), *other = describe_kind(like->kinds[i][RUN_BASE]);
        size_t steps[RUN_SIDES];
        for (enum run_side side = RUN_BASE; side < RUN_SIDES; side++)
            sets[side].kind = like->kinds[i][side];
        comparison_describe(answer->comparison, sets, whole, steps);
        judge(answer->limit, whole);
        bool fails = json_is_true(json_object_get(whole, "failed")) &&
                     MIN(steps[RUN_BASE], steps[RUN_NEW]) >= FEWEST_JUDGED_STEPS;
        json_absorb(other,
                    json_pack("{sO sI sI sb}", "step", json_object_get(whole, "step"), "base_steps",
                              (json_int_t)steps[RUN_BASE], "new_steps", (json_int_t)steps[RUN_NEW], "failed", fails));
        if (fails)
            json_object_set_new(pair, "failed", json_true());
        json_array_append_new(others, other);
        json_decref(whole);
    }
    json_object_set_new(pair, "other_steps", others);
}

static json_t *compare_teams(const struct answer *answer, const struct team teams[RUN_SIDES], int64_t stage)
{
    struct memory *memory = answer->memory;
    struct cost_set sets[RUN_SIDES];
    for (enum run_side side = RUN_BASE; side < RUN_SIDES; side++) {
        sets[side] = (struct cost_set){ALLOCATE(memory, const struct capture_costs *, teams[side].count), .count = 0};
        while (sets[side].count < teams[side].count) {
            size_t capture = teams[side].ranks[sets[side].count]->capture;
            sets[side].items[sets[side].count++] = &answer->runs[side].costs[capture];
        }
    }
    json_t *pair = json_pack("{so}", "stage", stage == WHOLE_JOB ? json_null() : json_integer(stage));
    size_t steps[RUN_SIDES];
    struct like_steps like = find_like_steps(memory, sets);
    for (enum run_side side = RUN_BASE; side < RUN_SIDES; side++)
        sets[side].kind = like.kinds[0][side];
    if (like.doubt)
        warn(answer, like.doubt);
    json_absorb(pair, describe_kind(sets[RUN_BASE].kind));
    comparison_describe(answer->comparison, sets, pair, steps);
    for (enum run_side side = RUN_BASE; side < RUN_SIDES; side++)
        json_object_set_new(pair, SIDE_NAMES[side],
                            json_pack("{so so so sI sO}", "path",
                                      json_of_bytes(memory, answer->runs[side].input.settings.folder), "job",
                                      json_of_bytes(memory, teams[side].job->name), "ranks", ranks_of(&teams[side]),
                                      "steps", (json_int_t)steps[side], "settings", settings_of(answer, teams, side)));
    judge(answer->limit, pair);
    compare_other_classes(answer, sets, &like, pair);
    const char *changed =
        changed_settings(memory, settings_of(answer, teams, RUN_BASE), settings_of(answer, teams, RUN_NEW));
    if (*changed)
        warn(answer,
             memory_printf(memory, "the capture settings differ, which can itself change the times: %s", changed));
    return pair;
}

/* The places in both teams by stage, as side << 31 | place. */
static struct sort_item *order_by_stage(struct memory *memory, const struct team teams[RUN_SIDES])
{
    struct sort_item *items = ALLOCATE(memory, struct sort_item, teams[RUN_BASE].count + teams[RUN_NEW].count);
    size_t count = 0;
    for (enum run_side side = RUN_BASE; side < RUN_SIDES; side++)
        for (row_id i = 0; i < teams[side].count; i++)
            items[count++] =
                (struct sort_item){(uint64_t)stage_of(teams[side].ranks[i]).number, (row_id)side << 31 | i};
    sort_items(memory, items, count);
    return items;
}

/* Leaves in `teams` the ranks that were compared. */
static void compare_stages(const struct answer *answer, struct team teams[RUN_SIDES])
{
    struct memory *memory = answer->memory;
    size_t count = teams[RUN_BASE].count + teams[RUN_NEW].count;
    struct sort_item *items = order_by_stage(memory, teams);
    bool *is_compared[RUN_SIDES] = {ALLOCATE(memory, bool, teams[RUN_BASE].job->rank_count),
                                    ALLOCATE(memory, bool, teams[RUN_NEW].job->rank_count)};
    for (size_t first = 0, end; first < count; first = end) {
        end = end_of_key(items, count, first);
        struct team stage[RUN_SIDES] = {empty_team(memory, teams[RUN_BASE].job, end - first),
                                        empty_team(memory, teams[RUN_NEW].job, end - first)};
        for (size_t i = first; i < end; i++) {
            size_t side = items[i].row >> 31;
            stage[side].ranks[stage[side].count++] = teams[side].ranks[items[i].row & INT32_MAX];
        }
        if (!stage[RUN_BASE].count || !stage[RUN_NEW].count) {
            enum run_side side = stage[RUN_BASE].count ? RUN_BASE : RUN_NEW;
            leave_out(answer, side, &stage[side], "the other run has no rank of that pipeline stage");
            continue;
        }
        keep_common_ranks(answer, stage);
        json_array_append_new(answer->pairs, compare_teams(answer, stage, (int64_t)items[first].key));
        for (size_t side = 0; side < RUN_SIDES; side++)
            for (size_t i = 0; i < stage[side].count; i++)
                is_compared[side][stage[side].ranks[i] - stage[side].job->ranks] = true;
    }
    for (size_t side = 0; side < RUN_SIDES; side++) {
        teams[side].count = 0;
        for (size_t i = 0; i < teams[side].job->rank_count; i++)
            if (is_compared[side][i])
                teams[side].ranks[teams[side].count++] = &teams[side].job->ranks[i];
    }
}

/* Adds a pair, or one for each stage. Returns the comparison of the whole, or NULL if no stage has a partner. */
static json_t *compare_jobs(const struct answer *answer, const struct job_pair *jobs)
{
    struct team teams[RUN_SIDES];
    for (enum run_side side = RUN_BASE; side < RUN_SIDES; side++)
        teams[side] = ranks_with_steps(answer, side, jobs->of[side], true);
    int64_t stages = stage_of(teams[RUN_BASE].ranks[0]).count, new_stages = stage_of(teams[RUN_NEW].ranks[0]).count;
    if (stages == new_stages && stages > 1) {
        compare_stages(answer, teams);
        return teams->count ? compare_teams(answer, teams, WHOLE_JOB) : NULL;
    }
    if (stages != new_stages)
        warn(answer, memory_printf(answer->memory,
                                   "the pipeline went from %" PRId64 " to %" PRId64
                                   " stages, so a rank does other work: only the step as a whole is comparable",
                                   stages, new_stages));
    keep_common_ranks(answer, teams);
    json_t *pair = compare_teams(answer, teams, WHOLE_JOB);
    json_array_append(answer->pairs, pair);
    return pair;
}

static double growth_of(const json_t *pair)
{
    return json_real_at(json_object_get(pair, "step"), "percent", 0);
}

/* Returns the comparison of the job whose step grew most, or NULL. */
static json_t *compare_pairs(const struct answer *answer, const struct job_pairs *pairs)
{
    json_t *worst = NULL;
    for (const struct job_pair *pair = pairs->items; pair < pairs->items + pairs->count; pair++) {
        if (!pair->of[RUN_BASE] || !pair->of[RUN_NEW]) {
            enum run_side side = pair->of[RUN_BASE] ? RUN_BASE : RUN_NEW;
            struct team team = ranks_with_steps(answer, side, pair->of[side], true);
            leave_out(answer, side, &team, "no job of the other run is its partner");
            continue;
        }
        json_t *whole = compare_jobs(answer, pair);
        bool is_worse = whole && (!worst || growth_of(whole) > growth_of(worst));
        json_decref(is_worse ? worst : whole);
        worst = is_worse ? whole : worst;
    }
    for (enum run_side side = RUN_BASE; side < RUN_SIDES; side++)
        for (size_t i = 0; i < answer->runs[side].jobs.count; i++) {
            struct team team = ranks_with_steps(answer, side, &answer->runs[side].jobs.items[i], false);
            leave_out(answer, side, &team, "no whole step to compare");
        }
    return worst;
}

/* A sentence for each limit that is exceeded. NULL if one cannot be judged. */
static json_t *list_failures(const struct answer *answer, const struct diff_limits *limits, const json_t *headline,
                             struct error *error)
{
    bool has_failed = json_is_true(json_object_get(headline, "failed"));
    for (size_t i = 0; i < json_array_size(answer->pairs); i++)
        has_failed |= json_is_true(json_object_get(json_array_get(answer->pairs, i), "failed"));
    json_t *failures = json_array();
    if (has_failed)
        json_array_append_new(failures,
                              json_string(memory_printf(answer->memory, "the step grew by more than --fail-above %s",
                                                        limits->step.text)));
    for (size_t i = 0; i < limits->other_count; i++)
        if (!apply_limit(answer->memory, &limits->others[i], answer->pairs, failures, error)) {
            json_decref(failures);
            return NULL;
        }
    return failures;
}

/* Takes `failures` over. */
static json_t *conclude(const struct answer *answer, json_t *headline, json_t *failures)
{
    bool is_partial = false;
    json_t *result = json_pack("{si}", "schema", DIFF_SCHEMA);
    for (enum run_side side = RUN_BASE; side < RUN_SIDES; side++) {
        const struct verb_input *input = &answer->runs[side].input;
        json_t *run = json_copy(json_object_get(headline, SIDE_NAMES[side]));
        json_object_set(run, "captures", input->captures);
        json_object_set_new(result, SIDE_NAMES[side], run);
        is_partial |= input->failed || input->damaged;
    }
    json_object_set_new(result, "status", json_string(is_partial ? "partial" : "complete"));
    json_object_set_new(result, "failed", json_boolean(json_array_size(failures)));
    json_object_set_new(result, "failures", failures);
    json_object_set_new(result, "fail_above", answer->limit->text ? json_string(answer->limit->text) : json_null());
    json_object_set(result, "warnings", answer->warnings);
    json_object_set(result, "unpaired", answer->unpaired);
    json_object_update_missing(result, headline);
    json_object_del(result, "stage");
    json_object_set(result, "pairs", answer->pairs);
    return result;
}

static bool has_only_totals(const struct run_jobs *jobs)
{
    return jobs->items[0]->ranks->profile.account->gaps[0] & GAP_LENGTH;
}

json_t *compare_runs(const struct comparison *comparison, const struct diff_run runs[RUN_SIDES],
                     const struct diff_limits *limits, struct error *error)
{
    struct job_pairs pairs;
    const struct run_jobs jobs[RUN_SIDES] = {runs[RUN_BASE].with_steps, runs[RUN_NEW].with_steps};
    if (has_only_totals(&jobs[RUN_BASE]) != has_only_totals(&jobs[RUN_NEW])) {
        error_set(error, "one run has only totals and the other has steps; name the op_statistic file of each");
        return NULL;
    }
    if (!pair_jobs(comparison->memory, jobs, &pairs, error))
        return NULL;
    struct answer answer = {comparison->memory, comparison,   runs,        &limits->step,
                            json_array(),       json_array(), json_array()};
    json_t *headline = compare_pairs(&answer, &pairs);
    json_t *failures = headline ? list_failures(&answer, limits, headline, error) : NULL;
    json_t *result = failures ? conclude(&answer, headline, failures) : NULL;
    if (!headline)
        error_set(error, "the runs have no pipeline stage in common, so their ranks do different work");
    json_decref(headline);
    json_decref(answer.pairs);
    json_decref(answer.unpaired);
    json_decref(answer.warnings);
    return result;
}
