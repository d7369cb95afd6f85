#include "export/page/report_page.h"

#include "analyse/base/files.h"
#include "export/core/assets.h"
#include "export/page/report_charts.h"
#include "schemas/version.h"

#define MOST_STEP_ROWS 24
#define MOST_TOP_ROWS 10
#define MOST_FINDINGS 16
#define MOST_SUBJECTS 3
/* A job in full takes up to 1.3 MB. Beyond the first size jobs get their verdict alone, and beyond the second nothing.
 */
#define ROOM_FOR_DETAILS (500 * KIB)
#define ROOM_FOR_VERDICTS (1800 * KIB)

#define F(...) markup_format(page, __VA_ARGS__)

static const char HEAD[] =
    "<meta charset=\"utf-8\"/><meta name=\"viewport\" content=\"width=device-width\"/>"
    "<meta name=\"generator\" content=\"npuanalyse " NPUPROF_VERSION "\"/><link rel=\"icon\" href=\"data:,\"/>";

/* The first `texts` cells are words, the others numbers. */
static void write_row(struct markup *page, const char *element, size_t texts, const char *const *cells)
{
    TAG(page, "tr", NULL);
    for (size_t i = 0; cells[i]; i++)
        LEAF(page, element, cells[i], i < texts ? "class" : NULL, "text");
    markup_close(page);
}
#define ROW(element, texts, ...) write_row(page, element, texts, (const char *const[]){__VA_ARGS__, NULL})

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

static void write_findings(struct markup *page, const struct diagnosis *diagnosis)
{
    const struct finding_table *findings = diagnosis->findings;
    TAG(page, "ol", "class", "findings");
    for (row_id row = 0; row < MIN(findings->count, MOST_FINDINGS); row++) {
        TAG(page, "li", "data-kind", FINDING_KINDS[findings->kind[row]].name);
        LEAF(page, "b",
             F("%.*f ms: %s. ", findings->ms[row] < 1 ? 2 : 1, findings->ms[row],
               finding_text(diagnosis, findings->title[row])),
             NULL);
        markup_text(page, finding_text(diagnosis, findings->text[row]));
        LEAF(page, "div", F("Next: %s", finding_text(diagnosis, findings->next[row])), "class", "note");
        markup_close(page);
    }
    markup_close(page);
}

static void open_step_table(struct markup *page, const char *heading, const char *first_column)
{
    LEAF(page, "h2", heading, NULL);
    TAG(page, "table", "class", "steps");
    ROW("th", 1, first_column, "total", STEP_PARTS[0].name, STEP_PARTS[1].name, STEP_PARTS[2].name, STEP_PARTS[3].name,
        STEP_PARTS[4].name);
}

static void write_step_row(struct markup *page, const char *name, double total, const double *parts)
{
    const char *cells[PART_COUNT + 3] = {name, F("%.1f", total)};
    for (unsigned part = 0; part < PART_COUNT; part++)
        cells[2 + part] = isnan(parts[part]) ? "unknown" : F("%.1f (%.0f%%)", parts[part], 100 * parts[part] / total);
    write_row(page, "td", 1, cells);
}

static void write_mean_steps(struct markup *page, const struct diagnosis *diagnosis, const struct rank_means *focus)
{
    open_step_table(
        page, focus->profile->account->has_marks[0] ? "Where a step goes (mean ms)" : "Where the window goes (ms)", "");
    for (const struct rank_means *rank = diagnosis->ranks; rank < diagnosis->ranks + diagnosis->rank_count; rank++)
        if (has_parts(rank) && is_listed(diagnosis, (size_t)(rank - diagnosis->ranks)))
            write_step_row(page, name_account(diagnosis, rank), rank->total, rank->parts);
    markup_close(page);
}

static void write_step_tables(struct markup *page, const struct diagnosis *diagnosis, const struct rank_means *focus)
{
    const struct step_account_table *steps = focus->profile->step_account;
    if (has_parts(focus))
        write_mean_steps(page, diagnosis, focus);
    if (steps->count < 2)
        return;
    open_step_table(page, F("Step by step, %s (ms)", name_account(diagnosis, focus)), "step");
    for (row_id step = 0; step < MIN(steps->count, MOST_STEP_ROWS); step++) {
        double parts[PART_COUNT];
        for (unsigned part = 0; part < PART_COUNT; part++)
            parts[part] = step_part_ms(steps, step, part);
        write_step_row(page, step_label(page, steps, step), steps->total_ms[step], parts);
    }
    markup_close(page);
    if (steps->count > MOST_STEP_ROWS)
        LEAF(page, "p", F("--json and analysis.db have all %u steps.", steps->count), "class", "note");
}

static const char *unit_of(const struct rank_means *rank)
{
    return rank->profile->account->has_marks[0] ? "ms a step" : "ms";
}

static void write_idle_locations(struct markup *page, const struct diagnosis *diagnosis, const struct rank_means *rank)
{
    const struct idle_location_table *places = rank->profile->idle_location;
    if (!places->count)
        return;
    LEAF(page, "h2",
         F(rank->has_device ? "Why the device idles, %s" : "Where the host spends its time, %s",
           name_account(diagnosis, rank)),
         NULL);
    TAG(page, "table", "class", "idle");
    ROW("th", 3, "place", "largest operator", "its function", unit_of(rank));
    double rest = 0;
    for (row_id row = 0; row < places->count; row++) {
        if (row < MOST_TOP_ROWS)
            ROW("td", 3, finding_text(diagnosis, places->place[row]), finding_text(diagnosis, places->op[row]),
                finding_text(diagnosis, places->function[row]), F("%.2f", places->ms[row]));
        else
            rest += places->ms[row];
    }
    if (places->count > MOST_TOP_ROWS)
        ROW("td", 3, F("%u other places", places->count - MOST_TOP_ROWS), "", "", F("%.2f", rest));
    markup_close(page);
}

static double compute_of(const struct rank_means *rank)
{
    return has_parts(rank) ? rank->parts[PART_COMPUTE] : kernel_types_from(rank, 0).ms;
}

static void write_kernel_row(struct markup *page, const struct rank_means *rank, const char *name, const char *shapes,
                             int64_t calls, double ms)
{
    shapes += *shapes == '"';
    int length = (int)MIN(strcspn(shapes, "\""), 44);
    ROW("td", 2, name, F("%.*s%s", length, shapes, shapes[length] && shapes[length] != '"' ? "..." : ""),
        F("%.7g", (double)calls / rank->profile->step_account->count), F("%.3f (%.0f%%)", ms, 100 * ms / rank->total),
        F("%.0f%%", 100 * ms / compute_of(rank)));
}

static void write_kernels(struct markup *page, const struct diagnosis *diagnosis, const struct rank_means *rank)
{
    const struct kernel_type_table *types = rank->profile->kernel_type;
    if (!types->count || !(compute_of(rank) > 0))
        return;
    LEAF(page, "h2", F("Compute by type of kernel, %s", name_account(diagnosis, rank)), NULL);
    TAG(page, "table", "class", "kernels");
    ROW("th", 2, "type", "costliest input shapes", "calls", unit_of(rank), "of compute");
    for (row_id row = 0; row < MIN(types->count, MOST_TOP_ROWS); row++)
        write_kernel_row(page, rank, finding_text(diagnosis, types->type[row]),
                         finding_text(diagnosis, costliest_shapes(rank, types->type[row])), types->calls[row],
                         types->ms[row]);
    struct kernel_type_row rest = kernel_types_from(rank, MOST_TOP_ROWS);
    if (types->count > MOST_TOP_ROWS)
        write_kernel_row(page, rank, F("%u other types", types->count - MOST_TOP_ROWS), "", rest.calls, rest.ms);
    markup_close(page);
}

/* For each rank that a finding with this evidence names, or else for the one in focus. */
static void write_evidence(struct markup *page, const struct diagnosis *diagnosis, enum evidence evidence,
                           void (*write)(struct markup *, const struct diagnosis *, const struct rank_means *))
{
    const struct finding_table *findings = diagnosis->findings;
    uint32_t subjects[MOST_SUBJECTS];
    size_t count = 0;
    for (row_id row = 0; row < findings->count && count < MOST_SUBJECTS; row++) {
        bool is_new = findings->evidence[row] == evidence && findings->subject[row] != NO_INDEX;
        for (size_t i = 0; i < count; i++)
            is_new &= subjects[i] != findings->subject[row];
        if (is_new)
            subjects[count++] = findings->subject[row];
    }
    for (size_t i = 0; i < MAX(count, 1); i++)
        write(page, diagnosis, &diagnosis->ranks[count ? subjects[i] : diagnosis->focus]);
}

/* Everything but letters, digits and a few marks is escaped, so no folder's name can make it another kind of address.
 */
static const char *address_of(struct buffer *address, const char *path)
{
    address->length = 0;
    for (const uint8_t *byte = (const uint8_t *)path; *byte; byte++) {
        bool is_plain =
            (*byte >= '-' && *byte <= '9') || *byte == '_' || ((*byte | 0x20) >= 'a' && (*byte | 0x20) <= 'z');
        char escaped[] = {'%', "0123456789ABCDEF"[*byte >> 4], "0123456789ABCDEF"[*byte & 15]};
        buffer_add(address, is_plain ? (const char *)byte : escaped, is_plain ? 1 : sizeof escaped);
    }
    return buffer_text(address);
}

static void link_flame_graphs(struct markup *page, const char *folder, const struct job_rank *rank, bool *has_heading)
{
    static const char *const GRAPHS[][2] = {{"flamegraph_host.svg", "host time"},
                                            {"flamegraph_npu.svg", "device time"},
                                            {"flamegraph_perf.svg", "perf samples"}};
    struct memory *memory = page->out->memory;
    struct buffer address = {.memory = memory};
    bool has_line = false;
    for (size_t i = 0; i < COUNT_OF(GRAPHS); i++) {
        const char *relative = memory_printf(memory, "%s%s%s", rank->output, *rank->output ? "/" : "", GRAPHS[i][0]);
        if (!is_file(path_join(memory, folder, relative)))
            continue;
        if (!*has_heading)
            LEAF(page, "h2", "Flame graphs", NULL);
        if (!has_line)
            TAG(page, "div", "class", "flames");
        markup_text(page, has_line ? ", " : F("%s: ", rank_label(page, rank->rank)));
        LEAF(page, "a", GRAPHS[i][1], "href", address_of(&address, relative));
        *has_heading = has_line = true;
    }
    if (has_line)
        markup_close(page);
    buffer_free(&address);
}

static void write_details(struct markup *page, const char *folder, const struct diagnosis *diagnosis)
{
    const struct job *job = diagnosis->job;
    write_findings(page, diagnosis);
    write_remarks(page, "fine", "Fine:", &diagnosis->ruled_out, "; ");
    write_remarks(page, "limits", "Limits of this data.", &diagnosis->limits, " ");
    if (diagnosis->rank_count) {
        const struct rank_means *focus = &diagnosis->ranks[diagnosis->focus];
        chart_strips(page, diagnosis);
        chart_heat_map(page, diagnosis);
        if (focus->has_device)
            write_step_tables(page, diagnosis, focus);
        write_evidence(page, diagnosis, EVIDENCE_KERNELS, write_kernels);
        write_evidence(page, diagnosis, EVIDENCE_IDLE, write_idle_locations);
        chart_link_matrix(page, diagnosis);
        chart_curves(page, job, focus->profile, name_account(diagnosis, focus));
    } else {
        chart_curves(page, job, &job->ranks[0].profile, rank_label(page, job->ranks[0].rank));
    }
    bool has_heading = false;
    for (size_t i = 0; i < diagnosis->rank_count; i++)
        if (is_listed(diagnosis, i) &&
            (!i || !is_listed(diagnosis, i - 1) || diagnosis->ranks[i - 1].member != diagnosis->ranks[i].member))
            link_flame_graphs(page, folder, diagnosis->ranks[i].member, &has_heading);
    if (!diagnosis->rank_count)
        link_flame_graphs(page, folder, job->ranks, &has_heading);
}

void format_report(struct buffer *out, const char *folder, const struct diagnosis *diagnoses, size_t count)
{
    struct markup markup, *page = &markup;
    buffer_add_text(out, "<!DOCTYPE html>\n");
    markup_begin(page, out);
    TAG(page, "html", "lang", "en");
    TAG(page, "head", NULL);
    markup_raw(page, HEAD);
    TAG(page, "style", NULL);
    markup_raw(page, REPORT_CSS);
    markup_close(page);
    LEAF(page, "title", "npuanalyse report", NULL);
    markup_close(page);
    TAG(page, "body", NULL);
    size_t shown = 0;
    for (; shown < count && out->length < ROOM_FOR_VERDICTS; shown++) {
        const struct diagnosis *diagnosis = &diagnoses[shown];
        TAG(page, "section", NULL);
        LEAF(page, "small",
             count > 1 ? F("Job %s: %s", diagnosis->job->name, diagnosis->data) : F("Data: %s", diagnosis->data), NULL);
        LEAF(page, "h1", diagnosis->verdict, NULL);
        if (diagnosis->server)
            LEAF(page, "p", diagnosis->server, NULL);
        write_remarks(page, "cautions", "Read with care.", &diagnosis->cautions, " ");
        if (out->length < ROOM_FOR_DETAILS)
            write_details(page, folder, diagnosis);
        else
            LEAF(page, "p", "Analyse this job's folder by itself for the details.", "class", "note");
        markup_close(page);
    }
    if (shown < count)
        LEAF(page, "p", F("--json has the other %zu jobs.", count - shown), "class", "note");
    markup_end(page);
}
