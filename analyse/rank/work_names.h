/* Names for a rank's work that do not depend on the platform that ran it, so that diff can match a GPU with an NPU. */
#ifndef RANK_WORK_NAMES_H
#define RANK_WORK_NAMES_H

#include "analyse/base/text_span.h"
#include "analyse/model/profile.h"

/* NO_STRING where there is none. */
struct work_origin {
    string_id call; /* the operator that the program called, such as "linear" or "linear (backward)" */
    bool is_backward;
};

/* For each operator. Reads op, op_node and backward_link. The caller frees them. */
struct work_origin *find_work_origins(const struct profile *profile);
/* For each module, its class and those around it, such as "Block/MLP/Linear". Reads module. The caller frees them. */
string_id *name_module_classes(const struct profile *profile);

/* Such as "attention". `call` is as in work_origin, and may be "". */
const char *class_of_work(const char *call, const char *kernel_type);

/* Whether a class only wraps the model, which one run may do where another does not. */
bool is_wrapper_module(const char *type);

/* `words` are parted by blanks. One that begins with ^ or ends with $ must begin or end the text. Case is ignored. */
bool has_any_word(struct text_span text, const char *words);

#endif
