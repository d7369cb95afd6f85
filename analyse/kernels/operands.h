/* The tensors of a kernel or an operator, as the formulas need them. These read tensor_list, tensor and tensor_dim. */
#ifndef KERNELS_OPERANDS_H
#define KERNELS_OPERANDS_H

#include "analyse/model/profile.h"

/* One that is absent, or whose shape is not known, has no dimensions and no elements. */
struct operand {
    const int64_t *sizes;
    uint32_t dims;
    double elements;
    const char *dtype, *format;
};

/* `list` may be NO_ROW, and `index` too high. */
struct operand input_of(const struct profile *profile, row_id list, uint32_t index);
struct operand output_of(const struct profile *profile, row_id list, uint32_t index);
/* The same among the inputs that have at least so many dimensions. */
struct operand input_with_dims(const struct profile *profile, row_id list, uint32_t dims, uint32_t index);

/* From 0 for the innermost dimension. It is 1 beyond the outermost. */
static inline double inner_size(struct operand operand, uint32_t dim)
{
    return dim < operand.dims ? (double)operand.sizes[operand.dims - 1 - dim] : 1;
}

/* These take the names of CANN and of PyTorch. The size is 0 for a type that is not known. */
double element_bytes(const char *dtype);
enum precision precision_of(const char *dtype);

#endif
