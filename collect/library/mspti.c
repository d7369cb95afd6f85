#include "collect/library/mspti.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/common/name_filter.h"
#include "collect/common/record.h"
#include "collect/common/vendor.h"
#include "collect/library/queue.h"
#include "schemas/capture_mspti.h"

#define BUFFER_SIZE (4 << 20)
#define MAX_BUFFERS 32
#define QUEUE_CAPACITY (128 << 20)

enum { RESULT_SECOND_SUBSCRIBER = 2, RESULT_END_OF_BUFFER = 3 };

static struct mspti_api api;
static void *subscriber;
static uint32_t enabled_kinds;
static bool registered;
static atomic_bool threads_started;
static bool orphaned;
static bool was_preloaded;

static struct queue queue;
static void (*wake_reader)(void);
static atomic_int buffers_out;
static _Atomic uint64_t devices_seen;
static _Atomic uint64_t kernels_seen;

/* What a flush has handed back, to be read once mspti has let go of its lock. Only the flushing thread uses these. */
static _Thread_local bool flushing;
static struct {
    uint8_t *bytes;
    size_t valid;
} set_aside[MAX_BUFFERS];
static size_t set_aside_count;

/* A buffer of the last capture may still be on its way when the next one sets its filters. */
static pthread_rwlock_t filter_lock;
static char api_filter[SETTINGS_LIST_MAX];
static char kernel_filter[SETTINGS_LIST_MAX];

/* mspti's destructors wait for threads that a forked child does not have. */
static void leave_before_destructors(int status, void *unused)
{
    (void)unused;
    fflush(NULL);
    _exit(status);
}

void mspti_reset(void (*wake)(void))
{
    const char *preloads = getenv("LD_PRELOAD");
    was_preloaded = preloads && strstr(preloads, MSPTI_LIBRARY);
    orphaned = threads_started;
    if (orphaned)
        on_exit(leave_before_destructors, NULL);
    queue_init(&queue, QUEUE_CAPACITY);
    pthread_rwlock_init(&filter_lock, NULL);
    wake_reader = wake;
}

bool mspti_usable(void)
{
    return !orphaned;
}

/* Runs on the job's threads under mspti's lock. A refusal drops one record, which mspti does not count. */
static void lend_buffer(uint8_t **buffer, size_t *size, size_t *max_records)
{
    *buffer = ++buffers_out <= MAX_BUFFERS && !orphaned ? malloc(BUFFER_SIZE) : NULL;
    *size = *buffer ? BUFFER_SIZE : 0;
    *max_records = 0;
    if (!*buffer) {
        buffers_out--;
        queue_count_dropped(&queue, 1);
    }
}

static bool passes_filters(uint32_t kind, const struct text *texts)
{
    if (mspti_kind_is_api(kind))
        return !api_filter[0] || list_admits_substring(api_filter, texts[0].bytes);
    return kind != MSPTI_KERNEL || !kernel_filter[0] || list_admits_substring(kernel_filter, texts[1].bytes);
}

static void note_device(uint32_t kind, const uint8_t *record)
{
    uint32_t device = UINT32_MAX;
    if (kind == MSPTI_KERNEL || kind == MSPTI_HCCL)
        memcpy(&device, record + 20, sizeof(device));
    if (device < 64 && !(devices_seen >> device & 1))
        devices_seen |= UINT64_C(1) << device;
}

static void copy_record(const uint8_t *record)
{
    uint32_t kind = 0;
    memcpy(&kind, record, sizeof(kind));
    const struct mspti_layout *layout = mspti_layout_of(kind);
    if (!layout) {
        queue_count_dropped(&queue, 1);
        return;
    }
    struct text texts[MSPTI_MAX_TEXTS] = {{"", 0}, {"", 0}, {"", 0}};
    size_t size = CAPTURE_RECORD_HEADER_SIZE + layout->size;
    for (size_t i = 0; i < layout->text_count; i++) {
        const char *string = NULL;
        memcpy(&string, record + layout->first_text + i * sizeof(string), sizeof(string));
        texts[i] = text_of(string);
        size += text_size(texts[i]);
    }
    note_device(kind, record);
    kernels_seen += kind == MSPTI_KERNEL;
    uint8_t *at = passes_filters(kind, texts) ? queue_reserve(&queue, size) : NULL;
    if (!at)
        return;
    uint8_t *copy = put_header(at, CAPTURE_RECORD_MSPTI, size);
    at = put_bytes(copy, record, layout->size);
    memset(copy + layout->first_text, 0, layout->text_count * sizeof(const char *));
    for (size_t i = 0; i < layout->text_count; i++)
        at = put_text(at, texts[i]);
    if (queue_commit(&queue, size))
        wake_reader();
}

/* The strings lie in mspti's caches, which last until its destructors run. */
static void read_buffer(uint8_t *buffer, size_t valid)
{
    void *record = NULL;
    int result = RESULT_END_OF_BUFFER;
    pthread_rwlock_rdlock(&filter_lock);
    while (valid && (result = api.next_record(buffer, valid, &record)) == 0)
        copy_record(record);
    pthread_rwlock_unlock(&filter_lock);
    if (result != RESULT_END_OF_BUFFER)
        queue_count_dropped(&queue, 1); /* at least: the rest of the buffer cannot be walked */
    free(buffer);
    buffers_out--;
}

/* Runs on any thread, several at once; in a flush, under the lock that each of the job's launches takes. */
static void take_back_buffer(uint8_t *buffer, size_t size, size_t valid)
{
    (void)size;
    if (buffer && flushing && set_aside_count < MAX_BUFFERS) {
        set_aside[set_aside_count].bytes = buffer;
        set_aside[set_aside_count++].valid = valid;
    } else if (buffer) {
        read_buffer(buffer, valid);
    }
}

/* Without CANN under it, mspti aborts the process that loads it. */
static bool loads_safely(struct failure *failure)
{
    char path[PATH_MAX];
    char preload[PATH_MAX + 16];
    vendor_library_path(MSPTI_LIBRARY, path);
    if (dlopen(path, RTLD_LAZY | RTLD_NOLOAD))
        return true;
    format_text(preload, sizeof(preload), "LD_PRELOAD=%s", path);
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **environment = calloc(count + 2, sizeof(*environment));
    if (!environment)
        return FAIL(failure, "out of memory");
    for (size_t i = 0; i <= count; i++)
        environment[i] = i == count || strncmp(environ[i], "LD_PRELOAD=", 11) == 0 ? preload : environ[i];

    char *const command[] = {"/bin/sh", "-c", ":", NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child = 0;
    int status = -1;
    if (posix_spawn(&child, command[0], &actions, NULL, command, environment) == 0)
        waitpid(child, &status, 0);
    posix_spawn_file_actions_destroy(&actions);
    free(environment);
    return status == 0 || FAIL(failure, "%s ends a process that loads it", path);
}

static bool load(const struct session *session, struct failure *failure)
{
    if (api.next_record)
        return true;
    if (session->mspti == AVAILABILITY_NO)
        return FAIL(failure, MSPTI_LIBRARY " cannot be loaded on this host");
    return (session->mspti == AVAILABILITY_YES || loads_safely(failure)) && mspti_api_load(&api, failure);
}

bool mspti_start(const struct session *session, const struct settings *settings, struct failure *failure)
{
    if (!load(session, failure))
        return false;
    mspti_drain(NULL);
    devices_seen = kernels_seen = 0;
    pthread_rwlock_wrlock(&filter_lock);
    memcpy(api_filter, settings->api_filter, sizeof(api_filter));
    memcpy(kernel_filter, settings->kernel_filter, sizeof(kernel_filter));
    pthread_rwlock_unlock(&filter_lock);

    threads_started = true;
    int result = api.subscribe(&subscriber, NULL, NULL);
    if (result != 0)
        return FAIL(failure, "msptiSubscribe failed with error %d%s", result,
                    result == RESULT_SECOND_SUBSCRIBER ? ": another tool in this process uses mspti" : "");
    if (!registered)
        result = api.register_callbacks(lend_buffer, take_back_buffer);
    registered = result == 0;

    /* Old releases refuse the newer kinds, and some kinds need mspti to be preloaded. */
    enabled_kinds = 0;
    for (int kind = MSPTI_MARKER; registered && kind < MSPTI_KIND_END; kind++)
        if ((result = api.enable(kind)) == 0)
            enabled_kinds |= 1U << kind;
    if (!enabled_kinds)
        api.unsubscribe(subscriber);
    return enabled_kinds || FAIL(failure, "mspti enabled no activity (error %d)", result);
}

void mspti_flush(void)
{
    flushing = true;
    api.flush_all(1);
    flushing = false;
    for (size_t i = 0; i < set_aside_count; i++)
        read_buffer(set_aside[i].bytes, set_aside[i].valid);
    set_aside_count = 0;
}

void mspti_stop(void)
{
    for (int kind = MSPTI_MARKER; kind < MSPTI_KIND_END; kind++)
        if (enabled_kinds >> kind & 1)
            api.disable(kind);
    mspti_flush();
    api.unsubscribe(subscriber);
    mspti_flush();
    /* Full buffers come back on threads of their own. */
    for (int waited_ms = 0; buffers_out > 0 && waited_ms < 1000; waited_ms++)
        usleep(1000);
}

bool mspti_is_empty(void)
{
    return queue_is_empty(&queue);
}

void mspti_drain(struct stream *stream)
{
    queue_drain(&queue, stream);
}

uint64_t mspti_kernels(void)
{
    return kernels_seen;
}

bool mspti_is_preloaded(void)
{
    return was_preloaded;
}

uint64_t mspti_devices(void)
{
    return devices_seen;
}
