#include "collect/library/devices.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

#include "collect/common/vendor.h"

#define DEVICE_STATE_SLOT 16

enum { DEVICE_STATE_ID = 4, DEVICE_STATE_IS_OPEN = 8 };

typedef int32_t notify_function(uint32_t chip, uint32_t device, bool is_open);

__attribute__((visibility("default"))) notify_function MsprofNotifySetDevice;

static _Atomic uint64_t devices_set;
static atomic_bool any_was_set;
static void (*_Atomic on_change)(bool any_is_set);
static atomic_bool distrusts_replay; /* CANN's own list is behind ours during a call, and a parent's after fork */
static bool stands_in;
static bool must_ask;

static void note_change(uint32_t device, bool is_open)
{
    if (device >= MAX_DEVICES)
        return;
    uint64_t bit = UINT64_C(1) << device;
    uint64_t before = is_open ? atomic_fetch_or(&devices_set, bit) : atomic_fetch_and(&devices_set, ~bit);
    void (*changed)(bool) = on_change;
    if (is_open)
        any_was_set = true;
    if (changed && is_open != !!(before & bit))
        changed(is_open || (before & ~bit));
}

/* By name, since Python loads CANN where RTLD_NEXT does not look. */
static void *loaded(const char *library)
{
    return dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
}

int32_t MsprofNotifySetDevice(uint32_t chip, uint32_t device, bool is_open)
{
    static notify_function *_Atomic found;
    notify_function *next = found;
    if (!next &&
        (vendor_function(RTLD_NEXT, __func__, &next) || vendor_function(loaded("libprofapi.so"), __func__, &next)))
        found = next;
    distrusts_replay = true;
    /* Profiling stops before CANN's profiler hears that its device is gone, and starts after it hears of one. */
    if (!is_open)
        note_change(device, false);
    int32_t result = next ? next(chip, device, is_open) : 0;
    if (is_open)
        note_change(device, true);
    return result;
}

static int32_t listen_in_slot(void *state, uint32_t size)
{
    uint32_t device = 0;
    if (!distrusts_replay && state && size > DEVICE_STATE_IS_OPEN) {
        memcpy(&device, (const uint8_t *)state + DEVICE_STATE_ID, sizeof(device));
        note_change(device, ((const uint8_t *)state)[DEVICE_STATE_IS_OPEN]);
    }
    return 0;
}

void devices_reset(void (*changed)(bool any_is_set), bool preloaded)
{
    if (on_change) { /* the devices are the parent's */
        distrusts_replay = distrusts_replay || any_was_set;
        devices_set = 0;
        any_was_set = false;
    }
    on_change = changed;
    stands_in = preloaded;
}

bool devices_watch(struct failure *failure)
{
    static struct acl_watch_api api;
    if (!api.take_slot && !acl_watch_api_load(&api, failure))
        return false;
    must_ask = !api.take_slot && !stands_in;
    int32_t result = api.take_slot ? api.take_slot(DEVICE_STATE_SLOT, (void *)listen_in_slot, sizeof(void *)) : 0;
    return result == 0 || FAIL(failure, "libprofapi.so refused to report devices (error %d)", result);
}

static void ask_runtime(void)
{
    static uint32_t count;
    static int (*context_state)(int32_t device, uint32_t * flags, int32_t * active);
    static int (*to_driver_id)(int32_t device, int32_t * driver_id);
    int (*count_devices)(uint32_t * count) = NULL;
    /* The runtime loads one of these at its first call. */
    void *acl = !count && (loaded("libruntime_v100.so") || loaded("libruntime_v200.so")) ? loaded(ACL_LIBRARY) : NULL;
    if (vendor_function(acl, "aclrtGetDeviceCount", &count_devices) &&
        vendor_function(acl, "aclrtGetPrimaryCtxState", &context_state) &&
        vendor_function(acl, "aclrtGetLogicDevIdByUserDevId", &to_driver_id) && count_devices(&count) != 0)
        count = 0;
    static int32_t known[MAX_DEVICES]; /* the driver's id plus one: CANN would profile each conversion as a call */
    for (int32_t device = 0; device < (int32_t)count && device < MAX_DEVICES; device++) {
        int32_t active = 0;
        if (!known[device] && to_driver_id(device, &known[device]) == 0)
            known[device]++;
        if (known[device] > 0 && context_state(device, NULL, &active) == 0)
            note_change((uint32_t)known[device] - 1, active);
    }
}

uint64_t devices_now(void)
{
    if (must_ask && !distrusts_replay)
        ask_runtime();
    return devices_set;
}

bool devices_were_set(void)
{
    return any_was_set;
}

uint32_t devices_program_id(uint32_t device)
{
    int (*convert)(int32_t driver_id, int32_t * program_id) = NULL;
    int32_t id = 0;
    return vendor_function(loaded(ACL_LIBRARY), "aclrtGetUserDevIdByLogicDevId", &convert) &&
                   convert((int32_t)device, &id) == 0
               ? (uint32_t)id
               : device;
}
