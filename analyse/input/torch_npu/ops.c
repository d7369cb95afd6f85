/* torch.op_range, in each of its generations, and torch.op_mark. */
#include "analyse/input/torch_npu/tlv.h"
#include "analyse/model/sort.h"

#define MARK_FIXED_BYTES 40
#define MOST_OP_FIELDS 32

struct op_layout {
    size_t fixed_size;
    unsigned name, types, shapes, stack, modules, flops; /* tags */
};

/* The name is always the first field, and its offset and tag tell the generations apart. */
static const struct op_layout LAYOUTS[] = {
    {57, 3, 4, 5, 6, 7, 8},  /* G1 to G3 */
    {58, 3, 4, 5, 8, 9, 10}, /* G4 */
    {58, 2, 3, 4, 8, 9, 10}, /* G5 and later */
};

struct op_texts {
    struct string_cache plain;
    struct byte_map lists;
    struct buffer list;
};

/* The vendor breaks the line behind every semicolon of a list. */
static string_id list_text(struct op_texts *texts, struct record text)
{
    struct byte_entry *entry = byte_map_at(&texts->lists, text.bytes, text.size);
    if (entry->value == KEY_ABSENT) {
        texts->list.length = 0;
        for (size_t i = 0; i < text.size; i++)
            buffer_add(&texts->list, text.bytes[i] == ';' ? (const uint8_t *)";\r\n" : text.bytes + i,
                       text.bytes[i] == ';' ? 3 : 1);
        entry->value = strings_add(texts->plain.strings, buffer_text(&texts->list), texts->list.length);
    }
    return entry->value;
}

static const struct op_layout *layout_of(struct record body)
{
    for (const struct op_layout *layout = LAYOUTS; layout < LAYOUTS + COUNT_OF(LAYOUTS); layout++)
        if (record_u16(body, layout->fixed_size) == layout->name)
            return layout;
    return NULL;
}

static bool is_op(struct record record)
{
    const struct op_layout *layout = layout_of(record_part(record, TLV_HEAD, SIZE_MAX));
    return layout && tlv_is_built(record, layout->fixed_size, MOST_OP_FIELDS);
}

static bool is_queue_mark(struct record record)
{
    return tlv_is_built(record, MARK_FIXED_BYTES, 1) && record_u64(record, TLV_HEAD + 8) <= UINT8_MAX;
}

static bool read_fields(struct op_texts *texts, struct record body, struct op_row *op)
{
    const struct op_layout *layout = layout_of(body);
    if (!layout)
        return false;
    struct record fields = record_part(body, layout->fixed_size, SIZE_MAX), text;
    for (unsigned tag; tlv_next_field(&fields, &tag, &text);) {
        /* A length that is too large makes the records behind look like fields. */
        if (tag < layout->name)
            return false;
        if (tag == layout->name)
            op->name = string_cache_add(&texts->plain, text.bytes, text.size);
        else if (tag == layout->types)
            op->types = list_text(texts, text);
        else if (tag == layout->shapes)
            op->shapes = list_text(texts, text);
        else if (tag == layout->stack)
            op->stack = list_text(texts, text);
        else if (tag == layout->modules)
            op->modules = string_cache_add(&texts->plain, text.bytes, text.size);
        else if (tag == layout->flops)
            op->flops = string_cache_add(&texts->plain, text.bytes, text.size);
    }
    return !fields.size;
}

void decode_ops(const struct capture *capture, struct profile *profile)
{
    struct op_texts texts = {
        string_cache_for(profile->strings), byte_map_empty(profile->memory), {.memory = profile->memory}};
    struct reader reader = reader_open(capture, "torch.op_range", TLV_FRAMING(is_op));
    table_reserve(&profile->op->any, reader_estimate(&reader, 256));
    while (reader_next(&reader)) {
        struct record body = tlv_body(&reader);
        struct op_row op = {.start = framework_time(capture, body, 0),
                            .end = framework_time(capture, body, 8),
                            .sequence = MAX(record_i64(body, 16), -1),
                            .pid = record_u32(body, 24),
                            .thread = record_u32(body, 32),
                            .forward_thread = record_u32(body, 48)};
        if (!read_fields(&texts, body, &op) || (op.end < op.start && record_u64(body, 8)))
            reader_reject(&reader);
        else if (reader_accepts_time(&reader, MIN(record_u64(body, 0), record_u64(body, 8)), op.end))
            op_add(profile->op, op);
    }
    reader_close(&reader);
    string_cache_free(&texts.plain);
    byte_map_free(&texts.lists);
    buffer_free(&texts.list);
    table_trim(&profile->op->any);
    order_ops(profile);
}

void decode_queue_marks(const struct capture *capture, struct profile *profile)
{
    struct string_cache names = string_cache_for(profile->strings);
    struct reader reader = reader_open(capture, "torch.op_mark", TLV_FRAMING(is_queue_mark));
    table_reserve(&profile->queue_mark->any, reader_estimate(&reader, 64));
    while (reader_next(&reader)) {
        struct record body = tlv_body(&reader), name;
        if (record_u64(body, 8) > DEQUEUE_END || !tlv_only_field(body, MARK_FIXED_BYTES, &name)) {
            reader_reject(&reader);
            continue;
        }
        int64_t time = framework_time(capture, body, 0);
        if (!reader_accepts_time(&reader, record_u64(body, 0), time))
            continue;
        queue_mark_add(profile->queue_mark,
                       (struct queue_mark_row){.time = time,
                                               .correlation = record_i64(body, 16) & INT64_MAX / 4,
                                               .pid = record_u32(body, 32),
                                               .thread = record_u32(body, 24),
                                               .name = string_cache_add(&names, name.bytes, name.size),
                                               .category = record_u8(body, 8)});
    }
    reader_close(&reader);
    string_cache_free(&names);
    table_sort(&profile->queue_mark->any, profile->queue_mark->time);
}
