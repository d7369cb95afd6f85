/* What the report draws over time, thinned to a fixed number of points: one step's parts, memory and host counters. */
#include "analyse/model/sort.h"
#include "analyse/rank/accounting.h"
#include "analyse/rank/stated_accounts.h"

#define STRIP_SLICES 400

struct curve {
    struct profile *profile;
    struct interval window;
    double peaks[CURVE_POINTS];
    double held; /* of a level: its value since held_since */
    int64_t held_since;
};

static void clear(struct curve *curve)
{
    for (size_t point = 0; point < CURVE_POINTS; point++)
        curve->peaks[point] = NO_REAL;
    curve->held = NO_REAL;
}

static size_t point_at(const struct curve *curve, int64_t time)
{
    double share = ((double)time - (double)curve->window.start) / (double)(curve->window.end - curve->window.start);
    return (size_t)MIN(MAX(share, 0) * CURVE_POINTS, CURVE_POINTS - 1);
}

static void add_stretch(struct curve *curve, int64_t start, int64_t end, double value)
{
    if (!isfinite(value) || end < curve->window.start || start > curve->window.end)
        return;
    for (size_t point = point_at(curve, start), last = point_at(curve, end); point <= last; point++)
        if (!(curve->peaks[point] >= value))
            curve->peaks[point] = value;
}

static void set_level(struct curve *curve, int64_t time, double value)
{
    if (value == curve->held)
        return;
    add_stretch(curve, curve->held_since, time, curve->held);
    curve->held = value;
    curve->held_since = time;
}

static void finish(struct curve *curve, const char *name, const char *unit)
{
    add_stretch(curve, curve->held_since, curve->window.end, curve->held);
    bool is_measured = false;
    for (size_t point = 0; point < CURVE_POINTS; point++)
        is_measured |= curve->peaks[point] > 0;
    struct curve_point_row row = {intern(curve->profile, name), .unit = intern(curve->profile, unit)};
    for (size_t point = 0; is_measured && point < CURVE_POINTS; point++) {
        row.value = curve->peaks[point];
        curve_point_add(curve->profile->curve_point, row);
    }
    clear(curve);
}

static void add_allocator_curve(struct curve *curve, const char *name, const int64_t *bytes)
{
    const struct memory_event_table *events = curve->profile->memory_event;
    bool has_one_device = curve->profile->account->devices[0] <= 1;
    for (row_id row = 0; row < events->count; row++)
        if (!events->is_workspace[row] && bytes[row] >= 0 &&
            (has_one_device || is_accounted_device(curve->profile, events->device[row])))
            set_level(curve, events->time[row], (double)bytes[row] / MIB);
    finish(curve, name, "MiB");
}

static void add_device_curves(struct curve *curve)
{
    const struct profile *profile = curve->profile;
    const struct memory_sample_table *samples = profile->memory_sample;
    const struct frequency_point_table *points = profile->frequency_point;
    add_allocator_curve(curve, "Memory allocated", profile->memory_event->allocated);
    add_allocator_curve(curve, "Memory reserved", profile->memory_event->reserved);
    for (row_id row = 0; row < samples->count; row++)
        if (!samples->is_device[row] && is_accounted_device(profile, samples->device[row]))
            set_level(curve, samples->time[row], (double)samples->total[row] / MIB);
    finish(curve, "Memory of the process", "MiB");
    for (row_id row = 0; row < points->count; row++)
        if (is_accounted_device(profile, points->device[row]))
            set_level(curve, points->time[row], (double)points->mhz[row]);
    finish(curve, "AI Core frequency", "MHz");
}

static void add_host_curves(struct curve *curve)
{
    const struct profile *profile = curve->profile;
    const struct network_rate_table *rates = profile->network_rate;
    const struct memory_bandwidth_table *traffic = profile->memory_bandwidth;
    const struct host_usage_table *usage = profile->host_usage;
    bool has_device = profile->account->device[0] != NO_ID;
    for (row_id row = 0; row < rates->count; row++)
        if (!has_device || is_accounted_device(profile, rates->device[row]))
            add_stretch(curve, rates->start[row], rates->end[row], rates->total_mb[row]);
    finish(curve, "Network, busiest port", "MB/s");
    for (row_id row = 0; row < traffic->count; row++)
        add_stretch(curve, traffic->start[row], traffic->end[row], traffic->total_mb[row]);
    finish(curve, "Host memory traffic", "MB/s");
    for (row_id row = 1; row < usage->count; row++)
        add_stretch(curve, usage->time[row - 1], usage->time[row], usage->cpu_percent[row]);
    finish(curve, "Host CPU", "%");
}

static void widen(struct interval *window, const int64_t *starts, const int64_t *ends, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *window = (struct interval){MIN(window->start, starts[i]), MAX(window->end, ends[i])};
}

/* Each slice goes to the part that is owed most, so that parts finer than a slice still get their share. */
static void draw_strip(struct profile *profile)
{
    const struct step_span_table *spans = profile->step_span;
    /* The middle one, counted so that ranks with and without a slow start agree. */
    bool has_slow_start = profile->left_out_step->count && profile->left_out_step->fate[0] == STEP_SLOW_START;
    row_id step = (profile->step_account->count + has_slow_start) / 2 - has_slow_start;
    int64_t start = profile->step_account->start[step], time = start;
    double length = (double)(profile->step_account->end[step] - start), owed[PART_COUNT] = {0};
    size_t span = count_at_most(spans->start, spans->count, start) - 1;
    for (size_t slice = 0; slice < STRIP_SLICES; slice++) {
        int64_t end = start + (int64_t)(length * (double)(slice + 1) / STRIP_SLICES);
        double present[PART_COUNT] = {0};
        while (span < spans->count && time < end) {
            int64_t until = MIN(end, spans->end[span]);
            present[spans->part[span]] += (double)(until - time);
            time = until;
            span += until == spans->end[span];
        }
        size_t chosen = PART_COUNT;
        for (size_t part = 0; part < PART_COUNT; part++) {
            owed[part] += present[part];
            if (present[part] > 0 && (chosen == PART_COUNT || owed[part] > owed[chosen]))
                chosen = part;
        }
        chosen = MIN(chosen, PART_IDLE);
        owed[chosen] -= length / STRIP_SLICES;
        step_overview_slice_add(profile->step_overview_slice,
                                (struct step_overview_slice_row){(uint8_t)chosen, .step = step});
    }
}

static void draw_curves(struct profile *profile)
{
    struct curve curve = {profile, .window = {INT64_MAX, INT64_MIN}};
    widen(&curve.window, profile->step_account->start, profile->step_account->end, profile->step_account->count);
    if (!profile->step_account->count) {
        widen(&curve.window, profile->network_rate->start, profile->network_rate->end, profile->network_rate->count);
        widen(&curve.window, profile->memory_bandwidth->start, profile->memory_bandwidth->end,
              profile->memory_bandwidth->count);
        widen(&curve.window, profile->host_usage->time, profile->host_usage->time, profile->host_usage->count);
    }
    bool has_only_memory =
        profile->account->gaps[0] && profile->account->device[0] == NO_ID && !profile->step_account->count;
    if (has_only_memory)
        widen(&curve.window, profile->memory_event->time, profile->memory_event->time, profile->memory_event->count);
    if (curve.window.start >= curve.window.end)
        return;
    clear(&curve);
    if (has_only_memory)
        add_device_curves(&curve);
    if (profile->step_account->count) {
        if (profile->account->device[0] != NO_ID && !is_stated_account(profile))
            draw_strip(profile);
        add_device_curves(&curve);
    }
    add_host_curves(&curve);
}

void rank_curves(struct profile *profile)
{
    for_each_account(profile, draw_curves, "step_overview_slice curve_point");
}
