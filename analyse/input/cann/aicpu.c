/* aicpu.data: what the AI CPU reports about its own work. */
#include "analyse/input/cann/device.h"
#include "analyse/input/cann/expansion.h"
#include "analyse/model/sort.h"

#define TYPE_KERNEL 0

static int64_t microseconds_between(struct record record, size_t from, size_t to)
{
    return (int64_t)((record_u64(record, to) - record_u64(record, from)) * 1000);
}

void decode_aicpu(const struct capture *capture, struct profile *profile)
{
    struct names names = names_for(profile);
    struct reader reader = reader_open(capture, "aicpu.data", &ADDITIONAL_FRAMING);
    while (reader_next(&reader)) {
        struct record record = reader.record;
        if (record_u32(record, 4) != TYPE_KERNEL) {
            read_expansion_record(profile, &names, &reader);
            continue;
        }
        struct task_ids ids = split_ids(id_scheme_of(profile), record_u32(record, 24), 0);
        aicpu_record_add(
            profile->aicpu_record,
            (struct aicpu_record_row){.start = reader_device_time(&reader, 40),
                                      .end = reader_device_time(&reader, 80),
                                      .device = reader_device(&reader),
                                      .stream = ids.stream,
                                      .task = ids.task,
                                      .compute = microseconds_between(record, 48, 56),
                                      .copy = microseconds_between(record, 56, 64),
                                      .dispatch = (int64_t)record_u32(record, 132) * 1000,
                                      .total = reader_device_time(&reader, 120) - reader_device_time(&reader, 96)});
    }
    reader_close(&reader);
    names_free(&names);
    order_expansion_records(profile);
    table_sort(&profile->aicpu_record->any, profile->aicpu_record->start);
}
