#include "export/db/record.h"

#include <assert.h>
#include <endian.h>

#define ENCODED_AT_ONCE (64 * KIB)
/* In ns, all times since 2001 have this many digits. */
#define TIME_DIGITS 19
#define LEAST_TIME 1000000000000000000
#define TEN_TO_8 100000000

/* gcc 7 lacks the pragma that unrolls a loop, and does without. */
#if __GNUC__ == 7
#pragma GCC diagnostic ignored "-Wunknown-pragmas"
#endif

/* Types 1 to 6 are integers, and a text of n bytes has TYPE_TEXT + 2n. */
enum { TYPE_NULL = 0, TYPE_INT64 = 6, TYPE_REAL, TYPE_ZERO, TYPE_ONE, TYPE_TEXT = 13 };

static const uint8_t WIDTHS[] = {0, 1, 2, 3, 4, 6, 8, 8, 0, 0};
/* What moves a value's bytes to the top of its word. */
static const uint8_t SHIFTS[] = {0, 56, 48, 40, 32, 16, 0, 0, 0, 0};

static inline uint32_t type_of_integer(int64_t value)
{
    static const uint8_t BY_BYTES[] = {1, 2, 3, 4, 5, 5, TYPE_INT64, TYPE_INT64};
    uint64_t with_sign_bit = (uint64_t)(value ^ value >> 63) << 1 | 1;
    uint32_t type = BY_BYTES[(unsigned)(63 - __builtin_clzll(with_sign_bit)) / 8];
    return (uint64_t)value <= 1 ? TYPE_ZERO + (uint32_t)value : type;
}

static inline uint32_t type_or_null(int64_t value)
{
    return value == NO_INTEGER ? TYPE_NULL : type_of_integer(value);
}

static inline uint32_t type_of_real(double real, double limit, int64_t *stored)
{
    int64_t whole = fabs(real) < limit ? (int64_t)real : 0;
    if ((double)whole == real) {
        *stored = whole;
        return type_of_integer(whole);
    }
    memcpy(stored, &real, sizeof real);
    return TYPE_REAL;
}

static uint32_t type_of_text(size_t length)
{
    return TYPE_TEXT + 2 * (uint32_t)MIN(length, LONGEST_RECORD);
}

static size_t text_length(uint32_t type)
{
    return (type - TYPE_TEXT) / 2;
}

static bool has_one_type(const struct field *field)
{
    return field->form <= FIELD_TIMES;
}

static uint32_t type_at(const struct field *field, size_t row)
{
    return has_one_type(field) ? field->type : field->types[row];
}

void records_begin(struct records *records, size_t count)
{
    records->count = count;
    records->field_count = records->common_size = 0;
    records->has_long_types = false;
    for (size_t row = 0; row < BATCH_ROWS; row++)
        records->sizes[row] = 0;
}

void records_end(struct records *records)
{
    size_t common_size = records->common_size + (records->has_long_types ? 0 : 1 + records->field_count);
    for (size_t row = 0; row < BATCH_ROWS; row++)
        records->sizes[row] += common_size;
    for (size_t row = 0; records->has_long_types && row < records->count; row++) {
        size_t types = 0;
        for (size_t i = 0; i < records->field_count; i++)
            types += varint_size(type_at(&records->fields[i], row));
        records->header_sizes[row] = (uint8_t)(types + varint_size(types + 1));
        records->sizes[row] += records->header_sizes[row];
    }
}

int64_t *records_next_values(struct records *records)
{
    assert(records->field_count < MOST_FIELDS);
    return records->fields[records->field_count].values;
}

static struct field *add_field(struct records *records, unsigned form)
{
    assert(records->field_count < MOST_FIELDS);
    struct field *field = &records->fields[records->field_count++];
    field->form = form;
    return field;
}

/* The bounds lie less than 2^63 apart. Unused rows repeat the first, so that the loop has a fixed length. */
static bool all_between(int64_t *values, size_t count, int64_t low, int64_t high)
{
    if (values[count - 1] < low || values[count - 1] > high)
        return false;
    for (size_t row = count; row < BATCH_ROWS; row++)
        values[row] = values[0];
    uint64_t signs = 0;
#pragma GCC unroll 4
    for (size_t row = 0; row < BATCH_ROWS; row++)
        signs |= ((uint64_t)values[row] - (uint64_t)low) | ((uint64_t)high - (uint64_t)values[row]);
    return !(signs >> 63);
}

static struct field *add_alike(struct records *records, unsigned form, uint32_t type)
{
    struct field *field = add_field(records, form);
    field->type = type;
    records->common_size += type < TYPE_TEXT ? WIDTHS[type] : text_length(type);
    return field;
}

void records_add_constant(struct records *records, int64_t value)
{
    add_alike(records, FIELD_CONSTANT, type_or_null(value))->values[0] = value;
}

void records_add_integers(struct records *records)
{
    static const int64_t LEAST[] = {0, 2, 1LL << 7, 1LL << 15, 1LL << 23, 1LL << 31, 1LL << 47};
    int64_t *values = records_next_values(records), first = values[0];
    uint32_t type = type_or_null(first);
    int64_t low = first > 1 ? LEAST[type] : first;
    int64_t high = first <= 1 ? first : type == TYPE_INT64 ? INT64_MAX : LEAST[type + 1] - 1;
    if (all_between(values, records->count, low, high)) {
        add_alike(records, low == high ? FIELD_CONSTANT : FIELD_ALIKE, type);
        return;
    }
    uint32_t *types = add_field(records, FIELD_NUMBERS)->types;
    for (size_t row = 0, count = records->count; row < count; row++) {
        types[row] = type = type_or_null(values[row]);
        records->sizes[row] += WIDTHS[type];
    }
}

void records_add_reals(struct records *records, double limit)
{
    struct field *field = add_field(records, FIELD_NUMBERS);
    for (size_t row = 0, count = records->count; row < count; row++) {
        int64_t *value = &field->values[row];
        uint32_t type = *value == NO_INTEGER ? TYPE_NULL : type_of_real(real_of(*value), limit, value);
        field->types[row] = type;
        records->sizes[row] += WIDTHS[type];
    }
}

void records_add_digits(struct records *records)
{
    if (all_between(records_next_values(records), records->count, LEAST_TIME, INT64_MAX)) {
        add_alike(records, FIELD_TIMES, type_of_text(TIME_DIGITS));
        return;
    }
    struct field *field = add_field(records, FIELD_DIGITS);
    for (size_t row = 0; row < records->count; row++) {
        char text[NUMBER_ROOM];
        size_t length = field->values[row] == NO_INTEGER ? 0 : (size_t)(put_integer(text, field->values[row]) - text);
        field->types[row] = length ? type_of_text(length) : TYPE_NULL;
        records->sizes[row] += length;
    }
}

void records_add_mixed(struct records *records)
{
    add_field(records, FIELD_MIXED);
}

static void set_row(struct records *records, size_t row, uint32_t type, int64_t value, size_t size)
{
    struct field *field = &records->fields[records->field_count - 1];
    field->types[row] = type;
    field->values[row] = value;
    records->sizes[row] += size;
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

void record_set_real(struct records *records, size_t row, double value, double limit)
{
    int64_t stored;
    uint32_t type = type_of_real(value, limit, &stored);
    set_row(records, row, type, stored, WIDTHS[type]);
}

void record_set_text(struct records *records, size_t row, const char *text, size_t length)
{
    uint32_t type = type_of_text(length);
    int64_t place = 0;
    memcpy(&place, &text, sizeof text);
    set_row(records, row, type, place, text_length(type));
    records->has_long_types |= varint_size(type) > 1;
}

/*
 * Where each row goes on: `offset` behind its place. Fields of one width only move the offset. Every write may scribble
 * on what follows it, which is written later or is the margin.
 */
struct cursors {
    size_t first, end, offset;
    uint8_t *places[BATCH_ROWS];
};

static void put_long_headers(const struct records *records, struct cursors *cursors)
{
    for (size_t row = cursors->first; row < cursors->end; row++) {
        uint8_t *out = put_varint(cursors->places[row], records->header_sizes[row]);
        for (size_t i = 0; i < records->field_count; i++)
            out = put_varint(out, type_at(&records->fields[i], row));
        cursors->places[row] = out;
    }
}

static void put_short_headers(const struct records *records, struct cursors *cursors)
{
    size_t first = cursors->first, end = cursors->end;
    cursors->offset = 1 + records->field_count;
    uint8_t header[1 + MOST_FIELDS] = {(uint8_t)cursors->offset};
    for (size_t i = 0; i < records->field_count; i++)
        header[1 + i] = (uint8_t)type_at(&records->fields[i], first);
    for (size_t row = first; row < end; row++)
        memcpy(cursors->places[row], header, sizeof header);
    for (size_t i = 0; i < records->field_count; i++)
        if (!has_one_type(&records->fields[i]))
            for (size_t row = first; row < end; row++)
                cursors->places[row][1 + i] = (uint8_t)records->fields[i].types[row];
}

static inline void put_number(uint8_t *out, int64_t value, unsigned shift)
{
    uint64_t word = htobe64((uint64_t)value << shift);
    memcpy(out, &word, sizeof word);
}

/* Times that follow each other mostly share all but their last eight digits. */
static void put_times(const struct field *field, const struct cursors *cursors)
{
    char leading[NUMBER_ROOM] = {0};
    uint64_t base = 0;
    for (size_t row = cursors->first, end = cursors->end, offset = cursors->offset; row < end; row++) {
        uint64_t time = (uint64_t)field->values[row];
        if (time - base >= TEN_TO_8) {
            base = time - time % TEN_TO_8;
            put_unsigned(leading, time / TEN_TO_8);
        }
        char *out = memcpy(cursors->places[row] + offset, leading, 16);
        put_digits(out + TIME_DIGITS - 8, eight_digits(time - base), 8);
    }
}

static void put_alike(const struct field *field, struct cursors *cursors)
{
    size_t first = cursors->first, end = cursors->end, offset = cursors->offset;
    if (field->form == FIELD_TIMES) {
        put_times(field, cursors);
        cursors->offset += TIME_DIGITS;
        return;
    }
    unsigned shift = SHIFTS[field->type];
    int64_t constant = field->values[0];
    cursors->offset += WIDTHS[field->type];
    if (field->form == FIELD_ALIKE)
#pragma GCC unroll 4
        for (size_t row = first; row < end; row++)
            put_number(cursors->places[row] + offset, field->values[row], shift);
    else if (WIDTHS[field->type])
#pragma GCC unroll 4
        for (size_t row = first; row < end; row++)
            put_number(cursors->places[row] + offset, constant, shift);
}

static void put_text(const struct field *field, size_t row, uint8_t *out)
{
    char digits[NUMBER_ROOM];
    const char *text = digits;
    if (field->form == FIELD_DIGITS)
        put_integer(digits, field->values[row]);
    else
        memcpy(&text, &field->values[row], sizeof text);
    memcpy(out, text, text_length(field->types[row]));
}

static void put_varied(const struct field *field, struct cursors *cursors)
{
    for (size_t row = cursors->first, end = cursors->end, offset = cursors->offset; row < end; row++) {
        uint32_t type = field->types[row];
        uint8_t *place = cursors->places[row];
        if (type < TYPE_TEXT) {
            cursors->places[row] = place + WIDTHS[type];
            put_number(place + offset, field->values[row], SHIFTS[type]);
        } else {
            cursors->places[row] = place + text_length(type);
            put_text(field, row, place + offset);
        }
    }
}

size_t records_encode(const struct records *records, size_t first, struct buffer *buffer, uint8_t *starts[BATCH_ROWS])
{
    if (records->sizes[first] > LONGEST_RECORD)
        memory_exhausted(buffer->memory, "a row of a database is longer than 1,000,000,000 bytes");
    size_t room = MAX(records->sizes[first], ENCODED_AT_ONCE), end = first;
    uint8_t *bytes = (uint8_t *)buffer_room(buffer, room + 2 * RECORD_MARGIN) + RECORD_MARGIN;
    struct cursors cursors;
    for (size_t used = 0, count = records->count; end < count && used + records->sizes[end] <= room; end++) {
        starts[end] = cursors.places[end] = bytes + used;
        used += records->sizes[end] + RECORD_MARGIN;
    }
    cursors.first = first;
    cursors.end = end;
    cursors.offset = 0;
    (records->has_long_types ? put_long_headers : put_short_headers)(records, &cursors);
    for (const struct field *field = records->fields; field < records->fields + records->field_count; field++)
        (has_one_type(field) ? put_alike : put_varied)(field, &cursors);
    return end;
}
