#include "analyse/base/arena.h"

#define WORD sizeof(uint64_t)

struct arena_block {
    struct arena_block *older;
    char bytes[];
};

static void make_room(struct arena *arena, size_t bytes)
{
    if (arena->newest && arena->capacity - arena->used >= bytes)
        return;
    /* Few blocks, and little of the last one unused. */
    arena->capacity = MAX(bytes, MIN(MAX(2 * arena->capacity, 4 * KIB), MAX(4 * MIB, arena->total / 16)));
    size_t size = sizeof(struct arena_block) + arena->capacity + ARENA_OVERREAD;
    struct arena_block *block =
        arena->is_cold ? memory_alloc_cold(arena->memory, size) : memory_alloc(arena->memory, size, 1);
    block->older = arena->newest;
    arena->newest = block;
    arena->used = 0;
    arena->total += arena->capacity;
}

void *arena_alloc(struct arena *arena, size_t bytes)
{
    make_room(arena, bytes + WORD - 1);
    size_t start = (arena->used + WORD - 1) / WORD * WORD;
    arena->used = start + bytes;
    return arena->newest->bytes + start;
}

const char *arena_copy(struct arena *arena, const void *bytes, size_t length)
{
    make_room(arena, length + 1);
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
    *arena = (struct arena){arena->memory, .is_cold = arena->is_cold};
}
