#include "collect/library/acl.h"

#include <stdlib.h>
#include <string.h>

#include "collect/common/files.h"
#include "collect/common/host.h"
#include "collect/common/staging.h"
#include "collect/common/vendor.h"
#include "collect/library/devices.h"

enum { FLAG_AICORE_METRICS = 0x4, FLAG_L2_CACHE = 0x10, FLAG_MSTX = 0x80 };
enum { CONFIG_HOST_SYSTEM = 9, CONFIG_HOST_HZ = 10 };
enum { METRICS_PIPE_UTILIZATION = 1 };

static struct acl_api api;
static void (*exit_guard)(void);
static void *running_config;
static int host_lock = -1;

static bool succeeded(int result, const char *function, struct failure *failure)
{
    bool taken = result == 100002 || result == 100042 || result == 148047 || result == 200006;
    return result == 0 || FAIL(failure, "%s failed with error %d%s", function, result,
                               taken ? ": another profiler is running in this process" : "");
}

static uint64_t flags_of(const struct settings *settings)
{
    static const uint64_t level_flags[] = {0x801, 0x27, 0x12F}; /* torch_npu's levels */
    uint64_t flags = settings->acl_flags ? (uint64_t)settings->acl_flags : level_flags[settings->level];
    if (settings->aic_metrics == AIC_METRICS_NONE)
        flags &= ~(uint64_t)FLAG_AICORE_METRICS;
    else if (settings->aic_metrics != SETTINGS_UNSET && !settings->acl_flags)
        flags |= FLAG_AICORE_METRICS;
    return flags | (settings->l2_cache ? FLAG_L2_CACHE : 0) | (settings->mstx ? FLAG_MSTX : 0);
}

static int metrics_of(const struct settings *settings, uint64_t flags)
{
    if (!(flags & FLAG_AICORE_METRICS))
        return AIC_METRICS_NONE;
    return settings->aic_metrics == SETTINGS_UNSET ? METRICS_PIPE_UTILIZATION : (int)settings->aic_metrics;
}

static void sample_host(const struct settings *settings, const char *parent)
{
    static const char what[] = "cpu,mem";
    if (settings->host_usage_hz <= 0 || !api.set_config || (host_lock = host_lock_take(parent, "acl")) < 0)
        return;
    char hz[16];
    format_text(hz, sizeof(hz), "%d", (int)settings->host_usage_hz);
    if (api.set_config(CONFIG_HOST_SYSTEM, what, strlen(what)) != 0 ||
        api.set_config(CONFIG_HOST_HZ, hz, strlen(hz)) != 0)
        say("warning: ACL profiling cannot sample the host on this chip");
}

static int finalize(void)
{
    host_lock_release(host_lock);
    host_lock = -1;
    return api.finalize();
}

static bool start_in(const char *place, const struct settings *settings, uint64_t devices, const char *parent,
                     struct failure *failure)
{
    if (!succeeded(api.init(place, strlen(place)), "aclprofInit", failure))
        return false;
    if (exit_guard && atexit(exit_guard) == 0)
        exit_guard = NULL;
    sample_host(settings, parent);

    uint32_t ids[MAX_DEVICES];
    uint32_t count = 0;
    for (uint32_t device = 0; device < MAX_DEVICES; device++)
        if (devices >> device & 1)
            ids[count++] = devices_program_id(device); /* aclprofCreateConfig converts them back */
    uint64_t flags = flags_of(settings);
    void *config = api.create_config(ids, count, metrics_of(settings, flags), NULL, flags);
    if (!config) {
        failure_set(failure, "aclprofCreateConfig refused flags 0x%llx", (unsigned long long)flags);
    } else if (succeeded(api.start(config), "aclprofStart", failure)) {
        running_config = config;
        return true;
    } else {
        api.destroy_config(config);
    }
    finalize();
    return false;
}

bool acl_start(const struct settings *settings, uint64_t devices, const char *folder, const char *parent,
               struct failure *failure)
{
    char place[PATH_MAX];
    if ((!api.finalize && !acl_api_load(&api, failure)) || !staging_begin(folder, place, failure))
        return false;
    if (start_in(place, settings, devices, parent, failure))
        return true;
    struct failure of_less_interest;
    staging_end(folder, &of_less_interest);
    return false;
}

static bool has_profile(const char *folder)
{
    struct listing children = list_folder(folder);
    bool found = false;
    for (int i = 0; i < children.count; i++)
        found |= strncmp(children.entries[i]->d_name, "PROF_", 5) == 0;
    listing_free(&children);
    return found;
}

bool acl_stop(const char *folder, struct failure *failure)
{
    int stopped = api.stop(running_config);
    api.destroy_config(running_config);
    running_config = NULL;
    int finalized = finalize();
    return staging_end(folder, failure) && succeeded(stopped, "aclprofStop", failure) &&
           succeeded(finalized, "aclprofFinalize", failure) &&
           (has_profile(folder) || FAIL(failure, "ACL profiling ran, but CANN wrote no PROF folder"));
}

void acl_guard_exit(void (*finish)(void))
{
    exit_guard = finish;
}

void acl_forget_after_fork(void)
{
    running_config = NULL;
    host_lock = -1; /* it is the parent's to release */
}
