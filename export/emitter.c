#include "export/emitter.h"

#define BLOCK ARENA_OVERREAD
/* Room is reserved for the longest numbers, so the text of a chunk is a third to a half of this. */
#define CHUNK_ROOM (2 * MIB)
#define MOST_CHUNK_ROWS ((size_t)32 * BATCH_ROWS)
#define SAMPLED_BATCHES 32

enum rendering { PUT_INTEGER, PUT_STRING, PUT_TIME, PUT_US, PUT_ROUNDED, PUT_RARE };

/* A part of the emitter's literals. */
struct literal {
    uint32_t offset, length;
};

/* A row is, for each field, either lead, value and tail, or else its absent text. */
struct field {
    struct literal lead, tail, absent;
    enum rendering rendering;
    struct value value;
};

struct emitter emitter_for(const struct profile *profile, enum spelling spelling)
{
    return (struct emitter){.profile = profile, .spelling = spelling, .literals = {.memory = profile->memory}};
}

void emitter_free(struct emitter *emitter)
{
    buffer_free(&emitter->literals);
    memory_free(emitter->profile->memory, emitter->fields);
}

void emitter_literal(struct emitter *emitter, const char *text)
{
    buffer_add_text(&emitter->literals, text);
}

static struct literal take_literal(struct emitter *emitter)
{
    struct literal literal = {(uint32_t)emitter->pending, (uint32_t)(emitter->literals.length - emitter->pending)};
    emitter->pending = emitter->literals.length;
    emitter->row_room += literal.length;
    return literal;
}

static void add_field(struct emitter *emitter, struct field field)
{
    emitter->fields = memory_grow(emitter->profile->memory, emitter->fields, &emitter->field_capacity,
                                  emitter->field_count + 1, sizeof field);
    emitter->fields[emitter->field_count++] = field;
    emitter->row_room += NUMBER_ROOM;
}

static enum rendering rendering_of(const struct value *value)
{
    if (value->type == VALUE_STRING)
        return PUT_STRING;
    if (value->type == VALUE_REAL)
        return value->format == AS_ROUNDED || value->format == AS_ROUNDED_US ? PUT_ROUNDED : PUT_RARE;
    switch (value->format) {
    case AS_IS:
    case AS_TEXT:
    case AS_ID:
        return PUT_INTEGER;
    case AS_TIME:
    case AS_TIME_TAB:
        return PUT_TIME;
    case AS_US:
        return PUT_US;
    default:
        return PUT_RARE;
    }
}

void emitter_value(struct emitter *emitter, const char *before, struct value value, const char *after,
                   const char *absent)
{
    struct buffer *literals = &emitter->literals;
    if (value_is_constant(&value) && value.left.constant == NO_INTEGER) {
        emitter_literal(emitter, absent);
        return;
    }
    if (value_is_constant(&value) && value.type == VALUE_STRING && !value.names) {
        emitter_literal(emitter, before);
        emitter_literal(
            emitter, strings_get(emitter->profile->strings, (string_id)value.left.constant)->text[emitter->spelling]);
        emitter_literal(emitter, after);
        return;
    }
    /* What is pending goes before both alternatives. */
    size_t shared = emitter->pending, shared_length = literals->length - shared;
    struct field field = {.rendering = rendering_of(&value), .value = value};
    emitter_literal(emitter, before);
    field.lead = take_literal(emitter);
    emitter_literal(emitter, value.format == AS_TIME_TAB ? "\t" : "");
    emitter_literal(emitter, after);
    field.tail = take_literal(emitter);
    char *copy = buffer_room(literals, shared_length);
    memcpy(copy, literals->bytes + shared, shared_length);
    literals->length += shared_length;
    emitter_literal(emitter, absent);
    field.absent = take_literal(emitter);
    add_field(emitter, field);
}

/* Reads and writes up to a block too much. */
static inline char *copy_blocks(char *out, const char *from, size_t length)
{
    memcpy(out, from, BLOCK);
    for (size_t done = BLOCK; done < length; done += BLOCK)
        memcpy(out + done, from + done, BLOCK);
    return out + length;
}

static char *put_rare(char *out, const struct value *value, int64_t bits)
{
    double real = value->type == VALUE_REAL ? real_of(bits) : (double)bits;
    switch (value->format) {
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
        return put_double(out, real);
    }
}

static size_t string_bytes(const struct emitter *emitter, const int64_t *values, size_t count)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        if (values[i] != NO_INTEGER)
            bytes += strings_get(emitter->profile->strings, (string_id)values[i])->length[emitter->spelling];
    return bytes;
}

/* `values` holds BATCH_ROWS for each field. */
static char *put_rows(char *out, const struct emitter *emitter, const int64_t *values, size_t count)
{
    const char *literals = emitter->literals.bytes;
    const struct strings strings = *emitter->profile->strings;
    const enum spelling spelling = emitter->spelling;
    const struct field *first = emitter->fields, *end = first + emitter->field_count;
    for (size_t row = 0; row < count; row++) {
        const int64_t *next = values + row;
        for (const struct field *field = first; field < end; field++, next += BATCH_ROWS) {
            int64_t bits = *next;
            if (bits == NO_INTEGER) {
                out = copy_blocks(out, literals + field->absent.offset, field->absent.length);
                continue;
            }
            out = copy_blocks(out, literals + field->lead.offset, field->lead.length);
            if (field->rendering == PUT_INTEGER) {
                out = put_integer(out, bits);
            } else if (field->rendering == PUT_STRING) {
                const struct string *string = strings_get(&strings, (string_id)bits);
                out = copy_blocks(out, string->text[spelling], string->length[spelling]);
            } else if (field->rendering == PUT_TIME) {
                out = put_thousandths(out, bits);
            } else if (field->rendering == PUT_US) {
                out = put_short_thousandths(out, bits);
            } else if (field->rendering == PUT_ROUNDED) {
                out = put_rounded(out, real_of(bits) * (field->value.format == AS_ROUNDED ? 1 : 1e-3));
            } else {
                out = put_rare(out, &field->value, bits);
            }
            if (field->tail.length)
                out = copy_blocks(out, literals + field->tail.offset, field->tail.length);
        }
    }
    return out;
}

struct emission {
    const struct emitter *emitter;
    const struct rows *rows;
    size_t chunk_rows;
};

/* Fetches the values of the selected rows from `first` up to `end`, a batch at most. Returns the room for their text.
 */
static size_t fetch_rows(const struct emission *emission, size_t first, size_t end, int64_t *values, size_t *count)
{
    const struct emitter *emitter = emission->emitter;
    row_id rows[BATCH_ROWS];
    *count = rows_batch(emission->rows, first, rows);
    while (*count && rows[*count - 1] >= end)
        --*count;
    size_t room = *count * emitter->row_room + BLOCK;
    for (size_t i = 0; i < emitter->field_count; i++) {
        value_fetch(&emitter->fields[i].value, rows, *count, values + i * BATCH_ROWS);
        if (emitter->fields[i].rendering == PUT_STRING)
            room += string_bytes(emitter, values + i * BATCH_ROWS, *count);
    }
    return room;
}

static int64_t *allocate_values(const struct emitter *emitter)
{
    return memory_alloc_resident(emitter->profile->memory, emitter->field_count * BATCH_ROWS * sizeof(int64_t));
}

static void format_chunk(void *context, size_t chunk, struct buffer *out)
{
    const struct emission *emission = context;
    int64_t *values = allocate_values(emission->emitter);
    size_t end = (chunk + 1) * emission->chunk_rows;
    for (size_t first = chunk * emission->chunk_rows, count; first < end; first += BATCH_ROWS) {
        char *room = buffer_room(out, fetch_rows(emission, first, end, values, &count));
        buffer_commit(out, put_rows(room, emission->emitter, values, count));
    }
    memory_free(out->memory, values);
}

/* Sized from a sample of the rows, so that a chunk stays in the cache and within the budget however long they are. */
static size_t rows_in_a_chunk(const struct emission *emission)
{
    int64_t *values = allocate_values(emission->emitter);
    size_t total = emission->rows->total, widest = 0;
    for (size_t first = 0, count; first < total; first += MAX(total / SAMPLED_BATCHES, MOST_CHUNK_ROWS)) {
        size_t room = fetch_rows(emission, first, total, values, &count);
        widest = MAX(widest, room / MAX(count, 1));
    }
    memory_free(emission->emitter->profile->memory, values);
    size_t rows = MIN(CHUNK_ROOM / MAX(widest, 1), MOST_CHUNK_ROWS);
    return rows >= BATCH_ROWS ? rows / BATCH_ROWS * BATCH_ROWS : MAX(rows, 1);
}

bool emitter_write(struct emitter *emitter, const struct rows *rows, struct sink *sink, struct error *error)
{
    const struct profile *profile = emitter->profile;
    add_field(emitter, (struct field){.absent = take_literal(emitter), .value = value_bind(profile, NULL, "")});
    memset(buffer_room(&emitter->literals, BLOCK), 0, BLOCK);
    struct emission emission = {emitter, rows, 0};
    emission.chunk_rows = rows_in_a_chunk(&emission);
    size_t chunks = (rows->total + emission.chunk_rows - 1) / emission.chunk_rows;
    return sink_write_chunks(sink, profile->worker, profile->memory, chunks, format_chunk, &emission, error);
}
