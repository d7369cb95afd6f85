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
 *
 * Ranks are read one at a time. Their tracks lie in large blocks, which can spill, and are only ever walked in order.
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
/* So many collectives of a track, evenly spread, tell of its host's clock. */
#define MOST_SAMPLES 256

/* On its rank's own clock. */
struct call {
    uint64_t kind;
    int64_t start, end;
    int64_t gathered; /* as in collective_role */
    string_id step, type;
    uint32_t name; /* a hash */
    row_id row;
};

/* By start. */
struct track {
    const struct call *calls;
    int64_t count;
    uint32_t rank;
};

/* The calls of a channel that are one collective, as far as its tracks have been merged. */
struct meeting {
    struct call first;  /* that of the lowest rank */
    int64_t start, end; /* of that, on the job's clock */
    uint32_t rank, count;
    uint32_t match;
    struct match_part *next_part;
};

struct matcher {
    struct job *job;
    struct arena calls, results;
    struct key_map routes;
    struct track *tracks;
    struct sort_item *channels; /* of the tracks */
    size_t track_count, track_capacity, channel_capacity;
    struct meeting *meetings; /* of one channel */
    size_t meeting_count, meeting_capacity;
    struct clock_sample *samples;
    size_t sample_count, sample_capacity;
    size_t match_capacity;
};

/* The ranks of an all-to-all or of a "V" collective have sizes of their own. */
static uint64_t kind_of(const struct collective_table *collectives, row_id row, const char *name,
                        enum direction direction)
{
    const char *end = strstr(name, "__");
    size_t length = end ? (size_t)(end - name) : strcspn(name, "0123456789");
    bool varies = direction == DIRECTION_BOTH || strcasestr(name, "alltoall") || (length && name[length - 1] == 'V');
    uint64_t size = varies ? 0 : hash_mix((uint64_t)collectives->elements[row], collectives->data_type[row]);
    return direction == DIRECTION_NONE ? size ^ hash_bytes(name, length) : size;
}

/* 0 for what is not between two ranks. A send without a named peer has one if the group has just two. */
static uint64_t route_of(int64_t rank, const struct profile *own, row_id row, const struct job_group *group)
{
    enum direction direction = own->collective_direction->direction[row];
    uint32_t self = own->collective_role->local_rank[row], peer = own->collective_role->peer[row];
    if (direction == DIRECTION_NONE)
        return 0;
    if (peer == NO_ID && group->size == 2 && (group->members[0] == rank || group->members[1] == rank)) {
        self = group->members[1] == rank;
        peer = !self;
    }
    if (peer == NO_ID)
        return UINT64_MAX;
    bool leads = direction == DIRECTION_BOTH ? self < peer : direction == DIRECTION_OUT;
    return key_of_pair((leads ? self : peer) << 1 | (direction == DIRECTION_BOTH), leads ? peer : self);
}

/* Lists the rows that can be matched, by channel. */
static size_t sort_into_channels(struct matcher *matcher, int64_t rank, const struct profile *own,
                                 struct sort_item *items)
{
    const struct job *job = matcher->job;
    string_id no_group = strings_add_text(job->strings, "N/A");
    size_t count = 0;
    for (row_id row = 0; row < own->collective->count; row++) {
        string_id hash = own->collective->group_hash[row];
        uint32_t group = key_map_get(&job->group_indexes, hash);
        uint64_t route = route_of(rank, own, row, &job->groups[group]);
        /* Where no group was recorded, collectives of different groups could be taken for one. */
        if (route != UINT64_MAX && (hash != no_group || job->group_count == 1))
            items[count++] = (struct sort_item){key_of_pair(group, key_map_number(&matcher->routes, route)), row};
    }
    sort_items(job->memory, items, count);
    return count;
}

static void add_track(struct matcher *matcher, uint64_t channel, struct track track)
{
    struct memory *memory = matcher->job->memory;
    size_t index = matcher->track_count++;
    matcher->tracks = memory_grow(memory, matcher->tracks, &matcher->track_capacity, index + 1, sizeof track);
    matcher->channels =
        memory_grow(memory, matcher->channels, &matcher->channel_capacity, index + 1, sizeof *matcher->channels);
    matcher->tracks[index] = track;
    matcher->channels[index] = (struct sort_item){channel, (row_id)index};
}

static void list_tracks(struct matcher *matcher, uint32_t index)
{
    const struct job *job = matcher->job;
    const struct job_rank *rank = &job->ranks[index];
    struct profile own = rank_load(rank, job->strings,
                                   "collective.start collective.end collective.type collective.group_hash "
                                   "collective.elements collective.data_type collective_role collective_direction");
    struct profile named = rank_load(rank, strings_create(job->memory), "collective.name");
    const struct collective_table *collectives = own.collective;
    struct sort_item *items = ALLOCATE(job->memory, struct sort_item, collectives->count);
    size_t count = sort_into_channels(matcher, rank->rank, &own, items);
    struct call *calls = arena_alloc(&matcher->calls, count * sizeof *calls);
    for (size_t i = 0; i < count; i++) {
        row_id row = items[i].row;
        const char *name = text_of(&named, named.collective->name[row]);
        calls[i] = (struct call){kind_of(collectives, row, name, own.collective_direction->direction[row]),
                                 collectives->start[row],
                                 collectives->end[row],
                                 own.collective_role->gathered[row],
                                 own.collective_role->step[row],
                                 collectives->type[row],
                                 (uint32_t)hash_bytes(name, strlen(name)),
                                 row};
    }
    for (size_t first = 0, end; first < count; first = end) {
        end = end_of_key(items, count, first);
        add_track(matcher, items[first].key, (struct track){calls + first, (int64_t)(end - first), index});
    }
    memory_free(job->memory, items);
    rank_unload(&named);
    strings_destroy(named.strings);
    rank_unload(&own);
}

static struct track track_at(const struct matcher *matcher, size_t place)
{
    return matcher->tracks[matcher->channels[place].row];
}

static uint32_t host_of(const struct matcher *matcher, uint32_t rank)
{
    return matcher->job->ranks[rank].host;
}

static int64_t sample_stride(int64_t count)
{
    return (count + MOST_SAMPLES - 1) / MOST_SAMPLES;
}

/* A moment that is the same on both ranks. Their ends are not, if only one of them has a slow link. */
static int64_t common_moment(const struct call *call, const struct call *other)
{
    return call->gathered && other->gathered ? call->start + call->gathered : call->end;
}

static void add_sample(struct matcher *matcher, struct clock_sample sample)
{
    if (sample.hosts[0] == sample.hosts[1])
        return;
    matcher->samples = memory_grow(matcher->job->memory, matcher->samples, &matcher->sample_capacity,
                                   matcher->sample_count + 1, sizeof sample);
    matcher->samples[matcher->sample_count++] = sample;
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
        double lead = (double)(common_moment(right, left) - common_moment(left, right)),
               jolt = isnan(previous) ? 0 : fabs(lead - previous);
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
    int64_t first = MAX(0, -best), end = MIN(a.count, b.count - best);
    for (int64_t i = first; i < end; i += sample_stride(end - first))
        if (a.calls[i].kind == b.calls[i + best].kind)
            add_sample(matcher, (struct clock_sample){{host_of(matcher, a.rank), host_of(matcher, b.rank)},
                                                      {common_moment(&a.calls[i], &b.calls[i + best]),
                                                       common_moment(&b.calls[i + best], &a.calls[i])}});
}

static void sample_channel(struct matcher *matcher, size_t first, size_t end)
{
    struct track longest = track_at(matcher, first);
    for (size_t i = first; i < end; i++)
        longest = track_at(matcher, i).count > longest.count ? track_at(matcher, i) : longest;
    for (size_t i = first; i < end; i++)
        if (host_of(matcher, track_at(matcher, i).rank) != host_of(matcher, longest.rank))
            sample_tracks(matcher, longest, track_at(matcher, i));
}

/* Between their ends; INT64_MAX if they cannot be one collective, or one of them is NULL. */
static int64_t distance(const struct meeting *a, const struct meeting *b)
{
    if (!a || !b || a->first.kind != b->first.kind || a->start - b->end > TOLERANCE_NS ||
        b->start - a->end > TOLERANCE_NS)
        return INT64_MAX;
    return llabs(a->end - b->end);
}

/* Behind the meetings so far, one for each call. */
static const struct meeting *propose_meetings(struct matcher *matcher, struct track track)
{
    const struct job *job = matcher->job;
    const struct job_rank *rank = &job->ranks[track.rank];
    matcher->meetings = memory_grow(job->memory, matcher->meetings, &matcher->meeting_capacity,
                                    matcher->meeting_count + (size_t)track.count, sizeof *matcher->meetings);
    struct meeting *proposed = matcher->meetings + matcher->meeting_count;
    for (int64_t i = 0; i < track.count; i++)
        proposed[i] = (struct meeting){track.calls[i], job_time(job, rank, track.calls[i].start),
                                       job_time(job, rank, track.calls[i].end), track.rank, .count = 1};
    return proposed;
}

/* What is left of the meetings so far, and of the track that is merged with them. */
struct sides {
    const struct meeting *meetings;
    const uint32_t *known, *known_end;
    const struct meeting *next, *end;
};

static int64_t distance_ahead(const struct sides *sides, ptrdiff_t in_known, ptrdiff_t in_track)
{
    if (in_known >= sides->known_end - sides->known || in_track >= sides->end - sides->next)
        return INT64_MAX;
    return distance(&sides->meetings[sides->known[in_known]], sides->next + in_track);
}

/* How many pairs in a row can be one collective from there on. The end of either side speaks against none. */
static ptrdiff_t run_ahead(const struct sides *sides, ptrdiff_t in_known, ptrdiff_t in_track)
{
    ptrdiff_t pairs = MIN(sides->known_end - sides->known - in_known, sides->end - sides->next - in_track), run = 0;
    while (run < MIN(pairs, SHIFT_REACH) && distance_ahead(sides, in_known + run, in_track + run) != INT64_MAX)
        run++;
    return run == pairs ? SHIFT_REACH : run;
}

/*
 * Whether to pass over the first of one side, although the first two could be one collective. Closer ends do not prove
 * it: behind a slow link, a rank ends each collective when the others are nearly through with the next. So
 * sides that have been in step, or have equally many left, stay so unless more pairs fit otherwise.
 */
static bool is_better_ahead(const struct sides *sides, ptrdiff_t in_known, ptrdiff_t in_track, bool is_in_step)
{
    is_in_step |= sides->known_end - sides->known == sides->end - sides->next;
    return distance_ahead(sides, in_known, in_track) < MIN(distance_ahead(sides, 0, 0), distance_ahead(sides, 1, 1)) &&
           run_ahead(sides, in_known, in_track) >= run_ahead(sides, 0, 0) + is_in_step;
}

/*
 * Adds a track to the meetings, which `known` lists by time, and returns the length of the new list. Each call's
 * meeting is left in its rank's `matches`.
 */
static size_t merge_track(struct matcher *matcher, struct track track, const uint32_t *known, size_t known_count,
                          uint32_t *merged)
{
    const struct meeting *calls = propose_meetings(matcher, track);
    struct meeting *meetings = matcher->meetings;
    struct sides sides = {meetings, known, known + known_count, calls, calls + track.count};
    uint32_t *joined = matcher->job->ranks[track.rank].matches;
    size_t count = 0;
    for (bool is_in_step = false; sides.known < sides.known_end || sides.next < sides.end;) {
        struct meeting *meeting = sides.known < sides.known_end ? &meetings[*sides.known] : NULL;
        const struct meeting *call = sides.next < sides.end ? sides.next : NULL;
        bool fits = distance(meeting, call) != INT64_MAX;
        if (!call || (meeting && (fits ? is_better_ahead(&sides, 1, 0, is_in_step) : meeting->end <= call->end))) {
            merged[count++] = *sides.known++;
            is_in_step = false;
        } else if (!meeting || !fits || is_better_ahead(&sides, 0, 1, is_in_step)) {
            merged[count++] = joined[call->first.row] = (uint32_t)matcher->meeting_count;
            meetings[matcher->meeting_count++] = *sides.next++;
            is_in_step = false;
        } else {
            meeting->count++;
            merged[count++] = joined[sides.next++->first.row] = *sides.known++;
            is_in_step = true;
        }
    }
    return count;
}

static void add_match(struct matcher *matcher, uint32_t group, struct meeting *meeting)
{
    struct job *job = matcher->job;
    meeting->match = (uint32_t)job->match_count++;
    meeting->next_part = arena_alloc(&matcher->results, meeting->count * sizeof *meeting->next_part);
    job->matches =
        memory_grow(job->memory, job->matches, &matcher->match_capacity, job->match_count, sizeof *job->matches);
    job->matches[meeting->match] = (struct job_match){group, meeting->count, meeting->next_part};
}

/* Turns the meetings that merge_track has left with the rank into matches. */
static void settle_track(struct matcher *matcher, struct track track, struct job_group *group)
{
    struct job_rank *rank = &matcher->job->ranks[track.rank];
    for (int64_t i = 0, stride = sample_stride(track.count); i < track.count; i++) {
        const struct call *call = &track.calls[i];
        struct meeting *meeting = &matcher->meetings[rank->matches[call->row]];
        if (meeting->count == 1) {
            rank->matches[call->row] = NO_INDEX;
            rank->is_unmatched[call->row] = true;
            rank->unmatched++;
            continue;
        }
        rank->matches[call->row] = meeting->match;
        *meeting->next_part++ = (struct match_part){track.rank, call->row};
        /* A send and its receive never share a name. */
        group->is_renumbered |= call->type == meeting->first.type && call->name != meeting->first.name;
        if (i % stride == 0)
            add_sample(matcher, (struct clock_sample){
                                    {host_of(matcher, meeting->rank), rank->host},
                                    {common_moment(&meeting->first, call), common_moment(call, &meeting->first)}});
    }
}

static void match_channel(struct matcher *matcher, size_t first, size_t end)
{
    struct job *job = matcher->job;
    uint32_t group = (uint32_t)(matcher->channels[first].key >> 32), *lists[2] = {0};
    size_t count = 0, capacities[2] = {0};
    matcher->meeting_count = 0;
    for (size_t i = first; i < end; i++) {
        struct track track = track_at(matcher, i);
        lists[i % 2] =
            memory_grow(job->memory, lists[i % 2], &capacities[i % 2], count + (size_t)track.count, sizeof **lists);
        count = merge_track(matcher, track, lists[(i + 1) % 2], count, lists[i % 2]);
    }
    for (size_t i = 0; i < count; i++) {
        struct meeting *meeting = &matcher->meetings[lists[(end - 1) % 2][i]];
        if (meeting->count > 1)
            add_match(matcher, group, meeting);
    }
    for (size_t i = first; i < end; i++)
        settle_track(matcher, track_at(matcher, i), &job->groups[group]);
    memory_free(job->memory, lists[0]);
    memory_free(job->memory, lists[1]);
}

/* Takes samples from each channel that has several tracks, and sets the clocks by them. */
static void fit_by_channels(struct matcher *matcher, void (*visit)(struct matcher *matcher, size_t first, size_t end))
{
    matcher->sample_count = 0;
    for (size_t first = 0, end; first < matcher->track_count; first = end) {
        end = end_of_key(matcher->channels, matcher->track_count, first);
        if (end - first > 1)
            visit(matcher, first, end);
    }
    fit_clocks(matcher->job, matcher->samples, matcher->sample_count);
}

void match_collectives(struct job *job)
{
    struct memory *memory = job->memory;
    struct matcher matcher = {job, {memory, .is_cold = true}, {memory, .is_cold = true}, .routes = {.memory = memory}};
    size_t total = 0;
    for (struct job_rank *rank = job->ranks; rank < job->ranks + job->rank_count; rank++) {
        row_id count = rank_rows(rank, TABLE_collective);
        rank->matches = arena_alloc(&matcher.results, count * sizeof *rank->matches);
        rank->is_unmatched = arena_alloc(&matcher.results, count);
        fill_with_no_row(rank->matches, count);
        total += count;
    }
    job->hosts->is_tied = true;
    if (job->rank_count == 1)
        return;
    if (total >= NO_INDEX)
        memory_exhausted(memory, "a job has more than 4,294,967,294 collectives; choose some with --steps");
    for (uint32_t rank = 0; rank < job->rank_count; rank++)
        list_tracks(&matcher, rank);
    sort_items(memory, matcher.channels, matcher.track_count);
    fit_by_channels(&matcher, sample_channel);
    fit_by_channels(&matcher, match_channel);
    arena_free(&matcher.calls);
    key_map_free(&matcher.routes);
    memory_free(memory, matcher.tracks);
    memory_free(memory, matcher.channels);
    memory_free(memory, matcher.meetings);
    memory_free(memory, matcher.samples);
}
