#include "export/json/steps_json.h"

#include "analyse/base/json.h"
#include "analyse/model/job.h"
#include "analyse/model/sort.h"
#include "schemas/accounting.h"

static json_t *ms_of(double ns)
{
    return json_real(round(ns) / 1e6);
}

static json_t *count_or_null(uint32_t count)
{
    return count ? json_integer(count) : json_null();
}

static bool is_whole(const struct step_bound_table *bounds, row_id bound)
{
    return bounds->step[bound] != NO_ROW && bounds->fate[bound] == STEP_COUNTED;
}

static json_t *identify(const struct profile *profile, size_t capture, enum step_class class)
{
    int64_t rank = profile->facts->rank;
    return json_pack("{so sI ss ss}", "rank", rank == NO_RANK ? json_null() : json_integer(rank), "capture",
                     (json_int_t)capture, "source", enumerator_name(STEP_SOURCES, profile->step->source[0]), "class",
                     STEP_CLASSES[class].name);
}

/* `layer` moves on with the steps. */
static void add_layers(json_t *entry, const struct profile *profile, row_id bound, row_id *layer)
{
    const struct step_layer_table *layers = profile->step_layer;
    const struct step_bound_table *bounds = profile->step_bound;
    json_t *times = json_array();
    while (*layer < layers->count && layers->step[*layer] < bounds->step[bound])
        ++*layer;
    row_id first = *layer;
    for (; *layer < layers->count && layers->step[*layer] == bounds->step[bound]; ++*layer)
        json_array_append_new(times, ms_of((double)(layers->end[*layer] - layers->start[*layer])));
    bool has_any = first < *layer;
    json_object_set_new(entry, "before_layers_ms",
                        has_any ? ms_of((double)(layers->start[first] - bounds->start[bound])) : json_null());
    json_object_set_new(entry, "layer_ms", times);
    json_object_set_new(entry, "after_layers_ms",
                        has_any ? ms_of((double)(bounds->end[bound] - layers->end[*layer - 1])) : json_null());
}

static void list_classes(const struct profile *profile, size_t capture, json_t *classes)
{
    const struct step_bound_table *bounds = profile->step_bound;
    struct sort_item *times = ALLOCATE(profile->memory, struct sort_item, bounds->count);
    for (enum step_class class = CLASS_OTHER; class < STEP_CLASS_COUNT; ++class) {
        size_t count = 0;
        for (row_id bound = 0; bound < bounds->count; bound++)
            if (is_whole(bounds, bound) && bounds->class[bound] == class)
                times[count++] = (struct sort_item){(uint64_t)(bounds->end[bound] - bounds->start[bound]), bound};
        if (!count)
            continue;
        sort_items(profile->memory, times, count);
        json_t *entry = identify(profile, capture, class);
        json_absorb(entry, json_pack("{sI so so}", "steps", (json_int_t)count, "median_ms",
                                     ms_of(key_percentile(times, count, 0.5)), "p99_ms",
                                     ms_of(key_percentile(times, count, 0.99))));
        json_array_append_new(classes, entry);
    }
    memory_free(profile->memory, times);
}

void list_steps(const struct profile *profile, size_t capture, json_t *steps, json_t *classes)
{
    const struct step_bound_table *bounds = profile->step_bound;
    const struct step_content_table *contents = profile->step_content;
    for (row_id bound = 0, layer = 0; bound < bounds->count; bound++) {
        if (!is_whole(bounds, bound))
            continue;
        row_id step = bounds->step[bound];
        int64_t number = bounds->number[bound], start = bounds->start[bound];
        json_t *entry = identify(profile, capture, bounds->class[bound]);
        json_absorb(entry,
                    json_pack("{so so so sI sI so}", "step", number == NO_INTEGER ? json_null() : json_integer(number),
                              "tokens", count_or_null(bounds->tokens[bound]), "layers",
                              count_or_null(contents->layers[step]), "kernels", (json_int_t)contents->kernels[step],
                              "start_ns", (json_int_t)start, "total_ms", ms_of((double)(bounds->end[bound] - start))));
        add_layers(entry, profile, bound, &layer);
        json_array_append_new(steps, entry);
    }
    list_classes(profile, capture, classes);
}
