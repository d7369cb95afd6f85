/* torch.param_tensor_info: the parameters that modules and optimizers have, with their gradients and state. */
#include "analyse/base/text_span.h"
#include "analyse/input/torch_npu/tlv.h"
#include "schemas/memory_use.h"

#include <stdlib.h>

#define KEY_BYTES 8
#define MOST_FIELDS 2

enum descriptor_part {
    IDENTITY,
    STORAGE,
    ELEMENT_TYPE,
    ELEMENT_BYTES,
    SIZES,
    STRIDES,
    DEVICE_TYPE,
    DEVICE,
    PART_TOTAL
};

struct tensor_reader {
    struct profile *profile;
    struct key_map seen; /* a module and its optimizer list the same tensors */
};

/* Cuts off what comes before a separator, or all that is left. */
static struct text_span take_until(struct text_span *rest, char separator)
{
    const char *end = memchr(rest->at, separator, span_length(*rest));
    struct text_span part = {rest->at, end ? end : rest->end};
    rest->at = end ? end + 1 : rest->end;
    return part;
}

static bool read_number(struct text_span text, uint64_t *number)
{
    return parse_unsigned(text.at, span_length(text), number);
}

/* 0 if it is none. */
static uint64_t address_of(struct text_span text)
{
    char digits[sizeof "0xffffffffffffffff"] = "";
    if (span_length(text) < sizeof digits)
        memcpy(digits, text.at, span_length(text));
    return strtoull(digits, NULL, 16);
}

/* An absent tensor, or one that is not on an NPU, is passed over. False if the text is no descriptor. */
static bool add_tensor(struct tensor_reader *reader, struct text_span descriptor, enum memory_category category)
{
    if (!span_length(descriptor))
        return true;
    struct text_span parts[PART_TOTAL];
    for (size_t part = 0; part < PART_TOTAL; part++)
        parts[part] = take_until(&descriptor, ';');
    uint64_t bytes, size, type, index, address = address_of(parts[STORAGE]);
    if (!read_number(parts[ELEMENT_BYTES], &bytes) || !read_number(parts[DEVICE_TYPE], &type))
        return false;
    while (span_length(parts[SIZES]))
        if (!read_number(take_until(&parts[SIZES], ','), &size) || __builtin_mul_overflow(bytes, size, &bytes))
            return false;
    size_t known = reader->seen.count;
    if (!is_npu_type(type) || !address || bytes > INT64_MAX || !read_number(parts[DEVICE], &index) ||
        key_map_number(&reader->seen, hash_mix(address_of(parts[IDENTITY]), address)) < known)
        return true;
    model_tensor_add(reader->profile->model_tensor,
                     (struct model_tensor_row){(int64_t)address, (int64_t)bytes,
                                               physical_device(reader->profile, (uint32_t)index), (uint8_t)category});
    return true;
}

/* A module's item is name)parameter)gradient, and an optimizer's parameter)gradient)name>state]name>state]. */
static bool add_item(struct tensor_reader *reader, struct text_span item)
{
    struct text_span first = take_until(&item, ')');
    bool is_optimizers = span_find(first, ";");
    bool is_whole = add_tensor(reader, is_optimizers ? first : take_until(&item, ')'), HELD_PARAMETERS) &&
                    add_tensor(reader, take_until(&item, ')'), HELD_GRADIENTS);
    while (is_whole && is_optimizers && span_length(item)) {
        take_until(&item, '>');
        is_whole = add_tensor(reader, take_until(&item, ']'), HELD_OPTIMIZER_STATE);
    }
    return is_whole;
}

static bool is_tensor_list(struct record record)
{
    return tlv_is_built(record, KEY_BYTES, MOST_FIELDS);
}

void decode_model_tensors(const struct capture *capture, struct profile *profile)
{
    struct tensor_reader tensors = {profile, {.memory = profile->memory}};
    struct reader reader = reader_open(capture, "torch.param_tensor_info", TLV_FRAMING(is_tensor_list));
    while (reader_next(&reader)) {
        struct record fields = record_part(tlv_body(&reader), KEY_BYTES, SIZE_MAX), text;
        bool is_whole = true;
        for (unsigned tag; is_whole && tlv_next_field(&fields, &tag, &text);) {
            struct text_span items = {(const char *)text.bytes, (const char *)text.bytes + text.size};
            while (is_whole && span_length(items))
                is_whole = add_item(&tensors, take_until(&items, '}'));
        }
        if (!is_whole || fields.size)
            reader_reject(&reader);
    }
    reader_close(&reader);
    key_map_free(&tensors.seen);
}
