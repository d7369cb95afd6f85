/* The names under which kernels are summed. */
#ifndef KERNELS_LABELS_H
#define KERNELS_LABELS_H

#include "analyse/model/profile.h"

#define UNDESCRIBED "(not described)"

/* The owner calls labeller_free. */
struct labeller {
    const struct profile *profile;
    struct key_map labelled; /* by an operator's shapes */
    struct key_map types;    /* by a kernel's type and name */
    string_id unknown;
};

struct shapes {
    string_id text;
    enum shape_source source;
};

struct labeller labeller_for(const struct profile *profile);
void labeller_free(struct labeller *labeller);

/* Reads task and kernel. */
string_id type_of_task(struct labeller *labeller, row_id task);
/* Also reads tensors, tensor_list, task_origin, op, op_node and op_tensors. */
struct shapes shapes_of_task(struct labeller *labeller, row_id task);

/*
 * For each module, its path. All layers share theirs, as in Net_0/Block/MLP/Linear#1 for the second Linear of each MLP.
 * Reads module. The caller frees them.
 */
string_id *label_modules(const struct profile *profile);

#endif
