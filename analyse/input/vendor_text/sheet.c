/*
 * libcsv parts the cells; this file finds the header and says what a number means.
 *
 * Most numbers tell their own decimal mark: 1,892.92 and 1.892,92 by the last mark, 0,52 and 1892,920 because no digits
 * are grouped so. Only such as 6,700 and 6.700 do not. They are read as the first rows write their other numbers.
 */
#include "analyse/input/vendor_text/sheet.h"

#include "analyse/base/files.h"
#include "analyse/capture/clock.h"

#include <csv.h>
#include <strings.h>

#define SEPARATORS ",;\t|"
#define HEAD_BYTES (16 * KIB)
#define LONGEST_NUMBER 64
/* Starts in ns lie a thousand times further apart than the durations in µs let one expect. */
#define SPREAD_OF_NS 200

static struct text_span piece(const struct buffer *text, const uint32_t *ends, size_t index)
{
    return span_trimmed((struct text_span){text->bytes + (index ? ends[index - 1] : 0), text->bytes + ends[index]});
}

struct text_span sheet_heading(const struct sheet *sheet, size_t column)
{
    return piece(&sheet->header, sheet->header_ends, column);
}

struct text_span sheet_cell(const struct sheet *sheet, size_t column)
{
    struct text_span cell = column < sheet->cell_count ? piece(&sheet->cells, sheet->ends, column) : span_of("");
    if (span_length(cell) == strlen("N/A") && !strncasecmp(cell.at, "N/A", strlen("N/A")))
        cell.end = cell.at;
    return cell;
}

static void take_cell(void *bytes, size_t length, void *context)
{
    struct sheet *sheet = context;
    if (sheet->cell_count == (sheet->column_count ? sheet->column_count : MOST_COLUMNS) ||
        sheet->cells.length + length > LONGEST_TEXT_ITEM) {
        sheet->has_extra_cells |= length > 0;
        return;
    }
    buffer_add(&sheet->cells, bytes, length);
    sheet->ends[sheet->cell_count++] = (uint32_t)sheet->cells.length;
}

static bool repeats_header(const struct sheet *sheet)
{
    return sheet->column_count && sheet->cells.length == sheet->header.length &&
           !memcmp(sheet->cells.bytes, sheet->header.bytes, sheet->header.length);
}

static void take_row(int ending, void *context)
{
    struct sheet *sheet = context;
    (void)ending;
    bool has_value =
        span_length(span_trimmed((struct text_span){sheet->cells.bytes, sheet->cells.bytes + sheet->cells.length}));
    if (has_value && sheet->is_last_row && (sheet->text.failed || sheet->cell_count < sheet->fewest_cells)) {
        sheet->is_cut = true;
    } else if (has_value && !repeats_header(sheet)) {
        sheet->fewest_cells = MIN(sheet->fewest_cells, sheet->cell_count);
        sheet->tally.used++;
        sheet->handler(sheet, sheet->context);
    }
    sheet->cells.length = sheet->cell_count = 0;
    sheet->has_extra_cells = false;
}

static int is_space(unsigned char letter)
{
    return letter == ' ';
}

static struct csv_parser parser_for(struct sheet *sheet, row_handler *handler, void *context)
{
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)sheet->separator);
    csv_set_blk_size(&parser, 64 * KIB);
    if (sheet->separator == '\t')
        csv_set_space_func(&parser, is_space);
    sheet->handler = handler;
    sheet->context = context;
    sheet->cells.length = sheet->cell_count = 0;
    sheet->tally = (struct tally){0};
    sheet->rounded_times = 0;
    sheet->fewest_cells = sheet->column_count;
    return parser;
}

static struct text_span unread(const struct sheet *sheet)
{
    const struct buffer *window = &sheet->text.window;
    return (struct text_span){window->bytes + sheet->text.position, window->bytes + window->length};
}

static void parse_lines(struct sheet *sheet, struct text_span lines, row_handler *handler, void *context)
{
    struct csv_parser parser = parser_for(sheet, handler, context);
    csv_parse(&parser, lines.at, span_length(lines), take_cell, take_row, sheet);
    if (span_length(unread(sheet)) < HEAD_BYTES || !sheet->column_count)
        csv_parse(&parser, "\n", 1, take_cell, take_row, sheet);
    csv_free(&parser);
}

void sheet_sample(struct sheet *sheet, row_handler *handler, void *context)
{
    struct text_span head = unread(sheet);
    if (sheet->kind != TEXT_UNKNOWN)
        parse_lines(sheet, (struct text_span){head.at, head.at + MIN(span_length(head), HEAD_BYTES)}, handler, context);
}

void sheet_read(struct sheet *sheet, row_handler *handler, void *context)
{
    if (sheet->kind == TEXT_UNKNOWN)
        return;
    struct csv_parser parser = parser_for(sheet, handler, context);
    do {
        struct text_span text = unread(sheet);
        sheet->text.failed |=
            csv_parse(&parser, text.at, span_length(text), take_cell, take_row, sheet) < span_length(text) ||
            csv_get_buffer_size(&parser) > LONGEST_TEXT_ITEM;
        sheet->text.position = sheet->text.window.length;
    } while (text_stream_more(&sheet->text));
    sheet->is_last_row = true;
    csv_fini(&parser, take_cell, take_row, sheet);
    csv_free(&parser);
    sheet->is_cut |= sheet->text.failed;
    sheet->tally.used -= MIN(sheet->tally.used, sheet->tally.skipped + sheet->tally.rejected);
    sheet->tally.bytes = sheet->text.bytes;
}

static void try_as_header(struct sheet *sheet, void *context)
{
    bool has[FIELD_COUNT + 1] = {0};
    (void)context;
    for (size_t column = 0; column < sheet->cell_count; column++) {
        struct heading heading = sheet->headings[column] = heading_of(sheet_cell(sheet, column));
        if (heading.field != FIELD_COUNT && !has[heading.field])
            sheet->columns[heading.field] = column;
        has[heading.field] = true;
    }
    for (size_t field = 0; field < FIELD_COUNT; field++)
        sheet->columns[field] = has[field] ? sheet->columns[field] : NO_COLUMN;
    sheet->kind = kind_of_table(has);
    if (sheet->kind == TEXT_UNKNOWN)
        return;
    sheet->column_count = sheet->cell_count;
    buffer_add(&sheet->header, sheet->cells.bytes, sheet->cells.length);
    memcpy(sheet->header_ends, sheet->ends, sizeof sheet->ends);
}

static void find_header(struct sheet *sheet)
{
    struct text_span rest = unread(sheet);
    for (size_t lines = 0; rest.at < rest.end && lines < MOST_TITLE_LINES && sheet->kind == TEXT_UNKNOWN;) {
        struct text_span line = {rest.at, rest.at};
        while (line.end < rest.end && *line.end != '\n' && *line.end != '\r')
            line.end++;
        for (const char *separator = SEPARATORS; *separator && sheet->kind == TEXT_UNKNOWN; separator++) {
            sheet->separator = *separator;
            if (memchr(line.at, *separator, span_length(line)))
                parse_lines(sheet, line, try_as_header, NULL);
        }
        lines += line.at < line.end;
        rest.at = MIN(line.end + 1, rest.end);
    }
    sheet->text.position = (size_t)(rest.at - sheet->text.window.bytes);
}

/* Its digits and marks, without what spreadsheets put around and between them. */
static struct text_span bare_number(struct text_span cell, char out[LONGEST_NUMBER])
{
    size_t length = 0;
    for (const char *at = cell.at; at < cell.end; at++) {
        if (is_blank(*at) || *at == '\'' || *at == '"' || *at == '=' || *at == '%' || *at & 0x80)
            continue;
        if (length == LONGEST_NUMBER)
            return span_of("");
        out[length++] = *at;
    }
    return (struct text_span){out, out + length};
}

/* 0 if it does not tell. */
static char own_decimal_mark(struct text_span number)
{
    const char *first = NULL, *last = NULL;
    number.at += span_starts_with(number, "-");
    for (const char *at = number.at; at < number.end; at++)
        if (*at == '.' || *at == ',') {
            first = first ? first : at;
            last = at;
        }
    if (!last)
        return 0;
    if (first != last)
        return *first != *last ? *last : *last == '.' ? ',' : '.';
    bool may_group =
        last > number.at && last - number.at <= 3 && *number.at != '0' && number.end - last == 4 && is_digit(last[2]);
    return may_group ? 0 : *last;
}

int64_t sheet_number(const struct sheet *sheet, size_t column, int decimals)
{
    struct text_span cell = sheet_cell(sheet, column);
    uint64_t value;
    bool is_negative;
    if (cell.at == cell.end)
        return NO_INTEGER;
    if (sheet->decimal_mark != '.' || !span_fixed_point(cell, decimals, &value, &is_negative)) {
        char text[LONGEST_NUMBER], *end = text;
        struct text_span number = bare_number(cell, text);
        char mark = own_decimal_mark(number);
        mark = mark ? mark : sheet->decimal_mark;
        for (const char *at = number.at; at < number.end; at++)
            if (*at == mark || (*at != '.' && *at != ','))
                *end++ = *at == mark ? '.' : *at;
        if (!span_fixed_point((struct text_span){text, end}, decimals, &value, &is_negative))
            return NO_INTEGER;
    }
    return (is_negative ? -value : value) > INT64_MAX ? NO_INTEGER : (int64_t)value;
}

/* A spreadsheet leaves alone the times that end in a tab, so those say nothing of the others. */
static void count_marks(struct sheet *sheet, void *context)
{
    int *commas_ahead = context;
    for (size_t column = 0; column < sheet->cell_count; column++) {
        struct heading heading = sheet->headings[column];
        struct text_span cell = sheet_cell(sheet, column);
        bool is_amount =
            heading.unit != UNIT_NONE || (heading.field >= FIELD_COMPUTING && heading.field <= FIELD_PREPARING);
        if (!is_amount || cell.at == cell.end ||
            (sheet->separator != ',' && sheet->cells.bytes[sheet->ends[column] - 1] == '\t'))
            continue;
        char text[LONGEST_NUMBER], mark = own_decimal_mark(bare_number(cell, text));
        *commas_ahead += (mark == ',') - (mark == '.');
    }
}

struct spread {
    int64_t first, last;
    double expected;
};

static void measure_spread(struct sheet *sheet, void *context)
{
    struct spread *spread = context;
    int64_t start = sheet_number(sheet, sheet->columns[FIELD_START], 0);
    if (start <= 0)
        return;
    spread->first = MIN(spread->first, start);
    spread->last = MAX(spread->last, start);
    spread->expected += (double)MAX(sheet_duration(sheet, FIELD_DURATION), 0) / 1000 +
                        (double)MAX(sheet_duration(sheet, FIELD_WAIT), 0) / 1000;
}

/* The releases that name no unit for a start wrote ns at first, and µs later. */
static bool starts_count_ns(struct sheet *sheet)
{
    if (!sheet_has(sheet, FIELD_START) || sheet->headings[sheet->columns[FIELD_START]].unit != UNIT_NONE)
        return false;
    struct spread spread = {INT64_MAX, 0, 0};
    sheet_sample(sheet, measure_spread, &spread);
    return spread.last > LATEST_TIME / 1000 ||
           (spread.last > spread.first && (double)(spread.last - spread.first) > SPREAD_OF_NS * spread.expected);
}

struct sheet *sheet_open(struct memory *memory, const char *path)
{
    struct sheet *sheet = memory_alloc_resident(memory, sizeof *sheet);
    *sheet = (struct sheet){path, TEXT_UNKNOWN, .header = {.memory = memory}, .cells = {.memory = memory}};
    buffer_room(&sheet->cells, KIB);
    sheet->text = text_stream_open(memory, open_regular(path, &(struct error){{0}}));
    text_stream_more(&sheet->text);
    find_header(sheet);
    int commas_ahead = 0;
    sheet_sample(sheet, count_marks, &commas_ahead);
    sheet->decimal_mark = commas_ahead > 0 ? ',' : '.';
    sheet->counts_ns = sheet->kind != TEXT_UNKNOWN && starts_count_ns(sheet);
    return sheet;
}

void sheet_close(struct sheet *sheet)
{
    struct memory *memory = sheet->cells.memory;
    text_stream_close(&sheet->text);
    buffer_free(&sheet->header);
    buffer_free(&sheet->cells);
    memory_free(memory, sheet);
}

uint32_t sheet_id(const struct sheet *sheet, enum text_field field, uint32_t otherwise)
{
    int64_t id = sheet_number(sheet, sheet->columns[field], 0);
    return id < 0 || id > UINT32_MAX ? otherwise : (uint32_t)id;
}

uint32_t sheet_device(const struct sheet *sheet, uint32_t otherwise)
{
    struct text_span name = sheet_text(sheet, FIELD_DEVICE_NAME);
    const char *colon = memchr(name.at, ':', span_length(name));
    uint64_t id = sheet_id(sheet, FIELD_DEVICE, NO_ID);
    if (id == NO_ID && colon && !parse_unsigned(colon + 1, (size_t)(name.end - colon - 1), &id))
        return otherwise;
    return id <= UINT16_MAX ? (uint32_t)id : otherwise;
}

static enum text_unit unit_of(const struct sheet *sheet, enum text_field field)
{
    return sheet_has(sheet, field) ? sheet->headings[sheet->columns[field]].unit : UNIT_NONE;
}

int64_t sheet_duration(const struct sheet *sheet, enum text_field field)
{
    enum text_unit unit = field == FIELD_START && sheet->counts_ns ? UNIT_NS : unit_of(sheet, field);
    int64_t time = sheet_number(sheet, sheet->columns[field], unit == UNIT_NS ? 0 : unit == UNIT_MS ? 6 : 3);
    return time < 0 || time > LATEST_TIME / 2 ? NO_INTEGER : time;
}

int64_t sheet_bytes(const struct sheet *sheet, enum text_field field)
{
    enum text_unit unit = unit_of(sheet, field);
    int64_t amount = sheet_number(sheet, sheet->columns[field], unit == UNIT_MB ? 9 : 6);
    double scale = unit == UNIT_MB ? (double)MIB / 1e9 : unit == UNIT_KB ? (double)KIB / 1e6 : 1e-6;
    return amount < 0 ? NO_INTEGER : llround((double)amount * scale);
}

int64_t sheet_instant(struct sheet *sheet, enum text_field field)
{
    struct text_span cell = sheet_text(sheet, field);
    int64_t time = sheet_duration(sheet, field), unexplained = time / 1000;
    const char *at = cell.at;
    for (; at < cell.end && (*at | 0x20) != 'e'; at++)
        unexplained /= is_digit(*at) ? 10 : 1;
    bool is_rounded = time != NO_INTEGER && at < cell.end && unexplained;
    sheet->rounded_times += is_rounded;
    return is_rounded ? NO_INTEGER : time;
}
