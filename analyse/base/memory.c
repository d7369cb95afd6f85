#include "analyse/base/memory.h"

#include "analyse/base/error.h"
#include "analyse/base/page_pool.h"
#include "analyse/base/scratch.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* Smaller blocks come from malloc and never spill. */
#define MAPPED_FROM (64 * KIB)
#define STAGGER_SPAN (4 * KIB)
/* What the program, its libraries, stacks and SQLite take outside the budget. */
#define UNCHARGED (16 * MIB)

/* What bytes that nobody has set hold under a sanitizer, so that tests on small inputs show who relies on them. */
#ifdef __SANITIZE_ADDRESS__
#define MARK_UNSET(bytes, count) memset(bytes, 0xA5, count)
#else
#define MARK_UNSET(bytes, count) (void)0
#endif

enum filling { ZEROED, UNSET };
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
    struct page_pool pool;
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
    page_pool_trim(&memory->pool, 0);
    scratch_close(memory->scratch);
    free(memory);
}

void memory_exhausted(struct memory *memory, const char *cause)
{
    if (memory->settings.exhausted)
        memory->settings.exhausted(memory->settings.context, cause);
    abort();
}

static size_t stagger_of(const struct block *block)
{
    return (uintptr_t)block % STAGGER_SPAN;
}

static char *mapping_of(struct block *block)
{
    return (char *)block - stagger_of(block);
}

/* What is left of the allowance. Call it with the lock held. */
static size_t room_left(const struct memory *memory)
{
    return memory->allowance - MIN(memory->charged, memory->allowance);
}

static void *enlist(struct memory *memory, struct block *block, size_t bytes, enum home home, bool resident)
{
    pthread_mutex_lock(&memory->lock);
    *block = (struct block){memory->blocks.next, &memory->blocks, bytes, home, resident};
    block->next->previous = block;
    memory->blocks.next = block;
    *(home == HOME_SCRATCH ? &memory->spilled : &memory->charged) += bytes;
    page_pool_trim(&memory->pool, room_left(memory));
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
    if (block->home == HOME_MAPPED)
        page_pool_give(&memory->pool, mapping_of(block), stagger_of(block) + block->bytes);
    pthread_mutex_unlock(&memory->lock);
}

/* Columns that all began at a page would compete for the same cache sets, so each begins a little later. */
static size_t next_stagger(struct memory *memory)
{
    return __atomic_fetch_add(&memory->mappings, 1, __ATOMIC_RELAXED) * 5 * CACHE_LINE % STAGGER_SPAN;
}

/* NULL if the budget or the kernel refuses. */
static struct block *map_ordinary(struct memory *memory, size_t bytes, bool *is_fresh)
{
    size_t stagger = next_stagger(memory);
    pthread_mutex_lock(&memory->lock);
    char *mapping = bytes <= room_left(memory) ? page_pool_take(&memory->pool, stagger + bytes, is_fresh) : NULL;
    pthread_mutex_unlock(&memory->lock);
    return mapping ? (struct block *)(mapping + stagger) : NULL;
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

static void fill(void *bytes, size_t count, enum filling filling)
{
    if (filling == ZEROED)
        memset(bytes, 0, count);
    else
        MARK_UNSET(bytes, count);
}

/* The first `copied` bytes, with the header, are the caller's to set. */
static void *allocate(struct memory *memory, size_t bytes, size_t copied, enum filling filling, bool resident)
{
    enum home home = resident || bytes < MAPPED_FROM ? HOME_HEAP : HOME_MAPPED;
    bool is_fresh = false;
    struct block *block = home == HOME_HEAP ? malloc(bytes) : map_ordinary(memory, bytes, &is_fresh);
    if (!block && home == HOME_HEAP)
        memory_exhausted(memory, "out of memory");
    if (!block)
        return enlist(memory, map_scratch(memory, bytes), bytes, HOME_SCRATCH, false);
    void *contents = enlist(memory, block, bytes, home, resident);
    if (!is_fresh)
        fill((char *)block + copied, bytes - copied, filling);
    return contents;
}

void *memory_alloc(struct memory *memory, size_t count, size_t size)
{
    return allocate(memory, block_bytes(memory, count, size), sizeof(struct block), ZEROED, false);
}

void *memory_alloc_cold(struct memory *memory, size_t size)
{
    size_t bytes = block_bytes(memory, size, 1);
    pthread_mutex_lock(&memory->lock);
    bool has_room = bytes + memory->allowance / 2 <= room_left(memory);
    pthread_mutex_unlock(&memory->lock);
    return has_room || bytes < MAPPED_FROM ? memory_alloc(memory, size, 1)
                                           : enlist(memory, map_scratch(memory, bytes), bytes, HOME_SCRATCH, false);
}

void *memory_alloc_resident(struct memory *memory, size_t bytes)
{
    return allocate(memory, block_bytes(memory, bytes, 1), sizeof(struct block), UNSET, true);
}

static bool resize_in_place(struct memory *memory, struct block *block, size_t bytes)
{
    size_t stagger = stagger_of(block);
    pthread_mutex_lock(&memory->lock);
    bool resized = (bytes <= block->bytes || bytes - block->bytes <= room_left(memory)) &&
                   page_pool_resize(&memory->pool, mapping_of(block), stagger + block->bytes, stagger + bytes);
    if (resized) {
        memory->charged = memory->charged - block->bytes + bytes;
        block->bytes = bytes;
    }
    pthread_mutex_unlock(&memory->lock);
    return resized;
}

static void *resize(struct memory *memory, void *block, size_t bytes, enum filling filling)
{
    if (!block)
        return allocate(memory, bytes, sizeof(struct block), filling, false);
    struct block *old = (struct block *)block - 1;
    size_t kept = MIN(bytes, old->bytes);
    if (old->home == HOME_SCRATCH && bytes == kept)
        return block;
    if (old->home == HOME_MAPPED && resize_in_place(memory, old, bytes)) {
        fill((char *)old + kept, bytes - kept, filling);
        return block;
    }
    void *resized = allocate(memory, bytes, kept, old->resident ? UNSET : filling, old->resident);
    memcpy(resized, block, kept - sizeof *old);
    memory_free(memory, block);
    return resized;
}

void *memory_resize(struct memory *memory, void *block, size_t count, size_t size)
{
    return resize(memory, block, block_bytes(memory, count, size), ZEROED);
}

void *memory_reserve(struct memory *memory, void *block, size_t count, size_t size)
{
    return resize(memory, block, block_bytes(memory, count, size), UNSET);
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
    /* Another thread may have a delisted block's pages at once. */
    enum home home = header->home;
    delist(memory, header);
    if (home == HOME_HEAP)
        free(header);
    else if (home == HOME_SCRATCH)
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

void memory_charge(struct memory *memory, size_t bytes)
{
    pthread_mutex_lock(&memory->lock);
    memory->charged += bytes;
    pthread_mutex_unlock(&memory->lock);
}

size_t memory_spilled_bytes(struct memory *memory)
{
    pthread_mutex_lock(&memory->lock);
    size_t spilled = memory->spilled;
    pthread_mutex_unlock(&memory->lock);
    return spilled;
}
