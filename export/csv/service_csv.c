#include "export/csv/service_csv.h"

#include "analyse/base/escape.h"
#include "analyse/model/sort.h"

#include <time.h>

#define ROWS_A_CHUNK 2048
#define SECOND ((int64_t)1000000000)
/* The vendor's dates are those of Asia/Shanghai, wherever the server is. */
#define SHANGHAI (8 * 3600)

/* Each function adds a cell and a comma. */
struct line {
    const struct profile *profile;
    struct buffer *out;
    struct buffer scratch;
    int64_t second; /* of the latest date */
    char date[32];
};

static void end_cell(struct line *line, const char *end)
{
    buffer_commit(line->out, end);
    buffer_add(line->out, ",", 1);
}

static char *room(struct line *line)
{
    return buffer_room(line->out, NUMBER_ROOM + sizeof line->date);
}

static void add_word(struct line *line, const char *word)
{
    buffer_add_text(line->out, word);
    buffer_add(line->out, ",", 1);
}

static void add_text(struct line *line, string_id text)
{
    add_word(line, strings_get(line->profile->strings, text)->text[SPELL_CSV]);
}

static void add_count(struct line *line, int64_t count)
{
    end_cell(line, count == NO_INTEGER ? room(line) : put_integer(room(line), count));
}

static void add_share(struct line *line, double share)
{
    end_cell(line, isnan(share) ? room(line) : put_double(room(line), round_to(share, 6)));
}

static void add_ms(struct line *line, int64_t ns)
{
    end_cell(line,
             ns == NO_INTEGER ? room(line) : put_short_thousandths(room(line), (ns + (ns < 0 ? -500 : 500)) / 1000));
}

static void add_date(struct line *line, int64_t time, bool with_us)
{
    if (time == NO_INTEGER) {
        add_word(line, "");
        return;
    }
    if (!*line->date || time / SECOND != line->second) {
        line->second = time / SECOND;
        strftime(line->date, sizeof line->date, "%Y-%m-%d %H:%M:%S",
                 gmtime_r(&(time_t){line->second + SHANGHAI}, &(struct tm){0}));
    }
    char *end = stpcpy(room(line), line->date);
    *end = ':';
    end_cell(line, with_us ? put_digits(end + 1, eight_digits((uint64_t)(time % SECOND / 1000)) >> 16, 6) : end);
}

struct sheet {
    const struct profile *profile;
    const char *headings;
    struct sort_item *rows; /* the key is the row's time */
    size_t count;
    void (*add_row)(struct line *line, const struct sheet *sheet, row_id row);
    const void *context;
};

static void format_chunk(void *context, size_t chunk, struct buffer *out)
{
    const struct sheet *sheet = context;
    struct line line = {sheet->profile, out, .scratch = {.memory = out->memory}};
    for (size_t i = chunk * ROWS_A_CHUNK; i < MIN((chunk + 1) * ROWS_A_CHUNK, sheet->count); i++) {
        sheet->add_row(&line, sheet, sheet->rows[i].row);
        out->bytes[out->length - 1] = '\n';
    }
    buffer_free(&line.scratch);
}

static struct sheet sheet_for(const struct profile *profile, size_t most_rows, const char *headings,
                              void (*add_row)(struct line *, const struct sheet *, row_id))
{
    return (struct sheet){profile, headings, ALLOCATE(profile->memory, struct sort_item, most_rows), 0, add_row, NULL};
}

static void choose_row(struct sheet *sheet, bool is_chosen, int64_t time, row_id row)
{
    if (is_chosen)
        sheet->rows[sheet->count++] = (struct sort_item){(uint64_t)time, row};
}

/* Also frees its rows. */
static bool write_sheet(struct sheet *sheet, struct sink *sink, struct error *error)
{
    const struct profile *profile = sheet->profile;
    sort_items(profile->memory, sheet->rows, sheet->count);
    bool written = !sheet->count ||
                   (sink_write(sink, sheet->headings, strlen(sheet->headings), error) &&
                    sink_write_chunks(sink, profile->worker, profile->memory,
                                      (sheet->count + ROWS_A_CHUNK - 1) / ROWS_A_CHUNK, format_chunk, sheet, error));
    memory_free(profile->memory, sheet->rows);
    return written;
}

static void add_request(struct line *line, const struct sheet *sheet, row_id row)
{
    const struct served_request_table *requests = sheet->profile->served_request;
    add_text(line, requests->id[row]);
    add_date(line, requests->arrived[row], true);
    add_count(line, requests->prompt_tokens[row]);
    add_count(line, requests->output_tokens[row]);
    add_ms(line, requests->total[row]);
    add_ms(line, requests->queue[row]);
    add_ms(line, requests->ttft[row]);
    if (isnan(requests->cache_hit[row]))
        add_word(line, "N/A");
    else
        add_share(line, requests->cache_hit[row]);
    add_ms(line, requests->arrived[row]);
    add_ms(line, requests->tpot[row]);
    add_count(line, requests->preemptions[row]);
}

bool write_request_csv(const struct profile *profile, struct sink *sink, struct error *error)
{
    const struct served_request_table *requests = profile->served_request;
    struct sheet sheet = sheet_for(profile, requests->count,
                                   "http_rid,start_datetime,recv_token_size,reply_token_size,execution_time(ms),"
                                   "queue_wait_time(ms),first_token_latency(ms),cache_hit_rate,start_time(ms),"
                                   "time_per_output_token(ms),preemptions\n",
                                   add_request);
    for (row_id row = 0; row < requests->count; row++)
        choose_row(&sheet, requests->is_selected[row], requests->seen[row], row);
    return write_sheet(&sheet, sink, error);
}

static void add_member(struct buffer *list, const char *key, uint32_t value)
{
    if (value == NO_ID)
        return;
    buffer_add_text(list, key);
    buffer_add_unsigned(list, value);
}

/* As Python prints it. */
static void add_entries(struct line *line, row_id schedule, bool only_ids)
{
    const struct profile *profile = line->profile;
    const struct service_entry_table *entries = profile->service_entry;
    struct buffer *list = &line->scratch;
    row_id first = profile->service_schedule->first_entry[schedule];
    list->length = 0;
    for (row_id entry = first; entry < first + profile->service_schedule->entries[schedule]; entry++) {
        const struct string *id = strings_get(profile->strings, profile->service_id->text[entries->id[entry]]);
        buffer_add_text(list, entry == first ? "[{'rid': '" : ", {'rid': '");
        for (const char *at = id->text[SPELL_JSON]; *at; at += strcspn(at, "'")) {
            buffer_add(list, "\\'", *at == '\'' ? 2 : 0);
            at += *at == '\'';
            buffer_add(list, at, strcspn(at, "'"));
        }
        buffer_add_text(list, "'");
        if (!only_ids) {
            add_member(list, ", 'iter': ", entries->iteration[entry]);
            add_member(list, ", 'type': ", entries->phase[entry] ? entries->phase[entry] == BATCH_DECODE : NO_ID);
            add_member(list, ", 'num_scheduled_tokens': ", entries->tokens[entry]);
            add_member(list, ", 'num_prompt_tokens': ", entries->prompt[entry]);
            add_member(list, ", 'num_computed_tokens': ", entries->computed[entry]);
        }
        buffer_add_text(list, "}");
    }
    buffer_add_text(list, "]");
    escape_csv(line->out, list->bytes, list->length);
    add_word(line, "");
}

static void add_batch_type(struct line *line, enum batch_class class)
{
    static const char *const TYPES[] = {"Other", "Prefill", "Decode", "\"Prefill,Decode\""};
    add_word(line, TYPES[class]);
}

static void add_blocks(struct line *line, row_id sample)
{
    const struct cache_sample_table *samples = line->profile->cache_sample;
    if (sample == NO_ROW) {
        add_word(line, ",,,,,");
        return;
    }
    int64_t total = samples->total[sample], free = samples->free[sample], change = samples->allocated[sample];
    add_count(line, total);
    add_count(line, total == NO_INTEGER || free == NO_INTEGER ? NO_INTEGER : total - free);
    add_count(line, free);
    add_count(line, change == NO_INTEGER ? change : MAX(change, 0));
    add_count(line, change == NO_INTEGER ? change : MAX(-change, 0));
    add_share(line, samples->usage[sample]);
}

/* The rows of service_span follow those of served_batch. */
static void add_batch(struct line *line, const struct sheet *sheet, row_id row)
{
    const struct profile *profile = sheet->profile;
    const struct served_batch_table *batches = profile->served_batch;
    const struct service_schedule_table *schedules = profile->service_schedule;
    const struct service_span_table *spans = profile->service_span;
    bool is_span = row >= batches->count;
    row_id span = row - batches->count, batch = is_span ? profile->span_batch->batch[span] : row;
    row_id schedule = batches->schedule[batch], process = is_span ? spans->process[span] : batches->process[batch];
    int64_t start = is_span ? spans->start[span] : schedules->start[schedule];
    int64_t end = is_span ? spans->end[span] : schedules->end[schedule];
    uint8_t name = is_span ? spans->name[span] : schedules->name[schedule];
    add_word(line, enumerator_name(SERVICE_ROW_NAMES, name));
    add_entries(line, schedule, name == ROW_RUNNER_EXEC);
    add_date(line, start, true);
    add_date(line, end, true);
    add_ms(line, end - start);
    add_batch_type(line, batches->class[batch]);
    add_text(line, profile->service_process->name[process]);
    add_count(line, batches->requests[batch]);
    add_blocks(line, is_span ? NO_ROW : batches->cache[batch]);
    add_count(line, batches->prefills[batch]);
    add_count(line, batches->requests[batch] - batches->prefills[batch]);
    add_count(line, batches->prefill_tokens[batch]);
    add_count(line, batches->decode_tokens[batch]);
    add_count(line, batches->tokens[batch]);
    add_count(line, profile->service_process->dp_rank[process]);
    /* The vendor's two columns hold µs, despite their names. */
    end_cell(line, put_short_thousandths(room(line), start));
    end_cell(line, put_short_thousandths(room(line), end));
    add_count(line, batches->number[batch]);
}

static bool is_of_selected_batch(const struct profile *profile, row_id span)
{
    row_id batch = profile->span_batch->batch[span];
    return batch != NO_ROW && profile->served_batch->is_selected[batch];
}

bool write_batch_csv(const struct profile *profile, struct sink *sink, struct error *error)
{
    const struct served_batch_table *batches = profile->served_batch;
    const struct service_span_table *spans = profile->service_span;
    struct sheet sheet = sheet_for(
        profile, (size_t)batches->count + spans->count,
        "name,res_list,start_datetime,end_datetime,during_time(ms),batch_type,prof_id,batch_size,total_blocks,"
        "used_blocks,free_blocks,blocks_allocated,blocks_freed,kvcache_usage_rate,prefill_batch_size,"
        "decode_batch_size,prefill_scheduled_tokens,decode_scheduled_tokens,total_scheduled_tokens,dp_rank,"
        "start_time(ms),end_time(ms),step\n",
        add_batch);
    for (row_id row = 0; row < batches->count; row++)
        choose_row(&sheet, batches->is_selected[row], profile->service_schedule->start[batches->schedule[row]], row);
    for (row_id row = 0; row < spans->count; row++)
        choose_row(&sheet, spans->name[row] < ROW_FORWARD && is_of_selected_batch(profile, row), spans->start[row],
                   batches->count + row);
    return write_sheet(&sheet, sink, error);
}

struct forward_order {
    int64_t *first_of_host;
    row_id *next;       /* for each forward span, its process's next one */
    uint32_t *ordinals; /* from 1 */
};

static void add_forward(struct line *line, const struct sheet *sheet, row_id span)
{
    const struct profile *profile = sheet->profile;
    const struct service_span_table *spans = profile->service_span;
    const struct service_process_table *processes = profile->service_process;
    const struct forward_order *order = sheet->context;
    row_id batch = profile->span_batch->batch[span], process = spans->process[span];
    add_word(line, "forward");
    add_ms(line, spans->start[span] - order->first_of_host[processes->host_number[process]]);
    add_date(line, spans->start[span], true);
    add_date(line, spans->end[span], true);
    add_ms(line, spans->end[span] - spans->start[span]);
    add_ms(line, order->next[span] == NO_ROW ? NO_INTEGER : spans->start[order->next[span]] - spans->end[span]);
    add_count(line, profile->served_batch->requests[batch]);
    add_batch_type(line, profile->served_batch->class[batch]);
    add_count(line, order->ordinals[span]);
    add_count(line, spans->dp_rank[span] == NO_INTEGER ? processes->dp_rank[process] : spans->dp_rank[span]);
    add_text(line, processes->name[process]);
    add_text(line, processes->host[process]);
    add_ms(line, spans->start[span]);
    add_ms(line, spans->end[span]);
    add_count(line, profile->served_batch->number[batch]);
}

bool write_forward_csv(const struct profile *profile, struct sink *sink, struct error *error)
{
    struct memory *memory = profile->memory;
    const struct service_span_table *spans = profile->service_span;
    struct forward_order order = {ALLOCATE(memory, int64_t, profile->service_process->count),
                                  no_rows(memory, spans->count), ALLOCATE(memory, uint32_t, spans->count)};
    struct sheet sheet = sheet_for(profile, spans->count,
                                   "name,relative_start_time(ms),start_datetime,end_datetime,during_time(ms),"
                                   "bubble_time(ms),batch_size,batch_type,forward_iter,dp_rank,prof_id,hostname,"
                                   "start_time(ms),end_time(ms),step\n",
                                   add_forward);
    sheet.context = &order;
    for (row_id span = 0, previous = NO_ROW; span < spans->count; span++) {
        if (spans->name[span] != ROW_FORWARD || profile->span_batch->batch[span] == NO_ROW)
            continue;
        int64_t *first = &order.first_of_host[profile->service_process->host_number[spans->process[span]]];
        *first = *first ? MIN(*first, spans->start[span]) : spans->start[span];
        bool follows = previous != NO_ROW && spans->process[previous] == spans->process[span];
        order.ordinals[span] = follows ? order.ordinals[previous] + 1 : 1;
        if (follows)
            order.next[previous] = span;
        previous = span;
        choose_row(&sheet, is_of_selected_batch(profile, span), spans->start[span], span);
    }
    bool written = write_sheet(&sheet, sink, error);
    memory_free(memory, order.first_of_host);
    memory_free(memory, order.next);
    memory_free(memory, order.ordinals);
    return written;
}

static void add_cache_state(struct line *line, const struct sheet *sheet, row_id row)
{
    add_text(line, sheet->profile->cache_sample->name[row]);
    add_date(line, sheet->profile->cache_sample->time[row], false);
    add_blocks(line, row);
    add_ms(line, sheet->profile->cache_sample->time[row]);
}

static void add_cache_change(struct line *line, const struct sheet *sheet, row_id row)
{
    const struct cache_sample_table *samples = sheet->profile->cache_sample;
    add_text(line, samples->id[row] == NO_ROW ? NO_STRING : sheet->profile->service_id->text[samples->id[row]]);
    add_text(line, samples->name[row]);
    add_date(line, samples->time[row], false);
    add_count(line, samples->free[row]);
    /* Without the cache's size, the vendor takes the most blocks that a Free has left. */
    int64_t most = *(const int64_t *)sheet->context;
    bool is_estimated = isnan(samples->usage[row]) && most > 0 && samples->free[row] <= most;
    add_share(line, is_estimated ? 1 - (double)samples->free[row] / (double)most : samples->usage[row]);
    add_ms(line, samples->time[row]);
}

bool write_kvcache_csv(const struct profile *profile, struct sink *sink, struct error *error)
{
    const struct cache_sample_table *samples = profile->cache_sample;
    struct sheet sheet = sheet_for(profile, samples->count,
                                   "name,start_time,total_blocks,used_blocks,free_blocks,blocks_allocated,blocks_freed,"
                                   "kvcache_usage_rate,timestamp(ms)\n",
                                   add_cache_state);
    string_id allocate = intern(profile, "Allocate"), append = intern(profile, "AppendSlot");
    string_id release = intern(profile, "Free");
    int64_t most_free = 0;
    sheet.context = &most_free;
    for (row_id row = 0; row < samples->count; row++) {
        most_free = samples->name[row] == release ? MAX(most_free, samples->free[row]) : most_free;
        if (samples->name[row] == allocate || samples->name[row] == append) {
            sheet.headings = "rid,name,start_time,device_kvcache_left,kvcache_usage_rate,timestamp(ms)\n";
            sheet.add_row = add_cache_change;
        }
        choose_row(&sheet, keeps_host_time(profile, samples->time[row]), samples->time[row], row);
    }
    return write_sheet(&sheet, sink, error);
}
