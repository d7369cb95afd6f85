#include "analyse/findings/samples.h"

struct samples samples_for(struct memory *memory, size_t most)
{
    return (struct samples){memory,
                            ALLOCATE(memory, struct sort_item, most),
                            ALLOCATE(memory, double, most),
                            ALLOCATE(memory, double, most),
                            ALLOCATE(memory, uint32_t, most),
                            0};
}

void add_sample(struct samples *samples, uint64_t class, double value)
{
    samples->values[samples->count] = value;
    samples->items[samples->count] = (struct sort_item){class, (row_id)samples->count};
    samples->count++;
}

void find_usual_values(struct samples *samples, size_t fewest_for_median)
{
    struct sort_item *items = samples->items;
    sort_items(samples->memory, items, samples->count);
    for (size_t first = 0, end; first < samples->count; first = end) {
        end = end_of_key(items, samples->count, first);
        size_t size = end - first;
        for (size_t i = first; i < end; i++)
            items[i].key = real_key(samples->values[items[i].row]);
        sort_items(samples->memory, items + first, size);
        double usual = samples->values[items[first + (size < fewest_for_median ? 0 : (size - 1) / 2)].row];
        for (size_t i = first; i < end; i++) {
            samples->usual[items[i].row] = size > 1 ? usual : 0;
            samples->class_sizes[items[i].row] = (uint32_t)size;
        }
    }
}

void samples_free(struct samples *samples)
{
    memory_free(samples->memory, samples->items);
    memory_free(samples->memory, samples->values);
    memory_free(samples->memory, samples->usual);
    memory_free(samples->memory, samples->class_sizes);
}
