/*
 * CPU call stacks, through perf. It records in its pipe format, which stays readable when it is cut short. The symbols
 * are on this host only, so the samples are turned into text here as soon as recording ends.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collect/common/clock.h"
#include "collect/common/files.h"
#include "collect/common/processes.h"
#include "collect/supervisor/census.h"
#include "collect/supervisor/source.h"
#include "collect/supervisor/subprocess.h"
#include "schemas/capture_format.h"

#define MAX_PROCESSES 4096
#define MAX_WORDS 32
#define TEXT_PER_RECORDED_BYTE 4 /* with frame pointers; a recording for DWARF is larger than its text */
#define ATTACH_TRIES 3
#define PERF_TIMEOUT_NS (30 * SECOND_NS)
#define SCRIPT_TIMEOUT_SECONDS 1800

/* The first that works is used: kernel stacks need privilege, and older releases of perf lack some options. */
static const char *const variants[][5] = {
    {"-e", "cpu-clock", "--no-bpf-event"},
    {"-e", "cpu-clock:u", "--user-callchains", "--no-bpf-event"},
    {"-e", "cpu-clock"},
    {"-e", "cpu-clock:u"},
};

static char program[PATH_MAX];
static const char *const *variant;

static void start_recording(struct subprocess *perf, const struct options *options, int64_t hz,
                            const char *const *target, int output)
{
    char frequency[32];
    format_text(frequency, sizeof(frequency), "%d", (int)hz);
    const char *words[MAX_WORDS] = {program,        "record",
                                    "-o",           "-",
                                    "-k",           "CLOCK_REALTIME",
                                    "-F",           frequency,
                                    "--call-graph", options->perf_call_graph};
    size_t count = 0;
    while (words[count])
        count++;
    for (const char *const *word = variant; *word; word++)
        words[count++] = *word;
    while (*target)
        words[count++] = *target++;
    subprocess_start(perf, words, -1, output, SIGTERM);
}

static bool is_installed(const struct options *options, struct failure *failure)
{
    return find_program(options->perf_program, program) ||
           FAIL(failure, "cannot find %s; install linux-perf (perf on openEuler), or name it with --perf-bin",
                options->perf_program);
}

static size_t probe(const struct options *options, struct failure *failure)
{
    if (!is_installed(options, failure))
        return 0;
    static const char *const trial_of_host[] = {"-a", "--", "/bin/sh", "-c", ":", NULL};
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    bool works = false;
    bool timed_out = false;
    for (size_t i = 0; i < COUNT_OF(variants) && !works && !timed_out; i++) {
        struct subprocess perf;
        variant = variants[i];
        start_recording(&perf, options, options->settings.perf_hz, trial_of_host + (options->command != NULL), nowhere);
        works = subprocess_finish(&perf, steady_ns() + PERF_TIMEOUT_NS, false);
        if (!works)
            subprocess_explain(&perf, failure);
        timed_out = perf.timed_out;
    }
    if (nowhere >= 0)
        close(nowhere);
    if (timed_out)
        return FAIL(failure, "%s: %s", program, failure->text);
    return works || FAIL(failure, "perf cannot sample %s: %s",
                         options->command ? "a job (kernel.perf_event_paranoid must be 2 or less)"
                                          : "the whole host (it needs root or kernel.perf_event_paranoid=0)",
                         failure->text);
}

static bool has_ended(const struct subprocess *perf)
{
    struct pollfd output = {perf->pipe, 0, 0};
    return perf->pid < 0 || poll(&output, 1, 0) > 0;
}

/* perf opens its events, describes the processes, and only then enables the events: wait until it falls asleep. */
static bool wait_until_attached(const struct subprocess *perf, int data)
{
    struct stat status;
    off_t size = 0;
    long parent = 0;
    for (int64_t deadline_ns = steady_ns() + PERF_TIMEOUT_NS; steady_ns() < deadline_ns && !has_ended(perf);) {
        usleep(20000);
        if (fstat(data, &status) != 0 ||
            (size > 0 && status.st_size == size && process_state(perf->pid, &parent) == 'S'))
            break;
        size = status.st_size;
    }
    return perf->pid > 0 && fstat(data, &status) == 0 && status.st_size > 0;
}

static bool record(const struct sampling *sampling, int data, struct failure *failure)
{
    static char processes[MAX_PROCESSES * 8];
    struct subprocess perf;
    /* A process that ends between the listing and the attaching makes perf fail. */
    for (int tries = 1;; tries++) {
        /* perf follows the children that are born later by itself. */
        if (sampling->job)
            list_processes(sampling->job, processes, sizeof(processes));
        const char *const target[] = {sampling->job ? "-p" : "-a", sampling->job ? processes : NULL, NULL};
        start_recording(&perf, sampling->options, sampling->settings->perf_hz, target, data);
        if (wait_until_attached(&perf, data))
            break;
        subprocess_finish(&perf, steady_ns(), false);
        if (tries == ATTACH_TRIES || perf.timed_out) {
            subprocess_explain(&perf, failure);
            return false;
        }
    }
    close(sampling->ready_fd);
    while (!has_ended(&perf) && !wait_for_stop(SECOND_NS))
        continue;
    kill(perf.pid, SIGTERM);
    if (subprocess_finish(&perf, steady_ns() + PERF_TIMEOUT_NS, false) ||
        (!perf.timed_out && WIFSIGNALED(perf.status) && WTERMSIG(perf.status) == SIGTERM))
        return true;
    subprocess_explain(&perf, failure);
    return false;
}

static bool unwinds_dwarf(const struct options *options)
{
    return strcmp(options->perf_call_graph, "dwarf") == 0;
}

int64_t perf_text_to_come(const struct options *options, const char *folder)
{
    char path[PATH_MAX];
    if (!folder[0] || unwinds_dwarf(options) || !path_join(path, folder, CAPTURE_PERF_DATA_FILE))
        return 0;
    return TEXT_PER_RECORDED_BYTE * tree_size(path);
}

/* How long the text may be under --max-size. The recording gives way first: it holds nothing that the text lacks. */
static int64_t room_for_text(const struct sampling *sampling, int64_t text_size)
{
    int64_t limit = sampling->settings->max_size;
    char data[PATH_MAX];
    if (limit <= 0 || !path_join(data, sampling->folder, CAPTURE_PERF_DATA_FILE))
        return INT64_MAX;
    struct census census = census_take(sampling->session, sampling->parent, sampling->session->start_ns);
    int64_t excess = census.bytes - limit;
    census_free(&census);
    if (excess <= 0)
        return INT64_MAX;
    int64_t room = text_size - excess + tree_size(data);
    unlink(data);
    return room > limit / 4 ? room : limit / 4; /* other sources may have taken it all */
}

/* Counts the samples, each of which ends in an empty line, and cuts off those that do not fit. */
static bool keep_what_fits(const struct sampling *sampling, const char *path)
{
    int64_t size = tree_size(path);
    int64_t room = room_for_text(sampling, size);
    FILE *text = fopen(path, "re");
    char *line = NULL;
    size_t capacity = 0;
    int64_t offset = 0;
    int64_t kept = 0;
    for (ssize_t length; text && (length = getline(&line, &capacity, text)) > 0 && (offset += length) <= room;) {
        if (line[0] == '\n') {
            kept = offset;
            sampling->tally->stored++;
        }
    }
    free(line);
    if (!text || fclose(text) != 0)
        return false;
    if (size <= room)
        return true;
    tally_failure(sampling->tally, "later ones did not fit within --max-size");
    return truncate(path, kept) == 0;
}

static bool write_text(const struct sampling *sampling, int data, struct failure *failure)
{
    char path[PATH_MAX];
    char temporary[PATH_MAX];
    int text =
        path_join(path, sampling->folder, CAPTURE_PERF_TEXT_FILE) && format_text(temporary, PATH_MAX, "%s.tmp", path)
            ? open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE)
            : -1;
    if (text < 0)
        return FAIL(failure, "cannot write %s: %s", path, strerror(errno));
    /* Looking up inlined functions is slow, and only worth it where the stacks are whole. */
    const char *inlining = unwinds_dwarf(sampling->options) ? "--inline" : "--no-inline";
    const char *const command[] = {program, "script", "-i", "-", "--ns", inlining, "-F", CAPTURE_PERF_FIELDS, NULL};
    struct subprocess perf;
    lseek(data, 0, SEEK_SET);
    subprocess_start(&perf, command, data, text, SIGKILL);
    bool written = subprocess_finish(&perf, steady_ns() + SCRIPT_TIMEOUT_SECONDS * SECOND_NS, false);
    if (close(text) == 0 && written && keep_what_fits(sampling, temporary) && rename(temporary, path) == 0)
        return true;
    unlink(temporary);
    subprocess_explain(&perf, failure);
    return FAIL(failure, "cannot write %s: %s", path, failure->text);
}

static bool sample(const struct sampling *sampling, struct failure *failure)
{
    char path[PATH_MAX];
    int data = path_join(path, sampling->folder, CAPTURE_PERF_DATA_FILE)
                   ? open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE)
                   : -1;
    if (data < 0)
        return FAIL(failure, "cannot write %s: %s", path, strerror(errno));
    bool done = record(sampling, data, failure) && write_text(sampling, data, failure);
    close(data);
    return done;
}

const struct source perf_source = {.name = "perf",
                                   .unit = "sample",
                                   .holds_job_back = true,
                                   .stop_seconds = SCRIPT_TIMEOUT_SECONDS + 60,
                                   .is_installed = is_installed,
                                   .probe = probe,
                                   .sample = sample};
