/*
 * libmspti.so, from Ascend/mspti: 4ec2b27 beside CANN 8.5, and a389160 beside 9.0.
 *
 * csrc/activity/activity_manager.cpp: one subscriber; a full buffer is delivered on a new thread, and a partly filled
 * one only by FlushAll, which holds the lock that every record takes; nothing at exit; a forked child hangs in exit().
 * Names point into caches that only grow. There are no kernels until it knows of a device: 4ec2b27 learns of one only
 * by standing in for aclrtSetDevice (csrc/common/inject/acl_inject.cpp), and a389160 from libprofapi.so.
 *
 * Faults: mspti_abort (at load), mspti_taken, mspti_old (kinds 1-3), mspti_no_kinds, mspti_hoards (keeps full buffers),
 * mspti_deaf (the device's task fails to start, which Enable does not report).
 */
#include <dlfcn.h>
#include <pthread.h>
#include <time.h>

#include "tests/fakes/fake_log.h"
#include "tests/fakes/mspti_records.h"

#define MAX_HOARD 256

typedef void request_function(uint8_t **buffer, size_t *size, size_t *max_records);
typedef void complete_function(uint8_t *buffer, size_t size, size_t valid);

int msptiSubscribe(void **handle, void *callback, void *context);
int msptiUnsubscribe(void *handle);
int msptiActivityRegisterCallbacks(request_function *request, complete_function *complete);
int msptiActivityEnable(int kind);
int msptiActivityDisable(int kind);
int msptiActivityFlushAll(uint32_t flag);
int msptiActivityGetNextRecord(uint8_t *buffer, size_t valid, void **record);
int aclrtSetDevice(int32_t device);
int aclrtMalloc(void **address, size_t size, int policy);
int32_t MsprofRegisterProfileCallback(int32_t slot, void *callback, uint32_t size);
void fake_launch(const char *name);
void fake_everything_else(void);

struct string {
    struct string *next;
    char text[];
};

struct buffer {
    uint8_t *bytes;
    size_t size, used;
};

static const size_t sizes[] = {0, 56, 56, 48, 56, 64, 56, 56, 24, 72, 48, 48, 48};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool subscribed;
static pid_t threads_owner;
static request_function *request_buffer;
static complete_function *complete_buffer;
static uint32_t enabled;
static struct buffer filling;
static struct buffer hoard[MAX_HOARD];
static size_t hoarded;
static unsigned refusals;
static uint64_t correlation;
static struct string *names;
static _Atomic bool knows_a_device;
static __thread size_t cursor;
static __thread bool stalls_the_job;

__attribute__((constructor)) static void load(void)
{
    if (fake_fault("mspti_abort"))
        abort();
}

static void destroy_statics(void)
{
    if (threads_owner != getpid())
        fake_hang();
}

static void *of_acl(const char *function)
{
    char path[4096];
    snprintf(path, sizeof(path), "%s/lib64/libascendcl.so", getenv("ASCEND_HOME_PATH"));
    return dlsym(dlopen(path, RTLD_NOW), function);
}

int aclrtSetDevice(int32_t device)
{
    knows_a_device = true;
    return ((int (*)(int32_t))of_acl("aclrtSetDevice"))(device);
}

static int32_t hear_of_device(void *state, uint32_t size)
{
    (void)state;
    (void)size;
    knows_a_device = true;
    return 0;
}

int msptiSubscribe(void **handle, void *callback, void *context)
{
    (void)callback;
    (void)context;
    if (subscribed || fake_fault("mspti_taken"))
        return 2;
    fake_log("Subscribe");
    subscribed = true;
    *handle = &subscribed;
    return FAKE_CANN >= 90 ? MsprofRegisterProfileCallback(16, (void *)hear_of_device, sizeof(void *)) : 0;
}

int msptiUnsubscribe(void *handle)
{
    fake_log(handle == &subscribed && subscribed && !enabled ? "Unsubscribe" : "VIOLATION: Unsubscribe out of order");
    subscribed = false;
    return FAKE_CANN >= 90 ? MsprofRegisterProfileCallback(16, NULL, sizeof(void *)) : 0;
}

int msptiActivityRegisterCallbacks(request_function *request, complete_function *complete)
{
    fake_log(subscribed && request && complete && !threads_owner ? "Register" : "VIOLATION: Register out of order");
    request_buffer = request;
    complete_buffer = complete;
    threads_owner = getpid();
    return atexit(destroy_statics);
}

int msptiActivityEnable(int kind)
{
    const char *preload = getenv("LD_PRELOAD");
    if (!subscribed || !request_buffer)
        fake_log("VIOLATION: Enable out of order");
    if (kind < 1 || kind > (fake_fault("mspti_old") ? 3 : FAKE_CANN >= 90 ? 12 : 9) || fake_fault("mspti_no_kinds"))
        return 1;
    if (kind >= 4 && kind <= 7 && !(preload && strstr(preload, "libmspti.so")))
        return 6;
    pthread_mutex_lock(&lock);
    enabled |= 1U << kind;
    pthread_mutex_unlock(&lock);
    return 0;
}

int msptiActivityDisable(int kind)
{
    pthread_mutex_lock(&lock);
    enabled &= ~(1U << kind);
    pthread_mutex_unlock(&lock);
    return 0;
}

int msptiActivityGetNextRecord(uint8_t *buffer, size_t valid, void **record)
{
    if (stalls_the_job && cursor == 0)
        fake_log("VIOLATION: a buffer is read under the lock that launches take");
    if (cursor >= valid) {
        cursor = 0;
        return 3;
    }
    uint32_t kind = 0;
    memcpy(&kind, buffer + cursor, sizeof(kind));
    *record = buffer + cursor;
    cursor += sizes[kind];
    return 0;
}

static void deliver(struct buffer buffer)
{
    complete_buffer(buffer.bytes, buffer.size, buffer.used);
    if (cursor)
        fake_log("VIOLATION: a buffer was not walked to its end");
}

static void *deliver_on_thread(void *copy)
{
    deliver(*(struct buffer *)copy);
    free(copy);
    return NULL;
}

int msptiActivityFlushAll(uint32_t flag)
{
    (void)flag;
    pthread_mutex_lock(&lock);
    stalls_the_job = true;
    if (!enabled || !fake_fault("mspti_hoards")) {
        while (hoarded)
            deliver(hoard[--hoarded]);
        if (filling.bytes)
            deliver(filling);
        filling = (struct buffer){0};
    }
    for (; refusals; refusals--)
        complete_buffer(NULL, 0, 0);
    stalls_the_job = false;
    pthread_mutex_unlock(&lock);
    return 0;
}

static void hand_over(void)
{
    pthread_t thread;
    struct buffer *copy = NULL;
    if (fake_fault("mspti_hoards") && hoarded < MAX_HOARD) {
        hoard[hoarded++] = filling;
    } else if ((copy = malloc(sizeof(*copy)))) {
        *copy = filling;
        if (pthread_create(&thread, NULL, deliver_on_thread, copy) != 0)
            abort();
        pthread_detach(thread);
    }
    filling = (struct buffer){0};
}

static const char *cached(const char *text)
{
    struct string *name = names;
    while (name && strcmp(name->text, text) != 0)
        name = name->next;
    if (name)
        return name->text;
    if (!(name = malloc(sizeof(*name) + strlen(text) + 1)))
        abort();
    name->next = names;
    names = name;
    return memcpy(name->text, text, strlen(text) + 1);
}

static void own_strings(uint8_t *record, size_t first_string, size_t count)
{
    for (uint8_t *field = record + first_string; count; count--, field += sizeof(char *)) {
        const char *text = NULL;
        memcpy(&text, field, sizeof(text));
        text = text ? cached(text) : NULL;
        memcpy(field, &text, sizeof(text));
    }
}

static void emit(const void *record, size_t first_string, size_t string_count)
{
    uint32_t kind = 0;
    memcpy(&kind, record, sizeof(kind));
    pthread_mutex_lock(&lock);
    if (enabled >> kind & 1) {
        size_t max_records = 1;
        /* A hoarder lets its buffers go after one record, which reaches the client's limit quickly. */
        if (filling.bytes && (filling.used >= filling.size / 5 * 4 || fake_fault("mspti_hoards")))
            hand_over();
        if (!filling.bytes) {
            request_buffer(&filling.bytes, &filling.size, &max_records);
            if (max_records || (uintptr_t)filling.bytes % 8 || (filling.bytes && filling.size < (2 << 20)))
                fake_log("VIOLATION: an unfit buffer");
        }
        if (filling.bytes) {
            own_strings(memcpy(filling.bytes + filling.used, record, sizes[kind]), first_string, string_count);
            filling.used += sizes[kind];
        }
        refusals += !filling.bytes;
    }
    pthread_mutex_unlock(&lock);
}

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

int aclrtMalloc(void **address, size_t size, int policy)
{
    uint64_t start = now();
    int result = ((int (*)(void **, size_t, int))of_acl("aclrtMalloc"))(address, size, policy);
    emit(&(struct memory_record){5, 0, 1, 0, start, now(), (uintptr_t)*address, size, (uint32_t)getpid(), 0, 0}, 0, 0);
    return result;
}

/* A launch of 2 us, reported as two kinds, and its kernel of 20 us on stream 7 of device 3. */
void fake_launch(const char *name)
{
    uint64_t start = now();
    uint64_t id = __atomic_add_fetch(&correlation, 1, __ATOMIC_RELAXED);
    uint32_t pid = (uint32_t)getpid();
    if (knows_a_device && !fake_fault("mspti_deaf"))
        emit(&(struct kernel_record){2, start + 5000, start + 25000, 3, 7, id, "KERNEL_AIVEC", name}, 36, 2);
    emit(&(struct api_record){11, start, start + 2000, pid, pid, id, name}, 36, 1);
    emit(&(struct api_record){3, start, start + 2000, pid, pid, id, name}, 36, 1);
}

/* One of each of the other kinds, over 1 ms. */
void fake_everything_else(void)
{
    const uint32_t none = 0xFFFFFFFF;
    uint64_t t = now();
    uint64_t id = __atomic_add_fetch(&correlation, 1, __ATOMIC_RELAXED);
    uint32_t pid = (uint32_t)getpid();
    emit(&(struct marker_record){1, 16, 0, t, id, pid, pid, "forward", "model"}, 36, 2);
    emit(&(struct marker_record){1, 16, 1, t + 10000, id, 3, 7, "", ""}, 36, 2);
    emit(&(struct marker_record){1, 32, 1, t + 910000, id, 3, 7, "", ""}, 36, 2);
    emit(&(struct marker_record){1, 32, 0, t + 900000, id, pid, pid, NULL, NULL}, 36, 2);
    emit(&(struct marker_record){1, 1, 0, t + 950000, id + 1000000, pid, pid, "checkpoint", "default"}, 36, 2);
    emit(&(struct hccl_record){4, t + 100000, t + 400000, 3, 9, 12.5, "HcclAllReduce", "group_0"}, 36, 2);
    emit(&(struct communication_record){9, 4, 1024, 3, 9, t + 100000, t + 400000, "MESH-RING", "hcom_allReduce_",
                                        "group_0", id},
         40, 3);
    emit(&(struct api_record){3, t + 90000, t + 95000, pid, pid, id, "hcom_allReduce_"}, 36, 1);
    emit(&(struct memory_record){5, 0, 1, 0, t + 410000, t + 420000, 0x12c0c0000000, 4096, pid, 3, none}, 0, 0);
    emit(&(struct copy_record){6, 0, 4096, t + 430000, t + 440000, 3, 7, 0, 1}, 0, 0);
    emit(&(struct copy_record){7, 2, 2048, t + 450000, t + 470000, 3, none, 0, 0}, 0, 0);
    emit(&(struct memory_record){5, 1, 1, 0, t + 480000, t + 490000, 0x12c0c0000000, 4096, pid, 3, none}, 0, 0);
    emit(&(struct external_record){8, 2, 77, id}, 0, 0);
    emit(&(struct api_record){10, t + 500000, t + 800000, pid, pid, 0, "aclrtSynchronizeStream"}, 36, 1);
    emit(&(struct api_record){12, t + 510000, t + 790000, pid, pid, 0, "StreamSynchronize"}, 36, 1);
}
