/*
 * Finds the links that move data more slowly than comparable ones: those of the same kind, for transfers of the same
 * size class. A link that takes 5.6 ms for what the median link moves in 1.4 ms loses 4.2 ms, and the finding's time is
 * the part of that which no compute hides. A link that has no other to compare with is held against HCCL's estimate.
 */
#include "analyse/findings/finder.h"
#include "analyse/findings/gains.h"
#include "analyse/findings/samples.h"

#define SLOW_LINK 1.25
/* The time of an RDMA transfer includes the peer's answer, and varies more. */
#define SLOW_NETWORK_LINK 1.35
#define SLOW_LINK_SHARE 0.001
/* A link with no comparable one is slow at this multiple of HCCL's own estimate. */
#define BEYOND_ESTIMATE 1.45
/* Among fewer, the two directions of one slow link could be the median, so the fastest is the measure. */
#define FEWEST_LINKS_FOR_MEDIAN 5

#define SEVERAL_PAIRS (KEY_ABSENT - 1)

static uint64_t class_of(const struct link_use_table *uses, row_id row)
{
    return key_of_pair(uses->link[row], uses->size_class[row]);
}

/* For each class, SEVERAL_PAIRS unless all of its transfers are between the same two ranks. */
static struct key_map pairs_by_class(const struct diagnosis *diagnosis)
{
    struct key_map classes = {.memory = diagnosis->job->memory}, pairs = classes;
    for (const struct rank_means *rank = diagnosis->ranks; rank < diagnosis->ranks + diagnosis->rank_count; rank++) {
        const struct link_use_table *uses = rank->profile->link_use;
        for (row_id row = 0; row < uses->count; row++) {
            uint32_t *known = key_map_at(&classes, class_of(uses, row));
            if (*known == SEVERAL_PAIRS)
                continue;
            int64_t to = peer_rank(diagnosis, rank, uses->group_hash[row], uses->member[row], uses->rank[row]);
            uint32_t pair = key_map_number(&pairs, key_of_pair(MIN(rank->rank, to), MAX(rank->rank, to)));
            *known = *known == KEY_ABSENT || *known == pair ? pair : SEVERAL_PAIRS;
        }
    }
    key_map_free(&pairs);
    return classes;
}

/* Sums the size classes of each directed link. */
static void measure_links(struct diagnosis *diagnosis, const struct samples *samples)
{
    struct key_map indexes = {.memory = diagnosis->job->memory}, pairs = pairs_by_class(diagnosis);
    size_t sample = 0;
    for (const struct rank_means *rank = diagnosis->ranks; rank < diagnosis->ranks + diagnosis->rank_count; rank++) {
        const struct link_use_table *uses = rank->profile->link_use;
        for (row_id row = 0; row < uses->count; row++, sample++) {
            int64_t to = peer_rank(diagnosis, rank, uses->group_hash[row], uses->member[row], uses->rank[row]);
            if (to == NO_RANK || rank->rank == NO_RANK || uses->ms[row] <= 0)
                continue;
            double usual = samples->usual[sample] > 0 ? samples->usual[sample] * uses->mb[row] : uses->ms[row];
            if (samples->class_sizes[sample] <= 2 && uses->estimated_ms[row] > 0 &&
                usual >= BEYOND_ESTIMATE * uses->estimated_ms[row])
                usual = uses->estimated_ms[row];
            bool is_alone =
                rank->gaps & GAP_TRANSFER_TIMES && key_map_get(&pairs, class_of(uses, row)) != SEVERAL_PAIRS;
            struct link_speed *link = &diagnosis->links[key_map_number(&indexes, key_of_pair(rank->rank, to))];
            *link = (struct link_speed){rank->rank,
                                        to,
                                        link->transfers ? link->link : uses->link[row],
                                        link->transfers + uses->transfers[row],
                                        link->mb + uses->mb[row],
                                        link->ms + uses->ms[row],
                                        link->usual_ms + usual,
                                        link->exposed_ms + uses->exposed_ms[row],
                                        .unjudged_ms = link->unjudged_ms + (is_alone ? uses->ms[row] : 0),
                                        .sender = rank};
        }
    }
    diagnosis->link_count = indexes.count;
    key_map_free(&indexes);
    key_map_free(&pairs);
}

static bool is_slow_link(const struct diagnosis *diagnosis, const struct link_speed *link)
{
    bool is_local = link->link == LINK_HCCS || link->link == LINK_HCCS_SW || link->link == LINK_SIO;
    return link->usual_ms > 0 && link->ms >= (is_local ? SLOW_LINK : SLOW_NETWORK_LINK) * link->usual_ms &&
           link->ms - link->usual_ms >= SLOW_LINK_SHARE * diagnosis->step_ms;
}

static double exposed_loss(const struct link_speed *link)
{
    /* Without a timeline, only the step's sum tells how much is hidden. */
    bool is_capped = link->sender->gaps & GAP_TIMELINE && has_parts(link->sender);
    double exposed = is_capped ? MIN(link->exposed_ms, link->sender->parts[PART_COMMUNICATION]) : link->exposed_ms;
    return MIN(link->ms - link->usual_ms, exposed);
}

static void add_finding(struct diagnosis *diagnosis, const struct link_speed *link)
{
    struct finding_row finding =
        finding_of(diagnosis, FINDING_SLOW_LINK, exposed_loss(link), link->sender, link->sender);
    finding.rank = NO_INTEGER;
    finding.source = link->from;
    finding.destination = link->to;
    finding.detail = (uint32_t)(link - diagnosis->links);
    finding.found_ms = link->ms;
    finding.usual_ms = link->usual_ms;
    finding.occurrences = link->transfers;
    row_id row = finding_add(diagnosis->findings, finding);
    for (const struct link_speed *way = diagnosis->links; way < diagnosis->links + diagnosis->link_count; way++)
        if (way == link || (way->is_slow && way->from == link->to && way->to == link->from))
            add_cause(diagnosis, row,
                      (struct change){1U << WORK_LINK, .factor = way->usual_ms / way->ms, .rank = way->sender->member,
                                      .has_peer = true, .peer = way->to});
}

void find_slow_links(struct diagnosis *diagnosis)
{
    struct memory *memory = diagnosis->job->memory;
    size_t rows = 0, count = 0;
    for (size_t i = 0; i < diagnosis->rank_count; i++)
        rows += diagnosis->ranks[i].profile->link_use->count;
    struct samples samples = samples_for(memory, rows);
    for (size_t i = 0; i < diagnosis->rank_count; i++) {
        const struct link_use_table *uses = diagnosis->ranks[i].profile->link_use;
        for (row_id row = 0; row < uses->count; row++)
            add_sample(&samples, class_of(uses, row), uses->mb[row] > 0 ? uses->ms[row] / uses->mb[row] : 0);
    }
    find_usual_values(&samples, FEWEST_LINKS_FOR_MEDIAN);
    diagnosis->links = ALLOCATE(memory, struct link_speed, rows);
    measure_links(diagnosis, &samples);

    struct sort_item *slow = samples.items;
    for (row_id i = 0; i < diagnosis->link_count; i++) {
        diagnosis->links[i].is_slow = is_slow_link(diagnosis, &diagnosis->links[i]);
        if (diagnosis->links[i].is_slow)
            slow[count++] = (struct sort_item){~real_key(exposed_loss(&diagnosis->links[i])), i};
    }
    sort_items(memory, slow, count);
    struct key_map pairs = {.memory = memory};
    for (size_t i = 0; i < count && pairs.count < MOST_CULPRITS; i++) {
        const struct link_speed *link = &diagnosis->links[slow[i].row];
        size_t reported = pairs.count;
        if (key_map_number(&pairs, key_of_pair(MIN(link->from, link->to), MAX(link->from, link->to))) == reported)
            add_finding(diagnosis, link);
    }
    key_map_free(&pairs);
    samples_free(&samples);
}
