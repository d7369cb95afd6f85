/*
 * A request takes the front of the smallest spare range that holds it, and ranges that come back join their
 * neighbours. Only when none is large enough does the pool ask the kernel, for whole huge pages. The spare ranges are
 * then evidently crumbs, so most of them are returned first, which keeps the peak near what is really in use.
 *
 * With 3 MB and 5 MB spare, a request for 4 MB leaves 3 MB and 1 MB. Once it comes back, there are 3 and 5 again.
 */
#include "analyse/base/page_pool.h"

#include <sys/mman.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes) (void)0
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes) (void)0
#endif

#define HUGE_PAGE (2 * MIB)
/* A pool that needs less is cheaper in small pages. */
#define HUGE_FROM (512 * KIB)
/* Of what is in use, when the kernel must be asked for more. */
#define KEPT_CRUMBS(used) ((used) / 64)

static size_t round_up(size_t bytes, size_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

static size_t whole_pages(size_t bytes)
{
    return round_up(bytes, (size_t)getpagesize());
}

/* NULL if none has that many bytes. */
static struct page_range *smallest_spare(struct page_pool *pool, size_t bytes)
{
    struct page_range *best = NULL;
    for (struct page_range *range = pool->spares; range < pool->spares + pool->count; range++)
        if (range->bytes >= bytes && (!best || range->bytes < best->bytes))
            best = range;
    return best;
}

static char *take_front(struct page_pool *pool, struct page_range *range, size_t bytes)
{
    char *start = range->start;
    *range = (struct page_range){start + bytes, range->bytes - bytes};
    if (!range->bytes)
        *range = pool->spares[--pool->count];
    pool->spare_bytes -= bytes;
    ASAN_UNPOISON_MEMORY_REGION(start, bytes);
    return start;
}

static void unmap_smallest(struct page_pool *pool, size_t most_bytes)
{
    struct page_range *range = smallest_spare(pool, 0);
    size_t bytes = MIN(range->bytes, most_bytes);
    munmap(take_front(pool, range, bytes), bytes);
}

void page_pool_trim(struct page_pool *pool, size_t spare_bytes)
{
    while (pool->spare_bytes > spare_bytes)
        unmap_smallest(pool, whole_pages(pool->spare_bytes - spare_bytes));
}

static void add_spare(struct page_pool *pool, struct page_range added)
{
    if (!added.bytes)
        return;
    ASAN_POISON_MEMORY_REGION(added.start, added.bytes);
    pool->spare_bytes += added.bytes;
    for (size_t i = pool->count; i--;) {
        struct page_range range = pool->spares[i];
        if (range.start + range.bytes != added.start && added.start + added.bytes != range.start)
            continue;
        added = (struct page_range){MIN(range.start, added.start), range.bytes + added.bytes};
        pool->spares[i] = pool->spares[--pool->count];
    }
    if (pool->count == MOST_SPARE_RANGES)
        unmap_smallest(pool, SIZE_MAX);
    pool->spares[pool->count++] = added;
}

static char *map_pages(size_t bytes)
{
    char *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

/* Kernels before 6.7 do not align a mapping by themselves. */
static char *map_huge_pages(size_t bytes)
{
    char *mapping = map_pages(bytes + HUGE_PAGE);
    if (!mapping)
        return NULL;
    size_t before = HUGE_PAGE - (uintptr_t)mapping % HUGE_PAGE;
    munmap(mapping, before);
    if (before < HUGE_PAGE)
        munmap(mapping + before + bytes, HUGE_PAGE - before);
    madvise(mapping + before, bytes, MADV_HUGEPAGE);
    return mapping + before;
}

static char *take_fresh(struct page_pool *pool, size_t bytes)
{
    page_pool_trim(pool, MAX(KEPT_CRUMBS(pool->used_bytes), 2 * HUGE_PAGE));
    if (pool->used_bytes + bytes < HUGE_FROM)
        return map_pages(bytes);
    size_t mapped = round_up(bytes, HUGE_PAGE);
    char *start = map_huge_pages(mapped);
    if (start) {
        add_spare(pool, (struct page_range){start + bytes, mapped - bytes});
        return start;
    }
    page_pool_trim(pool, 0);
    return map_pages(bytes);
}

char *page_pool_take(struct page_pool *pool, size_t bytes, bool *is_fresh)
{
    bytes = whole_pages(bytes);
    struct page_range *range = smallest_spare(pool, bytes);
    *is_fresh = !range;
    char *start = range ? take_front(pool, range, bytes) : take_fresh(pool, bytes);
    pool->used_bytes += start ? bytes : 0;
    return start;
}

void page_pool_give(struct page_pool *pool, char *start, size_t bytes)
{
    pool->used_bytes -= whole_pages(bytes);
    add_spare(pool, (struct page_range){start, whole_pages(bytes)});
}

bool page_pool_resize(struct page_pool *pool, char *start, size_t bytes, size_t new_bytes)
{
    bytes = whole_pages(bytes);
    new_bytes = whole_pages(new_bytes);
    if (new_bytes <= bytes) {
        page_pool_give(pool, start + new_bytes, bytes - new_bytes);
        return true;
    }
    for (struct page_range *range = pool->spares; range < pool->spares + pool->count; range++) {
        if (range->start == start + bytes && range->bytes >= new_bytes - bytes) {
            take_front(pool, range, new_bytes - bytes);
            pool->used_bytes += new_bytes - bytes;
            return true;
        }
    }
    return false;
}
