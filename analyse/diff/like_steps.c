/*
 * Counts of tokens are one size if their first five bits are alike: each up to 31 stands alone, and 1024-1087 go
 * together. With 40 decodes of 2 tokens and 9 of 3 in one run, and 5 and 12 in the other, size 3 is shared most: by 9
 * steps a side. So few make a noisy median. Neighbouring sizes therefore join it for as long as, within each run, their
 * kernels take about as long: if 2 tokens cost what 3 do, all these steps are compared.
 */
#include "analyse/diff/like_steps.h"

#define SIZE_BITS 5
#define SIZES (32 << SIZE_BITS)
/* Two sizes are alike if their compute differs by no more than this share of a step. */
#define LIKE_SHARE 0.02

struct size_sums {
    size_t steps;
    double compute_ms, total_ms; /* sums */
};

struct census {
    struct size_sums sizes[STEP_CLASS_COUNT][SIZES];
    size_t of_class[STEP_CLASS_COUNT];
};

static size_t size_of(uint32_t tokens)
{
    size_t dropped = 0;
    while (tokens >> dropped >> SIZE_BITS)
        dropped++;
    return dropped << SIZE_BITS | tokens >> dropped;
}

static struct step_kind kind_of(enum step_class class, size_t size)
{
    uint32_t dropped = (uint32_t)(size >> SIZE_BITS), least = (uint32_t)(size % (1 << SIZE_BITS)) << dropped;
    return (struct step_kind){class, least, least + ((1U << dropped) - 1)};
}

static void count_steps(struct census *census, const struct cost_set *set)
{
    for (size_t i = 0; i < set->count; i++) {
        const struct capture_costs *costs = set->items[i];
        for (const struct step_outline *step = costs->outlines; step < costs->outlines + costs->step_count; step++) {
            struct size_sums *sums = &census->sizes[step->class][size_of(step->tokens)];
            *sums = (struct size_sums){sums->steps + 1, sums->compute_ms + step->compute_ms,
                                       sums->total_ms + step->total_ms};
            census->of_class[step->class]++;
        }
    }
}

static enum step_class main_class(const struct census *census)
{
    enum step_class commonest = CLASS_OTHER;
    for (enum step_class class = CLASS_OTHER; class < STEP_CLASS_COUNT; ++class)
        commonest = census->of_class[class] >= census->of_class[commonest] ? class : commonest;
    return commonest;
}

static bool costs_alike(const struct size_sums *own, const struct size_sums *shared)
{
    return !own->steps || fabs(own->compute_ms / (double)own->steps - shared->compute_ms / (double)shared->steps) <=
                              LIKE_SHARE * shared->total_ms / (double)shared->steps;
}

/* The last size in one direction that is like the shared one. Size 0 is like no other. */
static size_t farthest_like(const struct size_sums *base, const struct size_sums *new, size_t shared, int direction)
{
    size_t farthest = shared;
    for (size_t size = shared; shared && size && size < SIZES && costs_alike(&base[size], &base[shared]) &&
                               costs_alike(&new[size], &new[shared]);
         size += (size_t)direction)
        farthest = base[size].steps || new[size].steps ? size : farthest;
    return farthest;
}

/* Returns how many steps a side the sizes that it chose for a class have. */
static size_t match_sizes(const struct census runs[RUN_SIDES], struct step_kind *kind)
{
    const struct size_sums *base = runs[RUN_BASE].sizes[kind->class], *new = runs[RUN_NEW].sizes[kind->class];
    size_t shared = 0, steps[RUN_SIDES] = {0};
    for (size_t size = 0; size < SIZES; size++)
        shared = MIN(base[size].steps, new[size].steps) > MIN(base[shared].steps, new[shared].steps) ? size : shared;
    if (!base[shared].steps || !new[shared].steps)
        return 0;
    size_t least = farthest_like(base, new, shared, -1), most = farthest_like(base, new, shared, 1);
    kind->least_tokens = kind_of(kind->class, least).least_tokens;
    kind->most_tokens = kind_of(kind->class, most).most_tokens;
    for (size_t size = least; size <= most; size++) {
        steps[RUN_BASE] += base[size].steps;
        steps[RUN_NEW] += new[size].steps;
    }
    return MIN(steps[RUN_BASE], steps[RUN_NEW]);
}

/* Falls back on the whole of each run's main class. A run that does not tell sizes or classes raises no doubt. */
static const char *take_main_classes(struct memory *memory, const struct census runs[RUN_SIDES],
                                     struct step_kind kinds[RUN_SIDES])
{
    enum step_class base = main_class(&runs[RUN_BASE]), new = main_class(&runs[RUN_NEW]);
    kinds[RUN_BASE] = (struct step_kind){base, 0, UINT32_MAX};
    kinds[RUN_NEW] = (struct step_kind){new, 0, UINT32_MAX};
    if (base == CLASS_OTHER || new == CLASS_OTHER)
        return NULL;
    if (base != new)
        return memory_printf(memory, "the runs have no steps alike: %s steps are compared with %s steps",
                             STEP_CLASSES[base].name, STEP_CLASSES[new].name);
    return runs[RUN_BASE].sizes[base][0].steps || runs[RUN_NEW].sizes[new][0].steps
               ? NULL
               : memory_printf(memory, "the runs' %s steps differ in their number of tokens", STEP_CLASSES[base].name);
}

struct like_steps find_like_steps(struct memory *memory, const struct cost_set sets[RUN_SIDES])
{
    struct census *runs = ALLOCATE(memory, struct census, RUN_SIDES);
    for (size_t side = 0; side < RUN_SIDES; side++)
        count_steps(&runs[side], &sets[side]);
    struct like_steps like = {.count = 0};
    size_t most = 0;
    for (enum step_class class = CLASS_OTHER; class < STEP_CLASS_COUNT; ++class) {
        struct step_kind kind = {class, 0, 0};
        size_t shared = match_sizes(runs, &kind), at = shared > most ? 0 : like.count;
        if (!shared)
            continue;
        memmove(like.kinds[like.count++], like.kinds[at], sizeof like.kinds[at]);
        like.kinds[at][RUN_BASE] = like.kinds[at][RUN_NEW] = kind;
        most = MAX(most, shared);
    }
    if (!like.count)
        like.doubt = take_main_classes(memory, runs, like.kinds[like.count++]);
    memory_free(memory, runs);
    return like;
}
