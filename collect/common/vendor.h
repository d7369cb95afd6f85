/*
 * CANN's profiling libraries, loaded at run time so that the collector builds and runs without them. They are looked
 * for in $ASCEND_HOME_PATH/lib64, then where the dynamic loader looks, and are never unloaded.
 *
 * Loading one can abort the process: load it in a child first.
 */
#ifndef COLLECT_COMMON_VENDOR_H
#define COLLECT_COMMON_VENDOR_H

#include <limits.h>
#include <stdint.h>

#include "collect/common/message.h"

#define ACL_LIBRARY "libascendcl.so"
#define MSPTI_LIBRARY "libmspti.so"

struct acl_api {
    int (*init)(const char *directory, size_t length);
    int (*set_config)(int type, const char *value, size_t length); /* NULL in old releases */
    void *(*create_config)(uint32_t *devices, uint32_t count, int metrics, const void *events, uint64_t flags);
    int (*start)(const void *config);
    int (*stop)(const void *config);
    int (*destroy_config)(const void *config);
    int (*finalize)(void);
};

struct acl_watch_api {
    int32_t (*take_slot)(int32_t slot, void *callback, uint32_t size); /* NULL where no listener is ever called */
};

typedef void mspti_buffer_request(uint8_t **buffer, size_t *size, size_t *max_records);
typedef void mspti_buffer_complete(uint8_t *buffer, size_t size, size_t valid);

struct mspti_api {
    int (*subscribe)(void **handle, void *callback, void *context);
    int (*unsubscribe)(void *handle);
    int (*register_callbacks)(mspti_buffer_request *request, mspti_buffer_complete *complete);
    int (*enable)(int kind);
    int (*disable)(int kind);
    int (*flush_all)(uint32_t flag);
    int (*next_record)(uint8_t *buffer, size_t valid, void **record);
};

const char *vendor_home(void);

/* What to give dlopen or LD_PRELOAD for a CANN library. */
void vendor_library_path(const char *name, char path[PATH_MAX]);

/* Stores the address of a function in the pointer at `function`. False when the library lacks it. */
bool vendor_function(void *library, const char *name, void *function);

bool acl_api_load(struct acl_api *api, struct failure *failure);
bool acl_watch_api_load(struct acl_watch_api *api, struct failure *failure);
bool mspti_api_load(struct mspti_api *api, struct failure *failure);

#endif
