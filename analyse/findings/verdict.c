#include "analyse/findings/verdict.h"

#include "analyse/findings/advice.h"
#include "analyse/findings/cautions.h"
#include "analyse/findings/finder.h"
#include "analyse/findings/input_gaps.h"
#include "analyse/findings/leaks.h"
#include "analyse/findings/phrases.h"
#include "analyse/findings/step_classes.h"
#include "analyse/model/chip_words.h"
#include "analyse/model/sort.h"
#include "analyse/model/steps.h"

#include <inttypes.h>

/* A finding is the verdict from this share of the step on. */
#define DECISIVE_SHARE 0.05

/* What holds for any of the ranks. */
struct survey {
    bool has_device, has_marks, has_stacks, has_collectives, has_peers, is_damaged, lacks_names;
    unsigned gaps;
    row_id fewest_steps, most_steps;
    double shortest_ms, longest_ms;
    const struct rank_means *most_shifted; /* NULL if no clock was shifted */
};

static struct survey survey_ranks(const struct diagnosis *diagnosis)
{
    struct survey survey = {.fewest_steps = NO_ROW, .shortest_ms = INFINITY};
    for (const struct rank_means *rank = diagnosis->ranks; rank < diagnosis->ranks + diagnosis->rank_count; rank++) {
        const struct profile *profile = rank->profile;
        survey.has_device |= rank->has_device;
        survey.has_marks |= profile->account->has_marks[0];
        survey.has_stacks |= profile->account->has_stacks[0];
        survey.has_collectives |= profile->group_membership->count > 0;
        survey.gaps |= rank->gaps;
        survey.has_peers |= rank->has_peers;
        survey.lacks_names |= profile->account->losses[0] & LOSS_NAMES;
        survey.is_damaged |= json_array_size(rank->member->problems) > 0;
        if (profile->account->shift[0] > (survey.most_shifted ? survey.most_shifted->profile->account->shift[0] : 0))
            survey.most_shifted = rank;
        survey.fewest_steps = MIN(survey.fewest_steps, profile->step_account->count);
        survey.most_steps = MAX(survey.most_steps, profile->step_account->count);
        survey.shortest_ms = MIN(survey.shortest_ms, rank->total);
        survey.longest_ms = MAX(survey.longest_ms, rank->total);
    }
    return survey;
}

static const char *describe_data(const struct diagnosis *diagnosis, const struct survey *survey)
{
    const struct job *job = diagnosis->job;
    int64_t *numbers = ALLOCATE(job->memory, int64_t, job->rank_count);
    for (size_t i = 0; i < job->rank_count; i++)
        numbers[i] = job->ranks[i].rank;
    const char *text =
        numbers[0] == NO_RANK ? "one process" : format_numbered(diagnosis, "rank", numbers, job->rank_count);
    memory_free(job->memory, numbers);
    if (job->missing_count || job->unselected_count)
        text = format_text(diagnosis, "%s of %" PRId64, text, job->world);
    if (job->missing_count)
        text =
            format_text(diagnosis, "%s (%s missing)", text, format_ranges(diagnosis, job->missing, job->missing_count));
    if (survey->has_marks)
        text =
            format_text(diagnosis, "%s; %s%u step%s", text, survey->fewest_steps < survey->most_steps ? "up to " : "",
                        survey->most_steps, survey->most_steps == 1 ? "" : "s");
    const char *level = job->ranks[0].profile.facts->level;
    return format_text(diagnosis, "%s%s%s%s%s", text, survey->gaps & GAP_RAW_DATA ? "; text export" : "",
                       *level ? "; " : "", level, survey->has_stacks ? "; with stacks" : "");
}

static bool has_finding(const struct diagnosis *diagnosis, enum finding_kind kind)
{
    return costliest_ms(diagnosis, kind) >= 0;
}

static void state_limits(struct diagnosis *diagnosis, const struct survey *survey)
{
    struct remarks *limits = &diagnosis->limits;
    const struct job *job = diagnosis->job;
    state_input_gaps(diagnosis);
    if (survey->has_collectives && survey->lacks_names)
        add_remark(limits, "Where names are lost, waits for peers count as other communication.");
    else if (survey->has_collectives && is_gpu(diagnosis->ranks))
        add_remark(limits,
                   "A GPU's trace names no peers, so a wait for another rank shows only as a longer collective.");
    else if (survey->has_collectives && !survey->has_peers && !(survey->gaps & (GAP_TRACE | GAP_TIMELINE)))
        add_remark(limits,
                   has_finding(diagnosis, FINDING_LATE_RANK)
                       ? "The collectives name no peers, so the wait is inferred from their length; collect at level 1."
                       : "The collectives name no peers, so one cannot tell waits from transfers; collect at level 1.");
    if (job->missing_count)
        add_remark(limits, format_text(diagnosis, "%s %s missing.",
                                       format_numbered(diagnosis, "Rank", job->missing, job->missing_count),
                                       job->missing_count > 1 ? "are" : "is"));
    if (!diagnosis->rank_count || survey->gaps & GAP_LENGTH)
        return;
    if (!survey->has_device)
        add_remark(limits, "There is no NPU activity in this data, so it shows only where the host spends its time.");
    if (!survey->has_marks && has_found_steps(diagnosis->ranks->profile))
        add_remark(limits, "No step begins within --time, so that whole time is one step.");
    else if (!survey->has_marks)
        add_remark(limits,
                   survey->has_device
                       ? "There are no step marks, and the kernels show no steps, so the whole window is one step."
                       : "There are no step marks, so the whole window is one step.");
    else if (survey->most_steps == 1 && survey->has_device)
        add_remark(limits, "One step may not be typical.");
    if (survey->has_marks && has_found_steps(diagnosis->ranks->profile))
        add_remark(limits, state_found_steps(diagnosis, diagnosis->ranks));
    if (!survey->has_marks && survey->longest_ms > (1 + DECISIVE_SHARE) * survey->shortest_ms)
        add_remark(limits, "The ranks' windows differ in length, so a late rank may be missed.");
    if (survey->has_stacks && has_finding(diagnosis, FINDING_HOST_BOUND))
        add_remark(limits, "Recording stacks inflates host time.");
    const struct rank_means *shifted = survey->most_shifted;
    if (shifted)
        add_remark(limits, format_text(diagnosis,
                                       "%s%s seemed to start before the launch, so that device's times are moved %.1f "
                                       "µs later here; the vendor's files keep theirs.",
                                       format_count(diagnosis, shifted->profile->account->early_tasks[0], "task"),
                                       diagnosis->rank_count > 1
                                           ? format_text(diagnosis, " of %s", name_account(diagnosis, shifted))
                                           : "",
                                       (double)shifted->profile->account->shift[0] / 1e3));
}

static void state_what_is_ruled_out(struct diagnosis *diagnosis)
{
    double slowest = INFINITY, fastest = 0, least = INFINITY, most = 0;
    size_t judged = 0;
    for (const struct link_speed *link = diagnosis->links; link < diagnosis->links + diagnosis->link_count; link++) {
        if (is_unjudged(link))
            continue;
        judged++;
        slowest = MIN(slowest, link->mb / link->ms);
        fastest = MAX(fastest, link->mb / link->ms);
    }
    if (judged > 2 && !has_finding(diagnosis, FINDING_SLOW_LINK))
        add_remark(&diagnosis->ruled_out,
                   format_text(diagnosis, "%zu directed links at %.1f-%.1f GB/s", judged, slowest, fastest));
    for (const struct rank_means *rank = diagnosis->ranks; rank < diagnosis->ranks + diagnosis->rank_count; rank++) {
        least = MIN(least, rank->parts[PART_COMPUTE]);
        most = MAX(most, rank->parts[PART_COMPUTE]);
    }
    if (diagnosis->rank_count > 1 && least > 0 && most < (1 + DECISIVE_SHARE) * least &&
        !has_finding(diagnosis, FINDING_SLOW_KERNELS))
        add_remark(&diagnosis->ruled_out,
                   format_text(diagnosis, "compute equal within %.1f%%", ceil(1000 * (most / least - 1)) / 10));
    rule_out_leaks(diagnosis);
}

static const char *name_largest_part(const struct diagnosis *diagnosis, const struct rank_means *rank)
{
    static const char *const NAMES[PART_COUNT] = {"compute", "spent waiting for peers", "communication", "copies",
                                                  "device idle time"};
    unsigned largest = PART_COMPUTE;
    for (unsigned part = 0; part < PART_COUNT; part++)
        largest = rank->parts[part] > rank->parts[largest] ? part : largest;
    return format_text(diagnosis, "%.0f%% is %s, and %s", 100 * rank->parts[largest] / rank->total, NAMES[largest],
                       largest == PART_COMPUTE ? "no one cause of delay stands out"
                                               : "this data shows no one cause for that");
}

/* The finding that the verdict names, or NO_ROW if none is large enough. */
static row_id decisive_finding(const struct diagnosis *diagnosis)
{
    const struct finding_table *findings = diagnosis->findings;
    row_id lead = NO_ROW;
    double most = 0;
    for (row_id row = 0; row < findings->count; row++) {
        double weight = weight_of_finding(findings->kind[row], findings->ms[row]);
        lead = weight > most ? row : lead;
        most = MAX(most, weight);
    }
    return lead != NO_ROW && most >= DECISIVE_SHARE * diagnosis->ranks[findings->measured_on[lead]].total ? lead
                                                                                                          : NO_ROW;
}

static const char *state_main_cause(const struct diagnosis *diagnosis, row_id symptom)
{
    row_id cause = main_cause_of(diagnosis, symptom);
    if (cause == NO_ROW)
        return "";
    return format_text(diagnosis, " Of that, %s is %s.", format_ms(diagnosis, diagnosis->findings->ms[cause]),
                       finding_text(diagnosis, diagnosis->findings->title[cause]));
}

/* The account that all figures of the verdict are of. */
static const struct rank_means *headline_account(const struct diagnosis *diagnosis)
{
    row_id lead = decisive_finding(diagnosis);
    if (lead != NO_ROW)
        return &diagnosis->ranks[diagnosis->findings->measured_on[lead]];
    const struct rank_means *longest = diagnosis->ranks;
    for (const struct rank_means *rank = longest; rank < diagnosis->ranks + diagnosis->rank_count; rank++)
        if (rank->has_device == longest->has_device ? rank->total > longest->total : rank->has_device)
            longest = rank;
    return longest;
}

static const char *give_verdict(const struct diagnosis *diagnosis, const struct survey *survey)
{
    const struct finding_table *findings = diagnosis->findings;
    if (!diagnosis->rank_count)
        return diagnosis->job->ranks[0].profile.left_out_step->count
                   ? "No step was recorded whole, so there are no figures."
                   : "There are no steps, operators or device tasks to account for.";
    const struct rank_means *rank = headline_account(diagnosis);
    if (rank->gaps & GAP_PARTS)
        return verdict_without_parts(diagnosis, rank);
    const struct step_account_table *steps = rank->profile->step_account;
    const char *lead = !rank->profile->account->has_marks[0]
                           ? rank->has_lost_steps ? "The intact part of the window took" : "The profiled window took"
                       : steps->count == 1 && steps->number[0] != NO_INTEGER
                           ? format_text(diagnosis, "Step %" PRId64 " took", steps->number[0])
                           : format_text(diagnosis, "A %s takes", name_step(rank));
    lead = format_text(diagnosis, "%s %s", lead, format_ms(diagnosis, rank->total));
    if (!rank->has_device)
        return format_text(diagnosis, "%s on the host. There is no NPU activity to account for.", lead);
    lead =
        format_text(diagnosis, "%s.%s", lead,
                    diagnosis->rank_count > 1 ? format_text(diagnosis, " On %s,", name_account(diagnosis, rank)) : "");
    row_id row = decisive_finding(diagnosis);
    if (row == NO_ROW)
        return format_text(diagnosis, "%s %s.", lead, name_largest_part(diagnosis, rank));
    return format_text(diagnosis, "%s %s (%.0f%%) is %s.%s%s", lead, format_ms(diagnosis, findings->ms[row]),
                       100 * findings->ms[row] / rank->total, finding_text(diagnosis, findings->title[row]),
                       state_main_cause(diagnosis, row),
                       survey->has_collectives && !survey->has_peers && !has_finding(diagnosis, FINDING_LATE_RANK)
                           ? " This data cannot tell whether a rank is late."
                           : "");
}

/* With a space in front of each sentence. The ranks of a job may differ in whether their shapes were recorded. */
static const char *state_chip_use(const struct diagnosis *diagnosis)
{
    const struct rank_means *headline = headline_account(diagnosis), *rank = headline;
    const struct leading_kernel_table *leader = headline->profile->leading_kernel;
    const char *bound = "";
    if (leader->count && *leader->ms > headline->total / 2 && !has_finding(diagnosis, FINDING_KERNEL_BOUND))
        bound = format_text(diagnosis, " Most is spent in %s, which is bound by %s.",
                            plain_kernel_name(headline->profile, finding_text(diagnosis, *leader->type)),
                            finding_text(diagnosis, *leader->cause));
    for (size_t i = 0; i < diagnosis->rank_count && !rank->profile->utilisation->count; i++)
        rank = &diagnosis->ranks[i];
    const char *use = describe_utilisation(rank->profile, rank == headline ? NULL : name_account(diagnosis, rank));
    return format_text(diagnosis, "%s%s%s", bound, *use ? " " : "", use);
}

static const char *name_replayed_findings(const struct diagnosis *diagnosis)
{
    const struct finding_table *findings = diagnosis->findings;
    int64_t *numbers = ALLOCATE(diagnosis->job->memory, int64_t, findings->count);
    size_t count = 0;
    for (row_id row = 0; row < findings->count; row++)
        if (findings->has_causes[row])
            numbers[count++] = row + 1;
    /* A server's findings are sorted in later, and would change the numbers. */
    const char *name = server_of(diagnosis->job) ? "the findings that a replay covers"
                       : count < findings->count ? format_numbered(diagnosis, "finding", numbers, count)
                       : count > 2               ? format_text(diagnosis, "all %zu findings", count)
                       : count == 2              ? "both findings"
                                                 : "the one finding";
    memory_free(diagnosis->job->memory, numbers);
    return name;
}

/* A step of the job may be longer than the verdict's, which then gains in proportion. */
static const char *state_remainder(struct diagnosis *diagnosis)
{
    diagnosis->remaining_ms = NO_REAL;
    if (!diagnosis->rank_count || isnan(diagnosis->gain_of_all_ms))
        return "";
    double total = headline_account(diagnosis)->total;
    diagnosis->remaining_ms = MAX(total - diagnosis->gain_of_all_ms * MIN(total / diagnosis->path.replayed_ms, 1), 0);
    bool has_ceilings = false;
    for (row_id row = 0; row < diagnosis->findings->count; row++)
        has_ceilings |= is_ceiling(diagnosis->findings->kind[row]);
    return format_text(diagnosis, " Fixing %s would leave %s%s.", name_replayed_findings(diagnosis),
                       gives_only_bounds(&diagnosis->path) || has_ceilings ? "at least " : "",
                       format_ms(diagnosis, diagnosis->remaining_ms));
}

static void feature(struct diagnosis *diagnosis, uint32_t index)
{
    size_t *featured = diagnosis->featured, at = 0;
    while (at < diagnosis->featured_count && featured[at] < index)
        at++;
    if (index == NO_INDEX || diagnosis->featured_count == MOST_FEATURED ||
        (at < diagnosis->featured_count && featured[at] == index))
        return;
    memmove(featured + at + 1, featured + at, (diagnosis->featured_count++ - at) * sizeof *featured);
    featured[at] = index;
}

/* The ranks of the verdict and the first findings, and those that wait least, most and about as long as others. */
static void choose_featured(struct diagnosis *diagnosis)
{
    size_t count = diagnosis->rank_count;
    struct sort_item *order = ALLOCATE(diagnosis->job->memory, struct sort_item, count);
    for (row_id i = 0; i < count; i++)
        order[i] = (struct sort_item){real_key(diagnosis->ranks[i].parts[PART_PEER_WAIT]), i};
    sort_items(diagnosis->job->memory, order, count);
    const struct finding_table *findings = diagnosis->findings;
    uint32_t headline = (uint32_t)(headline_account(diagnosis) - diagnosis->ranks);
    diagnosis->focus = findings->count && findings->subject[0] != NO_INDEX ? findings->subject[0] : headline;
    feature(diagnosis, headline);
    for (row_id row = 0; row < MIN(findings->count, MOST_FEATURED - 1); row++)
        feature(diagnosis, findings->subject[row]);
    const size_t picks[] = {0, count - 1, count / 2};
    for (size_t i = 0; i < COUNT_OF(picks); i++)
        feature(diagnosis, order[picks[i]].row);
    for (uint32_t index = 0; index < MIN(count, MOST_FEATURED); index++)
        feature(diagnosis, index);
    memory_free(diagnosis->job->memory, order);
}

static const char *state_percentiles(const struct diagnosis *diagnosis, enum latency_kind kind, const char *name)
{
    const struct latency_table *times = server_of(diagnosis->job)->latency;
    if (kind >= times->count || !times->requests[kind])
        return "";
    return format_text(diagnosis, " Time %s: median %s, p99 %s.", name, format_ms(diagnosis, times->p50_ms[kind]),
                       format_ms(diagnosis, times->p99_ms[kind]));
}

static const char *state_server(const struct diagnosis *diagnosis)
{
    const struct server_table *server = server_of(diagnosis->job)->server;
    double seconds = (double)*server->duration / 1e9;
    return format_text(diagnosis, "The server had %s in %.2f s%s.%s%s",
                       format_count(diagnosis, *server->requests, "request"), seconds,
                       seconds > 0 && *server->output_tokens ? format_text(diagnosis, ", and made %.0f tokens a second",
                                                                           (double)*server->output_tokens / seconds)
                                                             : "",
                       state_percentiles(diagnosis, LATENCY_TTFT, "to first token"),
                       state_percentiles(diagnosis, LATENCY_TPOT, "per output token"));
}

void write_verdict(struct diagnosis *diagnosis)
{
    struct survey survey = survey_ranks(diagnosis);
    const char *cautions = state_cautions(diagnosis);
    const char *server = server_of(diagnosis->job) ? state_server(diagnosis) : NULL;
    bool is_server_alone = server && diagnosis->job->server == diagnosis->job->ranks;
    diagnosis->verdict = format_text(
        diagnosis, "%s%s%s%s", cautions, is_server_alone ? server : give_verdict(diagnosis, &survey),
        state_remainder(diagnosis), diagnosis->rank_count ? state_classes(diagnosis, headline_account(diagnosis)) : "");
    if (diagnosis->rank_count)
        diagnosis->verdict = format_text(diagnosis, "%s%s", diagnosis->verdict, state_chip_use(diagnosis));
    diagnosis->verdict = format_text(diagnosis, "%s%s", diagnosis->verdict, state_leak(diagnosis));
    diagnosis->server = is_server_alone ? NULL : server;
    diagnosis->data =
        is_server_alone ? "a server's records, without a device capture" : describe_data(diagnosis, &survey);
    state_limits(diagnosis, &survey);
    if (!survey.is_damaged)
        state_what_is_ruled_out(diagnosis);
    if (diagnosis->rank_count)
        choose_featured(diagnosis);
}
