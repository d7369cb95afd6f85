/* The collector's parsers: sysfs descriptions of PMUs, hccn_tool's text, and settings; its staging folders; its last
 * signal. */
#include <CUnit/Basic.h>
#include <ftw.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/common/files.h"
#include "collect/common/settings_file.h"
#include "collect/common/staging.h"
#include "collect/library/last_signal.h"
#include "collect/supervisor/hccn_text.h"
#include "collect/supervisor/imc_pmu.h"

static char sysroot[PATH_MAX];
static struct imc_event events[IMC_MAX_EVENTS];
static struct failure failure;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status;
    (void)type;
    (void)walk;
    return remove(path);
}

/* `files` is "name", "content", ..., NULL. */
static void add_pmu(const char *pmu, const char *const *files)
{
    if (!sysroot[0]) {
        const char *scratch = getenv("TMPDIR");
        CU_ASSERT_FATAL(path_join(sysroot, scratch ? scratch : "/tmp", "npucollect-XXXXXX") && mkdtemp(sysroot));
    }
    for (; *files; files += 2) {
        char path[PATH_MAX];
        format_text(path, sizeof(path), "%s/sys/bus/event_source/devices/%s/%s", sysroot, pmu, files[0]);
        char *slash = strrchr(path, '/');
        *slash = '\0';
        CU_ASSERT(make_directories(path));
        *slash = '/';
        CU_ASSERT(replace_file(path, files[1]));
    }
}

#define PMU(name, ...) add_pmu(name, (const char *const[]){__VA_ARGS__, NULL})
#define INTEL_FORMAT "format/event", "config:0-7", "format/umask", "config:8-15"

static size_t find_events(void)
{
    size_t count = imc_find_events(sysroot, events, &failure);
    nftw(sysroot, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    sysroot[0] = '\0';
    return count;
}

static bool event_is(size_t index, const char *part, enum capture_imc_role role, uint64_t config, uint64_t bytes)
{
    const struct imc_event *event = &events[index];
    return strcmp(event->part, part) == 0 && event->role == role && event->config[0] == config &&
           event->bytes_per_count == bytes;
}

static void xeon_counts_each_socket_once_and_skips_the_second_view(void)
{
    PMU("uncore_imc_0", "type", "14", "cpumask", "0,28", INTEL_FORMAT, "events/cas_count_read", "event=0x04,umask=0x0f",
        "events/cas_count_write", "event=0x04,umask=0x30");
    PMU("uncore_imc_free_running_0", "type", "15", "cpumask", "0", INTEL_FORMAT, "events/read",
        "event=0xff,umask=0x20");
    CU_ASSERT_EQUAL(find_events(), 4);
    CU_ASSERT(event_is(0, "uncore_imc_0@0", CAPTURE_IMC_READ, 0x0f04, 64));
    CU_ASSERT(event_is(3, "uncore_imc_0@28", CAPTURE_IMC_WRITE, 0x3004, 64));
    CU_ASSERT(events[3].cpu == 28 && events[3].type == 14);
}

static void client_chips_add_their_requests(void)
{
    PMU("uncore_imc", "type", "12", "cpumask", "0", INTEL_FORMAT, "events/data_reads", "event=0x01",
        "events/data_writes", "event=0x02", "events/gt_requests", "event=0x03", "events/ia_requests", "event=0x04",
        "events/io_requests", "event=0x05");
    CU_ASSERT_EQUAL(find_events(), 5);
    CU_ASSERT(event_is(2, "uncore_imc@0", CAPTURE_IMC_GT, 3, 64) && event_is(4, "uncore_imc@0", CAPTURE_IMC_IO, 5, 64));

    PMU("uncore_imc_0", "type", "11", "cpumask", "0", INTEL_FORMAT);
    PMU("uncore_imc_free_running_1", "type", "12", "cpumask", "0", INTEL_FORMAT, "events/data_read",
        "event=0xff,umask=0x20", "events/data_write", "event=0xff,umask=0x30");
    CU_ASSERT_EQUAL(find_events(), 2);
    CU_ASSERT(event_is(1, "uncore_imc_free_running_1@0", CAPTURE_IMC_WRITE, 0x30ff, 64));
}

static void kunpeng_has_32_bytes_and_no_format_for_config(void)
{
    PMU("hisi_sccl3_ddrc0", "type", "20", "cpumask", "24", "events/flux_rd", "config=0x1", "events/flux_wr",
        "config=0x0");
    PMU("hisi_sccl11_ddrc2_1", "type", "21", "cpumask", "48-49", "events/flux_rd", "config=0x84", "events/flux_wr",
        "config=0x83");
    PMU("hisi_sccl3_l3c0", "type", "22", "events/flux_rd", "config=0x1");
    CU_ASSERT_EQUAL(find_events(), 6);
    CU_ASSERT(event_is(0, "hisi_sccl3_ddrc0@24", CAPTURE_IMC_READ, 1, 32));
    CU_ASSERT(event_is(5, "hisi_sccl11_ddrc2_1@49", CAPTURE_IMC_WRITE, 0x83, 32));
}

static void set_processor(const char *alias)
{
    PMU("../../../devices/system", "cpu/modalias", alias);
}

/* The names and masks are those of arch/x86/events/intel/uncore_snbep.c. */
static void xeons_that_need_more_than_the_usual_names(void)
{
    PMU("uncore_imc_0", "type", "14", INTEL_FORMAT, "events/cas_count_read", "event=0x04,umask=0x03",
        "events/cas_count_write", "event=0x04,umask=0x0c");
    set_processor("cpu:type:x86,ven0000fam0006mod006A:feature:,0000");
    CU_ASSERT(find_events() == 2 && events[0].config[0] == 0x0f04 && events[1].config[0] == 0x3004);

    PMU("uncore_imc_0", "type", "14", INTEL_FORMAT, "events/cas_count_read_sch0", "event=0x05,umask=0xcf",
        "events/cas_count_read_sch1", "event=0x06,umask=0xcf", "events/cas_count_write_sch0", "event=0x05,umask=0xf0",
        "events/cas_count_write_sch1", "event=0x06,umask=0xf0");
    CU_ASSERT_EQUAL(find_events(), 4);
    CU_ASSERT(event_is(1, "uncore_imc_0_sch1@0", CAPTURE_IMC_READ, 0xcf06, 64));
    CU_ASSERT(event_is(2, "uncore_imc_0_sch0@0", CAPTURE_IMC_WRITE, 0xf005, 64));
}

static void amd_events_are_built_from_terms(void)
{
    PMU("amd_umc_0", "type", "30", "cpumask", "0", "format/event", "config:0-7", "format/rdwrmask", "config:8-9");
    PMU("amd_df", "type", "31", "cpumask", "0", INTEL_FORMAT);
    CU_ASSERT_EQUAL(find_events(), 2);
    CU_ASSERT(events[0].config[0] == 0x10a && events[1].config[0] == 0x20a);

    PMU("amd_df", "type", "31", "cpumask", "0", "format/event", "config:0-7,32-35,59-60", "format/umask",
        "config:8-15");
    set_processor("cpu:type:x86,ven0002fam0019mod0001:feature:,0000");
    CU_ASSERT_EQUAL(find_events(), 8);
    CU_ASSERT(event_is(1, "amd_df.1@0", CAPTURE_IMC_BOTH, 0x3847, 64));
    CU_ASSERT(event_is(7, "amd_df.7@0", CAPTURE_IMC_BOTH, 0x1000038c7, 64));

    PMU("amd_df", "type", "31", "format/event", "config:0-7,32-37", "format/umask", "config:8-15,24-27");
    set_processor("cpu:type:x86,ven0002fam0019mod0011:feature:,0000"); /* Zen 4 under a kernel with no amd_umc */
    CU_ASSERT_EQUAL(find_events(), 0);
}

static void bare_terms_are_one_and_unknown_terms_are_refused(void)
{
    PMU("uncore_imc", "type", "9", INTEL_FORMAT, "format/edge", "config1:18", "events/data_reads", "edge,event=2");
    CU_ASSERT(find_events() == 1 && events[0].config[0] == 2 && events[0].config[1] == 1 << 18);
    PMU("uncore_imc", "type", "9", INTEL_FORMAT, "events/data_reads", "event=1", "events/data_writes", "what=1");
    CU_ASSERT(find_events() == 0 && strstr(failure.text, "what=1"));
    PMU("uncore_imc", "type", "9", INTEL_FORMAT, "events/data_reads", "event=0x100");
    CU_ASSERT_EQUAL(find_events(), 0);
}

static void staged_data_is_copied_from_another_file_system(void)
{
    char root[] = "/dev/shm/npucollect-it's-XXXXXX";
    char place[PATH_MAX];
    char path[PATH_MAX];
    char text[16] = "";
    CU_ASSERT_FATAL(mkdtemp(root) && staging_begin(root, place, &failure));
    CU_ASSERT(!strchr(place, '\''));
    /* A place on another file system, as when no parent can be written. */
    char elsewhere[] = "/tmp/npucollect-XXXXXX";
    CU_ASSERT(mkdtemp(elsewhere) && rmdir(place) == 0 && symlink(elsewhere, place) == 0);
    CU_ASSERT(path_join(path, place, "PROF_1/host") && make_directories(path));
    CU_ASSERT(path_join(path, place, "PROF_1/host/info") && replace_file(path, "data"));
    CU_ASSERT(staging_size(root) == 5 && staging_end(root, &failure));
    CU_ASSERT(path_join(path, root, "PROF_1/host/info") && read_small_file(path, text, sizeof(text)) == 5);
    CU_ASSERT(strcmp(text, "data\n") == 0 && access(elsewhere, F_OK) != 0);
    unlink(place);
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void counters_are_whole_lines_with_a_number(void)
{
    struct counter found[8];
    CU_ASSERT_EQUAL(hccn_parse_counters("packet statistics:\r\nport_id: 4\na:1\r\n...\nb: 18446744073709551615\nc:NA\n"
                                        "d:18446744073709551616\na:2\ne:-1\nf:3 MB\ng:\n7\nlast:9",
                                        found, 8),
                    3);
    CU_ASSERT(found[0].value == 1 && found[1].value == UINT64_MAX && strcmp(found[2].name, "last") == 0);
    CU_ASSERT_EQUAL(hccn_parse_counters("hccn_tool is busy, please try again.\n", found, 8), 0);
    CU_ASSERT_EQUAL(hccn_parse_counters("a:1\nb:2\n", found, 1), 1);
}

static bool parse(const char *text, size_t length, struct settings *settings)
{
    settings_defaults(settings);
    return settings_parse(text, length ? length : strlen(text), settings, &failure);
}

static void service_profiler_keys_keep_their_meaning(void)
{
    static struct settings s;
    CU_ASSERT(parse("{\"enable\": 1, \"profiler_level\": \"l2\", \"timelimit\": 9000, \"host_system_usage_freq\": 51,"
                    " \"npu_memory_usage_freq\": \"2\", \"acl_prof_task_time_level\": \"L1;30\", \"other\": [],"
                    " \"max_size\": \"1.5 GiB\", \"domain\": null}",
                    0, &s));
    CU_ASSERT(s.enable && s.span_level == 30 && s.time_limit == 7200 && s.host_usage_hz == 0 && s.npu_memory_hz == 2);
    CU_ASSERT(s.acl_flags == 0x83 && s.acl_time_limit == 30 && s.max_size == 3 << 29);
    CU_ASSERT(
        parse("{\"aclDataTypeConfig\": \"ACL_PROF_AICPU, ACL_PROF_API_STATS\", \"acl_prof_task_time_level\": \"L0\"}",
              0, &s));
    CU_ASSERT_EQUAL(s.acl_flags, 0x400000008);
    CU_ASSERT(parse("\xEF\xBB\xBF{\"enable\": true}\r\n", 0, &s) && s.enable);
    CU_ASSERT(parse("\xFF\xFE{\0\"\0l\0e\0v\0e\0l\0\"\0:\0002\0}\0", 24, &s) && s.level == 2);
}

static void wrong_settings_name_their_key(void)
{
    static const char *const cases[][2] = {{"{\"enable\": 2}", "\"enable\""},
                                           {"{\"acl_task_time\": 4}", "3 (PyTorch)"},
                                           {"{\"acl_prof_task_time_level\": \"L7\"}", "L0 or L1"},
                                           {"{\"aclDataTypeConfig\": \"ACL_PROF_X\"}", "ACL_PROF_AICPU"},
                                           {"{\"aclDataTypeConfig\": 1}", "ACL_PROF_AICPU"},
                                           {"{\"domain\": 3}", "expected text"},
                                           {"{\"timelimit\": \"1,5\"}", "\"timelimit\""},
                                           {"{\"npu_memory_usage_freq\": \"often\"}", "1 to 50"},
                                           {"[1]", "JSON object"},
                                           {"{\n\"enable\": ", "line 2"}};
    static struct settings settings;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CU_ASSERT(!parse(cases[i][0], 0, &settings) && strstr(failure.text, cases[i][1]));
}

static pthread_mutex_t contested = PTHREAD_MUTEX_INITIALIZER;

static void *finish_when_signalled(void *pipe_end)
{
    while (!last_signal_is_waiting())
        usleep(1000);
    library_lock(&contested);
    ssize_t written = write(*(int *)pipe_end, "x", 1);
    library_unlock(&contested);
    last_signal_set_thread(written != 1);
    return NULL;
}

static void a_signal_inside_a_lock_still_lets_the_capture_finish(void)
{
    int ends[2], status = 0;
    CU_ASSERT_FATAL(pipe(ends) == 0);
    pid_t child = fork();
    if (child == 0) {
        pthread_t thread;
        signal(SIGTERM, SIG_DFL);
        last_signal_guard();
        last_signal_set_thread(true);
        library_lock(&contested);
        pthread_create(&thread, NULL, finish_when_signalled, &ends[1]);
        raise(SIGTERM);
        library_unlock(&contested);
        _exit(EXIT_SUCCESS);
    }
    close(ends[1]);
    char finished;
    CU_ASSERT_EQUAL(read(ends[0], &finished, 1), 1);
    CU_ASSERT(waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
    close(ends[0]);
}

int main(void)
{
    CU_initialize_registry();
    CU_pSuite suite = CU_add_suite("collect", NULL, NULL);
    CU_ADD_TEST(suite, xeon_counts_each_socket_once_and_skips_the_second_view);
    CU_ADD_TEST(suite, client_chips_add_their_requests);
    CU_ADD_TEST(suite, kunpeng_has_32_bytes_and_no_format_for_config);
    CU_ADD_TEST(suite, xeons_that_need_more_than_the_usual_names);
    CU_ADD_TEST(suite, amd_events_are_built_from_terms);
    CU_ADD_TEST(suite, bare_terms_are_one_and_unknown_terms_are_refused);
    CU_ADD_TEST(suite, staged_data_is_copied_from_another_file_system);
    CU_ADD_TEST(suite, counters_are_whole_lines_with_a_number);
    CU_ADD_TEST(suite, service_profiler_keys_keep_their_meaning);
    CU_ADD_TEST(suite, wrong_settings_name_their_key);
    CU_ADD_TEST(suite, a_signal_inside_a_lock_still_lets_the_capture_finish);
    CU_basic_run_tests();
    unsigned failures = CU_get_number_of_failures();
    CU_cleanup_registry();
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
