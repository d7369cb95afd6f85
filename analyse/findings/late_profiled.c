/*
 * Late ranks that have data. A rank that only passes a delay on has spent it waiting itself, so the origin is the rank
 * that idles or computes more than its like.
 */
#include "analyse/findings/lateness.h"
#include "analyse/model/sort.h"

#include <inttypes.h>

#define PLACES_COMPARED 8
#define KINDS_OF_WORK (2 * PIPELINE_STAGES)
#define LONGEST_CHAIN 64

/* How much more than its like a rank spends on its own. */
struct excess {
    double idle, compute, usual_idle;
    double before_receive; /* of the idle time: what may be hidden in a pipeline's bubble */
    row_id place;          /* the largest part of the idle time, or NO_ROW */
    double place_ms, usual_place_ms;
};

/* Garbage collection strikes each rank in turn, and is a finding of its own. */
static double own_idle(const struct rank_means *rank)
{
    return rank->parts[PART_IDLE] - rank->stages[STAGE_GC] - rank->stages[STAGE_OTHER_DEVICE];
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
    const struct idle_location_table *places = rank->profile->idle_location;
    for (row_id row = 0; row < places->count; row++)
        if (places->place[row] == place)
            return places->ms[row];
    return 0;
}

/* Those of its stage of the pipeline and its load; or, for a rank that has those to itself, all of its load. */
struct likes {
    const struct rank_means **ranks;
    size_t count;
    bool do_same_work;
    double idle, compute, total;
};

static bool takes_part(const struct rank_means *rank)
{
    return rank->has_device && rank->is_main;
}

static bool knows_places(const struct rank_means *rank)
{
    return !(rank->profile->account->losses[0] & LOSS_HOST_CAUSE);
}

static unsigned work_of(const struct rank_means *rank)
{
    return 2 * rank->stage_of_pipeline + rank->is_underloaded;
}

static struct likes likes_at(const struct inquiry *inquiry, unsigned work)
{
    const struct diagnosis *diagnosis = inquiry->diagnosis;
    struct memory *memory = diagnosis->job->memory;
    struct likes likes = {.ranks = ALLOCATE(memory, const struct rank_means *, diagnosis->rank_count)};
    const struct rank_means *end = diagnosis->ranks + diagnosis->rank_count;
    size_t at_work = 0;
    for (const struct rank_means *rank = diagnosis->ranks; rank < end; rank++)
        at_work += takes_part(rank) && work_of(rank) == work;
    likes.do_same_work = at_work > 1;
    for (const struct rank_means *rank = diagnosis->ranks; at_work && rank < end; rank++)
        if (takes_part(rank) && (likes.do_same_work ? work_of(rank) == work : rank->is_underloaded == work % 2))
            likes.ranks[likes.count++] = rank;
    if (!likes.count)
        return likes;
    for (size_t i = 0; i < likes.count; i++)
        inquiry->values[i] = own_idle(likes.ranks[i]);
    likes.idle = lower_median(memory, inquiry->values, likes.count);
    for (size_t i = 0; i < likes.count; i++)
        inquiry->values[i] = own_compute(likes.ranks[i]);
    likes.compute = lower_median(memory, inquiry->values, likes.count);
    for (size_t i = 0; i < likes.count; i++)
        inquiry->values[i] = likes.ranks[i]->total;
    likes.total = lower_median(memory, inquiry->values, likes.count);
    return likes;
}

/* Without step marks, what a longer window alone may add to any part of a rank's time. */
static double longer_window_ms(const struct rank_means *rank, const struct likes *likes)
{
    return rank->profile->account->has_marks[0] ? 0 : MAX(rank->total - likes->total, 0);
}

static struct excess rough_excess(const struct inquiry *inquiry, const struct rank_means *rank,
                                  const struct likes *likes)
{
    struct excess excess = {.usual_idle = likes->idle, .place = NO_ROW};
    if (!takes_part(rank))
        return excess;
    double excused = longer_window_ms(rank, likes), compute = own_compute(rank) - likes->compute - excused;
    excess.idle = MAX(own_idle(rank) - likes->idle - excused, 0);
    if (likes->do_same_work && rank->has_peers && compute >= STRICTER * inquiry->notable)
        excess.compute = compute;
    return excess;
}

/* The hosts of ranks that wait run ahead meanwhile, and idle less all over. So one place that stands out says more. */
static void locate_excess(const struct inquiry *inquiry, const struct rank_means *rank, const struct likes *likes,
                          struct excess *excess)
{
    const struct idle_location_table *places = rank->profile->idle_location;
    for (row_id row = 0; knows_places(rank) && row < MIN(places->count, PLACES_COMPARED); row++) {
        size_t count = 0;
        for (size_t i = 0; i < likes->count; i++)
            if (knows_places(likes->ranks[i]) &&
                likes->ranks[i]->profile->account->has_operators[0] == rank->profile->account->has_operators[0])
                inquiry->values[count++] = idle_at(likes->ranks[i], places->place[row]);
        double usual = lower_median(inquiry->diagnosis->job->memory, inquiry->values, count);
        if (places->stage[row] != STAGE_GC && places->stage[row] != STAGE_OTHER_DEVICE &&
            places->ms[row] - usual > excess->place_ms - excess->usual_place_ms) {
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

static bool is_member_of(const struct rank_means *rank, string_id group)
{
    const struct group_membership_table *memberships = rank->profile->group_membership;
    for (row_id membership = 0; membership < memberships->count; membership++)
        if (memberships->group_hash[membership] == group)
            return true;
    return false;
}

/* A receiver waits out the pipeline's bubble too, so no more than `most_receiving` of its wait counts. */
static struct waiting worst_waiting_for(const struct inquiry *inquiry, uint32_t late, double most_receiving)
{
    const struct rank_means *ranks = inquiry->diagnosis->ranks;
    struct waiting worst = {.longest = NO_ROW};
    for (const struct edge *edge = inquiry->edges, *end = edge + inquiry->edge_count; edge < end;) {
        struct waiting waiting = {&ranks[edge->waiter], .longest = NO_ROW};
        const struct peer_wait_table *waits = waiting.waiter->profile->peer_wait;
        double receiving = 0;
        for (; edge < end && &ranks[edge->waiter] == waiting.waiter; edge++) {
            row_id row = edge->row;
            if (edge->peer == late && waits->exchange[row] == EXCHANGE_RECEIVE)
                receiving += waits->ms[row];
            if (edge->peer == late)
                add_wait(&waiting, row, waits->exchange[row] == EXCHANGE_RECEIVE ? 0 : waits->ms[row]);
            /* A member without data that came only just behind the others was most likely held up by this rank. */
            else if (edge->peer == NO_INDEX && edge->waiter != late &&
                     waits->alone_ms[row] < ALONE_SHARE * waits->ms[row] &&
                     is_member_of(&ranks[late], waits->group_hash[row]))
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
    struct waiting worst = {.longest = NO_ROW};
    for (const struct rank_means *rank = diagnosis->ranks; rank < diagnosis->ranks + diagnosis->rank_count; rank++)
        if (rank->parts[PART_COMMUNICATION] - late->parts[PART_COMMUNICATION] > worst.ms)
            worst = (struct waiting){rank, rank->parts[PART_COMMUNICATION] - late->parts[PART_COMMUNICATION],
                                     .longest = NO_ROW};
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
            if (edge->peer == NO_INDEX || distance[edge->peer] != round || distance[edge->waiter] ||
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

static const char *describe_doing(const struct diagnosis *diagnosis, const struct rank_means *rank,
                                  const struct excess *excess)
{
    if (excess->compute > excess->idle || excess->place == NO_ROW)
        return PHRASE(diagnosis, "%s %s%s longer than comparable ranks",
                      excess->compute > excess->idle ? "it computes" : "its device idles",
                      name_ms(diagnosis, MAX(excess->compute, excess->idle)), per_step(rank));
    const struct step_account_table *steps = rank->profile->step_account;
    const struct idle_location_table *places = rank->profile->idle_location;
    string_id function = places->function[excess->place];
    row_id late_steps = 0;
    for (row_id step = 0; step < steps->count; step++)
        late_steps += steps->idle_ms[step] >= excess->usual_idle + excess->idle / 2;
    return PHRASE(diagnosis, "%s its device idles longer, %s%s in %s%s against %s on other ranks",
                  in_steps(diagnosis, MAX(late_steps, 1), rank), name_ms(diagnosis, excess->place_ms), per_step(rank),
                  function != NO_STRING && function != places->place[excess->place]
                      ? PHRASE(diagnosis, "%s, ", finding_text(diagnosis, function))
                      : "",
                  name_place(diagnosis, rank, excess->place), name_ms(diagnosis, excess->usual_place_ms));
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
    return PHRASE(diagnosis, "Rank %" PRId64 " waits %s%s for it%s.%s%s", waiting->waiter->rank,
                  name_ms(diagnosis, waiting->ms + drawn_out), per_step(waiting->waiter),
                  drawn_out >= inquiry->notable
                      ? PHRASE(diagnosis, ", %s of that while data moves", name_ms(diagnosis, drawn_out))
                      : "",
                  describe_spread(inquiry, late, waiting->ms), describe_wait_site(diagnosis, waiting));
}

static string_id advise(const struct diagnosis *diagnosis, const struct rank_means *rank, const struct excess *excess)
{
    const struct account_table *account = rank->profile->account;
    const struct idle_location_table *places = rank->profile->idle_location;
    if (excess->compute > excess->idle)
        return SAY(diagnosis,
                   "Compare the shapes and counts of rank %" PRId64
                   "'s kernels with another rank's, and even out the work.",
                   rank->rank);
    bool is_host = excess->place == NO_ROW || places->stage[excess->place] == STAGE_HOST;
    if (excess->place == NO_ROW || (is_host && !account->has_operators[0]))
        return SAY(diagnosis,
                   "Collect again with the CPU activity and stacks, to see what rank %" PRId64 "'s host does then.",
                   rank->rank);
    return SAY(diagnosis, "Find out why %s takes longer on rank %" PRId64 "%s.",
               name_place(diagnosis, rank, excess->place), rank->rank,
               !is_host || account->has_stacks[0] || places->function[excess->place] != NO_STRING
                   ? ""
                   : "; a capture with stacks gives the line");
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
    bool is_awaited = waiting.waiter && waiting.ms >= inquiry->notable;
    /* Where ranks count different steps, a stall that they all have can show on some of them only. */
    if (rank->has_peers ? !is_awaited && (!stalls || diagnosis->steps_differ) : !stalls || !is_awaited)
        return;
    rank->late_idle_ms = excess.idle;
    double drawn_out = is_awaited ? drawn_out_ms(&waiting, rank, delay) : 0;
    struct finding_row finding =
        finding_of(diagnosis, "late_rank", waiting.ms + drawn_out, waiting.waiter ? waiting.waiter : rank, rank);
    finding.evidence = excess.compute > excess.idle ? EVIDENCE_KERNELS : EVIDENCE_IDLE;
    finding.title = SAY(diagnosis, "spent waiting for rank %" PRId64, rank->rank);
    finding.text =
        SAY(diagnosis, "Rank %" PRId64 " is late: %s. %s", rank->rank, describe_doing(diagnosis, rank, &excess),
            is_awaited ? describe_waiting(inquiry, late, &waiting, drawn_out)
                       : "The others hardly wait for that: they are busy, or wait for something else.");
    finding.next = advise(diagnosis, rank, &excess);
    finding_add(diagnosis->findings, finding);
}

void find_late_profiled_ranks(struct inquiry *inquiry)
{
    const struct diagnosis *diagnosis = inquiry->diagnosis;
    struct memory *memory = diagnosis->job->memory;
    struct likes likes[KINDS_OF_WORK];
    for (unsigned work = 0; work < KINDS_OF_WORK; work++)
        likes[work] = likes_at(inquiry, work);
    struct sort_item *suspects = ALLOCATE(memory, struct sort_item, diagnosis->rank_count);
    size_t count = 0;
    for (uint32_t i = 0; i < diagnosis->rank_count; i++) {
        const struct rank_means *rank = &diagnosis->ranks[i];
        struct excess excess = rough_excess(inquiry, rank, &likes[work_of(rank)]);
        if (excess.idle + excess.compute >= inquiry->notable && rank->profile->group_membership->count)
            suspects[count++] = (struct sort_item){~real_key(excess.idle + excess.compute), i};
    }
    sort_items(memory, suspects, count);
    for (size_t i = 0; i < MIN(count, MOST_CULPRITS); i++)
        judge_profiled_rank(inquiry, suspects[i].row, &likes[work_of(&diagnosis->ranks[suspects[i].row])]);
    memory_free(memory, suspects);
    for (unsigned work = 0; work < KINDS_OF_WORK; work++)
        memory_free(memory, likes[work].ranks);
}
