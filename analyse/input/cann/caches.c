/* l2_cache and socpmu: cache and TLB counters of each task, as rates. */
#include "analyse/base/json.h"
#include "analyse/input/cann/device.h"
#include "analyse/input/cann/open.h"

enum source { SOURCE_L2 = 1, SOURCE_SMMU = 2 };

static const struct cache_events TLB_EVENTS = {{0x8a, NO_EVENT}, {0x8c, 0x8d, NO_EVENT}, {0x2, NO_EVENT}};

struct counted_events {
    const struct cann_folder *folder; /* whose lists these are */
    struct event_list l2, tlb;
};

static void load_events(struct counted_events *events, const struct cann_folder *folder)
{
    if (events->folder == folder)
        return;
    const char *tlb = strstr(json_text_at(folder->sample, "npuEvents"), "SMMU:");
    *events = (struct counted_events){folder, parse_events(json_text_at(folder->sample, "l2CacheTaskProfilingEvents")),
                                      parse_events(tlb ? tlb + strlen("SMMU:") : "")};
}

/* NO_REAL if there is no such event, or one was not counted. */
static double sum_of(const uint16_t *wanted, const struct event_list *counted, struct record counters)
{
    double sum = *wanted == NO_EVENT ? NO_REAL : 0;
    for (; *wanted != NO_EVENT; wanted++) {
        size_t index = 0;
        while (index < counted->count && counted->ids[index] != *wanted)
            index++;
        sum += index < counted->count ? (double)record_u64(counters, 8 * index) : NO_REAL;
    }
    return sum;
}

static double rate_of(double part, double whole)
{
    return round_to(whole != 0 ? part / whole : part * 0, 6);
}

static void add_rates(struct profile *profile, struct reader *reader, const struct counted_events *events, bool is_tlb,
                      uint32_t id_words, struct record counters)
{
    const struct cache_events *wanted = is_tlb ? &TLB_EVENTS : &profile->facts->chip->l2;
    const struct event_list *counted = is_tlb ? &events->tlb : &events->l2;
    double requests = sum_of(wanted->requests, counted, counters);
    if (isnan(requests)) {
        reader_skip(reader);
        return;
    }
    struct task_ids ids = split_ids(id_scheme_of(profile), id_words, 0);
    cache_record_add(profile->cache_record,
                     (struct cache_record_row){reader_device(reader), ids.stream, ids.task, is_tlb,
                                               rate_of(sum_of(wanted->hits, counted, counters), requests),
                                               rate_of(sum_of(wanted->misses, counted, counters), requests)});
}

void decode_caches(const struct capture *capture, struct profile *profile)
{
    struct counted_events events = {0};
    struct reader reader = reader_open(capture, "l2_cache.data", &(struct framing){.size = 72});
    while (reader_next(&reader)) {
        load_events(&events, reader.stream->folder);
        add_rates(profile, &reader, &events, false, record_u32(reader.record, 2),
                  record_part(reader.record, 8, SIZE_MAX));
    }
    reader_close(&reader);

    bool is_wide = id_scheme_of(profile) == IDS_WIDE;
    reader = reader_open(capture, "socpmu.data", &(struct framing){.size = 80});
    while (reader_next(&reader)) {
        unsigned source = record_u16(reader.record, is_wide ? 6 : 14);
        load_events(&events, reader.stream->folder);
        if (source == SOURCE_L2 || source == SOURCE_SMMU)
            add_rates(profile, &reader, &events, source == SOURCE_SMMU, record_u32(reader.record, is_wide ? 12 : 10),
                      record_part(reader.record, 16, SIZE_MAX));
        else
            reader_skip(&reader);
    }
    reader_close(&reader);
}
