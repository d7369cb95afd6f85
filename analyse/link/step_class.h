/* What a step does, by the names and shapes of its kernels. */
#ifndef LINK_STEP_CLASS_H
#define LINK_STEP_CLASS_H

#include "analyse/link/kernel_sequence.h"

struct batch_kind {
    enum step_class class;
    uint32_t tokens; /* 0 if nothing tells */
};

/* From the step's start up to the first kernel that is past the layers of its first forward pass. */
struct places first_pass_of(const struct kernel_sequence *sequence, struct places step);
/* Reads task, kernel, tensor_list, tensor and tensor_dim. */
struct batch_kind classify_step(const struct kernel_sequence *sequence, struct places step);

#endif
