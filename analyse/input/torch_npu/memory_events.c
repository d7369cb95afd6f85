/* torch.memory_usage. A record's length tells its generation. */
#include "analyse/input/torch_npu/tlv.h"
#include "analyse/model/sort.h"

/* Offsets; 0 where the generation lacks the field. The device's index follows its type, and the pid the thread. */
struct memory_layout {
    size_t length, active, device_type, component, event, allocator, thread;
};

static const struct memory_layout LAYOUTS[] = {
    {77, 40, 56, 58, 59, 60, 61},
    {76, 40, 56, 0, 58, 59, 60},
    {75, 40, 56, 0, 58, 0, 59},
    {58, 0, 40, 0, 0, 0, 42},
};

static int64_t total_at(struct record body, size_t offset)
{
    return MAX(MIN(record_i64(body, offset), INT64_MAX / 2), -INT64_MAX / 2);
}

static const struct memory_layout *layout_of(struct record record)
{
    for (const struct memory_layout *layout = LAYOUTS; layout < LAYOUTS + COUNT_OF(LAYOUTS); layout++)
        if (TLV_HEAD + layout->length == record.size)
            return layout;
    return NULL;
}

static bool is_memory_event(struct record record)
{
    const struct memory_layout *layout = layout_of(record);
    return layout && tlv_is_built(record, layout->length, 0);
}

static void read_event(const struct capture *capture, struct profile *profile, struct reader *reader)
{
    struct record body = tlv_body(reader);
    const struct memory_layout *layout = layout_of(reader->record);
    if (!layout) {
        reader_reject(reader);
        return;
    }
    if (!is_npu_type(record_u8(body, layout->device_type))) {
        reader_skip(reader);
        return;
    }
    int64_t size = record_i64(body, 16), time = framework_time(capture, body, 8);
    if (!reader_accepts_time(reader, record_u64(body, 8), time))
        return;
    uint8_t device_index = record_u8(body, layout->device_type + 1);
    memory_event_add(
        profile->memory_event,
        (struct memory_event_row){.time = time,
                                  .address = record_i64(body, 0),
                                  .size = size,
                                  .allocated = total_at(body, 24),
                                  .reserved = total_at(body, 32),
                                  .active = layout->active ? total_at(body, layout->active) : NO_INTEGER,
                                  .stream = layout->active ? record_i64(body, layout->active + 8) : NO_INTEGER,
                                  .pid = record_u32(body, layout->thread + 8),
                                  .thread = record_u32(body, layout->thread),
                                  .device = physical_device(profile, device_index),
                                  .device_index = device_index,
                                  .has_index = true,
                                  .event = layout->event ? MIN(record_u8(body, layout->event), MEMORY_INVALID)
                                           : size < 0    ? MEMORY_FREE
                                                         : MEMORY_ALLOCATE,
                                  .is_workspace = layout->component && record_u8(body, layout->component) == 1,
                                  .is_inner = !layout->allocator || !record_u8(body, layout->allocator)});
}

void decode_memory_events(const struct capture *capture, struct profile *profile)
{
    struct reader reader = reader_open(capture, "torch.memory_usage", TLV_FRAMING(is_memory_event));
    table_reserve(&profile->memory_event->any, reader_estimate(&reader, TLV_HEAD + LAYOUTS[0].length));
    while (reader_next(&reader))
        read_event(capture, profile, &reader);
    reader_close(&reader);
    table_sort(&profile->memory_event->any, profile->memory_event->time);
}
