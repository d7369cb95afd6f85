#include "analyse/base/arena.h"

struct arena_block {
    struct arena_block *older;
    char bytes[];
};

const char *arena_copy(struct arena *arena, const void *bytes, size_t length)
{
    if (arena->capacity - arena->used <= length) {
        arena->capacity = MAX(length + 1, MIN(MAX(2 * arena->capacity, 4 * KIB), 4 * MIB));
        struct arena_block *block = memory_alloc(arena->memory, sizeof *block + arena->capacity + ARENA_OVERREAD, 1);
        block->older = arena->newest;
        arena->newest = block;
        arena->used = 0;
    }
    char *copy = arena->newest->bytes + arena->used;
    if (length)
        memcpy(copy, bytes, length);
    /* The gap keeps a reader of this copy's last word away from the bytes that another thread writes next. */
    arena->used = MIN(arena->capacity, arena->used + (length / ARENA_OVERREAD + 1) * ARENA_OVERREAD);
    return copy;
}

void arena_free(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *block = arena->newest;
        arena->newest = block->older;
        memory_free(arena->memory, block);
    }
    *arena = (struct arena){.memory = arena->memory};
}
