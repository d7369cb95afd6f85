#include "export/db/record.h"

#include <assert.h>
#include <endian.h>

/* Types 1 to 6 are integers, and a text of n bytes has TYPE_TEXT + 2n. */
enum { TYPE_NULL = 0, TYPE_INT64 = 6, TYPE_REAL, TYPE_ZERO, TYPE_ONE, TYPE_TEXT = 13 };

static const uint8_t WIDTHS[] = {0, 1, 2, 3, 4, 6, 8, 8, 0, 0};
/* What moves a value's bytes to the top of its word. */
static const uint8_t SHIFTS[] = {0, 56, 48, 40, 32, 16, 0, 0, 0, 0};

static uint32_t type_of_integer(int64_t value)
{
    static const uint8_t BY_BYTES[] = {1, 2, 3, 4, 5, 5, TYPE_INT64, TYPE_INT64};
    uint64_t with_sign_bit = (uint64_t)(value ^ value >> 63) << 1 | 1;
    uint32_t type = BY_BYTES[(63 - __builtin_clzll(with_sign_bit)) / 8];
    return (uint64_t)value <= 1 ? TYPE_ZERO + (uint32_t)value : type;
}

static uint32_t type_of_text(size_t length)
{
    return TYPE_TEXT + 2 * (uint32_t)MIN(length, LONGEST_RECORD);
}

static size_t text_length(uint32_t type)
{
    return (type - TYPE_TEXT) / 2;
}

void records_begin(struct records *records, size_t count)
{
    records->count = count;
    records->field_count = records->common_size = 0;
    memset(records->further_size, 0, sizeof records->further_size);
    memset(records->further_header, 0, sizeof records->further_header);
}

int64_t *records_next_values(struct records *records)
{
    assert(records->field_count < MOST_FIELDS);
    return records->fields[records->field_count].values;
}

/* Repeats the first value in the unused rows, so that loops can have a fixed length and be vectorised. */
static struct field *add_padded(struct records *records)
{
    struct field *field = &records->fields[records->field_count++];
    for (size_t row = records->count; row < BATCH_ROWS; row++)
        field->values[row] = field->values[0];
    return field;
}

/* The bounds lie less than 2^63 apart. */
static bool all_between(const struct field *field, int64_t low, int64_t high)
{
    uint64_t signs = 0;
    for (size_t row = 0; row < BATCH_ROWS; row++)
        signs |= ((uint64_t)field->values[row] - (uint64_t)low) | ((uint64_t)high - (uint64_t)field->values[row]);
    return !(signs >> 63);
}

static void set_all_types(struct records *records, struct field *field, uint32_t type, size_t width)
{
    for (size_t row = 0; row < BATCH_ROWS; row++)
        field->types[row] = type;
    records->common_size += width;
}

static uint32_t type_or_null(int64_t value)
{
    return value == NO_INTEGER ? TYPE_NULL : type_of_integer(value);
}

/* In most columns a whole batch has one type, which is much cheaper to confirm than to find for each row. */
void records_add_integers(struct records *records)
{
    static const int64_t LEAST[] = {0, 2, 1LL << 7, 1LL << 15, 1LL << 23, 1LL << 31, 1LL << 47};
    struct field *field = add_padded(records);
    field->is_digits = false;
    int64_t low = field->values[0], high = low;
    uint32_t type = type_or_null(low);
    if (low > 1) {
        low = LEAST[type];
        high = type == TYPE_INT64 ? INT64_MAX : LEAST[type + 1] - 1;
    }
    if (all_between(field, low, high)) {
        set_all_types(records, field, type, WIDTHS[type]);
        return;
    }
    for (size_t row = 0; row < records->count; row++) {
        field->types[row] = type_or_null(field->values[row]);
        records->further_size[row] += WIDTHS[field->types[row]];
    }
}

static size_t count_digits(int64_t value)
{
    char text[NUMBER_ROOM];
    return (size_t)(put_integer(text, value) - text);
}

void records_add_digits(struct records *records)
{
    /* Times since 2001 have 19 digits. */
    const int64_t least_time = 1000000000000000000;
    struct field *field = add_padded(records);
    field->is_digits = true;
    if (all_between(field, least_time, INT64_MAX)) {
        set_all_types(records, field, type_of_text(19), 19);
        return;
    }
    for (size_t row = 0; row < records->count; row++) {
        size_t length = field->values[row] == NO_INTEGER ? 0 : count_digits(field->values[row]);
        field->types[row] = length ? type_of_text(length) : TYPE_NULL;
        records->further_size[row] += length;
    }
}

void records_add_key(struct records *records)
{
    memset(records_next_values(records), 0, sizeof records->fields->values);
    set_all_types(records, &records->fields[records->field_count++], TYPE_NULL, 0);
}

void records_add_mixed(struct records *records)
{
    assert(records->field_count < MOST_FIELDS);
    records->fields[records->field_count++].is_digits = false;
}

static struct field *set_row(struct records *records, size_t row, uint32_t type, int64_t value, size_t size)
{
    struct field *field = &records->fields[records->field_count - 1];
    field->types[row] = type;
    field->values[row] = value;
    records->further_size[row] += size;
    return field;
}

void record_set_null(struct records *records, size_t row)
{
    set_row(records, row, TYPE_NULL, 0, 0);
}

void record_set_integer(struct records *records, size_t row, int64_t value)
{
    uint32_t type = type_of_integer(value);
    set_row(records, row, type, value, WIDTHS[type]);
}

void record_set_real(struct records *records, size_t row, double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    set_row(records, row, TYPE_REAL, bits, WIDTHS[TYPE_REAL]);
}

void record_set_text(struct records *records, size_t row, const char *text, size_t length)
{
    uint32_t type = type_of_text(length);
    struct field *field = set_row(records, row, type, 0, text_length(type));
    memcpy(&field->values[row], &text, sizeof text);
    records->further_header[row] += (uint8_t)(varint_size(type) - 1);
}

void record_put(const struct records *records, size_t row, uint8_t *out)
{
    size_t header_size = record_header_size(records, row);
    uint8_t *body = out + header_size, *header = put_varint(out, header_size);
    const struct field *end = records->fields + records->field_count;
    for (const struct field *field = records->fields; field < end; field++) {
        uint32_t type = field->types[row];
        if (__builtin_expect(type < TYPE_TEXT, true)) {
            uint64_t word = htobe64((uint64_t)field->values[row] << SHIFTS[type]);
            *header++ = (uint8_t)type;
            memcpy(body, &word, sizeof word);
            body += WIDTHS[type];
            continue;
        }
        header = put_varint(header, type);
        if (field->is_digits) {
            put_integer((char *)body, field->values[row]);
        } else {
            const char *text;
            memcpy(&text, &field->values[row], sizeof text);
            memcpy(body, text, text_length(type));
        }
        body += text_length(type);
    }
}
