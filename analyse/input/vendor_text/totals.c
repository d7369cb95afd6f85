/* The tables that have no row for each task: op_statistic, step_trace_time and step_trace. */
#include "analyse/input/vendor_text/files.h"

/* Counts the row as unreadable unless it is, or is only a remark, which has nothing in that field. */
static bool accept(struct sheet *sheet, bool is_readable, enum text_field telling)
{
    bool is_remark = !span_length(sheet_text(sheet, telling));
    sheet->tally.skipped += is_remark;
    sheet->tally.rejected += !is_remark && !is_readable;
    return is_readable && !is_remark;
}

static void take_kernel_total(struct sheet *sheet, void *context)
{
    struct table_reader *reader = context;
    struct text_kernel_total_row row = {sheet_device(sheet, reader->device),     cell_string(reader, sheet, FIELD_TYPE),
                                        cell_string(reader, sheet, FIELD_CORE),  sheet_id(sheet, FIELD_CALLS, 0),
                                        sheet_duration(sheet, FIELD_TOTAL_TIME), sheet_duration(sheet, FIELD_SHORTEST),
                                        sheet_duration(sheet, FIELD_LONGEST)};
    /* A sum that somebody added below has no core. */
    if (accept(sheet, row.type && row.calls && row.total != NO_INTEGER, FIELD_CORE))
        text_kernel_total_add(reader->profile->text_kernel_total, row);
}

/* A difference of doubles may come out a little below 0. */
static int64_t part_of_step(const struct sheet *sheet, enum text_field field)
{
    int64_t time = sheet_duration(sheet, field);
    return time == NO_INTEGER && sheet_number(sheet, sheet->columns[field], 0) != NO_INTEGER &&
                   span_starts_with(sheet_text(sheet, field), "-")
               ? 0
               : time;
}

static void take_step_time(struct sheet *sheet, void *context)
{
    struct table_reader *reader = context;
    if (sheet->kind == TEXT_CLUSTER_STEPS && cluster_rank_of_row(sheet) != reader->capture->facts.rank) {
        sheet->tally.skipped++;
        return;
    }
    struct text_step_time_row row = {sheet_device(sheet, reader->device),
                                     cell_label(reader, sheet, FIELD_STEP),
                                     part_of_step(sheet, FIELD_COMPUTING),
                                     part_of_step(sheet, FIELD_EXPOSED),
                                     part_of_step(sheet, FIELD_OVERLAPPED),
                                     part_of_step(sheet, FIELD_COMMUNICATION),
                                     part_of_step(sheet, FIELD_FREE),
                                     part_of_step(sheet, FIELD_STAGE),
                                     part_of_step(sheet, FIELD_BUBBLE),
                                     part_of_step(sheet, FIELD_EXPOSED_WITHOUT_RECEIVE),
                                     sheet_number(sheet, sheet->columns[FIELD_PREPARING], 3)};
    if (accept(sheet, row.computing != NO_INTEGER && row.exposed != NO_INTEGER && row.free != NO_INTEGER,
               FIELD_COMPUTING))
        text_step_time_add(reader->profile->text_step_time, row);
}

/* Where the heading of an iteration's end names no unit, it may count ticks, and is of no use. */
static void take_iteration(struct sheet *sheet, void *context)
{
    struct table_reader *reader = context;
    bool has_end =
        sheet_has(sheet, FIELD_ITERATION_END) && sheet->headings[sheet->columns[FIELD_ITERATION_END]].unit != UNIT_NONE;
    int64_t duration = sheet_duration(sheet, FIELD_ITERATION_TIME),
            end = has_end ? sheet_instant(sheet, FIELD_ITERATION_END) : NO_INTEGER;
    if (accept(sheet, duration != NO_INTEGER, FIELD_ITERATION_TIME))
        text_iteration_add(reader->profile->text_iteration,
                           (struct text_iteration_row){cell_label(reader, sheet, FIELD_ITERATION),
                                                       end >= duration ? end - duration : NO_INTEGER, duration,
                                                       sheet_device(sheet, reader->device),
                                                       sheet_id(sheet, FIELD_MODEL, NO_ID)});
}

void decode_text_totals(const struct capture *capture, struct profile *profile)
{
    struct table_reader reader = table_reader_for(capture, profile, NULL);
    read_tables(&reader, TEXT_KERNEL_TOTALS, take_kernel_total);
    read_tables(&reader, TEXT_STEP_TIMES, take_step_time);
    if (!profile->text_step_time->count)
        read_tables(&reader, TEXT_CLUSTER_STEPS, take_step_time);
    read_tables(&reader, TEXT_ITERATIONS, take_iteration);
    table_reader_free(&reader);
}
