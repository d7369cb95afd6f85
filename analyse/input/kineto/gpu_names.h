/* What the names of a GPU's kernels and copies say. */
#ifndef INPUT_KINETO_GPU_NAMES_H
#define INPUT_KINETO_GPU_NAMES_H

#include "analyse/model/profile.h"

/* The short form of a C++ name: "void at::native::reduce_kernel<512, MeanOps<float>>(...)" is "reduce_kernel<MeanOps>".
 */
string_id gpu_kernel_type(const struct profile *profile, const char *name);
/* Whether it is a kernel of NCCL or RCCL. */
bool is_collective_kernel(const char *name);
/* Such as "allReduce", from a kernel's name or any of PyTorch's; NULL if it names none. */
const char *collective_kind(const char *name);
/* As in COPY_DIRECTIONS. */
uint32_t copy_direction(const char *name);

#endif
