/*
 * libruntime_v100.so over eight cards. From hicann/runtime, src/runtime/feature/src, alike in 8.5 (a421ea8eb) and 9.0
 * (13dc672bc): plugin_manage/runtime_keeper.cc loads it at the first call of the runtime; runtime.cc then reads
 * ASCEND_RT_VISIBLE_DEVICES, once; device/device_state_callback_manager.cc gives libprofapi.so the driver's id.
 */
#include "tests/fakes/runtime.h"

#include <stdint.h>
#include <stdlib.h>

int32_t MsprofNotifySetDevice(uint32_t chip, uint32_t device, bool is_open);

struct fake_runtime fake_runtime;

static void change(int card, bool is_open)
{
    fake_runtime.is_set[card] = is_open;
    MsprofNotifySetDevice(0, (uint32_t)card, is_open);
}

__attribute__((constructor)) static void boot(void)
{
    const char *list = getenv("ASCEND_RT_VISIBLE_DEVICES");
    char *end = NULL;
    fake_runtime.change = change;
    for (list = list ? list : "0,1,2,3,4,5,6,7"; *list && fake_runtime.visible_count < FAKE_CARDS; list = end + !!*end)
        fake_runtime.visible[fake_runtime.visible_count++] = (int)strtol(list, &end, 10);
}
