/* Passes and views name tables and columns as text; a wrong name aborts, so looking each one up is the test. */
#include "analyse/engine/catalogue.h"
#include "tests/unit/unit.h"

static struct table_set all_written(void)
{
    struct table_set written = {0};
    for (size_t pass = 0; pass < PASS_COUNT; pass++)
        table_set_add(&written, PASSES[pass].writes);
    return written;
}

static bool is_subset(const struct table_set *part, const struct table_set *whole)
{
    for (size_t table = 0; table < TABLE_COUNT; table++)
        if (part->has[table] && !whole->has[table])
            return false;
    return true;
}

TEST(every_table_that_a_pass_reads_has_a_producer)
{
    struct table_set written = all_written(), read = {0};
    for (size_t pass = 0; pass < PASS_COUNT; pass++)
        table_set_add(&read, PASSES[pass].reads);
    CU_ASSERT(is_subset(&read, &written));
}

TEST(every_table_that_an_output_reads_has_a_producer)
{
    struct table_set written = all_written(), read = {0};
    for (const struct output *output = OUTPUTS; output < OUTPUTS + OUTPUT_COUNT; output++)
        for (size_t step = 0; step < output->writer->step_count(output); step++)
            for (unsigned bit = 0; bit < 32; bit++)
                output->writer->declare(output, step, 1U << bit | TRAIT_CANN | TRAIT_DEVICE | TRAIT_SELECTION, &read);
    CU_ASSERT(read.has[TABLE_task] && read.has[TABLE_selection]);
    CU_ASSERT(is_subset(&read, &written));
}
