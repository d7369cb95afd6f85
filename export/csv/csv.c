/* The writer of every CSV file: comma, minimal quoting, and the line ends of the vendor tool that it stands in for. */
#include "analyse/base/escape.h"
#include "export/core/emitter.h"
#include "export/core/output.h"

struct csv_row {
    const struct profile *profile;
    struct emitter emitter;
    struct buffer headings;
    size_t cells;
};

static size_t count_views(const struct output *output)
{
    const struct csv_view *views = output->views;
    size_t count = 0;
    while (views[count].rows.table)
        count++;
    return count;
}

static void declare_view(const struct output *output, size_t step, unsigned traits, struct table_set *reads)
{
    const struct csv_view *view = (const struct csv_view *)output->views + step;
    if (selection_declare(&view->rows, traits, reads))
        cells_declare(view->rows.table, view->cells, traits, reads);
}

static void add_cell(struct csv_row *row, const char *heading, const char *prefix, struct value value,
                     const char *absent)
{
    if (row->cells++) {
        emitter_literal(&row->emitter, ",");
        buffer_add_text(&row->headings, ",");
    }
    escape_csv(&row->headings, heading, strlen(heading));
    emitter_value(&row->emitter, prefix ? prefix : "", value, "", absent ? absent : "");
}

/* The values of a task lie in a row, so each metric is the same column, begun a little later. */
static void add_metrics(struct csv_row *row, struct value first, const char *absent)
{
    const struct metric_table *metrics = row->profile->metric;
    first.type = VALUE_REAL;
    first.left.hops[first.left.hop_count++] = first.left.column;
    first.left.column_type = COLUMN_F64;
    for (row_id metric = 0; metric < metrics->count && row->profile->metric_value->count; metric++) {
        if (metrics->heading[metric] == NO_STRING)
            continue;
        first.left.column = row->profile->metric_value->value + metric;
        first.format = metrics->format[metric];
        add_cell(row, text_of(row->profile, metrics->heading[metric]), NULL,
                 metrics->is_blank[metric] ? value_bind(row->profile, "metric", "") : first, absent);
    }
}

static void describe_row(struct csv_row *row, const struct csv_view *view, const struct rows *rows)
{
    for (const struct cell *cell = view->cells; cell->name; cell++) {
        if (!condition_holds(cell->only, row->profile->facts->traits))
            continue;
        struct value value = cell_bind(row->profile, view->rows.table, cell);
        const char *absent = cell->absent ? cell->absent : view->absent;
        if (cell->format == AS_METRICS)
            add_metrics(row, value, absent);
        else if (!cell->only_if_filled || rows_exist(rows, &value))
            add_cell(row, cell->name, cell->prefix, value, absent);
    }
    const char *line_end = has_trait(row->profile, TRAIT_MSPROF_LAYOUT) ? "\n" : "\r\n";
    emitter_literal(&row->emitter, line_end);
    buffer_add_text(&row->headings, line_end);
}

static bool write_view(struct export *export, size_t step, struct error *error)
{
    const struct profile *profile = export->profile;
    const struct csv_view *view = (const struct csv_view *)export->output->views + step;
    struct rows rows = rows_bind(profile, &view->rows);
    if (!rows_exist(&rows, NULL))
        return true;
    struct csv_row row = {profile, emitter_for(profile, SPELL_CSV), {.memory = profile->memory}, 0};
    describe_row(&row, view, &rows);
    bool written = (export->sink.created || sink_drain(&export->sink, &row.headings, error)) &&
                   emitter_write(&row.emitter, &rows, &export->sink, error);
    emitter_free(&row.emitter);
    buffer_free(&row.headings);
    return written;
}

const struct writer CSV_WRITER = {count_views, declare_view, write_view, .release = NULL};
