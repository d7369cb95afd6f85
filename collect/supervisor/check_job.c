#include "collect/supervisor/check_job.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "collect/common/vendor.h"
#include "collect/npucollect.h"

bool check_job_is_asked_for(int argc, char **argv)
{
    return argc == 2 && strcmp(argv[1], CHECK_JOB_ARGUMENT) == 0;
}

/* As a linked program finds it, so that a preloaded mspti stands in. */
static void *function(const char *name)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    if (!address) {
        say("no library has %s", name);
        exit(EXIT_FAILURE);
    }
    return address;
}

static bool succeeded(int result, const char *name)
{
    if (result != 0)
        say("%s failed with error %d", name, result);
    return result == 0;
}

#define CALL(name, parameters, ...) succeeded(((int(*) parameters)function(#name))(__VA_ARGS__), #name)

int check_job_run(void)
{
    char path[PATH_MAX];
    vendor_library_path(ACL_LIBRARY, path);
    if (!dlopen(path, RTLD_LAZY | RTLD_GLOBAL)) {
        say("%s", dlerror());
        return EXIT_FAILURE;
    }
    void *memory = NULL;
    bool ran = CALL(aclInit, (const char *), NULL) && CALL(aclrtSetDevice, (int32_t), 0);
    /* The library answers once it has started profiling the device. */
    while (ran && ((int (*)(char *, size_t))function("npucollect_folder"))(path, sizeof(path)) == NPUCOLLECT_PENDING)
        continue;
    ran = ran && CALL(aclrtMalloc, (void **, size_t, int), &memory, 1 << 20, 0) && CALL(aclrtFree, (void *), memory);
    ((void (*)(void))function("npucollect_finish"))();
    return ran && CALL(aclrtResetDevice, (int32_t), 0) && CALL(aclFinalize, (void), ) ? EXIT_SUCCESS : EXIT_FAILURE;
}
