/*
 * One of the vendor's tables, also as a spreadsheet saves it: with another separator, a title above the header, empty
 * rows, grouped digits or a decimal comma. Columns are found by their headings. Memory does not depend on its size.
 */
#ifndef INPUT_VENDOR_TEXT_SHEET_H
#define INPUT_VENDOR_TEXT_SHEET_H

#include "analyse/input/vendor_text/headings.h"
#include "analyse/model/problems.h"
#include "analyse/model/table.h"

#define NO_COLUMN SIZE_MAX

struct sheet;
/* Gets each row that has a value and does not repeat the header. */
typedef void row_handler(struct sheet *sheet, void *context);

struct sheet {
    const char *path;
    enum text_kind kind; /* TEXT_UNKNOWN if it has no header that is known; then it has no rows */
    size_t column_count;
    size_t columns[FIELD_COUNT]; /* or NO_COLUMN */
    struct heading headings[MOST_COLUMNS];
    struct tally tally;     /* a handler counts the rows that it skips or rejects */
    uint64_t rounded_times; /* see sheet_instant */
    bool is_cut;

    struct text_stream text;
    char separator, decimal_mark;
    bool counts_ns; /* in the column of starts, whose heading has no unit */
    struct buffer header, cells;
    uint32_t header_ends[MOST_COLUMNS], ends[MOST_COLUMNS];
    size_t cell_count, fewest_cells;
    bool has_extra_cells, is_last_row;
    row_handler *handler;
    void *context;
};

/* Finds the header. A file that cannot be read has none. The owner calls sheet_close. */
struct sheet *sheet_open(struct memory *memory, const char *path);
void sheet_close(struct sheet *sheet);
/* Shows the first few rows, and leaves them unread. */
void sheet_sample(struct sheet *sheet, row_handler *handler, void *context);
void sheet_read(struct sheet *sheet, row_handler *handler, void *context);

struct text_span sheet_heading(const struct sheet *sheet, size_t column);

static inline bool sheet_has(const struct sheet *sheet, enum text_field field)
{
    return sheet->columns[field] != NO_COLUMN;
}

/* The rest is for handlers. A cell that is missing, blank or N/A is empty; one that is no number gives none. */

struct text_span sheet_cell(const struct sheet *sheet, size_t column);
/* Times 10^`decimals`, or NO_INTEGER. */
int64_t sheet_number(const struct sheet *sheet, size_t column, int decimals);

static inline struct text_span sheet_text(const struct sheet *sheet, enum text_field field)
{
    return sheet_cell(sheet, sheet->columns[field]);
}

uint32_t sheet_id(const struct sheet *sheet, enum text_field field, uint32_t otherwise);
/* From Device_id or from NPU:3. */
uint32_t sheet_device(const struct sheet *sheet, uint32_t otherwise);
/* In ns and in bytes, by the heading's unit. NO_INTEGER also for what is negative or beyond any clock. */
int64_t sheet_duration(const struct sheet *sheet, enum text_field field);
int64_t sheet_bytes(const struct sheet *sheet, enum text_field field);
/* As sheet_duration. A time that is rounded to more than a µs, such as 1.69512E+15, is counted and gives none. */
int64_t sheet_instant(struct sheet *sheet, enum text_field field);

#endif
