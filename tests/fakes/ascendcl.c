/*
 * libascendcl.so with ACL profiling's call order. From hicann/runtime 8.5 (a421ea8eb) and 9.0 (13dc672bc), below
 * src/dfx/msprof/collector/dvvp: msprofiler/prof_acl_api.cpp takes the program's device ids and converts them to the
 * driver's; from 9.0, msprof/engine/src/prof_acl_mgr.cpp refuses the characters listed in common/utils/utils.cpp.
 *
 * A run leaves a PROF folder with side files and no records, or takes one out of the folder $FAKE_PROFILES.
 * Faults: acl_abort (at load), acl_busy, acl_no_config, acl_start_fails, acl_slow_start, acl_stop_fails, acl_hang,
 * acl_no_host, acl_no_data.
 */
#include <dlfcn.h>
#include <glob.h>
#include <stdint.h>
#include <sys/stat.h>
#include <time.h>

#include "tests/fakes/fake_log.h"
#include "tests/fakes/runtime.h"

enum { INVALID_FILE = 100003, INVALID_DEVICE = 107001 };

int aclInit(const char *settings);
int aclFinalize(void);
int aclrtSetDevice(int32_t device);
int aclrtResetDevice(int32_t device);
int aclrtGetDeviceCount(uint32_t *count);
int aclrtGetPrimaryCtxState(int32_t device, uint32_t *flags, int32_t *active);
int aclrtGetLogicDevIdByUserDevId(int32_t device, int32_t *card);
int aclrtGetUserDevIdByLogicDevId(int32_t card, int32_t *device);
int aclrtMalloc(void **address, size_t size, int policy);
int aclrtFree(void *address);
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
static int first_card;
static _Atomic bool finalised;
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

static struct fake_runtime *runtime(void)
{
    char path[4096];
    snprintf(path, sizeof(path), "%s/lib64/libruntime_v100.so", getenv("ASCEND_HOME_PATH"));
    return dlsym(dlopen(path, RTLD_NOW), "fake_runtime");
}

static int card_of(int32_t device)
{
    return device >= 0 && device < runtime()->visible_count ? runtime()->visible[device] : -1;
}

int aclInit(const char *settings)
{
    (void)settings;
    return !runtime();
}

int aclFinalize(void)
{
    finalised = true;
    return 0;
}

int aclrtGetDeviceCount(uint32_t *count)
{
    *count = (uint32_t)runtime()->visible_count;
    return 0;
}

int aclrtGetPrimaryCtxState(int32_t device, uint32_t *flags, int32_t *active) // NOLINT(readability-non-const-parameter)
{
    if (flags || card_of(device) < 0)
        return INVALID_DEVICE;
    *active = runtime()->is_set[card_of(device)];
    return 0;
}

int aclrtGetLogicDevIdByUserDevId(int32_t device, int32_t *card)
{
    return (*card = card_of(device)) < 0 ? INVALID_DEVICE : 0;
}

int aclrtGetUserDevIdByLogicDevId(int32_t card, int32_t *device)
{
    for (*device = 0; *device < runtime()->visible_count; ++*device)
        if (card_of(*device) == card)
            return 0;
    return INVALID_DEVICE;
}

int aclrtMalloc(void **address, size_t size, int policy)
{
    (void)policy;
    return !(*address = malloc(size));
}

int aclrtFree(void *address)
{
    free(address);
    return 0;
}

static int change_device(int32_t device, bool is_open)
{
    if (card_of(device) < 0)
        return INVALID_DEVICE;
    inside_application_call = true;
    runtime()->change(card_of(device), is_open);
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
    if (stage != from || !arguments_valid || inside_application_call || finalised)
        fake_log("VIOLATION: %s at stage %d%s", call, stage, finalised ? ", after aclFinalize" : "");
    stage = to;
    owner = getpid();
}

int aclprofInit(const char *directory, size_t length)
{
    if (fake_fault("acl_busy"))
        return 100042;
    if (FAKE_CANN >= 90 && strpbrk(directory, "\n\f\r\b\t\v\x7f\"'\\%><|&$;`"))
        return INVALID_FILE;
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
    for (uint32_t i = 0; i < count; i++)
        if (card_of((int32_t)devices[i]) < 0 || fake_fault("acl_no_config"))
            return NULL;
    advance("CreateConfig", INITIALISED, CONFIGURED, count > 0 && !events && ((flags & 0x4) || metrics == 0xFF));
    char list[256] = "";
    for (uint32_t i = 0; i < count; i++)
        snprintf(list + strlen(list), sizeof(list) - strlen(list), "%s%d", i ? "," : "", card_of((int32_t)devices[i]));
    first_card = count ? card_of((int32_t)devices[0]) : 0;
    fake_log("CreateConfig devices=%s metrics=%d flags=0x%llx", list, metrics, (unsigned long long)flags);
    return folder;
}

static void write_side_files(const char *profile)
{
    static const char *const files[][2] = {
        {"info.json", "{\"platform_version\": \"5\", \"CPU\": [{\"Frequency\": \"100\"}]}"},
        {"sample.json", "{\"profLevel\": \"l0\"}"},
        {"host_start.log", "[Host]\nclock_monotonic_raw: 1000\ncntvct: 100\ncntvct_diff: 0\n"},
        {"start_info", "{\"clockMonotonicRaw\": \"1000\", \"collectionTimeBegin\": \"NOW\"}"},
        {"end_info", "{\"clockMonotonicRaw\": \"1000\", \"collectionTimeEnd\": \"NOW\"}"}};
    char path[4300];
    snprintf(path, sizeof(path), "%s/host", profile);
    mkdir(profile, 0750);
    mkdir(path, 0750);
    for (size_t i = 0; i < sizeof(files) / sizeof(files[0]); i++) {
        snprintf(path, sizeof(path), "%s/host/%s", profile, files[i][0]);
        int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0640);
        const char *text = files[i][1];
        const char *now = strstr(text, "NOW");
        if (now)
            dprintf(file, "%.*s%lld000000%s", (int)(now - text), text, (long long)time(NULL), now + 3);
        else
            dprintf(file, "%s", text);
        close(file);
    }
}

static void write_profile(void)
{
    static int runs;
    char path[4200];
    char pattern[4200];
    glob_t prepared = {0};
    const char *store = getenv("FAKE_PROFILES");
    snprintf(path, sizeof(path), "%s/PROF_%06d_20260101000000000_FAKE", folder, ++runs);
    snprintf(pattern, sizeof(pattern), "%s/*", store ? store : "");
    if (!store || glob(pattern, 0, NULL, &prepared) != 0 || rename(prepared.gl_pathv[0], path) != 0)
        write_side_files(path);
    globfree(&prepared);
}

int aclprofStart(const void *config)
{
    if (fake_fault("acl_start_fails"))
        return 500005;
    advance("Start", CONFIGURED, RUNNING, config == folder && runtime()->is_set[first_card]);
    if (!fake_fault("acl_no_data"))
        write_profile();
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
