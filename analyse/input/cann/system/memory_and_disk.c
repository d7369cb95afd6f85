/* host_mem, whose lines are a stamp and /proc/PID/statm; and host_disk, which is what iotop printed. */
#include "analyse/base/json.h"
#include "analyse/input/cann/system/lines.h"

/* The capture does not record the size of a page. */
#define PAGE_KIB 4
/* The collector's script runs iotop at this rate. */
#define USUAL_DISK_HZ 50

void decode_process_memory(const struct capture *capture, struct profile *profile)
{
    int64_t total = profile->host_size->memory[0], last = NO_INTEGER;
    if (total <= 0) {
        report_unknown_size(capture, "host_mem.data");
        return;
    }
    struct reader reader = lines_open(capture, "host_mem.data");
    for (struct text_span line; next_line(&reader, &line);) {
        int64_t time, mapped, resident;
        if (!take_time(&reader, &line, &time) || !take_number(&line, 0, &mapped) || !take_number(&line, 0, &resident) ||
            resident > total / PAGE_KIB) {
            reader_reject(&reader);
            continue;
        }
        if (last != NO_INTEGER)
            process_memory_add(profile->process_memory,
                               (struct process_memory_row){last, percent_of((double)resident * PAGE_KIB, (double)total),
                                                           last >= profile->facts->start});
        last = time;
    }
    reader_close(&reader);
}

/* Such as "12.50 K/s". */
static bool take_rate(struct text_span *line, double *bytes_per_s)
{
    static const char *const UNITS[] = {"B/s", "K/s", "M/s", "G/s"};
    int64_t thousandths;
    if (!take_number(line, 3, &thousandths))
        return false;
    struct text_span unit = take_word(line);
    for (size_t i = 0; i < COUNT_OF(UNITS); i++) {
        *bytes_per_s = (double)thousandths / 1000 * (double)(1 << 10 * i);
        if (span_is(unit, UNITS[i]))
            return true;
    }
    return false;
}

/* Behind the time and the id: priority, user, two rates, and two percentages unless the kernel does not count waits. */
static bool parse_disk_line(struct text_span line, struct process_disk_row *row)
{
    skip_words(&line, 2);
    if (!take_rate(&line, &row->read) || !take_rate(&line, &row->written))
        return false;
    bool has_waits = !span_find(line, "unavailable");
    skip_words(&line, 2);
    struct text_span waited = take_word(&line);
    int64_t millionths = 0;
    if (has_waits && span_length(waited) && !word_number(waited, 6, &millionths))
        return false;
    row->percent = (double)millionths / 1e6;
    return true;
}

/* Until the start is known, a row's time is the number of its line among those of the process. */
static int64_t read_disk_lines(const struct capture *capture, struct process_disk_table *rows)
{
    struct reader reader = lines_open(capture, "host_disk.data");
    int64_t start = NO_INTEGER, number = 0, value;
    for (struct text_span line; next_line(&reader, &line);) {
        struct process_disk_row row = {.time = number};
        if (span_is(take_word(&line), "start_time")) {
            if (take_time(&reader, &line, &value))
                start = value;
            else
                reader_reject(&reader);
        } else if (!take_number(&line, 0, &value)) {
            reader_skip(&reader);
        } else {
            number++;
            if (parse_disk_line(line, &row))
                process_disk_add(rows, row);
            else
                reader_reject(&reader);
        }
    }
    reader_close(&reader);
    if (start == NO_INTEGER && rows->count)
        problems_raise(capture->problem_log, PROBLEM_invalid_record, rows->count, reader.stream->slices[0].path);
    return start;
}

void decode_process_disk(const struct capture *capture, struct profile *profile)
{
    struct process_disk_table *rows = profile->process_disk;
    int64_t start = read_disk_lines(capture, rows), hz = json_integer_at(capture->host.sample, "host_disk_freq", 0);
    if (start == NO_INTEGER)
        table_resize(&rows->any, 0);
    for (row_id row = 0; row < rows->count; row++) {
        rows->time[row] = clamp_time(start + rows->time[row] * 1000000000 / (hz > 0 ? hz : USUAL_DISK_HZ));
        rows->in_session[row] = rows->time[row] >= profile->facts->start;
    }
}
