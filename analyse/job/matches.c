/*
 * Finds each collective on all its ranks. Names do not tell: every rank numbers them from where its own capture begins.
 *
 * A channel is a group, or within it the sends from one rank to another, and each rank has a track of collectives in
 * it. Tracks on different hosts are first laid side by side by their kinds, steps and rhythm, which needs no common
 * clock and gives the offsets. Collectives of one kind and size that overlap on the corrected clock are then the same.
 *
 * Rank 0 has all-reduces that end at 10, 25 and 32 ms. Rank 1, on another host, began later and has two, at 1025 and
 * 1032. Against rank 0's first two, the ends lie 1015 and 1007 apart; against its last two, 1000 both times. That
 * steady distance wins, so the second host is 1000 ms ahead, and rank 0's first all-reduce stays unmatched.
 */
#include "analyse/job/jobs.h"
#include "analyse/model/sort.h"

#include <stdlib.h>

/* How far tracks are shifted around each likely position, and how many collectives judge a shift. */
#define SHIFT_REACH 32
#define JUDGED_PAIRS 64
/* A pair counts half if the distance between its ends differs by this from that of the pair before it. */
#define RHYTHM_NS 20000.0
#define OTHER_STEP_WEIGHT 0.25
/* What is allowed for the error of the clocks. */
#define TOLERANCE_NS 200000

struct call {
    uint64_t kind;
    int64_t start, end;
    string_id step;
    struct match_part part;
    uint32_t next; /* the call of a later rank in the same match */
    uint32_t last; /* in the first call of a match: its latest */
};

struct track {
    const struct call *calls;
    int64_t count;
};

struct matcher {
    struct job *job;
    struct call *calls; /* by channel, rank and start */
    struct sort_item *channels;
    size_t count;
    struct clock_sample *samples;
    size_t sample_count, sample_capacity;
    struct match_part *parts;
    size_t part_count, match_capacity;
};

/* The ranks of an all-to-all or of a "V" collective have sizes of their own. */
static uint64_t kind_of(const struct profile *profile, row_id row, enum direction direction)
{
    const struct collective_table *collectives = profile->collective;
    const char *name = text_of(profile, collectives->name[row]);
    const char *end = strstr(name, "__");
    size_t length = end ? (size_t)(end - name) : strcspn(name, "0123456789");
    bool varies = direction == DIRECTION_BOTH || strcasestr(name, "alltoall") || (length && name[length - 1] == 'V');
    uint64_t size = varies ? 0 : hash_mix((uint64_t)collectives->elements[row], collectives->data_type[row]);
    return direction == DIRECTION_NONE ? size ^ hash_bytes(name, length) : size;
}

/* 0 for what is not between two ranks. A send without a named peer has one if the group has just two. */
static uint64_t route_of(const struct job_rank *rank, row_id row, enum direction direction,
                         const struct job_group *group)
{
    uint32_t self = rank->profile.collective_role->local_rank[row], peer = rank->profile.collective_role->peer[row];
    if (direction == DIRECTION_NONE)
        return 0;
    if (peer == NO_ID && group->size == 2 && (group->members[0] == rank->rank || group->members[1] == rank->rank)) {
        self = group->members[1] == rank->rank;
        peer = !self;
    }
    if (peer == NO_ID)
        return UINT64_MAX;
    bool leads = direction == DIRECTION_BOTH ? self < peer : direction == DIRECTION_OUT;
    return key_of_pair((leads ? self : peer) << 1 | (direction == DIRECTION_BOTH), leads ? peer : self);
}

static void list_calls(struct matcher *matcher, size_t most)
{
    const struct job *job = matcher->job;
    struct call *calls = ALLOCATE(job->memory, struct call, most);
    struct sort_item *items = matcher->channels = ALLOCATE(job->memory, struct sort_item, most);
    struct key_map routes = {.memory = job->memory};
    string_id no_group = strings_add_text(job->strings, "N/A");
    for (uint32_t index = 0; index < job->rank_count; index++) {
        const struct profile *profile = &job->ranks[index].profile;
        const struct collective_table *collectives = profile->collective;
        for (row_id row = 0; row < collectives->count; row++) {
            uint32_t group = key_map_get(&job->group_indexes, collectives->group_hash[row]);
            enum direction direction = profile->collective_direction->direction[row];
            uint64_t route = route_of(&job->ranks[index], row, direction, &job->groups[group]);
            if (route == UINT64_MAX)
                continue;
            uint64_t kind = kind_of(profile, row, direction);
            /* Where no group was recorded, collectives of different groups could be taken for one. */
            if (collectives->group_hash[row] == no_group && job->group_count > 1)
                continue;
            items[matcher->count] =
                (struct sort_item){key_of_pair(group, key_map_number(&routes, route)), (row_id)matcher->count};
            calls[matcher->count++] = (struct call){
                kind,         collectives->start[row], collectives->end[row], profile->collective_role->step[row],
                {index, row}, .next = NO_INDEX};
        }
    }
    sort_items(job->memory, items, matcher->count);
    matcher->calls = ALLOCATE(job->memory, struct call, matcher->count);
    for (size_t i = 0; i < matcher->count; i++)
        matcher->calls[i] = calls[items[i].row];
    key_map_free(&routes);
    memory_free(job->memory, calls);
}

static struct track track_at(const struct call *first, const struct call *channel_end)
{
    struct track track = {first, 1};
    while (first + track.count < channel_end && first[track.count].part.rank == first->part.rank)
        track.count++;
    return track;
}

static uint32_t host_of(const struct job *job, const struct call *call)
{
    return job->ranks[call->part.rank].host;
}

static void add_sample(struct matcher *matcher, struct match_part a, struct match_part b)
{
    const struct job_rank *first = &matcher->job->ranks[a.rank], *second = &matcher->job->ranks[b.rank];
    if (first->host == second->host)
        return;
    matcher->samples = memory_grow(matcher->job->memory, matcher->samples, &matcher->sample_capacity,
                                   matcher->sample_count + 1, sizeof *matcher->samples);
    matcher->samples[matcher->sample_count++] = (struct clock_sample){
        {first->host, second->host},
        {first->profile.collective->end[a.collective], second->profile.collective->end[b.collective]}};
}

/* About how many collectives agree if each of `a` is the one of `b` that lies `shift` further on. */
static double score_shift(struct track a, struct track b, int64_t shift)
{
    int64_t first = MAX(0, -shift), pairs = MIN(a.count, b.count - shift) - first, judged = MIN(pairs, JUDGED_PAIRS);
    double sum = 0, previous = NO_REAL;
    for (int64_t i = first; i < first + judged; i++) {
        const struct call *left = &a.calls[i], *right = &b.calls[i + shift];
        if (left->kind != right->kind)
            continue;
        double lead = (double)(right->end - left->end), jolt = isnan(previous) ? 0 : fabs(lead - previous);
        sum += (left->step == right->step ? 1 : OTHER_STEP_WEIGHT) / (1 + jolt / RHYTHM_NS);
        previous = lead;
    }
    return judged > 0 ? sum * (double)pairs / (double)judged : 0;
}

/* The shift that brings together the beginnings of the step that `a` is in halfway. */
static int64_t shift_by_steps(struct track a, struct track b)
{
    int64_t in_a = a.count / 2, in_b = 0;
    string_id step = a.calls[in_a].step;
    while (in_a && a.calls[in_a - 1].step == step)
        in_a--;
    while (in_b < b.count && b.calls[in_b].step != step)
        in_b++;
    return in_b < b.count ? in_b - in_a : 0;
}

static void sample_tracks(struct matcher *matcher, struct track a, struct track b)
{
    int64_t likely[] = {0, b.count - a.count, shift_by_steps(a, b)}, best = 0;
    double best_score = score_shift(a, b, 0);
    for (size_t i = 0; i < COUNT_OF(likely); i++)
        for (int64_t shift = likely[i] - SHIFT_REACH; (!i || likely[i]) && shift <= likely[i] + SHIFT_REACH; shift++) {
            double score = score_shift(a, b, shift);
            best = score > best_score ? shift : best;
            best_score = MAX(score, best_score);
        }
    for (int64_t i = MAX(0, -best); i < MIN(a.count, b.count - best); i++)
        if (a.calls[i].kind == b.calls[i + best].kind)
            add_sample(matcher, a.calls[i].part, b.calls[i + best].part);
}

static void sample_channel(struct matcher *matcher, const struct call *first, const struct call *end)
{
    struct track longest = {first, 0}, track;
    for (const struct call *call = first; call < end; call += track.count) {
        track = track_at(call, end);
        longest = track.count > longest.count ? track : longest;
    }
    for (const struct call *call = first; call < end; call += track.count) {
        track = track_at(call, end);
        if (host_of(matcher->job, call) != host_of(matcher->job, longest.calls))
            sample_tracks(matcher, longest, track);
    }
}

/* Between their ends; INT64_MAX if they cannot be one collective, or one of them is NULL. */
static int64_t distance(const struct call *a, const struct call *b)
{
    if (!a || !b || a->kind != b->kind || a->start - b->end > TOLERANCE_NS || b->start - a->end > TOLERANCE_NS)
        return INT64_MAX;
    return llabs(a->end - b->end);
}

/* Adds a track to the matches so far, which are listed by their first calls. Returns the length of the new list. */
static size_t merge_track(struct call *calls, const uint32_t *known, size_t known_count, uint32_t next, uint32_t end,
                          uint32_t *merged)
{
    size_t count = 0;
    for (size_t i = 0; i < known_count || next < end;) {
        struct call *match = i < known_count ? &calls[known[i]] : NULL, *call = next < end ? &calls[next] : NULL;
        const struct call *later_match = i + 1 < known_count ? &calls[known[i + 1]] : NULL;
        const struct call *later_call = next + 1 < end ? &calls[next + 1] : NULL;
        int64_t here = distance(match, call), to_beat = MIN(here, distance(later_match, later_call));
        bool skips_match =
            !call || (match && (here == INT64_MAX ? match->end <= call->end : distance(later_match, call) < to_beat));
        if (skips_match) {
            merged[count++] = known[i++];
        } else if (!match || here == INT64_MAX || distance(match, later_call) < to_beat) {
            calls[next].last = next;
            merged[count++] = next++;
        } else {
            calls[match->last].next = next;
            match->last = next++;
            merged[count++] = known[i++];
        }
    }
    return count;
}

static void add_match(struct matcher *matcher, uint32_t group, uint32_t first)
{
    struct job *job = matcher->job;
    struct job_match match = {group, 0, matcher->parts + matcher->part_count};
    for (uint32_t call = first; call != NO_INDEX; call = matcher->calls[call].next, match.count++) {
        struct match_part part = matcher->parts[matcher->part_count++] = matcher->calls[call].part;
        job->ranks[part.rank].matches[part.collective] = (uint32_t)job->match_count;
        add_sample(matcher, *match.parts, part);
    }
    job->matches = memory_grow(job->memory, job->matches, &matcher->match_capacity, job->match_count + 1, sizeof match);
    job->matches[job->match_count++] = match;
}

static void match_channel(struct matcher *matcher, size_t first, size_t end)
{
    struct job *job = matcher->job;
    struct call *calls = matcher->calls;
    uint32_t *lists[] = {ALLOCATE(job->memory, uint32_t, end - first), ALLOCATE(job->memory, uint32_t, end - first)};
    size_t count = 0, tracks = 0;
    for (size_t next = first, behind; next < end; next = behind, tracks++) {
        behind = next + (size_t)track_at(calls + next, calls + end).count;
        count = merge_track(calls, lists[tracks % 2], count, (uint32_t)next, (uint32_t)behind, lists[(tracks + 1) % 2]);
    }
    for (size_t i = 0; tracks > 1 && i < count; i++) {
        const struct call *call = &calls[lists[tracks % 2][i]];
        if (call->next != NO_INDEX) {
            add_match(matcher, (uint32_t)(matcher->channels[first].key >> 32), (uint32_t)(call - calls));
        } else {
            job->ranks[call->part.rank].is_unmatched[call->part.collective] = true;
            job->ranks[call->part.rank].unmatched++;
        }
    }
    memory_free(job->memory, lists[0]);
    memory_free(job->memory, lists[1]);
}

void match_collectives(struct job *job)
{
    size_t total = 0;
    for (struct job_rank *rank = job->ranks; rank < job->ranks + job->rank_count; rank++) {
        rank->matches = no_rows(job->memory, rank->profile.collective->count);
        rank->is_unmatched = ALLOCATE(job->memory, bool, rank->profile.collective->count);
        total += rank->profile.collective->count;
    }
    job->hosts->is_tied = true;
    if (job->rank_count == 1)
        return;
    if (total >= NO_INDEX)
        memory_exhausted(job->memory, "a job has more than 4,294,967,294 collectives; choose some with --steps");
    struct matcher matcher = {.job = job, .parts = ALLOCATE(job->memory, struct match_part, total)};
    list_calls(&matcher, total);
    for (size_t first = 0, end; first < matcher.count; first = end) {
        end = end_of_key(matcher.channels, matcher.count, first);
        sample_channel(&matcher, matcher.calls + first, matcher.calls + end);
    }
    fit_clocks(job, matcher.samples, matcher.sample_count);

    for (struct call *call = matcher.calls; call < matcher.calls + matcher.count; call++) {
        call->start = job_time(job, &job->ranks[call->part.rank], call->start);
        call->end = job_time(job, &job->ranks[call->part.rank], call->end);
    }
    matcher.sample_count = 0;
    for (size_t first = 0, end; first < matcher.count; first = end) {
        end = end_of_key(matcher.channels, matcher.count, first);
        match_channel(&matcher, first, end);
    }
    fit_clocks(job, matcher.samples, matcher.sample_count);
    memory_free(job->memory, matcher.samples);
    memory_free(job->memory, matcher.calls);
    memory_free(job->memory, matcher.channels);
}
