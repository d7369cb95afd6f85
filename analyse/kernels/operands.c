#include "analyse/kernels/operands.h"

#include "analyse/rank/work_names.h"

static const struct element_type {
    const char *words;
    double bytes;
    enum precision precision;
} TYPES[] = {
    {"complex128 complex<double", 16, PRECISION_UNKNOWN},
    {"complex64 complex<float double int64 long", 8, PRECISION_UNKNOWN},
    {"float16 bf16 fp16 half", 2, PRECISION_16_BITS},
    {"float8 bool uint8 unsigned", 1, PRECISION_UNKNOWN},
    {"float4", 0.5, PRECISION_UNKNOWN},
    {"float$ float32", 4, PRECISION_FP32},
    {"int16 short", 2, PRECISION_UNKNOWN},
    {"int8 char", 1, PRECISION_INT8},
    {"int4", 0.5, PRECISION_INT4},
    {"int32 ^int$", 4, PRECISION_UNKNOWN},
    {"", 0, PRECISION_UNKNOWN},
};

static const struct element_type *type_named(const char *dtype)
{
    const struct element_type *type = TYPES;
    while (*type->words && !has_any_word(span_of(dtype), type->words))
        type++;
    return type;
}

double element_bytes(const char *dtype)
{
    return type_named(dtype)->bytes;
}

enum precision precision_of(const char *dtype)
{
    return type_named(dtype)->precision;
}

static struct operand operand_at(const struct profile *profile, row_id tensor)
{
    const struct tensor_table *tensors = profile->tensor;
    if (tensor == NO_ROW || tensors->elements[tensor] <= 0)
        return (struct operand){.dtype = "", .format = ""};
    return (struct operand){profile->tensor_dim->size + tensors->first_dim[tensor], tensors->dims[tensor],
                            (double)tensors->elements[tensor], text_of(profile, tensors->dtype[tensor]),
                            text_of(profile, tensors->format[tensor])};
}

struct operand input_of(const struct profile *profile, row_id list, uint32_t index)
{
    const struct tensor_list_table *lists = profile->tensor_list;
    return operand_at(profile, list != NO_ROW && index < lists->inputs[list] ? lists->first[list] + index : NO_ROW);
}

struct operand output_of(const struct profile *profile, row_id list, uint32_t index)
{
    const struct tensor_list_table *lists = profile->tensor_list;
    bool is_there = list != NO_ROW && index < lists->outputs[list];
    return operand_at(profile, is_there ? lists->first[list] + lists->inputs[list] + index : NO_ROW);
}

struct operand input_with_dims(const struct profile *profile, row_id list, uint32_t dims, uint32_t index)
{
    for (uint32_t i = 0; list != NO_ROW && i < profile->tensor_list->inputs[list]; i++) {
        struct operand input = input_of(profile, list, i);
        if (input.dims >= dims && !index--)
            return input;
    }
    return operand_at(profile, NO_ROW);
}
