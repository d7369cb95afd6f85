/*
 * A batch of rows on its way into SQLite's record format (sqlite.org/fileformat2.html, section 2.1).
 *
 * A record is a header and a body. The header gives its own size and a serial type for each field, all as varints; a
 * type tells what the field is and how many bytes of the body it takes. The row (NULL, 1, 300, 'ab') is
 *
 *   05 00 09 02 11 | 01 2c 61 62
 *
 * Fields are added a column at a time, which settles every type and size; only then are rows written, one at a time.
 * Each value gets its smallest type, as in SQLite.
 */
#ifndef EXPORT_DB_RECORD_H
#define EXPORT_DB_RECORD_H

#include "export/core/value.h"

#define MOST_FIELDS 32
/* SQLite reads no longer value, and writes no longer record. */
#define LONGEST_RECORD 1000000000
/* How far beyond its end writing a record may scribble. */
#define RECORD_SLACK NUMBER_ROOM

struct field {
    int64_t values[BATCH_ROWS]; /* an integer, the bits of a double, or where a text is */
    uint32_t types[BATCH_ROWS];
    bool is_digits; /* its texts are those of the integers in `values` */
};

struct records {
    size_t count, field_count;
    int64_t rowids[BATCH_ROWS];
    /* The bytes that all rows have, and what each has beyond those. */
    size_t common_size;
    uint64_t further_size[BATCH_ROWS];
    uint8_t further_header[BATCH_ROWS];
    struct field fields[MOST_FIELDS];
};

/* Begins a batch of 1 to BATCH_ROWS rows without fields. */
void records_begin(struct records *records, size_t count);

/* Where the caller puts the values of the next field, before it adds that field with one of the three below. */
int64_t *records_next_values(struct records *records);
/* NO_INTEGER is NULL. */
void records_add_integers(struct records *records);
/* The same, as their decimal text. */
void records_add_digits(struct records *records);
/* The field of an INTEGER PRIMARY KEY, whose value is the rowid and is not stored again. */
void records_add_key(struct records *records);
/* The caller then sets each row of it, once. Texts are not copied. */
void records_add_mixed(struct records *records);

/* These set a row of the field that was added last. */
void record_set_null(struct records *records, size_t row);
void record_set_integer(struct records *records, size_t row, int64_t value);
void record_set_real(struct records *records, size_t row, double value);
void record_set_text(struct records *records, size_t row, const char *text, size_t length);

static inline size_t varint_size(uint64_t value)
{
    return value < 128 ? 1 : MIN((size_t)(70 - __builtin_clzll(value)) / 7, 9);
}

/* Seven bits a byte, the highest first; a ninth byte holds eight. */
static inline uint8_t *put_varint(uint8_t *out, uint64_t value)
{
    size_t size = varint_size(value), last = size - 1;
    unsigned last_bits = size == 9 ? 8 : 7;
    out[last] = (uint8_t)(value & ((1U << last_bits) - 1));
    for (value >>= last_bits; last--; value >>= 7)
        out[last] = (uint8_t)(value | 128);
    return out + size;
}

static inline size_t record_header_size(const struct records *records, size_t row)
{
    size_t types = records->field_count + records->further_header[row];
    return types + 1 + (types >= 127);
}

static inline uint64_t record_size(const struct records *records, size_t row)
{
    return record_header_size(records, row) + records->common_size + records->further_size[row];
}

/* Writes record_size bytes. */
void record_put(const struct records *records, size_t row, uint8_t *out);

#endif
