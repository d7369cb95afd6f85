/* libprofapi.so: one slot for the function that hears of devices. OLD_CANN gives the older call, with no replay. */
#include <pthread.h>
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
void fake_change_device(uint32_t device, bool is_open);
bool fake_device_is_set(uint32_t device);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static device_callback *listener;
static bool open_devices[64];

static void tell(uint32_t device)
{
    struct device_state state = {0, device, open_devices[device]};
    if (listener)
        listener(&state, sizeof(state));
}

#ifdef OLD_CANN
int32_t profRegDeviceStateCallback(device_callback *callback)
{
    pthread_mutex_lock(&lock);
    listener = callback;
    pthread_mutex_unlock(&lock);
    return 0;
}
#else
int32_t MsprofRegisterProfileCallback(int32_t slot, void *callback, uint32_t size)
{
    if (slot != 16 || size != sizeof(void *))
        fake_log("VIOLATION: slot %d, size %u", slot, size);
    fake_log("watch devices");
    pthread_mutex_lock(&lock);
    listener = (device_callback *)callback;
    for (uint32_t device = 0; device < 64; device++)
        if (open_devices[device])
            tell(device);
    pthread_mutex_unlock(&lock);
    return 0;
}
#endif

void fake_change_device(uint32_t device, bool is_open)
{
    pthread_mutex_lock(&lock);
    open_devices[device] = is_open;
    tell(device);
    pthread_mutex_unlock(&lock);
}

bool fake_device_is_set(uint32_t device)
{
    pthread_mutex_lock(&lock);
    bool is_set = open_devices[device];
    pthread_mutex_unlock(&lock);
    return is_set;
}
