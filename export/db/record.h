/*
 * A batch of rows on its way into SQLite's record format (sqlite.org/fileformat2.html, section 2.1).
 *
 * A record is a header and a body. The header gives its own size and a serial type for each field, all as varints; a
 * type tells what the field is and how many bytes of the body it takes. The row (NULL, 1, 300, 'ab') is
 *
 *   05 00 09 02 11 | 01 2c 61 62
 *
 * All is done a column at a time. Adding the fields settles every type and size, which is all that measuring needs.
 * Each value gets its smallest type, as in SQLite. In most columns a whole batch has one type, and that is much cheaper
 * to confirm and to write than a type for each row.
 */
#ifndef EXPORT_DB_RECORD_H
#define EXPORT_DB_RECORD_H

#include "export/core/value.h"

#define MOST_FIELDS 31
/* SQLite reads no longer value, and writes no longer record. */
#define LONGEST_RECORD 1000000000
/* The bytes before and behind an encoded record that are of no account, so that it can be copied in whole blocks. */
#define RECORD_MARGIN 32

struct field {
    enum { FIELD_CONSTANT, FIELD_ALIKE, FIELD_TIMES, FIELD_NUMBERS, FIELD_DIGITS, FIELD_MIXED } form;
    uint32_t type; /* in the first three forms; the others have `types` */
    uint32_t types[BATCH_ROWS];
    int64_t values[BATCH_ROWS]; /* an integer, the bits of a double, or where a text is */
};

struct records {
    size_t count, field_count;
    int64_t rowids[BATCH_ROWS];
    uint64_t sizes[BATCH_ROWS]; /* whole only after records_end */
    size_t common_size;
    bool has_long_types;
    uint8_t header_sizes[BATCH_ROWS]; /* if it has */
    struct field fields[MOST_FIELDS];
};

/* Begins a batch of 1 to BATCH_ROWS rows without fields. */
void records_begin(struct records *records, size_t count);

void records_end(struct records *records);

/* Where the caller puts the values of the next field, before it adds that with one of the three below. */
int64_t *records_next_values(struct records *records);
/* NO_INTEGER is NULL, here and below. */
void records_add_integers(struct records *records);
/* Integers as their decimal text. */
void records_add_digits(struct records *records);
/* The bits of doubles. Whole ones that are nearer to 0 than the limit become integers. */
void records_add_reals(struct records *records, double limit);

/* An INTEGER PRIMARY KEY is the rowid, and its field is NULL. */
void records_add_constant(struct records *records, int64_t value);
/* The caller then sets each row of it, once. Texts are not copied. */
void records_add_mixed(struct records *records);

/* These set a row of the field that was added last. */
void record_set_null(struct records *records, size_t row);
void record_set_integer(struct records *records, size_t row, int64_t value);
void record_set_real(struct records *records, size_t row, double value, double limit);
void record_set_text(struct records *records, size_t row, const char *text, size_t length);

/*
 * Encodes the rows from `first` on, as many as fit the cache but at least one, and returns the row behind the last.
 * Each then begins at its place in `starts`, until the buffer changes.
 */
size_t records_encode(const struct records *records, size_t first, struct buffer *buffer, uint8_t *starts[BATCH_ROWS]);

static inline size_t varint_size(uint64_t value)
{
    static const uint8_t BY_BITS[] = {1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 3, 3, 3, 4,
                                      4, 4, 4, 4, 4, 4, 5, 5, 5, 5, 5, 5, 5, 6, 6, 6, 6, 6, 6, 6, 7, 7,
                                      7, 7, 7, 7, 7, 8, 8, 8, 8, 8, 8, 8, 9, 9, 9, 9, 9, 9, 9, 9};
    return BY_BITS[63 - __builtin_clzll(value | 1)];
}

/* Seven bits a byte, the highest first; a ninth byte holds eight. */
static inline uint8_t *put_varint(uint8_t *out, uint64_t value)
{
    if (value < 1 << 7) {
        *out = (uint8_t)value;
        return out + 1;
    }
    if (value >> 14 && value < 1 << 21) {
        out[0] = (uint8_t)(value >> 14 | 128);
        out[1] = (uint8_t)(value >> 7 | 128);
        out[2] = value & 127;
        return out + 3;
    }
    size_t size = varint_size(value), last = size - 1;
    unsigned last_bits = size == 9 ? 8 : 7;
    out[last] = (uint8_t)(value & ((1U << last_bits) - 1));
    for (value >>= last_bits; last--; value >>= 7)
        out[last] = (uint8_t)(value | 128);
    return out + size;
}

#endif
