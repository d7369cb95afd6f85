#include "analyse/model/step_finder.h"

#include "analyse/model/sort.h"

/* The first piece from `piece` on that has no owner yet; it shortens the way for later calls. */
static row_id next_unowned(row_id *next, row_id piece)
{
    while (next[piece] != piece)
        piece = next[piece] = next[next[piece]];
    return piece;
}

struct step_finder step_finder_for(struct memory *memory, const int64_t *starts, const int64_t *ends, size_t count,
                                   bool end_included)
{
    struct step_finder finder = {memory, ALLOCATE(memory, int64_t, 2 * count), no_rows(memory, 2 * count), 2 * count};
    int64_t *edges = ALLOCATE(memory, int64_t, 2 * count);
    for (size_t range = 0; range < count; range++) {
        edges[2 * range] = starts[range];
        edges[2 * range + 1] = ends[range] + (end_included && ends[range] < INT64_MAX);
    }
    row_id *order = rows_by_integer(memory, edges, finder.count), *next = rows_in_order(memory, finder.count + 1);
    for (size_t i = 0; i < finder.count; i++)
        finder.edges[i] = edges[order[i]];
    for (size_t range = 0; range < count; range++) {
        row_id piece = (row_id)count_at_most(finder.edges, finder.count, edges[2 * range]) - 1;
        while ((piece = next_unowned(next, piece)) < finder.count && finder.edges[piece] < edges[2 * range + 1]) {
            finder.owners[piece] = (row_id)range;
            next[piece] = piece + 1;
        }
    }
    memory_free(memory, edges);
    memory_free(memory, order);
    memory_free(memory, next);
    return finder;
}

row_id step_at(const struct step_finder *finder, int64_t time)
{
    size_t passed = count_at_most(finder->edges, finder->count, time);
    return passed ? finder->owners[passed - 1] : NO_ROW;
}

void step_finder_free(struct step_finder *finder)
{
    memory_free(finder->memory, finder->edges);
    memory_free(finder->memory, finder->owners);
}
