/*
 * libascendcl.so with ACL profiling's documented call order.
 * Faults: acl_abort (at load), acl_busy, acl_no_config, acl_start_fails, acl_slow_start, acl_stop_fails, acl_hang,
 * acl_no_host.
 */
#include <stdint.h>
#include <sys/stat.h>

#include "tests/fakes/fake_log.h"

void fake_change_device(uint32_t device, bool is_open);
bool fake_device_is_set(uint32_t device);

int aclrtSetDevice(int32_t device);
int aclrtResetDevice(int32_t device);
int aclprofInit(const char *directory, size_t length);
int aclprofSetConfig(int type, const char *value, size_t length);
void *aclprofCreateConfig(const uint32_t *devices, uint32_t count, int metrics, const void *events, uint64_t flags);
int aclprofStart(const void *config);
int aclprofStop(const void *config);
int aclprofDestroyConfig(const void *config);
int aclprofFinalize(void);

enum stage { IDLE, INITIALISED, CONFIGURED, RUNNING };

static enum stage stage;
static pid_t owner;
static char folder[4096];
static uint32_t first_device;
static __thread bool inside_application_call;

__attribute__((constructor)) static void load(void)
{
    if (fake_fault("acl_abort"))
        abort();
}

/* Registered on first use, as a C++ static's destructor is. */
static void destroy_statics(void)
{
    if (stage != IDLE && owner == getpid() && !fake_fault("acl_hang"))
        fake_log("VIOLATION: profiling is not finalised at exit");
}

static int change_device(int32_t device, bool is_open)
{
    inside_application_call = true;
    fake_change_device((uint32_t)device, is_open);
    inside_application_call = false;
    return 0;
}

int aclrtSetDevice(int32_t device)
{
    return change_device(device, true);
}

int aclrtResetDevice(int32_t device)
{
    return change_device(device, false);
}

static void advance(const char *call, enum stage from, enum stage to, bool arguments_valid)
{
    if (owner != getpid())
        stage = IDLE;
    if (stage != from || !arguments_valid || inside_application_call)
        fake_log("VIOLATION: %s at stage %d", call, stage);
    stage = to;
    owner = getpid();
}

int aclprofInit(const char *directory, size_t length)
{
    if (fake_fault("acl_busy"))
        return 100042;
    if (!owner)
        atexit(destroy_statics);
    advance("Init", IDLE, INITIALISED, length == strlen(directory) && access(directory, W_OK) == 0);
    snprintf(folder, sizeof(folder), "%s", directory);
    fake_log("Init");
    return 0;
}

int aclprofSetConfig(int type, const char *value, size_t length)
{
    advance("SetConfig", INITIALISED, INITIALISED, length == strlen(value) && length <= 256);
    fake_log("SetConfig %d %s", type, value);
    return fake_fault("acl_no_host") ? 200007 : 0;
}

void *aclprofCreateConfig(const uint32_t *devices, uint32_t count, int metrics, const void *events, uint64_t flags)
{
    if (fake_fault("acl_no_config"))
        return NULL;
    advance("CreateConfig", INITIALISED, CONFIGURED, count > 0 && !events && ((flags & 0x4) || metrics == 0xFF));
    char list[256] = "";
    for (uint32_t i = 0; i < count; i++)
        snprintf(list + strlen(list), sizeof(list) - strlen(list), "%s%u", i ? "," : "", devices[i]);
    first_device = count ? devices[0] : 0;
    fake_log("CreateConfig devices=%s metrics=%d flags=0x%llx", list, metrics, (unsigned long long)flags);
    return folder;
}

int aclprofStart(const void *config)
{
    static int runs;
    if (fake_fault("acl_start_fails"))
        return 500005;
    advance("Start", CONFIGURED, RUNNING, config == folder && fake_device_is_set(first_device));
    char path[4200];
    snprintf(path, sizeof(path), "%s/PROF_%06d_20260101000000000_FAKE", folder, ++runs);
    mkdir(path, 0777);
    fake_log("Start");
    if (fake_fault("acl_slow_start"))
        usleep(300000);
    if (fake_fault("acl_hang"))
        fake_hang();
    return 0;
}

int aclprofStop(const void *config)
{
    advance("Stop", RUNNING, CONFIGURED, config == folder);
    fake_log("Stop");
    return fake_fault("acl_stop_fails") ? 500005 : 0;
}

int aclprofDestroyConfig(const void *config)
{
    advance("DestroyConfig", CONFIGURED, INITIALISED, config == folder);
    fake_log("DestroyConfig");
    return 0;
}

int aclprofFinalize(void)
{
    advance("Finalize", INITIALISED, IDLE, true);
    fake_log("Finalize");
    return 0;
}
