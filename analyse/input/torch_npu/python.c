/* The Python tracer's files, in both of their forms, and torch.gc_record. */
#include "analyse/input/torch_npu/tlv.h"

#define MODULE_SEPARATOR "######"
#define LAST_EVENT_KIND 3

struct callee {
    string_id name;
    int64_t module;
};

struct callees {
    struct key_map indexes;
    struct callee *items;
    size_t capacity;
};

static bool is_callee(struct record record)
{
    return tlv_is_built(record, 8, 1);
}

static bool is_event(struct record record)
{
    return is_process_id(record_u64(record, 16)) && record_u8(record, 32) <= LAST_EVENT_KIND;
}

static bool is_module_call(struct record record)
{
    return tlv_is_built(record, 24, 2);
}

static bool is_named_event(struct record record)
{
    return tlv_is_built(record, 25, 1);
}

static bool is_gc_pause(struct record record)
{
    return is_process_id(record_u64(record, 0));
}

static struct callee *callee_at(struct callees *callees, uint64_t key)
{
    size_t known = callees->indexes.count;
    uint32_t index = key_map_number(&callees->indexes, key);
    callees->items = memory_grow(callees->indexes.memory, callees->items, &callees->capacity, (size_t)index + 1,
                                 sizeof(struct callee));
    if (index == known)
        callees->items[index] = (struct callee){NO_STRING, NO_INTEGER};
    return &callees->items[index];
}

static int64_t instance_of(struct record id)
{
    return (int64_t)(hash_bytes(id.bytes, id.size) >> 1);
}

static string_id intern_record(const struct profile *profile, struct record text)
{
    return strings_add(profile->strings, (const char *)text.bytes, text.size);
}

static void read_callees(const struct capture *capture, const struct profile *profile, struct callees *callees)
{
    struct reader reader = reader_open(capture, "torch.python_tracer_hash", TLV_FRAMING(is_callee));
    while (reader_next(&reader)) {
        struct record body = tlv_body(&reader), text;
        if (!tlv_only_field(body, 8, &text)) {
            reader_reject(&reader);
            continue;
        }
        const uint8_t *separator = memmem(text.bytes, text.size, MODULE_SEPARATOR, strlen(MODULE_SEPARATOR));
        size_t name_length = separator ? (size_t)(separator - text.bytes) : text.size;
        *callee_at(callees, record_u64(body, 0)) =
            (struct callee){intern_record(profile, record_part(text, 0, name_length)),
                            separator ? instance_of(record_part(text, name_length, SIZE_MAX)) : NO_INTEGER};
    }
    reader_close(&reader);
}

/* Both forms begin with time, thread and process. Odd kinds are returns. */
static void add_event(struct reader *reader, struct profile *profile, struct record record, unsigned kind,
                      struct callee callee)
{
    int64_t time = framework_time(reader->capture, record, 0);
    if (reader_accepts_time(reader, record_u64(record, 0), time))
        python_event_add(profile->python_event,
                         (struct python_event_row){time, record_u32(record, 16), record_u32(record, 8), callee.name,
                                                   callee.module, kind & 1});
}

static void read_tracer(const struct capture *capture, struct profile *profile)
{
    struct callees callees = {.indexes = {.memory = profile->memory}};
    read_callees(capture, profile, &callees);
    size_t named = callees.indexes.count;
    struct reader reader = reader_open(capture, "torch.python_tracer_func",
                                       &(struct framing){.size = 33, .magic_offset = 16, .recognise = is_event});
    table_reserve(&profile->python_event->any, profile->python_event->count + reader_estimate(&reader, 0));
    while (reader_next(&reader)) {
        unsigned kind = record_u8(reader.record, 32);
        if (kind > LAST_EVENT_KIND) {
            reader_reject(&reader);
            continue;
        }
        uint64_t key = record_u64(reader.record, 24);
        struct callee *callee = callee_at(&callees, key);
        if (callee->name == NO_STRING)
            callee->name = strings_printf(profile->strings, "%llu", (unsigned long long)key);
        add_event(&reader, profile, reader.record, kind, *callee);
    }
    reader_close(&reader);
    /* The names are written when profiling stops, so a job that was killed has none. */
    problems_raise(profile->problem_log, named ? PROBLEM_unnamed_function : PROBLEM_missing_name,
                   callees.indexes.count - named, "torch.python_tracer_hash");
    key_map_free(&callees.indexes);
    memory_free(profile->memory, callees.items);
}

/* G2 and G3 name the function in each record, and list the calls of modules by their index in that file. */
static void read_old_tracer(const struct capture *capture, struct profile *profile)
{
    struct callees modules = {.indexes = {.memory = profile->memory}};
    struct string_cache names = string_cache_for(profile->strings);
    struct reader reader = reader_open(capture, "torch.python_module_call", TLV_FRAMING(is_module_call));
    while (reader_next(&reader)) {
        struct record body = tlv_body(&reader), fields = record_part(body, 24, SIZE_MAX), id, name;
        unsigned tag;
        if (tlv_next_field(&fields, &tag, &id) && tlv_next_field(&fields, &tag, &name))
            *callee_at(&modules, record_u64(body, 0)) =
                (struct callee){string_cache_add(&names, name.bytes, name.size), instance_of(id)};
        else
            reader_reject(&reader);
    }
    reader_close(&reader);

    reader = reader_open(capture, "torch.python_func_call", TLV_FRAMING(is_named_event));
    for (uint64_t index = 0; reader_next(&reader); index++) {
        struct record body = tlv_body(&reader), name;
        /* Behind a loss, indexes are no longer known. */
        uint32_t module = reader.losses ? KEY_ABSENT : key_map_get(&modules.indexes, index);
        if (record_u8(body, 24) > LAST_EVENT_KIND || !tlv_only_field(body, 25, &name))
            reader_reject(&reader);
        else if (modules.items && module != KEY_ABSENT)
            add_event(&reader, profile, body, record_u8(body, 24), modules.items[module]);
        else
            add_event(&reader, profile, body, record_u8(body, 24),
                      (struct callee){string_cache_add(&names, name.bytes, name.size), NO_INTEGER});
    }
    reader_close(&reader);
    string_cache_free(&names);
    key_map_free(&modules.indexes);
    memory_free(profile->memory, modules.items);
}

void decode_python(const struct capture *capture, struct profile *profile)
{
    read_old_tracer(capture, profile);
    read_tracer(capture, profile);
}

void decode_gc(const struct capture *capture, struct profile *profile)
{
    struct reader reader =
        reader_open(capture, "torch.gc_record", &(struct framing){.size = 24, .recognise = is_gc_pause});
    while (reader_next(&reader)) {
        struct gc_pause_row pause = {framework_time(capture, reader.record, 8),
                                     framework_time(capture, reader.record, 16), record_u32(reader.record, 0)};
        if (pause.end < pause.start)
            reader_reject(&reader);
        else if (reader_accepts_time(&reader, record_u64(reader.record, 8), pause.end))
            gc_pause_add(profile->gc_pause, pause);
    }
    reader_close(&reader);
}
