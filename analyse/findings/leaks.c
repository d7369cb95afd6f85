#include "analyse/findings/leaks.h"

#include "analyse/findings/phrases.h"
#include "analyse/model/memory_words.h"

#include <inttypes.h>

static double leaked_bytes(const struct job_rank *rank)
{
    double sum = 0;
    for (row_id leak = 0; leak < rank->profile.memory_leak->count; leak++)
        sum += (double)rank->profile.memory_leak->bytes_per_step[leak];
    return MIN(sum, (double)(INT64_MAX / 2));
}

/* NULL if none leaks. */
static const struct job_rank *worst_rank(const struct job *job)
{
    const struct job_rank *worst = NULL;
    for (const struct job_rank *rank = job->ranks; rank < job->ranks + job->rank_count; rank++)
        if (leaked_bytes(rank) > (worst ? leaked_bytes(worst) : 0))
            worst = rank;
    return worst;
}

static const char *name_leaker(const struct diagnosis *diagnosis, const struct job_rank *rank)
{
    return rank->rank == NO_RANK ? "The process" : format_text(diagnosis, "Rank %" PRId64, rank->rank);
}

const char *state_leak(const struct diagnosis *diagnosis)
{
    const struct job_rank *rank = worst_rank(diagnosis->job);
    if (!rank)
        return "";
    const struct memory_leak_table *leaks = rank->profile.memory_leak;
    struct memory *memory = diagnosis->job->memory;
    return format_text(
        diagnosis, " %s leaks %s of memory a step, %s %s.", name_leaker(diagnosis, rank),
        word_bytes(memory, (int64_t)leaked_bytes(rank)),
        leaks->count > 1 ? format_text(diagnosis, "from %u places such as", leaks->count) : "from",
        word_site(memory, finding_text(diagnosis, *leaks->operator), finding_text(diagnosis, *leaks->line)));
}

static string_id word_leak(const struct diagnosis *diagnosis, const struct job_rank *rank, uint32_t leakers)
{
    const struct memory_leak_table *leaks = rank->profile.memory_leak;
    struct memory *memory = diagnosis->job->memory;
    double bytes = leaked_bytes(rank);
    const char *site =
        word_site(memory, finding_text(diagnosis, *leaks->operator), finding_text(diagnosis, *leaks->line));
    return format_id(
        diagnosis,
        "%s leaks %s a step, which is %s in 1000 steps. In %u steps, %s allocates memory that stays alive.%s%s",
        name_leaker(diagnosis, rank), word_bytes(memory, (int64_t)bytes),
        word_bytes(memory, (int64_t)MIN(1000 * bytes, (double)(INT64_MAX / 2))), *leaks->steps, site,
        leaks->count > 1
            ? format_text(diagnosis, " That is the largest of %u places, with %s a step; npuanalyse memory lists them.",
                          leaks->count, word_bytes(memory, *leaks->bytes_per_step))
            : "",
        leakers > 1 ? format_text(diagnosis, " Of the %u ranks that leak, none leaks more.", leakers) : "");
}

void find_leak(struct diagnosis *diagnosis)
{
    const struct job *job = diagnosis->job;
    const struct job_rank *rank = worst_rank(job);
    if (!rank)
        return;
    uint32_t leakers = 0;
    for (size_t i = 0; i < job->rank_count; i++)
        leakers += job->ranks[i].profile.memory_leak->count > 0;
    const struct memory_leak_table *leaks = rank->profile.memory_leak;
    string_id next = format_id(diagnosis,
                               "Find what keeps that tensor, such as a list or a sum over steps, and keep .item() or a "
                               "copy on the host instead, or .detach() if it holds a graph.%s",
                               *leaks->line == NO_STRING ? " A capture with with_stack=True has the line." : "");
    finding_add(diagnosis->findings, (struct finding_row){.kind = FINDING_MEMORY_LEAK,
                                                          .rank = rank->rank == NO_RANK ? NO_INTEGER : rank->rank,
                                                          .source = NO_INTEGER,
                                                          .destination = NO_INTEGER,
                                                          .measured_on = NO_INDEX,
                                                          .subject = NO_INDEX,
                                                          .detail = (uint32_t)(rank - job->ranks),
                                                          .occurrences = *leaks->steps,
                                                          .affected = leakers,
                                                          .title = format_id(diagnosis, "a leak of memory"),
                                                          .text = word_leak(diagnosis, rank, leakers),
                                                          .next = next});
}

void rule_out_leaks(struct diagnosis *diagnosis)
{
    const struct job *job = diagnosis->job;
    int64_t peak = 0;
    bool is_sought = true;
    for (const struct job_rank *rank = job->ranks; rank < job->ranks + job->rank_count; rank++) {
        const struct memory_search_table *search = rank->profile.memory_search;
        is_sought &= search->count && *search->outcome == LEAKS_SOUGHT;
        if (rank->profile.memory_peak->count)
            peak = MAX(peak, *rank->profile.memory_peak->allocated);
    }
    if (peak && diagnosis->rank_count && !worst_rank(job))
        add_remark(&diagnosis->ruled_out, format_text(diagnosis, "peak memory %s allocated%s",
                                                      word_bytes(job->memory, peak), is_sought ? ", and no leak" : ""));
}
