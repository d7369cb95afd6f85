/* msprof's step_trace CSV, which is no plain view: it has two columns for each all-reduce of its fullest row. */
#include "analyse/model/sort.h"
#include "export/core/functions.h"

/* A graph has marks for no more. Damage must not make every row as long as the capture. */
#define MOST_REDUCES 5000

/* The vendor writes 0 for what was not marked. */
static void add_microseconds(struct buffer *out, int64_t time, const char *behind)
{
    buffer_add_text(out, ",");
    buffer_commit(out, put_thousandths(buffer_room(out, NUMBER_ROOM), time == NO_INTEGER ? 0 : time));
    buffer_add_text(out, behind);
}

static void add_iteration(struct buffer *out, const struct iteration_table *iterations, row_id row)
{
    int64_t forward = iterations->forward_start[row], backward = iterations->backward_end[row];
    buffer_add_unsigned(out, iterations->device[row]);
    buffer_add_text(out, ",");
    buffer_add_integer(out, iterations->number[row]);
    add_microseconds(out, forward, "\t");
    add_microseconds(out, backward, "\t");
    add_microseconds(out, iterations->end[row], "\t");
    add_microseconds(out, iterations->end[row] - iterations->start[row], "");
    add_microseconds(out, backward == NO_INTEGER ? 0 : backward - forward, "");
    add_microseconds(out, backward == NO_INTEGER ? 0 : iterations->end[row] - backward, "");
    add_microseconds(out, iterations->data_wait[row], ",");
    buffer_add_unsigned(out, iterations->model[row]);
}

static void add_reduces(struct buffer *out, const struct iteration_reduce_table *reduces, row_id first, row_id end,
                        row_id columns)
{
    for (row_id reduce = first; reduce - first < columns; reduce++) {
        if (reduce < end) {
            add_microseconds(out, reduces->start[reduce], "\t");
            add_microseconds(out, reduces->end[reduce] - reduces->start[reduce], "");
        } else {
            buffer_add_text(out, ",N/A,N/A");
        }
    }
}

bool write_step_trace(const struct profile *profile, struct sink *sink, struct error *error)
{
    struct memory *memory = profile->memory;
    const struct iteration_table *iterations = profile->iteration;
    const struct iteration_reduce_table *reduces = profile->iteration_reduce;
    row_id *firsts = ALLOCATE(memory, row_id, (size_t)iterations->count + 1), columns = 0;
    for (row_id row = 0, reduce = 0; row < iterations->count; row++) {
        while (reduce < reduces->count && reduces->iteration[reduce] == row)
            reduce++;
        firsts[row + 1] = reduce;
        columns = MAX(columns, MIN(reduce - firsts[row], MOST_REDUCES));
    }
    row_id *order = rows_by_integer(memory, iterations->end, iterations->count);
    sort_rows_by_id(memory, order, iterations->count, iterations->device);

    const char *line_end = has_trait(profile, TRAIT_MSPROF_LAYOUT) ? "\n" : "\r\n";
    struct buffer out = {.memory = memory};
    buffer_add_text(&out, "Device_id,Iteration ID,FP Start(us),BP End(us),Iteration End(us),Iteration Time(us),"
                          "FP to BP Time(us),Iteration Refresh(us),Data Aug Bound(us),Model ID");
    for (row_id column = 0; column < columns; column++)
        buffer_add_text(&out, ",Reduce Start(us),Reduce Duration(us)");
    buffer_add_text(&out, line_end);
    bool written = true, has_rows = false;
    for (row_id i = 0; written && i < iterations->count; i++) {
        row_id row = order[i];
        if (!iterations->in_session[row] || !keeps_device_time(profile, iterations->start[row]))
            continue;
        add_iteration(&out, iterations, row);
        add_reduces(&out, reduces, firsts[row], firsts[row + 1], columns);
        buffer_add_text(&out, line_end);
        has_rows = true;
        written = out.length < MIB || sink_drain(sink, &out, error);
    }
    written = written && (!has_rows || sink_drain(sink, &out, error));
    buffer_free(&out);
    memory_free(memory, firsts);
    memory_free(memory, order);
    return written;
}
