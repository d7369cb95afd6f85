/*
 * The memory budget. Every allocation of an analysis is charged to one.
 *
 * While the budget lasts, blocks are ordinary memory. Beyond it they are mapped from an unlinked scratch file, and
 * their pages are handed back to the kernel whenever the process nears the limit. Callers see no difference, so the
 * budget cannot change a result; they only keep their accesses mostly sequential.
 *
 * Allocation never returns NULL. When neither memory nor scratch space is left, the owner's handler is called with
 * the cause, and must not return. All functions may be called from any thread.
 */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include "analyse/base/common.h"

#define CACHE_LINE 64

struct memory;

struct memory_settings {
    size_t limit;                                        /* for the whole process; 0 means none */
    const char *scratch_folder;                          /* must outlive the budget */
    void (*exhausted)(void *context, const char *cause); /* NULL aborts */
    void *context;
};

/* NULL settings give a budget without a limit. */
struct memory *memory_create(const struct memory_settings *settings);
/* Another with the same settings. */
struct memory *memory_create_like(const struct memory *other);
/* Also frees every block that is still allocated. */
void memory_destroy(struct memory *memory);

/* Zeroed. */
void *memory_alloc(struct memory *memory, size_t count, size_t size);
#define ALLOCATE(memory, type, count) ((type *)memory_alloc(memory, count, sizeof(type)))
/* For what piles up and is seldom read. It spills early, and so leaves room for the work on it. Zeroed. */
void *memory_alloc_cold(struct memory *memory, size_t size);
/* For buffers that are reused all the time: charged, but never spilled, also after a resize. Not zeroed. */
void *memory_alloc_resident(struct memory *memory, size_t bytes);
/* Keeps the contents, as far as they fit. A block that only grows gets zeros. A NULL block allocates. */
void *memory_resize(struct memory *memory, void *block, size_t count, size_t size);
/* The same for a caller who writes each byte before reading it: added bytes are undefined. */
void *memory_reserve(struct memory *memory, void *block, size_t count, size_t size);
#define RESERVE(memory, type, count) ((type *)memory_reserve(memory, NULL, count, sizeof(type)))
/* Returns the array with room for at least `needed` items, doubling `*capacity` as required. */
void *memory_grow(struct memory *memory, void *block, size_t *capacity, size_t needed, size_t size);
void memory_free(struct memory *memory, const void *block);

char *memory_printf(struct memory *memory, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Counts what a library holds against the budget, for as long as that lasts. */
void memory_charge(struct memory *memory, size_t bytes);
/* Reports that a library could not allocate, or that a count outgrew its type. Does not return. */
__attribute__((noreturn)) void memory_exhausted(struct memory *memory, const char *cause);

size_t memory_spilled_bytes(struct memory *memory);

#endif
