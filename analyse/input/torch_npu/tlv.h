/* The framing of torch_npu's files: a type, a length, a fixed part, and tagged text fields. */
#ifndef INPUT_TORCH_NPU_TLV_H
#define INPUT_TORCH_NPU_TLV_H

#include "analyse/capture/decoder.h"

#define TLV_HEAD 6
#define NPU_DEVICE_TYPE 20
#define NPU_DEVICE_TYPE_BEFORE_2_1 9
#define HIGHEST_LINUX_PID (1 << 22)
/* All records of a file have one type, which stands in for a magic number. */
#define TLV_FRAMING(recogniser) (&(const struct framing){.size = TLV_HEAD, .length_offset = 2, .recognise = recogniser})

static inline struct record tlv_body(const struct reader *reader)
{
    return record_part(reader->record, TLV_HEAD, SIZE_MAX);
}

/* Takes the next field off the front of `fields`. Returns false at their end, or if the field overruns it. */
static inline bool tlv_next_field(struct record *fields, unsigned *tag, struct record *text)
{
    size_t length = record_u32(*fields, 2);
    if (fields->size < TLV_HEAD || length > fields->size - TLV_HEAD)
        return false;
    *tag = record_u16(*fields, 0);
    *text = (struct record){fields->bytes + TLV_HEAD, length};
    *fields = (struct record){text->bytes + length, fields->size - TLV_HEAD - length};
    return true;
}

/* The one field behind a fixed part, whatever its tag. An empty text may be left out. */
static inline bool tlv_only_field(struct record body, size_t fixed_size, struct record *text)
{
    unsigned tag;
    struct record fields = record_part(body, fixed_size, SIZE_MAX);
    *text = fields;
    return body.size == fixed_size || (tlv_next_field(&fields, &tag, text) && !fields.size);
}

/* For recognisers: whether a small type and a fixed part are followed by fields, in order, that fill the record. */
static inline bool tlv_is_built(struct record record, size_t fixed_size, size_t most_fields)
{
    struct record fields = record_part(record, TLV_HEAD + fixed_size, SIZE_MAX), text;
    for (unsigned tag, lowest = 1; most_fields && tlv_next_field(&fields, &tag, &text); most_fields--, lowest = tag)
        if (tag < lowest || tag > UINT8_MAX)
            return false;
    return record_u16(record, 0) <= UINT8_MAX && record.size >= TLV_HEAD + fixed_size && !fields.size;
}

static inline bool is_process_id(uint64_t number)
{
    return number && number <= HIGHEST_LINUX_PID;
}

static inline bool is_npu_type(uint64_t device_type)
{
    return device_type == NPU_DEVICE_TYPE || device_type == NPU_DEVICE_TYPE_BEFORE_2_1;
}

/* The records have the logical index; the other outputs have the physical id. */
static inline uint32_t physical_device(const struct profile *profile, uint32_t index)
{
    return profile->facts->device_count == 1 ? profile->facts->devices[0].id : index;
}

static inline int64_t framework_time(const struct capture *capture, struct record record, size_t offset)
{
    return clock_time(&capture->framework_clock, record_u64(record, offset));
}

#endif
