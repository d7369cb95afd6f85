/* api_event: CANN API calls, and events that come in pairs and count as calls. */
#include "analyse/input/cann/host_names.h"
#include "analyse/model/sort.h"

static const struct framing FRAMING = {.size = 40, .magic = 0x5A5A};

struct calls {
    struct profile *profile;
    struct names names;
    struct byte_map apis, open_events;
    int64_t *event_starts; /* by the number in open_events; NO_INTEGER while closed */
    size_t event_capacity;
};

static row_id add_api(struct calls *calls, uint32_t level, uint32_t type, uint64_t item)
{
    struct profile *profile = calls->profile;
    struct names *names = &calls->names;
    const char *level_name = enumerator_name(API_LEVELS, level), *prefix = enumerator_name(API_LEVEL_PREFIXES, level);
    string_id type_name = name_of_type(names, level, type);
    bool item_is_number =
        !item || level == LEVEL_MODEL || (level == LEVEL_NODE && text_equal(text_of(profile, type_name), "step_info"));
    struct api_row api = {.level = level,
                          .level_name = intern(profile, level_name ? level_name : ""),
                          .mode = type_name,
                          .id = name_of_number(names, 0),
                          .item = item_is_number ? name_of_number(names, item) : name_of_hash(names, item),
                          .item_id = (int64_t)item};
    if (level == LEVEL_ACL) {
        const char *mode = enumerator_name(ACL_MODES, type >> 16);
        api.mode = mode ? intern(profile, mode) : name_of_number(names, type >> 16);
        api.id = type_name;
    }
    api.name = level == LEVEL_HCCL ? api.item : type_name;
    api.label = strings_printf(profile->strings, "%s@%s", prefix ? prefix : "Api", text_of(profile, api.name));
    api.roles = api_roles(profile, &api);
    return api_add(profile->api, api);
}

static row_id api_of(struct calls *calls, struct record record)
{
    uint32_t level = record_u16(record, 2), type = record_u32(record, 4);
    uint64_t key[] = {key_of_pair(level, type), record_u64(record, 32)};
    struct byte_entry *entry = byte_map_at(&calls->apis, key, sizeof key);
    if (entry->value == KEY_ABSENT)
        entry->value = add_api(calls, level, type, key[1]);
    return entry->value;
}

/* Returns the start if this event closes a pair, and NO_INTEGER if it opens one. */
static int64_t pair_event(struct calls *calls, struct record record, int64_t time)
{
    uint64_t key[] = {record_u64(record, 0), record_u64(record, 8), record_u64(record, 32)};
    struct byte_entry *entry = byte_map_at(&calls->open_events, key, sizeof key);
    if (entry->value == KEY_ABSENT) {
        entry->value = (uint32_t)calls->open_events.count - 1;
        calls->event_starts = memory_grow(calls->profile->memory, calls->event_starts, &calls->event_capacity,
                                          calls->open_events.count, sizeof(int64_t));
        calls->event_starts[entry->value] = NO_INTEGER;
    }
    int64_t start = calls->event_starts[entry->value];
    calls->event_starts[entry->value] = start == NO_INTEGER ? time : NO_INTEGER;
    return start;
}

static void read_call(struct calls *calls, struct reader *reader)
{
    struct call_row call = {.start = reader_host_time(reader, 16), .thread = host_thread(reader)};
    if (record_u64(reader->record, 24) == UINT64_MAX) {
        call.end = call.start;
        call.start = pair_event(calls, reader->record, call.end);
        if (call.start == NO_INTEGER)
            return;
    } else {
        call.end = reader_host_time(reader, 24);
    }
    /* It was running at an edge of the profiling window. */
    if (!record_u64(reader->record, 16) || call.end < call.start) {
        reader_skip(reader);
        return;
    }
    if (!reader_accepts_time(reader, record_u64(reader->record, 16), call.end))
        return;
    call.api = api_of(calls, reader->record);
    call_add(calls->profile->call, call);
}

/* What ended before the session began is shown only if it belongs to the loading of a model. */
static void number_calls(struct profile *profile)
{
    struct call_table *calls = profile->call;
    struct key_map loads = {.memory = profile->memory};
    for (row_id call = 0; call < calls->count; call++) {
        calls->connection[call] = call + 1;
        calls->in_session[call] = calls->end[call] >= profile->facts->start;
        if (calls->start[call] >= profile->facts->start)
            continue;
        row_id *load = key_map_at(&loads, calls->thread[call]);
        if (profile->api->roles[calls->api[call]] & API_MODEL_LOAD &&
            (*load == NO_ROW || calls->end[*load] < calls->end[call]))
            *load = call;
        calls->in_session[call] |= *load != NO_ROW && calls->end[call] <= calls->end[*load];
    }
    key_map_free(&loads);
}

void decode_calls(const struct capture *capture, struct profile *profile)
{
    struct memory *memory = profile->memory;
    struct calls calls = {profile, names_for(profile), byte_map_empty(memory), byte_map_empty(memory), NULL, 0};
    struct reader reader = reader_open(capture, "api_event.data", &FRAMING);
    table_reserve(&profile->call->any, reader_estimate(&reader, 0));
    while (reader_next(&reader))
        read_call(&calls, &reader);
    reader_close(&reader);
    names_report_lost(&calls.names, capture);
    names_free(&calls.names);
    byte_map_free(&calls.apis);
    byte_map_free(&calls.open_events);
    memory_free(memory, calls.event_starts);
    order_calls(profile);
    number_calls(profile);
}
