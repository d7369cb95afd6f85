#include "analyse/memory/slices.h"

#include "analyse/memory/holders.h"

/* What the framework holds at one moment. */
struct level {
    int64_t allocated, reserved, held[MEMORY_CATEGORY_COUNT];
};

/* Readings in any order, as the most in each slice. */
struct gauge {
    struct interval window;
    int64_t most[MEMORY_SLICES], last[MEMORY_SLICES], last_time[MEMORY_SLICES];
    int64_t outside, outside_distance; /* the nearest reading beyond the window */
};

static size_t slice_at(struct interval window, int64_t time)
{
    double share = ((double)time - (double)window.start) / ((double)window.end - (double)window.start + 1);
    return (size_t)MIN(MAX(share, 0) * MEMORY_SLICES, MEMORY_SLICES - 1);
}

static void gauge_reset(struct gauge *gauge, struct interval window)
{
    *gauge = (struct gauge){window, .outside = NO_INTEGER, .outside_distance = INT64_MAX};
    for (size_t slice = 0; slice < MEMORY_SLICES; slice++)
        gauge->most[slice] = gauge->last_time[slice] = NO_INTEGER;
}

static void gauge_add(struct gauge *gauge, int64_t time, int64_t bytes)
{
    bytes = MIN(MAX(bytes, 0), MOST_BYTES);
    int64_t distance = MAX(gauge->window.start - time, time - gauge->window.end);
    if (distance > 0) {
        gauge->outside = distance < gauge->outside_distance ? bytes : gauge->outside;
        gauge->outside_distance = MIN(gauge->outside_distance, distance);
        return;
    }
    size_t slice = slice_at(gauge->window, time);
    gauge->most[slice] = MAX(gauge->most[slice], bytes);
    gauge->last[slice] = time >= gauge->last_time[slice] ? bytes : gauge->last[slice];
    gauge->last_time[slice] = MAX(gauge->last_time[slice], time);
}

/* A slice without a reading keeps the one before, and those before the first take that. */
static void gauge_finish(struct gauge *gauge)
{
    int64_t held = gauge->outside;
    for (size_t slice = MEMORY_SLICES; slice--;)
        held = gauge->most[slice] == NO_INTEGER ? held : gauge->most[slice];
    for (size_t slice = 0; slice < MEMORY_SLICES; slice++) {
        if (gauge->most[slice] == NO_INTEGER)
            gauge->most[slice] = held;
        else
            held = gauge->last[slice];
    }
}

static size_t fullest(const int64_t *bytes)
{
    size_t found = 0;
    for (size_t slice = 1; slice < MEMORY_SLICES; slice++)
        found = bytes[slice] > bytes[found] ? slice : found;
    return found;
}

/* Reads the part of CANN that begins at a row of module_memory, and returns the row of the next. */
static row_id read_part(const struct profile *profile, row_id first, struct gauge *gauge)
{
    const struct module_memory_table *rows = profile->module_memory;
    row_id row = first;
    gauge_reset(gauge, gauge->window);
    for (; row < rows->count && rows->device[row] == rows->device[first] && rows->module[row] == rows->module[first];
         row++)
        gauge_add(gauge, rows->time[row], rows->reserved[row]);
    gauge_finish(gauge);
    return row;
}

/* The part APP is what the framework reserved. */
static bool is_own_part(const struct profile *profile, row_id row, uint32_t device)
{
    const struct module_memory_table *rows = profile->module_memory;
    return rows->device[row] == device && !text_equal(text_of(profile, rows->module_name[row]), "APP");
}

static void add_part(struct profile *profile, uint32_t device, string_id name, int64_t bytes)
{
    if (bytes > 0)
        peak_share_add(profile->peak_share, (struct peak_share_row){device, SHARE_CANN, name, bytes});
}

/* Without the sampler of its parts, only what it holds for kernels is known. */
static int64_t follow_cann(struct profile *profile, uint32_t device, struct gauge *gauge, int64_t *sums)
{
    const struct module_memory_table *parts = profile->module_memory;
    const struct ge_memory_event_table *events = profile->ge_memory_event;
    row_id first_share = profile->peak_share->count;
    for (row_id row = 0, next; row < parts->count; row = next) {
        next = read_part(profile, row, gauge);
        for (size_t slice = 0; slice < MEMORY_SLICES && is_own_part(profile, row, device); slice++)
            sums[slice] = add_bytes(MAX(sums[slice], 0), gauge->most[slice]);
    }
    size_t peak = fullest(sums);
    for (row_id row = 0, next; sums[peak] > 0 && row < parts->count; row = next) {
        next = read_part(profile, row, gauge);
        if (is_own_part(profile, row, device))
            add_part(profile, device, parts->module_name[row], gauge->most[peak]);
    }
    if (sums[peak] <= 0) {
        gauge_reset(gauge, gauge->window);
        for (row_id row = 0; row < events->count; row++)
            if (events->device[row] == device)
                gauge_add(gauge, events->time[row], MAX(events->reserved[row], events->allocated[row]));
        gauge_finish(gauge);
        memcpy(sums, gauge->most, sizeof gauge->most);
        peak = fullest(sums);
        add_part(profile, device, intern(profile, "GE"), sums[peak]);
    }
    finish_shares(profile, first_share);
    return sums[peak];
}

static int64_t follow_process(const struct profile *profile, uint32_t device, struct gauge *gauge, int64_t *bytes)
{
    const struct memory_sample_table *samples = profile->memory_sample;
    gauge_reset(gauge, gauge->window);
    for (row_id row = 0; row < samples->count; row++)
        if (samples->device[row] == device && !samples->is_device[row] && samples->total[row] > 0)
            gauge_add(gauge, samples->time[row], samples->total[row]);
    gauge_finish(gauge);
    memcpy(bytes, gauge->most, sizeof gauge->most);
    return bytes[fullest(bytes)];
}

/* The categories are made to sum to the total: `rest` takes what no block explains. */
static void store_level(struct memory_slice_table *slices, row_id row, const struct level *level,
                        enum memory_category rest)
{
    int64_t *const columns[MEMORY_CATEGORY_COUNT] = {slices->older,     slices->parameters,  slices->optimizer_state,
                                                     slices->gradients, slices->activations, slices->temporaries,
                                                     slices->other};
    int64_t left = slices->allocated[row] = level->allocated;
    slices->reserved[row] = level->reserved > 0 ? level->reserved : NO_INTEGER;
    for (size_t category = 0; category < MEMORY_CATEGORY_COUNT; category++)
        left -= columns[category][row] = MIN(MAX(level->held[category], 0), left);
    columns[rest][row] += left;
}

static void count_block(const struct profile *profile, row_id block, int sign, struct level *level)
{
    int64_t *held = &level->held[profile->memory_block->category[block]];
    *held = add_bytes(*held, sign * profile->memory_block->bytes[block]);
}

/* Replays the device's events, and keeps the fullest moment of each slice. */
static void follow_framework(struct profile *profile, const struct memory_peak_row *peak, struct interval window,
                             row_id first)
{
    const struct memory_event_table *events = profile->memory_event;
    const struct memory_block_table *blocks = profile->memory_block;
    struct memory_slice_table *slices = profile->memory_slice;
    row_id *ending = no_rows(profile->memory, events->count), block = 0;
    enum memory_category rest = peak->older == NO_INTEGER ? HELD_OTHER : HELD_OLDER;
    struct level level = {0};
    size_t begun = 0;
    for (row_id event = 0; event < events->count && events->time[event] <= window.end; event++) {
        if (!is_total_of(profile, event, peak->device))
            continue;
        bool is_shown = events->time[event] >= window.start && is_selected_time(profile, events->time[event]);
        for (size_t slice = slice_at(window, events->time[event]); is_shown && begun <= slice; begun++)
            store_level(slices, first + (row_id)begun, begun ? &level : &(struct level){0}, rest);
        if (ending[event] != NO_ROW)
            count_block(profile, ending[event], -1, &level);
        for (; block < blocks->count && profile->allocation->allocated[block] <= event; block++) {
            if (!is_block_of(profile, block, peak->device))
                continue;
            count_block(profile, block, 1, &level);
            if (blocks->ended[block] != NO_ROW)
                ending[blocks->ended[block]] = block;
        }
        level.allocated = total_after(profile, event);
        level.reserved = events->reserved[event];
        if (is_shown && level.allocated > slices->allocated[first + begun - 1])
            store_level(slices, first + (row_id)begun - 1, &level, rest);
    }
    for (; begun < MEMORY_SLICES; begun++)
        store_level(slices, first + (row_id)begun, &level, rest);
    memory_free(profile->memory, ending);
}

void add_slices(struct profile *profile, struct interval window, struct memory_peak_row *peak)
{
    struct memory_slice_table *slices = profile->memory_slice;
    row_id first = slices->count;
    double width = ((double)window.end - (double)window.start + 1) / MEMORY_SLICES;
    for (size_t slice = 0; slice < MEMORY_SLICES; slice++)
        memory_slice_add(
            slices, (struct memory_slice_row){peak->device, window.start + (int64_t)(width * (double)slice),
                                              .allocated = NO_INTEGER, .reserved = NO_INTEGER, .cann = NO_INTEGER});
    struct gauge gauge = {window, .outside = NO_INTEGER};
    peak->cann = follow_cann(profile, peak->device, &gauge, slices->cann + first);
    peak->process = follow_process(profile, peak->device, &gauge, slices->process + first);
    if (peak->allocated != NO_INTEGER)
        follow_framework(profile, peak, window, first);
}
