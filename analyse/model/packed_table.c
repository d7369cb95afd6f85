/*
 * A column is a row of varints, each of which stands for a value by way of those before it. The smallest say that the
 * last value repeats, and one says that the value follows whole. What the others mean depends on the column's type:
 *
 *   integers   the step from the last one. The starts 1000, 1030, 1030, 1030, 1010 are +1000, +30, twice again, -20
 *   texts      none; or a new one, as what it shares with the last new one and the rest; or an earlier one's number
 *   reals      a slot among recent values; or a number of millionths, and how many doubles the value lies from that;
 *              or the step of its bits. Most reals are ms or MB, made from whole ns or bytes with a few roundings
 */
#include "analyse/model/packed_table.h"

#include "analyse/base/varint.h"

#define LONGEST_REPEAT 16
#define TOKEN_WHOLE LONGEST_REPEAT
#define FIRST_CODE (TOKEN_WHOLE + 1)
/* A larger code would take more room than the value. */
#define CODE_LIMIT ((uint64_t)1 << 48)
#define MOST_DOUBLES_OFF ((uint64_t)1 << 21)
#define RECENT_REALS 64
#define ROOM_FOR_VALUE (3 * VARINT_ROOM)
#define WORD sizeof(uint32_t)

enum { CODE_NO_TEXT, CODE_NEW_TEXT, CODE_EARLIER_TEXT };

static uint64_t zigzag(uint64_t step)
{
    return step << 1 ^ -(step >> 63);
}

static uint64_t unzigzag(uint64_t code)
{
    return code >> 1 ^ -(code & 1);
}

static uint64_t bits_of_millionths(uint64_t millionths)
{
    double value = (double)(int64_t)millionths / 1e6;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static size_t slot_of(uint64_t bits)
{
    return hash_mix(bits, 0) % RECENT_REALS;
}

struct packing {
    const struct strings *strings;
    struct buffer *out;
    uint64_t recent[RECENT_REALS];
    struct key_map numbers; /* of the texts */
    const struct string *last_new;
};

static char *put_step(char *out, uint64_t value, uint64_t last, uint64_t first_code, unsigned shift)
{
    uint64_t step = zigzag(value - last);
    if (step < CODE_LIMIT)
        return put_varint(out, first_code + (step << shift));
    *out = TOKEN_WHOLE;
    memcpy(out + 1, &value, sizeof value);
    return out + 1 + sizeof value;
}

static char *put_real(struct packing *packing, char *out, uint64_t bits, uint64_t last)
{
    size_t slot = slot_of(bits);
    if (packing->recent[slot] == bits)
        return put_varint(out, FIRST_CODE + slot);
    packing->recent[slot] = bits;
    double value;
    memcpy(&value, &bits, sizeof value);
    uint64_t millionths = value > 0 && value < 1e6 ? (uint64_t)llrint(value * 1e6) : 0;
    uint64_t off = zigzag(bits - bits_of_millionths(millionths));
    if (off < MOST_DOUBLES_OFF)
        return put_varint(put_varint(out, FIRST_CODE + RECENT_REALS + 2 * millionths + 1), off);
    return put_step(out, bits, last, FIRST_CODE + RECENT_REALS, 1);
}

static void add_text(struct packing *packing, char *out, string_id id)
{
    size_t known = packing->numbers.count;
    uint64_t code = id == NO_STRING ? CODE_NO_TEXT : CODE_EARLIER_TEXT + key_map_number(&packing->numbers, id);
    if (packing->numbers.count == known) {
        buffer_commit(packing->out, put_varint(out, FIRST_CODE + code));
        return;
    }
    const struct string *last = packing->last_new, *string = packing->last_new = strings_get(packing->strings, id);
    const char *text = string->text[SPELL_PLAIN];
    uint32_t shared = 0, length = string->length[SPELL_PLAIN];
    while (shared < MIN(length, last->length[SPELL_PLAIN]) && text[shared] == last->text[SPELL_PLAIN][shared])
        shared++;
    out = put_varint(put_varint(put_varint(out, FIRST_CODE + CODE_NEW_TEXT), shared), length - shared);
    buffer_commit(packing->out, out);
    buffer_add(packing->out, text + shared, length - shared);
}

static uint64_t value_at(const void *values, size_t width, row_id row)
{
    uint64_t wide;
    if (width < sizeof wide)
        return width == 1 ? ((const uint8_t *)values)[row] : ((const uint32_t *)values)[row];
    memcpy(&wide, (const char *)values + row * sizeof wide, sizeof wide);
    return wide;
}

static void pack_column(struct packing *packing, enum column_type type, const void *values, const row_id *rows,
                        row_id count)
{
    size_t width = column_width(type);
    uint64_t last = 0;
    char *repeats = NULL; /* the last token, if it is one that can count more */
    for (row_id i = 0; i < count; i++) {
        uint64_t value = value_at(values, width, rows ? rows[i] : i);
        if (value == last && repeats && *repeats < LONGEST_REPEAT - 1) {
            ++*repeats;
            continue;
        }
        char *out = buffer_room(packing->out, ROOM_FOR_VALUE);
        repeats = value == last ? out : NULL;
        if (repeats)
            buffer_commit(packing->out, put_varint(out, 0));
        else if (type == COLUMN_STR)
            add_text(packing, out, (string_id)value);
        else
            buffer_commit(packing->out, type == COLUMN_F64 ? put_real(packing, out, value, last)
                                                           : put_step(out, value, last, FIRST_CODE, 0));
        last = value;
    }
}

void table_pack(const struct table *table, const struct strings *strings, const row_id *rows, row_id count,
                struct buffer *out)
{
    buffer_add(out, &count, WORD);
    for (size_t column = 0; count && table->schema->columns[column].name; column++) {
        struct packing packing = {strings, out, .numbers = {.memory = out->memory},
                                  .last_new = strings_get(strings, NO_STRING)};
        buffer_add(out, &(uint32_t){0}, WORD);
        size_t start = out->length;
        pack_column(&packing, table->schema->columns[column].type, table_column(table, column), rows, count);
        if (out->length - start > UINT32_MAX)
            memory_exhausted(out->memory, "a column of a rank's summary has outgrown 4 GiB");
        memcpy(out->bytes + start - WORD, &(uint32_t){(uint32_t)(out->length - start)}, WORD);
        key_map_free(&packing.numbers);
    }
}

static bool take_word(const char **next, const char *end, uint32_t *word)
{
    if ((size_t)(end - *next) < WORD)
        return false;
    memcpy(word, *next, WORD);
    *next += WORD;
    return true;
}

bool packed_table_open(struct packed_table *packed, const struct table_schema *schema, const char **next,
                       const char *end)
{
    if (!take_word(next, end, &packed->count))
        return false;
    packed->schema = schema;
    packed->columns = *next;
    uint32_t length;
    for (size_t column = 0; packed->count && schema->columns[column].name; column++, *next += length)
        if (!take_word(next, end, &length) || length > (size_t)(end - *next) ||
            packed->count > (uint64_t)length * LONGEST_REPEAT)
            return false;
    return true;
}

struct unpacking {
    const char *next, *end;
    struct strings *strings;
    uint64_t recent[RECENT_REALS];
    struct buffer last_new, ids; /* the texts so far, as string ids */
};

/* Behind the end there are only zeros. */
static inline uint64_t take_varint(struct unpacking *in)
{
    uint64_t value = 0;
    for (unsigned shift = 0; in->next < in->end && shift < 64; shift += 7) {
        uint8_t byte = (uint8_t)*in->next++;
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            break;
    }
    return value;
}

static uint64_t take_whole(struct unpacking *in)
{
    uint64_t value = 0;
    size_t size = MIN(sizeof value, (size_t)(in->end - in->next));
    memcpy(&value, in->next, size);
    in->next += size;
    return value;
}

static uint64_t take_real(struct unpacking *in, uint64_t token, uint64_t last)
{
    uint64_t code = token - FIRST_CODE, bits;
    if (code < RECENT_REALS)
        return in->recent[code];
    code -= RECENT_REALS;
    if (token == TOKEN_WHOLE)
        bits = take_whole(in);
    else
        bits = code & 1 ? bits_of_millionths(code / 2) + unzigzag(take_varint(in)) : last + unzigzag(code / 2);
    return in->recent[slot_of(bits)] = bits;
}

static string_id take_text(struct unpacking *in, uint64_t code)
{
    string_id id = NO_STRING;
    if (code == CODE_NEW_TEXT) {
        uint64_t shared = take_varint(in), more = take_varint(in);
        more = MIN(more, (size_t)(in->end - in->next));
        in->last_new.length = MIN(shared, in->last_new.length);
        buffer_add(&in->last_new, in->next, more);
        in->next += more;
        id = strings_add(in->strings, buffer_text(&in->last_new), in->last_new.length);
        buffer_add(&in->ids, &id, sizeof id);
    } else if (code - CODE_EARLIER_TEXT < in->ids.length / sizeof id) {
        memcpy(&id, in->ids.bytes + (code - CODE_EARLIER_TEXT) * sizeof id, sizeof id);
    }
    return id;
}

static void unpack_column(struct unpacking *in, enum column_type type, char *out, row_id count)
{
    size_t width = column_width(type);
    uint64_t value = 0;
    for (const char *end = out + count * width; out < end;) {
        uint64_t token = take_varint(in), times = 1;
        if (token < LONGEST_REPEAT)
            times += token;
        else if (type == COLUMN_STR)
            value = take_text(in, token - FIRST_CODE);
        else if (type == COLUMN_F64)
            value = take_real(in, token, value);
        else
            value = token == TOKEN_WHOLE ? take_whole(in) : value + unzigzag(token - FIRST_CODE);
        for (; times-- && out < end; out += width) {
            if (width == sizeof value)
                memcpy(out, &value, sizeof value);
            else if (width == WORD)
                memcpy(out, &(uint32_t){(uint32_t)value}, WORD);
            else
                *out = (char)value;
        }
    }
}

void table_unpack(const struct packed_table *packed, struct strings *strings, struct table *table, row_id first)
{
    struct buffer last_new = {.memory = table->memory}, ids = last_new;
    const char *next = packed->columns;
    for (size_t column = 0; packed->count && packed->schema->columns[column].name; column++) {
        uint32_t length;
        memcpy(&length, next, WORD);
        next += WORD;
        enum column_type type = packed->schema->columns[column].type;
        char *values = table_column(table, column);
        last_new.length = ids.length = 0;
        if (values) {
            struct unpacking in = {next, next + length, strings, .last_new = last_new, .ids = ids};
            unpack_column(&in, type, values + first * column_width(type), packed->count);
            last_new = in.last_new;
            ids = in.ids;
        }
        next += length;
    }
    buffer_free(&last_new);
    buffer_free(&ids);
}
