#include "analyse/input/kineto/gpu_events.h"

#include "analyse/capture/decoder.h"
#include "schemas/enumerations.h"

struct gpu_reader gpu_reader_for(struct profile *profile)
{
    return (struct gpu_reader){
        profile, string_cache_for(profile->strings), {.memory = profile->memory}, {.memory = profile->memory}};
}

static string_id text_value(struct gpu_reader *reader, struct text_span value)
{
    return span_length(value) ? cache_span(&reader->strings, json_text(&reader->text, value)) : NO_STRING;
}

/* [32, 1, 2] gives 32,1,2, however the trace is laid out. */
static string_id dimensions_value(struct gpu_reader *reader, struct text_span list)
{
    reader->text.length = 0;
    for (struct text_span inside = json_inside(list), item; json_next(&inside, &item);) {
        buffer_add_text(&reader->text, reader->text.length ? "," : "");
        buffer_add_integer(&reader->text, json_fixed_point(item, 0, 0));
    }
    return reader->text.length ? string_cache_add(&reader->strings, reader->text.bytes, reader->text.length)
                               : NO_STRING;
}

/* The oldest releases call a stream's track "stream 7". */
static uint32_t track_of(const struct json_event *event)
{
    struct text_span track = event->members[EVENT_THREAD];
    if (span_starts_with(track, "\"stream ") && span_length(track) > strlen("\"stream "))
        track = (struct text_span){track.at + strlen("\"stream "), track.end - 1};
    return (uint32_t)json_fixed_point(track, 0, 0);
}

static uint64_t place_of(const struct json_event *event, int64_t time)
{
    uint32_t pid = (uint32_t)json_fixed_point(event->members[EVENT_PID], 0, 0);
    return hash_mix(key_of_pair(pid, track_of(event)), (uint64_t)time);
}

void read_launch_arrow(struct gpu_reader *reader, const struct json_event *event, int64_t time)
{
    *key_map_at(&reader->arrows, place_of(event, time)) = (uint32_t)json_fixed_point(event->members[EVENT_ID], 0, 0);
}

static uint32_t data_type_of(const char *torch_name)
{
    static const char *const NAMES[][2] = {
        {"Float", "FP32"}, {"Half", "FP16"},  {"BFloat16", "BFP16"},        {"Double", "FP64"},
        {"Long", "INT64"}, {"Int", "INT32"},  {"Short", "INT16"},           {"Char", "INT8"},
        {"Byte", "UINT8"}, {"Bool", "UINT8"}, {"Float8_e4m3fn", "FP8E4M3"}, {"Float8_e5m2", "FP8E5M2"}};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        for (const struct enumerator *type = HCCL_DATA_TYPES; text_equal(torch_name, NAMES[i][0]) && type->name; type++)
            if (text_equal(type->name, NAMES[i][1]))
                return (uint32_t)type->value;
    return HCCL_NOT_AVAILABLE;
}

row_id read_collective_note(struct gpu_reader *reader, const struct json_event *event, int64_t start)
{
    enum { NAME, GROUP, GROUP_ID, SIZE, TYPE, IN, OUT, COUNT };
    static const struct text_span KEYS[] = {JSON_KEY("Collective name"),
                                            JSON_KEY("Process Group Name"),
                                            JSON_KEY("Process Group ID"),
                                            JSON_KEY("Group size"),
                                            JSON_KEY("dtype"),
                                            JSON_KEY("In msg nelems"),
                                            JSON_KEY("Out msg nelems")};
    struct text_span values[COUNT];
    if (!json_event_arguments(event, KEYS, COUNT, values) || !span_length(values[NAME]))
        return NO_ROW;
    int64_t in = json_fixed_point(values[IN], 0, -1), out = json_fixed_point(values[OUT], 0, -1);
    int64_t size = json_fixed_point(values[SIZE], 0, 0);
    return collective_note_add(
        reader->profile->collective_note,
        (struct collective_note_row){.start = start,
                                     .thread = track_of(event),
                                     .name = text_value(reader, values[NAME]),
                                     .group = text_value(reader, values[span_length(values[GROUP]) ? GROUP : GROUP_ID]),
                                     .rank_count = size > 0 && size <= INT32_MAX ? (uint32_t)size : 0,
                                     .data_type =
                                         data_type_of(text_of(reader->profile, text_value(reader, values[TYPE]))),
                                     .elements = in > 0 && out > 0 ? MIN(in, out) : MAX(MAX(in, out), -1)});
}

bool read_gpu_activity(struct gpu_reader *reader, const struct json_event *event, enum trace_category category,
                       int64_t start, int64_t end)
{
    enum { CORRELATION, STREAM, GRID, BLOCK, BYTES, COUNT };
    static const struct text_span KEYS[] = {JSON_KEY("correlation"), JSON_KEY("stream"), JSON_KEY("grid"),
                                            JSON_KEY("block"), JSON_KEY("bytes")};
    struct text_span values[COUNT];
    if (!json_event_arguments(event, KEYS, COUNT, values))
        return false;
    struct gpu_activity_row row = {.start = start,
                                   .end = end,
                                   .kind = (uint8_t)category,
                                   .lane = track_of(event),
                                   .correlation = json_fixed_point(values[CORRELATION], 0, 0),
                                   .place = (int64_t)place_of(event, start),
                                   .name = text_value(reader, event->members[EVENT_NAME]),
                                   .bytes = NO_INTEGER,
                                   .note = NO_ROW};
    if (is_gpu_work(category)) {
        if ((row.device = gpu_of(event)) == UINT32_MAX)
            return false;
        int64_t bytes = json_fixed_point(values[BYTES], 0, -1);
        row.lane = (uint32_t)json_fixed_point(values[STREAM], 0, row.lane);
        row.bytes = bytes < 0 ? NO_INTEGER : bytes;
        row.grid_size = dimensions_value(reader, values[GRID]);
        row.block_size = dimensions_value(reader, values[BLOCK]);
        row.note = read_collective_note(reader, event, start);
    }
    gpu_activity_add(reader->profile->gpu_activity, row);
    return true;
}

void gpu_reader_finish(struct gpu_reader *reader)
{
    struct gpu_activity_table *rows = reader->profile->gpu_activity;
    for (row_id row = 0; row < rows->count; row++) {
        uint32_t id = rows->correlation[row] ? KEY_ABSENT : key_map_get(&reader->arrows, (uint64_t)rows->place[row]);
        if (id != KEY_ABSENT)
            rows->correlation[row] = id;
    }
    string_cache_free(&reader->strings);
    buffer_free(&reader->text);
    key_map_free(&reader->arrows);
}
