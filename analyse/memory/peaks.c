/* Finds each device's peak among the allocator's own totals, which include what is older than the capture. */
#include "analyse/memory/holders.h"
#include "analyse/memory/slices.h"

/* Each is a walk through all events, and only damage makes more. */
#define MOST_DEVICES 64

struct device_use {
    uint32_t device;
    row_id peak;            /* of memory_event; NO_ROW if only CANN's memory is known */
    struct interval window; /* of what is selected, its end included */
    int64_t most_reserved, workspace;
};

struct device_uses {
    struct device_use items[MOST_DEVICES];
    size_t count;
};

/* NULL if there is no room for the device. */
static struct device_use *use_of(struct device_uses *uses, uint32_t device)
{
    for (size_t i = 0; i < uses->count; i++)
        if (uses->items[i].device == device)
            return &uses->items[i];
    if (uses->count == MOST_DEVICES)
        return NULL;
    uses->items[uses->count] = (struct device_use){device, NO_ROW, {INT64_MAX, INT64_MIN}, 0, 0};
    return &uses->items[uses->count++];
}

static void widen(struct device_use *use, int64_t time)
{
    use->window = (struct interval){MIN(use->window.start, time), MAX(use->window.end, time)};
}

static void survey_framework(const struct profile *profile, struct device_uses *uses)
{
    const struct memory_event_table *events = profile->memory_event;
    bool has_device = false;
    for (row_id event = 0; event < events->count && !has_device; event++)
        has_device = events->device[event] != NO_ID;
    for (row_id event = 0; event < events->count; event++) {
        bool is_wanted =
            (events->device[event] != NO_ID || !has_device) && is_selected_time(profile, events->time[event]);
        struct device_use *use = is_wanted ? use_of(uses, events->device[event]) : NULL;
        if (use && events->is_workspace[event]) {
            use->workspace = MAX(use->workspace, events->reserved[event]);
        } else if (use) {
            widen(use, events->time[event]);
            use->most_reserved = MAX(use->most_reserved, events->reserved[event]);
            if (use->peak == NO_ROW || events->allocated[event] > events->allocated[use->peak])
                use->peak = event;
        }
    }
}

/* A device that no framework has used gets the window of these readings. */
static void survey_readings(const struct profile *profile, struct device_uses *uses, const struct table *table,
                            const uint32_t *devices, const int64_t *times, const int64_t *bytes)
{
    for (row_id row = 0; row < table->count; row++) {
        struct device_use *use =
            bytes[row] > 0 && keeps_host_time(profile, times[row]) ? use_of(uses, devices[row]) : NULL;
        if (use && use->peak == NO_ROW)
            widen(use, times[row]);
    }
}

/* Where --time keeps no event of the allocator, it holds what it held before. Before its first, there is no answer. */
static void carry_level(const struct profile *profile, struct device_use *use)
{
    const struct memory_event_table *events = profile->memory_event;
    for (row_id event = 0; event < events->count; event++) {
        if (!is_total_of(profile, event, use->device))
            continue;
        if (events->time[event] >= use->window.start) {
            use->window.end = use->peak == NO_ROW ? INT64_MIN : use->window.end;
            return;
        }
        use->peak = event;
        use->most_reserved = events->reserved[event];
    }
}

static int64_t if_positive(int64_t bytes)
{
    return bytes > 0 ? bytes : NO_INTEGER;
}

static void describe_moment(struct profile *profile, row_id event, struct memory_peak_row *peak)
{
    const struct memory_block_table *blocks = profile->memory_block;
    peak->time = profile->memory_event->time[event];
    peak->allocated = total_after(profile, event);
    peak->reserved = if_positive(profile->memory_event->reserved[event]);
    peak->older = add_holders(profile, event);
    peak->step = step_number_at(profile, peak->time);
    peak->phase = phase_at(profile, peak->time);
    for (row_id block = 0; block < blocks->count; block++) {
        peak->has_operators |= profile->allocation->op[block] != NO_ROW;
        if (profile->allocation->allocated[block] != event)
            continue;
        peak->operator= blocks->operator[block];
        peak->line = blocks->line[block];
        peak->phase = blocks->phase[block];
    }
}

static void add_peak(struct profile *profile, const struct device_use *use)
{
    struct memory_peak_row peak = {use->device,
                                   .time = NO_INTEGER,
                                   .allocated = NO_INTEGER,
                                   .older = NO_INTEGER,
                                   .reserved = NO_INTEGER,
                                   .most_reserved = if_positive(use->most_reserved),
                                   .workspace = if_positive(use->workspace),
                                   .step = NO_INTEGER};
    if (use->peak != NO_ROW)
        describe_moment(profile, use->peak, &peak);
    add_slices(profile, use->window, &peak);
    if (use->peak != NO_ROW || peak.cann > 0 || peak.process > 0)
        memory_peak_add(profile->memory_peak, peak);
    else
        profile->memory_slice->count -= MEMORY_SLICES;
}

void memory_find_peaks(struct profile *profile)
{
    const struct ge_memory_event_table *cann = profile->ge_memory_event;
    const struct memory_sample_table *samples = profile->memory_sample;
    const struct module_memory_table *parts = profile->module_memory;
    struct device_uses uses = {.count = 0};
    survey_framework(profile, &uses);
    if (!uses.count || uses.items[0].device == NO_ID) {
        survey_readings(profile, &uses, &cann->any, cann->device, cann->time, cann->allocated);
        survey_readings(profile, &uses, &samples->any, samples->device, samples->time, samples->total);
        survey_readings(profile, &uses, &parts->any, parts->device, parts->time, parts->reserved);
    }
    for (size_t i = 0; i < uses.count; i++)
        if (uses.items[i].peak == NO_ROW)
            carry_level(profile, &uses.items[i]);
    struct sort_item order[MOST_DEVICES];
    for (row_id i = 0; i < uses.count; i++)
        order[i] = (struct sort_item){
            ~(uint64_t)(uses.items[i].peak == NO_ROW ? 0 : total_after(profile, uses.items[i].peak)), i};
    sort_items(profile->memory, order, uses.count);
    for (size_t i = 0; i < uses.count; i++)
        if (uses.items[order[i].row].window.start <= uses.items[order[i].row].window.end)
            add_peak(profile, &uses.items[order[i].row]);
}
