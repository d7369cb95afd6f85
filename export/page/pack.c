#include "export/page/pack.h"

#include <endian.h>
#include <zlib.h>

#define LONGEST_TEXT 400
#define ROOM_FOR_TEXTS (2 * MIB)
#define LONGEST_NUMBER 10
/* Below this, millionths are exact in the script's numbers. */
#define LARGEST_IN_MILLIONTHS 1e9
/* zlib clears all its tables at the start, which for a small pack costs more than the work. */
#define SMALL_PACK (32 * KIB)
#define PIECE_BYTES (128 * KIB)
/* Beyond deflateBound, for the empty block that ends a piece at a byte boundary. */
#define FLUSH_ROOM 16

static char *put_number(char *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (char)(value | 0x80);
    *out++ = (char)value;
    return out;
}

static void add_number(struct buffer *out, uint64_t value)
{
    buffer_commit(out, put_number(buffer_room(out, LONGEST_NUMBER), value));
}

static void add_name(struct buffer *out, const char *name)
{
    add_number(out, strlen(name));
    buffer_add_text(out, name);
}

static uint64_t zigzag(int64_t value)
{
    return (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
}

static uint64_t number_of_text(struct pack *pack, string_id id)
{
    if (id == NO_STRING)
        return 0;
    size_t known = pack->text_numbers.count, number = key_map_number(&pack->text_numbers, id);
    if (number < known)
        return number + 1;
    const char *text = strings_text(pack->strings, id);
    size_t length = pack->texts.length < ROOM_FOR_TEXTS ? strnlen(text, LONGEST_TEXT) : 0;
    while (length && ((uint8_t)text[length] & 0xC0) == 0x80)
        length--;
    const char *rest = text[length] ? "..." : "";
    add_number(&pack->texts, length + strlen(rest));
    buffer_add(&pack->texts, text, length);
    buffer_add_text(&pack->texts, rest);
    return number + 1;
}

static int64_t integer_at(const void *values, enum column_type type, row_id row)
{
    if (type == COLUMN_I64)
        return ((const int64_t *)values)[row];
    if (type == COLUMN_U8)
        return ((const uint8_t *)values)[row];
    uint32_t value = ((const uint32_t *)values)[row];
    return value == NO_ID ? NO_INTEGER : value;
}

struct column_writer {
    size_t column;
    enum column_type type;
    char letter;
    int64_t before;
};

static uint64_t encode(struct pack *pack, struct column_writer *writer, const void *values, row_id row)
{
    if (writer->letter == 't')
        return number_of_text(pack, ((const string_id *)values)[row]);
    if (writer->letter == 'm') {
        double real = ((const double *)values)[row];
        return isfinite(real) ? zigzag(llround(round_to(real, 6) * 1e6)) + 1 : 0;
    }
    int64_t value = integer_at(values, writer->type, row), before = writer->before;
    if (value == NO_INTEGER)
        return 0;
    writer->before = writer->letter == 'd' ? value : 0;
    return (writer->letter == 'e' ? (uint64_t)value : zigzag((int64_t)((uint64_t)value - (uint64_t)before))) + 1;
}

static void add_values(struct pack *pack, struct column_writer *writer, const struct row_group *group)
{
    const void *values = table_column(group->table, writer->column);
    if (writer->letter == 'r') {
        for (row_id row = group->first; row < group->first + group->count; row++) {
            /* Which NaN a sum gives depends on the CPU. */
            double real = ((const double *)values)[row];
            buffer_add(&pack->columns, &(double){isfinite(real) ? real : NO_REAL}, sizeof real);
        }
        return;
    }
    char *out = buffer_room(&pack->columns, (size_t)group->count * LONGEST_NUMBER);
    for (row_id row = group->first; row < group->first + group->count; row++)
        out = put_number(out, encode(pack, writer, values, row));
    buffer_commit(&pack->columns, out);
}

static bool fits_millionths(size_t column, const struct row_group *groups, size_t count)
{
    for (const struct row_group *group = groups; group < groups + count; group++) {
        const double *values = group->count ? table_column(group->table, column) : NULL;
        for (row_id row = group->first; row < group->first + group->count; row++)
            if (isfinite(values[row]) && fabs(values[row]) >= LARGEST_IN_MILLIONTHS)
                return false;
    }
    return true;
}

static void add_codes(struct buffer *out, const struct enumerator *names)
{
    size_t count = 0;
    while (names[count].name)
        count++;
    add_number(out, count);
    for (; names->name; names++) {
        add_number(out, names->value);
        add_name(out, names->name);
    }
}

static void add_column(struct pack *pack, const struct column_schema *schema, struct column_writer writer,
                       const struct row_group *groups, size_t count)
{
    writer.type = schema->type;
    if (schema->type == COLUMN_STR)
        writer.letter = 't';
    else if (schema->type == COLUMN_F64)
        writer.letter = fits_millionths(writer.column, groups, count) ? 'm' : 'r';
    else if (schema->names)
        writer.letter = 'e';
    add_name(&pack->columns, schema->name);
    buffer_add(&pack->columns, &writer.letter, 1);
    if (writer.letter == 'e')
        add_codes(&pack->columns, schema->names);
    for (size_t i = 0; i < count; i++)
        if (groups[i].count)
            add_values(pack, &writer, &groups[i]);
}

struct pack pack_begin(struct memory *memory, const struct strings *strings)
{
    return (struct pack){strings, {.memory = memory}, {.memory = memory}, {.memory = memory}};
}

void pack_groups(struct pack *pack, enum table_id table, const char *columns, const struct row_group *groups,
                 size_t count)
{
    const struct table_schema *schema = &TABLE_SCHEMAS[table];
    bool has_rows = false;
    for (size_t i = 0; i < count; i++)
        has_rows |= groups[i].whole > 0;
    if (!has_rows)
        return;
    add_name(&pack->columns, schema->name);
    add_number(&pack->columns, count);
    for (size_t i = 0; i < count; i++) {
        add_number(&pack->columns, groups[i].count);
        add_number(&pack->columns, groups[i].whole);
    }
    for (size_t column = 0; !columns && schema->columns[column].name; column++)
        add_column(pack, &schema->columns[column], (struct column_writer){column, .letter = 'i'}, groups, count);
    for (const char *name = columns; name && *name; name += strspn(name, " ")) {
        char letter = *name == '+' ? 'd' : 'i';
        name += letter == 'd';
        size_t length = strcspn(name, " "), column = column_named(table, name, length);
        add_column(pack, &schema->columns[column], (struct column_writer){column, .letter = letter}, groups, count);
        name += length;
    }
    add_name(&pack->columns, "");
}

void pack_table(struct pack *pack, const struct table *table, const char *columns)
{
    struct row_group all = first_rows(table, SIZE_MAX);
    pack_groups(pack, (enum table_id)(table->schema - TABLE_SCHEMAS), columns, &all, 1);
}

struct compression {
    const struct buffer *plain;
    struct buffer *out;
};

/* Pieces do not refer to each other, so threads make them at once, and in a row they are one deflate stream. */
static void compress_piece(void *context, size_t piece, struct buffer *out)
{
    const struct buffer *plain = ((const struct compression *)context)->plain;
    size_t rest = plain->length - piece * PIECE_BYTES;
    bool is_small = rest < SMALL_PACK;
    z_stream stream = {.next_in = (Bytef *)plain->bytes + piece * PIECE_BYTES,
                       .avail_in = (uInt)MIN(rest, PIECE_BYTES)};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, is_small ? -12 : -MAX_WBITS, is_small ? 4 : 8,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        memory_exhausted(out->memory, "out of memory");
    stream.avail_out = (uInt)deflateBound(&stream, stream.avail_in) + FLUSH_ROOM;
    stream.next_out = (Bytef *)buffer_room(out, stream.avail_out);
    deflate(&stream, rest > PIECE_BYTES ? Z_SYNC_FLUSH : Z_FINISH);
    buffer_commit(out, (char *)stream.next_out);
    deflateEnd(&stream);
}

static bool add_piece(void *context, const struct buffer *piece)
{
    buffer_add(((const struct compression *)context)->out, piece->bytes, piece->length);
    return true;
}

void pack_end(struct pack *pack, struct worker *worker, struct buffer *out)
{
    struct buffer *plain = &pack->columns;
    add_name(plain, "");
    add_number(plain, pack->text_numbers.count);
    buffer_add(plain, pack->texts.bytes, pack->texts.length);
    buffer_add(out, (const uint8_t[]){0x78, 0x01}, 2); /* zlib's header for a window of 32 KiB */
    workers_loop(worker, plain->memory,
                 &(struct chunk_loop){(plain->length + PIECE_BYTES - 1) / PIECE_BYTES, compress_piece, add_piece,
                                      &(struct compression){plain, out}});
    uint32_t checksum = htobe32((uint32_t)adler32_z(1, (const Bytef *)plain->bytes, plain->length));
    buffer_add(out, &checksum, sizeof checksum);
    buffer_free(plain);
    buffer_free(&pack->texts);
    key_map_free(&pack->text_numbers);
}
