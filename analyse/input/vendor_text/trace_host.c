/* The host's spans in the vendor's trace: operators, the task queue, Python frames, CANN calls and mstx marks. */
#include "analyse/input/vendor_text/trace.h"
#include "analyse/model/sort.h"

static void add_operator(struct trace_reader *reader)
{
    op_add(reader->profile->op, (struct op_row){.start = reader->start,
                                                .end = reader->end,
                                                .pid = event_pid(reader),
                                                .thread = reader->thread,
                                                .sequence = MAX(argument_integer(reader, ARGUMENT_SEQUENCE, -1), -1),
                                                .forward_thread = argument_id(reader, ARGUMENT_FORWARD_THREAD, 0),
                                                .name = event_name(reader),
                                                .types = argument_string(reader, ARGUMENT_TYPES),
                                                .shapes = argument_string(reader, ARGUMENT_SHAPES),
                                                .stack = argument_string(reader, ARGUMENT_STACK),
                                                .modules = argument_string(reader, ARGUMENT_MODULES),
                                                .flops = argument_string(reader, ARGUMENT_FLOPS)});
}

/* Names hold no escapes before their @, so what follows it is the end of a JSON string. */
static string_id name_behind_prefix(struct trace_reader *reader)
{
    struct text_span name = reader->event.members[EVENT_NAME];
    const char *at = span_length(name) ? memchr(name.at, '@', span_length(name)) : NULL;
    if (!at)
        return NO_STRING;
    struct byte_entry *entry = byte_map_at(&reader->texts, at, (size_t)(name.end - at));
    if (entry->value == KEY_ABSENT) {
        struct text_span text = json_text(&reader->scratch, name);
        const char *mark = memchr(text.at, '@', span_length(text));
        entry->value =
            mark ? strings_add(reader->profile->strings, mark + 1, (size_t)(text.end - mark - 1)) : NO_STRING;
    }
    return entry->value;
}

static void add_queue_marks(struct trace_reader *reader, enum queue_category start, enum queue_category end)
{
    struct queue_mark_row mark = {reader->start,
                                  argument_integer(reader, ARGUMENT_CORRELATION, -1),
                                  event_pid(reader),
                                  reader->thread,
                                  name_behind_prefix(reader),
                                  (uint8_t)start};
    queue_mark_add(reader->profile->queue_mark, mark);
    mark.time = reader->end;
    mark.category = (uint8_t)end;
    queue_mark_add(reader->profile->queue_mark, mark);
}

/* The prefix of a call's name is its level. */
static struct api_row describe_api(struct profile *profile, string_id label, string_id mode, string_id id,
                                   string_id item)
{
    const char *text = text_of(profile, label), *at = strchr(text, '@');
    const char *prefix = text_of(profile, strings_add(profile->strings, text, at ? (size_t)(at - text) : 0));
    uint32_t level = text_equal(prefix, "Hccl") ? LEVEL_HCCL : enumerator_value(API_LEVEL_PREFIXES, prefix, 0);
    struct api_row api = {.level = level,
                          .level_name = intern(profile, level ? enumerator_name(API_LEVELS, level) : prefix),
                          .name = at ? intern(profile, at + 1) : label,
                          .label = label,
                          .mode = mode,
                          .id = id,
                          .item = item};
    api.roles = api_roles(profile, &api);
    return api;
}

static void add_call(struct trace_reader *reader)
{
    struct profile *profile = reader->profile;
    string_id key[] = {event_name(reader), argument_string(reader, ARGUMENT_MODE),
                       argument_string(reader, ARGUMENT_API), argument_string(reader, ARGUMENT_ITEM)};
    struct byte_entry *api = byte_map_at(&reader->apis, key, sizeof key);
    if (api->value == KEY_ABSENT)
        api->value = api_add(profile->api, describe_api(profile, key[0], key[1], key[2], key[3]));
    call_add(profile->call, (struct call_row){reader->start, reader->end, reader->thread, api->value,
                                              argument_id(reader, ARGUMENT_CONNECTION, NO_ID), .in_session = true});
}

static void add_marker(struct trace_reader *reader)
{
    struct profile *profile = reader->profile;
    const char *event = text_of(profile, argument_string(reader, ARGUMENT_MARKER_EVENT));
    marker_add(profile->marker, (struct marker_row){.start = reader->start,
                                                    .end = reader->end,
                                                    .pid = event_pid(reader),
                                                    .thread = reader->thread,
                                                    .event = enumerator_value(MSTX_EVENT_TYPES, event, 0),
                                                    .message = event_name(reader),
                                                    .domain = argument_string(reader, ARGUMENT_DOMAIN),
                                                    .connection = marker_connection(profile->marker->count)});
}

bool take_host_span(struct trace_reader *reader)
{
    struct profile *profile = reader->profile;
    struct text_span category = reader->event.members[EVENT_CATEGORY];
    if (span_is(category, "\"python_function\""))
        frame_add(profile->frame, (struct frame_row){reader->start, reader->end, event_pid(reader), reader->thread,
                                                     event_name(reader), argument_id(reader, ARGUMENT_FRAME, 0),
                                                     argument_id(reader, ARGUMENT_PARENT_FRAME, 0),
                                                     argument_integer(reader, ARGUMENT_MODULE, NO_INTEGER)});
    else if (span_is(category, "\"cpu_op\""))
        add_operator(reader);
    else if (span_is(category, "\"enqueue\""))
        add_queue_marks(reader, ENQUEUE_START, ENQUEUE_END);
    else if (span_is(category, "\"dequeue\""))
        add_queue_marks(reader, DEQUEUE_START, DEQUEUE_END);
    else if (span_is(category, "\"GC\""))
        gc_pause_add(profile->gc_pause, (struct gc_pause_row){reader->start, reader->end, reader->thread});
    else if (has_argument(reader, ARGUMENT_MODE) || has_argument(reader, ARGUMENT_ITEM))
        add_call(reader);
    else if (has_argument(reader, ARGUMENT_MARKER_EVENT))
        add_marker(reader);
    else
        return false;
    return true;
}

/* At Level0 the calls that launch are left out, but their arrows still say when and on which thread they began. */
static void add_calls_of_arrows(struct trace_reader *reader)
{
    struct profile *profile = reader->profile;
    const struct call_table *calls = profile->call;
    struct key_map begun = {.memory = profile->memory};
    for (row_id call = 0; reader->arrow_starts.count && call < calls->count; call++)
        *key_map_at(&begun, moment_of(calls->thread[call], calls->start[call])) = call;
    row_id api = NO_ROW;
    for (size_t i = 0; i < reader->arrow_starts.count; i++) {
        const struct arrow_end *start = &reader->arrow_starts.items[i];
        row_id *call = key_map_at(&begun, moment_of(start->thread, start->time));
        if (*call != NO_ROW)
            continue;
        if (api == NO_ROW) {
            string_id launch = intern(profile, "launch");
            api =
                api_add(profile->api, describe_api(profile, intern(profile, "Node@launch"), launch, launch, NO_STRING));
            profile->api->roles[api] |= API_EVENT;
        }
        *call = call_add(profile->call,
                         (struct call_row){start->time, start->time, start->thread, api, NO_ID, .in_session = true});
    }
    key_map_free(&begun);
}

static void order_frames(struct profile *profile)
{
    struct frame_table *frames = profile->frame;
    row_id *order = rows_by_integer(profile->memory, frames->end, frames->count);
    sort_rows_by_id(profile->memory, order, frames->count, frames->thread);
    table_select(&frames->any, order, frames->count);
    memory_free(profile->memory, order);
}

void finish_host_side(struct trace_reader *reader)
{
    struct profile *profile = reader->profile;
    for (size_t i = 0; i < reader->plain_count; i++) {
        const struct plain_span *span = &reader->plain_spans[i];
        if (reader->processes[span->process].role == PROCESS_FRAMEWORK)
            op_add(profile->op, (struct op_row){span->start, span->end, span->pid, span->thread, .sequence = -1,
                                                .name = span->name});
    }
    add_calls_of_arrows(reader);
    order_ops(profile);
    order_calls(profile);
    order_frames(profile);
    table_sort(&profile->queue_mark->any, profile->queue_mark->time);
    table_sort(&profile->marker->any, profile->marker->start);
}
