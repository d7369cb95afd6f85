#include "export/json/path_json.h"

#include "analyse/base/number.h"
#include "analyse/model/sort.h"

static json_t *ms_of(double ms)
{
    return json_real(round_to(ms, 6));
}

static json_t *number_or_null(int64_t value)
{
    return value == NO_INTEGER ? json_null() : json_integer(value);
}

static json_t *text_or_null(const struct job *job, string_id text)
{
    return text == NO_STRING ? json_null() : json_string(strings_text(job->strings, text));
}

static json_t *list_entries(const struct job *job, const struct path_entry_table *entries)
{
    json_t *list = json_array();
    for (row_id row = 0; row < entries->count; row++)
        json_array_append_new(
            list, json_pack("{so ss so so so so}", "rank", number_or_null(entries->rank[row]), "kind",
                            PATH_KINDS[entries->kind[row]].name, "name", text_or_null(job, entries->name[row]), "line",
                            text_or_null(job, entries->place[row]), "function",
                            text_or_null(job, entries->function[row]), "ms", ms_of(entries->ms[row])));
    return list;
}

enum sum_key { SUM_BY_KIND, SUM_BY_RANK, SUM_BY_KERNEL, SUM_BY_COLLECTIVE, SUM_BY_LINE, SUM_BY_WORK };

static string_id name_line(const struct job *job, const struct path_entry_table *entries, row_id row)
{
    string_id line = entries->place[row], function = entries->function[row];
    if (line == NO_STRING || function == NO_STRING)
        return line != NO_STRING ? line : function != NO_STRING ? function : entries->name[row];
    return strings_printf(job->strings, "%s, in %s", strings_text(job->strings, line),
                          strings_text(job->strings, function));
}

/* What an entry is summed under; NULL if it is not of this grouping. The caller owns it. */
static json_t *group_of(const struct job *job, const struct path_entry_table *entries, row_id row,
                        enum sum_key grouping, uint64_t *key)
{
    enum path_kind kind = entries->kind[row];
    string_id name = entries->name[row];
    switch (grouping) {
    case SUM_BY_KIND:
        *key = kind;
        return json_pack("{ss}", "kind", PATH_KINDS[kind].name);
    case SUM_BY_RANK:
        *key = (uint64_t)entries->rank[row];
        return json_pack("{so}", "rank", number_or_null(entries->rank[row]));
    case SUM_BY_WORK:
        *key = key_of_pair(kind, name);
        return json_pack("{ss so}", "kind", PATH_KINDS[kind].name, "name", text_or_null(job, name));
    case SUM_BY_LINE:
        name = name_line(job, entries, row);
        break;
    default:
        break;
    }
    *key = name;
    bool belongs = kind == (grouping == SUM_BY_KERNEL ? PATH_KERNEL
                            : grouping == SUM_BY_LINE ? PATH_HOST
                                                      : PATH_COMMUNICATION);
    return belongs ? json_pack("{so}", "name", text_or_null(job, name)) : NULL;
}

/* The largest first. */
static json_t *list_sums(const struct job *job, const struct path_entry_table *entries, enum sum_key grouping)
{
    struct key_map numbers = {.memory = job->memory};
    double *sums = ALLOCATE(job->memory, double, entries->count);
    json_t *groups = json_array(), *list = json_array();
    for (row_id row = 0; row < entries->count; row++) {
        uint64_t key;
        json_t *group = group_of(job, entries, row, grouping, &key);
        if (group)
            sums[key_map_number(&numbers, key)] += entries->ms[row];
        if (numbers.count > json_array_size(groups))
            json_array_append(groups, group);
        json_decref(group);
    }
    struct sort_item *order = ALLOCATE(job->memory, struct sort_item, numbers.count);
    for (row_id i = 0; i < numbers.count; i++)
        order[i] = (struct sort_item){~real_key(sums[i]), i};
    sort_items(job->memory, order, numbers.count);
    for (size_t i = 0; i < numbers.count; i++) {
        json_object_set_new(json_array_get(groups, order[i].row), "ms", ms_of(sums[order[i].row]));
        json_array_append(list, json_array_get(groups, order[i].row));
    }
    json_decref(groups);
    key_map_free(&numbers);
    memory_free(job->memory, sums);
    memory_free(job->memory, order);
    return list;
}

static void add_path(json_t *object, const struct job *job, const struct path_entry_table *entries)
{
    static const char *const KEYS[] = {"by_kind", "by_rank", "by_kernel", "by_collective", "by_line", "by_work"};
    for (enum sum_key grouping = SUM_BY_KIND; grouping <= SUM_BY_WORK; grouping++)
        json_object_set_new(object, KEYS[grouping], list_sums(job, entries, grouping));
    json_object_set_new(object, "path", list_entries(job, entries));
}

json_t *describe_path(const struct job *job, const struct critical_path *path, const struct critical_path *changed)
{
    const char *basis = GAIN_BASES[gives_only_bounds(path) ? GAIN_BOUND : GAIN_REPLAYED].name;
    json_t *result = json_pack(
        "{so so so so so sb so so sI so so sI sI sI sb sb}", "measured_ms", ms_of(path->measured_ms), "replayed_ms",
        ms_of(path->replayed_ms), "predicted_ms", changed ? ms_of(changed->replayed_ms) : json_null(), "gain_ms",
        changed ? ms_of(path->replayed_ms - changed->replayed_ms) : json_null(), "gain_basis",
        changed ? json_string(basis) : json_null(), "reliable", path->is_reliable, "unknown_ms",
        ms_of(path->unknown_ms), "pause_ms", ms_of(path->pause_ms), "steps", (json_int_t)path->steps, "first_step",
        number_or_null(path->first_step), "last_step", number_or_null(path->last_step), "ranks",
        (json_int_t)path->ranks, "waits", (json_int_t)path->waits, "unpaired_waits", (json_int_t)path->unpaired_waits,
        "lacks_peers", path->lacks_peers, "lacks_launches", path->lacks_launches);
    add_path(result, job, path->entries);
    json_t *next = changed ? json_object() : json_null();
    if (changed)
        add_path(next, job, changed->entries);
    json_object_set_new(result, "next", next);
    return result;
}
