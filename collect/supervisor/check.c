#include "collect/supervisor/check.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/common/clock.h"
#include "collect/common/files.h"
#include "collect/common/outcome.h"
#include "collect/common/vendor.h"
#include "collect/supervisor/census.h"
#include "collect/supervisor/check_job.h"
#include "collect/supervisor/check_report.h"
#include "collect/supervisor/subprocess.h"
#include "collect/supervisor/supervisor.h"

#define TRIAL_TIMEOUT_NS (180 * SECOND_NS)

struct check {
    struct options *options;
    struct job *job;
    char folder[PATH_MAX];
    char program[PATH_MAX];
    char analyser[PATH_MAX];
    char python[PATH_MAX];
    char script[PATH_MAX];
    bool has_torch;
    bool has_torch_npu;
    size_t working;
    size_t failing;
};

struct trial {
    const char *source;
    enum source_id id;
    const char *device; /* the value of --device */
    const char *const *command;
    bool runs_kernels;
};

static void give_verdict(struct check *check, const char *source, bool works, const char *text)
{
    ++*(works ? &check->working : &check->failing);
    report_line(check->options, source, works ? "ok" : "FAILED", text);
}

/* Where a Python error or our own refusal is, without what the summary adds. */
static void explain_by_last_line(struct subprocess *child, struct failure *failure)
{
    const char *last = NULL;
    for (char *rest = child->output, *line; (line = strtok_r(rest, "\n", &rest));)
        if (strncmp(line, "npucollect: warning: ", 21) != 0)
            last = line;
    if (last && !child->timed_out && WIFEXITED(child->status)) {
        failure_set(failure, "%s", strncmp(last, "npucollect: ", 12) == 0 ? last + 12 : last);
        return;
    }
    child->output[0] = '\0';
    subprocess_explain(child, failure);
}

static bool run_capture(const struct check *check, const struct trial *trial, const char *folder,
                        struct failure *failure)
{
    static struct subprocess child;
    if (subprocess_fork(&child, SIGKILL)) {
        struct options *options = check->options;
        memset(options->named, 0, sizeof(options->named));
        options->named[trial->id] = options->quiet = true;
        options->output = folder;
        options->command = (char **)trial->command;
        json_object_clear(options->settings_given);
        settings_defaults(&options->settings);
        options_imply(options, "device", trial->device);
        unsetenv(SERVICE_CONFIG_VARIABLE);
        exit(supervisor_run(options, check->job));
    }
    if (subprocess_finish(&child, steady_ns() + TRIAL_TIMEOUT_NS, false))
        return true;
    explain_by_last_line(&child, failure);
    return false;
}

static struct outcome worst_outcome(const char *folder, const char *source)
{
    static const struct session of_anyone;
    struct census census = census_take(&of_anyone, folder, 0);
    struct outcome worst = {OUTCOME_NONE, "it left no capture"};
    for (size_t i = 0; i < census.count; i++) {
        struct outcome outcome = outcome_read(census.captures[i].folder, source);
        if (outcome.state > worst.state)
            worst = outcome;
    }
    census_free(&census);
    return worst;
}

static int64_t sum_of(const json_t *list, const char *key)
{
    int64_t sum = 0;
    for (size_t i = 0; i < json_array_size(list); i++)
        sum += json_integer_value(json_object_get(json_array_get(list, i), key));
    return sum;
}

/* `said` gets what npuanalyse found, or why that is not enough. */
static bool analyse(const struct check *check, const struct trial *trial, const char *folder, struct failure *said)
{
    static struct subprocess child;
    char path[PATH_MAX];
    int output = path_join(path, folder, "summary.json") ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC, FILE_MODE) : -1;
    if (output < 0)
        return FAIL(said, "cannot write %s: %s", path, strerror(errno));
    subprocess_start(&child, (const char *const[]){check->analyser, folder, "--json", NULL}, -1, output, SIGKILL);
    bool complete = subprocess_finish(&child, steady_ns() + TRIAL_TIMEOUT_NS, false);
    close(output);
    if (!complete) {
        subprocess_explain(&child, said);
        return false;
    }
    json_t *summary = json_load_file(path, 0, NULL);
    const json_t *captures = json_object_get(summary, "captures");
    int64_t records = 0;
    int64_t kernels = 0;
    for (size_t i = 0; i < json_array_size(captures); i++)
        records += sum_of(json_object_get(json_array_get(captures, i), "inputs"), "used");
    const json_t *answers = json_object_get(summary, "answers");
    for (size_t i = 0; i < json_array_size(answers); i++) {
        const json_t *rank = json_array_get(json_object_get(json_array_get(answers, i), "ranks"), 0);
        kernels += sum_of(json_object_get(rank, "kernels"), "calls");
    }
    json_decref(summary);
    if (trial->runs_kernels ? !kernels : !records && trial->id != SOURCE_DEVICE)
        return FAIL(said, "npuanalyse found no %s in it", trial->runs_kernels ? "kernel" : "record");
    failure_set(said, "npuanalyse read it%s", trial->runs_kernels ? ", with kernels" : "");
    return true;
}

static void try_source(struct check *check, const struct trial *trial)
{
    char folder[PATH_MAX];
    struct failure said = {"the temporary folder's path is too long"};
    if (!path_join(folder, check->folder, trial->source) || !run_capture(check, trial, folder, &said)) {
        give_verdict(check, trial->source, false, said.text);
        return;
    }
    struct outcome outcome = worst_outcome(folder, trial->source);
    bool lacks_kernels = trial->id == SOURCE_DEVICE && !trial->runs_kernels;
    if (outcome.state != OUTCOME_CAPTURED && !(outcome.state == OUTCOME_EMPTY && lacks_kernels)) {
        give_verdict(check, trial->source, false, outcome.text);
        return;
    }
    bool works = analyse(check, trial, folder, &said);
    failure_set(&said, "%s; %s", lacks_kernels ? "started, but without torch_npu no kernel was tried" : outcome.text,
                said.text);
    give_verdict(check, trial->source, works, said.text);
}

/* Prints its version. One that is installed and cannot be imported is a failure. */
static bool python_has(struct check *check, const char *module)
{
    enum { NOT_INSTALLED = 3 };
    static struct subprocess child;
    struct failure said = {"not found"};
    bool imports = false;
    if (check->python[0]) {
        subprocess_start(&child, (const char *const[]){check->python, check->script, module, NULL}, -1, -1, SIGKILL);
        imports = subprocess_finish(&child, steady_ns() + TRIAL_TIMEOUT_NS, false);
    }
    bool installed = check->python[0] && (child.timed_out || child.status != W_EXITCODE(NOT_INSTALLED, 0));
    const char *version = imports ? strstr(child.output, "version=") : NULL;
    if (version)
        failure_set(&said, "%.*s", (int)strcspn(version + 8, "\n"), version + 8);
    else if (installed)
        explain_by_last_line(&child, &said);
    const char *subject = strcmp(module, "torch") == 0 ? "PyTorch" : module;
    if (installed && !version)
        give_verdict(check, subject, false, said.text);
    else
        report_line(check->options, subject, "", said.text);
    return version != NULL;
}

static void try_job_sources(struct check *check)
{
    const char *const steps[] = {check->python, check->script, check->has_torch_npu ? "--npu" : "--cpu", NULL};
    const char *const allocation[] = {check->program, CHECK_JOB_ARGUMENT, NULL};
    static const char *const devices[][2] = {{"acl", ACL_LIBRARY}, {"mspti", MSPTI_LIBRARY}};
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        if (cann_has(devices[i][1]))
            try_source(check, &(struct trial){devices[i][0], SOURCE_DEVICE, devices[i][0],
                                              check->has_torch_npu ? steps : allocation, check->has_torch_npu});
        else
            report_line(check->options, devices[i][0], "absent", "not in the CANN that ASCEND_HOME_PATH names");
    if (check->has_torch)
        try_source(check, &(struct trial){"torch", SOURCE_TORCH, check->has_torch_npu ? "auto" : "none", steps,
                                          check->has_torch_npu});
    else
        report_line(check->options, "torch", "absent", "to try another Python: npucollect --check -- PYTHON");
}

static void try_host_sources(struct check *check)
{
    static const char *const busy[] = {"/bin/sh", "-c", "n=0; while [ $n -lt 100000 ]; do n=$((n + 1)); done", NULL};
    for (size_t id = 0; id < HOST_SOURCE_COUNT; id++) {
        struct failure reason;
        if (!host_sources[id]->is_installed || host_sources[id]->is_installed(check->options, &reason))
            try_source(check, &(struct trial){host_sources[id]->name, id, "none", busy, false});
        else
            report_line(check->options, host_sources[id]->name, "absent", reason.text);
    }
}

static bool prepare(struct check *check, struct failure *failure)
{
    const struct options *options = check->options;
    char prefix[PATH_MAX];
    if (!realpath("/proc/self/exe", check->program))
        return FAIL(failure, "cannot tell where npucollect is installed: %s", strerror(errno));
    memcpy(prefix, check->program, sizeof(prefix));
    dirname(dirname(prefix));
    path_join(check->analyser, prefix, "bin/npuanalyse");
    path_join(check->script, prefix, "share/npuprof/python/hook/_npucollect_check.py");
    if (!find_program(options->command ? options->command[0] : "python3", check->python)) {
        check->python[0] = '\0';
        if (options->command)
            return FAIL(failure, "--check: %s is not a program", options->command[0]);
    }
    const char *temporary = getenv("TMPDIR");
    const char *parent = options->output ? options->output : temporary && *temporary ? temporary : "/tmp";
    return (make_directories(parent) && path_join(check->folder, parent, "npucollect-check-XXXXXX") &&
            mkdtemp(check->folder)) ||
           FAIL(failure, "cannot write to %s: %s", parent, strerror(errno));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status;
    (void)type;
    (void)walk;
    return remove(path);
}

int check_host(struct options *options, struct job *job)
{
    static struct check check;
    struct failure failure;
    check.options = options;
    check.job = job;
    if (!prepare(&check, &failure)) {
        say("%s", failure.text);
        return EXIT_FAILURE;
    }
    report_versions(options);
    check.has_torch = python_has(&check, "torch");
    check.has_torch_npu = python_has(&check, "torch_npu");
    putchar('\n');
    fflush(stdout);
    try_job_sources(&check);
    try_host_sources(&check);
    printf("\n%zu working, %zu failed.%s\n", check.working, check.failing,
           cann_has(ACL_LIBRARY) ? "" : " No CANN was found, so NPU activity cannot be captured.");
    if (!options->output)
        nftw(check.folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return check.failing ? EXIT_FAILURE : EXIT_SUCCESS;
}
