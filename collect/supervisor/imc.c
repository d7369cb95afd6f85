/* Host memory traffic, as the raw counts of the memory controllers. */
#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/common/clock.h"
#include "collect/common/stream.h"
#include "collect/supervisor/imc_mmio.h"
#include "collect/supervisor/imc_pmu.h"
#include "collect/supervisor/source.h"

/* The registers wrap every 256 GiB, which takes a client chip at least 4 s. */
#define LONGEST_MMIO_INTERVAL 4.0

struct reading {
    uint64_t count;
    uint64_t enabled_ns;
    uint64_t running_ns;
};

static struct imc_event events[IMC_MAX_EVENTS];
static size_t event_count;
static const volatile uint32_t *registers;

/* These PMUs refuse any exclude_ bit. */
static int open_event(const struct imc_event *event, struct failure *failure)
{
    struct perf_event_attr attributes = {.size = sizeof(attributes), .type = event->type};
    attributes.config = event->config[0];
    attributes.config1 = event->config[1];
    attributes.config2 = event->config[2];
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    int fd = (int)syscall(SYS_perf_event_open, &attributes, -1, event->cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        failure_set(failure, "cannot open %s: %s%s", event->part, strerror(errno),
                    errno == EACCES || errno == EPERM ? " (it needs root, CAP_PERFMON or kernel.perf_event_paranoid=0)"
                                                      : "");
    return fd;
}

static bool is_installed(const struct options *options, struct failure *failure)
{
    return options->imc_mmio || imc_find_events(options->sysroot, events, failure) > 0;
}

static size_t probe(const struct options *options, struct failure *failure)
{
    if (options->imc_mmio)
        return (registers = imc_mmio_map(options->sysroot, failure)) != NULL;
    event_count = imc_find_events(options->sysroot, events, failure);
    for (size_t i = 0; i < event_count; i++) {
        int fd = open_event(&events[i], failure);
        if (fd < 0)
            return 0;
        close(fd);
    }
    return event_count > 0;
}

static void store(struct stream *stream, int64_t time_ns, const struct imc_event *event, struct reading reading)
{
    struct counter counters[] = {{"", reading.count},
                                 {CAPTURE_IMC_BYTES_PER_COUNT, event->bytes_per_count},
                                 {CAPTURE_IMC_BITS, registers ? 32 : 64},
                                 {CAPTURE_IMC_ENABLED, reading.enabled_ns},
                                 {CAPTURE_IMC_RUNNING, reading.running_ns}};
    format_text(counters[0].name, sizeof(counters[0].name), "%s", capture_imc_role_name(event->role));
    stream_append_counters(stream, time_ns, -1, event->part, counters, COUNT_OF(counters));
}

static void sample_registers(struct stream *stream)
{
    struct reading readings[CAPTURE_IMC_ROLE_COUNT] = {{0}};
    int64_t time_ns = wall_ns();
    for (size_t role = 0; role < CAPTURE_IMC_ROLE_COUNT; role++)
        if (role != CAPTURE_IMC_BOTH)
            readings[role].count = imc_mmio_read(registers, role);
    for (size_t role = 0; role < CAPTURE_IMC_ROLE_COUNT; role++)
        if (role != CAPTURE_IMC_BOTH)
            store(stream, time_ns, &(struct imc_event){"mmio", role, .bytes_per_count = 64}, readings[role]);
}

/* All are read before any is stored, so that a slow disk does not spread them out. */
static void sample_events(struct stream *stream, const int *fds)
{
    static struct reading readings[IMC_MAX_EVENTS];
    int64_t time_ns = wall_ns();
    for (size_t i = 0; i < event_count; i++) {
        if (read(fds[i], &readings[i], sizeof(readings[i])) != sizeof(readings[i])) {
            stream_append_failure(stream, "a memory controller's counter could not be read");
            return;
        }
    }
    for (size_t i = 0; i < event_count; i++)
        store(stream, time_ns, &events[i], readings[i]);
}

static bool sample(const struct sampling *sampling, struct failure *failure)
{
    int fds[IMC_MAX_EVENTS] = {0};
    for (size_t i = 0; i < event_count; i++)
        if ((fds[i] = open_event(&events[i], failure)) < 0)
            return false;
    double interval = sampling->settings->imc_interval;
    if (registers && interval > LONGEST_MMIO_INTERVAL) {
        say("warning: the memory controller's registers wrap within %g s; sampling every %g s", interval,
            LONGEST_MMIO_INTERVAL);
        interval = LONGEST_MMIO_INTERVAL;
    }
    struct stream stream;
    sampling_open(sampling, &stream, CAPTURE_IMC_FILE);
    for (struct pacer pacer = {.interval_ns = seconds_ns(interval)}; pacer_next(&pacer);) {
        if (registers)
            sample_registers(&stream);
        else
            sample_events(&stream, fds);
    }
    stream_finish(&stream);
    return true;
}

const struct source imc_source = {.name = "imc",
                                  .of_whole_host = true,
                                  .stop_seconds = 3,
                                  .is_installed = is_installed,
                                  .probe = probe,
                                  .sample = sample};
