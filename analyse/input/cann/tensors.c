/* tensor_info and capture_op_info: the records that list a kernel's tensors. Each distinct list is spelled once. */
#include "analyse/input/cann/host_names.h"
#include "analyse/model/sort.h"

#define ENTRY_BYTES 44
#define MOST_DIMENSIONS 8
#define ENTRIES_IN_A_RECORD 5

enum role { ROLE_INPUT, ROLE_OUTPUT };

struct tensor_lists {
    struct profile *profile;
    struct names names;
    struct byte_map known;
    struct buffer text, joined;
    struct record *entries; /* by row of tensors; they point into `known` */
    size_t entry_capacity;
};

static void add_shape(struct buffer *out, struct record entry)
{
    for (size_t i = 0; i < MOST_DIMENSIONS && record_u32(entry, 12 + 4 * i); i++) {
        buffer_add_text(out, i ? "," : "");
        buffer_add_unsigned(out, record_u32(entry, 12 + 4 * i));
    }
}

static void add_type(struct buffer *out, struct record entry)
{
    add_enumerator(out, TENSOR_TYPES, record_u32(entry, 8));
}

static void add_format(struct buffer *out, struct record entry)
{
    uint32_t format = record_u32(entry, 4);
    add_enumerator(out, TENSOR_FORMATS, format == NO_ID ? format : format & 0xFF);
    if (format != NO_ID && format >> 8 & 0xFFFF) {
        buffer_add_text(out, ":");
        buffer_add_unsigned(out, format >> 8 & 0xFFFF);
    }
}

static string_id spell(struct tensor_lists *lists, struct record entries, enum role role,
                       void (*add)(struct buffer *, struct record), const char *quote)
{
    struct buffer *text = &lists->text;
    text->length = 0;
    size_t count = 0;
    for (size_t offset = 0; offset < entries.size; offset += ENTRY_BYTES) {
        if (record_u32(entries, offset) != role)
            continue;
        buffer_add_text(text, count++ ? ";" : quote);
        add(text, record_part(entries, offset, ENTRY_BYTES));
    }
    buffer_add_text(text, quote);
    return count ? strings_add(lists->profile->strings, buffer_text(text), text->length) : NO_STRING;
}

static row_id tensors_of(struct tensor_lists *lists, struct record entries)
{
    struct byte_entry *entry = byte_map_at(&lists->known, entries.bytes, entries.size);
    if (entry->value != KEY_ABSENT)
        return entry->value;
    entry->value =
        tensors_add(lists->profile->tensors, (struct tensors_row){spell(lists, entries, ROLE_INPUT, add_shape, "\""),
                                                                  spell(lists, entries, ROLE_INPUT, add_type, ""),
                                                                  spell(lists, entries, ROLE_INPUT, add_format, ""),
                                                                  spell(lists, entries, ROLE_OUTPUT, add_shape, "\""),
                                                                  spell(lists, entries, ROLE_OUTPUT, add_type, ""),
                                                                  spell(lists, entries, ROLE_OUTPUT, add_format, "")});
    lists->entries = memory_grow(lists->profile->memory, lists->entries, &lists->entry_capacity,
                                 (size_t)entry->value + 1, sizeof *lists->entries);
    lists->entries[entry->value] = (struct record){(const uint8_t *)entry->key, entry->length};
    return entry->value;
}

static uint64_t by_thread(const void *context, row_id row)
{
    return ((const struct tensor_info_table *)context)->thread[row];
}

/* Records with equal time, thread and name continue one list, in the order of the file. */
static void join_continued_lists(struct tensor_lists *lists)
{
    struct tensor_info_table *infos = lists->profile->tensor_info;
    struct memory *memory = lists->profile->memory;
    row_id *order = rows_by_integer(memory, infos->time, infos->count);
    sort_ties(memory, order, infos->count, infos->time, by_thread, infos);
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < infos->count; first = end) {
        row_id head = order[first];
        while (end < infos->count && infos->time[order[end]] == infos->time[head] &&
               infos->thread[order[end]] == infos->thread[head] && infos->name[order[end]] == infos->name[head])
            end++;
        if (end - first > 1) {
            lists->joined.length = 0;
            for (size_t i = first; i < end; i++) {
                struct record part = lists->entries[infos->tensors[order[i]]];
                buffer_add(&lists->joined, part.bytes, part.size);
            }
            const char *bytes = buffer_text(&lists->joined);
            infos->tensors[head] = tensors_of(lists, (struct record){(const uint8_t *)bytes, lists->joined.length});
        }
        order[kept++] = head;
    }
    table_select(&infos->any, order, kept);
    memory_free(memory, order);
}

static void read_tensor_info(const struct capture *capture, struct tensor_lists *lists)
{
    struct reader reader = reader_open(capture, "additional.tensor_info", &ADDITIONAL_FRAMING);
    table_reserve(&lists->profile->tensor_info->any, reader_estimate(&reader, 0));
    while (reader_next(&reader)) {
        size_t count = MIN(record_u32(reader.record, 32), ENTRIES_IN_A_RECORD);
        tensor_info_add(
            lists->profile->tensor_info,
            (struct tensor_info_row){host_time(&reader), host_thread(&reader),
                                     name_of_hash(&lists->names, record_u64(reader.record, 24)),
                                     tensors_of(lists, record_part(reader.record, 36, count * ENTRY_BYTES))});
    }
    reader_close(&reader);
    join_continued_lists(lists);
}

static void read_captured_ops(const struct capture *capture, struct tensor_lists *lists, const char *kind,
                              const struct framing *framing)
{
    struct reader reader = reader_open(capture, kind, framing);
    while (reader_next(&reader)) {
        struct record record = reader.record, entries = record_part(record, 88, SIZE_MAX);
        entries.size = MIN(record_u32(record, 84), entries.size / ENTRY_BYTES) * ENTRY_BYTES;
        uint32_t blocks = record_u16(record, 44);
        uint64_t attributes = record_u64(record, 64);
        captured_op_add(
            lists->profile->captured_op,
            (struct captured_op_row){.device = record_u32(record, 28),
                                     .stream = record_u32(record, 32),
                                     .task = record_u32(record, 36),
                                     .model = record_u32(record, 24),
                                     .name = name_of_hash(&lists->names, record_u64(record, 48)),
                                     .type = name_of_hash(&lists->names, record_u64(record, 56)),
                                     .attributes = attributes ? name_of_hash(&lists->names, attributes) : NO_STRING,
                                     .core = record_u32(record, 40),
                                     .blocks = blocks,
                                     .mix_blocks = blocks * record_u16(record, 46),
                                     .hf32 = record_u32(record, 80) != 0,
                                     .is_static = reader.stream->is_unaging,
                                     .tensors = tensors_of(lists, entries)});
    }
    reader_close(&reader);
}

void decode_tensors(const struct capture *capture, struct profile *profile)
{
    struct memory *memory = profile->memory;
    struct tensor_lists lists = {.profile = profile,
                                 .names = names_for(profile),
                                 .known = byte_map_empty(memory),
                                 .text = {.memory = memory},
                                 .joined = {.memory = memory},
                                 .entries = ALLOCATE(memory, struct record, 0)};
    read_tensor_info(capture, &lists);
    read_captured_ops(capture, &lists, "variable.capture_op_info", &VARIABLE_FRAMING);
    read_captured_ops(capture, &lists, "additional.capture_op_info", &ADDITIONAL_FRAMING);
    names_free(&lists.names);
    byte_map_free(&lists.known);
    buffer_free(&lists.text);
    buffer_free(&lists.joined);
    memory_free(memory, lists.entries);
}
