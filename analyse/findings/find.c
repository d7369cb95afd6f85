#include "analyse/findings/find.h"

#include "analyse/base/number.h"
#include "analyse/model/accounts.h"
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"

#include <inttypes.h>

/* An operator that has this share of its line's idle time is named alone. */
#define MAIN_OPERATOR_SHARE 0.8
#define MOST_RANGES 8

struct finding_row finding_of(const struct diagnosis *diagnosis, const char *kind, double ms,
                              const struct rank_means *measured_on, const struct rank_means *subject)
{
    return (struct finding_row){.kind = strings_add_text(diagnosis->job->strings, kind),
                                .rank = subject && subject->rank != NO_RANK ? subject->rank : NO_INTEGER,
                                .source = NO_INTEGER,
                                .destination = NO_INTEGER,
                                .ms = ms,
                                .gain_ms = ms,
                                .measured_on = (uint32_t)(measured_on - diagnosis->ranks),
                                .subject = subject ? (uint32_t)(subject - diagnosis->ranks) : NO_INDEX};
}

const char *per_step(const struct rank_means *rank)
{
    return rank->profile->account->has_marks[0] ? " a step" : "";
}

const char *name_rank(const struct diagnosis *diagnosis, int64_t rank)
{
    return rank == NO_RANK ? "this process" : PHRASE(diagnosis, "rank %" PRId64, rank);
}

const char *name_ms(const struct diagnosis *diagnosis, double ms)
{
    return PHRASE(diagnosis, "%.*f ms", ms >= 1 || ms <= 0 ? 1 : ms >= 0.1 ? 2 : 3, ms);
}

const char *name_ranges(const struct diagnosis *diagnosis, const int64_t *numbers, size_t count)
{
    const char *text = "";
    for (size_t first = 0, last, ranges = 0; first < count; first = last + 1) {
        if (ranges++ == MOST_RANGES)
            return PHRASE(diagnosis, "%s and %zu more", text, count - first);
        for (last = first; last + 1 < count && numbers[last + 1] == numbers[last] + 1;)
            last++;
        text = PHRASE(diagnosis, "%s%s%" PRId64, text, first ? "," : "", numbers[first]);
        if (last > first)
            text = PHRASE(diagnosis, "%s%c%" PRId64, text, last == first + 1 ? ',' : '-', numbers[last]);
    }
    return text;
}

bool has_shapes(const struct diagnosis *diagnosis, string_id shapes)
{
    return strpbrk(finding_text(diagnosis, shapes), "0123456789") != NULL;
}

const char *name_place(const struct diagnosis *diagnosis, const struct rank_means *rank, row_id place)
{
    const struct idle_location_table *places = rank->profile->idle_location;
    string_id name = places->place[place], op = places->op[place], function = places->function[place];
    const char *text = finding_text(diagnosis, name);
    if (places->stage[place] != STAGE_HOST || !strchr(text, ':') || name == function || name == op)
        return text;
    const char *op_name = finding_text(diagnosis, op);
    if (starts_with(op_name, "before "))
        op_name = PHRASE(diagnosis, "the code %s", op_name);
    return PHRASE(diagnosis, "%.*s%s at %s", (int)strcspn(op_name, "#"), op_name,
                  places->op_ms[place] < MAIN_OPERATOR_SHARE * places->ms[place] ? " and others" : "", text);
}

/* With nothing to go by, a group is taken for the whole job if the rank has its own number in it, and no other group.
 */
static bool is_whole_job(const struct diagnosis *diagnosis, const struct rank_means *rank, string_id group)
{
    const struct group_membership_table *memberships = rank->profile->group_membership;
    int64_t world = rank->profile->account->world[0];
    row_id membership = 0;
    while (membership < memberships->count && memberships->group_hash[membership] != group)
        membership++;
    if (membership == memberships->count || memberships->member[membership] != rank->rank)
        return false;
    if (world || !memberships->size[membership])
        return !world || world == memberships->size[membership];
    for (row_id other = 0; other < memberships->count; other++)
        if (memberships->size[other] != memberships->size[membership])
            return false;
    return memberships->size[membership] >= diagnosis->job->world;
}

int64_t peer_rank(const struct diagnosis *diagnosis, const struct rank_means *rank, string_id group, uint32_t member,
                  int64_t listed)
{
    int64_t known = listed != NO_INTEGER ? listed : job_global_rank(diagnosis->job, group, member);
    return known == NO_RANK && is_whole_job(diagnosis, rank, group) ? member : known;
}

uint32_t index_of_rank(const struct diagnosis *diagnosis, int64_t rank)
{
    size_t low = 0, high = diagnosis->rank_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (diagnosis->ranks[middle].rank < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return rank != NO_RANK && low < diagnosis->rank_count && diagnosis->ranks[low].rank == rank ? (uint32_t)low
                                                                                                : NO_INDEX;
}

static bool has_left_out(const struct profile *profile, enum step_fate fate)
{
    return profile->left_out_step->count && memchr(profile->left_out_step->fate, fate, profile->left_out_step->count);
}

static struct rank_means means_of(const struct job_rank *member, const struct profile *profile)
{
    const struct step_account_table *steps = profile->step_account;
    const struct group_membership_table *memberships = profile->group_membership;
    struct rank_means means = {member,
                               profile,
                               member->rank,
                               .has_device = profile->account->device[0] != NO_ID,
                               .is_main = profile->account->device[0] == member->profile.account->device[0],
                               .has_lost_steps = has_left_out(profile, STEP_LOST)};
    for (row_id step = 0; step < steps->count; step++) {
        means.total += steps->total_ms[step] / steps->count;
        for (unsigned part = 0; means.has_device && part < PART_COUNT; part++)
            means.parts[part] += step_part_ms(steps, step, part) / steps->count;
    }
    for (row_id place = 0; means.has_device && place < profile->idle_location->count; place++)
        means.stages[MIN(profile->idle_location->stage[place], STAGE_COUNT - 1)] += profile->idle_location->ms[place];
    for (row_id membership = 0; membership < memberships->count; membership++) {
        means.has_peers |= memberships->member[membership] != NO_ID;
        means.stage_of_pipeline |=
            (memberships->has_next_stage[membership] ? 1U : 0) | (memberships->has_previous_stage[membership] ? 2U : 0);
    }
    return means;
}

static void add_accounts(struct diagnosis *diagnosis, const struct job_rank *member)
{
    for (row_id account = 0; account < member->profile.account->count; account++) {
        const struct profile *profile = &member->profile;
        if (profile->account->count > 1) {
            struct profile *view = ALLOCATE(diagnosis->job->memory, struct profile, 1);
            *view = account_view(profile, account);
            profile = view;
        }
        diagnosis->steps_differ |= has_left_out(profile, STEP_LOST) || has_left_out(profile, STEP_SLOW_START);
        if (profile->step_account->count)
            diagnosis->ranks[diagnosis->rank_count++] = means_of(member, profile);
    }
}

static struct diagnosis find_all(const struct job *job, struct finding_table *findings)
{
    size_t accounts = 0;
    for (size_t i = 0; i < job->rank_count; i++)
        accounts += job->ranks[i].profile.account->count;
    struct diagnosis diagnosis = {job, ALLOCATE(job->memory, struct rank_means, accounts), .findings = findings};
    double *totals = ALLOCATE(job->memory, double, accounts);
    for (size_t i = 0; i < job->rank_count; i++)
        add_accounts(&diagnosis, &job->ranks[i]);
    for (size_t i = 0; i < diagnosis.rank_count; i++)
        totals[i] = diagnosis.ranks[i].total;
    if (diagnosis.rank_count) {
        diagnosis.step_ms = lower_median(job->memory, totals, diagnosis.rank_count);
        find_uneven_load(&diagnosis);
        find_slow_kernels(&diagnosis);
        find_slow_links(&diagnosis);
        find_late_start(&diagnosis);
        find_late_ranks(&diagnosis);
        find_rank_costs(&diagnosis);
    }
    for (row_id row = 0; row < findings->count; row++) {
        findings->ms[row] = round_to(findings->ms[row], 6);
        findings->gain_ms[row] = round_to(findings->gain_ms[row], 6);
    }
    sort_largest_first(&findings->any, findings->ms);
    memory_free(job->memory, totals);
    return diagnosis;
}

struct diagnosis diagnose(const struct job *job)
{
    struct diagnosis diagnosis =
        find_all(job, (struct finding_table *)table_create(job->memory, &TABLE_SCHEMAS[TABLE_finding]));
    write_verdict(&diagnosis);
    return diagnosis;
}

void list_findings(const struct job *job, struct finding_table *findings)
{
    struct diagnosis diagnosis = find_all(job, findings);
    memory_free(job->memory, diagnosis.ranks);
    memory_free(job->memory, diagnosis.links);
}

void rank_findings(struct profile *profile)
{
    struct job_rank alone = {.rank = profile->facts->rank, .profile = *profile};
    struct job job = {.memory = profile->memory, .strings = profile->strings, .ranks = &alone, .rank_count = 1};
    list_findings(&job, profile->finding);
}
