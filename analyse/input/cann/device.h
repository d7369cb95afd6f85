/* What the decoders of device records share: the ways in which a stream and a task are written. */
#ifndef INPUT_CANN_DEVICE_H
#define INPUT_CANN_DEVICE_H

#include "analyse/capture/decoder.h"
#include "analyse/model/task_key.h"

#define STARS_MAGIC 0x6BD3
#define FFTS_PLUS 4

enum id_scheme { IDS_CLASSIC, IDS_EXPANDED, IDS_WIDE, IDS_HWTS };

struct task_ids {
    uint32_t stream, task;
};

/* Reads the table id_scheme. */
static inline enum id_scheme id_scheme_of(const struct profile *profile)
{
    return (enum id_scheme)profile->id_scheme->scheme[0];
}

/* Takes the stream word and the task word behind it as one u32. */
static inline struct task_ids split_ids(enum id_scheme scheme, uint32_t words, unsigned sqe_type)
{
    uint32_t s = words & 0xFFFF, t = words >> 16;
    if (scheme == IDS_WIDE)
        return (struct task_ids){0, words};
    if (scheme == IDS_EXPANDED && (sqe_type == 3 || sqe_type == 4 || !(s & 0x8000)))
        return (struct task_ids){s & 0x7FFF, t};
    if (scheme == IDS_EXPANDED)
        return (struct task_ids){t & 0x7FFF, (t & 0x8000) | (s & 0x7FFF)};
    if (scheme == IDS_CLASSIC && s & 0x1000)
        return (struct task_ids){s & 0x7FF, (t & 0x1FFF) | (s & 0xE000)};
    if (scheme == IDS_CLASSIC && s & 0x2000)
        return (struct task_ids){t & 0x7FF, (s & 0x0FFF) | (t & 0xF000)};
    return (struct task_ids){s & 0x7FF, t};
}

#endif
