#include "analyse/input/service/rows.h"

#include <strings.h>

#define VALUE(attribute) (reader->message.values[ATTRIBUTE_##attribute])
#define HAS(attribute) message_has(&reader->message, ATTRIBUTE_##attribute)
#define MILLIONTHS 6
#define USAGE_DECIMALS 9

/* MindIE's batchType. */
enum { CODE_PREFILL, CODE_DECODE, CODE_EXTEND, CODE_MIXED };

static uint32_t number_of(struct service_reader *reader, struct text_span id)
{
    return request_ids_number(&reader->ids, json_text(&reader->scratch, id));
}

static bool says(struct text_span value, const char *word)
{
    return span_length(value) == strlen(word) + 2 && strncasecmp(value.at + 1, word, strlen(word)) == 0;
}

static bool is_true(struct text_span value)
{
    return span_is(value, "true") || says(value, "true") || json_fixed_point(value, 0, 0) != 0;
}

static void tell_at(struct service_reader *reader, int64_t time, enum request_news news, uint32_t value)
{
    for (size_t i = 0; value != NO_ID && i < reader->message.mention_count; i++)
        service_event_add(reader->profile->service_event,
                          (struct service_event_row){time, value, number_of(reader, reader->message.mentions[i].id),
                                                     reader->process, (uint8_t)news});
}

static void tell(struct service_reader *reader, unsigned news)
{
    tell_at(reader, reader->end, news, 0);
}

static void tell_sizes(struct service_reader *reader)
{
    tell_at(reader, reader->end, NEWS_PROMPT_TOKENS, count_in(VALUE(PROMPT_TOKENS)));
    tell_at(reader, reader->end, NEWS_OUTPUT_TOKENS, count_in(VALUE(OUTPUT_TOKENS)));
}

static void take_intake(struct service_reader *reader, unsigned is_arrival)
{
    for (size_t i = 0; i < reader->message.mention_count; i++)
        request_ids_note_arrival(&reader->ids, json_text(&reader->scratch, reader->message.mentions[i].id));
    if (is_arrival)
        tell_at(reader, reader->start, NEWS_ARRIVED, 0);
    tell_sizes(reader);
}

static void take_end(struct service_reader *reader, unsigned unused)
{
    (void)unused;
    tell(reader, NEWS_FINISHED);
    tell_sizes(reader);
}

/* vLLM writes it at the end, SGLang for each chunk, and MindIE also when it has only handed the request on. */
static void take_reply(struct service_reader *reader, unsigned unused)
{
    if (HAS(STREAM) && is_true(VALUE(STREAM)))
        tell(reader, NEWS_OUTPUT);
    else if (HAS(STREAM) || HAS(PROMPT_TOKENS) || HAS(OUTPUT_TOKENS))
        take_end(reader, unused);
    else
        tell(reader, NEWS_REPLIED);
}

static void take_response(struct service_reader *reader, unsigned unused)
{
    (void)unused;
    tell(reader, NEWS_OUTPUT);
    if (is_true(VALUE(END_FLAG)))
        tell(reader, NEWS_FINISHED);
}

/* vLLM's is an instant, for every step. SGLang's is a span, and rare unless the reply is streamed. */
static void take_detokenising(struct service_reader *reader, unsigned unused)
{
    (void)unused;
    tell(reader, reader->end == reader->start ? NEWS_OUTPUT : NEWS_DETOKENISED);
}

static void take_queue_change(struct service_reader *reader, unsigned enters)
{
    struct text_span queue = HAS(STATUS) ? VALUE(STATUS) : VALUE(QUEUE);
    if (queue.at == queue.end)
        tell(reader, enters ? NEWS_QUEUED : NEWS_LEFT_QUEUE);
    else if (says(queue, "waiting") || says(queue, "swapped") || says(queue, "PrefillBootstrap") ||
             says(queue, "DecodePrealloc"))
        tell(reader, enters ? NEWS_WAITS : NEWS_LEFT_QUEUE);
    else if (!enters && says(queue, "running"))
        tell(reader, NEWS_LEFT_RUNNING);
}

static void take_cache_hit(struct service_reader *reader, unsigned attribute)
{
    int64_t share = json_fixed_point(reader->message.values[attribute], MILLIONTHS, -1);
    tell_at(reader, reader->end, NEWS_CACHE_HIT, share < 0 || share > INT32_MAX ? NO_ID : (uint32_t)share);
}

static void take_link(struct service_reader *reader, unsigned unused)
{
    (void)unused;
    if (!HAS(FROM) || !HAS(TO))
        return;
    uint32_t inner = number_of(reader, VALUE(TO));
    request_ids_link(&reader->ids, reader->process, inner, number_of(reader, VALUE(FROM)));
}

/* A sum, as workers may list the requests in another order. */
static int64_t key_of_mentions(struct service_reader *reader)
{
    uint64_t key = 0;
    for (size_t i = 0; i < reader->message.mention_count; i++) {
        struct text_span id = json_text(&reader->scratch, reader->message.mentions[i].id);
        key += hash_bytes(id.at, span_length(id));
    }
    return (int64_t)(key >> 1);
}

static enum batch_class phase_of(const struct service_reader *reader, const struct mention *mention)
{
    uint32_t code = count_in(VALUE(BATCH_CODE));
    if (mention->type != NO_ID)
        return mention->type ? BATCH_DECODE : BATCH_PREFILL;
    if (code != NO_ID && code != CODE_MIXED)
        return code == CODE_DECODE ? BATCH_DECODE : code <= CODE_EXTEND ? BATCH_PREFILL : BATCH_OTHER;
    if (says(VALUE(BATCH_TYPE), "prefill"))
        return BATCH_PREFILL;
    if (says(VALUE(BATCH_TYPE), "decode"))
        return BATCH_DECODE;
    return mention->iteration == NO_ID ? BATCH_OTHER : mention->iteration ? BATCH_DECODE : BATCH_PREFILL;
}

static void take_schedule(struct service_reader *reader, unsigned name)
{
    const struct message *message = &reader->message;
    struct profile *profile = reader->profile;
    if (!message->mention_count)
        return;
    service_schedule_add(profile->service_schedule,
                         (struct service_schedule_row){reader->start, reader->end, key_of_mentions(reader),
                                                       profile->service_entry->count, (uint32_t)message->mention_count,
                                                       reader->process, (uint8_t)name});
    for (const struct mention *entry = message->mentions; entry < message->mentions + message->mention_count; entry++)
        service_entry_add(profile->service_entry,
                          (struct service_entry_row){number_of(reader, entry->id), entry->iteration, entry->tokens,
                                                     entry->prompt, entry->computed, (uint8_t)phase_of(reader, entry)});
}

static int64_t integer_in(struct text_span value)
{
    uint32_t count = count_in(value);
    return count == NO_ID ? NO_INTEGER : (int64_t)count;
}

static void take_span(struct service_reader *reader, unsigned name)
{
    if (reader->message.mention_count || name == ROW_FORWARD)
        service_span_add(reader->profile->service_span,
                         (struct service_span_row){reader->start, reader->end, key_of_mentions(reader),
                                                   integer_in(VALUE(DP_RANK)), (uint32_t)reader->message.mention_count,
                                                   reader->thread, reader->process, (uint8_t)name});
}

static void take_cache_state(struct service_reader *reader, unsigned unused)
{
    (void)unused;
    int64_t usage = json_fixed_point(VALUE(USAGE), USAGE_DECIMALS, -1);
    struct cache_sample_row row = {reader->start,
                                   integer_in(VALUE(TOTAL_BLOCKS)),
                                   integer_in(HAS(FREE_BLOCKS) ? VALUE(FREE_BLOCKS) : VALUE(DEVICE_BLOCKS)),
                                   json_fixed_point(VALUE(NEW_BLOCKS), 0, NO_INTEGER),
                                   usage < 0 ? NO_REAL : (double)usage / 1e9,
                                   string_cache_add(&reader->names, reader->name.at, span_length(reader->name)),
                                   reader->message.mention_count == 1 ? number_of(reader, reader->message.mentions->id)
                                                                      : NO_ROW,
                                   reader->process};
    row.usage /= row.usage > 1 ? 100 : 1;
    if (usage < 0 && row.total > 0 && row.free != NO_INTEGER)
        row.usage = (double)(row.total - row.free) / (double)row.total;
    if (row.free != NO_INTEGER || !isnan(row.usage))
        cache_sample_add(reader->profile->cache_sample, row);
}

static const struct row_meaning MEANINGS[] = {
    {"batchFrameworkProcessing", take_schedule, ROW_BATCH_PROCESSING, true},
    {"BatchSchedule", take_schedule, ROW_BATCH_SCHEDULE, true},
    {"Execute", take_span, ROW_HAND_OVER, true},
    {"modelExec", take_span, ROW_MODEL_EXEC, true},
    {"modelRunnerExec", take_span, ROW_RUNNER_EXEC, true},
    {"forward", take_span, ROW_FORWARD, true},
    {"postprocess", take_span, ROW_POSTPROCESS, true},
    {"httpReq", take_intake, true, false},
    {"tokenize", take_intake, false, false},
    {"encode", take_intake, false, false},
    {"Enqueue", take_queue_change, true, false},
    {"Dequeue", take_queue_change, false, false},
    {"detokenize", take_detokenising, 0, false},
    {"decode", tell, NEWS_DETOKENISED, false},
    {"outputSync", tell, NEWS_OUTPUT, false},
    {"sendResponse", take_response, 0, false},
    {"httpRes", take_reply, 0, false},
    {"DecodeEnd", take_end, 0, false},
    {"PrefillEnd", take_end, 0, false},
    {"CacheHitRate", take_cache_hit, ATTRIBUTE_CACHE_HIT, false},
    {"GetCacheHitRate", take_cache_hit, ATTRIBUTE_CACHE_HIT, false},
    {"HitCache", take_cache_hit, ATTRIBUTE_HIT_RATE, false},
    {"Link", take_link, 0, false},
    {"", take_link, 0, false},
};

const struct row_meaning *meaning_of_row(struct text_span name, struct text_span domain)
{
    static const struct row_meaning CACHE_STATE = {"", take_cache_state, 0, false};
    for (const struct row_meaning *meaning = MEANINGS; meaning < MEANINGS + COUNT_OF(MEANINGS); meaning++)
        if ((name.at == name.end || *name.at == *meaning->name) && span_is(name, meaning->name))
            return meaning;
    return span_is(domain, "KVCache") || span_is(domain, "Schedule.KVCache") ? &CACHE_STATE : NULL;
}
