/*
 * Pages of ordinary memory that are used again instead of being given back. The kernel takes several times longer to
 * supply a page than an analysis takes to fill it, and one table's death is usually the next one's birth.
 *
 * Start with all zero. For one thread at a time. Sizes are rounded up to whole pages.
 */
#ifndef BASE_PAGE_POOL_H
#define BASE_PAGE_POOL_H

#include "analyse/base/common.h"

#define MOST_SPARE_RANGES 128

struct page_range {
    char *start;
    size_t bytes;
};

struct page_pool {
    struct page_range spares[MOST_SPARE_RANGES]; /* in no order; no two touch */
    size_t count, spare_bytes, used_bytes;
};

/* NULL if the kernel refuses. Pages that are not fresh hold what their last user left. */
char *page_pool_take(struct page_pool *pool, size_t bytes, bool *is_fresh);
void page_pool_give(struct page_pool *pool, char *start, size_t bytes);
/* Changes the size of what was taken, if that is possible where it lies. Shrinking always is. */
bool page_pool_resize(struct page_pool *pool, char *start, size_t bytes, size_t new_bytes);
/* Returns spare pages to the kernel until no more than this many bytes are left. */
void page_pool_trim(struct page_pool *pool, size_t spare_bytes);

#endif
