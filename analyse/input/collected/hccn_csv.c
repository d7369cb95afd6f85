/*
 * npu_<N>_details.csv of the vendor's sampler, also as a spreadsheet saves it: with a title above the header, another
 * separator, grouped digits, or long numbers cut down to 8,07084E+13.
 */
#include "analyse/input/collected/decoders.h"
#include "schemas/limits.h"

#include <csv.h>
#include <ctype.h>

#define LONGEST_CELL 96
#define SEPARATORS ",;\t|"

enum column_role { COLUMN_OTHER, COLUMN_TIME, COLUMN_COUNTER };

struct sheet {
    struct profile *profile;
    const char *path;
    uint32_t device;
    struct tally tally;
    uint64_t rounded_rows, short_rows;

    bool has_header;
    size_t column_count;
    struct {
        enum column_role role;
        string_id name;
    } columns[MOST_COLUMNS];

    /* The row being read. */
    size_t column, filled_cells, unreadable_cells;
    struct network_reading_row reading;
};

/* Digits that are grouped in threes, by any mark, lose the marks; a comma that is left is the decimal one. */
static size_t normalise(struct text_span cell, char out[LONGEST_CELL])
{
    size_t length = 0;
    for (const char *at = cell.at; at < cell.end && length < LONGEST_CELL; at++)
        if (!is_blank(*at) && !strchr("'\"=", *at) && !(*at & 0x80))
            out[length++] = *at;
    size_t digits = 0;
    while (digits < length && is_digit(out[digits]))
        digits++;
    const char *rest = out + digits, *end = out + length;
    bool has_exponent = memchr(out, 'E', length) || memchr(out, 'e', length);
    char mark = (char)(rest < end && digits && digits <= 3 && !has_exponent ? *rest : 0);
    while ((mark == ',' || mark == '.') && end - rest >= 4 && *rest == mark && is_digit(rest[1]) && is_digit(rest[2]) &&
           is_digit(rest[3]) && (end - rest == 4 || !is_digit(rest[4]))) {
        memmove(out + digits, rest + 1, 3);
        digits += 3;
        rest += 4;
    }
    for (; rest < end; rest++)
        out[digits++] = (char)(*rest == ',' ? '.' : *rest);
    return digits;
}

static bool read_number(struct sheet *sheet, struct text_span cell, int decimals, uint64_t *value)
{
    char text[LONGEST_CELL];
    size_t length = normalise(cell, text);
    bool is_negative,
        is_number = span_fixed_point((struct text_span){text, text + length}, decimals, value, &is_negative);
    sheet->reading.is_rounded |= is_number && (memchr(text, 'E', length) || memchr(text, 'e', length));
    return is_number && !is_negative;
}

/* Seconds, or the first of ms, us and ns that gives a time before the year 2116. 0 if it is none of them. */
static int64_t read_time(struct sheet *sheet, struct text_span cell)
{
    uint64_t time;
    for (int decimals = 9; decimals >= 0; decimals -= 3)
        if (read_number(sheet, cell, decimals, &time) && is_time((int64_t)time))
            return (int64_t)time;
    return 0;
}

static void take_heading(struct sheet *sheet, struct text_span cell)
{
    char name[LONGEST_CELL] = "";
    for (size_t i = 0; i < MIN(span_length(cell), sizeof name - 1); i++)
        name[i] = (char)(cell.at[i] == ' ' || cell.at[i] == '-' ? '_' : tolower((uint8_t)cell.at[i]));
    bool is_counter = strstr(name, "_num") || strstr(name, "_cnt") || ends_with(name, "_sum");
    sheet->columns[sheet->column].role = text_equal(name, "timestamp") ? COLUMN_TIME
                                         : is_counter                  ? COLUMN_COUNTER
                                                                       : COLUMN_OTHER;
    sheet->columns[sheet->column].name = intern(sheet->profile, name);
}

static void take_cell(void *bytes, size_t length, void *context)
{
    struct sheet *sheet = context;
    struct text_span cell = length ? span_trimmed((struct text_span){bytes, (char *)bytes + length}) : span_of("");
    if (sheet->column == (sheet->has_header ? sheet->column_count : MOST_COLUMNS))
        return;
    uint64_t value;
    enum column_role role = sheet->columns[sheet->column].role;
    sheet->filled_cells += span_length(cell) > 0;
    if (!sheet->has_header) {
        take_heading(sheet, cell);
    } else if (role == COLUMN_TIME) {
        sheet->reading.time = read_time(sheet, cell);
    } else if (role == COLUMN_COUNTER && read_number(sheet, cell, 0, &value)) {
        network_counter_add(sheet->profile->network_counter,
                            (struct network_counter_row){0, sheet->device, NO_STRING,
                                                         sheet->columns[sheet->column].name, (int64_t)value});
    } else if (role == COLUMN_COUNTER) {
        sheet->unreadable_cells += span_length(cell) > 0;
    }
    sheet->column++;
}

static bool has_column(const struct sheet *sheet, enum column_role role)
{
    for (size_t column = 0; column < sheet->column; column++)
        if (sheet->columns[column].role == role)
            return true;
    return false;
}

/* A row that stops early is a query that failed, or the end of a file that was cut inside a number. */
static void finish_reading(struct sheet *sheet)
{
    struct network_counter_table *counters = sheet->profile->network_counter;
    struct network_reading_row *reading = &sheet->reading;
    reading->counters = counters->count - reading->first;
    bool is_short = !reading->counters;
    for (size_t column = sheet->column; column < sheet->column_count; column++)
        is_short |= sheet->columns[column].role == COLUMN_COUNTER;
    if (is_short || !reading->time) {
        bool is_failed_query = reading->time && !reading->counters && !sheet->unreadable_cells;
        bool is_text = !reading->time && !reading->counters; /* a footer, or the header once more */
        sheet->short_rows += is_failed_query;
        ++*(is_failed_query || is_text ? &sheet->tally.skipped : &sheet->tally.rejected);
        table_resize(&counters->any, reading->first);
        return;
    }
    for (row_id counter = reading->first; counter < counters->count; counter++)
        counters->time[counter] = reading->time;
    network_reading_add(sheet->profile->network_reading, *reading);
    problems_raise(sheet->profile->problem_log, PROBLEM_unreadable_cell, sheet->unreadable_cells, sheet->path);
    sheet->rounded_rows += reading->is_rounded;
    sheet->tally.used++;
}

static void take_row(int terminator, void *context)
{
    (void)terminator;
    struct sheet *sheet = context;
    if (sheet->has_header && sheet->filled_cells) {
        finish_reading(sheet);
    } else if (!sheet->has_header && has_column(sheet, COLUMN_TIME) && has_column(sheet, COLUMN_COUNTER)) {
        sheet->has_header = true;
        sheet->column_count = sheet->column;
    }
    sheet->column = sheet->filled_cells = sheet->unreadable_cells = 0;
    sheet->reading =
        (struct network_reading_row){.device = sheet->device, .first = sheet->profile->network_counter->count};
}

static unsigned char commonest_separator(struct text_span line)
{
    size_t counts[sizeof SEPARATORS] = {0}, best = 0;
    for (const char *at = line.at; at < line.end; at++) {
        const char *separator = *at ? strchr(SEPARATORS, *at) : NULL;
        if (separator && ++counts[separator - SEPARATORS] > counts[best])
            best = (size_t)(separator - SEPARATORS);
    }
    return (unsigned char)SEPARATORS[best];
}

static int is_padding(unsigned char letter)
{
    return letter == ' ';
}

static void read_sheet(struct sheet *sheet)
{
    struct problem_log *problem_log = sheet->profile->problem_log;
    struct error ignored;
    struct csv_parser parser;
    struct text_stream text = text_stream_open(sheet->profile->memory, open_regular(sheet->path, &ignored));
    csv_init(&parser, 0);
    csv_set_space_func(&parser, is_padding);
    for (struct text_span line; text_stream_line(&text, &line);) {
        if (!sheet->has_header)
            csv_set_delim(&parser, commonest_separator(line));
        csv_parse(&parser, line.at, span_length(line), take_cell, take_row, sheet);
        /* A stray quote in a title must not swallow the header. */
        if (sheet->has_header)
            csv_parse(&parser, "\n", 1, take_cell, take_row, sheet);
        else
            csv_fini(&parser, take_cell, take_row, sheet);
    }
    csv_fini(&parser, take_cell, take_row, sheet);
    csv_free(&parser);
    sheet->tally.bytes = text.bytes;
    problems_raise(problem_log, PROBLEM_unreadable_file, text.failed, sheet->path);
    problems_raise(problem_log, PROBLEM_no_network_header, !sheet->has_header && !text.failed, sheet->path);
    problems_raise(problem_log, PROBLEM_unreadable_network_row, sheet->tally.rejected, sheet->path);
    problems_raise(problem_log, PROBLEM_failed_query, sheet->short_rows, sheet->path);
    problems_raise(problem_log, PROBLEM_rounded_counter, sheet->rounded_rows, sheet->path);
    problems_tally(problem_log, KIND_HCCN_CSV, sheet->tally);
    text_stream_close(&text);
}

void read_hccn_csv_files(const struct capture *capture, struct profile *profile)
{
    const struct raw_slice *file;
    for (size_t number = 0; (file = capture_file(capture, KIND_HCCN_CSV, number)); number++) {
        struct sheet sheet = {.profile = profile, .path = file->path};
        is_hccn_csv_name(path_name(file->path), &sheet.device);
        read_sheet(&sheet);
    }
}
