/* CANN's own view of device memory: task_memory_info, npu_mem and npu_module_mem. */
#include "analyse/base/json.h"
#include "analyse/input/cann/host_names.h"
#include "analyse/model/sort.h"

/* Sizes are cut to 62 bits, so that adding two of them cannot overflow. */
static int64_t bytes_at(struct record record, size_t offset)
{
    return record_i64(record, offset) & INT64_MAX / 2;
}

static void read_task_memory(const struct capture *capture, struct profile *profile)
{
    struct names names = names_for(profile);
    struct reader reader = reader_open(capture, "additional.task_memory_info", &ADDITIONAL_FRAMING);
    while (reader_next(&reader)) {
        struct record record = reader.record;
        int64_t size = MAX(record_i64(record, 32), -INT64_MAX);
        ge_memory_event_add(profile->ge_memory_event,
                            (struct ge_memory_event_row){.time = host_time(&reader),
                                                         .address = record_i64(record, 24),
                                                         .size = size < 0 ? -size : size,
                                                         .is_release = size < 0,
                                                         .allocated = bytes_at(record, 48),
                                                         .reserved = bytes_at(record, 56),
                                                         .thread = host_thread(&reader),
                                                         .device = record_u32(record, 64),
                                                         .name = name_of_hash(&names, record_u64(record, 40))});
    }
    reader_close(&reader);
    names_free(&names);
    table_sort(&profile->ge_memory_event->any, profile->ge_memory_event->time);
}

static void read_samples(const struct capture *capture, struct profile *profile, const char *kind)
{
    struct reader reader = reader_open(capture, kind, &(struct framing){.size = 32});
    while (reader_next(&reader)) {
        const struct cann_folder *folder = reader.stream->folder;
        struct record record = reader.record;
        bool is_second_layout = text_equal(json_text_at(folder->info, "version"), "2.0");
        int64_t time =
            clock_time(&folder->sampler_clock, is_second_layout ? record_u64(record, 8) : record_u32(record, 0));
        int64_t ddr = bytes_at(record, 16), hbm = bytes_at(record, 24);
        if (time < folder->start)
            reader_skip(&reader);
        else
            memory_sample_add(
                profile->memory_sample,
                (struct memory_sample_row){time, folder->device, record_u32(record, 4) != 0, ddr, hbm, ddr + hbm});
    }
    reader_close(&reader);
}

static void read_modules(const struct capture *capture, struct profile *profile)
{
    struct module_memory_table *table = profile->module_memory;
    struct reader reader = reader_open(capture, "npu_module_mem.data", &(struct framing){.size = 24});
    while (reader_next(&reader)) {
        uint32_t module = record_u32(reader.record, 0);
        const char *name = enumerator_name(MODULES, module);
        int64_t time = reader_host_time(&reader, 8);
        if (time < reader.stream->folder->start)
            reader_skip(&reader);
        else
            module_memory_add(table, (struct module_memory_row){time, reader_device(&reader), module,
                                                                intern(profile, name ? name : "Unknown"),
                                                                bytes_at(reader.record, 16)});
    }
    reader_close(&reader);
    row_id *order = rows_by_integer(profile->memory, table->time, table->count);
    sort_rows_by_id(profile->memory, order, table->count, table->module);
    sort_rows_by_id(profile->memory, order, table->count, table->device);
    table_select(&table->any, order, table->count);
    memory_free(profile->memory, order);
}

void decode_cann_memory(const struct capture *capture, struct profile *profile)
{
    read_task_memory(capture, profile);
    read_samples(capture, profile, "npu_mem.data");
    read_samples(capture, profile, "npu_mem.app");
    read_modules(capture, profile);
}
