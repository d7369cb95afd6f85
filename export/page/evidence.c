/* Leads from each finding to the sections that show what it rests on. script/main.js has their ids. */
#include "export/page/parts.h"

#include <libxml/uri.h>

#define LONGEST_SEARCH 200

struct lead {
    const char *section, *label;
    bool is_of_job;
    const char *settings;
};

static const struct lead IDLE_TIME = {"host", .label = "Idle time"}, KERNELS = {"kernels", .label = "Kernels"},
                         TIMELINE = {"timeline", .label = "Timeline"}, ADVICE = {"advice", .label = "Places"},
                         WAITS = {"communication", .label = "Waits"}, SLOWEST_STEP = {"timeline", "Timeline", .settings = "&timeline.step=slowest"}, PATH = {"path", "Critical path", .is_of_job = true};

/* What the column `evidence` does not tell. */
static const struct lead LEADS_OF_KINDS[FINDING_ADVICE] = {
    [FINDING_SLOW_LINK] = {"communication", .label = "Links"},
    [FINDING_UNEVEN_LOAD] = {"ranks", "Compute of all ranks", true, "&ranks.sort=compute_ms"},
    [FINDING_UNBALANCED_STAGES] = {"ranks", "Compute of all ranks", true, "&ranks.sort=-compute_ms"},
    [FINDING_LATE_START] = {"ranks", "Waits of all ranks", true, "&ranks.sort=peer_wait_ms"},
    [FINDING_UNTRACED_WAIT] = {"communication", .label = "Waits"},
    [FINDING_PIPELINE_BUBBLE] = {"communication", .label = "Waits"},
    [FINDING_EXPOSED_COMMUNICATION] = {"communication", .label = "Communication"},
    [FINDING_FREQUENCY_DROP] = {"counters", .label = "Counters"},
    [FINDING_NETWORK_CONGESTION] = {"counters", .label = "Counters"},
    [FINDING_MEMORY_BANDWIDTH] = {"counters", .label = "Counters"},
    [FINDING_PREFILL_STALL] = {"requests", "Requests", .is_of_job = true},
    [FINDING_KV_CACHE_FULL] = {"requests", "Requests", .is_of_job = true},
    [FINDING_MEMORY_LEAK] = {"memory", .label = "Memory"},
};

/* One finding while its links are written. */
struct trail {
    struct markup *page;
    const struct diagnosis *diagnosis;
    size_t job;
};

const char *address_of_view(struct markup *page, size_t job, const struct rank_means *rank, const char *section)
{
    const struct account_table *account = rank ? rank->profile->account : NULL;
    return F("#%s%s%sat=%s", job ? F("job=%zu&", job) : "",
             rank && rank->rank != NO_RANK ? F("rank=%" PRId64 "&", rank->rank) : "",
             account && account->devices[0] > 1 ? F("npu=%u&", account->device[0]) : "", section);
}

/* The setting that fills the search box of a section. */
static const char *search_in(struct markup *page, const struct lead *lead, const char *text)
{
    if (!*text || strlen(text) > LONGEST_SEARCH)
        return "";
    xmlChar *escaped = xmlURIEscapeStr((const xmlChar *)text, (const xmlChar *)"");
    if (!escaped)
        memory_exhausted(page->out->memory, "out of memory");
    const char *setting = F("&%s.find=%s", lead->section, (const char *)escaped);
    xmlFree(escaped);
    return setting;
}

static void add_link(const struct trail *trail, const struct lead *lead, const struct rank_means *rank, const char *search)
{
    struct markup *page = trail->page;
    bool names_rank = rank && !lead->is_of_job && trail->diagnosis->rank_count > 1;
    if (!rank && !lead->is_of_job && trail->diagnosis->rank_count)
        return;
    LEAF(page, "a", names_rank ? F("%s of %s", lead->label, name_account(trail->diagnosis, rank)) : lead->label, "href",
         F("%s%s%s", address_of_view(page, trail->job, rank, lead->section), lead->settings ? lead->settings : "",
           search_in(page, lead, search)));
}

static const struct rank_means *account_at(const struct diagnosis *diagnosis, uint32_t index)
{
    return index < diagnosis->rank_count ? &diagnosis->ranks[index] : NULL;
}

uint32_t subject_of_finding(const struct diagnosis *diagnosis, row_id row)
{
    const struct finding_table *findings = diagnosis->findings;
    /* A leak is found in a rank, and not in an account. */
    for (uint32_t i = 0; findings->kind[row] == FINDING_MEMORY_LEAK && i < diagnosis->rank_count; i++) {
        const struct rank_means *rank = &diagnosis->ranks[i];
        if (rank->member == &diagnosis->job->ranks[findings->detail[row]] &&
            (rank->profile->account->devices[0] < 2 ||
             rank->profile->account->device[0] == rank->member->profile.memory_leak->device[0]))
            return i;
    }
    return findings->subject[row];
}

/* What the timeline is to mark. */
static const char *culprit_of(const struct diagnosis *diagnosis, row_id row, const struct rank_means *rank)
{
    const struct finding_table *findings = diagnosis->findings;
    if (findings->kind[row] == FINDING_GC_PAUSE)
        return "Garbage collection";
    if (findings->kind[row] < FINDING_ADVICE || findings->detail[row] == NO_ROW)
        return finding_text(diagnosis, findings->kernel[row]);
    const struct advice_place_table *places = rank->profile->advice_place;
    row_id first = findings->detail[row];
    return finding_text(diagnosis, places->op[first] != NO_STRING ? places->op[first] : places->what[first]);
}

void link_evidence(struct markup *page, const struct diagnosis *diagnosis, size_t job, row_id row)
{
    const struct finding_table *findings = diagnosis->findings;
    const struct trail trail = {page, diagnosis, job};
    const struct rank_means *subject = account_at(diagnosis, subject_of_finding(diagnosis, row)),
                            *measured = account_at(diagnosis, findings->measured_on[row]),
                            *rank = subject ? subject : measured;
    enum finding_kind kind = findings->kind[row];
    TAG(page, "div", "class", "evidence");
    if (kind >= FINDING_ADVICE)
        add_link(&trail, &ADVICE, rank, FINDING_KINDS[kind].name);
    else if (LEADS_OF_KINDS[kind].section)
        add_link(&trail, &LEADS_OF_KINDS[kind], rank, "");
    if (findings->evidence[row] == EVIDENCE_IDLE)
        add_link(&trail, &IDLE_TIME, rank, "");
    else if (findings->evidence[row] == EVIDENCE_KERNELS)
        add_link(&trail, &KERNELS, rank, finding_text(diagnosis, findings->kernel[row]));
    else if (kind == FINDING_LATE_RANK)
        add_link(&trail, &WAITS, rank, "");
    if (rank && findings->ms[row] > 0 && !(rank->gaps & GAP_TIMELINE)) {
        add_link(&trail, kind == FINDING_GC_PAUSE ? &SLOWEST_STEP : &TIMELINE, rank, culprit_of(diagnosis, row, rank));
        if (measured != rank)
            add_link(&trail, &TIMELINE, measured, "");
    }
    if (findings->gain_basis[row] == GAIN_REPLAYED)
        add_link(&trail, &PATH, rank, "");
    markup_close(page);
}
