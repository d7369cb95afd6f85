#include "analyse/findings/wording.h"

#include "analyse/findings/advice.h"
#include "analyse/findings/finder.h"
#include "analyse/findings/phrases.h"
#include "analyse/model/chip_words.h"
#include "analyse/model/sort.h"

#include <ctype.h>
#include <inttypes.h>

#define LOCATIONS_NAMED 4
/* An operator that has this share of its line's idle time is named alone. */
#define MAIN_OPERATOR_SHARE 0.8
/* Queued kernels follow each other within about 1 µs. From this many on, something runs between them. */
#define LONG_QUEUED_GAP_US 10

/* One finding while it is worded. */
struct draft {
    const struct diagnosis *diagnosis;
    const struct finding_table *findings;
    row_id row;
    const struct rank_means *subject, *hurt; /* the first may be NULL, and both are for a server's finding */
    const char *title, *text, *next;
};

#define FIGURE(column) (draft->findings->column[draft->row])
#define TEXT(...) format_text(draft->diagnosis, __VA_ARGS__)
#define STRING(id) finding_text(draft->diagnosis, id)
#define MS(ms) format_ms(draft->diagnosis, ms)
#define MS_A_STEP(ms) format_ms_a_step(draft->diagnosis, draft->hurt, ms)
#define NAME(rank) name_account(draft->diagnosis, rank)

static const char *capitalised(const struct draft *draft, const char *text)
{
    return TEXT("%c%s", toupper((unsigned char)*text), text + 1);
}

/* Such as " in 2 of 3 steps"; nothing without step marks. */
static const char *in_steps(const struct draft *draft, const struct rank_means *rank)
{
    row_id steps = rank->profile->step_account->count;
    if (!rank->profile->account->has_marks[0])
        return "";
    return steps == 1 ? " in this step" : TEXT(" in %" PRId64 " of %u steps", FIGURE(occurrences), steps);
}

/* A row of the subject's idle_location, with its operator. */
static const char *name_location(const struct draft *draft, row_id row)
{
    const struct idle_location_table *locations = draft->subject->profile->idle_location;
    string_id name = locations->place[row], op = locations->op[row];
    if (locations->stage[row] != STAGE_HOST || !strchr(STRING(name), ':') || name == locations->function[row] ||
        name == op)
        return STRING(name);
    return TEXT("%s%.*s%s at %s", starts_with(STRING(op), "before ") ? "the code " : "", (int)strcspn(STRING(op), "#"),
                STRING(op), locations->op_ms[row] < MAIN_OPERATOR_SHARE * locations->ms[row] ? " and others" : "",
                STRING(name));
}

/* Late ranks. */

/* A sentence on where the host of the rank that waits meets this wait, with a space in front; or nothing. */
static const char *wait_on_the_host(const struct draft *draft)
{
    const struct wait_site_table *sites = draft->hurt->profile->wait_site;
    double wait = FIGURE(ms) - FIGURE(prolonged_ms);
    if (!sites->count || sites->ms[0] < wait / 2 || wait < draft->hurt->parts[PART_PEER_WAIT] / 2)
        return "";
    return TEXT(" The %s that %s spends in %s%s%s are this same wait, seen from the host.", MS(sites->ms[0]),
                NAME(draft->hurt), STRING(sites->op[0]), sites->source[0] == NO_STRING ? "" : " at ",
                STRING(sites->source[0]));
}

static const char *who_waits(const struct draft *draft)
{
    if (draft->hurt == draft->subject)
        return "The others hardly wait for that: they are busy, or wait for something else.";
    const char *spread = FIGURE(affected) > 1 ? TEXT(" In all, %u ranks wait for it.", FIGURE(affected)) : "";
    if (FIGURE(affected_indirectly))
        spread = TEXT(" %s wait%s for it directly, and %u more through other groups.",
                      format_count(draft->diagnosis, FIGURE(affected), "rank"), FIGURE(affected) == 1 ? "s" : "",
                      FIGURE(affected_indirectly));
    return TEXT("%s waits %s for it%s.%s%s", capitalised(draft, NAME(draft->hurt)), MS_A_STEP(FIGURE(ms)),
                FIGURE(prolonged_ms) > 0 ? TEXT(", %s of that while data moves", MS(FIGURE(prolonged_ms))) : "", spread,
                wait_on_the_host(draft));
}

static void word_stall(struct draft *draft)
{
    const struct profile *profile = draft->subject->profile;
    const struct idle_location_table *locations = profile->idle_location;
    row_id row = FIGURE(detail);
    string_id function = locations->function[row];
    bool has_function = function != NO_STRING && function != locations->place[row];
    bool is_host = locations->stage[row] == STAGE_HOST;
    const char *location = name_location(draft, row), *innermost = has_function ? STRING(function) : location;
    draft->text =
        TEXT("%s is late%s: its device idles %s in %s%s, against %s on comparable ranks.",
             capitalised(draft, NAME(draft->subject)), in_steps(draft, draft->subject), MS_A_STEP(FIGURE(found_ms)),
             innermost, has_function ? TEXT(", by way of %s", location) : "", MS(FIGURE(usual_ms)));
    if (!is_host || profile->account->has_operators[0])
        draft->next = TEXT("Find out why %s takes longer on %s%s.", innermost, NAME(draft->subject),
                           !is_host || profile->account->has_stacks[0] || function != NO_STRING
                               ? ""
                               : "; a capture with stacks gives the line");
}

static void word_late_profiled_rank(struct draft *draft)
{
    const char *name = NAME(draft->subject);
    bool computes = FIGURE(evidence) == EVIDENCE_KERNELS;
    draft->title = TEXT("spent waiting for %s", name);
    draft->next =
        computes
            ? TEXT("Compare the shapes and counts of %s's kernels with another rank's, and even out the work.", name)
            : TEXT("Collect again with the CPU activity and stacks, to see what %s's host does then.", name);
    if (FIGURE(detail) == NO_ROW)
        draft->text = TEXT("%s is late: %s %s longer than comparable ranks.", capitalised(draft, name),
                           computes ? "it computes" : "its device idles", MS_A_STEP(FIGURE(found_ms)));
    else
        word_stall(draft);
    draft->text = TEXT("%s %s", draft->text, who_waits(draft));
}

static const char *name_awaited_peer(const struct draft *draft)
{
    const struct peer_wait_table *waits = draft->hurt->profile->peer_wait;
    row_id row = FIGURE(detail);
    int64_t rank =
        peer_rank(draft->diagnosis, draft->hurt, waits->group_hash[row], waits->member[row], waits->rank[row]);
    return rank != NO_RANK ? TEXT("rank %" PRId64, rank)
                           : TEXT("member %u of group %s", waits->member[row], STRING(waits->group_hash[row]));
}

/* Sets the advice too. */
static const char *explain_absence(struct draft *draft, const char *peer)
{
    switch (FIGURE(absence)) {
    case PEER_UNSELECTED:
        draft->next = "Run again without --ranks.";
        return TEXT("--ranks leaves %s out", peer);
    case PEER_UNUSABLE:
        draft->next = TEXT("Copy or collect the capture of %s again.", peer);
        return TEXT("the capture of %s has no step that can be used", peer);
    default:
        draft->next = TEXT("Add the capture of %s, or collect 5 or more steps on all ranks.", peer);
        return TEXT("there is no data of %s", peer);
    }
}

static void word_late_rank(struct draft *draft)
{
    if (draft->subject) {
        word_late_profiled_rank(draft);
        return;
    }
    const struct peer_wait_table *waits = draft->hurt->profile->peer_wait;
    const char *peer = name_awaited_peer(draft);
    draft->title = TEXT("spent waiting for %s", peer);
    draft->text = TEXT("%s is the last to arrive%s: %s waits %s for it, longest in %s (%s).%s The cause is "
                       "unknown, as %s.%s",
                       capitalised(draft, peer), in_steps(draft, draft->hurt), NAME(draft->hurt), MS_A_STEP(FIGURE(ms)),
                       STRING(waits->longest_in[FIGURE(detail)]), MS(waits->longest_ms[FIGURE(detail)]),
                       FIGURE(affected) > 1 ? TEXT(" %u ranks wait for it.", FIGURE(affected)) : "",
                       explain_absence(draft, peer), wait_on_the_host(draft));
}

static void word_untraced_wait(struct draft *draft)
{
    const char *peer = name_awaited_peer(draft);
    draft->title = "spent waiting for ranks that this data does not show";
    draft->text =
        TEXT("%s waits %s for %s, which may only pass on a delay from another of its groups. Where the delay "
             "begins cannot be told, as %s.",
             capitalised(draft, NAME(draft->hurt)), MS_A_STEP(FIGURE(ms)), peer, explain_absence(draft, peer));
}

static void word_late_start(struct draft *draft)
{
    draft->title = TEXT("spent waiting for %s to begin", NAME(draft->subject));
    draft->text =
        TEXT("%s begins %s after %s, which waits for it meanwhile. Its profiler may have started late, so this "
             "need not happen in other steps. By itself it takes %s.",
             capitalised(draft, NAME(draft->subject)), MS(FIGURE(ms)), NAME(draft->hurt), MS(draft->subject->total));
    draft->next = "Collect 5 or more marked steps, so that the first can be left out.";
}

/* Ranks and links that differ from the others. */

static void word_slow_kernels(struct draft *draft)
{
    const char *name = NAME(draft->subject);
    draft->title = TEXT("lost to slow kernels on %s", name);
    draft->text =
        TEXT("%s takes %.1f times as long on %s as on the others: %s against %s, over %s.%s", STRING(FIGURE(kernel)),
             FIGURE(found_ms) / FIGURE(usual_ms), name, MS_A_STEP(FIGURE(found_ms)), MS(FIGURE(usual_ms)),
             format_count(draft->diagnosis, FIGURE(occurrences), "call"),
             FIGURE(affected) > 1 ? TEXT(" In all, %u types of kernel are slow there.", FIGURE(affected)) : "");
    draft->next =
        TEXT("Check the temperature and frequency of %s%s, and whether the slowness stays with that device when "
             "the work is placed otherwise.%s",
             name, draft->subject->profile->account->devices[0] > 1 ? "" : "'s device",
             has_shapes(draft->diagnosis, costliest_shapes(draft->subject, FIGURE(kernel)))
                 ? ""
                 : TEXT(" No shapes were recorded, so it may just have more work; %s tells.",
                        is_gpu(draft->subject) ? "record_shapes=True" : "level 1"));
}

static void word_slow_link(struct draft *draft)
{
    const struct diagnosis *diagnosis = draft->diagnosis;
    const struct link_speed *link = &diagnosis->links[FIGURE(detail)];
    bool is_slow_both_ways = false;
    for (const struct link_speed *back = diagnosis->links; back < diagnosis->links + diagnosis->link_count; back++)
        is_slow_both_ways |= back->from == link->to && back->to == link->from && back->is_slow;
    const char *kind = enumerator_name(HCCL_LINKS, link->link),
               *ends = TEXT("ranks %" PRId64 " and %" PRId64, link->from, link->to);
    draft->title = TEXT("lost on the link between %s", ends);
    draft->text = TEXT(
        "The %s link from rank %" PRId64 " to rank %" PRId64 " moves %.1f GB/s where %.1f GB/s is usual, over %s%s. "
        "That adds %s, of which %s%s is not hidden behind compute.",
        kind ? kind : "unnamed", link->from, link->to, link->mb / FIGURE(found_ms), link->mb / FIGURE(usual_ms),
        format_count(diagnosis, FIGURE(occurrences), "transfer"),
        is_slow_both_ways ? ", and the way back is slow too" : "", MS_A_STEP(FIGURE(found_ms) - FIGURE(usual_ms)),
        link->sender->gaps & GAP_TRANSFER_TIMES ? "at most " : "", MS(FIGURE(ms)));
    draft->next =
        TEXT("Run a bandwidth test between the NPUs of %s, and check that link's state and error counters.", ends);
}

static void word_uneven_load(struct draft *draft)
{
    const struct diagnosis *diagnosis = draft->diagnosis;
    int64_t *ranks = ALLOCATE(diagnosis->job->memory, int64_t, diagnosis->rank_count);
    size_t count = 0;
    for (const struct rank_means *rank = diagnosis->ranks; rank < diagnosis->ranks + diagnosis->rank_count; rank++)
        if (rank->is_underloaded && rank->stage_of_pipeline == draft->subject->stage_of_pipeline)
            ranks[count++] = rank->rank;
    draft->title = "lost to uneven load";
    draft->text =
        TEXT("%s %s little work: %s computes %s, against %s on %s. Ranks with little and with much work are not "
             "compared with each other.",
             format_numbered(diagnosis, "Rank", ranks, count), count > 1 ? "have" : "has", NAME(draft->subject),
             MS_A_STEP(FIGURE(found_ms)), MS(FIGURE(usual_ms)), NAME(&diagnosis->ranks[FIGURE(detail)]));
    draft->next = "Spread the requests or samples evenly, or capture while all ranks are loaded.";
    memory_free(diagnosis->job->memory, ranks);
}

/* Costs that name no culprit. Each of these functions ends the sentence that its entry in COSTS begins. */

/* A decode has remedies of its own, for the time between its passes and for that within them. */
static void detail_host_bound_decode(struct draft *draft)
{
    const struct slowdown_table *slowdowns = draft->subject->profile->slowdown;
    for (row_id row = 0; row < slowdowns->count; row++) {
        if (slowdowns->kind[row] != SLOWDOWN_BETWEEN_PASSES)
            continue;
        double between = slowdowns->ms[row], within = MAX(draft->subject->parts[PART_IDLE] - between, 0);
        draft->text = TEXT("%s Of all idle time in a decode, %s lies between the passes and %s within the layers; %s.",
                           draft->text, MS(between), MS(within), STRING(slowdowns->detail[row]));
        draft->next = between > within
                          ? "Schedule and prepare the next batch while the device runs this one (vLLM: "
                            "--async-scheduling; SGLang: the overlap scheduler), or decode more requests at once."
                          : "Run decodes as one graph (vLLM: no --enforce-eager, and cudagraph_mode FULL_DECODE_ONLY), "
                            "or decode more requests at once.";
    }
}

static void detail_host_bound(struct draft *draft)
{
    const struct idle_location_table *locations = draft->subject->profile->idle_location;
    const struct account_table *account = draft->subject->profile->account;
    const double *stages = draft->subject->stages;
    double rest = FIGURE(ms), least = rest / 100;
    for (row_id row = 0, named = 0; row < locations->count && named < LOCATIONS_NAMED && locations->ms[row] >= least;
         row++) {
        if (!(HOST_STAGES >> locations->stage[row] & 1))
            continue;
        draft->text =
            TEXT("%s%s %s in %s", draft->text, named++ ? "," : ":", MS(locations->ms[row]), name_location(draft, row));
        rest -= locations->ms[row];
    }
    draft->text =
        TEXT("%s%s.%s", draft->text, rest >= least ? TEXT(", %s elsewhere", MS(rest)) : "",
             account->has_operators[0]              ? ""
             : account->losses[0] & LOSS_HOST_CAUSE ? " The records of what the host did then are damaged."
                                                    : " No operators were recorded, so what the host did is unknown.");
    if (stages[STAGE_LAUNCH] > MAX(stages[STAGE_HOST], stages[STAGE_QUEUE]))
        draft->next = "Launch fewer kernels: fuse small operators, or capture them as a graph. Single launches that "
                      "take long are usually compiling.";
    else if (stages[STAGE_QUEUE] > stages[STAGE_HOST])
        draft->next = "Give the task queue's thread a core of its own (CPU_AFFINITY_CONF=2), and launch fewer kernels.";
    else if (!account->has_operators[0])
        draft->next = "Collect again with operators and stacks (ProfilerActivity.CPU and with_stack=True, or "
                      "npucollect --torch --with-stack), to see what the host does between launches.";
    detail_host_bound_decode(draft);
}

static void detail_device_gaps(struct draft *draft)
{
    const struct profile *profile = draft->subject->profile;
    const struct queued_gap_table *gaps = profile->queued_gap;
    bool blames_counters =
        profile->account->has_l2_counters[0] && gaps->count && gaps->median_us[0] >= LONG_QUEUED_GAP_US;
    draft->text = TEXT("%s between the launch of work and its start. %s", draft->text,
                       draft->subject->gaps & GAP_LAUNCH_ENDS
                           ? "That includes the launch calls, of which this trace shows only the start"
                           : "That is not host code");
    if (blames_counters || (gaps->count && gaps->ms[0] >= FIGURE(ms) / 4))
        draft->text =
            TEXT("%s: %s that %s already queued waited %.3g µs at the median%s", draft->text,
                 format_count(draft->diagnosis, gaps->gaps[0], "task"), gaps->gaps[0] == 1 ? "was" : "were",
                 gaps->median_us[0], blames_counters ? ", most likely for the profiler to read the L2 counters" : "");
    draft->text = TEXT("%s.", draft->text);
    if (blames_counters)
        draft->next = "Collect again without the L2 counters (l2_cache=False).";
}

/* The mean ms of a step in which sends and receives ran, at most the part communication. */
static double pairwise_ms(const struct rank_means *rank)
{
    struct profile own = rank_load(rank->member, rank->profile->strings,
                                   "collective.start collective.end collective.device collective_direction");
    const struct collective_table *collectives = own.collective;
    const struct step_account_table *steps = rank->profile->step_account;
    double ns = 0;
    for (row_id row = 0; row < collectives->count; row++) {
        size_t begun = count_at_most(steps->start, steps->count, collectives->start[row]);
        if (begun && collectives->start[row] < steps->end[begun - 1] &&
            collectives->device[row] == rank->profile->account->device[0] &&
            own.collective_direction->direction[row] != DIRECTION_NONE)
            ns += (double)(collectives->end[row] - collectives->start[row]);
    }
    rank_unload(&own);
    return MIN(ns / 1e6 / steps->count, rank->parts[PART_COMMUNICATION]);
}

static void detail_communication(struct draft *draft)
{
    draft->text = TEXT("%s with no compute beside it%s.", draft->text,
                       draft->subject->has_peers ? "" : ", which includes any wait for other ranks");
    double pairwise = draft->subject->gaps & GAP_PEERS ? pairwise_ms(draft->subject) : 0;
    if (pairwise >= FIGURE(ms) / 4)
        draft->text =
            TEXT("%s Up to %s of that are sends and receives, in which a pipeline's stages wait for each other.",
                 draft->text, MS(pairwise));
    if (draft->subject->profile->account->losses[0] & LOSS_NAMES)
        draft->next =
            "Collect again, and let the profiler stop, so that it writes the names that tell waiting from transfer.";
    else if (!draft->subject->has_peers)
        draft->next = "Collect at level 1, which tells waiting from transfer.";
}

static void detail_unexplained_idle(struct draft *draft)
{
    unsigned gaps = draft->subject->gaps;
    draft->text =
        TEXT("%s%s", draft->text,
             gaps & (GAP_COPIES | GAP_TIMELINE) ? ", or copies then: this input shows neither copies nor launches."
             : gaps & GAP_TRACE                 ? " before work whose launch this input does not show."
                                                : " before work whose launch was not recorded.");
}

static void detail_slowdown(struct draft *draft)
{
    draft->text = TEXT("%s: %s.", draft->text, STRING(draft->subject->profile->slowdown->detail[FIGURE(detail)]));
}

static void detail_kernel_bound(struct draft *draft)
{
    const struct profile *view = draft->subject->profile;
    const struct leading_kernel_table *leader = view->leading_kernel;
    const char *name = plain_kernel_name(view, STRING(*leader->type));
    draft->title = TEXT("lost in %s, which is bound by %s", name, STRING(*leader->cause));
    draft->text = TEXT("the kernel %s %s. That loses up to %s.", name, STRING(*leader->detail), MS_A_STEP(FIGURE(ms)));
    draft->next = advise_on_leading_kernel(view);
}

/* The sentence is the lead, the time, and either the tail or what `detail` adds. */
static const struct cost_words {
    const char *title, *lead, *next, *tail;
    void (*detail)(struct draft *draft);
} COSTS[FINDING_KIND_COUNT] = {
    [FINDING_HOST_BOUND] = {"device idle time, while the host prepares work", "the device waits for the host for",
                            "Shorten the host code in the largest of these places: prefetch data, copy without "
                            "blocking, and fuse or graph small operators.",
                            .detail = detail_host_bound},
    [FINDING_DEVICE_GAPS] =
        {"device idle time between the launch of work and its start", "the device idles for",
         "Look in the trace for waits on other streams' events. If there are none, run fewer and larger kernels.",
         .detail = detail_device_gaps},
    [FINDING_UNEXPLAINED_IDLE] =
        {"device idle time of unknown cause", "the device idles for",
         "Collect again with CANN's API calls, and start profiling before the graph is captured or loaded.",
         .detail = detail_unexplained_idle},
    [FINDING_DEVICES_TAKE_TURNS] =
        {"idle time while another device of the process computes", "the device idles for",
         "Give the devices work at the same time: divide the batch among them, or pipeline it.",
         .tail = " while another of the process computes."},
    [FINDING_GC_PAUSE] = {"lost to Python's garbage collector", "Python's garbage collector leaves the device idle for",
                          "Call gc.freeze() after start-up, or turn the collector off and call gc.collect() on all "
                          "ranks in the same step.",
                          .tail = "."},
    [FINDING_PIPELINE_BUBBLE] = {"spent waiting for other pipeline stages", "sends and receives wait",
                                 "Use more micro-batches or an interleaved schedule, and balance the stages.",
                                 .tail = " for other pipeline stages."},
    [FINDING_EXPOSED_COMMUNICATION] = {"communication that no compute hides", "communication runs for",
                                       "Overlap collectives with compute, or move less data in them.",
                                       .detail = detail_communication},
    [FINDING_AI_CPU_KERNELS] =
        {"spent in AI CPU kernels", "AI CPU kernels keep the AI Cores waiting for",
         "Give these operators a data type that the AI Cores support (often int32 or float32), or replace them.",
         .detail = detail_slowdown},
    [FINDING_FUSED_WAIT] = {"spent waiting for other ranks inside MoE kernels",
                            "MoE kernels wait for other ranks for up to",
                            "Profile all ranks of the expert group, and look for the one that waits least: it comes "
                            "last. Even out the requests and the experts' load.",
                            .detail = detail_slowdown},
    [FINDING_KERNEL_BOUND] = {.lead = "", .detail = detail_kernel_bound},
    [FINDING_FREQUENCY_DROP] = {"lost to a lowered AI Core frequency", "a falling AI Core frequency costs up to",
                                "Check that NPU's temperature and power limit with npu-smi.",
                                .detail = detail_slowdown},
    [FINDING_NETWORK_CONGESTION] =
        {"communication over a congested network", "the network port is congested during communication that takes",
         "Check the switch's PFC and ECN counters, and whether flows share an uplink; network.csv has the periods.",
         .detail = detail_slowdown},
    [FINDING_MEMORY_BANDWIDTH] = {"idle time that coincides with host memory traffic",
                                  "peaks of host memory traffic coincide with a part of the idle time,",
                                  "Bind each rank and its data loaders to the NUMA node of its NPU, and copy less on "
                                  "the host; memory_bandwidth.csv has the periods.",
                                  .detail = detail_slowdown},
};

static void word_cost(struct draft *draft)
{
    const struct cost_words *words = &COSTS[FIGURE(kind)];
    draft->title = words->title;
    draft->next = words->next;
    draft->text = TEXT("%s %s%s", words->lead, MS_A_STEP(FIGURE(ms)), words->tail ? words->tail : "");
    if (words->detail)
        words->detail(draft);
    bool is_alone = draft->hurt->rank == NO_RANK && draft->diagnosis->rank_count == 1;
    draft->text =
        TEXT("%s%s%s", is_alone ? capitalised(draft, draft->text) : TEXT("On %s, %s", NAME(draft->hurt), draft->text),
             FIGURE(explained_ms) >= FIGURE(ms) / 100
                 ? TEXT(" That leaves out %s that other findings explain.", MS(FIGURE(explained_ms)))
                 : "",
             FIGURE(affected) > 1
                 ? TEXT(" Of the %u %s that this affects, it is the worst.", FIGURE(affected),
                        draft->diagnosis->job->rank_count < draft->diagnosis->rank_count ? "devices" : "ranks")
                 : "");
}

static void word_prefill_stall(struct draft *draft)
{
    const struct server_table *server = server_of(draft->diagnosis->job)->server;
    draft->title = "spent by decodes in waiting for prefills";
    draft->text = TEXT("Prefills stall the running requests for %s in each decode step, on average: %" PRId64
                       " of their %" PRId64 " steps waited, for up to %s.",
                       MS(FIGURE(ms)), FIGURE(occurrences), *server->decode_steps, MS(*server->longest_stall_ms));
    draft->next = TEXT("Cut prompts into smaller chunks%s (vLLM: --max-num-batched-tokens; SGLang: "
                       "--chunked-prefill-size; MindIE: maxPrefillTokens), which delays first tokens, or give prefills "
                       "NPUs of their own.",
                       *server->largest_prefill > 0 ? TEXT(" than %" PRId64 " tokens", *server->largest_prefill) : "");
}

static void word_full_cache(struct draft *draft)
{
    const struct server_table *server = server_of(draft->diagnosis->job)->server;
    const char *preemptions = format_count(draft->diagnosis, FIGURE(occurrences), "preemption");
    draft->title = "lost to a full KV cache";
    draft->text =
        TEXT("%s. Requests lost %s to waiting%s, or %s for each decode step.",
             *server->full_batches ? TEXT("The KV cache was full in %" PRId64 " of %" PRId64 " batches, with %s",
                                          *server->full_batches, *server->batches, preemptions)
                                   : TEXT("The KV cache seems to have run out: the records show %s", preemptions),
             MS(FIGURE(found_ms)), FIGURE(occurrences) ? " and to computing again" : "", MS(FIGURE(ms)));
    draft->next =
        "Give the KV cache more memory (vLLM: --gpu-memory-utilization; SGLang: --mem-fraction-static; MindIE: "
        "npuMemSize) or more NPUs, or run fewer requests at once.";
}

/* The kinds that are not here are in COSTS. */
static void (*const WORDERS[FINDING_KIND_COUNT])(struct draft *draft) = {
    [FINDING_LATE_RANK] = word_late_rank,       [FINDING_SLOW_LINK] = word_slow_link,
    [FINDING_SLOW_KERNELS] = word_slow_kernels, [FINDING_UNEVEN_LOAD] = word_uneven_load,
    [FINDING_LATE_START] = word_late_start,     [FINDING_UNTRACED_WAIT] = word_untraced_wait,
};

/* A GPU's trace has no levels, and no CANN. */
static const char *advise_on_gpu(const struct draft *draft)
{
    if (FIGURE(kind) == FINDING_EXPOSED_COMMUNICATION)
        return draft->diagnosis->job->rank_count > 1
                   ? COSTS[FINDING_EXPOSED_COMMUNICATION].next
                   : "Analyse the traces of all ranks together, to see whether one is late.";
    if (FIGURE(kind) == FINDING_UNEXPLAINED_IDLE)
        return "Profile more steps with the CPU activity: this work was launched unseen.";
    return draft->next;
}

/* Before anything is collected again, the export's own trace is to be looked at. */
static const char *advise_on_export(const struct draft *draft)
{
    const struct rank_means *rank = draft->subject ? draft->subject : draft->hurt;
    if (!(rank->gaps & (GAP_TRACE | GAP_TIMELINE)))
        return draft->next;
    if (FIGURE(kind) == FINDING_UNEXPLAINED_IDLE ||
        (FIGURE(kind) == FINDING_LATE_RANK && FIGURE(evidence) != EVIDENCE_KERNELS))
        return TEXT("Add the trace_view.json or msprof_*.json of %s, which shows what the host did then.", NAME(rank));
    if (FIGURE(kind) == FINDING_EXPOSED_COMMUNICATION)
        return "Add each rank's trace_view.json or msprof_*.json, which from level 1 on tells waiting from transfer.";
    return draft->next;
}

static void store(const struct draft *draft)
{
    struct strings *strings = draft->diagnosis->job->strings;
    FIGURE(title) = strings_add_text(strings, draft->title);
    FIGURE(text) = strings_add_text(strings, draft->text);
    FIGURE(next) = strings_add_text(strings, draft->next);
}

void word_findings(const struct diagnosis *diagnosis)
{
    struct finding_table *findings = diagnosis->findings;
    for (row_id row = 0; row < findings->count; row++) {
        if (findings->kind[row] >= FINDING_UNBALANCED_STAGES) {
            (is_advice(findings->kind[row]) ? word_advice : word_unbalanced_stages)(diagnosis, row);
            continue;
        }
        uint32_t subject = findings->subject[row];
        struct draft draft = {diagnosis, findings, row, subject == NO_INDEX ? NULL : &diagnosis->ranks[subject],
                              .hurt = &diagnosis->ranks[findings->measured_on[row]]};
        (WORDERS[findings->kind[row]] ? WORDERS[findings->kind[row]] : word_cost)(&draft);
        draft.next = is_gpu(draft.hurt) ? advise_on_gpu(&draft) : advise_on_export(&draft);
        store(&draft);
    }
}

void word_server_findings(const struct diagnosis *diagnosis, row_id first)
{
    for (row_id row = first; row < diagnosis->findings->count; row++) {
        struct draft draft = {diagnosis, diagnosis->findings, .row = row};
        (diagnosis->findings->kind[row] == FINDING_PREFILL_STALL ? word_prefill_stall : word_full_cache)(&draft);
        store(&draft);
    }
}
