/*
 * A batch is planned column by column, and then written row by row.
 *
 * Most numbers of a batch have at most eight digits, or differ only in their last eight. Planning turns such a column
 * into digits with vector instructions, and writing only drops zeros and sets the point. For the times
 * 1772442000914653.003 and 1772442000914702.984, the text before the value gets "17724420009", and the column becomes
 * the digits 14653003 and 14702984. Other columns are formatted value by value.
 */
#include "export/core/batch_text.h"

#include "analyse/base/vectors.h"

#define LOW_DIGITS 100000000

enum rendering {
    PUT_STRING,
    PUT_ANY,
    /* For columns that were turned into digits. */
    PUT_INTEGER,
    PUT_THOUSANDTHS,
    PUT_SHORT_THOUSANDTHS,
    PUT_LOW_INTEGER, /* the digits before these eight are in the lead */
    PUT_LOW_THOUSANDTHS,
};

/* A literal and the value behind it. */
struct batch_step {
    const char *lead;
    uint32_t lead_length;
    uint8_t rendering;
    bool has_gaps; /* some rows lack the value, so the lead ends before the field's own literals */
    const int64_t *values;
    const struct field *field;
};

struct batch_text batch_text_for(struct memory *memory, const struct row_format *format)
{
    return (struct batch_text){format,
                               memory_alloc_resident(memory, format->field_count * BATCH_ROWS * sizeof(int64_t)),
                               memory_alloc_resident(memory, (format->field_count + 1) * sizeof(struct batch_step)),
                               {.memory = memory}};
}

void batch_text_free(struct batch_text *batch)
{
    memory_free(batch->shared.memory, batch->values);
    memory_free(batch->shared.memory, batch->steps);
    buffer_free(&batch->shared);
}

/* The low half of NO_INTEGER is NO_STRING, whose length is 0. */
static size_t length_of_strings(const struct row_format *format, const int64_t *ids, size_t count)
{
    size_t length = 0;
    for (size_t row = 0; row < count; row++)
        length += strings_get(format->strings, (string_id)ids[row])->length[format->spelling];
    return length;
}

size_t batch_text_room(const struct batch_text *batch, size_t count)
{
    const struct row_format *format = batch->format;
    size_t room = count * format->room + TEXT_BLOCK;
    for (size_t i = 0; count && i < format->field_count; i++) {
        const struct value *value = &format->fields[i].value;
        const int64_t *ids = batch->values + i * BATCH_ROWS;
        if (value->type == VALUE_STRING)
            room += value_is_constant(value) ? count * length_of_strings(format, ids, 1)
                                             : length_of_strings(format, ids, count);
    }
    return room;
}

typedef char text_block __attribute__((vector_size(TEXT_BLOCK), aligned(1), may_alias));

static inline char *copy_blocks(char *out, const char *from, size_t length)
{
    *(text_block *)out = *(const text_block *)from;
    for (size_t done = TEXT_BLOCK; done < length; done += TEXT_BLOCK)
        *(text_block *)(out + done) = *(const text_block *)(from + done);
    return out + length;
}

static inline char *put_literal(char *out, const struct row_format *format, struct literal literal)
{
    return copy_blocks(out, format->literals.bytes + literal.offset, literal.length);
}

static inline char *put_string(char *out, const struct strings *strings, enum spelling spelling, int64_t id)
{
    const struct string *string = strings_get(strings, (string_id)id);
    return copy_blocks(out, string->text[spelling], string->length[spelling]);
}

__attribute__((noinline)) static char *put_any(char *out, const struct row_format *format, const struct value *value,
                                               int64_t bits)
{
    if (value->type == VALUE_STRING)
        return put_string(out, format->strings, format->spelling, bits);
    double real = value->type == VALUE_REAL ? real_of(bits) : (double)bits;
    switch (value->format) {
    case AS_ROUNDED:
        return put_rounded(out, real);
    case AS_ROUNDED_US:
        return put_rounded(out, real * 1e-3);
    case AS_TIME:
    case AS_TIME_TAB:
        return put_thousandths(out, bits);
    case AS_US:
        return put_short_thousandths(out, bits);
    case AS_UNSIGNED:
    case AS_HANDLE:
        return put_unsigned(out, (uint64_t)bits);
    case AS_KB:
        return put_double(out, real / 1024);
    case AS_MB:
        return put_double(out, real / 1048576);
    case AS_GIGA:
        return put_double(out, real * 1e9);
    case AS_WHOLE:
        return fabs(real) < 9e18 ? put_integer(out, (int64_t)real) : put_double(out, real);
    case AS_3_DECIMALS:
        return put_fixed(out, real, 3);
    case AS_6_DECIMALS:
        return put_fixed(out, real, 6);
    default:
        return value->type == VALUE_REAL ? put_double(out, real) : put_integer(out, bits);
    }
}

static char *put_field(char *out, const struct row_format *format, const struct field *field, int64_t bits)
{
    if (bits == NO_INTEGER)
        return put_literal(out, format, field->absent);
    out = put_any(put_literal(out, format, field->before), format, &field->value, bits);
    return put_literal(out, format, field->after);
}

/* These loops run over a whole batch, and hold no branch, so that the compiler makes them vector code. */

static bool all_equal(const int64_t *values)
{
    if (values[0] != values[1] || values[0] != values[BATCH_ROWS - 1])
        return false;
    int64_t differences = 0;
    for (size_t row = 0; row < BATCH_ROWS; row++)
        differences |= values[row] ^ values[0];
    return !differences;
}

/* NO_INTEGER is the only value that is negative both as it is and negated. */
static inline uint64_t sign_if_absent(int64_t value)
{
    return (uint64_t)value & -(uint64_t)value;
}

static bool any_absent(const int64_t *values)
{
    uint64_t signs = 0;
    for (size_t row = 0; row < BATCH_ROWS; row++)
        signs |= sign_if_absent(values[row]);
    return signs >> 63;
}

/* Takes `base` off every value. Returns whether that leaves eight digits of each one that is present. */
static bool take_low_digits(const int64_t *values, uint64_t base, uint32_t *restrict low)
{
    uint64_t signs = 0;
    for (size_t row = 0; row < BATCH_ROWS; row++) {
        uint64_t rest = (uint64_t)values[row] - base;
        signs |= (rest | (LOW_DIGITS - 1 - rest)) & ~sign_if_absent(values[row]);
        low[row] = (uint32_t)rest;
    }
    return !(signs >> 63);
}

/* The same for doubles, times `unit`, in rounded thousandths. An absent one has the bits of -0.0. */
static bool take_thousandths(const int64_t *values, double unit, uint32_t *restrict low)
{
    double scaled[BATCH_ROWS];
    memcpy(scaled, values, sizeof scaled);
    for (size_t row = 0; row < BATCH_ROWS; row++)
        scaled[row] = scaled[row] * unit * 1000 + 0.5;
    int64_t outside = 0;
    for (size_t row = 0; row < BATCH_ROWS; row++)
        outside |= (scaled[row] < 0.5) | (scaled[row] >= LOW_DIGITS);
    if (outside)
        return false;
    for (size_t row = 0; row < BATCH_ROWS; row++)
        low[row] = (uint32_t)(int32_t)scaled[row];
    return true;
}

/* Gives every value that is present what eight_digits makes of its low digits: by fours, by twos and by ones. */
static void spread_digits(const uint32_t *low, int64_t *restrict values, bool has_gaps)
{
    uint16_t fours[2 * BATCH_ROWS], twos[4 * BATCH_ROWS];
    union {
        uint16_t pairs[4 * BATCH_ROWS];
        int64_t eights[BATCH_ROWS];
    } digits;
    for (size_t i = 0; i < BATCH_ROWS; i++) {
        uint32_t both = low[i] / 10000 | low[i] % 10000 << 16;
        memcpy(fours + 2 * i, &both, sizeof both);
    }
    for (size_t i = 0; i < COUNT_OF(fours); i++) {
        twos[2 * i] = fours[i] / 100;
        twos[2 * i + 1] = (uint16_t)(fours[i] - fours[i] / 100 * 100);
    }
    for (size_t i = 0; i < COUNT_OF(twos); i++)
        digits.pairs[i] = (uint16_t)(twos[i] * 256 - twos[i] / 10 * (10 * 256 - 1));
    if (has_gaps)
        for (size_t row = 0; row < BATCH_ROWS; row++)
            values[row] = values[row] == NO_INTEGER ? NO_INTEGER : digits.eights[row];
    else
        for (size_t row = 0; row < BATCH_ROWS; row++)
            values[row] = digits.eights[row];
}

/* How it is written if it has at most eight digits. */
static enum rendering rendering_of(const struct value *value)
{
    enum format format = value->format;
    if (value->type == VALUE_STRING)
        return PUT_STRING;
    if (value->type == VALUE_REAL)
        return format == AS_ROUNDED || format == AS_ROUNDED_US ? PUT_SHORT_THOUSANDTHS
               : format == AS_3_DECIMALS                       ? PUT_THOUSANDTHS
                                                               : PUT_ANY;
    if (format == AS_IS || format == AS_TEXT || format == AS_ID || format == AS_UNSIGNED || format == AS_HANDLE)
        return PUT_INTEGER;
    return format == AS_TIME || format == AS_TIME_TAB ? PUT_THOUSANDTHS
           : format == AS_US                          ? PUT_SHORT_THOUSANDTHS
                                                      : PUT_ANY;
}

/* Writes what the field's rows share before their own text, and chooses how to write that. */
static char *plan_value(char *shared, struct batch_step *step, int64_t *values)
{
    const struct value *value = &step->field->value;
    step->rendering = rendering_of(value);
    if (step->rendering < PUT_INTEGER)
        return shared;
    bool may_share = !step->has_gaps && step->rendering != PUT_SHORT_THOUSANDTHS && value->type == VALUE_INTEGER;
    uint64_t high = may_share && values[0] > 0 ? (uint64_t)values[0] / LOW_DIGITS : 0;
    uint32_t low[BATCH_ROWS];
    if (value->type == VALUE_REAL ? !take_thousandths(values, value->format == AS_ROUNDED_US ? 1e-3 : 1, low)
                                  : !take_low_digits(values, high * LOW_DIGITS, low)) {
        step->rendering = PUT_ANY;
        return shared;
    }
    spread_digits(low, values, step->has_gaps);
    if (!high)
        return shared;
    step->rendering = step->rendering == PUT_INTEGER ? PUT_LOW_INTEGER : PUT_LOW_THOUSANDTHS;
    return put_unsigned(shared, high);
}

/* Returns the number of steps. One more, without a value, holds the end of the row. */
WIDE_VECTORS static size_t plan_batch(struct batch_text *batch, size_t count)
{
    const struct row_format *format = batch->format;
    struct batch_step *step = batch->steps;
    batch->shared.length = 0;
    char *start = buffer_room(&batch->shared, batch_text_room(batch, 1) + TEXT_BLOCK), *shared = start;
    step->lead = start;
    for (size_t i = 0; i < format->field_count; i++) {
        const struct field *field = &format->fields[i];
        int64_t *values = batch->values + i * BATCH_ROWS;
        bool is_constant = value_is_constant(&field->value);
        for (size_t row = count; !is_constant && row < BATCH_ROWS; row++)
            values[row] = values[0];
        shared = put_literal(shared, format, field->lead);
        if (is_constant || all_equal(values)) {
            shared = put_field(shared, format, field, values[0]);
            continue;
        }
        bool has_gaps = any_absent(values);
        step->values = values;
        step->field = field;
        step->has_gaps = has_gaps;
        shared = plan_value(has_gaps ? shared : put_literal(shared, format, field->before), step, values);
        step->lead_length = (uint32_t)(shared - step->lead);
        (++step)->lead = shared;
        if (!has_gaps)
            shared = put_literal(shared, format, field->after);
    }
    step->lead_length = (uint32_t)(shared - step->lead);
    return (size_t)(step - batch->steps);
}

/* The point and the last three of eight digits. */
static inline char *put_decimals(char *out, uint64_t digits)
{
    uint32_t text = (uint32_t)(digits >> 32) >> 8 << 8 | 0x3030302E;
    memcpy(out, &text, sizeof text);
    return out + sizeof text;
}

static inline char *put_planned(char *out, const struct row_format *format, const struct strings *strings,
                                const struct batch_step *step, int64_t bits)
{
    uint64_t digits = (uint64_t)bits;
    if (step->rendering == PUT_INTEGER)
        return put_significant_digits(out, digits);
    if (step->rendering == PUT_STRING)
        return put_string(out, strings, format->spelling, bits);
    if (step->rendering >= PUT_LOW_INTEGER)
        return step->rendering == PUT_LOW_INTEGER ? put_digits(out, digits, 8)
                                                  : put_decimals(put_digits(out, digits, 5), digits);
    if (step->rendering == PUT_ANY)
        return put_any(out, format, &step->field->value, bits);
    out = put_decimals(put_significant_digits(out, digits << 24), digits);
    return step->rendering == PUT_THOUSANDTHS ? out : out - !(digits >> 56) - !(digits >> 48);
}

WIDE_VECTORS static char *put_rows(char *out, const struct batch_text *batch, size_t step_count, size_t count)
{
    const struct batch_step *first = batch->steps, *last = first + step_count;
    const struct row_format *format = batch->format;
    const struct strings strings = *format->strings;
    for (size_t row = 0; row < count; row++) {
        for (const struct batch_step *step = first; step < last; step++) {
            int64_t bits = step->values[row];
            out = copy_blocks(out, step->lead, step->lead_length);
            if (!step->has_gaps) {
                out = put_planned(out, format, &strings, step, bits);
            } else if (bits == NO_INTEGER) {
                out = put_literal(out, format, step->field->absent);
            } else {
                out = put_planned(put_literal(out, format, step->field->before), format, &strings, step, bits);
                out = put_literal(out, format, step->field->after);
            }
        }
        out = copy_blocks(out, last->lead, last->lead_length);
    }
    return out;
}

void batch_text_write(struct batch_text *batch, size_t count, struct buffer *buffer)
{
    if (!count)
        return;
    size_t step_count = plan_batch(batch, count), room = batch->steps[step_count].lead_length;
    size_t string_room = TEXT_BLOCK;
    for (const struct batch_step *step = batch->steps; step < batch->steps + step_count; step++) {
        room += step->lead_length;
        string_room += step->rendering == PUT_STRING ? length_of_strings(batch->format, step->values, count) : 0;
    }
    char *out = buffer_room(buffer, count * (room + batch->format->room) + string_room);
    buffer_commit(buffer, put_rows(out, batch, step_count, count));
}
