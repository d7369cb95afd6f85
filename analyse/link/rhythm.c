/*
 * Passes differ in length, and layers repeat more faithfully than steps do, so a plain search for a period fails. What
 * stays the same is the number of certain kernels in a step. These are the beats: the backward kernels in training,
 * or else the attention kernels, or else the matrix products. A landmark is a type of kernel that comes back after the
 * same number of beats, its stride.
 *
 * With A for attention, "ppe nAm nAm s | pe nAm nAm s | pppe nAm nAm s" has 6 beats and 7 gaps. n and m are in nearly
 * every gap, so they are of the layers. e is in the gaps 0, 2 and 4, and s in 2, 4 and 6: steps have 2 beats, and turn
 * in the gaps 2 and 4. In a lone pass e and s are in one gap each, and there is no landmark.
 *
 * Micro-batches, alternating layers and rounds of requests have landmarks too. So one whose name says that it ends a
 * step comes first: the optimizer in training, and otherwise the embedding or the sampler. If such a kernel runs only
 * once, what repeats lies within a step.
 */
#include "analyse/link/rhythm.h"

#include "analyse/model/sort.h"

/* How many kernels on each side of a seam must match. */
#define SEAM_LENGTH 8
/* Without attention, a period is a step only if some kernel is in this many of its gaps, as those of layers are. */
#define FEWEST_INNER_REPEATS 3

struct landmark {
    row_id latest_gap, gaps;
    row_id neighbours; /* how often it was in the gap before too */
    row_id stride;     /* 0 if it is no landmark */
    uint8_t duty;
};

struct search {
    struct rhythm *rhythm;
    const uint32_t *symbols;
    size_t count;
    struct landmark *marks; /* for each symbol */
};

struct places places_of_gap(const struct rhythm *rhythm, size_t gap)
{
    return (struct places){gap ? rhythm->beats[gap - 1] + 1 : 0,
                           (gap < rhythm->beat_count ? rhythm->beats[gap] : rhythm->sequence->count) + 1};
}

size_t find_seam(const struct kernel_sequence *sequence, struct places places)
{
    const uint32_t *symbols = sequence->symbols;
    size_t count = sequence->count, length = MIN(SEAM_LENGTH, count / 2), bytes = length * sizeof *symbols;
    for (size_t place = MAX(places.first, length); place < places.end && place + length <= count; place++)
        if (!memcmp(symbols + place, symbols, bytes) &&
            !memcmp(symbols + place - length, symbols + count - length, bytes))
            return place;
    return places.end;
}

static bool ends_steps(const struct rhythm *rhythm, uint8_t duty)
{
    return rhythm->duty == DUTY_BACKWARD ? duty == DUTY_OPTIMIZER : duty == DUTY_EMBEDDING || duty == DUTY_SAMPLER;
}

/* `longer` are its distances above 1, ascending. The shortest tenth of all may come from lost records. */
static void judge(const struct rhythm *rhythm, struct landmark *mark, const struct sort_item *longer, size_t count)
{
    size_t all = mark->neighbours + count, tenth = all / 10;
    if (!all)
        return;
    uint32_t stride = tenth < mark->neighbours ? 1 : (uint32_t)longer[tenth - mark->neighbours].key;
    size_t regular = stride == 1 ? mark->neighbours : 0;
    for (size_t i = 0; stride > 1 && i < count; i++)
        regular += (uint32_t)longer[i].key == stride;
    /* The number of micro-batches may differ from step to step. */
    bool is_optimizer = rhythm->duty == DUTY_BACKWARD && mark->duty == DUTY_OPTIMIZER && stride > 1;
    if (is_optimizer || (3 * regular >= 2 * all && 2 * (size_t)mark->gaps * stride > rhythm->beat_count))
        mark->stride = stride;
}

static void find_landmarks(struct search *search)
{
    const struct kernel_sequence *sequence = search->rhythm->sequence;
    struct memory *memory = sequence->profile->memory;
    size_t count = 0, capacity = 1;
    struct sort_item *distances = ALLOCATE(memory, struct sort_item, capacity);
    row_id gap = 0;
    for (size_t place = 0; place < sequence->count; gap += sequence->duties[place++] == search->rhythm->duty) {
        struct landmark *mark = &search->marks[search->symbols[place]];
        if (mark->gaps && mark->latest_gap == gap)
            continue;
        if (mark->gaps && mark->latest_gap + 1 == gap) {
            mark->neighbours++;
        } else if (mark->gaps) {
            distances = memory_grow(memory, distances, &capacity, count + 1, sizeof *distances);
            distances[count++] = (struct sort_item){key_of_pair(search->symbols[place], gap - mark->latest_gap), 0};
        }
        mark->gaps++;
        mark->latest_gap = gap;
        mark->duty = search->symbols == sequence->symbols ? sequence->duties[place] : DUTY_NONE;
    }
    sort_items(memory, distances, count);
    for (size_t symbol = 0, first = 0, end = 0; symbol < search->count; symbol++, first = end) {
        while (end < count && distances[end].key >> 32 == symbol)
            end++;
        judge(search->rhythm, &search->marks[symbol], distances + first, end - first);
    }
    memory_free(memory, distances);
}

static bool is_in_every_gap(const struct search *search, enum duty duty)
{
    for (size_t symbol = 0; symbol < search->count; symbol++)
        if (search->marks[symbol].duty == duty && search->marks[symbol].stride == 1)
            return true;
    return false;
}

/* NULL if none has a name that tells. */
static const struct landmark *choose_by_name(const struct search *search)
{
    const struct rhythm *rhythm = search->rhythm;
    bool may_have_one_beat = rhythm->duty == DUTY_BACKWARD ||
                             (is_in_every_gap(search, DUTY_EMBEDDING) && is_in_every_gap(search, DUTY_SAMPLER));
    const struct landmark *best = NULL;
    for (const struct landmark *mark = search->marks; mark < search->marks + search->count; mark++) {
        if (!ends_steps(rhythm, mark->duty) || mark->stride < (may_have_one_beat ? 1 : 2))
            continue;
        if (!best || (mark->stride == best->stride  ? mark->gaps > best->gaps
                      : rhythm->duty == DUTY_MATRIX ? mark->stride > best->stride
                                                    : mark->stride < best->stride))
            best = mark;
    }
    return best;
}

static bool is_within_one_step(const struct search *search)
{
    row_id most = 0;
    for (const struct landmark *mark = search->marks; mark < search->marks + search->count; mark++)
        most = ends_steps(search->rhythm, mark->duty) ? MAX(most, mark->gaps) : most;
    return most == 1;
}

/* The layers of a backward pass repeat too. But each step of training has a forward pass, in a gap between beats. */
static size_t most_steps_of(const struct search *search)
{
    size_t most = SIZE_MAX;
    for (const struct landmark *mark = search->marks; mark < search->marks + search->count; mark++)
        if (search->rhythm->duty == DUTY_BACKWARD && (mark->duty == DUTY_EMBEDDING || mark->duty == DUTY_ATTENTION))
            most = MIN(most, mark->gaps);
    return most;
}

/* Attention comes once in a layer, so the stride of most landmarks is that of a pass. Otherwise it is the longest. */
static const struct landmark *choose_by_stride(const struct search *search, size_t most_gaps)
{
    const struct rhythm *rhythm = search->rhythm;
    struct key_map votes = {.memory = rhythm->sequence->profile->memory};
    const struct landmark *best = NULL;
    uint64_t best_score = 0;
    for (const struct landmark *mark = search->marks; mark < search->marks + search->count; mark++) {
        bool has_layers = rhythm->duty == DUTY_ATTENTION ||
                          (most_gaps + 1) * mark->stride >= FEWEST_INNER_REPEATS * rhythm->beat_count;
        if (mark->stride < 2 || !has_layers || 2 * (size_t)mark->stride > rhythm->beat_count)
            continue;
        uint32_t *count = key_map_at(&votes, mark->stride);
        *count = *count == KEY_ABSENT ? 1 : *count + 1;
        uint64_t score = key_of_pair(rhythm->duty == DUTY_ATTENTION ? *count : 0, mark->stride);
        if (best && best->stride == mark->stride ? mark->gaps > best->gaps : score > best_score)
            best = mark;
        best_score = MAX(best_score, score);
    }
    key_map_free(&votes);
    return best;
}

/* The gaps of a landmark, but for those that come too soon. They may include the first gap and the last. */
static void follow(const struct search *search, const struct landmark *mark)
{
    struct rhythm *rhythm = search->rhythm;
    const struct kernel_sequence *sequence = rhythm->sequence;
    rhythm->stride = mark->stride;
    rhythm->turns = ALLOCATE(sequence->profile->memory, row_id, (size_t)mark->gaps + 1);
    row_id gap = 0;
    for (size_t place = 0; place < sequence->count; gap += sequence->duties[place++] == rhythm->duty)
        if (&search->marks[search->symbols[place]] == mark &&
            (!rhythm->turn_count || gap >= rhythm->turns[rhythm->turn_count - 1] + mark->stride))
            rhythm->turns[rhythm->turn_count++] = gap;
}

/* How many gaps behind a landmark the device mostly idles longest. */
static size_t idlest_offset(const struct rhythm *rhythm)
{
    size_t *votes = ALLOCATE(rhythm->sequence->profile->memory, size_t, rhythm->stride), best = 0;
    for (size_t turn = 0; turn < rhythm->turn_count; turn++) {
        size_t idlest = 0, gap = rhythm->turns[turn];
        int64_t longest = INT64_MIN;
        for (size_t offset = 0; offset < rhythm->stride && gap + offset < rhythm->beat_count; offset++) {
            struct places places = places_of_gap(rhythm, gap + offset);
            for (size_t place = MAX(places.first, 1); place < places.end; place++) {
                idlest = idle_before(rhythm->sequence, place) > longest ? offset : idlest;
                longest = MAX(longest, idle_before(rhythm->sequence, place));
            }
        }
        votes[idlest] += gap && gap + rhythm->stride <= rhythm->beat_count;
        best = votes[idlest] > votes[best] ? idlest : best;
    }
    memory_free(rhythm->sequence->profile->memory, votes);
    return best;
}

/* A landmark without a name may be anywhere in its step. A capture of whole steps shows where they begin. */
static void move_to_turns(struct rhythm *rhythm)
{
    size_t stride = rhythm->stride;
    struct places second = places_of_gap(rhythm, stride);
    bool is_whole = rhythm->beat_count % stride == 0 && find_seam(rhythm->sequence, second) < second.end;
    size_t offset = is_whole ? (stride - rhythm->turns[0] % stride) % stride : idlest_offset(rhythm);
    for (size_t turn = 0; turn < rhythm->turn_count; turn++)
        rhythm->turns[turn] += (row_id)offset;
    if (rhythm->turns[0] > stride) {
        memmove(rhythm->turns + 1, rhythm->turns, rhythm->turn_count++ * sizeof *rhythm->turns);
        rhythm->turns[0] -= (row_id)stride;
    }
}

/* In how many gaps the most frequent kernel is that is no beat. */
static size_t most_gaps_of(const struct search *search)
{
    size_t most = 0;
    for (const struct landmark *mark = search->marks; mark < search->marks + search->count; mark++)
        most = mark->duty == search->rhythm->duty ? most : MAX(most, mark->gaps);
    return most;
}

/* Where a step has no kernel of its own, two may still follow each other only at its ends. */
static void follow_pairs(struct rhythm *rhythm, size_t most_gaps)
{
    const struct kernel_sequence *sequence = rhythm->sequence;
    struct memory *memory = sequence->profile->memory;
    struct key_map numbers = {.memory = memory};
    uint32_t *pairs = ALLOCATE(memory, uint32_t, sequence->count);
    for (size_t place = 0; place < sequence->count; place++)
        pairs[place] = key_map_number(
            &numbers, key_of_pair(place ? sequence->symbols[place - 1] : UINT32_MAX, sequence->symbols[place]));
    struct search search = {rhythm, pairs, numbers.count, ALLOCATE(memory, struct landmark, numbers.count)};
    find_landmarks(&search);
    const struct landmark *mark = choose_by_stride(&search, most_gaps);
    if (mark)
        follow(&search, mark);
    memory_free(memory, search.marks);
    memory_free(memory, pairs);
    key_map_free(&numbers);
}

static void find_turns(struct rhythm *rhythm)
{
    const struct kernel_sequence *sequence = rhythm->sequence;
    struct search search = {rhythm, sequence->symbols, sequence->symbol_count,
                            ALLOCATE(sequence->profile->memory, struct landmark, sequence->symbol_count)};
    find_landmarks(&search);
    const struct landmark *mark = choose_by_name(&search);
    if (mark) {
        follow(&search, mark);
    } else if (!is_within_one_step(&search)) {
        mark = choose_by_stride(&search, most_gaps_of(&search));
        if (mark)
            follow(&search, mark);
        else
            follow_pairs(rhythm, most_gaps_of(&search));
        size_t most = most_steps_of(&search);
        if (most == 1 || (rhythm->turn_count && rhythm->turn_count - 1 > most))
            rhythm->turn_count = 0;
        if (rhythm->turn_count)
            move_to_turns(rhythm);
    }
    memory_free(sequence->profile->memory, search.marks);
}

struct rhythm rhythm_of(const struct kernel_sequence *sequence)
{
    struct rhythm rhythm = {sequence, .duty = sequence->on_duty[DUTY_BACKWARD]        ? DUTY_BACKWARD
                                              : sequence->on_duty[DUTY_ATTENTION] > 1 ? DUTY_ATTENTION
                                                                                      : DUTY_MATRIX};
    rhythm.beats = ALLOCATE(sequence->profile->memory, row_id, sequence->on_duty[rhythm.duty]);
    for (size_t place = 0; place < sequence->count; place++)
        if (sequence->duties[place] == rhythm.duty)
            rhythm.beats[rhythm.beat_count++] = (row_id)place;
    find_turns(&rhythm);
    size_t kept = 0;
    for (size_t turn = 0; turn < rhythm.turn_count; turn++)
        if (rhythm.turns[turn] && rhythm.turns[turn] < rhythm.beat_count)
            rhythm.turns[kept++] = rhythm.turns[turn];
    rhythm.turn_count = kept;
    return rhythm;
}

void rhythm_free(struct rhythm *rhythm)
{
    memory_free(rhythm->sequence->profile->memory, rhythm->beats);
    memory_free(rhythm->sequence->profile->memory, rhythm->turns);
}
