/* Reads a server's databases into the tables of schemas/tables/raw/service.def, one process after another. */
#include "analyse/base/files.h"
#include "analyse/capture/decoder.h"
#include "analyse/input/service/files.h"
#include "analyse/input/service/open.h"
#include "analyse/input/service/rows.h"
#include "analyse/model/sort.h"

static struct text_span column_text(const struct db_rows *rows, int column)
{
    const char *text = db_text(rows, column);
    return (struct text_span){text, text + sqlite3_column_bytes(rows->statement, column)};
}

/* Of repeated names the last counts. Returns the size of MindIE's KV cache, or NO_INTEGER. */
static int64_t add_process(struct profile *profile, struct key_map *hosts, const char *path)
{
    struct service_name name;
    parse_service_name(path, &name);
    const char *file = path_name(path);
    struct service_process_row row = {strings_add(profile->strings, file, strlen(file) - strlen(".db")),
                                      strings_add(profile->strings, name.host.at, span_length(name.host)),
                                      .pid = name.pid, .dp_rank = NO_INTEGER};
    row.host_number = key_map_number(hosts, row.host);
    int64_t blocks = NO_INTEGER;
    struct db_rows rows = db_rows_open(NULL, path, "Meta", "name value");
    while (db_rows_next(&rows)) {
        uint32_t count = count_in(column_text(&rows, 1));
        if (count != NO_ID && text_equal(db_text(&rows, 0), "dpRankId"))
            row.dp_rank = count;
        else if (count != NO_ID && text_equal(db_text(&rows, 0), "npuBlockNum"))
            blocks = count;
    }
    db_rows_close(&rows);
    service_process_add(profile->service_process, row);
    return blocks;
}

/* In 2025, C++ callers wrote ^ for every quote. */
static struct text_span with_quotes(struct buffer *copy, struct text_span text)
{
    copy->length = 0;
    char *out = buffer_room(copy, span_length(text) + 1);
    for (size_t i = 0; i < span_length(text); i++)
        out[i] = text.at[i] == '^' ? '"' : text.at[i];
    return (struct text_span){out, out + span_length(text)};
}

static struct text_span unquoted(struct text_span value)
{
    return span_length(value) >= 2 && *value.at == '"' ? (struct text_span){value.at + 1, value.end - 1} : value;
}

/* A worker needs only the batches, and of the other processes only their scheduling. */
static bool is_needed(const struct service_reader *reader, const struct row_meaning *meaning)
{
    return meaning && (has_trait(reader->profile, TRAIT_SERVER) ||
                       (meaning->is_of_batch && (!reader->process || meaning->detail <= ROW_BATCH_PROCESSING)));
}

enum row_fate { ROW_USED, ROW_SKIPPED, ROW_UNCLEAR };

static enum row_fate take_row(struct service_reader *reader, const struct db_rows *rows, struct buffer *copy)
{
    struct message *message = &reader->message;
    bool is_of_2025 = *rows->table == 'M';
    if (is_of_2025 && !message_read(message, with_quotes(copy, column_text(rows, SERVICE_TEXT))))
        return ROW_UNCLEAR;
    reader->name = is_of_2025 ? unquoted(message->values[ATTRIBUTE_NAME]) : column_text(rows, SERVICE_NAME);
    const struct row_meaning *meaning = meaning_of_row(
        reader->name, is_of_2025 ? unquoted(message->values[ATTRIBUTE_DOMAIN]) : column_text(rows, SERVICE_DOMAIN));
    if (!is_needed(reader, meaning))
        return ROW_SKIPPED;
    if (!is_of_2025 && !message_read(message, column_text(rows, SERVICE_TEXT)))
        return ROW_UNCLEAR;
    reader->thread = (uint32_t)db_integer(rows, SERVICE_THREAD, 0);
    meaning->take(reader, meaning->detail);
    return ROW_USED;
}

static void read_rows(struct service_reader *reader, const char *path)
{
    struct profile *profile = reader->profile;
    struct buffer copy = {.memory = profile->memory};
    struct db_rows rows = service_rows_open(profile->problem_log, path);
    uint64_t unclear = 0;
    rows.tally.bytes = file_size(path);
    while (db_rows_next(&rows)) {
        reader->start = db_integer(&rows, SERVICE_START, 0);
        reader->end = MAX(db_integer(&rows, SERVICE_END, 0), reader->start);
        if (reader->start <= 0 || reader->end != clamp_time(reader->end)) {
            db_rows_reject(&rows);
            continue;
        }
        enum row_fate fate = take_row(reader, &rows, &copy);
        unclear += fate == ROW_UNCLEAR;
        rows.tally.used -= fate != ROW_USED;
        rows.tally.skipped += fate != ROW_USED;
    }
    problems_raise(profile->problem_log, PROBLEM_unclear_service_row, unclear, path);
    db_rows_close(&rows);
    buffer_free(&copy);
}

/* MindIE gives only the free blocks. Without the cache's size, a share would be a guess: the window may be all busy. */
static void complete_usage(struct cache_sample_table *samples, row_id first, int64_t blocks)
{
    for (row_id row = first; blocks > 0 && row < samples->count; row++) {
        if (!isnan(samples->usage[row]) || samples->free[row] > blocks)
            continue;
        samples->total[row] = blocks;
        samples->usage[row] = (double)(blocks - samples->free[row]) / (double)blocks;
    }
}

static void resolve_ids(struct request_ids *ids, struct profile *profile)
{
    struct service_event_table *events = profile->service_event;
    const struct service_schedule_table *schedules = profile->service_schedule;
    struct cache_sample_table *samples = profile->cache_sample;
    for (row_id row = 0; row < events->count; row++)
        events->id[row] = request_ids_resolve(ids, profile, events->process[row], events->id[row]);
    for (row_id row = 0; row < schedules->count; row++) {
        row_id *entry_ids = profile->service_entry->id + schedules->first_entry[row];
        for (uint32_t i = 0; i < schedules->entries[row]; i++)
            entry_ids[i] = request_ids_resolve(ids, profile, schedules->process[row], entry_ids[i]);
    }
    for (row_id row = 0; row < samples->count; row++)
        if (samples->id[row] != NO_ROW)
            samples->id[row] = request_ids_resolve(ids, profile, samples->process[row], samples->id[row]);
}

static void sort_by_process_and_time(struct table *table, const row_id *process, const int64_t *time)
{
    row_id *rows = rows_by_integer(table->memory, time, table->count);
    sort_rows_by_id(table->memory, rows, table->count, process);
    table_select(table, rows, table->count);
    memory_free(table->memory, rows);
}

void decode_service(const struct capture *capture, struct profile *profile)
{
    struct memory *memory = profile->memory;
    struct service_reader reader = {profile, request_ids_empty(memory), string_cache_for(profile->strings),
                                    .scratch = {.memory = memory}, .message = {.memory = memory}};
    struct key_map hosts = {.memory = memory};
    for (const struct raw_slice *file; (file = capture_file(capture, KIND_SERVICE_DB, reader.process));
         reader.process++) {
        int64_t blocks = add_process(profile, &hosts, file->path);
        row_id first_sample = profile->cache_sample->count;
        read_rows(&reader, file->path);
        complete_usage(profile->cache_sample, first_sample, blocks);
    }
    resolve_ids(&reader.ids, profile);
    key_map_free(&hosts);
    message_free(&reader.message);
    buffer_free(&reader.scratch);
    string_cache_free(&reader.names);
    request_ids_free(&reader.ids);
    table_sort(&profile->service_event->any, profile->service_event->time);
    sort_by_process_and_time(&profile->service_schedule->any, profile->service_schedule->process,
                             profile->service_schedule->start);
    sort_by_process_and_time(&profile->service_span->any, profile->service_span->process, profile->service_span->start);
    sort_by_process_and_time(&profile->cache_sample->any, profile->cache_sample->process, profile->cache_sample->time);
}
