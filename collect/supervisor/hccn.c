/* Network counters and link state from hccn_tool, with one sampler for each device. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "collect/common/clock.h"
#include "collect/supervisor/hccn_csv.h"
#include "collect/supervisor/source.h"
#include "collect/supervisor/subprocess.h"
#include "schemas/capture_format.h"

#define MAX_DEVICES 64
#define DEVICES_TRIED 16 /* when /dev does not tell */
#define PROBE_TIMEOUT_NS (2 * SECOND_NS)

enum query { QUERY_COUNTERS, QUERY_LINK, QUERY_LINK_CHANGES, QUERY_PORTS, QUERY_PORT_COUNTERS };

struct device {
    int id;
    bool answered;
    bool slow;         /* busy or hanging: it may answer later */
    size_t port_count; /* 0 up to Atlas A3 */
    struct hccn_port ports[HCCN_MAX_PORTS];
};

struct sampler {
    struct device device;
    const struct options *options;
    struct stream stream;
    struct hccn_csv csv;
    struct subprocess query;
    bool link_unsupported[2];
    unsigned failures;
};

static char tool[PATH_MAX];
static struct device devices[MAX_DEVICES];

static void start_query(struct subprocess *child, enum query query, int device, const struct hccn_port *port)
{
    char id[16];
    char die[16];
    char number[16];
    format_text(id, sizeof(id), "%d", device);
    format_text(die, sizeof(die), "%d", port ? port->die : 0);
    format_text(number, sizeof(number), "%d", port ? port->port : 0);
    const char *const commands[][10] = {
        [QUERY_COUNTERS] = {tool, "-i", id, "-stat", "-g"},
        [QUERY_LINK] = {tool, "-i", id, "-link", "-g"},
        [QUERY_LINK_CHANGES] = {tool, "-i", id, "-link_stat", "-g"},
        [QUERY_PORTS] = {tool, "-g", "-dev_info", "-i", id},
        [QUERY_PORT_COUNTERS] = {tool, "-g", "-stat", "-i", id, "-u", die, "-p", number},
    };
    subprocess_start(child, commands[query], -1, -1, SIGKILL);
}

static bool is_slow(const struct subprocess *child)
{
    return child->timed_out || strstr(child->output, "is busy") || strstr(child->output, "execute timeout");
}

static bool find_tool(const struct options *options, struct failure *failure)
{
    if (options->hccn_tool)
        return find_program(options->hccn_tool, tool) || FAIL(failure, "%s is not a program", options->hccn_tool);
    return find_program("/usr/local/Ascend/driver/tools/hccn_tool", tool) || find_program("hccn_tool", tool) ||
           FAIL(failure, "no hccn_tool in /usr/local/Ascend/driver/tools or on PATH; name it with --hccn-tool");
}

static size_t list_candidates(const struct options *options)
{
    size_t count = 0;
    for (int id = 0; id < MAX_DEVICES; id++) {
        char node[PATH_MAX];
        format_text(node, sizeof(node), "%s/dev/davinci%d", options->sysroot, id);
        if (options->npu_count ? id < options->npu_count : access(node, F_OK) == 0)
            devices[count++] = (struct device){.id = id};
    }
    if (count == 0)
        for (; count < DEVICES_TRIED; count++)
            devices[count] = (struct device){.id = (int)count};
    return count;
}

/* Asks all devices at once. Returns how many answered or may yet; `failure` tells of the first that did not. */
static size_t ask_all(enum query query, size_t count, int64_t timeout_ns, struct failure *failure)
{
    struct subprocess *children = calloc(count, sizeof(*children));
    if (!children) {
        failure_set(failure, "out of memory");
        return 0;
    }
    for (size_t i = 0; i < count; i++)
        start_query(&children[i], query, devices[i].id, &devices[i].ports[0]);
    int64_t deadline_ns = steady_ns() + timeout_ns;
    size_t hopeful = 0;
    for (size_t i = 0; i < count; i++) {
        struct device *device = &devices[i];
        struct counter first;
        bool exited_well = subprocess_finish(&children[i], deadline_ns, false);
        if (query == QUERY_PORTS)
            device->port_count = hccn_parse_ports(children[i].output, device->ports);
        device->answered = exited_well && (query == QUERY_PORTS ? device->port_count
                                                                : hccn_parse_counters(children[i].output, &first, 1));
        device->slow = is_slow(&children[i]);
        if (hopeful == i && !device->answered && !device->slow)
            subprocess_explain(&children[i], failure);
        hopeful += device->answered || device->slow;
    }
    free(children);
    return hopeful;
}

static void give_ports(size_t count, const struct hccn_port *ports, size_t port_count)
{
    for (size_t i = 0; i < count; i++) {
        memcpy(devices[i].ports, ports, port_count * sizeof(*ports));
        devices[i].port_count = port_count;
    }
}

/* The syntax up to Atlas A3, then that of the Ascend 950 with the ports that it lists, or with its first. */
static bool find_syntax(const struct options *options, size_t count, struct failure *failure)
{
    int64_t timeout_ns = seconds_ns(options->hccn_timeout);
    if (timeout_ns > PROBE_TIMEOUT_NS)
        timeout_ns = PROBE_TIMEOUT_NS;
    struct hccn_port ports[HCCN_MAX_PORTS] = {{0, 0, false}};
    if (options->hccn_ports) {
        size_t port_count = hccn_parse_port_list(options->hccn_ports, ports);
        if (!port_count)
            return FAIL(failure, "--hccn-ports %s: expected a list such as 0:4,1:9", options->hccn_ports);
        give_ports(count, ports, port_count);
        return ask_all(QUERY_PORT_COUNTERS, count, timeout_ns, failure) > 0;
    }
    struct failure of_newer_syntax;
    if (ask_all(QUERY_COUNTERS, count, timeout_ns, failure) ||
        ask_all(QUERY_PORTS, count, timeout_ns, &of_newer_syntax))
        return true;
    give_ports(count, ports, 1);
    return ask_all(QUERY_PORT_COUNTERS, count, timeout_ns, &of_newer_syntax) > 0;
}

static size_t probe(const struct options *options, struct failure *failure)
{
    if (!find_tool(options, failure))
        return 0;
    size_t count = list_candidates(options);
    if (!find_syntax(options, count, failure)) {
        failure_set(failure, "%s gives no counters for any device: %s", tool, failure->text);
        return 0;
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (options->npu_count || devices[i].answered || devices[i].slow)
            devices[kept++] = devices[i];
    return kept;
}

static bool run_query(struct sampler *sampler, enum query query, const struct hccn_port *port)
{
    start_query(&sampler->query, query, sampler->device.id, port);
    return subprocess_finish(&sampler->query, steady_ns() + seconds_ns(sampler->options->hccn_timeout), true);
}

static void note_failure(struct sampler *sampler)
{
    struct failure failure;
    subprocess_explain(&sampler->query, &failure);
    if (sampler->failures++ == 0)
        say("warning: hccn_tool failed for device %d: %s; sampling goes on", sampler->device.id, failure.text);
    stream_append_failure(&sampler->stream, failure.text);
}

static void store(struct sampler *sampler, int64_t time_ns, const struct hccn_port *port,
                  const struct counter *counters, size_t count)
{
    char part[32] = "";
    if (port)
        format_text(part, sizeof(part), "%d:%d", port->die, port->port);
    if (count)
        stream_append_counters(&sampler->stream, time_ns, sampler->device.id, part, counters, count);
}

static bool sample_counters(struct sampler *sampler, const struct hccn_port *port, struct hccn_row *row)
{
    struct counter counters[HCCN_MAX_COUNTERS];
    int64_t time_ns = wall_ns();
    size_t count = run_query(sampler, port ? QUERY_PORT_COUNTERS : QUERY_COUNTERS, port)
                       ? hccn_parse_counters(sampler->query.output, counters, COUNT_OF(counters))
                       : 0;
    if (!count)
        note_failure(sampler);
    store(sampler, time_ns, port, counters, count);
    hccn_row_add(row, counters, count);
    return count > 0;
}

static void sample_link(struct sampler *sampler)
{
    static const enum query queries[] = {QUERY_LINK, QUERY_LINK_CHANGES};
    struct counter counters[4];
    size_t count = 0;
    int64_t time_ns = wall_ns();
    for (size_t i = 0; i < COUNT_OF(queries) && !sampler->query.timed_out; i++) {
        if (sampler->link_unsupported[i])
            continue;
        if (run_query(sampler, queries[i], NULL))
            count += hccn_parse_link(sampler->query.output, counters + count, COUNT_OF(counters) - count);
        sampler->link_unsupported[i] =
            strstr(sampler->query.output, "not support") || strstr(sampler->query.output, "unknown option");
    }
    store(sampler, time_ns, NULL, counters, count);
}

static void sample_port_links(struct sampler *sampler)
{
    struct hccn_port ports[HCCN_MAX_PORTS];
    int64_t time_ns = wall_ns();
    size_t count = run_query(sampler, QUERY_PORTS, NULL) ? hccn_parse_ports(sampler->query.output, ports) : 0;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < sampler->device.port_count; j++)
            if (ports[i].die == sampler->device.ports[j].die && ports[i].port == sampler->device.ports[j].port)
                store(sampler, time_ns, &ports[i], &(struct counter){CAPTURE_LINK_UP, ports[i].up}, 1);
}

static void sample_once(struct sampler *sampler)
{
    struct device *device = &sampler->device;
    struct hccn_row row = {.count = 0};
    int64_t time_ns = wall_ns();
    bool whole = device->port_count || sample_counters(sampler, NULL, &row);
    for (size_t i = 0; i < device->port_count && (i == 0 || !sampler->query.timed_out); i++)
        whole &= sample_counters(sampler, &device->ports[i], &row);
    if (whole)
        hccn_csv_write(&sampler->csv, time_ns, &row);
    device->answered |= whole;

    if (sampler->query.timed_out)
        return;
    if (device->port_count)
        sample_port_links(sampler);
    else if (device->answered)
        sample_link(sampler);
    else if (run_query(sampler, QUERY_PORTS, NULL)) /* it was too slow at the start to show its syntax */
        device->port_count = hccn_parse_ports(sampler->query.output, device->ports);
}

static bool sample(const struct sampling *sampling, struct failure *failure)
{
    (void)failure;
    static struct sampler sampler;
    sampler.device = devices[sampling->index];
    sampler.options = sampling->options;
    struct pacer pacer = {.interval_ns = seconds_ns(sampling->settings->hccn_interval)};
    char name[32];
    format_text(name, sizeof(name), CAPTURE_HCCN_PREFIX "%d.bin", sampler.device.id);
    sampling_open(sampling, &sampler.stream, name);
    hccn_csv_init(&sampler.csv, sampling->folder, sampler.device.id, pacer.interval_ns % SECOND_NS == 0);
    while (pacer_next(&pacer) && !(pacer.stopping && sampler.query.timed_out))
        sample_once(&sampler);
    stream_finish(&sampler.stream);
    if (sampler.failures > 1)
        say("warning: hccn_tool failed %u times for device %d", sampler.failures, sampler.device.id);
    return true;
}

const struct source hccn_source = {.name = "hccn",
                                   .of_whole_host = true,
                                   .stop_seconds = 10,
                                   .is_installed = find_tool,
                                   .probe = probe,
                                   .sample = sample};
