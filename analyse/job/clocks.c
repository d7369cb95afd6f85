/*
 * A collective ends at about the same time on all its ranks, so the difference of its ends on two hosts is that of
 * their clocks. Each pair of hosts gets a line through its samples, and each host follows the surest chain of pairs.
 *
 * If host B's ends lie 5.0, 5.1 and 90 ms after A's, B is 5.1 ms ahead: the median passes over the wrong match. With
 * enough samples, the medians of the earlier and the later half also give a drift. If C shares collectives only with B,
 * and is 2 ms ahead of it, it is 7.1 ms ahead of A.
 */
#include "analyse/job/jobs.h"
#include "analyse/model/sort.h"

#include <stdlib.h>

#define LEAST_SAMPLES_FOR_DRIFT 16
/* A drift counts if it explains this many times what remains unexplained, and a clock could have it. */
#define DRIFT_SIGNIFICANCE 4
#define MOST_DRIFT 2e-3
/* Even samples that agree are no surer than this. */
#define LEAST_SPREAD_NS 10000

/* How far the second host is ahead of the first, whose clock gives the origin. */
struct pair {
    uint32_t hosts[2];
    struct job_host line;
    double doubt;
};

struct point {
    int64_t time, lead;
};

static int compare_values(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

static int64_t median(int64_t *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_values);
    return values[(count - 1) / 2] + (values[count / 2] - values[(count - 1) / 2]) / 2;
}

static int64_t lead_at(const struct job_host *line, int64_t time)
{
    return time - corrected_time(line, time);
}

/* The line of this slope through points that are in order of time. */
static struct job_host line_through(const struct point *points, size_t count, double drift, int64_t *scrap)
{
    struct job_host line = {.origin = points[count / 2].time, .drift = drift};
    for (size_t i = 0; i < count; i++)
        scrap[i] = points[i].lead - lead_at(&line, points[i].time);
    line.offset = median(scrap, count);
    for (size_t i = 0; i < count; i++)
        scrap[i] = llabs(points[i].lead - lead_at(&line, points[i].time));
    line.residual = median(scrap, count);
    return line;
}

static struct job_host fit_line(const struct point *points, size_t count, int64_t *scrap)
{
    struct job_host level = line_through(points, count, 0, scrap);
    if (count < LEAST_SAMPLES_FOR_DRIFT)
        return level;
    struct job_host early = line_through(points, count / 2, 0, scrap);
    struct job_host late = line_through(points + count / 2, count - count / 2, 0, scrap);
    double gain = (double)late.offset - (double)early.offset, drift = gain / (double)MAX(late.origin - early.origin, 1);
    if (fabs(drift) > MOST_DRIFT)
        return level;
    struct job_host sloped = line_through(points, count, drift, scrap);
    return fabs(gain) > DRIFT_SIGNIFICANCE * (double)MAX(sloped.residual, LEAST_SPREAD_NS) ? sloped : level;
}

static struct pair *fit_pairs(struct memory *memory, const struct clock_sample *samples, size_t count,
                              size_t *pair_count)
{
    struct sort_item *items = ALLOCATE(memory, struct sort_item, count);
    for (size_t i = 0; i < count; i++)
        items[i] =
            (struct sort_item){signed_key(samples[i].ends[samples[i].hosts[0] > samples[i].hosts[1]]), (row_id)i};
    sort_items(memory, items, count);
    for (size_t i = 0; i < count; i++) {
        const uint32_t *hosts = samples[items[i].row].hosts;
        items[i].key = key_of_pair(MIN(hosts[0], hosts[1]), MAX(hosts[0], hosts[1]));
    }
    sort_items(memory, items, count);

    struct point *points = ALLOCATE(memory, struct point, count);
    int64_t *scrap = ALLOCATE(memory, int64_t, count);
    struct pair *pairs = NULL;
    for (size_t first = 0, end, capacity = 0; first < count; first = end) {
        end = end_of_key(items, count, first);
        for (size_t i = first; i < end; i++) {
            const struct clock_sample *sample = &samples[items[i].row];
            bool lower = sample->hosts[0] > sample->hosts[1];
            points[i - first] = (struct point){sample->ends[lower], sample->ends[!lower] - sample->ends[lower]};
        }
        struct job_host line = fit_line(points, end - first, scrap);
        pairs = memory_grow(memory, pairs, &capacity, *pair_count + 1, sizeof *pairs);
        pairs[(*pair_count)++] = (struct pair){{(uint32_t)(items[first].key >> 32), (uint32_t)items[first].key},
                                               line,
                                               (double)(line.residual + LEAST_SPREAD_NS) / sqrt((double)(end - first))};
    }
    memory_free(memory, scrap);
    memory_free(memory, points);
    memory_free(memory, items);
    return pairs;
}

/* The chain of pairs that leads to a host from the first one that can reach it. */
struct chain {
    uint32_t root;
    double doubt;
};

/* Sets the clock of one host of the pair by the other's, if that gives it a better chain. */
static bool follow(struct job *job, struct chain *chains, const struct pair *pair, bool to)
{
    const struct chain *known = &chains[pair->hosts[!to]];
    struct chain *chain = &chains[pair->hosts[to]], offered = {known->root, known->doubt + pair->doubt};
    if (offered.root > chain->root || (offered.root == chain->root && offered.doubt >= chain->doubt))
        return false;
    *chain = offered;
    const struct job_host *from = &job->hosts[pair->hosts[!to]];
    struct job_host *host = &job->hosts[pair->hosts[to]];
    int64_t origins[] = {pair->line.origin, pair->line.origin + pair->line.offset};
    host->origin = origins[to];
    host->offset = origins[to] - corrected_time(from, origins[!to]);
    host->drift = from->drift + (to ? pair->line.drift : -pair->line.drift);
    return true;
}

static void measure_residuals(struct job *job, const struct clock_sample *samples, size_t count)
{
    struct sort_item *items = ALLOCATE(job->memory, struct sort_item, 2 * count);
    int64_t *distances = ALLOCATE(job->memory, int64_t, count);
    for (size_t i = 0; i < 2 * count; i++)
        items[i] = (struct sort_item){samples[i / 2].hosts[i % 2], (row_id)(i / 2)};
    sort_items(job->memory, items, 2 * count);
    for (size_t first = 0, end; first < 2 * count; first = end) {
        end = end_of_key(items, 2 * count, first);
        for (size_t i = first; i < end; i++) {
            const struct clock_sample *sample = &samples[items[i].row];
            distances[i - first] = llabs(corrected_time(&job->hosts[sample->hosts[0]], sample->ends[0]) -
                                         corrected_time(&job->hosts[sample->hosts[1]], sample->ends[1]));
        }
        job->hosts[items[first].key].samples = end - first;
        job->hosts[items[first].key].residual = median(distances, end - first);
    }
    memory_free(job->memory, distances);
    memory_free(job->memory, items);
}

void fit_clocks(struct job *job, const struct clock_sample *samples, size_t count)
{
    size_t pair_count = 0;
    struct pair *pairs = fit_pairs(job->memory, samples, count, &pair_count);
    struct chain *chains = ALLOCATE(job->memory, struct chain, job->host_count);
    for (uint32_t host = 0; host < job->host_count; host++) {
        const struct job_host *known = &job->hosts[host];
        job->hosts[host] = (struct job_host){.name = known->name, .uid = known->uid, .label = known->label};
        chains[host].root = host;
    }
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t i = 0; i < 2 * pair_count; i++)
            has_changed |= follow(job, chains, &pairs[i / 2], i % 2);
    }
    for (size_t host = 0; host < job->host_count; host++)
        job->hosts[host].is_tied = !chains[host].root;
    measure_residuals(job, samples, count);
    memory_free(job->memory, chains);
    memory_free(job->memory, pairs);
}
