/*
 * Finds the ranks that others wait for. A rank that only passes a delay on has spent it waiting itself, so the origin
 * is the rank that idles or computes more than its like. One without data is known only by the waits for it.
 */
#include "analyse/model/sort.h"
#include "analyse/report/diagnose.h"

#include <inttypes.h>

/* A delay counts from this share of the step, and from this many ms. */
#define NOTABLE_SHARE 0.01
#define NOTABLE_MS 0.5
/* Weaker evidence needs this many times as much. */
#define STRICTER 3
/* A rank without data must have been the only one missing for this share of the wait. */
#define ALONE_SHARE 0.25
#define PLACES_COMPARED 8
#define PIPELINE_STAGES 4
#define LONGEST_CHAIN 64

/* A row of some rank's peer_wait. */
struct edge {
    uint32_t waiter, peer; /* places in the diagnosis; the second may be NO_PLACE */
    int64_t rank;          /* of the peer, or NO_RANK */
    row_id row;
};

struct inquiry {
    struct diagnosis *diagnosis;
    struct edge *edges; /* by waiter */
    size_t edge_count;
    double *values; /* room for one of each rank */
    double notable;
};

/* How much more than its like a rank spends on its own. */
struct excess {
    double idle, compute, usual_idle;
    double before_receive; /* of the idle time: what may be hidden in a pipeline's bubble */
    row_id place;          /* the largest part of the idle time, or NO_ROW */
    double place_ms, usual_place_ms;
};

/* The waits of one rank for another. */
struct waiting {
    const struct rank_means *waiter;
    double ms, alone_ms;
    row_id longest;
};

/* Garbage collection strikes each rank in turn, and is a finding of its own. */
static double own_idle(const struct rank_means *rank)
{
    return rank->parts[PART_IDLE] - rank->stages[STAGE_GC];
}

/* Fused kernels last as long as the peers make them, so a rank that has any is not compared. */
static double own_compute(const struct rank_means *rank)
{
    const struct kernel_group_table *groups = rank->profile->kernel_group;
    for (row_id row = 0; row < groups->count; row++)
        if (groups->communicates[row])
            return 0;
    return rank->parts[PART_COMPUTE] - rank->slow_kernel_ms;
}

static double idle_at(const struct rank_means *rank, string_id place)
{
    const struct idle_place_table *places = rank->profile->idle_place;
    for (row_id row = 0; row < places->count; row++)
        if (places->place[row] == place)
            return places->ms[row];
    return 0;
}

/* Those of its stage of the pipeline; or, for a rank that has a stage to itself, all. */
struct likes {
    const struct rank_means **ranks;
    size_t count;
    bool do_same_work;
    double idle, compute;
};

static struct likes likes_at(const struct inquiry *inquiry, unsigned stage)
{
    const struct diagnosis *diagnosis = inquiry->diagnosis;
    struct memory *memory = diagnosis->job->memory;
    struct likes likes = {.ranks = ALLOCATE(memory, const struct rank_means *, diagnosis->rank_count)};
    size_t at_stage = 0;
    for (size_t i = 0; i < diagnosis->rank_count; i++)
        at_stage += diagnosis->ranks[i].has_device && diagnosis->ranks[i].stage_of_pipeline == stage;
    likes.do_same_work = at_stage > 1;
    for (size_t i = 0; at_stage && i < diagnosis->rank_count; i++)
        if (diagnosis->ranks[i].has_device && (!likes.do_same_work || diagnosis->ranks[i].stage_of_pipeline == stage))
            likes.ranks[likes.count++] = &diagnosis->ranks[i];
    if (!likes.count)
        return likes;
    for (size_t i = 0; i < likes.count; i++)
        inquiry->values[i] = own_idle(likes.ranks[i]);
    likes.idle = lower_median(memory, inquiry->values, likes.count);
    for (size_t i = 0; i < likes.count; i++)
        inquiry->values[i] = own_compute(likes.ranks[i]);
    likes.compute = lower_median(memory, inquiry->values, likes.count);
    return likes;
}

static struct excess rough_excess(const struct inquiry *inquiry, const struct rank_means *rank,
                                  const struct likes *likes)
{
    struct excess excess = {.usual_idle = likes->idle, .place = NO_ROW};
    if (!rank->has_device)
        return excess;
    excess.idle = MAX(own_idle(rank) - likes->idle, 0);
    if (likes->do_same_work && rank->has_peers && own_compute(rank) - likes->compute >= STRICTER * inquiry->notable)
        excess.compute = own_compute(rank) - likes->compute;
    return excess;
}

/* The hosts of ranks that wait run ahead meanwhile, and idle less all over. So one place that stands out says more. */
static void locate_excess(const struct inquiry *inquiry, const struct rank_means *rank, const struct likes *likes,
                          struct excess *excess)
{
    const struct idle_place_table *places = rank->profile->idle_place;
    for (row_id row = 0; row < MIN(places->count, PLACES_COMPARED); row++) {
        for (size_t i = 0; i < likes->count; i++)
            inquiry->values[i] = idle_at(likes->ranks[i], places->place[row]);
        double usual = lower_median(inquiry->diagnosis->job->memory, inquiry->values, likes->count);
        if (places->stage[row] != STAGE_GC && places->ms[row] - usual > excess->place_ms - excess->usual_place_ms) {
            excess->place = row;
            excess->place_ms = places->ms[row];
            excess->usual_place_ms = usual;
        }
    }
    if (excess->place == NO_ROW)
        return;
    double at_place = excess->place_ms - excess->usual_place_ms;
    if (at_place >= excess->idle / 2)
        excess->idle = at_place;
    excess->before_receive = excess->idle * places->before_receive_ms[excess->place] / excess->place_ms;
}

static bool sits_in(const struct rank_means *rank, string_id group)
{
    const struct group_seat_table *seats = rank->profile->group_seat;
    for (row_id seat = 0; seat < seats->count; seat++)
        if (seats->group_hash[seat] == group)
            return true;
    return false;
}

static void add_wait(struct waiting *waiting, row_id row, double ms)
{
    const struct peer_wait_table *waits = waiting->waiter->profile->peer_wait;
    waiting->ms += ms;
    waiting->alone_ms += waits->alone_ms[row];
    if (waiting->longest == NO_ROW || waits->longest_ms[row] > waits->longest_ms[waiting->longest])
        waiting->longest = row;
}

/* A receiver waits out the pipeline's bubble too, so no more than `most_receiving` of its wait counts. */
static struct waiting worst_waiting_for(const struct inquiry *inquiry, uint32_t late, double most_receiving)
{
    const struct rank_means *ranks = inquiry->diagnosis->ranks;
    struct waiting worst = {NULL, 0, 0, NO_ROW};
    for (const struct edge *edge = inquiry->edges, *end = edge + inquiry->edge_count; edge < end;) {
        struct waiting waiting = {&ranks[edge->waiter], 0, 0, NO_ROW};
        const struct peer_wait_table *waits = waiting.waiter->profile->peer_wait;
        double receiving = 0;
        for (; edge < end && &ranks[edge->waiter] == waiting.waiter; edge++) {
            row_id row = edge->row;
            if (edge->peer == late && waits->exchange[row] == EXCHANGE_RECEIVE)
                receiving += waits->ms[row];
            if (edge->peer == late)
                add_wait(&waiting, row, waits->exchange[row] == EXCHANGE_RECEIVE ? 0 : waits->ms[row]);
            /* A member without data that came only just behind the others was most likely held up by this rank. */
            else if (edge->peer == NO_PLACE && edge->waiter != late &&
                     waits->alone_ms[row] < ALONE_SHARE * waits->ms[row] &&
                     sits_in(&ranks[late], waits->group_hash[row]))
                waiting.ms += waits->ms[row] - waits->alone_ms[row];
        }
        waiting.ms = MIN(waiting.ms + MIN(receiving, most_receiving), waiting.waiter->parts[PART_PEER_WAIT]);
        worst = waiting.ms > worst.ms ? waiting : worst;
    }
    return worst;
}

/* Where collectives do not name their peers, a wait shows only as a longer collective. */
static struct waiting longest_communication(const struct diagnosis *diagnosis, const struct rank_means *late)
{
    struct waiting worst = {NULL, 0, 0, NO_ROW};
    for (const struct rank_means *rank = diagnosis->ranks; rank < diagnosis->ranks + diagnosis->rank_count; rank++)
        if (rank->parts[PART_COMMUNICATION] - late->parts[PART_COMMUNICATION] > worst.ms)
            worst =
                (struct waiting){rank, rank->parts[PART_COMMUNICATION] - late->parts[PART_COMMUNICATION], 0, NO_ROW};
    return worst;
}

static const char *describe_spread(const struct inquiry *inquiry, uint32_t late, double ms)
{
    const struct diagnosis *diagnosis = inquiry->diagnosis;
    uint8_t *distance = ALLOCATE(diagnosis->job->memory, uint8_t, diagnosis->rank_count);
    size_t direct = 0, reached = 0;
    distance[late] = 1;
    for (uint8_t round = 1; round < LONGEST_CHAIN; round++) {
        size_t before = reached;
        for (const struct edge *edge = inquiry->edges; edge < inquiry->edges + inquiry->edge_count; edge++) {
            if (edge->peer == NO_PLACE || distance[edge->peer] != round || distance[edge->waiter] ||
                diagnosis->ranks[edge->waiter].profile->peer_wait->ms[edge->row] < ms / 4)
                continue;
            distance[edge->waiter] = round + 1;
            direct += round == 1;
            reached++;
        }
        if (reached == before)
            break;
    }
    memory_free(diagnosis->job->memory, distance);
    if (reached == direct)
        return direct > 1 ? PHRASE(diagnosis, " In all, %zu ranks wait for it.", direct) : "";
    return PHRASE(diagnosis, " %zu rank%s for it directly, and %zu more through other groups.", direct,
                  direct == 1 ? " waits" : "s wait", reached - direct);
}

static const char *in_steps(const struct diagnosis *diagnosis, row_id count, const struct rank_means *rank)
{
    row_id steps = rank->profile->step_account->count;
    return steps == 1 ? "in this step" : PHRASE(diagnosis, "in %u of %u steps", count, steps);
}

static const char *describe_doing(const struct diagnosis *diagnosis, const struct rank_means *rank,
                                  const struct excess *excess)
{
    if (excess->compute > excess->idle || excess->place == NO_ROW)
        return PHRASE(diagnosis, "it computes %s a step longer than its like", name_ms(diagnosis, excess->compute));
    const struct step_account_table *steps = rank->profile->step_account;
    const struct idle_place_table *places = rank->profile->idle_place;
    string_id function = places->function[excess->place];
    row_id late_steps = 0;
    for (row_id step = 0; step < steps->count; step++)
        late_steps += steps->idle_ms[step] >= excess->usual_idle + excess->idle / 2;
    return PHRASE(diagnosis, "%s its device idles longer, %s a step in %s%s against %s on other ranks",
                  in_steps(diagnosis, MAX(late_steps, 1), rank), name_ms(diagnosis, excess->place_ms),
                  function != NO_STRING && function != places->place[excess->place]
                      ? PHRASE(diagnosis, "%s, ", finding_text(diagnosis, function))
                      : "",
                  name_place(diagnosis, rank, excess->place), name_ms(diagnosis, excess->usual_place_ms));
}

static const char *describe_wait_site(const struct diagnosis *diagnosis, const struct waiting *waiting)
{
    const struct wait_site_table *sites = waiting->waiter->profile->wait_site;
    if (!sites->count || sites->ms[0] < waiting->ms / 2 || waiting->ms < waiting->waiter->parts[PART_PEER_WAIT] / 2)
        return "";
    return PHRASE(diagnosis, " %s%s%s (%s) is this same wait, seen from the host.",
                  finding_text(diagnosis, sites->op[0]), sites->source[0] == NO_STRING ? "" : " at ",
                  finding_text(diagnosis, sites->source[0]), name_ms(diagnosis, sites->ms[0]));
}

/* Those who come early move their data twice over: among themselves, and then with the late rank. */
static double drawn_out_ms(const struct waiting *waiting, const struct rank_means *late, double delay)
{
    if (!late->has_peers || waiting->waiter->stage_of_pipeline != late->stage_of_pipeline)
        return 0;
    double longer = waiting->waiter->parts[PART_COMMUNICATION] - late->parts[PART_COMMUNICATION];
    return MAX(MIN(longer, delay - waiting->ms), 0);
}

static const char *describe_waiting(const struct inquiry *inquiry, uint32_t late, const struct waiting *waiting,
                                    double drawn_out)
{
    const struct diagnosis *diagnosis = inquiry->diagnosis;
    return PHRASE(diagnosis, "Rank %" PRId64 " waits %s a step for it%s.%s%s", waiting->waiter->rank,
                  name_ms(diagnosis, waiting->ms + drawn_out),
                  drawn_out >= inquiry->notable
                      ? PHRASE(diagnosis, ", %s of that while data moves", name_ms(diagnosis, drawn_out))
                      : "",
                  describe_spread(inquiry, late, waiting->ms), describe_wait_site(diagnosis, waiting));
}

static void judge_profiled_rank(struct inquiry *inquiry, uint32_t late, const struct likes *likes)
{
    struct diagnosis *diagnosis = inquiry->diagnosis;
    struct rank_means *rank = &diagnosis->ranks[late];
    struct excess excess = rough_excess(inquiry, rank, likes);
    locate_excess(inquiry, rank, likes, &excess);
    double delay = excess.idle + excess.compute;
    struct waiting waiting = rank->has_peers ? worst_waiting_for(inquiry, late, delay - excess.before_receive)
                                             : longest_communication(diagnosis, rank);
    waiting.ms = MIN(waiting.ms, delay);
    bool stalls = excess.place_ms - excess.usual_place_ms >= STRICTER * inquiry->notable &&
                  excess.place_ms >= STRICTER * excess.usual_place_ms;
    bool is_awaited = waiting.ms >= inquiry->notable;
    if (rank->has_peers ? !stalls && !is_awaited : !stalls || !is_awaited)
        return;
    rank->late_idle_ms = excess.idle;
    double drawn_out = is_awaited ? drawn_out_ms(&waiting, rank, delay) : 0;
    diagnosis->drawn_out_ms = MAX(diagnosis->drawn_out_ms, drawn_out);
    struct finding_row finding = finding_of(diagnosis, "late_rank", waiting.ms + drawn_out);
    finding.rank = rank->rank;
    finding.title = SAY(diagnosis, "spent waiting for rank %" PRId64, rank->rank);
    finding.text =
        SAY(diagnosis, "Rank %" PRId64 " is late: %s. %s", rank->rank, describe_doing(diagnosis, rank, &excess),
            is_awaited ? describe_waiting(inquiry, late, &waiting, drawn_out)
                       : "For now the others hardly wait for that: they are busy, or wait for something else.");
    finding.next = excess.compute > excess.idle || excess.place == NO_ROW
                       ? SAY(diagnosis,
                             "Compare the shapes and counts of rank %" PRId64
                             "'s kernels with another rank's, and even out the work.",
                             rank->rank)
                       : SAY(diagnosis, "Find out why %s takes longer on rank %" PRId64 "%s.",
                             name_place(diagnosis, rank, excess.place), rank->rank,
                             rank->profile->account->has_stacks[0] ||
                                     rank->profile->idle_place->function[excess.place] != NO_STRING
                                 ? ""
                                 : "; a capture with stacks gives the line");
    finding_add(diagnosis->findings, finding);
}

static void judge_profiled_ranks(struct inquiry *inquiry)
{
    const struct diagnosis *diagnosis = inquiry->diagnosis;
    struct memory *memory = diagnosis->job->memory;
    struct likes likes[PIPELINE_STAGES];
    for (unsigned stage = 0; stage < PIPELINE_STAGES; stage++)
        likes[stage] = likes_at(inquiry, stage);
    struct sort_item *suspects = ALLOCATE(memory, struct sort_item, diagnosis->rank_count);
    size_t count = 0;
    for (uint32_t i = 0; i < diagnosis->rank_count; i++) {
        const struct rank_means *rank = &diagnosis->ranks[i];
        struct excess excess = rough_excess(inquiry, rank, &likes[rank->stage_of_pipeline]);
        if (excess.idle + excess.compute >= inquiry->notable && rank->profile->group_seat->count)
            suspects[count++] = (struct sort_item){~real_key(excess.idle + excess.compute), i};
    }
    sort_items(memory, suspects, count);
    for (size_t i = 0; i < MIN(count, MOST_CULPRITS); i++)
        judge_profiled_rank(inquiry, suspects[i].row, &likes[diagnosis->ranks[suspects[i].row].stage_of_pipeline]);
    memory_free(memory, suspects);
    for (unsigned stage = 0; stage < PIPELINE_STAGES; stage++)
        memory_free(memory, likes[stage].ranks);
}

/* A peer without data, and the rank that waits longest for it. */
struct absentee {
    int64_t rank;
    struct waiting worst, current;
    size_t waiters;
};

static void report_absentee(struct diagnosis *diagnosis, const struct absentee *absentee)
{
    const struct waiting *worst = &absentee->worst;
    const struct peer_wait_table *waits = worst->waiter->profile->peer_wait;
    row_id row = worst->longest;
    const char *name = absentee->rank != NO_RANK ? name_rank(diagnosis, absentee->rank)
                                                 : PHRASE(diagnosis, "member %u of group %s", waits->member[row],
                                                          finding_text(diagnosis, waits->group_hash[row]));
    struct finding_row finding = finding_of(diagnosis, "late_rank", worst->ms);
    finding.rank = absentee->rank == NO_RANK ? NO_INTEGER : absentee->rank;
    finding.gain_ms = worst->alone_ms;
    finding.title = SAY(diagnosis, "spent waiting for %s", name);
    finding.text =
        SAY(diagnosis,
            "The last to arrive is %s, %s: %s waits %s a step for it, longest in %s (%s).%s Gain: at most %s. "
            "Cause unknown: there is no data of %s, which may have waited for another.%s",
            name, in_steps(diagnosis, waits->steps[row], worst->waiter), name_rank(diagnosis, worst->waiter->rank),
            name_ms(diagnosis, worst->ms), finding_text(diagnosis, waits->longest_in[row]),
            name_ms(diagnosis, waits->longest_ms[row]),
            absentee->waiters > 1 ? PHRASE(diagnosis, " %zu ranks agree.", absentee->waiters) : "",
            name_ms(diagnosis, worst->alone_ms), name, describe_wait_site(diagnosis, worst));
    finding.next = SAY(diagnosis, "Add the capture of %s, or collect 5 or more steps on all ranks.", name);
    finding_add(diagnosis->findings, finding);
}

/* Sends and receives are left out: without the peer's data, its delay cannot be told from the pipeline's bubble. */
static void judge_absent_ranks(struct inquiry *inquiry)
{
    struct diagnosis *diagnosis = inquiry->diagnosis;
    struct memory *memory = diagnosis->job->memory;
    struct absentee *absentees = ALLOCATE(memory, struct absentee, inquiry->edge_count);
    struct key_map places = {.memory = memory};
    double explained = 0;
    for (row_id row = 0; row < diagnosis->findings->count; row++)
        explained = MAX(explained, diagnosis->findings->ms[row]);
    for (const struct edge *edge = inquiry->edges; edge < inquiry->edges + inquiry->edge_count; edge++) {
        const struct rank_means *waiter = &diagnosis->ranks[edge->waiter];
        const struct peer_wait_table *waits = waiter->profile->peer_wait;
        if (edge->peer != NO_PLACE || waits->exchange[edge->row] != EXCHANGE_COLLECTIVE)
            continue;
        uint64_t key = edge->rank != NO_RANK ? (uint64_t)edge->rank
                                             : ~key_of_pair(waits->group_hash[edge->row], waits->member[edge->row]);
        struct absentee *absentee = &absentees[key_map_number(&places, key)];
        absentee->rank = edge->rank;
        if (absentee->current.waiter != waiter) {
            absentee->current = (struct waiting){waiter, 0, 0, NO_ROW};
            absentee->waiters += waits->ms[edge->row] >= inquiry->notable;
        }
        add_wait(&absentee->current, edge->row, waits->ms[edge->row]);
        absentee->current.ms = MIN(absentee->current.ms, waiter->parts[PART_PEER_WAIT]);
        absentee->current.alone_ms = MIN(absentee->current.alone_ms, absentee->current.ms);
        if (absentee->current.ms > absentee->worst.ms)
            absentee->worst = absentee->current;
    }
    struct sort_item *order = ALLOCATE(memory, struct sort_item, places.count);
    size_t count = 0;
    for (row_id i = 0; i < places.count; i++) {
        const struct waiting *worst = &absentees[i].worst;
        if (worst->ms - explained >= STRICTER * inquiry->notable && worst->alone_ms >= ALONE_SHARE * worst->ms)
            order[count++] = (struct sort_item){~real_key(worst->ms), i};
    }
    sort_items(memory, order, count);
    for (size_t i = 0; i < MIN(count, MOST_CULPRITS); i++)
        report_absentee(diagnosis, &absentees[order[i].row]);
    key_map_free(&places);
    memory_free(memory, order);
    memory_free(memory, absentees);
}

void find_late_ranks(struct diagnosis *diagnosis)
{
    struct memory *memory = diagnosis->job->memory;
    size_t rows = 0;
    for (size_t i = 0; i < diagnosis->rank_count; i++)
        rows += diagnosis->ranks[i].profile->peer_wait->count;
    struct inquiry inquiry = {diagnosis, ALLOCATE(memory, struct edge, rows), 0,
                              ALLOCATE(memory, double, diagnosis->rank_count),
                              MAX(NOTABLE_MS, NOTABLE_SHARE * diagnosis->step_ms)};
    for (uint32_t i = 0; i < diagnosis->rank_count; i++) {
        const struct peer_wait_table *waits = diagnosis->ranks[i].profile->peer_wait;
        for (row_id row = 0; row < waits->count; row++) {
            int64_t rank = peer_rank(diagnosis, &diagnosis->ranks[i], waits->group_hash[row], waits->member[row],
                                     waits->rank[row]);
            inquiry.edges[inquiry.edge_count++] = (struct edge){i, place_of_rank(diagnosis, rank), rank, row};
        }
    }
    judge_profiled_ranks(&inquiry);
    judge_absent_ranks(&inquiry);
    memory_free(memory, inquiry.edges);
    memory_free(memory, inquiry.values);
}
