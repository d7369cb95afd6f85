/* Passes and views name tables and columns as text; a wrong name aborts, so looking each one up is the test. */
#include "analyse/engine/catalogue.h"
#include "tests/unit/unit.h"

#include <stdio.h>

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

/* What the inputs' open functions guarantee of a capture's traits. Any other set counts as reachable. */
static const unsigned AT_MOST_ONE_OF[] = {
    /* Where device work comes from; then where operators do. */
    TRAIT_CANN | TRAIT_MSPTI | TRAIT_GPU | TRAIT_VENDOR_DB | TRAIT_VENDOR_TEXT,
    TRAIT_FRAMEWORK | TRAIT_KINETO | TRAIT_VENDOR_DB | TRAIT_VENDOR_TEXT,
    TRAIT_COLLECTED | TRAIT_VENDOR_DB | TRAIT_VENDOR_TEXT,
};
static const struct {
    unsigned trait, needs;
} IMPLICATIONS[] = {
    {TRAIT_CANN, TRAIT_DEVICE},
    {TRAIT_MSPTI, TRAIT_DEVICE | TRAIT_COLLECTED},
    {TRAIT_GPU, TRAIT_KINETO},
};

static bool is_reachable(unsigned traits)
{
    for (size_t i = 0; i < COUNT_OF(AT_MOST_ONE_OF); i++)
        if (__builtin_popcount(traits & AT_MOST_ONE_OF[i]) > 1)
            return false;
    for (size_t i = 0; i < COUNT_OF(IMPLICATIONS); i++)
        if (traits & IMPLICATIONS[i].trait && ~traits & IMPLICATIONS[i].needs)
            return false;
    return true;
}

static bool can_both_hold(struct condition a, struct condition b, unsigned *traits)
{
    unsigned all = a.when | a.unless | b.when | b.unless | TRAIT_GPU;
    for (*traits = 0; *traits < 2 * all; ++*traits)
        if (condition_holds(a, *traits) && condition_holds(b, *traits) && is_reachable(*traits))
            return true;
    return false;
}

/* How often two of the passes write one table under some reachable set of traits. */
static size_t count_rivals(const struct pass *passes, size_t count, FILE *log)
{
    size_t rivals = 0;
    for (size_t table = 0; table < TABLE_COUNT; table++) {
        const char *name = TABLE_SCHEMAS[table].name;
        for (const struct pass *a = passes; a < passes + count; a++)
            for (const struct pass *b = passes; b < a && list_holds(a->writes, ' ', name); b++) {
                unsigned traits;
                if (!list_holds(b->writes, ' ', name) || !can_both_hold(a->only, b->only, &traits))
                    continue;
                rivals++;
                if (log)
                    fprintf(log, "%s and %s both write %s under the traits %#x\n", a->name, b->name, name, traits);
            }
    }
    return rivals;
}

TEST(a_table_has_one_producer_under_every_reachable_set_of_traits)
{
    CU_ASSERT_EQUAL(count_rivals(PASSES, PASS_COUNT, stderr), 0);
}

TEST(two_producers_are_found_where_only_two_traits_together_run_both)
{
    const struct pass passes[] = {{.name = "a", .only = {.when = TRAIT_CANN}, .writes = "task marker"},
                                  {.name = "b", .only = {.when = TRAIT_MSPTI}, .writes = "task"},
                                  {.name = "c", .only = {TRAIT_FRAMEWORK, TRAIT_MSPTI}, .writes = "op marker"}};
    CU_ASSERT_EQUAL(count_rivals(passes, 2, NULL), 0);
    CU_ASSERT_EQUAL(count_rivals(passes, 3, NULL), 1);
}
