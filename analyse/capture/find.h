/* Finds the captures at or below a folder, at any depth, in the order of their paths. */
#ifndef CAPTURE_FIND_H
#define CAPTURE_FIND_H

#include "analyse/base/files.h"

struct capture_location {
    const char *path;     /* the capture's folder */
    const char *relative; /* the same below the searched folder; "" if it is that folder */
    bool is_bare;         /* a PROF folder with no PyTorch capture around it */
    int64_t rank;         /* as its file names say; -1 if they do not */
    const char *trace;    /* a PyTorch trace that is the whole capture, or NULL */
    bool may_hold_others; /* it is any folder in which the vendor's sampler left its files */
    bool is_unreadable;   /* it could not be searched, so it may be or hold captures; opening it fails */
    const char *database; /* the vendor's, where no raw data is left */
    /* The folder below `path` that takes our outputs, where the usual place holds more than we can make; else NULL. */
    const char *own_outputs;
};

struct capture_locations {
    struct capture_location *items;
    size_t count, capacity;
};

/* The budget owns the result. Fails only if `folder` itself cannot be read. Links are followed, each folder once. */
bool find_captures(struct memory *memory, const char *folder, struct capture_locations *locations, struct error *error);

bool is_prof_name(const char *name);
/* Matches device_<id>. */
bool is_device_name(const char *name, uint32_t *id);
/* Matches profiler_info[_<rank>].json, giving -1 for no rank. */
bool is_info_name(const char *name, int64_t *rank);

#endif
