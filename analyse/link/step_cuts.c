/*
 * The rhythm says in which gaps the steps turn. Such a gap holds the tail of one step and the lead of the next.
 *
 * Names narrow it down: the cut is behind the optimizer or the sampler, and not behind the embedding. If the capture
 * ends and begins as the kernels around a place do, it consists of whole steps, and that place is the cut. Otherwise
 * each gap votes for the two kernels between which its device idled longest, and all are cut between the winners.
 *
 * In "A m s c p p e n A", with the sampler s and the embedding e, the cut is before c, either p, or e. If most gaps
 * idle longest between c and p, it is before the first p, also in a gap that stalled elsewhere.
 */
#include "analyse/link/step_cuts.h"

#include "analyse/link/rhythm.h"

/* By how many kernels the lead or the tail of a whole step may differ from those of all others. */
#define SLACK 8

struct cutter {
    const struct kernel_sequence *sequence;
    struct rhythm rhythm;
    struct key_map votes;
    size_t least_lead, most_lead, least_tail, most_tail;
};

static struct places likely_places(const struct cutter *cutter, size_t gap)
{
    const struct kernel_sequence *sequence = cutter->sequence;
    struct places kernels = places_of_gap(&cutter->rhythm, gap);
    kernels.end--;
    size_t last = last_on_duty(sequence, kernels, cutter->rhythm.duty == DUTY_BACKWARD ? DUTY_OPTIMIZER : DUTY_SAMPLER);
    bool has_end = last < kernels.end;
    kernels.first = has_end ? last + 1 : kernels.first;
    size_t embedding = first_on_duty(sequence, kernels, DUTY_EMBEDDING);
    if (has_end)
        return (struct places){kernels.first, MIN(embedding, first_on_duty(sequence, kernels, DUTY_MATRIX)) + 1};
    size_t head = last_on_duty(sequence, (struct places){kernels.first, embedding}, DUTY_MATRIX);
    return (struct places){embedding < kernels.end && head < embedding ? head + 1 : kernels.first, embedding + 1};
}

static uint64_t pair_at(const struct cutter *cutter, size_t place)
{
    return key_of_pair(cutter->sequence->symbols[place - 1], cutter->sequence->symbols[place]);
}

static uint32_t votes_at(const struct cutter *cutter, size_t place)
{
    uint32_t votes = key_map_get(&cutter->votes, pair_at(cutter, place));
    return votes == KEY_ABSENT ? 0 : votes;
}

/* By votes, and then by idle time. 0 if no place has a kernel on both sides. */
static size_t best_place(const struct cutter *cutter, struct places places, bool by_votes)
{
    size_t best = 0;
    for (size_t place = MAX(places.first, 1); place < MIN(places.end, cutter->sequence->count); place++) {
        int64_t lead = best && by_votes ? (int64_t)votes_at(cutter, place) - votes_at(cutter, best) : 0;
        if (!best || lead > 0 || (!lead && idle_before(cutter->sequence, place) > idle_before(cutter->sequence, best)))
            best = place;
    }
    return best;
}

static void cut_turns(struct cutter *cutter, size_t *cuts)
{
    const struct rhythm *rhythm = &cutter->rhythm;
    for (size_t turn = 0; turn < rhythm->turn_count; turn++) {
        struct places places = likely_places(cutter, rhythm->turns[turn]);
        size_t seam = find_seam(cutter->sequence, places);
        cuts[turn] = seam < places.end ? seam : 0;
        size_t choice = cuts[turn] ? seam : best_place(cutter, places, false);
        uint32_t votes = votes_at(cutter, choice);
        *key_map_at(&cutter->votes, pair_at(cutter, choice)) = votes + 1;
    }
    for (size_t turn = 0; turn < rhythm->turn_count; turn++) {
        struct places gap = places_of_gap(rhythm, rhythm->turns[turn]);
        if (!cuts[turn])
            cuts[turn] = best_place(cutter, likely_places(cutter, rhythm->turns[turn]), true);
        cutter->least_tail = MIN(cutter->least_tail, cuts[turn] - gap.first);
        cutter->most_tail = MAX(cutter->most_tail, cuts[turn] - gap.first);
        cutter->least_lead = MIN(cutter->least_lead, gap.end - 1 - cuts[turn]);
        cutter->most_lead = MAX(cutter->most_lead, gap.end - 1 - cuts[turn]);
    }
}

/* In the first gap or the last: the place that looks like the other cuts, or 0. */
static size_t cut_like_others(const struct cutter *cutter, size_t gap)
{
    size_t place = best_place(cutter, likely_places(cutter, gap), true);
    return place && votes_at(cutter, place) ? place : 0;
}

static bool has_all_beats(const struct rhythm *rhythm, size_t beats)
{
    return rhythm->duty == DUTY_BACKWARD ? beats >= rhythm->stride : beats == rhythm->stride;
}

/* Where the first step begins, or SIZE_MAX if it began before the capture. */
static size_t cut_start(const struct cutter *cutter, size_t next_cut)
{
    const uint32_t *symbols = cutter->sequence->symbols;
    size_t lead = cutter->rhythm.beats[0];
    if (!has_all_beats(&cutter->rhythm, cutter->rhythm.turns[0]))
        return SIZE_MAX;
    bool begins_alike = symbols[0] == symbols[next_cut];
    if (lead <= cutter->most_lead)
        return lead + (begins_alike ? SLACK : 0) >= cutter->least_lead ? 0 : SIZE_MAX;
    size_t place = cut_like_others(cutter, 0);
    if (place && lead - place + SLACK >= cutter->least_lead)
        return place;
    return begins_alike || lead <= 2 * cutter->most_lead + SLACK ? 0 : lead - cutter->most_lead;
}

/* Where the last step ends, or SIZE_MAX if the capture ends before it. */
static size_t cut_end(const struct cutter *cutter, size_t cut_before)
{
    const struct rhythm *rhythm = &cutter->rhythm;
    const uint32_t *symbols = cutter->sequence->symbols;
    size_t count = cutter->sequence->count, first = rhythm->beats[rhythm->beat_count - 1] + 1, tail = count - first;
    if (!has_all_beats(rhythm, rhythm->beat_count - rhythm->turns[rhythm->turn_count - 1]))
        return SIZE_MAX;
    /* The first step of training also sets up the optimizer, so the only other tail may be much longer. */
    bool ends_alike = tail > SLACK && cut_before > SLACK &&
                      !memcmp(symbols + count - SLACK, symbols + cut_before - SLACK, SLACK * sizeof *symbols);
    if (tail <= cutter->most_tail)
        return tail >= cutter->least_tail || (ends_alike && rhythm->turn_count == 1) ? count : SIZE_MAX;
    size_t place = cut_like_others(cutter, rhythm->beat_count);
    if (place && place - first >= cutter->least_tail)
        return place;
    return ends_alike || tail <= 2 * cutter->most_tail + SLACK ? count : first + cutter->most_tail;
}

struct step_cuts cut_into_steps(const struct kernel_sequence *sequence)
{
    struct memory *memory = sequence->profile->memory;
    struct cutter cutter = {sequence, rhythm_of(sequence), {.memory = memory}, SIZE_MAX, 0, SIZE_MAX, 0};
    size_t count = cutter.rhythm.turn_count, *places = ALLOCATE(memory, size_t, count + 2);
    if (count) {
        cut_turns(&cutter, places + 1);
        places[0] = cut_start(&cutter, places[1]);
        places[count + 1] = cut_end(&cutter, places[count]);
        count += places[count + 1] != SIZE_MAX;
        if (places[0] == SIZE_MAX)
            memmove(places, places + 1, count-- * sizeof *places);
    }
    rhythm_free(&cutter.rhythm);
    key_map_free(&cutter.votes);
    return (struct step_cuts){places, count};
}
