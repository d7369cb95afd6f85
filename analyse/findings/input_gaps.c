#include "analyse/findings/input_gaps.h"

#include "analyse/findings/finder.h"
#include "analyse/findings/phrases.h"
#include "analyse/model/memory_words.h"

#include <ctype.h>
#include <inttypes.h>

/* A sentence is said of the ranks that have all of `when` and none of `unless`. */
static const struct gap_words {
    unsigned when, unless;
    const char *text;
} GAPS[] = {
    {GAP_SOME_TASKS, GAP_SOME_KERNELS,
     "the list of kernels is only an excerpt, so the figures are those of the export's summary tables."},
    {GAP_SOME_KERNELS, 0,
     "the list of kernels is only an excerpt: the steps are those of step_trace_time.csv, and the kernels by type only "
     "those of the excerpt."},
    {GAP_LENGTH | GAP_KERNELS, 0,
     "there are only collectives, so nothing shows compute, idle time or what a collective waited for; add "
     "kernel_details.csv or trace_view.json."},
    {GAP_LENGTH, GAP_KERNELS,
     "there are only totals of kernels, so nothing shows steps, idle time, communication or the host; add "
     "kernel_details.csv or op_summary with its start times, or the trace."},
    {GAP_PARTS, GAP_LENGTH,
     "only the length of each step is given, so nothing shows its idle time, communication or the host; add op_summary "
     "or the trace."},
    {GAP_TIMELINE, GAP_PARTS,
     "the steps are the vendor's sums, in which copies count as idle time and waits for peers as communication; add "
     "trace_view.json to see their causes."},
    {GAP_TRACE | GAP_COPIES, GAP_TIMELINE,
     "a kernel table has no launches, copies or peers: copies count as idle time, and nothing shows its cause; add "
     "trace_view.json or msprof_*.json."},
    {GAP_TRACE, GAP_TIMELINE | GAP_COPIES,
     "tables of tasks have no launches or peers, so nothing shows the cause of idle time; add trace_view.json or "
     "msprof_*.json."},
    {GAP_TRANSFER_TIMES, 0,
     "links are known only by the sums in communication_matrix.json, which show neither when data moved nor whom a "
     "collective waited for."},
    {GAP_TRANSFER_SIZES, GAP_TRANSFER_TIMES,
     "links are not judged, since their speed depends on the sizes of the transfers; add the communication.json that "
     "belongs to communication_matrix.json."},
    {GAP_TRANSFER_SIZES | GAP_TRANSFER_TIMES, 0,
     "some traffic is left out, as communication.json and communication_matrix.json disagree on it."},
};

/* As of the memory tables alone. It is a caution, since there is no other answer to show. */
static void state_lack_of_work(struct diagnosis *diagnosis)
{
    const struct profile *profile = &diagnosis->job->ranks->profile;
    if (!profile->account->count || !profile->account->gaps[0] || profile->account->device[0] != NO_ID ||
        profile->account->filter[0] != NO_STRING)
        return;
    const struct memory_peak_table *peaks = profile->memory_peak;
    if (peaks->count && *peaks->allocated > 0)
        add_remark(&diagnosis->cautions,
                   format_text(diagnosis, "At most %s were allocated, which npuanalyse memory breaks down.",
                               word_bytes(diagnosis->job->memory, *peaks->allocated)));
    add_remark(&diagnosis->cautions, "These files show no work; add kernel_details.csv, op_summary or the trace.");
}

static void state_unjudged_links(struct diagnosis *diagnosis)
{
    const struct link_speed *slowest = NULL;
    for (const struct link_speed *link = diagnosis->links; link < diagnosis->links + diagnosis->link_count; link++)
        if (is_unjudged(link) && (!slowest || link->mb / link->ms < slowest->mb / slowest->ms))
            slowest = link;
    if (slowest)
        add_remark(&diagnosis->limits,
                   format_text(diagnosis,
                               "A link with no like one to compare with is not judged, such as that from rank %" PRId64
                               " to rank %" PRId64 " at %.1f GB/s.",
                               slowest->from, slowest->to, slowest->mb / slowest->ms));
}

void state_input_gaps(struct diagnosis *diagnosis)
{
    if (!diagnosis->rank_count)
        state_lack_of_work(diagnosis);
    int64_t *ranks = ALLOCATE(diagnosis->job->memory, int64_t, diagnosis->rank_count);
    for (const struct gap_words *words = GAPS; words < GAPS + COUNT_OF(GAPS); words++) {
        size_t count = 0;
        for (const struct rank_means *rank = diagnosis->ranks; rank < diagnosis->ranks + diagnosis->rank_count; rank++)
            if (rank->is_main && (rank->gaps & (words->when | words->unless)) == words->when)
                ranks[count++] = rank->rank;
        if (count)
            add_remark(&diagnosis->limits,
                       count == diagnosis->job->rank_count
                           ? format_text(diagnosis, "%c%s", toupper((unsigned char)*words->text), words->text + 1)
                           : format_text(diagnosis, "For %s, %s", format_numbered(diagnosis, "rank", ranks, count),
                                         words->text));
    }
    memory_free(diagnosis->job->memory, ranks);
    state_unjudged_links(diagnosis);
    const struct rank_means *first = diagnosis->ranks;
    if (diagnosis->rank_count && first->gaps && first->rank == NO_RANK && rank_rows(first->member, TABLE_collective))
        add_remark(&diagnosis->limits, "No file tells the rank, so it is compared with no other; add "
                                       "profiler_info_<rank>.json, or name the folder or file as in rank_3.");
}

const char *verdict_without_parts(const struct diagnosis *diagnosis, const struct rank_means *rank)
{
    const struct kernel_type_table *types = rank->profile->kernel_type;
    const struct kernel_group_table *groups = rank->profile->kernel_group;
    struct kernel_type_row all = kernel_types_from(rank, 0);
    const char *where =
        diagnosis->rank_count > 1 ? format_text(diagnosis, " on %s", name_account(diagnosis, rank)) : "";
    const char *lead =
        rank->gaps & GAP_LENGTH
            ? format_text(diagnosis, "%s took %s in all%s",
                          format_count(diagnosis, all.calls, rank->gaps & GAP_KERNELS ? "collective" : "kernel"),
                          format_ms(diagnosis, all.ms), where)
            : format_text(diagnosis, "A step takes %s%s", format_ms(diagnosis, rank->total), where);
    if (!(all.ms > 0))
        return format_text(diagnosis, "%s.", lead);
    return format_text(
        diagnosis, "%s%s. %.0f%% of that is %s%s.", lead,
        rank->gaps & GAP_LENGTH ? "" : format_text(diagnosis, ", and its kernels %s", format_ms(diagnosis, all.ms)),
        100 * types->ms[0] / all.ms, finding_text(diagnosis, types->type[0]),
        groups->count && groups->communicates[0]
            ? ", which has a collective inside, so its time includes any wait for other ranks"
            : "");
}
