#include "collect/common/vendor.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct wanted_function {
    const char *name;
    void *function;
};

static char cann_home[PATH_MAX];

static void read_cann_home(void)
{
    const char *home = getenv("ASCEND_HOME_PATH");
    format_text(cann_home, sizeof(cann_home), "%s", home && *home ? home : "/usr/local/Ascend/ascend-toolkit/latest");
}

const char *vendor_home(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_cann_home);
    return cann_home;
}

void vendor_library_path(const char *name, char path[PATH_MAX])
{
    if (!format_text(path, PATH_MAX, "%s/lib64/%s", vendor_home(), name) || access(path, F_OK) != 0)
        format_text(path, PATH_MAX, "%s", name);
}

static void *open_library(const char *name, struct failure *failure)
{
    char path[PATH_MAX];
    vendor_library_path(name, path);
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        failure_set(failure, "%s (is ASCEND_HOME_PATH set, as CANN's set_env.sh does?)", dlerror());
    return library;
}

bool vendor_function(void *library, const char *name, void *function)
{
    void *address = library ? dlsym(library, name) : NULL;
    memcpy(function, &address, sizeof(address));
    return address != NULL;
}

/* CANN releases differ in which of the two libraries has a function. */
static bool acl_function(void *const libraries[2], const char *name, void *function)
{
    return vendor_function(libraries[0], name, function) || vendor_function(libraries[1], name, function);
}

bool acl_api_load(struct acl_api *api, struct failure *failure)
{
    void *profiler = open_library("libmsprofiler.so", failure);
    void *const libraries[2] = {open_library(ACL_LIBRARY, failure), profiler};
    if (!libraries[0] && !libraries[1])
        return false;
    const struct wanted_function wanted[] = {{"aclprofInit", &api->init},
                                             {"aclprofCreateConfig", &api->create_config},
                                             {"aclprofStart", &api->start},
                                             {"aclprofStop", &api->stop},
                                             {"aclprofDestroyConfig", &api->destroy_config},
                                             {"aclprofFinalize", &api->finalize}};
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        if (!acl_function(libraries, wanted[i].name, wanted[i].function))
            return FAIL(failure, "neither libascendcl.so nor libmsprofiler.so has %s", wanted[i].name);
    acl_function(libraries, "aclprofSetConfig", &api->set_config);
    return true;
}

bool acl_watch_api_load(struct acl_watch_api *api, struct failure *failure)
{
    void *library = open_library("libprofapi.so", failure);
    if (!library)
        return false;
    /* The releases that have this function, up to 9.0.0-beta.1, accept a listener and never call it. */
    api->take_slot = NULL;
    return dlsym(library, "profRegDeviceStateCallback") ||
           vendor_function(library, "MsprofRegisterProfileCallback", &api->take_slot) ||
           FAIL(failure, "libprofapi.so has no function that reports when a device is set");
}

bool mspti_api_load(struct mspti_api *api, struct failure *failure)
{
    void *library = open_library(MSPTI_LIBRARY, failure);
    if (!library)
        return false;
    const struct wanted_function wanted[] = {{"msptiSubscribe", &api->subscribe},
                                             {"msptiUnsubscribe", &api->unsubscribe},
                                             {"msptiActivityRegisterCallbacks", &api->register_callbacks},
                                             {"msptiActivityEnable", &api->enable},
                                             {"msptiActivityDisable", &api->disable},
                                             {"msptiActivityFlushAll", &api->flush_all},
                                             {"msptiActivityGetNextRecord", &api->next_record}};
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        if (!vendor_function(library, wanted[i].name, wanted[i].function))
            return FAIL(failure, MSPTI_LIBRARY " has no %s", wanted[i].name);
    return true;
}
