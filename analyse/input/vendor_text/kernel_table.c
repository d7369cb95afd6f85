#include "analyse/input/vendor_text/kernel_table.h"

#include "analyse/input/vendor_text/files.h"
#include "analyse/model/sort.h"
#include "schemas/view.h"

/*
 * A core's time and a pipe's share come from other counters than the duration does, and are often a little too large.
 * Beyond this factor, and this many ns, they cannot be of the kernel alone.
 */
#define POSSIBLE_EXCESS 1.5
#define POSSIBLE_EXCESS_NS 10000
/* A spreadsheet keeps 15 digits, which leaves tens of a wall-clock time in µs. */
#define SPREADSHEET_GRID_NS 10000
#define ROWS_THAT_SHOW_A_GRID 8

enum metric_bound { UNBOUNDED, BY_DURATION, BY_ONE, BY_HUNDRED };

struct kernel_reader {
    struct byte_map tensors;
    const char *laid_out;         /* the file whose columns the next two are of */
    row_id metrics[MOST_COLUMNS]; /* by column */
    uint8_t bounds[MOST_COLUMNS]; /* enum metric_bound */
    uint64_t impossible_cells;
};

static bool is_metric(const struct sheet *sheet, size_t column)
{
    struct text_span heading = sheet_heading(sheet, column);
    return sheet->headings[column].field == FIELD_COUNT && memchr(heading.at, '_', span_length(heading));
}

/* The first file says which metrics there are; its slices have the same. */
static void lay_out_metrics(struct table_reader *reader, const struct sheet *sheet)
{
    struct kernel_reader *state = reader->context;
    struct profile *profile = reader->profile;
    bool may_add = !profile->text_metric_value->count;
    state->laid_out = sheet->path;
    for (size_t column = 0; column < sheet->column_count; column++) {
        state->metrics[column] = NO_ROW;
        if (!is_metric(sheet, column))
            continue;
        string_id heading = cache_span(&reader->strings, sheet_heading(sheet, column));
        const char *text = text_of(profile, heading);
        enum text_unit unit = sheet->headings[column].unit;
        state->bounds[column] = unit == UNIT_US                                               ? BY_DURATION
                                : unit == UNIT_PERCENT                                        ? BY_HUNDRED
                                : strcasestr(text, "_ratio") || strcasestr(text, "miss_rate") ? BY_ONE
                                                                                              : UNBOUNDED;
        for (row_id known = 0; known < profile->metric->count; known++)
            state->metrics[column] = profile->metric->heading[known] == heading ? known : state->metrics[column];
        if (state->metrics[column] == NO_ROW && may_add)
            state->metrics[column] = metric_add(
                profile->metric, (struct metric_row){strings_add(profile->strings, text, strcspn(text, "(")), heading,
                                                     unit == UNIT_US              ? AS_ROUNDED_US
                                                     : strcasestr(text, "cycles") ? AS_WHOLE
                                                                                  : AS_ROUNDED,
                                                     .is_blank = false});
    }
}

static bool is_possible(enum metric_bound bound, double value, int64_t duration)
{
    double most = bound == BY_DURATION  ? POSSIBLE_EXCESS * (double)duration + POSSIBLE_EXCESS_NS
                  : bound == BY_ONE     ? POSSIBLE_EXCESS
                  : bound == BY_HUNDRED ? 100 * POSSIBLE_EXCESS
                                        : INFINITY;
    return value >= 0 && value <= most;
}

/* A kernel has every metric or none. Those that are left out have no value. */
static row_id read_metrics(struct table_reader *reader, const struct sheet *sheet, int64_t duration)
{
    struct kernel_reader *state = reader->context;
    struct text_metric_value_table *values = reader->profile->text_metric_value;
    if (state->laid_out != sheet->path)
        lay_out_metrics(reader, sheet);
    row_id first = NO_ROW;
    for (size_t column = 0; column < sheet->column_count; column++) {
        int64_t millionths = state->metrics[column] == NO_ROW ? NO_INTEGER : sheet_number(sheet, column, 6);
        if (millionths == NO_INTEGER)
            continue;
        if (first == NO_ROW) {
            first = values->count;
            for (row_id metric = 0; metric < reader->profile->metric->count; metric++)
                text_metric_value_add(values, (struct text_metric_value_row){NO_REAL});
        }
        double value = (double)millionths / (state->bounds[column] == BY_DURATION ? 1e3 : 1e6);
        if (is_possible(state->bounds[column], value, duration))
            values->value[first + state->metrics[column]] = value;
        else
            state->impossible_cells++;
    }
    return first;
}

static row_id read_tensors(struct table_reader *reader, const struct sheet *sheet)
{
    struct kernel_reader *state = reader->context;
    struct tensors_row row = {
        cell_string(reader, sheet, FIELD_INPUT_SHAPES),  cell_string(reader, sheet, FIELD_INPUT_TYPES),
        cell_string(reader, sheet, FIELD_INPUT_FORMATS), cell_string(reader, sheet, FIELD_OUTPUT_SHAPES),
        cell_string(reader, sheet, FIELD_OUTPUT_TYPES),  cell_string(reader, sheet, FIELD_OUTPUT_FORMATS)};
    if (row.input_shapes == NO_STRING && row.output_shapes == NO_STRING)
        return NO_ROW;
    struct byte_entry *entry = byte_map_at(&state->tensors, &row, sizeof row);
    if (entry->value == KEY_ABSENT)
        entry->value = tensors_add(reader->profile->tensors, row);
    return entry->value;
}

/* A row with neither a start nor a core is a remark or a sum that somebody added. */
static bool read_span(struct sheet *sheet, int64_t *start, int64_t *duration)
{
    uint64_t rounded_before = sheet->rounded_times;
    *start = sheet_instant(sheet, FIELD_START);
    *duration = sheet_duration(sheet, FIELD_DURATION);
    if (!span_length(sheet_text(sheet, FIELD_START)) && !span_length(sheet_text(sheet, FIELD_CORE)) &&
        !span_length(sheet_text(sheet, FIELD_TYPE)) && (sheet_has(sheet, FIELD_START) || *duration == NO_INTEGER)) {
        sheet->tally.skipped++;
        return false;
    }
    bool is_readable =
        *duration != NO_INTEGER && !sheet->has_extra_cells &&
        (*start != NO_INTEGER || !sheet_has(sheet, FIELD_START) || sheet->rounded_times > rounded_before);
    sheet->tally.rejected += !is_readable;
    return is_readable;
}

static void take_kernel(struct sheet *sheet, void *context)
{
    struct table_reader *reader = context;
    int64_t start, duration;
    if (!read_span(sheet, &start, &duration))
        return;
    text_kernel_add(reader->profile->text_kernel,
                    (struct text_kernel_row){.start = start,
                                             .duration = duration,
                                             .device = sheet_device(sheet, reader->device),
                                             .step = cell_label(reader, sheet, FIELD_STEP),
                                             .model = sheet_id(sheet, FIELD_MODEL, NO_ID),
                                             .stream = sheet_id(sheet, FIELD_STREAM, NO_ID),
                                             .task = sheet_id(sheet, FIELD_TASK, NO_ID),
                                             .context = sheet_id(sheet, FIELD_CONTEXT, NO_ID),
                                             .name = cell_string(reader, sheet, FIELD_NAME),
                                             .type = cell_string(reader, sheet, FIELD_TYPE),
                                             .core = cell_string(reader, sheet, FIELD_CORE),
                                             .state = cell_string(reader, sheet, FIELD_STATE),
                                             .hf32 = cell_string(reader, sheet, FIELD_HF32),
                                             .blocks = sheet_id(sheet, FIELD_BLOCKS, 0),
                                             .mix_blocks = sheet_id(sheet, FIELD_MIX_BLOCKS, 0),
                                             .tensors = read_tensors(reader, sheet),
                                             .metrics = read_metrics(reader, sheet, duration)});
}

/* Whether all starts are whole tens of µs, and kernels of one stream overlap for it. The rows are by start. */
static bool lies_on_grid(const struct text_kernel_table *rows)
{
    bool overlaps = false;
    for (row_id row = 0; row < rows->count; row++) {
        if (rows->start[row] < EARLIEST_WALL_CLOCK_NS || rows->start[row] % SPREADSHEET_GRID_NS)
            return false;
        overlaps |= row && rows->stream[row] == rows->stream[row - 1] &&
                    rows->start[row] < rows->start[row - 1] + rows->duration[row - 1];
    }
    return overlaps && rows->count >= ROWS_THAT_SHOW_A_GRID;
}

void decode_text_kernels(const struct capture *capture, struct profile *profile)
{
    struct text_kernel_table *rows = profile->text_kernel;
    struct kernel_reader state = {.tensors = byte_map_empty(profile->memory)};
    struct table_reader reader = table_reader_for(capture, profile, &state);
    read_tables(&reader, TEXT_KERNELS, take_kernel);
    table_reader_free(&reader);
    byte_map_free(&state.tensors);
    if (!rows->count)
        return;
    const char *path = text_files(capture, TEXT_KERNELS)->slices->path;
    problems_raise(profile->problem_log, PROBLEM_impossible_cell, state.impossible_cells, path);
    table_sort(&rows->any, rows->start);
    bool is_rounded = lies_on_grid(rows);
    problems_raise(profile->problem_log, PROBLEM_rounded_times, is_rounded ? rows->count : 0, path);
    /* A timeline without some of its kernels would show them as idle time. */
    if (is_rounded || rows->start[0] == NO_INTEGER)
        for (row_id row = 0; row < rows->count; row++)
            rows->start[row] = NO_INTEGER;
}

static void take_task(struct sheet *sheet, void *context)
{
    struct table_reader *reader = context;
    int64_t start, duration;
    if (!read_span(sheet, &start, &duration) || start == NO_INTEGER)
        return;
    string_id type = cell_string(reader, sheet, FIELD_CORE), name = cell_string(reader, sheet, FIELD_BINARY);
    uint32_t stream = sheet_id(sheet, FIELD_STREAM, 0);
    text_task_add(reader->profile->text_task, (struct text_task_row){.start = start,
                                                                     .end = start + duration,
                                                                     .device = sheet_device(sheet, reader->device),
                                                                     .stream = stream,
                                                                     .lane = stream,
                                                                     .task = sheet_id(sheet, FIELD_TASK, 0),
                                                                     .context = NO_ID,
                                                                     .model = NO_ID,
                                                                     .name = name == NO_STRING ? type : name,
                                                                     .type = type,
                                                                     .connection = NO_ID,
                                                                     .call = NO_ROW,
                                                                     .bytes = NO_INTEGER});
}

void read_task_table(const struct capture *capture, struct profile *profile)
{
    struct table_reader reader = table_reader_for(capture, profile, NULL);
    read_tables(&reader, TEXT_TASKS, take_task);
    table_sort(&profile->text_task->any, profile->text_task->start);
    table_reader_free(&reader);
}
