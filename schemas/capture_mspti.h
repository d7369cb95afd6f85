/*
 * mspti's activity records. A stored record is mspti's own bytes, with each string pointer zeroed, and then the
 * strings as texts in the order of their pointers. Fields are packed, so most 64-bit ones are misaligned.
 */
#ifndef SCHEMAS_CAPTURE_MSPTI_H
#define SCHEMAS_CAPTURE_MSPTI_H

#include <stddef.h>
#include <stdint.h>

enum mspti_kind {
    MSPTI_MARKER = 1,
    MSPTI_KERNEL = 2,
    MSPTI_API = 3,
    MSPTI_HCCL = 4,
    MSPTI_MEMORY = 5,
    MSPTI_MEMSET = 6,
    MSPTI_MEMCPY = 7,
    MSPTI_EXTERNAL_CORRELATION = 8,
    MSPTI_COMMUNICATION = 9,
    MSPTI_ACL_API = 10,
    MSPTI_NODE_API = 11,
    MSPTI_RUNTIME_API = 12,
    MSPTI_KIND_END
};

#define MSPTI_MAX_TEXTS 3

struct mspti_layout {
    uint8_t size;
    uint8_t text_count;
    uint8_t first_text; /* offset of the first string pointer; the others follow it */
};

/* NULL for a kind that this release does not know. */
static inline const struct mspti_layout *mspti_layout_of(uint32_t kind)
{
    static const struct mspti_layout layouts[MSPTI_KIND_END] = {
        [MSPTI_MARKER] = {56, 2, 36},        /* name, domain */
        [MSPTI_KERNEL] = {56, 2, 36},        /* type, name */
        [MSPTI_API] = {48, 1, 36},           /* name */
        [MSPTI_HCCL] = {56, 2, 36},          /* name, communicator */
        [MSPTI_COMMUNICATION] = {72, 3, 40}, /* algorithm, name, communicator */
        [MSPTI_ACL_API] = {48, 1, 36},
        [MSPTI_NODE_API] = {48, 1, 36},
        [MSPTI_RUNTIME_API] = {48, 1, 36},
        [MSPTI_MEMORY] = {64, 0, 0},
        [MSPTI_MEMSET] = {56, 0, 0},
        [MSPTI_MEMCPY] = {56, 0, 0},
        [MSPTI_EXTERNAL_CORRELATION] = {24, 0, 0},
    };
    return kind >= MSPTI_MARKER && kind < MSPTI_KIND_END ? &layouts[kind] : NULL;
}

static inline int mspti_kind_is_api(uint32_t kind)
{
    return kind == MSPTI_API || (kind >= MSPTI_ACL_API && kind <= MSPTI_RUNTIME_API);
}

#endif
