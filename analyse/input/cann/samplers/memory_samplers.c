/* hbm.data, ddr.data and llc.data: event counts of the memory system, turned into rates. */
#include "analyse/base/json.h"
#include "analyse/base/number.h"
#include "analyse/input/cann/samplers/samplers.h"

#define HBM_WORD_BYTES 32
/* The vendor's weight for an access: 64 times the line size. */
#define LLC_ACCESS_BYTES 4096
#define ALL_MASTERS UINT32_MAX

static bool has_second_layout(const struct capture *capture)
{
    return capture->facts.device_count && text_equal(json_text_at(capture->devices[0].info, "version"), "2.0");
}

struct count {
    int64_t time;
    uint64_t value;
    uint32_t event, part;
};

/* The first layout is the same for HBM and LLC. */
static struct count first_layout(const struct reader *reader)
{
    struct record record = reader->record;
    return (struct count){clock_time(&reader->stream->folder->sampler_clock, record_u64(record, 0)),
                          record_u64(record, 8), record_u32(record, 16), record_u32(record, 20)};
}

static void read_hbm(const struct capture *capture, struct profile *profile)
{
    struct hbm_sample_table *table = profile->hbm_sample;
    struct key_map latest = {.memory = profile->memory};
    bool is_second = has_second_layout(capture);
    struct reader reader = reader_open(capture, "hbm.data", &(struct framing){.size = is_second ? 32 : 24});
    while (reader_next(&reader)) {
        struct record record = reader.record;
        struct count count = is_second ? (struct count){clamp_time(record_i64(record, 24)), record_u64(record, 16),
                                                        record_u32(record, 8), record_u32(record, 12)}
                                       : first_layout(&reader);
        if (count.part >= MOST_MEMORY_PARTS) {
            reader_reject(&reader);
            continue;
        }
        struct hbm_sample_row row = {.time = count.time,
                                     .device = reader_device(&reader),
                                     .in_session = is_in_session(&reader, count.time),
                                     .stack = count.part,
                                     .is_write = count.event != 0};
        row_id *previous = key_map_at(&latest, key_of_pair(row.device, row.stack << 1 | row.is_write));
        if (*previous == KEY_ABSENT) {
            row.name = strings_printf(profile->strings, "HBM %u/%s", row.stack, row.is_write ? "Write" : "Read");
        } else {
            row.name = table->name[*previous];
            row.has_rate = row.time > table->time[*previous];
            row.bytes_per_s =
                whole_amount(per_second((double)count.value * HBM_WORD_BYTES, row.time - table->time[*previous]));
        }
        *previous = hbm_sample_add(table, row);
    }
    reader_close(&reader);
    key_map_free(&latest);
}

/* The records of one sample, one for each controller and direction, follow each other. */
static void read_ddr(const struct capture *capture, struct profile *profile)
{
    struct ddr_sample_table *table = profile->ddr_sample;
    int64_t elapsed = 0;
    struct reader reader = reader_open(capture, "ddr.data", &(struct framing){.size = 20});
    while (reader_next(&reader)) {
        const struct cann_folder *folder = reader.stream->folder;
        int64_t time = clock_time(&folder->sampler_clock, record_u32(reader.record, 0));
        bool continues_device = table->count && table->device[table->count - 1] == folder->device;
        if (!continues_device || table->time[table->count - 1] != time) {
            elapsed = time - (continues_device ? table->time[table->count - 1] : folder->sampler_clock.anchor_time);
            ddr_sample_add(
                table, (struct ddr_sample_row){time, folder->device, is_in_session(&reader, time), elapsed > 0, 0, 0});
        }
        if (record_u32(reader.record, 16) != ALL_MASTERS) {
            reader_skip(&reader);
            continue;
        }
        double bytes = (double)record_u32(reader.record, 4) * profile->facts->chip->ddr_word_bytes;
        int64_t *rate =
            &(record_u32(reader.record, 8) ? table->write_bytes_per_s : table->read_bytes_per_s)[table->count - 1];
        *rate = whole_amount((double)*rate + per_second(bytes, elapsed));
    }
    reader_close(&reader);
}

enum llc_role { LLC_ACCESSES, LLC_HITS, LLC_LOOKUPS, LLC_ROLE_COUNT };

static enum llc_role llc_role_of(uint32_t event, bool is_write)
{
    static const struct {
        uint8_t read, write;
        enum llc_role role;
    } EVENTS[] = {{0x00, 0x00, LLC_ACCESSES}, {0x01, 0x01, LLC_ACCESSES}, {0x02, 0x03, LLC_HITS},
                  {0x13, 0x14, LLC_HITS},     {0x20, 0x21, LLC_LOOKUPS},  {0x22, 0x23, LLC_HITS},
                  {0x34, 0x35, LLC_LOOKUPS},  {0x36, 0x37, LLC_HITS}};
    for (size_t i = 0; i < COUNT_OF(EVENTS); i++)
        if (event == (is_write ? EVENTS[i].write : EVENTS[i].read))
            return EVENTS[i].role;
    return LLC_ROLE_COUNT;
}

/* The sample of a slice that is being summed. */
struct llc_slice {
    const struct cann_folder *folder; /* NULL before its first sample */
    row_id row;
    int64_t elapsed;
    double sums[LLC_ROLE_COUNT];
};

static void begin_llc_sample(struct profile *profile, const struct reader *reader, struct llc_slice *slice,
                             struct count count, bool is_write)
{
    struct llc_sample_table *table = profile->llc_sample;
    const struct cann_folder *folder = reader->stream->folder;
    struct llc_sample_row row = {.time = count.time,
                                 .device = folder->device,
                                 .in_session = is_in_session(reader, count.time),
                                 .slice = count.part};
    int64_t elapsed = 0;
    if (slice->folder == folder) {
        elapsed = count.time - table->time[slice->row];
        row.mode = table->mode[slice->row];
        row.hit_name = table->hit_name[slice->row];
        row.throughput_name = table->throughput_name[slice->row];
    } else {
        const char *title = is_write ? "Write" : "Read";
        row.mode = intern(profile, is_write ? "write" : "read");
        row.hit_name = strings_printf(profile->strings, "LLC %u %s/Hit Rate", count.part, title);
        row.throughput_name = strings_printf(profile->strings, "LLC %u %s/Throughput", count.part, title);
    }
    row.has_rate = elapsed > 0;
    *slice = (struct llc_slice){.folder = folder, .row = llc_sample_add(table, row), .elapsed = elapsed};
}

static void read_llc(const struct capture *capture, struct profile *profile)
{
    struct llc_sample_table *table = profile->llc_sample;
    struct llc_slice slices[MOST_MEMORY_PARTS] = {{0}};
    bool is_second = has_second_layout(capture);
    struct reader reader = reader_open(capture, "llc.data", &(struct framing){.size = 24});
    while (reader_next(&reader)) {
        struct record record = reader.record;
        struct count count = is_second ? (struct count){clamp_time(record_i64(record, 16)), record_u32(record, 4),
                                                        record_u32(record, 8), record_u32(record, 12)}
                                       : first_layout(&reader);
        bool is_write = text_equal(json_text_at(reader.stream->folder->sample, "llc_profiling"), "write");
        enum llc_role role = llc_role_of(count.event, is_write);
        if (count.part >= MOST_MEMORY_PARTS) {
            reader_reject(&reader);
            continue;
        }
        if (role == LLC_ROLE_COUNT) {
            reader_skip(&reader);
            continue;
        }
        struct llc_slice *slice = &slices[count.part];
        if (slice->folder != reader.stream->folder || table->time[slice->row] != count.time)
            begin_llc_sample(profile, &reader, slice, count, is_write);
        double *sums = slice->sums;
        sums[role] += (double)count.value;
        row_id row = slice->row;
        table->has_lookups[row] = sums[LLC_LOOKUPS] > 0;
        table->hit_rate[row] = table->has_lookups[row] ? round_to(sums[LLC_HITS] / sums[LLC_LOOKUPS], 3) : NO_REAL;
        table->hit_percent[row] = 100 * table->hit_rate[row];
        table->bytes_per_s[row] = table->has_rate[row]
                                      ? whole_amount(per_second(sums[LLC_ACCESSES] * LLC_ACCESS_BYTES, slice->elapsed))
                                      : NO_INTEGER;
    }
    reader_close(&reader);
}

void decode_bandwidth(const struct capture *capture, struct profile *profile)
{
    read_hbm(capture, profile);
    read_ddr(capture, profile);
    read_llc(capture, profile);
}
