/* events.bin: the spans, events, metrics and steps that the program recorded. */
#include "analyse/base/escape.h"
#include "analyse/input/collected/decoders.h"
#include "analyse/model/sort.h"

struct texts {
    struct string_cache strings;
    struct buffer valid, json;
};

static void add_json_string(struct texts *texts, struct text_span text)
{
    texts->valid.length = 0;
    escape_utf8(&texts->valid, text.at, span_length(text));
    buffer_add_text(&texts->json, "\"");
    escape_json(&texts->json, buffer_text(&texts->valid), texts->valid.length);
    buffer_add_text(&texts->json, "\"");
}

static string_id take_attributes(struct collected_reader *reader, struct texts *texts, unsigned count)
{
    struct buffer *json = &texts->json;
    json->length = 0;
    for (unsigned i = 0; i < count && !reader->overran; i++) {
        unsigned type = record_u8(take_bytes(reader, 1), 0);
        buffer_add_text(json, i ? ", " : "{");
        add_json_string(texts, take_text(reader));
        buffer_add_text(json, ": ");
        if (type == CAPTURE_ATTRIBUTE_TEXT) {
            add_json_string(texts, take_text(reader));
        } else if (type == CAPTURE_ATTRIBUTE_INTEGER) {
            buffer_add_integer(json, take_i64(reader));
        } else {
            double real = take_f64(reader);
            if (isfinite(real))
                buffer_add_double(json, real);
            else
                buffer_add_text(json, "null");
        }
    }
    buffer_add_text(json, "}");
    return count ? string_cache_add(&texts->strings, json->bytes, json->length) : NO_STRING;
}

static string_id series_of(const struct profile *profile, struct texts *texts, const struct annotation_row *row)
{
    texts->json.length = 0;
    const char *parts[] = {text_of(profile, row->domain), "/", text_of(profile, row->name),
                           row->attributes == NO_STRING ? "" : " ", text_of(profile, row->attributes)};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        buffer_add_text(&texts->json, parts[i]);
    return string_cache_add(&texts->strings, texts->json.bytes, texts->json.length);
}

static void read_annotation(struct profile *profile, struct collected_reader *reader, struct texts *texts)
{
    struct annotation_row row = {.kind = reader->type, .is_metric = reader->type >= CAPTURE_RECORD_GAUGE};
    row.start = take_i64(reader);
    row.end = take_i64(reader);
    row.value = take_f64(reader);
    row.thread = take_u32(reader);
    row.level = take_u16(reader);
    unsigned attributes = take_u16(reader);
    row.domain = cache_span(&texts->strings, take_text(reader));
    row.name = cache_span(&texts->strings, take_text(reader));
    row.attributes = take_attributes(reader, texts, attributes);
    if (!collected_fields_fit(reader, is_time(row.start) && is_time(row.end)))
        return;
    row.end = MAX(row.start, row.end); /* the wall clock was set back */
    row.value = row.is_metric && isfinite(row.value) ? row.value : NO_REAL;
    row.series = row.is_metric ? series_of(profile, texts, &row) : NO_STRING;
    annotation_add(profile->annotation, row);
}

static void read_step_mark(struct profile *profile, struct collected_reader *reader)
{
    struct step_mark_row mark = {.time = take_i64(reader)};
    mark.next_step = take_i64(reader);
    mark.thread = take_u32(reader);
    if (collected_fields_fit(reader, is_time(mark.time) && mark.next_step > 0))
        step_mark_add(profile->step_mark, mark);
}

static uint64_t longer_first(const void *context, row_id row)
{
    return ~(uint64_t)((const struct annotation_table *)context)->end[row];
}

static void sum_increments(struct profile *profile)
{
    struct annotation_table *rows = profile->annotation;
    struct key_map latest = {.memory = profile->memory};
    for (row_id row = 0; row < rows->count; row++) {
        if (rows->kind[row] != CAPTURE_RECORD_INCREMENT || isnan(rows->value[row]))
            continue;
        row_id *before = key_map_at(&latest, rows->series[row]);
        rows->value[row] += *before == NO_ROW ? 0 : rows->value[*before];
        rows->value[row] = isfinite(rows->value[row]) ? rows->value[row] : NO_REAL;
        *before = row;
    }
    key_map_free(&latest);
}

void decode_annotations(const struct capture *capture, struct profile *profile)
{
    struct texts texts = {string_cache_for(profile->strings), {.memory = profile->memory}, {.memory = profile->memory}};
    for (struct collected_reader reader = {.capture = capture, .kind = KIND_EVENTS}; collected_next(&reader);) {
        if (reader.type >= CAPTURE_RECORD_SPAN && reader.type <= CAPTURE_RECORD_INCREMENT)
            read_annotation(profile, &reader, &texts);
        else if (reader.type == CAPTURE_RECORD_STEP)
            read_step_mark(profile, &reader);
        else
            reader_skip(&reader.records);
    }
    string_cache_free(&texts.strings);
    buffer_free(&texts.valid);
    buffer_free(&texts.json);

    struct annotation_table *rows = profile->annotation;
    row_id *order = rows_by_integer(profile->memory, rows->start, rows->count);
    sort_ties(profile->memory, order, rows->count, rows->start, longer_first, rows);
    table_select(&rows->any, order, rows->count);
    memory_free(profile->memory, order);
    sum_increments(profile);
    table_sort(&profile->step_mark->any, profile->step_mark->time);
}

/* Each mark ends a step. The time before the first is one only if the capture began with a step. */
void decode_marked_steps(const struct capture *capture, struct profile *profile)
{
    const struct step_mark_table *marks = profile->step_mark;
    for (row_id mark = !capture->collected->starts_with_step; mark < marks->count; mark++) {
        int64_t start = mark ? marks->time[mark - 1] : MIN(profile->facts->start, marks->time[0]);
        string_id label = strings_printf(profile->strings, "%lld", (long long)marks->next_step[mark] - 1);
        host_step_add(profile->host_step, (struct host_step_row){label, start, marks->time[mark], marks->thread[mark],
                                                                 .source = STEP_SOURCE_COLLECTOR});
    }
}
