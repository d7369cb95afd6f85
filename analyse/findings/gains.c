#include "analyse/findings/gains.h"

#include "analyse/model/sort.h"
#include "analyse/replay/replay.h"

/* So many ranks, evenly spread, are enough for a median. */
#define MOST_COMPARED 31

struct gains {
    struct job_graph *graph;
    struct change *causes;
    struct sort_item *owners; /* the finding of each cause, as the key */
    size_t count, cause_capacity, owner_capacity;
};

void prepare_gains(struct diagnosis *diagnosis)
{
    struct job_graph *graph = join_graphs(diagnosis->job, COUNTED_STEPS);
    diagnosis->gain_of_all_ms = NO_REAL;
    if (graph)
        diagnosis->path = find_critical_path(graph, NULL, 0);
    if (!diagnosis->path.is_reliable) {
        job_graph_free(graph);
        return;
    }
    diagnosis->gains = ALLOCATE(diagnosis->job->memory, struct gains, 1);
    diagnosis->gains->graph = graph;
}

void add_cause(struct diagnosis *diagnosis, row_id row, struct change change)
{
    struct memory *memory = diagnosis->job->memory;
    struct gains *gains = diagnosis->gains;
    if (!gains || !matches_any_work(gains->graph, &change))
        return;
    gains->causes = memory_grow(memory, gains->causes, &gains->cause_capacity, gains->count + 1, sizeof change);
    gains->owners = memory_grow(memory, gains->owners, &gains->owner_capacity, gains->count + 1, sizeof *gains->owners);
    gains->owners[gains->count] = (struct sort_item){row, (row_id)gains->count};
    gains->causes[gains->count++] = change;
}

/* Launches are compared as a whole, since one has a label of its own only where it is slow. */
static uint64_t host_key(const struct work_label_row *work)
{
    return work->kind == WORK_LAUNCH ? 0 : hash_mix(key_of_pair(work->name, work->place), work->function);
}

static bool is_compared(const struct work_label_row *work)
{
    return work->kind == WORK_HOST || work->kind == WORK_LAUNCH;
}

static bool is_at_stall(const struct rank_means *rank, row_id stall, const struct work_label_row *work)
{
    string_id place = stall == NO_ROW ? NO_STRING : rank->profile->idle_location->place[stall];
    return place != NO_STRING && (work->name == place || work->place == place || work->function == place);
}

/* A row of times for each of the late rank's places: its own first, then those of the compared ranks. */
struct host_times {
    struct key_map places;
    double (*ms)[MOST_COMPARED + 1];
    size_t columns;
};

static void add_column(struct host_times *times, struct label_range labels)
{
    for (const struct job_label *label = labels.items; label < labels.items + labels.count; label++) {
        if (!is_compared(&label->work))
            continue;
        uint64_t key = host_key(&label->work);
        uint32_t place = times->columns ? key_map_get(&times->places, key) : key_map_number(&times->places, key);
        if (place != KEY_ABSENT)
            times->ms[place][times->columns] += label->work.ms;
    }
    times->columns++;
}

void add_slow_host_causes(struct diagnosis *diagnosis, row_id row, const struct rank_means *rank,
                          struct comparable_ranks others, row_id stall)
{
    if (!diagnosis->gains)
        return;
    struct memory *memory = diagnosis->job->memory;
    const struct job_graph *graph = diagnosis->gains->graph;
    struct label_range own = labels_of_rank(graph, rank->member);
    struct host_times times = {{.memory = memory}, .ms = memory_alloc(memory, own.count, sizeof *times.ms)};
    add_column(&times, own);
    for (size_t i = 0; i < others.count; i += (others.count + MOST_COMPARED - 1) / MOST_COMPARED) {
        struct label_range labels = labels_of_rank(graph, others.items[i]->member);
        if (others.items[i] != rank && labels.count)
            add_column(&times, labels);
    }
    double *factors = ALLOCATE(memory, double, own.count);
    size_t factor_count = 0;
    for (row_id i = 0; times.columns > 1 && i < own.count; i++) {
        const struct work_label_row *work = &own.items[i].work;
        if (!is_compared(work))
            continue;
        /* Other stages of a pipeline run other code, so what they lack is not an excess by that alone. */
        const double *ms = times.ms[key_map_get(&times.places, host_key(work))];
        double values[MOST_COMPARED + 1];
        size_t count = 0;
        for (size_t column = 0; column < times.columns; column++)
            if (ms[column] > 0 || others.do_same_work || is_at_stall(rank, stall, work))
                values[count++] = ms[column];
        double usual = count ? lower_median(memory, values, count) : 0;
        factors[factor_count++] = usual < *ms ? usual / *ms : 1;
        if (usual < *ms)
            add_cause(diagnosis, row,
                      (struct change){.factor = usual / *ms, .has_label = true, .label = own.first + i});
    }
    /* Garbage collection strikes each rank in turn, so it is only as much slower as the host is all over. */
    if (factor_count)
        add_cause(diagnosis, row,
                  (struct change){1U << WORK_GC, .factor = lower_median(memory, factors, factor_count),
                                  .rank = rank->member});
    memory_free(memory, factors);
    key_map_free(&times.places);
    memory_free(memory, times.ms);
}

static double gain_of(const struct diagnosis *diagnosis, const struct change *changes, size_t count)
{
    return MAX(diagnosis->path.replayed_ms - replay(diagnosis->gains->graph, changes, count), 0);
}

/*
 * A kernel at the chip's limit gains nothing from advice that only brings it nearer to that limit, so of two such
 * savings only the larger stays. The other becomes a change by the factor 1.
 */
static void drop_nested_savings(const struct diagnosis *diagnosis, struct change *changes)
{
    const struct job *job = diagnosis->job;
    const struct gains *gains = diagnosis->gains;
    const uint8_t *kinds = diagnosis->findings->kind;
    struct change **to_limit = ALLOCATE(job->memory, struct change *, job->rank_count);
    for (size_t i = 0; i < gains->count; i++)
        if (kinds[gains->owners[i].key] == FINDING_KERNEL_BOUND)
            to_limit[changes[i].rank - job->ranks] = &changes[i];
    for (size_t i = 0; i < gains->count; i++) {
        struct change *limit = is_advice(kinds[gains->owners[i].key]) ? to_limit[changes[i].rank - job->ranks] : NULL;
        if (!limit || limit->name != changes[i].name)
            continue;
        struct change *smaller = limit->saved_ms < changes[i].saved_ms ? limit : &changes[i];
        smaller->saved_ms = 0;
        smaller->factor = 1;
    }
    memory_free(job->memory, to_limit);
}

void replay_gains(struct diagnosis *diagnosis)
{
    struct memory *memory = diagnosis->job->memory;
    struct finding_table *findings = diagnosis->findings;
    struct gains *gains = diagnosis->gains;
    if (!gains)
        return;
    sort_items(memory, gains->owners, gains->count);
    struct change *changes = ALLOCATE(memory, struct change, gains->count);
    for (size_t i = 0; i < gains->count; i++)
        changes[i] = gains->causes[gains->owners[i].row];
    for (size_t first = 0, end; first < gains->count; first = end) {
        end = end_of_key(gains->owners, gains->count, first);
        row_id row = (row_id)gains->owners[first].key;
        double gain = gain_of(diagnosis, changes + first, end - first);
        /* Idle time of unknown cause keeps its length in a replay, although it may be this finding's doing. */
        findings->gain_ms[row] = diagnosis->path.lacks_launches ? MAX(gain, findings->gain_ms[row]) : gain;
        findings->gain_basis[row] =
            gives_only_bounds(&diagnosis->path) || is_ceiling(findings->kind[row]) ? GAIN_BOUND : GAIN_REPLAYED;
        findings->has_causes[row] = true;
    }
    drop_nested_savings(diagnosis, changes);
    if (gains->count && !diagnosis->path.lacks_launches)
        diagnosis->gain_of_all_ms = gain_of(diagnosis, changes, gains->count);
    job_graph_free(gains->graph);
    const void *blocks[] = {changes, gains->causes, gains->owners, gains};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        memory_free(memory, blocks[i]);
    diagnosis->gains = NULL;
}
