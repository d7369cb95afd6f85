#include "analyse/base/intervals.h"
#include "analyse/capture/clock.h"
#include "analyse/model/nesting.h"
#include "analyse/model/step_finder.h"
#include "tests/unit/unit.h"

TEST(a_clock_is_exact_and_rounds_down_on_both_sides_of_its_anchor)
{
    const uint64_t anchor = 599393861848150, hertz = 49999001;
    const int64_t time = 1782114242169900000;
    struct clock clock = clock_anchored(anchor, time, 49.999001);
    for (uint64_t i = 0; i < 5000; i++) {
        uint64_t ticks = i % 7 ? hash_mix(i, 6) % 100000000000 : i * hertz;
        uint128_t scaled = (uint128_t)ticks * 1000000000;
        CU_ASSERT_EQUAL(clock_time(&clock, anchor + ticks), time + (int64_t)(scaled / hertz));
        CU_ASSERT_EQUAL(clock_time(&clock, anchor - ticks), time - (int64_t)((scaled + hertz - 1) / hertz));
    }
    CU_ASSERT(clock_time(&clock, UINT64_MAX) <= LATEST_TIME);
}

TEST(spans_nest_only_within_their_thread)
{
    const int64_t start[] = {0, 10, 12, 20, 25}, end[] = {100, 20, 90, 30, 40};
    const uint32_t thread[] = {1, 1, 2, 1, 2};
    struct memory *memory = memory_create(NULL);
    struct spans spans = {start, end, thread, NULL, COUNT_OF(start)};
    row_id parent[COUNT_OF(start)];
    nest_spans(memory, &spans, parent);
    CU_ASSERT(memcmp(parent, (row_id[]){NO_ROW, 0, NO_ROW, 0, 2}, sizeof parent) == 0);

    struct span_cursor cursor = span_cursor_for(memory, spans, parent);
    CU_ASSERT_EQUAL(span_cursor_find(&cursor, 2, 11, 11), NO_ROW);
    CU_ASSERT_EQUAL(span_cursor_find(&cursor, 1, 15, 15), 1);
    CU_ASSERT_EQUAL(span_cursor_find(&cursor, 1, 35, 35), 0);
    CU_ASSERT_EQUAL(span_cursor_find(&cursor, 2, 35, 35), 4);
    CU_ASSERT_EQUAL(span_cursor_find(&cursor, 2, 95, 95), NO_ROW);
    memory_destroy(memory);
}

TEST(the_first_range_that_holds_a_time_owns_it)
{
    int64_t starts[30], ends[30];
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        starts[i] = (int64_t)(hash_mix(i, 7) % 200);
        ends[i] = starts[i] + (int64_t)(hash_mix(i, 8) % 20);
    }
    struct memory *memory = memory_create(NULL);
    for (int included = 0; included <= 1; included++) {
        struct step_finder finder = step_finder_for(memory, starts, ends, COUNT_OF(starts), included);
        for (int64_t time = -1; time < 230; time++) {
            row_id first = 0;
            while (first < COUNT_OF(starts) && !(starts[first] <= time && time < ends[first] + included))
                first++;
            CU_ASSERT_EQUAL(step_at(&finder, time), first < COUNT_OF(starts) ? first : NO_ROW);
        }
    }
    memory_destroy(memory);
}

static struct intervals intervals_of(struct memory *memory, uint64_t bits)
{
    struct intervals set = {.memory = memory};
    for (int64_t time = 0; time < 64; time++)
        intervals_add(&set, time, time + (int64_t)(bits >> time & 1));
    return set;
}

static bool holds_exactly(struct intervals set, uint64_t bits)
{
    for (size_t i = 0; i < set.count; i++)
        for (int64_t time = set.items[i].start; time < set.items[i].end; time++)
            bits ^= 1ULL << time;
    return !bits;
}

TEST(intervals_behave_as_sets_of_bits)
{
    struct memory *memory = memory_create(NULL);
    for (uint64_t i = 0; i < 200; i++) {
        uint64_t a = hash_mix(i, 9) | hash_mix(i, 10), b = hash_mix(i, 11) & (i % 2 ? hash_mix(i, 12) : UINT64_MAX);
        struct intervals left = intervals_of(memory, a), right = intervals_of(memory, b);
        CU_ASSERT(holds_exactly(intervals_union(&left, &right), a | b));
        CU_ASSERT(holds_exactly(intervals_without(&left, &right), a & ~b));
        CU_ASSERT_EQUAL(intervals_length(&left), __builtin_popcountll(a));
    }
    memory_destroy(memory);
}

TEST(threads_whose_ids_end_alike_stay_apart)
{
    const int64_t start[] = {0, 1, 2, 3, 4, 5}, end[] = {90, 80, 70, 60, 50, 40};
    const uint32_t thread[] = {3, 3 + 256, 3 + 512, 3, 3 + 256, 3 + 512};
    const row_id expected[] = {NO_ROW, NO_ROW, NO_ROW, 0, 1, 2};
    row_id parent[COUNT_OF(start)];
    struct memory *memory = memory_create(NULL);
    struct spans spans = {start, end, thread, NULL, COUNT_OF(start)};
    nest_spans(memory, &spans, parent);
    CU_ASSERT(memcmp(parent, expected, sizeof parent) == 0);
    struct span_cursor cursor = span_cursor_for(memory, spans, parent);
    CU_ASSERT_EQUAL(span_cursor_find(&cursor, 3 + 256, 55, 55), 1);
    CU_ASSERT_EQUAL(span_cursor_find(&cursor, 3, 55, 55), 3);
    CU_ASSERT_EQUAL(span_cursor_find(&cursor, 3 + 768, 55, 55), NO_ROW);
    memory_destroy(memory);
}
