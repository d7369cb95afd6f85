/* mspti.bin: activity records, whose offsets schemas/capture_mspti.h and mspti's manual give. */
#include "analyse/input/collected/decoders.h"
#include "analyse/model/sort.h"
#include "schemas/capture_mspti.h"

/* Before its first clock anchor, mspti gives raw ticks instead of times. They are far below this. */
#define EARLIEST_TIME INT64_C(1000000000000000000)
#define MARK_STARTS (2 | 16)
#define MARK_ENDS (4 | 32)

struct source {
    struct profile *profile;
    struct collected_reader reader;
    struct string_cache strings;
    struct record fields;
    string_id texts[MSPTI_MAX_TEXTS];
};

static string_id name_of(struct source *source, const char *text)
{
    return cache_span(&source->strings, span_of(text));
}

static bool is_usable(struct source *source, int64_t start, int64_t end)
{
    if (start >= EARLIEST_TIME && end >= EARLIEST_TIME)
        return collected_fields_fit(&source->reader, is_time(end) && start <= end);
    reader_skip(&source->reader.records);
    problems_raise(source->profile->problem_log, start && end ? PROBLEM_unanchored_record : PROBLEM_unfinished_task, 1,
                   source->reader.stream.slices->path);
    return false;
}

static void read_activity(struct source *source, enum mspti_kind kind)
{
    struct record fields = source->fields;
    const string_id *texts = source->texts;
    struct activity_row row = {.start = record_i64(fields, 4),
                               .end = record_i64(fields, 12),
                               .kind = kind,
                               .device = record_u32(fields, 20),
                               .stream = record_u32(fields, 24),
                               .correlation = record_i64(fields, 28),
                               .name = texts[0],
                               .data_type = HCCL_NOT_AVAILABLE,
                               .elements = -1};
    if (mspti_kind_is_api(kind)) {
        row.thread = row.stream;
        row.device = row.stream = 0;
    } else if (kind == MSPTI_KERNEL) {
        row.type = texts[0];
        row.name = texts[1];
    } else if (kind == MSPTI_HCCL) {
        row.correlation = 0;
        row.group = texts[1];
    } else {
        row = (struct activity_row){record_i64(fields, 24),
                                    record_i64(fields, 32),
                                    kind,
                                    record_u32(fields, 16),
                                    record_u32(fields, 20),
                                    .correlation = record_i64(fields, 64),
                                    .name = texts[1],
                                    .type = texts[0],
                                    .group = texts[2],
                                    .data_type = record_u32(fields, 4),
                                    .elements = record_i64(fields, 8)};
    }
    if (collected_fields_fit(&source->reader, row.device <= 0xFFF) && is_usable(source, row.start, row.end))
        activity_add(source->profile->activity, row);
}

static void read_mark(struct source *source)
{
    struct record fields = source->fields;
    uint32_t flag = record_u32(fields, 4);
    struct activity_mark_row row = {record_i64(fields, 12),    record_i64(fields, 20),  record_u32(fields, 8) == 1,
                                    (flag & MARK_STARTS) != 0, (flag & MARK_ENDS) != 0, record_u32(fields, 28),
                                    record_u32(fields, 32),    source->texts[0],        source->texts[1]};
    if (collected_fields_fit(&source->reader, !row.is_on_device || row.owner <= 0xFFF) &&
        is_usable(source, row.time, row.time))
        activity_mark_add(source->profile->activity_mark, row);
}

static void read_memory_call(struct source *source, enum mspti_kind kind)
{
    static const char *const COPIES[] = {"Memcpy", "Memcpy H2H", "Memcpy H2D", "Memcpy D2H", "Memcpy D2D"};
    struct record fields = source->fields;
    uint32_t variety = record_u32(fields, 4);
    struct memory_call_row row;
    if (kind == MSPTI_MEMORY)
        row = (struct memory_call_row){
            record_i64(fields, 20), record_i64(fields, 28), name_of(source, variety ? "Free" : "Malloc"),
            record_u32(fields, 56), record_u32(fields, 60), record_i64(fields, 36),
            record_i64(fields, 44), variety != 0,           false};
    else
        row = (struct memory_call_row){
            record_i64(fields, 16),
            record_i64(fields, 24),
            name_of(source, kind == MSPTI_MEMSET ? "Memset" : COPIES[variety < COUNT_OF(COPIES) ? variety : 0]),
            record_u32(fields, 32),
            record_u32(fields, 36),
            NO_INTEGER,
            record_i64(fields, 8),
            false,
            record_u8(fields, 48) != 0};
    if (collected_fields_fit(&source->reader, !((uint64_t)row.bytes >> 48)) && is_usable(source, row.start, row.end))
        memory_call_add(source->profile->memory_call, row);
}

static void read_record(struct source *source)
{
    struct collected_reader *reader = &source->reader;
    uint32_t kind = record_u32(reader->body, 0);
    const struct mspti_layout *layout = reader->type == CAPTURE_RECORD_MSPTI ? mspti_layout_of(kind) : NULL;
    if (!layout) {
        reader_skip(&reader->records);
        return;
    }
    source->fields = take_bytes(reader, layout->size);
    for (size_t i = 0; i < layout->text_count; i++)
        source->texts[i] = cache_span(&source->strings, take_text(reader));
    if (!collected_fields_fit(reader, true))
        return;
    if (kind == MSPTI_MARKER)
        read_mark(source);
    else if (kind == MSPTI_MEMORY || kind == MSPTI_MEMSET || kind == MSPTI_MEMCPY)
        read_memory_call(source, kind);
    else if (kind == MSPTI_EXTERNAL_CORRELATION)
        external_id_add(source->profile->external_id,
                        (struct external_id_row){record_i64(source->fields, 16), record_u32(source->fields, 4),
                                                 record_i64(source->fields, 8)});
    else
        read_activity(source, kind);
}

/* Equal spans also end up side by side, the lower kind first. */
static uint64_t longer_first(const void *context, row_id row)
{
    const struct activity_table *rows = context;
    return ~MIN((uint64_t)(rows->end[row] - rows->start[row]), UINT64_MAX >> 4) << 4 | rows->kind[row];
}

void decode_mspti(const struct capture *capture, struct profile *profile)
{
    struct source source = {
        profile, {.capture = capture, .kind = KIND_MSPTI}, .strings = string_cache_for(profile->strings)};
    while (collected_next(&source.reader))
        read_record(&source);
    string_cache_free(&source.strings);

    struct activity_table *rows = profile->activity;
    row_id *order = rows_by_integer(profile->memory, rows->start, rows->count);
    sort_ties(profile->memory, order, rows->count, rows->start, longer_first, rows);
    table_select(&rows->any, order, rows->count);
    memory_free(profile->memory, order);
    table_sort(&profile->activity_mark->any, profile->activity_mark->time);
    table_sort(&profile->memory_call->any, profile->memory_call->start);
}
