/*
 * Finds the sites whose live memory rises from step to step. A site is an operator at a line, on one device.
 *
 * A site leaks if blocks that it allocated in three or more steps are all alive when the last step ends, and it is
 * still adding to them. With K for such a block and r for one that was released:
 *
 *     K K K K K   a leak                         K K K r r   warm-up: it has stopped
 *     r K r K r K a leak in every other step     r r r r K   the last step's gradients
 *     r r K K K   a queue, if the r's lived as long as the oldest K has
 *
 * A queue that is longer than the capture looks like the first line, but lets go of as much that is older than the
 * capture. That shows in the allocator's total, and is set off against the sites.
 *
 * The first step may hold warm-up and the last what the next would release, so the rate is that of the steps between.
 */
#include "analyse/memory/holders.h"

/* Less is a few scalars kept for a log, and would take 260,000 steps to fill a GiB. */
#define LEAST_BYTES_A_STEP 4096
/* By how much the rises of a growing tensor, or a queue's blocks, may differ. */
#define SIZE_TOLERANCE 1.5

/* What one site did in one step. */
struct step_tally {
    int64_t kept;                  /* bytes that it allocated, and that are alive in the end */
    int64_t net_bytes, net_blocks; /* allocated less released */
};

struct search {
    struct profile *profile;
    row_id steps;
    int64_t horizon; /* what is released from then on counts as kept */
    bool is_training;
    struct step_tally *tallies; /* by step, for the site at hand */
    double *values;             /* room for one of each step */
};

static bool is_kept(const struct search *search, row_id block)
{
    int64_t end = search->profile->memory_block->end[block];
    return end == NO_INTEGER || end >= search->horizon;
}

static uint64_t site_key(const struct memory_block_table *blocks, row_id block)
{
    return hash_mix(key_of_pair(blocks->operator[block], blocks->line[block]), blocks->device[block]);
}

/* Returns for how many steps the longest-lived of its released blocks lived. */
static row_id fill_tallies(struct search *search, const struct sort_item *items, size_t count)
{
    const struct memory_block_table *blocks = search->profile->memory_block;
    row_id longest_life = 0;
    memset(search->tallies, 0, search->steps * sizeof *search->tallies);
    for (size_t i = 0; i < count; i++) {
        row_id block = items[i].row, born = memory_step_at(search->profile, blocks->start[block]);
        struct step_tally *tally = &search->tallies[born];
        tally->net_bytes = add_bytes(tally->net_bytes, blocks->bytes[block]);
        tally->net_blocks++;
        if (is_kept(search, block)) {
            tally->kept = add_bytes(tally->kept, blocks->bytes[block]);
            continue;
        }
        const struct memory_step_table *steps = search->profile->memory_step;
        row_id died = (row_id)MAX(count_at_most(steps->start, steps->count, blocks->end[block]), born + 1) - 1;
        search->tallies[died].net_bytes = add_bytes(search->tallies[died].net_bytes, -blocks->bytes[block]);
        search->tallies[died].net_blocks--;
        longest_life = MAX(longest_life, died - born);
    }
    return longest_life;
}

/* The last step's blocks count only if they are more than those that it released. */
static bool rises_in(const struct search *search, row_id step)
{
    return search->tallies[step].kept > 0 && (step + 1 < search->steps || search->tallies[step].net_blocks > 0);
}

/* Sets the figures of a site that keeps its blocks. */
static void measure_kept(const struct search *search, row_id longest_life, struct memory_leak_row *leak)
{
    struct memory *memory = search->profile->memory;
    row_id first = NO_ROW, last = NO_ROW, rises = 0;
    for (row_id step = 0; step < search->steps; step++) {
        if (!rises_in(search, step))
            continue;
        if (rises++)
            search->values[rises - 2] = step - last;
        first = MIN(first, step);
        last = step;
    }
    if (rises < LEAK_STEPS || longest_life >= (leak->line ? LEAK_STEPS - 1 : search->steps - 1 - first))
        return;
    double period = lower_median(memory, search->values, rises - 1);
    if (search->steps - 1 - last >= period || search->values[rises - 2] > 2 * period)
        return;
    size_t count = 0;
    for (row_id step = first + 1; step < last; step++)
        if (rises_in(search, step))
            search->values[count++] = (double)search->tallies[step].kept;
    leak->bytes_per_step = llround(lower_median(memory, search->values, count) / period);
    leak->steps = rises;
}

/*
 * The same for history = torch.cat([history, new]), which releases each block and rises nonetheless. Outside training
 * that is how a KV cache grows.
 */
static void measure_growth(const struct search *search, struct memory_leak_row *leak)
{
    int64_t least = INT64_MAX, most = 0;
    for (row_id step = 1; step < search->steps; step++) {
        least = MIN(least, search->tallies[step].net_bytes);
        most = MAX(most, search->tallies[step].net_bytes);
        search->values[step - 1] = (double)search->tallies[step].net_bytes;
    }
    if (search->steps <= LEAK_STEPS || least <= 0 || (double)most > SIZE_TOLERANCE * (double)least)
        return;
    leak->bytes_per_step = llround(lower_median(search->profile->memory, search->values, search->steps - 1));
    leak->steps = search->steps - 1;
}

static bool may_grow(const struct search *search, row_id block)
{
    return search->is_training &&
           text_equal(text_of(search->profile, search->profile->memory_block->operator[block]), "aten::cat");
}

/* A caller's row comes before those of its callees. */
static row_id common_module(const struct module_table *modules, row_id one, row_id other)
{
    while (one != other && one != NO_ROW && other != NO_ROW) {
        row_id *later = one > other ? &one : &other;
        *later = modules->parent[*later];
    }
    return one == other ? one : NO_ROW;
}

/* The innermost module around all that a site keeps. The last step's blocks may only be waiting for the next. */
static row_id leaking_module(const struct search *search, const struct sort_item *items, size_t count)
{
    const struct profile *profile = search->profile;
    const struct memory_block_table *blocks = profile->memory_block;
    row_id module = blocks->module[items[0].row];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        row_id block = items[i].row;
        if (is_kept(search, block) && (!kept || blocks->start[block] < profile->memory_step->start[search->steps - 1]))
            module = kept++ ? common_module(profile->module, module, blocks->module[block]) : blocks->module[block];
    }
    return module;
}

static void examine_site(struct search *search, const struct sort_item *items, size_t count)
{
    const struct memory_block_table *blocks = search->profile->memory_block;
    row_id block = items[0].row;
    struct memory_leak_row leak = {
        .device = blocks->device[block], .operator= blocks->operator[block], .line = blocks->line[block]};
    measure_kept(search, fill_tallies(search, items, count), &leak);
    if (!leak.steps && may_grow(search, block))
        measure_growth(search, &leak);
    if (leak.bytes_per_step < LEAST_BYTES_A_STEP)
        return;
    leak.module = module_path(search->profile, leaking_module(search, items, count));
    memory_leak_add(search->profile->memory_leak, leak);
}

static bool is_followed(const struct search *search, row_id block)
{
    const struct memory_block_table *blocks = search->profile->memory_block;
    return !blocks->is_workspace[block] && memory_step_at(search->profile, blocks->start[block]) != NO_ROW;
}

/* Only a site that keeps a block from before the last step, or may grow, is worth following. */
static void examine_sites(struct search *search)
{
    const struct profile *profile = search->profile;
    const struct memory_block_table *blocks = profile->memory_block;
    int64_t last_start = profile->memory_step->start[search->steps - 1];
    struct key_map suspects = {.memory = profile->memory};
    for (row_id block = 0; block < blocks->count; block++)
        if (is_kept(search, block) && (blocks->start[block] < last_start || may_grow(search, block)))
            key_map_number(&suspects, site_key(blocks, block));
    struct sort_item *items = ALLOCATE(profile->memory, struct sort_item, suspects.count ? blocks->count : 0);
    size_t count = 0;
    for (row_id block = 0; suspects.count && block < blocks->count; block++) {
        uint32_t site = key_map_get(&suspects, site_key(blocks, block));
        if (site != KEY_ABSENT && is_followed(search, block))
            items[count++] = (struct sort_item){site, block};
    }
    sort_items(profile->memory, items, count);
    for (size_t first = 0, end; first < count; first = end) {
        end = end_of_key(items, count, first);
        if (end - first >= LEAK_STEPS)
            examine_site(search, items + first, end - first);
    }
    memory_free(profile->memory, items);
    key_map_free(&suspects);
}

/* What is older than the capture, at the device's last allocation before a time. */
static int64_t older_before(const struct profile *profile, uint32_t device, int64_t time)
{
    const struct memory_block_table *blocks = profile->memory_block;
    row_id end = (row_id)count_at_most(blocks->start, blocks->count, time - 1);
    while (end && !is_block_of(profile, end - 1, device))
        end--;
    if (!end)
        return 0;
    row_id event = profile->allocation->allocated[end - 1];
    int64_t older = total_after(profile, event);
    /* Where a release was not recorded, the CPU's total does not fall either. */
    for (row_id block = 0; block < end; block++)
        if (is_block_of(profile, block, device) &&
            (device == NO_ID ? event < profile->allocation->released[block] : is_alive_after(profile, block, event)))
            older = add_bytes(older, -blocks->bytes[block]);
    return older;
}

/* Clears the rates of the device's sites that only replace older memory: one of just that size, or else the largest. */
static void set_off_older(const struct search *search, uint32_t device)
{
    const struct memory_step_table *steps = search->profile->memory_step;
    struct memory_leak_table *leaks = search->profile->memory_leak;
    int64_t released = older_before(search->profile, device, steps->end[steps->count - 2]) -
                       older_before(search->profile, device, steps->end[steps->count - 1]);
    for (int must_equal = 1; must_equal >= 0; must_equal--)
        for (row_id leak = 0; leak < leaks->count && released > 0; leak++) {
            int64_t bytes = leaks->bytes_per_step[leak];
            if (leaks->device[leak] != device ||
                (must_equal ? bytes != released : (double)bytes > SIZE_TOLERANCE * (double)released))
                continue;
            released -= bytes;
            leaks->bytes_per_step[leak] = 0;
        }
}

/* Keeps the rows that have a rate, the largest first. */
static void order_leaks(struct memory_leak_table *leaks)
{
    order_by_bytes(&leaks->any, leaks->bytes_per_step, 0);
    while (leaks->count && !leaks->bytes_per_step[leaks->count - 1])
        leaks->count--;
}

/* One forward pass through equal layers repeats as steps do, and keeps much of what it allocates for the backward pass.
 */
static bool may_be_layers(const struct search *search)
{
    const struct memory_block_table *blocks = search->profile->memory_block;
    if (search->is_training || !search->profile->memory_step->is_found[0] || search->profile->module->count)
        return false;
    double all = 0, kept = 0;
    for (row_id block = 0; block < blocks->count; block++) {
        all += (double)blocks->bytes[block];
        kept += is_kept(search, block) ? (double)blocks->bytes[block] : 0;
    }
    return kept > all / 4;
}

static void find_leaks(struct search *search)
{
    struct memory *memory = search->profile->memory;
    struct memory_leak_table *leaks = search->profile->memory_leak;
    search->tallies = ALLOCATE(memory, struct step_tally, search->steps);
    search->values = ALLOCATE(memory, double, search->steps);
    examine_sites(search);
    order_leaks(leaks);
    struct key_map devices = {.memory = memory};
    for (row_id leak = 0; leak < leaks->count; leak++) {
        size_t known = devices.count;
        if (key_map_number(&devices, leaks->device[leak]) == known)
            set_off_older(search, leaks->device[leak]);
    }
    order_leaks(leaks);
    key_map_free(&devices);
    memory_free(memory, search->tallies);
    memory_free(memory, search->values);
}

void memory_find_leaks(struct profile *profile)
{
    const struct memory_step_table *steps = profile->memory_step;
    const struct memory_pass_table *passes = profile->memory_pass;
    if (!profile->memory_event->count)
        return;
    /* Behind the last step a job tears down, and releases what it leaked too. Behind a selection it goes on. */
    struct search search = {profile, steps->count,
                            steps->count && !has_trait(profile, TRAIT_SELECTION) ? steps->end[steps->count - 1]
                                                                                 : INT64_MAX,
                            .is_training = passes->count && memchr(passes->phase, PHASE_BACKWARD, passes->count)};
    enum leak_check outcome = !profile->memory_block->count                         ? LEAKS_NEED_BLOCKS
                              : steps->count < LEAK_STEPS || may_be_layers(&search) ? LEAKS_NEED_STEPS
                                                                                    : LEAKS_SOUGHT;
    memory_search_add(profile->memory_search,
                      (struct memory_search_row){(uint8_t)outcome, steps->count, steps->count && steps->is_found[0]});
    if (outcome == LEAKS_SOUGHT)
        find_leaks(&search);
}
