#include "export/json/requests_json.h"

#include "analyse/base/json.h"
#define NS_IN_MS 1e6
#define SLOWEST_LISTED 5
#define DRAINED_FROM (256 * KIB)

static json_t *real_or_null(double value)
{
    return isfinite(value) ? json_real(round_to(value, 6)) : json_null();
}

static json_t *count_or_null(int64_t value)
{
    return value == NO_INTEGER ? json_null() : json_integer(value);
}

static json_t *describe_classes(const struct batch_summary_table *classes)
{
    json_t *list = json_array();
    for (row_id row = 0; row < classes->count; row++)
        json_array_append_new(
            list,
            json_pack("{ss? sI so sI so so}", "class", enumerator_name(BATCH_CLASSES, classes->class[row]), "batches",
                      (json_int_t)classes->batches[row], "mean_requests", real_or_null(classes->mean_requests[row]),
                      "most_requests", (json_int_t)classes->most_requests[row], "mean_tokens",
                      real_or_null(classes->mean_tokens[row]), "mean_ms", real_or_null(classes->mean_ms[row])));
    return list;
}

json_t *describe_server(const struct profile *profile)
{
    const struct server_table *server = profile->server;
    const struct latency_table *times = profile->latency;
    double seconds = (double)*server->duration / 1e9;
    json_t *result =
        json_pack("{sI sI sI so sI sI so so sI so so}", "requests", (json_int_t)*server->requests, "whole_requests",
                  (json_int_t)*server->whole_requests, "batches", (json_int_t)*server->batches, "duration_ms",
                  real_or_null(1e3 * seconds), "prompt_tokens", (json_int_t)*server->prompt_tokens, "output_tokens",
                  (json_int_t)*server->output_tokens, "prompt_tokens_per_s",
                  real_or_null((double)*server->prompt_tokens / seconds), "output_tokens_per_s",
                  real_or_null((double)*server->output_tokens / seconds), "preemptions",
                  (json_int_t)*server->preemptions, "mean_kv_cache_usage", real_or_null(*server->mean_cache_usage),
                  "peak_kv_cache_usage", real_or_null(*server->peak_cache_usage));
    static const char *const KEYS[LATENCY_KIND_COUNT] = {"queue_ms", "ttft_ms", "tpot_ms", "total_ms"};
    for (row_id row = 0; row < MIN(times->count, LATENCY_KIND_COUNT); row++)
        json_object_set_new(result, KEYS[row],
                            json_pack("{sI so so so so so}", "requests", (json_int_t)times->requests[row], "mean",
                                      real_or_null(times->mean_ms[row]), "p50", real_or_null(times->p50_ms[row]), "p90",
                                      real_or_null(times->p90_ms[row]), "p99", real_or_null(times->p99_ms[row]), "max",
                                      real_or_null(times->max_ms[row])));
    json_object_set_new(result, "classes", describe_classes(profile->batch_summary));
    return result;
}

static void add_device_means(json_t *classes, const struct profile *profile, const struct explanation *explanation)
{
    const struct served_batch_table *batches = profile->served_batch;
    double sums[BATCH_MIXED + 1] = {0}, counts[BATCH_MIXED + 1] = {0};
    for (row_id batch = 0; batch < batches->count; batch++) {
        if (!batches->is_selected[batch] || explanation->device_times[batch] == NO_INTEGER)
            continue;
        sums[batches->class[batch]] += (double)explanation->device_times[batch] / NS_IN_MS;
        counts[batches->class[batch]]++;
    }
    for (row_id row = 0; row < profile->batch_summary->count; row++) {
        uint8_t class = profile->batch_summary->class[row];
        json_object_set_new(json_array_get(classes, row), "mean_device_ms", real_or_null(sums[class] / counts[class]));
    }
}

static json_t *describe_parts(const double *sums, double count)
{
    json_t *parts = json_object();
    double total = 0;
    for (unsigned part = 0; part < REQUEST_PART_COUNT; part++) {
        json_object_set_new(parts, REQUEST_PART_KEYS[part], real_or_null(sums[part] / count / NS_IN_MS));
        total += sums[part];
    }
    json_object_set_new(parts, "total_ms", real_or_null(total / count / NS_IN_MS));
    return parts;
}

static json_t *describe_slow_request(const struct profile *profile, const struct request_parts *parts, row_id request)
{
    const struct served_request_table *requests = profile->served_request;
    json_t *entry = json_pack("{ss so so}", "id", text_of(profile, requests->id[request]), "prompt_tokens",
                              count_or_null(requests->prompt_tokens[request]), "output_tokens",
                              count_or_null(requests->output_tokens[request]));
    double times[REQUEST_PART_COUNT];
    for (unsigned part = 0; part < REQUEST_PART_COUNT; part++)
        times[part] = (double)parts->of[part];
    json_absorb(entry, describe_parts(times, 1));
    return entry;
}

void add_explanation(json_t *server, const struct profile *profile, const struct explanation *explanation)
{
    const struct served_request_table *requests = profile->served_request;
    row_id slowest[SLOWEST_LISTED + 1];
    size_t listed = 0, explained = 0;
    double sums[REQUEST_PART_COUNT] = {0};
    for (row_id request = 0; request < requests->count; request++) {
        if (!requests->is_selected[request] || !is_explained(&explanation->parts[request]))
            continue;
        explained++;
        for (unsigned part = 0; part < REQUEST_PART_COUNT; part++)
            sums[part] += (double)explanation->parts[request].of[part];
        size_t place = listed;
        for (; place && requests->total[slowest[place - 1]] < requests->total[request]; place--)
            slowest[place] = slowest[place - 1];
        slowest[place] = request;
        listed = MIN(listed + 1, SLOWEST_LISTED);
    }
    json_t *list = json_array();
    for (size_t i = 0; i < listed; i++)
        json_array_append_new(list, describe_slow_request(profile, &explanation->parts[slowest[i]], slowest[i]));
    add_device_means(json_object_get(server, "classes"), profile, explanation);
    json_absorb(server, json_pack("{sI sI so so}", "device_batches", (json_int_t)explanation->device_batches,
                                  "explained_requests", (json_int_t)explained, "mean_request",
                                  explained ? describe_parts(sums, (double)explained) : json_null(), "slowest", list));
}

void json_list_drain(struct json_list *list, FILE *out)
{
    if (list->text.length)
        fwrite(list->text.bytes, 1, list->text.length, out);
    list->text.length = 0;
}

static struct buffer *begin_item(struct json_list *list, size_t server)
{
    if (list->out && list->text.length >= DRAINED_FROM)
        json_list_drain(list, list->out);
    buffer_add_text(&list->text, list->count++ ? ",\n  {\"server\": " : "\n  {\"server\": ");
    buffer_add_unsigned(&list->text, server);
    return &list->text;
}

static void add_key(struct buffer *out, const char *key)
{
    buffer_add_text(out, ", \"");
    buffer_add_text(out, key);
    buffer_add_text(out, "\": ");
}

static void add_text(struct buffer *out, const char *key, const char *escaped)
{
    add_key(out, key);
    buffer_add_text(out, "\"");
    buffer_add_text(out, escaped);
    buffer_add_text(out, "\"");
}

static void add_count(struct buffer *out, const char *key, int64_t count)
{
    add_key(out, key);
    if (count == NO_INTEGER)
        buffer_add_text(out, "null");
    else
        buffer_add_integer(out, count);
}

/* With six decimals, so ms are exact. The value is not negative. */
static void add_millionths(struct buffer *out, const char *key, int64_t value)
{
    add_count(out, key, value == NO_INTEGER ? value : value / 1000000);
    if (value == NO_INTEGER)
        return;
    buffer_add_text(out, ".");
    buffer_commit(out, put_digits(buffer_room(out, NUMBER_ROOM), eight_digits((uint64_t)value % 1000000) >> 16, 6));
}

static int64_t since_start(const struct profile *profile, int64_t time)
{
    return time == NO_INTEGER ? time : MAX(time - profile->facts->start, 0);
}

void list_requests(struct json_list *list, const struct profile *profile, const struct explanation *explanation,
                   size_t server)
{
    const struct served_request_table *requests = profile->served_request;
    for (row_id row = 0; row < requests->count; row++) {
        if (!requests->is_selected[row])
            continue;
        struct buffer *out = begin_item(list, server);
        const struct request_parts *parts = &explanation->parts[row];
        add_text(out, "id", strings_get(profile->strings, requests->id[row])->text[SPELL_JSON]);
        add_millionths(out, "start_ms", since_start(profile, requests->arrived[row]));
        add_count(out, "prompt_tokens", requests->prompt_tokens[row]);
        add_count(out, "output_tokens", requests->output_tokens[row]);
        add_millionths(out, "queue_ms", requests->queue[row]);
        add_millionths(out, "ttft_ms", requests->ttft[row]);
        add_millionths(out, "tpot_ms", requests->tpot[row]);
        add_millionths(out, "total_ms", requests->total[row]);
        add_count(out, "preemptions", requests->preemptions[row]);
        for (unsigned part = REQUEST_OWN_PREFILL; part < REQUEST_PART_COUNT; part++)
            add_millionths(out, REQUEST_PART_KEYS[part], is_explained(parts) ? parts->of[part] : NO_INTEGER);
        buffer_add_text(out, "}");
    }
}

void list_batches(struct json_list *list, const struct profile *profile, const struct explanation *explanation,
                  size_t server)
{
    const struct served_batch_table *batches = profile->served_batch;
    for (row_id row = 0; row < batches->count; row++) {
        if (!batches->is_selected[row])
            continue;
        struct buffer *out = begin_item(list, server);
        add_count(out, "pid", profile->service_process->pid[batches->process[row]]);
        add_count(out, "step", batches->number[row]);
        add_text(out, "class", enumerator_name(BATCH_CLASSES, batches->class[row]));
        add_count(out, "requests", batches->requests[row]);
        add_count(out, "tokens", batches->tokens[row]);
        add_millionths(out, "start_ms", since_start(profile, batches->start[row]));
        add_millionths(out, "total_ms",
                       batches->end[row] == NO_INTEGER ? NO_INTEGER : batches->end[row] - batches->start[row]);
        add_millionths(out, "device_ms", explanation->device_times[row]);
        add_millionths(out, "kv_cache_usage",
                       batches->cache_usage[row] >= 0 ? llround(1e6 * batches->cache_usage[row]) : NO_INTEGER);
        buffer_add_text(out, "}");
    }
}
