/* Many small pieces that never move and are freed together. Start with (struct arena){.memory = memory}. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "analyse/base/memory.h"

/* This many bytes behind a copy may be read, so that short texts can be moved in whole words. */
#define ARENA_OVERREAD 32

struct arena {
    struct memory *memory;
    bool is_cold; /* as in memory_alloc_cold */
    struct arena_block *newest;
    size_t used, capacity; /* of the newest block */
    size_t total;
};

/* Zeroed, and aligned for 64-bit values. */
void *arena_alloc(struct arena *arena, size_t bytes);
/* The copy has a terminator. */
const char *arena_copy(struct arena *arena, const void *bytes, size_t length);
void arena_free(struct arena *arena);

#endif
