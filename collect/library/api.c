#include "collect/npucollect.h"

#include "collect/common/clock.h"
#include "collect/library/agent.h"
#include "collect/library/identity.h"
#include "collect/library/recorder.h"

static bool admitted(int level, const char *domain)
{
    if (recorder_level == RECORDER_UNDECIDED)
        agent_attach();
    if (!recorder_admits(level, domain))
        return false;
    agent_before_first_record();
    return true;
}

static inline bool within_level(int level)
{
    return level <= atomic_load_explicit(&recorder_level, memory_order_relaxed);
}

static inline bool enabled(int level, const char *domain)
{
    return within_level(level) && admitted(level, domain);
}

int npucollect_start(const char *directory)
{
    return agent_ask(REQUEST_START, directory, NULL, 0);
}

int npucollect_stop(void)
{
    return agent_ask(REQUEST_STOP, NULL, NULL, 0);
}

unsigned npucollect_capturing(void)
{
    agent_attach();
    return conductor_capture_number();
}

void npucollect_step(void)
{
    agent_attach();
    if (conductor_capture_number())
        agent_before_first_record();
    conductor_step();
}

int npucollect_enabled(int level, const char *domain)
{
    return enabled(level, domain);
}

/* Apart, so that a disabled span saves no registers. */
static __attribute__((noinline)) void begin_span(struct npucollect_span *span, int level, const char *domain,
                                                 const char *name)
{
    if (admitted(level, domain))
        *span = (struct npucollect_span){wall_ns(), domain, name, level};
}

void npucollect_span_begin(struct npucollect_span *span, int level, const char *domain, const char *name)
{
    span->start_ns = 0;
    if (within_level(level))
        begin_span(span, level, domain, name);
}

void npucollect_span_record(struct npucollect_span *span, const struct npucollect_attribute *attributes, size_t count)
{
    recorder_write(&(struct annotation){CAPTURE_RECORD_SPAN, span->level, span->domain, span->name, span->start_ns,
                                        wall_ns(), 0, attributes, count});
    span->start_ns = 0;
}

static void record_point(enum capture_record_type type, int level, const char *domain, const char *name, double value,
                         const struct npucollect_attribute *attributes, size_t count)
{
    if (!enabled(level, domain))
        return;
    int64_t now_ns = wall_ns();
    recorder_write(&(struct annotation){type, level, domain, name, now_ns, now_ns, value, attributes, count});
}

void npucollect_event(int level, const char *domain, const char *name, const struct npucollect_attribute *attributes,
                      size_t count)
{
    record_point(CAPTURE_RECORD_EVENT, level, domain, name, 0, attributes, count);
}

void npucollect_metric(int level, const char *domain, const char *name, double value,
                       const struct npucollect_attribute *attributes, size_t count)
{
    record_point(CAPTURE_RECORD_GAUGE, level, domain, name, value, attributes, count);
}

void npucollect_metric_add(int level, const char *domain, const char *name, double amount,
                           const struct npucollect_attribute *attributes, size_t count)
{
    record_point(CAPTURE_RECORD_INCREMENT, level, domain, name, amount, attributes, count);
}

int npucollect_metadata(const char *key, const char *text)
{
    agent_attach();
    return identity_set_metadata(key, json_string(text)) ? NPUCOLLECT_OK : NPUCOLLECT_INVALID;
}

int npucollect_metadata_json(const char *key, const char *json)
{
    agent_attach();
    return identity_set_metadata(key, json_loads(json, JSON_DECODE_ANY, NULL)) ? NPUCOLLECT_OK : NPUCOLLECT_INVALID;
}

int npucollect_set_rank(int rank, int world_size)
{
    if (rank < 0 || rank >= world_size)
        return NPUCOLLECT_INVALID;
    agent_attach();
    identity_set_rank(rank, world_size);
    return NPUCOLLECT_OK;
}

int npucollect_on(int moment, npucollect_callback *callback, void *context)
{
    if (moment < NPUCOLLECT_CAPTURE_START || moment > NPUCOLLECT_METRICS_STOP)
        return NPUCOLLECT_INVALID;
    conductor_set_callback(moment, callback, context);
    agent_sync();
    return NPUCOLLECT_OK;
}

int npucollect_folder(char *path, size_t size)
{
    return path ? agent_ask(REQUEST_FOLDER, NULL, path, size) : NPUCOLLECT_INVALID;
}

int npucollect_settings(char *json, size_t size)
{
    return json ? agent_ask(REQUEST_SETTINGS, NULL, json, size) : NPUCOLLECT_INVALID;
}

int npucollect_next_folder(void)
{
    return agent_ask(REQUEST_NEXT_FOLDER, NULL, NULL, 0);
}

void npucollect_yield_device(void)
{
    conductor_yield_device();
    agent_sync();
}

void npucollect_finish(void)
{
    agent_finish();
}
