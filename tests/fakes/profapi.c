/*
 * libprofapi.so, as far as it tells of devices. From hicann/runtime, src/dfx/msprof/collector/dvvp/profapi/src:
 *
 * CANN 8.5 (a421ea8eb): prof_inner_api.cpp accepts a listener by either function, but keeps it in a plugin that is
 * not the active one, and prof_cann_plugin.cpp, which gets the news, never calls it.
 * CANN 9.0 (13dc672bc): prof_cann_plugin.cpp has one slot, calls it with the driver's id, and replays what it knows.
 */
#include <stdint.h>

#include "tests/fakes/fake_log.h"

struct device_state {
    uint32_t chip;
    uint32_t device;
    bool is_open;
};

typedef int32_t device_callback(void *state, uint32_t size);

int32_t profRegDeviceStateCallback(device_callback *callback);
int32_t MsprofRegisterProfileCallback(int32_t slot, void *callback, uint32_t size);
int32_t MsprofNotifySetDevice(uint32_t chip, uint32_t device, bool is_open);

static device_callback *_Atomic listener;
static _Atomic bool open_devices[64];

static void tell(uint32_t device)
{
    struct device_state state = {0, device, open_devices[device]};
    device_callback *callback = listener;
    if (callback && FAKE_CANN >= 90)
        callback(&state, sizeof(state));
}

#if FAKE_CANN < 90
int32_t profRegDeviceStateCallback(device_callback *callback)
{
    listener = callback;
    return 0;
}
#endif

int32_t MsprofRegisterProfileCallback(int32_t slot, void *callback, uint32_t size)
{
    if (slot != 16 || size != sizeof(void *))
        fake_log("VIOLATION: slot %d, size %u", slot, size);
    listener = (device_callback *)callback;
    for (uint32_t device = 0; device < 64; device++)
        if (open_devices[device])
            tell(device);
    return 0;
}

int32_t MsprofNotifySetDevice(uint32_t chip, uint32_t device, bool is_open)
{
    (void)chip;
    open_devices[device] = is_open;
    tell(device);
    return 0;
}
