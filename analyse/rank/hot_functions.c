/* Sums perf's stacks by their leaf function. */
#include "analyse/rank/hot_functions.h"
#include "analyse/model/sort.h"

#include "analyse/model/passes.h"

#include <stdlib.h>

static int heavier_function_first(const void *a, const void *b, void *context)
{
    const struct profile *profile = context;
    const struct hot_function_table *functions = profile->hot_function;
    row_id left = *(const row_id *)a, right = *(const row_id *)b;
    if (functions->weight[left] != functions->weight[right])
        return functions->weight[left] > functions->weight[right] ? -1 : 1;
    return strcmp(text_of(profile, functions->name[left]), text_of(profile, functions->name[right]));
}

static int64_t sum_by_leaf(struct profile *profile)
{
    const struct perf_stack_table *stacks = profile->perf_stack;
    struct hot_function_table *functions = profile->hot_function;
    struct key_map rows = {.memory = profile->memory};
    int64_t total = 0;
    for (row_id stack = 0; stack < stacks->count; stack++) {
        row_id row = key_map_number(&rows, stacks->leaf[stack]);
        if (row == functions->count)
            hot_function_add(functions, (struct hot_function_row){.name = stacks->leaf[stack]});
        bool is_counted = stacks->samples[stack] != NO_INTEGER && functions->samples[row] != NO_INTEGER;
        functions->samples[row] = is_counted ? functions->samples[row] + stacks->samples[stack] : NO_INTEGER;
        functions->weight[row] += stacks->weight[stack];
        total += stacks->weight[stack];
    }
    key_map_free(&rows);
    row_id *order = rows_in_order(profile->memory, functions->count);
    qsort_r(order, functions->count, sizeof *order, heavier_function_first, profile);
    table_select(&functions->any, order, functions->count);
    memory_free(profile->memory, order);
    return total;
}

static bool is_ignored(const json_t *ignored, const char *name)
{
    for (size_t i = 0; i < json_array_size(ignored); i++)
        if (text_equal(json_string_value(json_array_get(ignored, i)), name))
            return true;
    return false;
}

static void list_hot_stacks(struct profile *profile, const struct key_map *hot)
{
    const struct perf_stack_table *stacks = profile->perf_stack;
    struct sort_item *items = ALLOCATE(profile->memory, struct sort_item, stacks->count);
    size_t count = 0;
    for (row_id stack = 0; stack < stacks->count; stack++)
        if (key_map_get(hot, stacks->leaf[stack]) != KEY_ABSENT)
            items[count++] = (struct sort_item){~(uint64_t)stacks->weight[stack], stack};
    sort_items(profile->memory, items, count);
    for (size_t i = 0; i < count; i++)
        items[i].key = key_map_get(hot, stacks->leaf[items[i].row]);
    sort_items(profile->memory, items, count);
    for (size_t i = 0; i < count; i++)
        hot_stack_add(profile->hot_stack, (struct hot_stack_row){(row_id)items[i].key, items[i].row});
    memory_free(profile->memory, items);
}

void list_hot_functions(struct profile *profile, const struct hot_settings *settings)
{
    struct hot_function_table *functions = profile->hot_function;
    int64_t sum = sum_by_leaf(profile);
    double total = (double)MAX(sum, 1);
    struct key_map hot = {.memory = profile->memory};
    for (row_id row = 0; row < functions->count; row++) {
        double share = (double)functions->weight[row] / total;
        functions->percent[row] = 100 * share;
        functions->is_hot[row] =
            share >= settings->threshold && !is_ignored(settings->ignored, text_of(profile, functions->name[row]));
        if (functions->is_hot[row])
            *key_map_at(&hot, functions->name[row]) = row;
    }
    list_hot_stacks(profile, &hot);
    key_map_free(&hot);
}

void rank_hot_functions(struct profile *profile)
{
    if (profile->perf_stack->count)
        list_hot_functions(profile, &(struct hot_settings){DEFAULT_HOT_THRESHOLD, NULL});
}
