/* Small models built by hand, for what the capture generator cannot plant. Times are in ms. */
#include "analyse/findings/find.h"
#include "analyse/model/passes.h"
#include "analyse/rank/accounting.h"
#include "export/page/report_page.h"
#include "tests/unit/unit.h"

#define MS 1000000
#define THREAD 7
#define NEAR(actual, expected) CU_ASSERT_DOUBLE_EQUAL(actual, expected, 1e-6)

static const struct facts FACTS = {.level = ""};

static struct profile empty_profile(struct memory *memory, struct strings *strings)
{
    struct profile profile = {memory, strings, &FACTS, .worker = NULL};
    for (size_t table = 0; table < TABLE_COUNT; table++)
        profile.tables[table] = table_create(memory, &TABLE_SCHEMAS[table]);
    return profile;
}

/* With one step, from 0 to 100. */
static struct profile start_profile(void)
{
    struct memory *memory = memory_create(NULL);
    struct profile profile = empty_profile(memory, strings_create(memory));
    op_add(profile.op, (struct op_row){0, 100 * MS, .thread = THREAD, .name = intern(&profile, "ProfilerStep#3")});
    op_node_add(profile.op_node, (struct op_node_row){NO_ROW});
    step_add(profile.step, (struct step_row){intern(&profile, "3"), 0, 100 * MS, 0, .thread = THREAD});
    return profile;
}

static void end_profile(struct profile *profile)
{
    strings_destroy(profile->strings);
    memory_destroy(profile->memory);
}

static row_id add_task(struct profile *profile, int64_t start, int64_t end, enum task_kind kind)
{
    row_id kernel = kind > TASK_AICPU ? NO_ROW
                                      : kernel_add(profile->kernel, (struct kernel_row){.name = intern(profile, "Sort"),
                                                                                        .tensors = NO_ROW,
                                                                                        .roles = KERNEL_COMPUTES});
    return task_add(profile->task,
                    (struct task_row){start * MS, end * MS, .call = NO_ROW, .kernel = kernel, .kind = kind});
}

static void add_collective(struct profile *profile, int64_t start, int64_t end)
{
    collective_add(profile->collective,
                   (struct collective_row){start * MS, end * MS, .type = intern(profile, "hcom_allReduce_"),
                                           .call = NO_ROW, .rank_count = 4});
}

static void add_wait(struct profile *profile, int64_t start, int64_t end, uint32_t peer)
{
    collective_task_add(profile->collective_task,
                        (struct collective_task_row){0, add_task(profile, start, end, TASK_OTHER), .is_described = true,
                                                     .name = intern(profile, "Notify_Wait"), .plane = peer,
                                                     .remote_rank = peer});
}

static void run_passes(struct profile *profile)
{
    loss_add(profile->loss, (struct loss_row){0});
    void (*const passes[])(struct profile *) = {
        link_step_extents, link_directions,      link_task_syncs,    link_stacks,      link_tensors, link_step_contents,
        rank_step_bounds,  rank_task_roles,      rank_step_accounts, rank_idle_causes, rank_peers,   link_modules,
        kernels_op_phases, kernels_task_origins, rank_kernel_groups, rank_slowdowns,   rank_curves,  rank_findings};
    for (size_t i = 0; i < COUNT_OF(passes); i++)
        passes[i](profile);
}

/* Negative if there is none. */
static double finding_ms(const struct profile *profile, const char *kind)
{
    for (row_id row = 0; row < profile->finding->count; row++)
        if (text_equal(FINDING_KINDS[profile->finding->kind[row]].name, kind))
            return profile->finding->ms[row];
    return -1;
}

static double idle_ms(const struct profile *profile, const char *place)
{
    for (row_id row = 0; row < profile->idle_location->count; row++)
        if (text_equal(text_of(profile, profile->idle_location->place[row]), place))
            return profile->idle_location->ms[row];
    return -1;
}

TEST(overlapping_parts_count_once_and_the_last_arrival_is_blamed)
{
    struct profile profile = start_profile();
    add_task(&profile, 10, 30, TASK_AICORE);
    add_collective(&profile, 20, 70);
    add_wait(&profile, 20, 40, 1);
    add_wait(&profile, 20, 60, 3);
    add_task(&profile, 65, 72, TASK_COPY);
    run_passes(&profile);
    const double expected[PART_COUNT] = {20, 30, 10, 2, 38};
    for (unsigned part = 0; part < PART_COUNT; part++)
        NEAR(step_part_ms(profile.step_account, 0, part), expected[part]);
    NEAR(finding_ms(&profile, "late_rank"), 30);
    CU_ASSERT_EQUAL_FATAL(profile.peer_wait->count, 1);
    CU_ASSERT_EQUAL(profile.peer_wait->member[0], 3);
    NEAR(profile.peer_wait->alone_ms[0], 20);
    end_profile(&profile);
}

TEST(a_gap_is_charged_along_the_way_of_the_work_that_ends_it)
{
    struct profile profile = start_profile();
    const char *stack =
        "/env/site-packages/torch/nn/linear.py(9): forward;\r\n/job/train.py(41): step;\r\n/job/go.py(2): main";
    op_add(profile.op, (struct op_row){20 * MS, 31 * MS, .thread = THREAD, .name = intern(&profile, "aten::mm"),
                                       .stack = intern(&profile, stack)});
    op_node_add(profile.op_node, (struct op_node_row){0});
    frame_add(profile.frame,
              (struct frame_row){0, 20 * MS, .thread = THREAD, .name = intern(&profile, "io/load.py(5): read")});
    gc_pause_add(profile.gc_pause, (struct gc_pause_row){2 * MS, 8 * MS, 0});
    enqueue_add(profile.enqueue, (struct enqueue_row){29 * MS, 30 * MS, .thread = THREAD});
    dequeue_add(profile.dequeue, (struct dequeue_row){34 * MS, 38 * MS, .thread = THREAD + 1});
    call_add(profile.call, (struct call_row){35 * MS, 37 * MS, .thread = THREAD + 1});
    dispatch_add(profile.dispatch, (struct dispatch_row){.op = 1, .work = NO_ROW});
    add_task(&profile, 39, 100, TASK_AICORE);
    profile.task->call[0] = 0;
    run_passes(&profile);
    NEAR(idle_ms(&profile, "read (load.py:5)"), 14);
    NEAR(idle_ms(&profile, "train.py:41"), 10);
    NEAR(idle_ms(&profile, "the task queue"), 4);
    NEAR(idle_ms(&profile, "launch calls"), 3);
    NEAR(idle_ms(&profile, "the wait from launch to start"), 2);
    NEAR(finding_ms(&profile, "gc_pause"), 6);
    NEAR(finding_ms(&profile, "host_bound"), 31);
    end_profile(&profile);
}

/* Ten kernels of 9 ms are launched at once, and each starts 1 ms after the one before has ended. */
static const char *advice_on_queued_kernels(struct profile *profile)
{
    call_add(profile->call, (struct call_row){0, 0, .thread = THREAD});
    for (int64_t start = 1; start < 100; start += 10) {
        row_id task = add_task(profile, start, start + 9, TASK_AICORE);
        profile->task->call[task] = 0;
    }
    run_passes(profile);
    NEAR(finding_ms(profile, "device_gaps"), 10);
    CU_ASSERT_EQUAL_FATAL(profile->finding->count, 1);
    CU_ASSERT_PTR_NOT_NULL(strstr(text_of(profile, profile->finding->text[0]), "10 tasks that were already queued"));
    return text_of(profile, profile->finding->next[0]);
}

TEST(gaps_between_queued_kernels_are_not_host_code)
{
    struct profile plain = start_profile(), with_counters = start_profile();
    cache_record_add(with_counters.cache_record, (struct cache_record_row){0});
    CU_ASSERT_PTR_NULL(strstr(advice_on_queued_kernels(&plain), "L2"));
    CU_ASSERT_PTR_NOT_NULL(strstr(advice_on_queued_kernels(&with_counters), "without the L2 counters"));
    end_profile(&plain);
    end_profile(&with_counters);
}

TEST(a_kernel_without_a_launch_record_is_not_idle_time)
{
    struct profile profile = start_profile();
    task_add(profile.task, (struct task_row){0, 80 * MS, .call = NO_ROW, .kernel = NO_ROW, .kind = TASK_OTHER,
                                             .type = intern(&profile, "AI_CORE"), .in_trace = true});
    run_passes(&profile);
    NEAR(profile.step_account->compute_ms[0], 80);
    NEAR(profile.kernel_type->ms[0], 80);
    end_profile(&profile);
}

TEST(one_wrong_join_does_not_shift_a_device)
{
    struct profile profile = start_profile();
    for (int64_t i = 0; i < 20; i++) {
        int64_t lead = i == 7 ? 50 * MS : 1000 * i;
        row_id task = add_task(&profile, i, i + 1, TASK_AICORE);
        profile.task->call[task] = call_add(profile.call, (struct call_row){.start = i * MS + lead});
    }
    link_device_shifts(&profile);
    CU_ASSERT_EQUAL(shift_of_device(&profile, 0).shift, 19000);
    end_profile(&profile);
}

TEST(the_ai_cpu_and_a_low_clock_cost_only_where_nothing_hides_them)
{
    struct profile profile = start_profile();
    add_task(&profile, 10, 50, TASK_AICORE);
    add_task(&profile, 45, 57, TASK_AICPU);
    const int64_t points[][2] = {{0, 800}, {10, 1800}, {30, 900}, {40, 1800}, {60, 800}};
    for (size_t i = 0; i < COUNT_OF(points); i++)
        frequency_point_add(profile.frequency_point,
                            (struct frequency_point_row){points[i][0] * MS, .mhz = points[i][1]});
    run_passes(&profile);
    NEAR(finding_ms(&profile, "ai_cpu_kernels"), 7);
    NEAR(finding_ms(&profile, "frequency_drop"), 5);
    NEAR(finding_ms(&profile, "memory_bandwidth"), -1);
    end_profile(&profile);
}

TEST(host_counters_are_set_against_the_time_that_they_cover)
{
    struct profile profile = start_profile();
    add_task(&profile, 0, 50, TASK_AICORE);
    add_collective(&profile, 40, 70);
    for (uint32_t device = 0; device < 2; device++)
        network_rate_add(profile.network_rate, (struct network_rate_row){0, (62 + 30 * device) * MS, device,
                                                                         .congestion = 0.5, .is_congested = true});
    for (int64_t i = 0; i < 4; i++)
        memory_bandwidth_add(profile.memory_bandwidth, (struct memory_bandwidth_row){25 * i * MS, 25 * (i + 1) * MS,
                                                                                     .total_mb = i < 2 ? 1e4 : 9e4});
    run_passes(&profile);
    NEAR(finding_ms(&profile, "network_congestion"), 12);
    NEAR(finding_ms(&profile, "memory_bandwidth"), 30);
    end_profile(&profile);
}

/* Many steps, and links to ranks all over the job, fill every cell of the charts. */
static struct profile busy_rank(struct memory *memory, struct strings *strings, int64_t rank, int64_t world)
{
    struct profile profile = empty_profile(memory, strings);
    string_id name = strings_printf(strings, "<script>%09000d", 0);
    identity_add(profile.identity, (struct identity_row){0});
    account_add(profile.account, (struct account_row){.has_marks = true});
    for (int64_t step = 0; step < 100; step++)
        step_account_add(profile.step_account,
                         (struct step_account_row){1000000 + step, .total_ms = 9e4, .compute_ms = 1, .idle_ms = 9e4});
    for (uint8_t slice = 0; slice < 200; slice++)
        step_overview_slice_add(profile.step_overview_slice,
                                (struct step_overview_slice_row){.part = slice % PART_COUNT});
    for (int64_t peer = rank % 16; peer < world; peer += 16)
        link_use_add(profile.link_use, (struct link_use_row){.rank = peer, .link = LINK_HCCS, .mb = 20, .ms = 1});
    kernel_group_add(profile.kernel_group, (struct kernel_group_row){name, name, .calls = 1, .ms = 1});
    kernel_type_add(profile.kernel_type, (struct kernel_type_row){name, .calls = 1, .ms = 1});
    return profile;
}

static const char *no_file(const void *context, const struct job_rank *rank)
{
    (void)context;
    (void)rank;
    return "/nonexistent";
}

TEST(the_report_stays_small_and_names_stay_text)
{
    enum { WORLD = 1024, JOBS = 3000 };
    struct memory *memory = memory_create(NULL);
    struct job job = {memory, strings_create(memory), .name = "a", .rank_count = WORLD};
    job.hosts = ALLOCATE(memory, struct job_host, 1);
    job.ranks = ALLOCATE(memory, struct job_rank, WORLD);
    for (int64_t rank = 0; rank < WORLD; rank++)
        job.ranks[rank] = (struct job_rank){rank, .output = "", .profile = busy_rank(memory, job.strings, rank, WORLD)};
    struct diagnosis *diagnoses = ALLOCATE(memory, struct diagnosis, JOBS);
    for (size_t i = 0; i < JOBS; i++)
        diagnoses[i] = i ? diagnoses[0] : diagnose(&job);
    struct buffer page = {.memory = memory};
    format_report(&page, diagnoses, JOBS, 4000000, (struct rank_paths){no_file, no_file, NULL});
    CU_ASSERT(page.length <= 4000000);
    CU_ASSERT_PTR_NOT_NULL(strstr(buffer_text(&page), "&lt;script&gt;"));
    CU_ASSERT_PTR_NULL(strstr(buffer_text(&page), "<script>"));
    strings_destroy(job.strings);
    memory_destroy(memory);
}
