#include "analyse/base/memory.h"

#include "analyse/base/error.h"
#include "analyse/base/scratch.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Smaller blocks come from malloc and never spill. */
#define MAPPED_FROM (64 * KIB)
#define HUGE_PAGE (2 * MIB)
#define POPULATED_FROM (512 * KIB)
#define CACHE_LINE 64
#define STAGGER_SPAN (4 * KIB)
/* What the program, its libraries, stacks and SQLite take outside the budget. */
#define UNCHARGED (16 * MIB)

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

enum home { HOME_HEAP, HOME_MAPPED, HOME_SCRATCH };

struct __attribute__((aligned(16))) block {
    struct block *next, *previous;
    size_t bytes; /* with this header */
    enum home home;
    bool resident;
};

struct memory {
    struct memory_settings settings;
    size_t allowance; /* how much may be ordinary memory */
    pthread_mutex_t lock;
    struct block blocks; /* head of a ring */
    size_t charged, spilled, mappings;
    struct scratch *scratch;
};

struct memory *memory_create(const struct memory_settings *settings)
{
    struct memory initial = {.allowance = SIZE_MAX, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (settings)
        initial.settings = *settings;
    /* The other half is the window through which spilled blocks are seen. */
    if (initial.settings.limit)
        initial.allowance = (MAX(initial.settings.limit, UNCHARGED) - UNCHARGED) / 2;
    struct memory *memory = malloc(sizeof *memory);
    if (!memory)
        memory_exhausted(&initial, "out of memory");
    *memory = initial;
    memory->blocks.next = memory->blocks.previous = &memory->blocks;
    return memory;
}

struct memory *memory_create_like(const struct memory *other)
{
    return memory_create(&other->settings);
}

void memory_destroy(struct memory *memory)
{
    for (struct block *block = memory->blocks.next, *next; block != &memory->blocks; block = next) {
        next = block->next;
        memory_free(memory, block + 1);
    }
    scratch_close(memory->scratch);
    free(memory);
}

void memory_exhausted(struct memory *memory, const char *cause)
{
    if (memory->settings.exhausted)
        memory->settings.exhausted(memory->settings.context, cause);
    abort();
}

static bool has_room(struct memory *memory, size_t bytes)
{
    pthread_mutex_lock(&memory->lock);
    bool room = memory->charged <= memory->allowance && bytes <= memory->allowance - memory->charged;
    pthread_mutex_unlock(&memory->lock);
    return room;
}

static void *enlist(struct memory *memory, struct block *block, size_t bytes, enum home home, bool resident)
{
    pthread_mutex_lock(&memory->lock);
    *block = (struct block){memory->blocks.next, &memory->blocks, bytes, home, resident};
    block->next->previous = block;
    memory->blocks.next = block;
    *(home == HOME_SCRATCH ? &memory->spilled : &memory->charged) += bytes;
    pthread_mutex_unlock(&memory->lock);
    return block + 1;
}

static void delist(struct memory *memory, struct block *block)
{
    pthread_mutex_lock(&memory->lock);
    block->previous->next = block->next;
    block->next->previous = block->previous;
    if (block->home != HOME_SCRATCH)
        memory->charged -= block->bytes;
    pthread_mutex_unlock(&memory->lock);
}

/* Columns that all began at a page would compete for the same cache sets, so each begins a little later. */
static size_t next_stagger(struct memory *memory)
{
    return __atomic_fetch_add(&memory->mappings, 1, __ATOMIC_RELAXED) * 5 * CACHE_LINE % STAGGER_SPAN;
}

static size_t stagger_of(const struct block *block)
{
    return (uintptr_t)block % STAGGER_SPAN;
}

static char *mapping_of(struct block *block)
{
    return (char *)block - stagger_of(block);
}

static struct block *map_ordinary(struct memory *memory, size_t bytes)
{
    size_t stagger = next_stagger(memory);
    char *mapping = mmap(NULL, stagger + bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    if (bytes >= HUGE_PAGE)
        madvise(mapping, stagger + bytes, MADV_HUGEPAGE);
    /* One call is cheaper than a fault for each page. Kernels before 5.14 refuse, and fault as before. */
    if (bytes >= POPULATED_FROM)
        madvise(mapping, stagger + bytes, MADV_POPULATE_WRITE);
    return (struct block *)(mapping + stagger);
}

static struct block *map_scratch(struct memory *memory, size_t bytes)
{
    struct error error;
    pthread_mutex_lock(&memory->lock);
    if (!memory->scratch)
        memory->scratch = scratch_open(memory->settings.scratch_folder, memory->settings.limit, &error);
    struct scratch *scratch = memory->scratch;
    pthread_mutex_unlock(&memory->lock);
    size_t stagger = next_stagger(memory);
    char *mapping = scratch ? scratch_map(scratch, stagger + bytes, &error) : NULL;
    if (!mapping) {
        error_wrap(&error, "out of memory, and cannot spill %zu bytes", bytes);
        memory_exhausted(memory, error.text);
    }
    return (struct block *)(mapping + stagger);
}

static size_t block_bytes(struct memory *memory, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        memory_exhausted(memory, "out of memory: the size does not fit the address space");
    return bytes + sizeof(struct block);
}

static void *allocate(struct memory *memory, size_t bytes, bool resident)
{
    if (resident || bytes < MAPPED_FROM) {
        struct block *block = resident ? malloc(bytes) : calloc(1, bytes);
        if (!block)
            memory_exhausted(memory, "out of memory");
        return enlist(memory, block, bytes, HOME_HEAP, resident);
    }
    struct block *block = has_room(memory, bytes) ? map_ordinary(memory, bytes) : NULL;
    if (block)
        return enlist(memory, block, bytes, HOME_MAPPED, false);
    return enlist(memory, map_scratch(memory, bytes), bytes, HOME_SCRATCH, false);
}

void *memory_alloc(struct memory *memory, size_t count, size_t size)
{
    return allocate(memory, block_bytes(memory, count, size), false);
}

void *memory_alloc_resident(struct memory *memory, size_t bytes)
{
    return allocate(memory, block_bytes(memory, bytes, 1), true);
}

/* Resizes ordinary mapped memory without copying it. Returns NULL if the budget or the kernel refuses. */
static void *remap(struct memory *memory, struct block *block, size_t bytes)
{
    size_t old_bytes = block->bytes;
    if (bytes > old_bytes && !has_room(memory, bytes - old_bytes))
        return NULL;
    delist(memory, block);
    size_t stagger = stagger_of(block);
    char *moved = mremap(mapping_of(block), stagger + old_bytes, stagger + bytes, MREMAP_MAYMOVE);
    if (moved == MAP_FAILED) {
        enlist(memory, block, old_bytes, HOME_MAPPED, false);
        return NULL;
    }
    if (bytes >= HUGE_PAGE && old_bytes < HUGE_PAGE)
        madvise(moved, stagger + bytes, MADV_HUGEPAGE);
    return enlist(memory, (struct block *)(moved + stagger), bytes, HOME_MAPPED, false);
}

void *memory_resize(struct memory *memory, void *block, size_t count, size_t size)
{
    if (!block)
        return memory_alloc(memory, count, size);
    struct block *old = (struct block *)block - 1;
    size_t bytes = block_bytes(memory, count, size);
    if (old->home == HOME_SCRATCH && bytes <= old->bytes)
        return block;
    void *resized = old->home == HOME_MAPPED ? remap(memory, old, bytes) : NULL;
    if (resized)
        return resized;
    resized = allocate(memory, bytes, old->resident);
    memcpy(resized, block, MIN(bytes, old->bytes) - sizeof *old);
    memory_free(memory, block);
    return resized;
}

void *memory_grow(struct memory *memory, void *block, size_t *capacity, size_t needed, size_t size)
{
    if (block && needed <= *capacity)
        return block;
    *capacity = MAX(MAX(needed, 16), 2 * *capacity);
    return memory_resize(memory, block, *capacity, size);
}

void memory_free(struct memory *memory, const void *block)
{
    if (!block)
        return;
    struct block *header = (struct block *)block - 1;
    delist(memory, header);
    if (header->home == HOME_HEAP)
        free(header);
    else if (header->home == HOME_MAPPED)
        munmap(mapping_of(header), stagger_of(header) + header->bytes);
    else
        scratch_unmap(memory->scratch, mapping_of(header));
}

char *memory_printf(struct memory *memory, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    size_t size = length < 0 ? 1 : (size_t)length + 1;
    char *text = memory_alloc(memory, size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

size_t memory_spilled_bytes(struct memory *memory)
{
    pthread_mutex_lock(&memory->lock);
    size_t spilled = memory->spilled;
    pthread_mutex_unlock(&memory->lock);
    return spilled;
}
