#include "analyse/base/workers.h"
#include "tests/unit/unit.h"

struct run {
    struct buffer written;
    size_t fail_at;
    bool last_item_ran;
};

static void produce(void *context, size_t chunk, struct buffer *out)
{
    (void)context;
    buffer_add(out, &chunk, sizeof chunk);
}

static bool consume(void *context, const struct buffer *produced)
{
    struct run *run = context;
    buffer_add(&run->written, produced->bytes, produced->length);
    return run->written.length / sizeof(size_t) != run->fail_at;
}

static bool run_item(void *context, size_t item, struct worker *worker)
{
    struct run *run = context;
    if (item == 0)
        return workers_loop(worker, run->written.memory, &(struct chunk_loop){1000, produce, consume, run});
    run->last_item_ran = true;
    return true;
}

static void check_run(size_t fail_at, size_t expected_chunks)
{
    struct run run = {.written = {.memory = memory_create(NULL)}, .fail_at = fail_at};
    struct work_set after[2] = {0};
    work_set_add(&after[1], 0);
    bool succeeded = workers_run(run.written.memory, 4, &(struct work_graph){2, after, run_item, &run});
    CU_ASSERT_EQUAL(succeeded, !fail_at);
    CU_ASSERT_EQUAL(run.last_item_ran, !fail_at);
    CU_ASSERT_EQUAL(run.written.length, expected_chunks * sizeof(size_t));
    for (size_t chunk = 0; chunk < run.written.length / sizeof chunk; chunk++)
        CU_ASSERT(memcmp(run.written.bytes + chunk * sizeof chunk, &chunk, sizeof chunk) == 0);
    memory_destroy(run.written.memory);
}

TEST(chunks_are_consumed_in_order)
{
    check_run(0, 1000);
}

TEST(a_failure_ends_the_loop_and_the_items_after_it)
{
    check_run(10, 10);
}
