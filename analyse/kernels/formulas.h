/* FLOPs and bytes from shapes. These read tensor_list, tensor and tensor_dim. A list may be NO_ROW. */
#ifndef KERNELS_FORMULAS_H
#define KERNELS_FORMULAS_H

#include "analyse/base/text_span.h"
#include "analyse/model/profile.h"

/* By a kernel's type and its own tensors. FP32 is not told from HF32. */
struct task_work_row work_of_kernel(const struct profile *profile, const char *type, row_id list);
/* By the name of one of PyTorch's operators and its inputs. The source is COUNT_NONE if it has no formula. */
struct task_work_row work_of_operator(const struct profile *profile, const char *name, row_id list);

bool is_grouped_product(struct text_span type);
bool is_convolution(const char *type);
/* The elements of the weight of a convolution's operator, which unlike the kernel's are not padded; or else 0. */
double weight_of_operator(const struct profile *profile, const char *name, row_id list);
/* For how many places of the batch a convolution's kernel applies its weight, or 0. */
double places_of_convolution(const struct profile *profile, const char *type, row_id list);

#endif
