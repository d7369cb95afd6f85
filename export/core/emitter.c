#include "export/core/emitter.h"

/* Room is reserved for the longest numbers, so the text of a chunk is about a third of this, and stays in the cache. */
#define CHUNK_ROOM MIB
#define MOST_CHUNK_ROWS ((size_t)32 * BATCH_ROWS)
#define SAMPLED_BATCHES 32

struct emitter emitter_for(const struct profile *profile, enum spelling spelling)
{
    return (struct emitter){profile, {profile->strings, spelling, .literals = {.memory = profile->memory}}, 0};
}

void emitter_free(struct emitter *emitter)
{
    buffer_free(&emitter->format.literals);
    memory_free(emitter->profile->memory, emitter->format.fields);
}

void emitter_literal(struct emitter *emitter, const char *text)
{
    buffer_add_text(&emitter->format.literals, text);
}

/* Takes what is pending, with this text at its end. */
static struct literal take_literal(struct emitter *emitter, const char *text)
{
    emitter_literal(emitter, text);
    struct literal literal = {(uint32_t)emitter->pending,
                              (uint32_t)(emitter->format.literals.length - emitter->pending)};
    emitter->pending = emitter->format.literals.length;
    emitter->format.room += literal.length;
    return literal;
}

void emitter_value(struct emitter *emitter, const char *before, struct value value, const char *after,
                   const char *absent)
{
    struct row_format *format = &emitter->format;
    struct field field = {.lead = take_literal(emitter, ""), .value = value};
    field.before = take_literal(emitter, before);
    emitter_literal(emitter, value.format == AS_TIME_TAB ? "\t" : "");
    field.after = take_literal(emitter, after);
    field.absent = take_literal(emitter, absent);
    format->fields = memory_grow(emitter->profile->memory, format->fields, &format->field_capacity,
                                 format->field_count + 1, sizeof field);
    format->fields[format->field_count++] = field;
    format->room += NUMBER_ROOM;
}

struct emission {
    const struct row_format *format;
    const struct rows *rows;
    size_t chunk_rows;
};

/* Fetches the selected rows from `first` up to `end`, a batch at most, and returns how many they are. */
static size_t fetch_rows(const struct emission *emission, size_t first, size_t end, struct batch_text *batch)
{
    row_id rows[BATCH_ROWS];
    size_t count = rows_batch(emission->rows, first, rows);
    while (count && rows[count - 1] >= end)
        count--;
    for (size_t i = 0; count && i < emission->format->field_count; i++) {
        const struct value *value = &emission->format->fields[i].value;
        value_fetch(value, rows, value_is_constant(value) ? 1 : count, batch->values + i * BATCH_ROWS);
    }
    return count;
}

static void format_chunk(void *context, size_t chunk, struct buffer *out)
{
    const struct emission *emission = context;
    struct batch_text batch = batch_text_for(out->memory, emission->format);
    size_t end = MIN((chunk + 1) * emission->chunk_rows, emission->rows->total);
    for (size_t first = chunk * emission->chunk_rows; first < end; first += BATCH_ROWS)
        batch_text_write(&batch, fetch_rows(emission, first, end, &batch), out);
    batch_text_free(&batch);
}

/* Sized from a sample of the rows, so that a chunk stays within the budget however long they are. */
static size_t rows_in_a_chunk(struct memory *memory, const struct emission *emission)
{
    struct batch_text batch = batch_text_for(memory, emission->format);
    size_t total = emission->rows->total, widest = 1;
    for (size_t first = 0; first < total; first += MAX(total / SAMPLED_BATCHES, MOST_CHUNK_ROWS)) {
        size_t count = fetch_rows(emission, first, total, &batch), room = batch_text_room(&batch, count);
        widest = MAX(widest, room / MAX(count, 1));
    }
    batch_text_free(&batch);
    size_t rows = MIN(CHUNK_ROOM / widest, MOST_CHUNK_ROWS);
    return rows >= BATCH_ROWS ? rows / BATCH_ROWS * BATCH_ROWS : MAX(rows, 1);
}

bool emitter_write(struct emitter *emitter, const struct rows *rows, struct sink *sink, struct error *error)
{
    const struct profile *profile = emitter->profile;
    /* The end of the row is the lead of a field that is always absent. */
    emitter_value(emitter, "", value_bind(profile, NULL, ""), "", "");
    memset(buffer_room(&emitter->format.literals, TEXT_BLOCK), 0, TEXT_BLOCK);
    struct emission emission = {&emitter->format, rows, 0};
    emission.chunk_rows = rows_in_a_chunk(profile->memory, &emission);
    size_t chunks = (rows->total + emission.chunk_rows - 1) / emission.chunk_rows;
    return sink_write_chunks(sink, profile->worker, profile->memory, chunks, format_chunk, &emission, error);
}
