/* The counter streams of npucollect's host folder: network, memory controllers, device memory and host usage. */
#include "analyse/input/collected/decoders.h"
#include "analyse/model/sort.h"
#include "schemas/limits.h"

struct sample {
    int64_t time;
    uint32_t device;
    struct text_span part;
    size_t count;
    struct text_span names[MOST_COUNTERS];
    int64_t values[MOST_COUNTERS];
};

static bool next_sample(struct collected_reader *reader, struct sample *sample, bool is_of_device)
{
    while (collected_next(reader)) {
        if (reader->type != CAPTURE_RECORD_COUNTERS) {
            reader_skip(&reader->records);
            continue;
        }
        sample->time = take_i64(reader);
        sample->device = take_u32(reader);
        sample->part = take_text(reader);
        sample->count = take_u16(reader);
        for (size_t i = 0; i < MIN(sample->count, MOST_COUNTERS); i++) {
            sample->names[i] = take_text(reader);
            sample->values[i] = take_i64(reader);
        }
        if (collected_fields_fit(reader, is_time(sample->time) && sample->count && sample->count <= MOST_COUNTERS &&
                                             (!is_of_device || sample->device <= 0xFFF)))
            return true;
    }
    return false;
}

/* For amounts that are far below 2^53, which damage must not make overflow. */
static int64_t amount_of(const struct sample *sample, const char *name, int64_t otherwise)
{
    for (size_t i = 0; i < sample->count; i++)
        if (span_is(sample->names[i], name))
            return (int64_t)MIN((uint64_t)sample->values[i], 1ULL << 52);
    return otherwise;
}

void decode_network(const struct capture *capture, struct profile *profile)
{
    struct string_cache strings = string_cache_for(profile->strings);
    struct collected_reader reader = {.capture = capture, .kind = KIND_HCCN};
    for (struct sample sample; next_sample(&reader, &sample, true);) {
        string_id port = span_length(sample.part) ? cache_span(&strings, sample.part) : NO_STRING;
        network_reading_add(profile->network_reading, (struct network_reading_row){sample.time, sample.device, port,
                                                                                   profile->network_counter->count,
                                                                                   (uint32_t)sample.count, false});
        for (size_t i = 0; i < sample.count; i++)
            network_counter_add(profile->network_counter,
                                (struct network_counter_row){sample.time, sample.device, port,
                                                             cache_span(&strings, sample.names[i]), sample.values[i]});
    }
    string_cache_free(&strings);
    read_hccn_csv_files(capture, profile);

    struct network_reading_table *readings = profile->network_reading;
    row_id *order = rows_by_integer(profile->memory, readings->time, readings->count);
    sort_rows_by_id(profile->memory, order, readings->count, readings->device);
    table_select(&readings->any, order, readings->count);
    memory_free(profile->memory, order);
}

void decode_imc(const struct capture *capture, struct profile *profile)
{
    struct string_cache strings = string_cache_for(profile->strings);
    struct collected_reader reader = {.capture = capture, .kind = KIND_IMC};
    for (struct sample sample = {0}; next_sample(&reader, &sample, false);) {
        uint8_t role = 0;
        while (role < CAPTURE_IMC_ROLE_COUNT && !span_is(sample.names[0], capture_imc_role_name(role)))
            role++;
        int64_t bytes = amount_of(&sample, CAPTURE_IMC_BYTES_PER_COUNT, 0),
                bits = amount_of(&sample, CAPTURE_IMC_BITS, 64);
        if (collected_fields_fit(&reader,
                                 role < CAPTURE_IMC_ROLE_COUNT && bytes && bytes <= 4096 && bits && bits <= 64))
            imc_count_add(profile->imc_count,
                          (struct imc_count_row){sample.time, cache_span(&strings, sample.part), role, sample.values[0],
                                                 (uint32_t)bytes, (uint32_t)bits,
                                                 amount_of(&sample, CAPTURE_IMC_ENABLED, 0),
                                                 amount_of(&sample, CAPTURE_IMC_RUNNING, 0)});
    }
    string_cache_free(&strings);
    table_sort(&profile->imc_count->any, profile->imc_count->time);
}

void decode_device_memory(const struct capture *capture, struct profile *profile)
{
    string_id kinds[] = {intern(profile, "DDR"), intern(profile, "HBM")};
    struct collected_reader reader = {.capture = capture, .kind = KIND_NPU_MEMORY};
    for (struct sample sample; next_sample(&reader, &sample, true);)
        device_memory_add(profile->device_memory,
                          (struct device_memory_row){sample.time, sample.device, kinds[span_is(sample.part, "hbm")],
                                                     amount_of(&sample, CAPTURE_MEMORY_USED_MB, NO_INTEGER),
                                                     amount_of(&sample, CAPTURE_MEMORY_TOTAL_MB, NO_INTEGER),
                                                     amount_of(&sample, CAPTURE_MEMORY_BANDWIDTH_PERCENT, NO_INTEGER)});
    table_sort(&profile->device_memory->any, profile->device_memory->time);
}

void decode_host_usage(const struct capture *capture, struct profile *profile)
{
    int64_t busy_before = INT64_MAX, idle_before = 0;
    struct collected_reader reader = {.capture = capture, .kind = KIND_HOST_USAGE};
    for (struct sample sample; next_sample(&reader, &sample, false);) {
        int64_t busy = amount_of(&sample, CAPTURE_USAGE_BUSY_TICKS, 0),
                idle = amount_of(&sample, CAPTURE_USAGE_IDLE_TICKS, 0);
        int64_t total = amount_of(&sample, CAPTURE_USAGE_TOTAL_KB, 0);
        int64_t used = MAX(total - amount_of(&sample, CAPTURE_USAGE_AVAILABLE_KB, 0), 0);
        double worked = (double)(busy - busy_before), rested = (double)MAX(idle - idle_before, 0);
        host_usage_add(profile->host_usage,
                       (struct host_usage_row){
                           sample.time, worked >= 0 && worked + rested > 0 ? 100 * worked / (worked + rested) : NO_REAL,
                           used * 1024, total * 1024});
        busy_before = busy;
        idle_before = idle;
    }
    table_sort(&profile->host_usage->any, profile->host_usage->time);
}
