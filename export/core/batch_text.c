#include "export/core/batch_text.h"

#define LOW_DIGITS 100000000

enum rendering {
    PUT_INTEGER,
    PUT_STRING,
    PUT_LOW_TIME, /* the last eight digits of a time, the others being in the lead */
    PUT_LOW_DIGITS,
    PUT_US,
    PUT_ANY,
    PUT_IF_PRESENT,
};

/* A literal and the value behind it. */
struct batch_step {
    const char *lead;
    uint32_t lead_length;
    enum rendering rendering;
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

size_t batch_text_room(const struct batch_text *batch, size_t count)
{
    const struct row_format *format = batch->format;
    size_t room = count * format->room + TEXT_BLOCK;
    for (size_t field = 0; field < format->field_count; field++) {
        const int64_t *values = batch->values + field * BATCH_ROWS;
        /* The low half of NO_INTEGER is NO_STRING, whose length is 0. */
        for (size_t row = 0; format->fields[field].value.type == VALUE_STRING && row < count; row++)
            room += strings_get(format->strings, (string_id)values[row])->length[format->spelling];
    }
    return room;
}

static inline char *copy_blocks(char *out, const char *from, size_t length)
{
    memcpy(out, from, TEXT_BLOCK);
    for (size_t done = TEXT_BLOCK; done < length; done += TEXT_BLOCK)
        memcpy(out + done, from + done, TEXT_BLOCK);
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

static char *put_any(char *out, const struct row_format *format, const struct value *value, int64_t bits)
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

static enum rendering rendering_of(const struct value *value)
{
    if (value->type != VALUE_INTEGER)
        return value->type == VALUE_STRING ? PUT_STRING : PUT_ANY;
    if (value->format == AS_IS || value->format == AS_TEXT || value->format == AS_ID)
        return PUT_INTEGER;
    return value->format == AS_US ? PUT_US : PUT_ANY;
}

/* These loops run over a whole batch, and hold no branch, so that the compiler makes them vector code. */

static bool all_equal(const int64_t *values)
{
    int64_t differences = 0;
    for (size_t row = 0; row < BATCH_ROWS; row++)
        differences |= values[row] ^ values[0];
    return !differences;
}

/* NO_INTEGER is the only value that is negative both as it is and negated. */
static bool any_absent(const int64_t *values)
{
    uint64_t signs = 0;
    for (size_t row = 0; row < BATCH_ROWS; row++)
        signs |= (uint64_t)values[row] & -(uint64_t)values[row];
    return signs >> 63;
}

static bool share_high_digits(const int64_t *values, uint64_t high)
{
    uint64_t signs = 0;
    for (size_t row = 0; row < BATCH_ROWS; row++)
        signs |= ((uint64_t)values[row] - high) | (high + LOW_DIGITS - 1 - (uint64_t)values[row]);
    return !(signs >> 63);
}

/* Writes what the field's rows share before their own text, and chooses how to write that. */
static char *plan_value(char *shared, struct batch_step *step, int64_t *values)
{
    const struct value *value = &step->field->value;
    bool is_time = value->type == VALUE_INTEGER && (value->format == AS_TIME || value->format == AS_TIME_TAB);
    uint64_t high = (uint64_t)values[0] / LOW_DIGITS;
    step->rendering = rendering_of(value);
    if ((!is_time && step->rendering != PUT_INTEGER) || values[0] < LOW_DIGITS ||
        !share_high_digits(values, high * LOW_DIGITS))
        return shared;
    for (size_t row = 0; row < BATCH_ROWS; row++)
        values[row] -= (int64_t)(high * LOW_DIGITS);
    step->rendering = is_time ? PUT_LOW_TIME : PUT_LOW_DIGITS;
    return put_unsigned(shared, high);
}

/* Returns the number of steps. One more, without a value, holds the end of the row. */
static size_t plan_batch(struct batch_text *batch, size_t count)
{
    const struct row_format *format = batch->format;
    struct batch_step *step = batch->steps;
    batch->shared.length = 0;
    char *start = buffer_room(&batch->shared, batch_text_room(batch, 1) + TEXT_BLOCK), *shared = start;
    step->lead = start;
    for (size_t i = 0; i < format->field_count; i++) {
        const struct field *field = &format->fields[i];
        int64_t *values = batch->values + i * BATCH_ROWS;
        for (size_t row = count; row < BATCH_ROWS; row++)
            values[row] = values[0];
        shared = put_literal(shared, format, field->lead);
        if (all_equal(values)) {
            shared = put_field(shared, format, field, values[0]);
            continue;
        }
        bool is_mixed = any_absent(values);
        step->values = values;
        step->field = field;
        step->rendering = PUT_IF_PRESENT;
        if (!is_mixed)
            shared = plan_value(put_literal(shared, format, field->before), step, values);
        step->lead_length = (uint32_t)(shared - step->lead);
        (++step)->lead = shared;
        if (!is_mixed)
            shared = put_literal(shared, format, field->after);
    }
    step->lead_length = (uint32_t)(shared - step->lead);
    return (size_t)(step - batch->steps);
}

static inline char *put_low_time(char *out, uint64_t value)
{
    uint64_t digits = eight_digits(value);
    out = put_digits(out, digits, 5);
    *out++ = '.';
    return put_digits(out, digits >> 40, 3);
}

void batch_text_write(struct batch_text *batch, size_t count, struct buffer *buffer)
{
    if (!count)
        return;
    char *out = buffer_room(buffer, batch_text_room(batch, count));
    const struct batch_step *first = batch->steps, *last = first + plan_batch(batch, count);
    const struct row_format *format = batch->format;
    const struct strings strings = *format->strings;
    const enum spelling spelling = format->spelling;
    for (size_t row = 0; row < count; row++) {
        for (const struct batch_step *step = first; step < last; step++) {
            int64_t bits = step->values[row];
            enum rendering rendering = step->rendering;
            out = copy_blocks(out, step->lead, step->lead_length);
            if (rendering <= PUT_STRING)
                out = rendering == PUT_STRING ? put_string(out, &strings, spelling, bits) : put_integer(out, bits);
            else if (rendering <= PUT_LOW_DIGITS)
                out = rendering == PUT_LOW_TIME ? put_low_time(out, (uint64_t)bits)
                                                : put_digits(out, eight_digits((uint64_t)bits), 8);
            else if (rendering == PUT_US)
                out = put_short_thousandths(out, bits);
            else if (rendering == PUT_ANY)
                out = put_any(out, format, &step->field->value, bits);
            else
                out = put_field(out, format, step->field, bits);
        }
        out = copy_blocks(out, last->lead, last->lead_length);
    }
    buffer_commit(buffer, out);
}
