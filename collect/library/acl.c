#include "collect/library/acl.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "collect/common/files.h"
#include "collect/common/vendor.h"

#define MAX_DEVICES 64
#define DEVICE_STATE_SLOT 16

enum { FLAG_AICORE_METRICS = 0x4, FLAG_L2_CACHE = 0x10, FLAG_MSTX = 0x80 };
enum { CONFIG_HOST_SYSTEM = 9, CONFIG_HOST_HZ = 10 };
enum { METRICS_PIPE_UTILIZATION = 1 };
enum { DEVICE_STATE_ID = 4, DEVICE_STATE_IS_OPEN = 8 };

static struct acl_api api;
static struct acl_watch_api watch_api;
static _Atomic uint64_t devices_set;
static void (*_Atomic on_change)(void);
static void (*exit_guard)(void);
static void *running_config;
static int host_lock = -1;

static int32_t device_changed(void *state, uint32_t size)
{
    uint32_t device = MAX_DEVICES;
    if (state && size > DEVICE_STATE_IS_OPEN)
        memcpy(&device, (const uint8_t *)state + DEVICE_STATE_ID, sizeof(device));
    if (device >= MAX_DEVICES)
        return 0;
    if (((const uint8_t *)state)[DEVICE_STATE_IS_OPEN])
        devices_set |= UINT64_C(1) << device;
    else
        devices_set &= ~(UINT64_C(1) << device);
    void (*changed)(void) = on_change;
    changed();
    return 0;
}

bool acl_watch_devices(void (*changed)(void), struct failure *failure)
{
    if (!watch_api.register_old && !watch_api.register_new && !acl_watch_api_load(&watch_api, failure))
        return false;
    on_change = changed;
    int32_t result = watch_api.register_old
                         ? watch_api.register_old(device_changed)
                         : watch_api.register_new(DEVICE_STATE_SLOT, (void *)device_changed, sizeof(void *));
    return result == 0 || FAIL(failure, "libprofapi.so refused to report devices (error %d)", result);
}

uint64_t acl_devices(void)
{
    return devices_set;
}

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

bool acl_start(const struct settings *settings, uint64_t devices, const char *folder, const char *parent,
               struct failure *failure)
{
    if ((!api.finalize && !acl_api_load(&api, failure)) ||
        !succeeded(api.init(folder, strlen(folder)), "aclprofInit", failure))
        return false;
    if (exit_guard && atexit(exit_guard) == 0)
        exit_guard = NULL;
    sample_host(settings, parent);

    uint32_t ids[MAX_DEVICES];
    uint32_t count = 0;
    for (uint32_t device = 0; device < MAX_DEVICES; device++)
        if (devices >> device & 1)
            ids[count++] = device;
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

bool acl_stop(struct failure *failure)
{
    int stopped = api.stop(running_config);
    api.destroy_config(running_config);
    running_config = NULL;
    int finalized = finalize();
    return succeeded(stopped, "aclprofStop", failure) && succeeded(finalized, "aclprofFinalize", failure);
}

void acl_guard_exit(void (*finish)(void))
{
    exit_guard = finish;
}

void acl_forget_after_fork(void)
{
    devices_set = 0;
    running_config = NULL;
    host_lock = -1; /* it is the parent's to release */
}
