/* Steps from each source, and what rests on them. */
#include "schemas/accounting.h"
#include "tests/unit/bare_profile.h"

static const struct facts FACTS = {.pid = 40};

static void add_device_step(struct profile *profile, const char *label, int64_t start, int64_t end,
                            enum step_source source)
{
    device_step_add(profile->device_step, (struct device_step_row){intern(profile, label), start, end, 2, source});
}

TEST(operators_define_the_steps_before_the_host_and_the_host_before_a_device)
{
    for (int sources = 1; sources <= 3; sources++) {
        struct profile profile = bare_profile(&FACTS);
        add_device_step(&profile, "1", 0, 10, STEP_SOURCE_GRAPH);
        if (sources >= 2)
            host_step_add(profile.host_step,
                          (struct host_step_row){intern(&profile, "2"), 0, 10, 7, .source = STEP_SOURCE_COLLECTOR});
        if (sources == 3)
            op_add(profile.op, (struct op_row){0, 10, .name = intern(&profile, "ProfilerStep#3")});
        link_steps(&profile);
        const enum step_source expected[] = {STEP_SOURCE_GRAPH, STEP_SOURCE_COLLECTOR, STEP_SOURCE_MARK};
        CU_ASSERT_EQUAL_FATAL(profile.step->count, 1);
        CU_ASSERT_EQUAL(*text_of(&profile, profile.step->label[0]), '0' + sources);
        CU_ASSERT_EQUAL(profile.step->source[0], expected[sources - 1]);
        CU_ASSERT_EQUAL(profile.step->op[0], sources == 3 ? 0 : NO_ROW);
        bare_profile_free(&profile);
    }
}

TEST(a_step_on_the_device_gets_the_gap_behind_the_step_numbered_before_it)
{
    struct profile profile = bare_profile(&FACTS);
    add_device_step(&profile, "5", 50, 60, STEP_SOURCE_MARK);
    add_device_step(&profile, "2", 15, 20, STEP_SOURCE_MARK);
    add_device_step(&profile, "2", 14, 18, STEP_SOURCE_MARK);
    add_device_step(&profile, "1", 0, 10, STEP_SOURCE_MARK);
    device_shift_add(profile.device_shift, (struct device_shift_row){2, 100, 1});
    link_steps(&profile);
    link_step_extents(&profile);
    link_step_contents(&profile);
    rank_step_bounds(&profile);
    vendor_step_ranges(&profile);
    const int64_t numbers[] = {1, 2, 5}, starts[] = {100, 110, 150}, ends[] = {110, 120, 160}, worked[] = {0, 14, 50};
    CU_ASSERT_FATAL(profile.step_bound->count == 3 && profile.step_range->count == 3);
    for (row_id step = 0; step < 3; step++) {
        CU_ASSERT_EQUAL(profile.step_bound->number[step], numbers[step]);
        CU_ASSERT_EQUAL(profile.step_bound->start[step], starts[step]);
        CU_ASSERT_EQUAL(profile.step_bound->end[step], ends[step]);
        CU_ASSERT_EQUAL(profile.step_bound->fate[step], STEP_COUNTED);
        CU_ASSERT_EQUAL(profile.step_range->start[step], worked[step]);
    }
    bare_profile_free(&profile);
}

TEST(the_steps_of_a_graph_are_not_in_the_files_of_the_vendor)
{
    struct profile profile = bare_profile(&FACTS);
    add_device_step(&profile, "1", 0, 10, STEP_SOURCE_GRAPH);
    link_steps(&profile);
    link_step_extents(&profile);
    vendor_listed_steps(&profile);
    vendor_step_ranges(&profile);
    vendor_step_ops(&profile);
    CU_ASSERT_EQUAL(profile.step->count, 1);
    CU_ASSERT(!profile.listed_step->count && !profile.step_range->count && !profile.step_op->count);
    bare_profile_free(&profile);
}

TEST(a_step_without_an_operator_lasts_until_the_work_that_it_launched_ends)
{
    struct profile profile = bare_profile(&FACTS);
    host_step_add(profile.host_step,
                  (struct host_step_row){intern(&profile, "4"), 0, 10, 7, .source = STEP_SOURCE_COLLECTOR});
    const int64_t runs[][2] = {{3, 6}, {6, 16}, {7, 12}};
    for (row_id row = 0; row < 3; row++) {
        call_add(profile.call, (struct call_row){row + 1, row + 2, .thread = 7});
        task_add(profile.task, (struct task_row){runs[row][0], runs[row][1], .model = NO_ID});
        launch_work_add(profile.launch_work,
                        (struct launch_work_row){row, .start = runs[row][0], .end = runs[row][1], .task = row});
        dispatch_add(profile.dispatch, (struct dispatch_row){NO_ROW, NO_ROW, NO_ROW, row, row, .step = 0});
    }
    link_steps(&profile);
    link_step_extents(&profile);
    vendor_step_ops(&profile);
    CU_ASSERT_FATAL(profile.step_extent->count == 1 && profile.step_op->count == 1);
    CU_ASSERT(*profile.step_extent->start == 3 && *profile.step_extent->end == 12 &&
              *profile.step_extent->finish == 16);
    ASSERT_TEXT(&profile, profile.step_op->name[0], "ProfilerStep#4");
    bare_profile_free(&profile);
}
