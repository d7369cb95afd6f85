/*
 * TASK_PMU_INFO of the vendor's database: a row for each metric of each measured task, in no fixed order.
 *
 * All replays of a graph's kernel have one globalTaskId. So the nth value of a metric under an id goes to the nth task
 * with that id: with tasks 7, 8, 7, the rows (7, mac, 0.5) and (7, mac, 0.6) are for the first and the third.
 */
#include "analyse/input/vendor_db/loader.h"
#include "analyse/model/metric_columns.h"
#include "analyse/model/sort.h"
#include "schemas/view.h"

/* No group has half as many, and every measured task takes room for all. */
#define MOST_STORED_METRICS 128

struct readings {
    struct sort_item *items; /* global task and metric; the row is that of `values` */
    double *values;
    size_t count, item_capacity, value_capacity;
};

static row_id add_stored_column(struct profile *profile, string_id stored)
{
    const char *name = text_of(profile, stored);
    struct metric_owner owner = {starts_with(name, "aiv_") ? SIDE_VECTOR : SIDE_CUBE,
                                 starts_with(name, "aiv_") || starts_with(name, "aic_")};
    name += owner.has_two_sides ? strlen("aic_") : 0;
    if (text_equal(name, "total_time"))
        return add_core_time_column(profile, owner);
    if (text_equal(name, "total_cycles"))
        return add_cycles_column(profile, owner);
    const struct chip *chip = profile->facts->chip;
    for (const struct metric_definition *metric = METRICS; metric->group; metric++)
        if ((!chip || metric->families & chip->pmu_family) && text_equal(metric->name, name))
            return add_metric_column(profile, owner, metric);
    return metric_add(profile->metric, (struct metric_row){stored, stored, AS_ROUNDED, false});
}

/* NO_ROW for a name that is missing, or one too many. */
static row_id column_of(struct profile *profile, struct key_map *columns, string_id name)
{
    row_id column = key_map_get(columns, name);
    if (column == NO_ROW && name != NO_STRING && columns->count < MOST_STORED_METRICS)
        column = *key_map_at(columns, name) = add_stored_column(profile, name);
    return column;
}

static struct readings load_readings(const struct capture *capture, struct profile *profile)
{
    struct memory *memory = profile->memory;
    struct readings readings = {0};
    struct key_map columns = {.memory = memory};
    struct loader loader = loader_for(capture, profile);
    loader_open(&loader, "TASK_PMU_INFO", "globalTaskId name value");
    while (loader_next(&loader)) {
        row_id column = column_of(profile, &columns, loaded_string(&loader, 1));
        int type = sqlite3_column_type(loader.rows.statement, 2);
        double value = type == SQLITE_NULL ? NO_REAL : sqlite3_column_double(loader.rows.statement, 2);
        bool is_possible = type != SQLITE_TEXT && type != SQLITE_BLOB && !(value < 0) && !isinf(value);
        if (column == NO_ROW || !is_possible)
            db_rows_reject(&loader.rows);
        if (column == NO_ROW)
            continue;
        /* An impossible value keeps its place, so that later replays keep theirs. */
        size_t row = readings.count++;
        readings.items = memory_grow(memory, readings.items, &readings.item_capacity, row + 1, sizeof *readings.items);
        readings.values = memory_grow(memory, readings.values, &readings.value_capacity, row + 1, sizeof(double));
        readings.items[row] = (struct sort_item){key_of_pair(loaded_id(&loader, 0, NO_ID), column), (row_id)row};
        readings.values[row] = is_possible ? value : NO_REAL;
    }
    loader_free(&loader);
    key_map_free(&columns);
    sort_items(memory, readings.items, readings.count);
    return readings;
}

/* The task of each item, or NO_ROW. The caller frees them. */
static row_id *find_owners(const struct profile *profile, const struct readings *readings)
{
    const struct task_table *tasks = profile->task;
    row_id *by_id = rows_in_order(profile->memory, tasks->count), *owners = no_rows(profile->memory, readings->count);
    sort_rows_by_id(profile->memory, by_id, tasks->count, tasks->global_task);
    for (size_t first = 0, end, place = 0; first < readings->count; first = end) {
        end = end_of_key(readings->items, readings->count, first);
        uint32_t id = (uint32_t)(readings->items[first].key >> 32);
        while (place < tasks->count && tasks->global_task[by_id[place]] < id)
            place++;
        for (size_t n = 0; first + n < end && place + n < tasks->count && tasks->global_task[by_id[place + n]] == id;
             n++)
            owners[first + n] = by_id[place + n];
    }
    memory_free(profile->memory, by_id);
    return owners;
}

static void make_room(struct profile *profile, const row_id *owners, size_t count)
{
    table_resize(&profile->task_metrics->any, profile->task->count);
    row_id *firsts = profile->task_metrics->first;
    fill_with_no_row(firsts, profile->task->count);
    for (size_t i = 0; i < count; i++)
        if (owners[i] != NO_ROW)
            firsts[owners[i]] = 0;
    for (row_id task = 0; task < profile->task->count; task++) {
        if (firsts[task] == NO_ROW)
            continue;
        firsts[task] = profile->metric_value->count;
        for (row_id column = 0; column < profile->metric->count; column++)
            metric_value_add(profile->metric_value, (struct metric_value_row){NO_REAL});
    }
}

void decode_db_metrics(const struct capture *capture, struct profile *profile)
{
    struct readings readings = load_readings(capture, profile);
    if (!readings.count)
        return;
    row_id *owners = find_owners(profile, &readings);
    make_room(profile, owners, readings.count);
    for (size_t i = 0; i < readings.count; i++)
        if (owners[i] != NO_ROW)
            profile->metric_value->value[profile->task_metrics->first[owners[i]] + (uint32_t)readings.items[i].key] =
                readings.values[readings.items[i].row];
    memory_free(profile->memory, owners);
    memory_free(profile->memory, readings.items);
    memory_free(profile->memory, readings.values);
}
