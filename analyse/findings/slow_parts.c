/* Finds the kernels and links that are slower on one rank than their like on the others. */
#include "analyse/findings/find.h"
#include "analyse/model/sort.h"

#include <inttypes.h>

/* A kernel is slow by this factor if it costs this share of the step... */
#define SLOW_KERNEL 1.15
#define SLOW_KERNEL_SHARE 0.005
/* ...and by this one at almost any cost, if even its fastest call is slow. */
#define VERY_SLOW_KERNEL 1.4
#define VERY_SLOW_KERNEL_SHARE 0.0001

#define SLOW_LINK 1.25
/* The time of an RDMA transfer includes the peer's answer, and varies more. */
#define SLOW_NETWORK_LINK 1.35
#define SLOW_LINK_SHARE 0.001
/* A link without a like is slow at this multiple of HCCL's own estimate. */
#define BEYOND_ESTIMATE 1.45
/* Among fewer, the two directions of one slow link could be the median, so the fastest is the measure. */
#define FEWEST_LINKS_FOR_MEDIAN 5

/* Values, each in a class of like ones. */
struct samples {
    struct memory *memory;
    struct sort_item *items;
    double *values, *usual; /* usual: its class's measure, or 0 if the class has no other */
    uint32_t *class_sizes;
    size_t count;
};

static struct samples samples_for(struct memory *memory, size_t most)
{
    return (struct samples){memory,
                            ALLOCATE(memory, struct sort_item, most),
                            ALLOCATE(memory, double, most),
                            ALLOCATE(memory, double, most),
                            ALLOCATE(memory, uint32_t, most),
                            0};
}

static void add_sample(struct samples *samples, uint64_t class, double value)
{
    samples->values[samples->count] = value;
    samples->items[samples->count] = (struct sort_item){class, (row_id)samples->count};
    samples->count++;
}

static void find_usual_values(struct samples *samples, size_t fewest_for_median)
{
    struct sort_item *items = samples->items;
    sort_items(samples->memory, items, samples->count);
    for (size_t first = 0, end; first < samples->count; first = end) {
        end = end_of_key(items, samples->count, first);
        size_t size = end - first;
        for (size_t i = first; i < end; i++)
            items[i].key = real_key(samples->values[items[i].row]);
        sort_items(samples->memory, items + first, size);
        double usual = samples->values[items[first + (size < fewest_for_median ? 0 : (size - 1) / 2)].row];
        for (size_t i = first; i < end; i++) {
            samples->usual[items[i].row] = size > 1 ? usual : 0;
            samples->class_sizes[items[i].row] = (uint32_t)size;
        }
    }
}

static void samples_free(struct samples *samples)
{
    memory_free(samples->memory, samples->items);
    memory_free(samples->memory, samples->values);
    memory_free(samples->memory, samples->usual);
    memory_free(samples->memory, samples->class_sizes);
}

/* All shapes of one type on one rank. */
struct type_time {
    string_id type, shapes; /* shapes: any one of them */
    int64_t calls;
    double ms, usual_ms, least_ms; /* least_ms: if every call were as fast as the fastest of its shape */
};

struct slow_rank {
    struct type_time worst;
    size_t types;
};

static bool is_slow(const struct type_time *time, double step_ms)
{
    double lost = time->ms - time->usual_ms;
    return (time->ms >= SLOW_KERNEL * time->usual_ms && lost >= SLOW_KERNEL_SHARE * step_ms) ||
           (time->calls > 1 && time->least_ms >= VERY_SLOW_KERNEL * time->usual_ms &&
            lost >= VERY_SLOW_KERNEL_SHARE * step_ms);
}

/* `usual` is the usual time of one call for each row of the rank's kernel_group. */
static struct slow_rank judge_kernels(struct memory *memory, struct rank_means *rank, const double *usual)
{
    const struct kernel_group_table *groups = rank->profile->kernel_group;
    struct type_time *times = ALLOCATE(memory, struct type_time, groups->count);
    struct key_map types = {.memory = memory};
    for (row_id row = 0; row < groups->count; row++) {
        if (usual[row] <= 0 || groups->communicates[row])
            continue;
        struct type_time *time = &times[key_map_number(&types, groups->type[row])];
        double calls_a_step = (double)groups->calls[row] / rank->profile->step_account->count;
        time->type = groups->type[row];
        time->shapes = groups->shapes[row];
        time->calls += groups->calls[row];
        time->ms += groups->ms[row];
        time->usual_ms += calls_a_step * usual[row];
        time->least_ms += calls_a_step * groups->shortest_ms[row];
    }
    struct slow_rank slow = {.types = 0};
    for (const struct type_time *time = times; time < times + types.count; time++) {
        if (!is_slow(time, rank->total))
            continue;
        slow.types++;
        rank->slow_kernel_ms += time->ms - time->usual_ms;
        if (time->ms - time->usual_ms > slow.worst.ms - slow.worst.usual_ms)
            slow.worst = *time;
    }
    key_map_free(&types);
    memory_free(memory, times);
    return slow;
}

static void report_slow_kernels(struct diagnosis *diagnosis, const struct rank_means *rank,
                                const struct slow_rank *slow)
{
    const struct type_time *worst = &slow->worst;
    const char *name = name_account(diagnosis, rank);
    struct finding_row finding = finding_of(diagnosis, "slow_kernels", rank->slow_kernel_ms, rank, rank);
    finding.evidence = EVIDENCE_KERNELS;
    finding.kernel = worst->type;
    finding.title = SAY(diagnosis, "lost to slow kernels on %s", name);
    finding.text =
        SAY(diagnosis, "%s takes %.1f times as long on %s as on the others: %s%s against %s, over %" PRId64 " calls.%s",
            finding_text(diagnosis, worst->type), worst->ms / worst->usual_ms, name, name_ms(diagnosis, worst->ms),
            per_step(rank), name_ms(diagnosis, worst->usual_ms), worst->calls,
            slow->types > 1 ? PHRASE(diagnosis, " With it, %zu kernel types are slow there.", slow->types) : "");
    finding.next = SAY(diagnosis,
                       "Check the temperature and frequency of %s%s, and whether the slowness stays with that NPU when "
                       "the work is placed otherwise.%s",
                       name, rank->profile->account->devices[0] > 1 ? "" : "'s NPU",
                       has_shapes(diagnosis, worst->shapes)
                           ? ""
                           : " No shapes were recorded, so it may just have more work; level 1 tells.");
    finding_add(diagnosis->findings, finding);
}

void find_slow_kernels(struct diagnosis *diagnosis)
{
    struct memory *memory = diagnosis->job->memory;
    struct rank_means *ranks = diagnosis->ranks;
    size_t count = diagnosis->rank_count, rows = 0;
    if (count < 2)
        return;
    for (size_t i = 0; i < count; i++)
        rows += ranks[i].profile->kernel_group->count;
    struct samples samples = samples_for(memory, rows);
    for (size_t i = 0; i < count; i++) {
        const struct kernel_group_table *groups = ranks[i].profile->kernel_group;
        double steps = ranks[i].profile->step_account->count;
        for (row_id row = 0; row < groups->count; row++) {
            /* Without shapes, only an equal number of calls under a like load suggests equal work. */
            uint32_t work = has_shapes(diagnosis, groups->shapes[row])
                                ? groups->shapes[row]
                                : ~(2 * (uint32_t)(16 * (double)groups->calls[row] / steps) + ranks[i].is_underloaded);
            add_sample(&samples, key_of_pair(groups->type[row], work),
                       groups->ms[row] * steps / (double)MAX(groups->calls[row], 1));
        }
    }
    find_usual_values(&samples, 0);
    struct slow_rank *slow = ALLOCATE(memory, struct slow_rank, count);
    struct sort_item *order = ALLOCATE(memory, struct sort_item, count);
    for (size_t i = 0, first = 0; i < count; first += ranks[i++].profile->kernel_group->count) {
        slow[i] = judge_kernels(memory, &ranks[i], samples.usual + first);
        order[i] = (struct sort_item){~real_key(ranks[i].slow_kernel_ms), (row_id)i};
    }
    sort_items(memory, order, count);
    for (size_t i = 0; i < MIN(count, MOST_CULPRITS) && slow[order[i].row].types; i++)
        report_slow_kernels(diagnosis, &ranks[order[i].row], &slow[order[i].row]);
    samples_free(&samples);
    memory_free(memory, slow);
    memory_free(memory, order);
}

/* Sums the size classes of each directed link. */
static void measure_links(struct diagnosis *diagnosis, const struct samples *samples)
{
    struct key_map places = {.memory = diagnosis->job->memory};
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
            struct link_speed *link = &diagnosis->links[key_map_number(&places, key_of_pair(rank->rank, to))];
            *link = (struct link_speed){rank->rank,
                                        to,
                                        link->transfers ? link->link : uses->link[row],
                                        link->transfers + uses->transfers[row],
                                        link->mb + uses->mb[row],
                                        link->ms + uses->ms[row],
                                        link->usual_ms + usual,
                                        link->exposed_ms + uses->exposed_ms[row],
                                        rank};
        }
    }
    diagnosis->link_count = places.count;
    key_map_free(&places);
}

static bool is_slow_link(const struct diagnosis *diagnosis, const struct link_speed *link)
{
    bool is_local = link->link == LINK_HCCS || link->link == LINK_HCCS_SW || link->link == LINK_SIO;
    return link->usual_ms > 0 && link->ms >= (is_local ? SLOW_LINK : SLOW_NETWORK_LINK) * link->usual_ms &&
           link->ms - link->usual_ms >= SLOW_LINK_SHARE * diagnosis->step_ms;
}

static double exposed_loss(const struct link_speed *link)
{
    return MIN(link->ms - link->usual_ms, link->exposed_ms);
}

static void report_slow_link(struct diagnosis *diagnosis, const struct link_speed *link)
{
    bool is_slow_both_ways = false;
    for (const struct link_speed *back = diagnosis->links; back < diagnosis->links + diagnosis->link_count; back++)
        is_slow_both_ways |= back->from == link->to && back->to == link->from && is_slow_link(diagnosis, back);
    const char *kind = enumerator_name(HCCL_LINKS, link->link);
    const struct rank_means *sender = link->sender;
    struct finding_row finding = finding_of(diagnosis, "slow_link", exposed_loss(link), sender, sender);
    finding.rank = NO_INTEGER;
    finding.source = link->from;
    finding.destination = link->to;
    finding.title = SAY(diagnosis, "lost on the link between ranks %" PRId64 " and %" PRId64, link->from, link->to);
    finding.text =
        SAY(diagnosis,
            "The %s link from rank %" PRId64 " to rank %" PRId64 " moves %.1f GB/s where %.1f GB/s is usual, "
            "over %" PRId64 " transfers%s. That adds %s%s, of which %s is not hidden behind compute.",
            kind ? kind : "unnamed", link->from, link->to, link->mb / link->ms, link->mb / link->usual_ms,
            link->transfers, is_slow_both_ways ? ", and the way back is slow too" : "",
            name_ms(diagnosis, link->ms - link->usual_ms), per_step(sender), name_ms(diagnosis, finding.ms));
    finding.next = SAY(diagnosis,
                       "Run a bandwidth test between the NPUs of ranks %" PRId64 " and %" PRId64
                       ", and check that link's state and error counters.",
                       link->from, link->to);
    finding_add(diagnosis->findings, finding);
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
            add_sample(&samples, key_of_pair(uses->link[row], uses->size_class[row]),
                       uses->mb[row] > 0 ? uses->ms[row] / uses->mb[row] : 0);
    }
    find_usual_values(&samples, FEWEST_LINKS_FOR_MEDIAN);
    diagnosis->links = ALLOCATE(memory, struct link_speed, rows);
    measure_links(diagnosis, &samples);

    struct sort_item *slow = samples.items;
    for (row_id i = 0; i < diagnosis->link_count; i++)
        if (is_slow_link(diagnosis, &diagnosis->links[i]))
            slow[count++] = (struct sort_item){~real_key(exposed_loss(&diagnosis->links[i])), i};
    sort_items(memory, slow, count);
    struct key_map pairs = {.memory = memory};
    for (size_t i = 0; i < count && pairs.count < MOST_CULPRITS; i++) {
        const struct link_speed *link = &diagnosis->links[slow[i].row];
        size_t reported = pairs.count;
        if (key_map_number(&pairs, key_of_pair(MIN(link->from, link->to), MAX(link->from, link->to))) == reported)
            report_slow_link(diagnosis, link);
    }
    key_map_free(&pairs);
    samples_free(&samples);
}
