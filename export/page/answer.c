/* What comes first and reads without script: the verdict, the findings, and what the job and its data are. */
#include "analyse/base/files.h"
#include "analyse/base/json.h"
#include "export/page/parts.h"
#include "schemas/version.h"

#include <ctype.h>
#include <time.h>

#define MOST_FINDINGS 32
#define MOST_DAMAGE_LINES 20
#define MOST_VARIANTS 3

static void write_remarks(struct markup *page, const char *style, const char *lead, const struct remarks *remarks,
                          const char *separator)
{
    if (!remarks->count)
        return;
    TAG(page, "p", "class", style);
    LEAF(page, "b", lead, NULL);
    for (size_t i = 0; i < remarks->count; i++)
        markup_text(page, F("%s%s", i ? separator : " ", remarks->items[i]));
    markup_close(page);
}

void write_headline(struct markup *page, const struct diagnosis *diagnosis, bool names_job)
{
    LEAF(page, "p", names_job ? F("Job %s: %s", diagnosis->job->name, diagnosis->data) : F("Data: %s", diagnosis->data),
         "class", "note");
    LEAF(page, "h1", diagnosis->verdict, NULL);
    if (diagnosis->server)
        LEAF(page, "p", diagnosis->server, NULL);
    write_remarks(page, "cautions", "Read with care.", &diagnosis->cautions, " ");
}

static int decimals_of(double ms)
{
    return ms >= 1 ? 1 : ms >= 0.01 ? 2 : ms >= 0.0005 ? 3 : 0;
}

static void write_findings(struct markup *page, const struct diagnosis *diagnosis, size_t job)
{
    const struct finding_table *findings = diagnosis->findings;
    TAG(page, "ol", "class", "findings");
    for (row_id row = 0; row < MIN(findings->count, MOST_FINDINGS); row++) {
        double ms = findings->ms[row];
        const char *title = finding_text(diagnosis, findings->title[row]);
        TAG(page, "li", "data-kind", FINDING_KINDS[findings->kind[row]].name);
        LEAF(page, "b",
             ms > 0 ? F("%.*f ms: %s. ", decimals_of(ms), ms, title)
                    : F("%c%s. ", toupper((unsigned char)*title), title + !!*title),
             NULL);
        markup_text(page, finding_text(diagnosis, findings->text[row]));
        if (*word_gain(diagnosis, row))
            LEAF(page, "b", F(" %s", word_gain(diagnosis, row)), "class", "gain");
        LEAF(page, "div", F("Next: %s", finding_text(diagnosis, findings->next[row])), "class", "next");
        link_evidence(page, diagnosis, job, row);
        markup_close(page);
    }
    markup_close(page);
    if (findings->count > MOST_FINDINGS)
        LEAF(page, "p", F("npuanalyse DIR --json has the other %u findings.", findings->count - MOST_FINDINGS), "class",
             "note");
}

static const char *chip_of(const struct profile *profile)
{
    return profile->device && profile->device->count ? text_of(profile, profile->device->chip[0]) : "";
}

#define FACT_READER(name)                                        \
    static const char *name##_of(const struct profile *profile)  \
    {                                                            \
        return profile->facts->name ? profile->facts->name : ""; \
    }
FACT_READER(process_name)
FACT_READER(cann_version)
FACT_READER(torch_npu_version)

/* The different answers of the ranks, such as "8.0, 8.1"; "" if none has one. */
static const char *variants_of(struct markup *page, const struct job *job, const char *(*read)(const struct profile *))
{
    const char *seen[MOST_VARIANTS], *list = "";
    size_t count = 0;
    for (const struct job_rank *rank = job->ranks; rank < job->ranks + job->rank_count; rank++) {
        const char *text = read(&rank->profile);
        bool is_new = *text;
        for (size_t i = 0; i < count; i++)
            is_new = is_new && !text_equal(seen[i], text);
        if (is_new && count == MOST_VARIANTS)
            return F("%s and others", list);
        if (is_new) {
            list = F("%s%s%.100s", list, count ? ", " : "", text);
            seen[count++] = text;
        }
    }
    return list;
}

static const char *name_job(struct markup *page, const struct job *job, const char *input)
{
    const char *program = variants_of(page, job, process_name_of), *host = job->host_count ? job->hosts->name : NULL;
    const char *name = F("%s%s%s%s", *program ? program : "a process", host && *host ? " on " : "", host ? host : "",
                         job->host_count > 2    ? F(" and %zu other hosts", job->host_count - 1)
                         : job->host_count == 2 ? " and another host"
                                                : "");
    return *input ? F("%s, in %s", name, input) : name;
}

static const char *date_of(struct markup *page, const struct job *job)
{
    int64_t start = INT64_MAX;
    for (const struct job_rank *rank = job->ranks; rank < job->ranks + job->rank_count; rank++)
        start = rank->profile.facts->start > 0 ? MIN(start, rank->profile.facts->start) : start;
    struct tm parts;
    char text[32];
    /* A clock that counts from the machine's start gives a day in the 1970s. */
    bool is_known = start < INT64_MAX && gmtime_r(&(time_t){start / 1000000000}, &parts) && parts.tm_year >= 100 &&
                    strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S UTC", &parts);
    return is_known ? F("%s", text) : "";
}

static const char *name_versions(struct markup *page, const struct job *job)
{
    const char *cann = variants_of(page, job, cann_version_of), *torch = variants_of(page, job, torch_npu_version_of);
    return F("%s%snpuanalyse " NPUPROF_VERSION, *cann ? F("CANN %s; ", cann) : "",
             *torch ? F("torch_npu %s; ", torch) : "");
}

static void write_fact(struct markup *page, const char *name, const char *value)
{
    TAG(page, "div", NULL);
    LEAF(page, "dt", name, NULL);
    LEAF(page, "dd", *value ? value : "not recorded", NULL);
    markup_close(page);
}

static void add_damage_line(struct markup *page, size_t *lines, int64_t rank, const char *text)
{
    if (++*lines <= MOST_DAMAGE_LINES)
        LEAF(page, "dd", rank == NO_RANK ? text : F("rank %" PRId64 ": %s", rank, text), NULL);
}

static void write_damage(struct markup *page, const struct job *job)
{
    size_t lines = 0;
    TAG(page, "div", NULL);
    LEAF(page, "dt", "Damage", NULL);
    for (size_t i = 0; i < job->absent_count; i++)
        add_damage_line(page, &lines, job->absent[i].rank, "could not be analysed");
    for (const struct job_rank *rank = job->ranks; rank < job->ranks + job->rank_count; rank++) {
        for (size_t i = 0; i < json_array_size(rank->problems); i++) {
            const json_t *problem = json_array_get(rank->problems, i);
            const char *file = path_name(json_text_at(problem, "file"));
            add_damage_line(page, &lines, rank->rank,
                            F("%s: %" PRId64 "%s", json_text_at(problem, "meaning"),
                              json_integer_at(problem, "count", 0), *file ? F(" (%s)", file) : ""));
        }
    }
    if (!lines || lines > MOST_DAMAGE_LINES)
        LEAF(page, "dd", lines ? F("and %zu more that --json lists", lines - MOST_DAMAGE_LINES) : "none found", NULL);
    markup_close(page);
}

void write_findings_and_facts(struct markup *page, const struct diagnosis *diagnosis, size_t number, const char *input)
{
    const struct job *job = diagnosis->job;
    const char *filters = job_filters(job);
    write_findings(page, diagnosis, number);
    write_remarks(page, "fine", "Fine:", &diagnosis->ruled_out, "; ");
    write_remarks(page, "limits", "Limits of this data.", &diagnosis->limits, " ");
    TAG(page, "dl", "class", "facts");
    write_fact(page, "Job", name_job(page, job, input));
    write_fact(page, "Captured", date_of(page, job));
    write_fact(page, "Chip", variants_of(page, job, chip_of));
    write_fact(page, "Versions", name_versions(page, job));
    write_fact(page, "Filters", *filters ? filters : "none");
    write_damage(page, job);
    markup_close(page);
}
