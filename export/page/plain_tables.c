/* The evidence of the findings as plain tables, for a reader without scripts. */
#include "export/page/parts.h"

#define MOST_STEP_ROWS 24
#define MOST_TOP_ROWS 10
#define MOST_SUBJECTS 3

/* The first `texts` cells are words, the others numbers. */
static void write_row(struct markup *page, const char *element, size_t texts, const char *const *cells)
{
    TAG(page, "tr", NULL);
    for (size_t i = 0; cells[i]; i++)
        LEAF(page, element, cells[i], i < texts ? "class" : NULL, "text");
    markup_close(page);
}
#define ROW(element, texts, ...) write_row(page, element, texts, (const char *const[]){__VA_ARGS__, NULL})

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

void write_plain_tables(struct markup *page, const struct diagnosis *diagnosis)
{
    const struct rank_means *focus = &diagnosis->ranks[diagnosis->focus];
    if (focus->has_device)
        write_step_tables(page, diagnosis, focus);
    write_evidence(page, diagnosis, EVIDENCE_KERNELS, write_kernels);
    write_evidence(page, diagnosis, EVIDENCE_IDLE, write_idle_locations);
}
