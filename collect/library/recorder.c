#include "collect/library/recorder.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/common/clock.h"
#include "collect/common/name_filter.h"
#include "collect/common/record.h"
#include "collect/library/queue.h"

/* Threads are spread over several queues, so that they seldom meet at a lock. */
#define QUEUE_COUNT 8
#define QUEUE_CAPACITY (8 << 20)
#define DEFAULT_DOMAIN "default"

/* Writers read a filter with no lock, so one that is replaced stays allocated. */
struct domain_filter {
    struct domain_filter *older;
    char list[SETTINGS_LIST_MAX];
};

struct writer {
    struct queue *queue;
    uint32_t tid;
};

atomic_int recorder_level = RECORDER_UNDECIDED;

static struct queue queues[QUEUE_COUNT];
static atomic_uint writer_count;
static _Atomic(struct domain_filter *) domain_filter;
static _Atomic int64_t opened_ns;
static void (*wake_reader)(void);
static _Thread_local struct writer this_writer;

void recorder_reset(void (*wake)(void))
{
    for (size_t i = 0; i < QUEUE_COUNT; i++)
        queue_init(&queues[i], QUEUE_CAPACITY);
    this_writer = (struct writer){0};
    wake_reader = wake;
    recorder_level = RECORDER_UNDECIDED;
}

static void set_domains(const char *list)
{
    struct domain_filter *present = domain_filter;
    if (strcmp(present ? present->list : "", list) == 0)
        return;
    struct domain_filter *next = malloc(sizeof(*next));
    if (!next)
        return;
    next->older = present;
    format_text(next->list, sizeof(next->list), "%s", list);
    domain_filter = next;
}

void recorder_open(const struct settings *settings)
{
    recorder_drain(NULL); /* what was being written as the last capture closed */
    set_domains(settings->domains);
    opened_ns = wall_ns();
    recorder_level = (int)settings->span_level;
}

void recorder_configure(const struct settings *settings)
{
    set_domains(settings->domains);
    int level = recorder_level;
    if (level != RECORDER_OFF) /* a step limit may close it at any moment */
        atomic_compare_exchange_strong(&recorder_level, &level, (int)settings->span_level);
}

void recorder_close(void)
{
    recorder_level = RECORDER_OFF;
}

bool recorder_is_empty(void)
{
    for (size_t i = 0; i < QUEUE_COUNT; i++)
        if (!queue_is_empty(&queues[i]))
            return false;
    return true;
}

void recorder_drain(struct stream *stream)
{
    for (size_t i = 0; i < QUEUE_COUNT; i++)
        queue_drain(&queues[i], stream);
}

static bool is_open(int level)
{
    return level != RECORDER_OFF && level != RECORDER_UNDECIDED;
}

bool recorder_admits(int level, const char *domain)
{
    int highest = recorder_level;
    if (!is_open(highest) || level > highest)
        return false;
    const struct domain_filter *filter = domain_filter;
    return !filter || list_admits_name(filter->list, domain ? domain : DEFAULT_DOMAIN);
}

static struct writer writer(void)
{
    struct writer found = this_writer;
    if (!found.queue)
        found = this_writer = (struct writer){&queues[writer_count++ % QUEUE_COUNT], (uint32_t)syscall(SYS_gettid)};
    return found;
}

static size_t attribute_size(const struct npucollect_attribute *attribute)
{
    return 1 + text_size(text_of(attribute->key)) +
           (attribute->type == NPUCOLLECT_TEXT ? text_size(text_of(attribute->text)) : 8);
}

static uint8_t *put_attribute(uint8_t *at, const struct npucollect_attribute *attribute)
{
    uint8_t *value = put_text(at + 1, text_of(attribute->key));
    switch (attribute->type) {
    case NPUCOLLECT_TEXT:
        *at = CAPTURE_ATTRIBUTE_TEXT;
        return put_text(value, text_of(attribute->text));
    case NPUCOLLECT_REAL:
        *at = CAPTURE_ATTRIBUTE_REAL;
        return put_f64(value, attribute->real);
    default:
        *at = CAPTURE_ATTRIBUTE_INTEGER;
        return put_u64(value, attribute->integer);
    }
}

void recorder_write(const struct annotation *annotation)
{
    if (!is_open(recorder_level) || annotation->start_ns < opened_ns)
        return;
    struct text domain = text_of(annotation->domain ? annotation->domain : DEFAULT_DOMAIN);
    struct text name = text_of(annotation->name);
    size_t count = annotation->attributes ? annotation->attribute_count : 0;
    size_t size = CAPTURE_RECORD_HEADER_SIZE + CAPTURE_ANNOTATION_FIXED_SIZE + text_size(domain) + text_size(name);
    for (size_t i = 0; i < count; i++)
        size += attribute_size(&annotation->attributes[i]);

    struct writer self = writer();
    uint8_t *at = queue_reserve(self.queue, count <= UINT16_MAX ? size : SIZE_MAX);
    if (!at)
        return;
    at = put_u64(put_u64(put_header(at, annotation->type, size), annotation->start_ns), annotation->end_ns);
    at = put_u32(put_f64(at, annotation->value), self.tid);
    at = put_u16(put_u16(at, annotation->level > 0 ? annotation->level : 0), count);
    at = put_text(put_text(at, domain), name);
    for (size_t i = 0; i < count; i++)
        at = put_attribute(at, &annotation->attributes[i]);
    if (queue_commit(self.queue, size))
        wake_reader();
}

void recorder_write_step(int64_t time_ns, int64_t number)
{
    enum { SIZE = CAPTURE_RECORD_HEADER_SIZE + 8 + 8 + 4 };
    if (!is_open(recorder_level))
        return;
    struct writer self = writer();
    uint8_t *at = queue_reserve(self.queue, SIZE);
    if (!at)
        return;
    put_u32(put_u64(put_u64(put_header(at, CAPTURE_RECORD_STEP, SIZE), time_ns), number), self.tid);
    if (queue_commit(self.queue, SIZE))
        wake_reader();
}
