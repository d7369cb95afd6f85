#include "export/json/memory_json.h"

#include "analyse/base/json.h"
#include "analyse/model/job.h"
#include "schemas/kernels.h"
#include "schemas/memory_use.h"

static json_t *integer_or_null(int64_t value)
{
    return value < 0 ? json_null() : json_integer(value);
}

static const char *text_or_null(const struct profile *profile, string_id text)
{
    return *text_of(profile, text) ? text_of(profile, text) : NULL;
}

json_t *describe_leak(const struct profile *profile, row_id leak)
{
    const struct memory_leak_table *leaks = profile->memory_leak;
    return json_pack("{sI ss? ss? ss? sI}", "bytes_per_step", (json_int_t)leaks->bytes_per_step[leak], "operator",
                     text_or_null(profile, leaks->operator[leak]), "line", text_or_null(profile, leaks->line[leak]),
                     "module", text_or_null(profile, leaks->module[leak]), "steps", (json_int_t)leaks->steps[leak]);
}

static json_t *list_holders(const struct profile *profile, uint32_t device)
{
    const struct peak_holder_table *holders = profile->peak_holder;
    json_t *list = json_array();
    for (row_id row = 0; row < holders->count; row++)
        if (holders->device[row] == device)
            json_array_append_new(list,
                                  json_pack("{sI ss? ss? ss? ss so}", "bytes", (json_int_t)holders->bytes[row],
                                            "operator", text_or_null(profile, holders->operator[row]), "line",
                                            text_or_null(profile, holders->line[row]), "module",
                                            text_or_null(profile, holders->module[row]), "category",
                                            MEMORY_CATEGORIES[holders->category[row]].name, "blocks",
                                            holders->blocks[row] ? json_integer(holders->blocks[row]) : json_null()));
    return list;
}

static json_t *list_shares(const struct profile *profile, uint32_t device)
{
    const struct peak_share_table *shares = profile->peak_share;
    json_t *lists = json_object();
    for (size_t kind = 0; kind < SHARE_KIND_COUNT; kind++)
        json_object_set_new(lists, SHARE_KINDS[kind].name, json_array());
    for (row_id row = 0; row < shares->count; row++)
        if (shares->device[row] == device)
            json_array_append_new(json_object_get(lists, SHARE_KINDS[shares->grouping[row]].name),
                                  json_pack("{ss sI}", "name", text_of(profile, shares->name[row]), "bytes",
                                            (json_int_t)shares->bytes[row]));
    return lists;
}

/* A list for each column from the time on; null for one without any value. */
static json_t *list_slices(const struct profile *profile, row_id peak)
{
    const struct table *slices = &profile->memory_slice->any;
    bool has_framework = profile->memory_peak->allocated[peak] != NO_INTEGER, is_category = false;
    json_t *lists = json_object();
    for (size_t column = 1; slices->schema->columns[column].name; column++) {
        const int64_t *values = table_column(slices, column);
        is_category |= values == profile->memory_slice->older;
        values += (size_t)peak * MEMORY_SLICES;
        json_t *list = json_array();
        bool has_any = false;
        for (size_t slice = 0; slice < MEMORY_SLICES && (has_framework || !is_category); slice++) {
            json_array_append_new(list, integer_or_null(values[slice]));
            has_any |= values[slice] != NO_INTEGER;
        }
        json_object_set(lists, column == 1 ? "time_ns" : slices->schema->columns[column].name,
                        has_any ? list : json_null());
        json_decref(list);
    }
    return lists;
}

static json_t *describe_moment(const struct profile *profile, row_id row)
{
    const struct memory_peak_table *peaks = profile->memory_peak;
    if (peaks->allocated[row] == NO_INTEGER)
        return json_null();
    return json_pack("{so so ss? ss? ss? so}", "time_ns", integer_or_null(peaks->time[row]), "step",
                     integer_or_null(peaks->step[row]), "phase",
                     peaks->phase[row] == PHASE_OTHER ? NULL : enumerator_name(PHASES, peaks->phase[row]), "operator",
                     text_or_null(profile, peaks->operator[row]), "line", text_or_null(profile, peaks->line[row]),
                     "reserved_bytes", integer_or_null(peaks->reserved[row]));
}

static void add_leaks(json_t *entry, const struct profile *profile, row_id peak)
{
    const struct memory_search_table *search = profile->memory_search;
    bool has_framework = search->count && profile->memory_peak->allocated[peak] != NO_INTEGER;
    json_t *leaks = json_array();
    for (row_id leak = 0; leak < profile->memory_leak->count; leak++)
        if (profile->memory_leak->device[leak] == profile->memory_peak->device[peak])
            json_array_append_new(leaks, describe_leak(profile, leak));
    json_absorb(entry, json_pack("{so ss sI sb}", "leaks", leaks, "leak_search",
                                 LEAK_CHECKS[has_framework ? *search->outcome : LEAKS_NEED_BLOCKS].name, "steps",
                                 (json_int_t)(has_framework ? *search->steps : 0), "steps_found",
                                 has_framework && *search->has_found_steps));
}

void list_memory(const struct profile *profile, size_t capture, json_t *ranks)
{
    const struct memory_peak_table *peaks = profile->memory_peak;
    for (row_id row = 0; row < peaks->count; row++) {
        uint32_t device = peaks->device[row];
        const char *categories = peaks->older[row] == NO_INTEGER ? NULL
                                 : peaks->has_operators[row]     ? "operators"
                                                                 : "names";
        json_t *entry = json_pack(
            "{so sI so so so so so so so so ss? so so}", "rank", integer_or_null(profile->facts->rank), "capture",
            (json_int_t)capture, "device", device == NO_ID ? json_null() : json_integer(device), "peak_bytes",
            integer_or_null(peaks->allocated[row]), "older_bytes", integer_or_null(peaks->older[row]), "reserved_bytes",
            integer_or_null(peaks->most_reserved[row]), "workspace_bytes", integer_or_null(peaks->workspace[row]),
            "cann_bytes", integer_or_null(peaks->cann[row]), "process_bytes", integer_or_null(peaks->process[row]),
            "peak", describe_moment(profile, row), "categories_from", categories, "at_peak",
            list_holders(profile, device), "by", list_shares(profile, device));
        add_leaks(entry, profile, row);
        json_object_set_new(entry, "over_time", list_slices(profile, row));
        json_array_append_new(ranks, entry);
    }
}
