/* Leads from each finding to the sections that show what it rests on. script/main.js has their ids. */
#include "export/page/parts.h"

#include <libxml/uri.h>

#define LONGEST_SEARCH 200

enum section {
    TO_RANKS = 1,
    TO_REQUESTS,
    TO_PATH,
    TO_TIMELINE, /* this and the rest show one account */
    TO_STEPS,
    TO_KERNELS,
    TO_ADVICE,
    TO_HOST,
    TO_COMMUNICATION,
    TO_MEMORY,
    TO_COUNTERS,
};

static const char *const SECTION_IDS[] = {
    [TO_RANKS] = "ranks",       [TO_REQUESTS] = "requests", [TO_PATH] = "path",
    [TO_TIMELINE] = "timeline", [TO_STEPS] = "steps",       [TO_KERNELS] = "kernels",
    [TO_ADVICE] = "advice",     [TO_HOST] = "host",         [TO_COMMUNICATION] = "communication",
    [TO_MEMORY] = "memory",     [TO_COUNTERS] = "counters"};

struct lead {
    enum section section;
    const char *label, *settings;
};

/* What the column `evidence` does not tell. */
static const struct lead LEADS_OF_KINDS[FINDING_ADVICE] = {
    [FINDING_SLOW_LINK] = {TO_COMMUNICATION, "Links", "&links.find=slow"},
    [FINDING_UNEVEN_LOAD] = {TO_RANKS, "Compute of all ranks", "&ranks.sort=compute_ms"},
    [FINDING_UNBALANCED_STAGES] = {TO_RANKS, "Compute of all ranks", "&ranks.sort=-compute_ms"},
    [FINDING_LATE_START] = {TO_RANKS, "Waits of all ranks", "&ranks.sort=peer_wait_ms"},
    [FINDING_UNTRACED_WAIT] = {TO_COMMUNICATION, "Waits", ""},
    [FINDING_PIPELINE_BUBBLE] = {TO_COMMUNICATION, "Waits", ""},
    [FINDING_EXPOSED_COMMUNICATION] = {TO_COMMUNICATION, "Communication", ""},
    [FINDING_FREQUENCY_DROP] = {TO_COUNTERS, "Counters", ""},
    [FINDING_NETWORK_CONGESTION] = {TO_COUNTERS, "Counters", ""},
    [FINDING_MEMORY_BANDWIDTH] = {TO_COUNTERS, "Counters", ""},
    [FINDING_PREFILL_STALL] = {TO_REQUESTS, "Requests", ""},
    [FINDING_KV_CACHE_FULL] = {TO_REQUESTS, "Requests", ""},
    [FINDING_MEMORY_LEAK] = {TO_MEMORY, "Memory", ""},
};

/* One finding while its links are written. */
struct trail {
    struct markup *page;
    const struct diagnosis *diagnosis;
    size_t job, links;
};

const char *address_of_view(struct markup *page, size_t job, const struct rank_means *rank, const char *section)
{
    const struct account_table *account = rank ? rank->profile->account : NULL;
    return F("#%s%s%sat=%s", job ? F("job=%zu&", job) : "",
             rank && rank->rank != NO_RANK ? F("rank=%" PRId64 "&", rank->rank) : "",
             account && account->devices[0] > 1 ? F("npu=%u&", account->device[0]) : "", section);
}

/* The setting that fills the search box of a section. */
static const char *search_in(struct markup *page, enum section section, const char *text)
{
    if (!*text || strlen(text) > LONGEST_SEARCH)
        return "";
    xmlChar *escaped = xmlURIEscapeStr((const xmlChar *)text, (const xmlChar *)"");
    if (!escaped)
        memory_exhausted(page->out->memory, "out of memory");
    const char *setting = F("&%s.find=%s", SECTION_IDS[section], (const char *)escaped);
    xmlFree(escaped);
    return setting;
}

/* The vendor's exports often have only sums. */
static bool shows_something(enum section section, const struct rank_means *rank)
{
    const struct profile *profile = rank->profile;
    switch (section) {
    case TO_TIMELINE:
        return !(rank->gaps & GAP_TIMELINE);
    case TO_STEPS:
        return !(rank->gaps & GAP_LENGTH);
    case TO_KERNELS:
        return profile->kernel_type->count;
    case TO_HOST:
        return profile->idle_location->count;
    case TO_COMMUNICATION:
        return profile->peer_wait->count || profile->link_use->count ||
               (!(rank->gaps & GAP_TIMELINE) && rank_rows(rank->member, TABLE_collective));
    default:
        return true;
    }
}

static void add_link(struct trail *trail, struct lead lead, const struct rank_means *rank, const char *search)
{
    struct markup *page = trail->page;
    if (rank && !shows_something(lead.section, rank))
        return;
    bool names_rank = rank && lead.section >= TO_TIMELINE && trail->diagnosis->rank_count > 1;
    LEAF(page, "a", names_rank ? F("%s of %s", lead.label, name_account(trail->diagnosis, rank)) : lead.label, "href",
         F("%s%s%s", address_of_view(page, trail->job, rank, SECTION_IDS[lead.section]), lead.settings,
           search_in(page, lead.section, search)));
    trail->links++;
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
    return finding_text(diagnosis, places->op[first] != NO_STRING       ? places->op[first]
                                   : places->source[first] != NO_STRING ? places->source[first]
                                                                        : places->what[first]);
}

void link_evidence(struct markup *page, const struct diagnosis *diagnosis, size_t job, row_id row)
{
    const struct finding_table *findings = diagnosis->findings;
    struct trail trail = {page, diagnosis, job, 0};
    const struct rank_means *subject = account_at(diagnosis, subject_of_finding(diagnosis, row)),
                            *measured = account_at(diagnosis, findings->measured_on[row]),
                            *rank = subject ? subject : measured;
    enum finding_kind kind = findings->kind[row];
    TAG(page, "div", "class", "evidence");
    if (kind >= FINDING_ADVICE)
        add_link(&trail, (struct lead){TO_ADVICE, "Places", ""}, rank, FINDING_KINDS[kind].name);
    else if (LEADS_OF_KINDS[kind].section)
        add_link(&trail, LEADS_OF_KINDS[kind], rank, "");
    if (findings->evidence[row] == EVIDENCE_IDLE)
        add_link(&trail, (struct lead){TO_HOST, "Idle time", ""}, rank, "");
    else if (findings->evidence[row] == EVIDENCE_KERNELS)
        add_link(&trail, (struct lead){TO_KERNELS, "Kernels", ""}, rank,
                 finding_text(diagnosis, findings->kernel[row]));
    else if (kind == FINDING_LATE_RANK)
        add_link(&trail, (struct lead){TO_COMMUNICATION, "Waits", ""}, rank, "");
    if (!trail.links)
        add_link(&trail, (struct lead){TO_STEPS, "Steps", ""}, rank, "");
    if (rank && findings->ms[row] > 0) {
        /* A typical step may have no collection. */
        struct lead timeline = {TO_TIMELINE, "Timeline", kind == FINDING_GC_PAUSE ? "&timeline.step=slowest" : ""};
        add_link(&trail, timeline, rank, culprit_of(diagnosis, row, rank));
        if (measured && measured != rank)
            add_link(&trail, timeline, measured, "");
    }
    if (findings->gain_basis[row] == GAIN_REPLAYED)
        add_link(&trail, (struct lead){TO_PATH, "Critical path", ""}, rank, "");
    markup_close(page);
}
