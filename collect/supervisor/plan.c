#include "collect/supervisor/plan.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "collect/common/control.h"
#include "collect/common/files.h"
#include "collect/common/vendor.h"
#include "collect/supervisor/subprocess.h"

#define LIBRARY_NAME "libnpucollect.so.0"

const struct source *const host_sources[HOST_SOURCE_COUNT] = {[SOURCE_HCCN] = &hccn_source,
                                                              [SOURCE_IMC] = &imc_source,
                                                              [SOURCE_NPU_MEMORY] = &npu_memory_source,
                                                              [SOURCE_HOST_USAGE] = &host_usage_source,
                                                              [SOURCE_PERF] = &perf_source};

/* The build tree and an installation have the same layout around bin/. */
static bool find_own_files(struct plan *plan, struct failure *failure)
{
    static const char *const library_folders[] = {"lib64", "lib"};
    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return FAIL(failure, "cannot tell where npucollect is installed: %s", strerror(errno));
    const char *prefix = dirname(dirname(program));
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(library_folders) && !found; i++)
        found = format_text(plan->library, PATH_MAX, "%s/%s/" LIBRARY_NAME, prefix, library_folders[i]) &&
                access(plan->library, R_OK) == 0;
    if (!found)
        return FAIL(failure, "%s is missing", plan->library);
    return (path_join(plan->python_folder, prefix, "share/npuprof/python") && access(plan->python_folder, R_OK) == 0) ||
           FAIL(failure, "%s is missing", plan->python_folder);
}

static bool acl_loads(struct failure *failure)
{
    struct acl_api api;
    struct acl_watch_api watch_api;
    return acl_api_load(&api, failure) && acl_watch_api_load(&watch_api, failure);
}

static bool mspti_loads(struct failure *failure)
{
    struct mspti_api api;
    return mspti_api_load(&api, failure);
}

static bool plan_device(struct options *options, struct session *session, bool take_all, struct failure *failure)
{
    if (take_all)
        options_imply(options, "device", "auto");
    enum device_mode mode = options->settings.device;
    bool may_change = session->config_path[0];
    struct failure of_acl = {""};
    struct failure of_mspti = {""};
    session->acl = session->mspti = AVAILABILITY_NO;
    if ((may_change || mode == DEVICE_ACL || mode == DEVICE_AUTO) && check_in_child(acl_loads, "ACL", &of_acl))
        session->acl = AVAILABILITY_YES;
    if ((may_change || mode == DEVICE_MSPTI || (mode == DEVICE_AUTO && session->acl == AVAILABILITY_NO)) &&
        check_in_child(mspti_loads, MSPTI_LIBRARY, &of_mspti))
        session->mspti = AVAILABILITY_YES;
    if (mode == DEVICE_ACL && session->acl == AVAILABILITY_NO)
        return FAIL(failure, "--device acl: %s", of_acl.text);
    if (mode == DEVICE_MSPTI && session->mspti == AVAILABILITY_NO)
        return FAIL(failure, "--device mspti: %s", of_mspti.text);
    return true;
}

static bool plan_host(struct plan *plan, struct options *options, const struct session *session, bool take_all,
                      struct failure *failure)
{
    static const char *const rate_keys[HOST_SOURCE_COUNT] = {
        [SOURCE_NPU_MEMORY] = "npu_memory_usage_freq", [SOURCE_HOST_USAGE] = "host_system_usage_freq"};
    for (size_t id = 0; id < HOST_SOURCE_COUNT; id++) {
        bool wanted = options->named[id] || take_all;
        if (!wanted && !(rate_keys[id] && session->config_path[0]))
            continue;
        plan->samplers[id] = host_sources[id]->probe(options, failure);
        if (!plan->samplers[id] && options->named[id])
            return FAIL(failure, "--%s: %s", host_sources[id]->name, failure->text);
        if (plan->samplers[id] && wanted && rate_keys[id])
            options_imply(options, rate_keys[id], "1");
    }
    return true;
}

bool plan_samples(const struct plan *plan, enum source_id source, const struct settings *settings)
{
    return plan->samplers[source] && !(source == SOURCE_NPU_MEMORY && settings->npu_memory_hz <= 0) &&
           !(source == SOURCE_HOST_USAGE && settings->host_usage_hz <= 0);
}

static void announce(const struct plan *plan, const struct control *control, bool has_job, bool take_all)
{
    char used[256] = "";
    char missing[256] = "";
    enum device_mode device = session_device_mode(control->session, &control->settings);
    if (device != DEVICE_NONE)
        append_item(used, sizeof(used), device == DEVICE_ACL ? "acl" : "mspti");
    else if (control->settings.device == DEVICE_AUTO && has_job)
        append_item(missing, sizeof(missing), "acl, mspti");
    if (control->settings.torch != TORCH_OFF)
        append_item(used, sizeof(used), "torch");
    for (size_t id = 0; id < HOST_SOURCE_COUNT; id++)
        if (plan_samples(plan, id, &control->settings))
            append_item(used, sizeof(used), host_sources[id]->name);
        else if (take_all && !plan->samplers[id])
            append_item(missing, sizeof(missing), host_sources[id]->name);
    say("capturing %s into %s", used[0] ? used : "the job's own spans", control->directory);
    if (missing[0])
        say("not on this host: %s (name one to see why)", missing);
    if (control->session->config_path[0])
        say("\"enable\" in %s switches capture on and off; it is %s", control->session->config_path,
            control->settings.enable ? "on" : "off");
}

static bool prepare_files(const struct control *control, struct failure *failure)
{
    const char *config = control->session->config_path;
    if (!make_directories(control->directory))
        return FAIL(failure, "cannot write to %s: %s", control->directory, strerror(errno));
    if (config[0] && access(config, R_OK) != 0 && (errno != ENOENT || !replace_file(config, "{\"enable\": 0}")))
        return FAIL(failure, "cannot read or create the settings file %s: %s", config, strerror(errno));
    return true;
}

bool plan_make(struct plan *plan, struct options *options, struct session *session, struct failure *failure)
{
    *plan = (struct plan){.hook_python = false};
    bool take_all = !options_name_a_source(options);
    if (options->command) {
        if (!find_own_files(plan, failure) || !plan_device(options, session, take_all, failure))
            return false;
        if (options->named[SOURCE_TORCH] || take_all)
            options_imply(options, "torch", take_all ? "auto" : "on");
    }
    if (!plan_host(plan, options, session, take_all, failure))
        return false;
    json_object_update(session->options, options->settings_given);
    json_object_update(session->metadata, options->metadata);
    session->supervised = true;

    /* A look at the settings file as it is now, since it may name the folder and the device mode. */
    static struct control control;
    control_init(&control, session, true);
    control_poll(&control);
    if (!prepare_files(&control, failure))
        return false;
    plan->hook_python = options->settings.torch != TORCH_OFF || session->config_path[0];
    plan->preload_library = session->acl == AVAILABILITY_YES || session->mspti == AVAILABILITY_YES;
    plan->preload_mspti =
        session->mspti == AVAILABILITY_YES && session_device_mode(session, &control.settings) == DEVICE_MSPTI;
    if (!options->quiet)
        announce(plan, &control, options->command != NULL, take_all);
    return true;
}

static bool add_to_list(const char *variable, const char *item, bool first)
{
    const char *old = getenv(variable);
    if (!old || !*old)
        return setenv(variable, item, 1) == 0;
    char *list = NULL;
    if (asprintf(&list, "%s:%s", first ? item : old, first ? old : item) < 0)
        return false;
    bool set = setenv(variable, list, 1) == 0;
    free(list);
    return set;
}

/* After what the user preloads, since a sanitizer must come first. LD_PRELOAD cannot hold a path with a space. */
static bool preload(const char *library)
{
    const char *slash = strrchr(library, '/');
    if (!slash || !strchr(library, ' '))
        return add_to_list("LD_PRELOAD", library, false);
    char folder[PATH_MAX];
    format_text(folder, sizeof(folder), "%.*s", (int)(slash - library), library);
    return add_to_list("LD_LIBRARY_PATH", folder, true) && add_to_list("LD_PRELOAD", slash + 1, false);
}

bool plan_prepare_environment(const struct plan *plan, const struct session *session)
{
    char hook[PATH_MAX];
    char mspti[PATH_MAX];
    vendor_library_path(MSPTI_LIBRARY, mspti);
    return session_export(session) && setenv("NPUCOLLECT_LIBRARY", plan->library, 1) == 0 &&
           add_to_list("PYTHONPATH", plan->python_folder, false) &&
           (!plan->hook_python ||
            (path_join(hook, plan->python_folder, "hook") && add_to_list("PYTHONPATH", hook, true))) &&
           (!plan->preload_library || preload(plan->library)) && (!plan->preload_mspti || preload(mspti));
}
