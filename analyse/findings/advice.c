/* Makes a finding of each rule that costs enough, for the rank that it costs most, and words it from the rule's row. */
#include "analyse/findings/advice.h"

#include "analyse/findings/finder.h"
#include "analyse/findings/gains.h"
#include "analyse/findings/phrases.h"
#include "analyse/model/advice.h"
#include "analyse/model/chip_words.h"

#include <ctype.h>

/* Less than this share of a finding is not worth a clause. */
#define NOTABLE_SHARE 0.05
/* A cause must explain this share of a symptom for its remedy to be the symptom's. */
#define EXPLAINING_SHARE (1 / 3.0)

/* A late rank's idle time is that finding's, and a kernel that a costlier rule removes needs no second remedy. */
static bool costs_enough(const struct rank_means *rank, enum rule_id rule)
{
    const struct advice_table *advice = rank->profile->advice;
    double ms = advice_ms(rank->profile, rule);
    if (ms <= 0 || rank->is_underloaded || (rank->late_idle_ms > 0 && advice->idle_ms[rule] > ms / 2))
        return false;
    return ms - MIN(advice->shared_ms[rule], advice->compute_ms[rule]) >= LEAST_ADVICE_SHARE * rank->total;
}

static row_id first_place(const struct profile *profile, enum rule_id rule)
{
    for (row_id row = 0; row < profile->advice_place->count; row++)
        if (profile->advice_place->rule[row] == rule)
            return row;
    return NO_ROW;
}

/*
 * A remedy is for the program, so it holds on all ranks. The host loses the moments in which the device waited because
 * of the rule, kernels lose their excess, and so do collectives. What a late rank's host does is that finding's.
 * Where peers or launches are unknown, the replay would hold them to their times and so understate the bound.
 */
static void add_causes(struct diagnosis *diagnosis, row_id row, enum rule_id rule)
{
    unsigned transfers = rule == RULE_small_transfers ? 1U << WORK_COLLECTIVE : COMMUNICATION_WORK;
    for (const struct rank_means *rank = diagnosis->ranks; rank < diagnosis->ranks + diagnosis->rank_count; rank++) {
        const struct advice_table *advice = rank->profile->advice;
        const struct advice_cause_table *causes = rank->profile->advice_cause;
        if (gives_only_bounds(&diagnosis->path) || !rank->is_main || advice_ms(rank->profile, rule) <= 0)
            continue;
        if (rank->late_idle_ms <= 0)
            add_cause(diagnosis, row, (struct change){.rule = INT64_C(1) << rule, .rank = rank->member});
        for (row_id cause = 0; cause < causes->count; cause++)
            if (causes->rule[cause] == rule && causes->ms[cause] > 0)
                add_cause(diagnosis, row,
                          (struct change){KERNEL_WORK, causes->type[cause], .saved_ms = causes->ms[cause],
                                          .rank = rank->member});
        if (advice_communication_ms(advice, rule) > 0)
            add_cause(
                diagnosis, row,
                (struct change){transfers, .saved_ms = advice_communication_ms(advice, rule), .rank = rank->member});
    }
}

void find_advice(struct diagnosis *diagnosis)
{
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        const struct rank_means *worst = NULL;
        uint32_t affected = 0;
        for (size_t i = 0; i < diagnosis->rank_count; i++) {
            const struct rank_means *rank = &diagnosis->ranks[i];
            if (!costs_enough(rank, rule))
                continue;
            affected++;
            worst = !worst || advice_ms(rank->profile, rule) > advice_ms(worst->profile, rule) ? rank : worst;
        }
        if (!worst)
            continue;
        const struct advice_table *advice = worst->profile->advice;
        struct finding_row finding = finding_of(diagnosis, kind_of_rule(rule), advice->ms[rule], worst, worst);
        finding.evidence = advice->idle_ms[rule] > finding.ms / 2      ? EVIDENCE_IDLE
                           : advice->compute_ms[rule] > finding.ms / 2 ? EVIDENCE_KERNELS
                                                                       : EVIDENCE_OTHER;
        finding.affected = affected;
        finding.occurrences = advice->occurrences[rule];
        finding.detail = first_place(worst->profile, rule);
        finding.place = finding.detail == NO_ROW ? NO_STRING : worst->profile->advice_place->source[finding.detail];
        add_causes(diagnosis, finding_add(diagnosis->findings, finding), rule);
    }
}

/* The time of the finding's kernels of a type that another finding is about. */
static double time_in_named_kernels(const struct diagnosis *diagnosis, const struct profile *profile, enum rule_id rule,
                                    string_id *type)
{
    const struct advice_place_table *places = profile->advice_place;
    for (row_id other = 0; other < diagnosis->findings->count; other++) {
        double ms = 0;
        *type = diagnosis->findings->kernel[other];
        for (row_id row = 0; *type != NO_STRING && row < places->count; row++)
            ms += places->rule[row] == rule && places->what[row] == *type ? places->ms[row] : 0;
        if (ms > 0)
            return ms;
    }
    return 0;
}

/* Sets the column shared_ms too, which is at least the largest of the shares: they may overlap each other. */
static const char *name_shares(const struct diagnosis *diagnosis, row_id row, const struct profile *profile,
                               enum rule_id rule)
{
    const struct advice_table *advice = profile->advice;
    double ms = advice->ms[rule];
    enum rule_id other = (enum rule_id)MIN(advice->shared_with[rule], RULE_COUNT - 1);
    string_id type = NO_STRING;
    double kernels = time_in_named_kernels(diagnosis, profile, rule, &type);
    const struct {
        bool is_reported;
        double ms;
        const char *whole;
    } shares[] = {
        {costliest_ms(diagnosis, FINDING_HOST_BOUND) >= 0, advice->idle_ms[rule], "the device's wait for the host"},
        {costliest_ms(diagnosis, FINDING_EXPOSED_COMMUNICATION) >= 0, advice_communication_ms(advice, rule),
         "the communication that no compute hides"},
        {kernels > 0, kernels,
         format_text(diagnosis, "the finding on %s", plain_kernel_name(profile, finding_text(diagnosis, type)))},
        {costliest_ms(diagnosis, kind_of_rule(other)) >= 0, advice->shared_ms[rule],
         format_text(diagnosis, "what %s cost", ADVICE_RULES[other].subject)},
    };
    const char *wholes = "", *parts = "";
    for (size_t i = 0; i < COUNT_OF(shares); i++) {
        if (!shares[i].is_reported)
            continue;
        diagnosis->findings->shared_ms[row] = MAX(diagnosis->findings->shared_ms[row], MIN(shares[i].ms, ms));
        if (shares[i].ms > (1 - NOTABLE_SHARE) * ms)
            wholes = format_text(diagnosis, "%s%s of %s", wholes, *wholes ? ", and" : " That is part", shares[i].whole);
        else if (shares[i].ms >= NOTABLE_SHARE * ms)
            parts = format_text(diagnosis, *parts ? "%s, and %s of %s" : "%s Of that, %s is part of %s", parts,
                                format_ms(diagnosis, shares[i].ms), shares[i].whole);
    }
    return format_text(diagnosis, "%s%s%s%s", wholes, *wholes ? "." : "", parts, *parts ? "." : "");
}

static const char *name_places(const struct diagnosis *diagnosis, const struct profile *profile, row_id first,
                               double ms)
{
    const struct advice_place_table *places = profile->advice_place;
    const char *text = "";
    double rest = ms;
    for (row_id row = first; row < places->count && places->rule[row] == places->rule[first] &&
                             (row == first || places->ms[row] >= NOTABLE_SHARE * ms);
         row++) {
        bool is_line = places->what[row] == NO_STRING && places->op[row] == NO_STRING;
        if (row == first && places->ms[row] > (1 - NOTABLE_SHARE) * ms)
            return format_text(diagnosis, "%s %s", is_line ? " at" : ":", name_advice_place(profile, row));
        text =
            format_text(diagnosis, "%s%s %s %s %s", text, row == first ? ":" : ",",
                        format_ms(diagnosis, places->ms[row]), is_line ? "at" : "for", name_advice_place(profile, row));
        rest -= places->ms[row];
    }
    return *text && rest >= NOTABLE_SHARE * ms
               ? format_text(diagnosis, "%s, %s elsewhere", text, format_ms(diagnosis, rest))
               : text;
}

void word_advice(const struct diagnosis *diagnosis, row_id row)
{
    struct finding_table *findings = diagnosis->findings;
    const struct rank_means *rank = &diagnosis->ranks[findings->measured_on[row]];
    const struct advice_table *advice = rank->profile->advice;
    enum rule_id id = (enum rule_id)(findings->kind[row] - kind_of_rule(0));
    const struct advice_rule *rule = &ADVICE_RULES[id];
    double ms = findings->ms[row],
           compute = rank->gaps & GAP_PARTS ? kernel_types_from(rank, 0).ms : rank->parts[PART_COMPUTE];
    int64_t count = MAX(llround((double)findings->occurrences[row] / rank->profile->step_account->count), 1);
    const char *subject =
        rank->rank == NO_RANK && diagnosis->rank_count == 1
            ? format_text(diagnosis, "%c%s", toupper((unsigned char)*rule->subject), rule->subject + 1)
            : format_text(diagnosis, "On %s, %s", name_account(diagnosis, rank), rule->subject);
    const char *share = advice->compute_ms[id] > (1 - NOTABLE_SHARE) * ms && compute > 0
                            ? format_text(diagnosis, " (%.0f%% of compute)", 100 * advice->compute_ms[id] / compute)
                            : "";
    bool is_mostly_rare = 2 * findings->occurrences[row] < rank->profile->step_account->count;
    findings->title[row] = format_id(diagnosis, "%s %s", rule->is_ceiling ? "at stake in" : "lost to", rule->subject);
    findings->next[row] = format_id(diagnosis, "%s", rule->remedy);
    findings->text[row] =
        format_id(diagnosis, "%s cost %s%s%s, in %s%s%s.%s%s%s%s", subject, rule->is_ceiling ? "up to " : "",
                  format_ms_a_step(diagnosis, rank, ms), share,
                  format_count(diagnosis, is_mostly_rare ? findings->occurrences[row] : count, rule->noun),
                  is_mostly_rare ? " in all" : "", name_places(diagnosis, rank->profile, findings->detail[row], ms),
                  advice->note[id] == NO_STRING ? "" : " ", finding_text(diagnosis, advice->note[id]),
                  name_shares(diagnosis, row, rank->profile, id),
                  findings->affected[row] > 1
                      ? format_text(diagnosis, " It affects %u %s.", findings->affected[row],
                                    diagnosis->job->rank_count < diagnosis->rank_count ? "devices" : "ranks")
                      : "");
}

/* The kind of finding that counts the same time without saying why, or FINDING_KIND_COUNT. */
static enum finding_kind symptom_of(const struct diagnosis *diagnosis, row_id row)
{
    const struct finding_table *findings = diagnosis->findings;
    if (findings->kind[row] == FINDING_UNBALANCED_STAGES)
        return symptom_of_imbalance(&diagnosis->ranks[findings->measured_on[row]]);
    if (!is_advice(findings->kind[row]) || is_ceiling(findings->kind[row]) ||
        findings->evidence[row] == EVIDENCE_KERNELS)
        return FINDING_KIND_COUNT;
    return findings->evidence[row] == EVIDENCE_IDLE ? FINDING_HOST_BOUND : FINDING_EXPOSED_COMMUNICATION;
}

row_id main_cause_of(const struct diagnosis *diagnosis, row_id symptom)
{
    const struct finding_table *findings = diagnosis->findings;
    for (row_id row = 0; row < findings->count; row++)
        if (symptom_of(diagnosis, row) == findings->kind[symptom] &&
            findings->ms[row] >= EXPLAINING_SHARE * findings->ms[symptom] &&
            findings->gain_ms[row] >= NOTABLE_SHARE * findings->ms[symptom])
            return row;
    return NO_ROW;
}

void lend_remedies(const struct diagnosis *diagnosis)
{
    struct finding_table *findings = diagnosis->findings;
    for (row_id row = 0; row < findings->count; row++) {
        row_id cause = main_cause_of(diagnosis, row);
        if (cause != NO_ROW)
            findings->next[row] = findings->next[cause];
    }
}
