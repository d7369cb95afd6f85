#include "collect/supervisor/options.h"

#include <stdio.h>
#include <string.h>

#include "collect/common/setting_value.h"

enum action { SET_KEY, SET_TEXT, SET_FLAG, NAME_SOURCE, SET_METADATA, SET_METADATA_JSON, SET_COUNT, SET_TIMEOUT };

#define NO_SOURCE (-1)

struct option {
    const char *name;
    const char *other_names[2];
    const char *value_name; /* NULL for a switch */
    const char *help;
    enum action action;
    int source; /* the source that it names */
    const char *key;
    size_t offset;
};

#define KEY(name, of_source) .action = SET_KEY, .key = (name), .source = (of_source)
#define TEXT(member, of_source) .action = SET_TEXT, .offset = offsetof(struct options, member), .source = (of_source)
#define FLAG(member, of_source) .action = SET_FLAG, .offset = offsetof(struct options, member), .source = (of_source)
#define SOURCE(id) .action = NAME_SOURCE, .source = (id)
#define HEADING(text) .help = (text)

static const struct option table[] = {
    {"--output",
     {"-o", "--output-path"},
     "DIR",
     "default: $ASCEND_WORK_PATH/profiling_data, else ./profiling_data",
     TEXT(output, NO_SOURCE)},
    {"--worker-name",
     {0},
     "NAME",
     "the start of each folder's name (default: the host)",
     KEY("worker_name", NO_SOURCE)},
    {"--metadata", {0}, "KEY=VALUE", "kept in profiler_metadata.json", SET_METADATA, NO_SOURCE, NULL, 0},
    {"--metadata-json", {0}, "KEY=JSON", "the same with a JSON value", SET_METADATA_JSON, NO_SOURCE, NULL, 0},
    {"--quiet", {"-q"}, NULL, "print only warnings and errors", FLAG(quiet, NO_SOURCE)},
    {"--check", {0}, NULL, "try each source on this host, and report on each", FLAG(check, NO_SOURCE)},
    {"--help", {"-h"}, NULL, "print this", FLAG(help, NO_SOURCE)},
    {"--version", {0}, NULL, "print the release", FLAG(version, NO_SOURCE)},

    {HEADING("When to capture")},
    {"--delay", {0}, "SECONDS", "start this long after the job", KEY("delay", NO_SOURCE)},
    {"--duration", {0}, "SECONDS", "stop after this long; the job goes on", KEY("duration", NO_SOURCE)},
    {"--steps", {0}, "N", "stop after N steps", KEY("profiler_step_num", NO_SOURCE)},
    {"--max-size", {0}, "SIZE", "stop when the captures reach SIZE, such as 2G", KEY("max_size", NO_SOURCE)},
    {"--config", {0}, "FILE", "a JSON file that starts and stops capture while the job runs", TEXT(config, NO_SOURCE)},

    {HEADING("NPU activity")},
    {"--device", {0}, "auto|acl|mspti|none", "how it is captured", KEY("device", SOURCE_DEVICE)},
    {"--level", {0}, "0|1|2", "detail, as torch_npu's levels (default 0)", KEY("level", NO_SOURCE)},
    {"--aic-metrics", {0}, "NAME", "AI Core counters, such as PipeUtilization", KEY("aclprofAicoreMetrics", NO_SOURCE)},
    {"--l2-cache", {0}, NULL, "L2 cache counters", KEY("l2_cache", NO_SOURCE)},
    {"--mstx", {0}, NULL, "mstx ranges", KEY("mstx", NO_SOURCE)},
    {"--api-filter", {0}, "A;B", "mspti: only calls whose name contains one of these", KEY("api_filter", NO_SOURCE)},
    {"--kernel-filter", {0}, "A;B", "mspti: the same for kernels", KEY("kernel_filter", NO_SOURCE)},

    {HEADING("PyTorch")},
    {"--torch", {0}, NULL, "operators of an unchanged script", SOURCE(SOURCE_TORCH)},
    {"--schedule",
     {0},
     "LIST",
     "default: wait=1,warmup=1,active=3,repeat=1,skip_first=0",
     KEY("schedule", SOURCE_TORCH)},
    {"--activities", {0}, "cpu,npu", "default: both", KEY("activities", SOURCE_TORCH)},
    {"--record-shapes", {0}, NULL, "input shapes and types", KEY("record_shapes", SOURCE_TORCH)},
    {"--with-stack", {0}, NULL, "Python call stacks", KEY("torch_prof_stack", SOURCE_TORCH)},
    {"--with-modules", {0}, NULL, "the nn.Module hierarchy", KEY("torch_prof_modules", SOURCE_TORCH)},
    {"--profile-memory", {0}, NULL, "tensor allocations", KEY("profile_memory", SOURCE_TORCH)},
    {"--child-threads", {0}, NULL, "operators of the script's other threads too", KEY("child_threads", SOURCE_TORCH)},

    {HEADING("Spans, events and metrics of libnpucollect")},
    {"--span-level", {0}, "LEVEL", "error, info (default), detailed or verbose", KEY("profiler_level", NO_SOURCE)},
    {"--domains", {0}, "A;B", "only these domains", KEY("domain", NO_SOURCE)},

    {HEADING("The host")},
    {"--hccn", {0}, NULL, "network counters and link state", SOURCE(SOURCE_HCCN)},
    {"--hccn-tool", {0}, "PATH", "default: the driver's, else the one on PATH", TEXT(hccn_tool, SOURCE_HCCN)},
    {"--npu-num", {"-n"}, "N", "devices 0 to N-1 (default: every device found)", SET_COUNT, SOURCE_HCCN, NULL, 0},
    {"--interval-time", {"-it"}, "SECONDS", "between network samples (default 15)", KEY("hccn_interval", SOURCE_HCCN)},
    {"--hccn-timeout", {0}, "SECONDS", "for one query (default 5)", SET_TIMEOUT, SOURCE_HCCN, NULL, 0},
    {"--hccn-ports", {0}, "DIE:PORT,...", "Ascend 950 (default: every port)", TEXT(hccn_ports, SOURCE_HCCN)},
    {"--imc", {0}, NULL, "memory bandwidth", SOURCE(SOURCE_IMC)},
    {"--imc-interval", {0}, "SECONDS", "default 2", KEY("imc_interval", SOURCE_IMC)},
    {"--imc-mmio", {0}, NULL, "Intel client chips: read the registers through /dev/mem", FLAG(imc_mmio, SOURCE_IMC)},
    {"--npu-memory", {0}, NULL, "device memory in use", SOURCE(SOURCE_NPU_MEMORY)},
    {"--npu-memory-rate", {0}, "HZ", "1 (default) to 50", KEY("npu_memory_usage_freq", SOURCE_NPU_MEMORY)},
    {"--host-usage", {0}, NULL, "CPU and memory in use", SOURCE(SOURCE_HOST_USAGE)},
    {"--host-usage-rate", {0}, "HZ", "1 (default) to 50", KEY("host_system_usage_freq", SOURCE_HOST_USAGE)},
    {"--perf", {0}, NULL, "CPU call stacks of the job, or of the host", SOURCE(SOURCE_PERF)},
    {"--perf-frequency", {0}, "HZ", "default 99", KEY("perf_frequency", SOURCE_PERF)},
    {"--perf-call-graph",
     {0},
     "fp|dwarf",
     "dwarf unwinds code built without frame pointers",
     TEXT(perf_call_graph, SOURCE_PERF)},
    {"--perf-bin", {0}, "PATH", "default: the perf on PATH", TEXT(perf_program, SOURCE_PERF)},
    {"--sysroot", {0}, "DIR", "where the host's /sys, /proc/bus and /dev are mounted", TEXT(sysroot, NO_SOURCE)},
};

void options_print_help(void)
{
    puts("Usage: npucollect [-o DIR] [options] -- COMMAND...   run a job and capture it; exits as the job does\n"
         "       npucollect [-o DIR] [options]                 sample this host until interrupted\n"
         "       npucollect --check [-- PYTHON]                try each source, and print a report\n\n"
         "With no source named, it takes every source that this host offers. Afterwards: npuanalyse DIR\n");
    for (const struct option *option = table; option < table + COUNT_OF(table); option++) {
        if (!option->name) {
            printf("\n%s:\n", option->help);
            continue;
        }
        const char *brief = option->other_names[0];
        char form[64];
        format_text(form, sizeof(form), "%s%s%s %s", brief ? brief : "", brief ? ", " : "", option->name,
                    option->value_name ? option->value_name : "");
        printf("  %-30s %s\n", form, option->help);
    }
}

static bool spelt_as(const char *name, const char *given, size_t length)
{
    if (!name || strlen(name) != length)
        return false;
    for (size_t i = 0; i < length; i++)
        if (name[i] != (given[i] == '_' && i >= 2 ? '-' : given[i]))
            return false;
    return true;
}

static const struct option *find_option(const char *given, size_t length)
{
    for (const struct option *option = table; option < table + COUNT_OF(table); option++)
        if (spelt_as(option->name, given, length) || spelt_as(option->other_names[0], given, length) ||
            spelt_as(option->other_names[1], given, length))
            return option;
    return NULL;
}

static bool set_metadata(struct options *options, const char *pair, bool is_json, struct failure *failure)
{
    char key[4096];
    const char *equals = strchr(pair, '=');
    if (!equals || equals == pair || !format_text(key, sizeof(key), "%.*s", (int)(equals - pair), pair))
        return FAIL(failure, "expected KEY=%s", is_json ? "JSON" : "VALUE");
    json_error_t error;
    json_t *value = is_json ? json_loads(equals + 1, JSON_DECODE_ANY, &error) : json_string(equals + 1);
    if (is_json && !value)
        return FAIL(failure, "expected JSON after '=': %s", error.text);
    return json_object_set_new(options->metadata, key, value) == 0 || FAIL(failure, "expected UTF-8 text");
}

static bool set_parsed(struct options *options, const struct option *option, json_t *value, struct failure *failure)
{
    if (!value)
        return FAIL(failure, "expected UTF-8 text");
    if (option->action == SET_COUNT)
        return value_integer(value, 1, 64, &options->npu_count, failure);
    if (option->action == SET_TIMEOUT)
        return value_number(value, 0.01, 3600, &options->hccn_timeout, failure);
    /* The settings file reads a rate that is out of range as "off", which nobody types on purpose. */
    double hz = 0;
    if (strstr(option->key, "_usage_freq") && !value_number(value, 1, 50, &hz, failure))
        return false;
    json_object_set(options->settings_given, option->key, value);
    return settings_set(&options->settings, option->key, value, failure);
}

static bool apply(struct options *options, const struct option *option, const char *text, struct failure *failure)
{
    if (option->source != NO_SOURCE)
        options->named[option->source] = true;
    switch (option->action) {
    case NAME_SOURCE:
        return true;
    case SET_FLAG:
        *(bool *)((char *)options + option->offset) = true;
        return true;
    case SET_TEXT:
        *(const char **)((char *)options + option->offset) = text;
        return *text || FAIL(failure, "expected %s", option->value_name);
    case SET_METADATA:
    case SET_METADATA_JSON:
        return set_metadata(options, text, option->action == SET_METADATA_JSON, failure);
    default: {
        json_t *value = json_string(text);
        bool set = set_parsed(options, option, value, failure);
        json_decref(value);
        return set;
    }
    }
}

void options_imply(struct options *options, const char *key, const char *value)
{
    struct failure never;
    if (json_object_get(options->settings_given, key))
        return;
    json_object_set_new(options->settings_given, key, json_string(value));
    settings_set(&options->settings, key, json_object_get(options->settings_given, key), &never);
}

static bool check_together(struct options *options, struct failure *failure)
{
    if (strcmp(options->perf_call_graph, "fp") != 0 && strcmp(options->perf_call_graph, "dwarf") != 0)
        return FAIL(failure, "--perf-call-graph %s: expected fp or dwarf", options->perf_call_graph);
    if (options->settings.step_limit <= 0 && json_object_get(options->settings_given, "profiler_step_num"))
        return FAIL(failure, "--steps: expected at least 1");
    if (options->check && (options->config || (options->command && options->command[1])))
        return FAIL(failure, "--check runs jobs of its own: give no settings file, and after -- only a Python");
    bool inside_job = options->named[SOURCE_TORCH] || options->settings.step_limit > 0 ||
                      options->settings.device == DEVICE_ACL || options->settings.device == DEVICE_MSPTI;
    if (inside_job && !options->command && !options->check && !options->help && !options->version)
        return FAIL(failure, "--torch, --device and --steps capture inside a job: put its command after --");
    if (options->settings.aic_metrics != SETTINGS_UNSET && options->settings.aic_metrics != AIC_METRICS_NONE)
        options_imply(options, "level", "1"); /* torch_npu ignores the counters at level 0 */
    return true;
}

bool options_parse(struct options *options, char **arguments, struct failure *failure)
{
    *options = (struct options){.settings_given = json_object(),
                                .metadata = json_object(),
                                .hccn_timeout = 5,
                                .perf_program = "perf",
                                .perf_call_graph = "fp",
                                .sysroot = ""};
    settings_defaults(&options->settings);
    for (; *arguments && (*arguments)[0] == '-'; arguments++) {
        const char *given = *arguments;
        if (strcmp(given, "--") == 0) {
            if (!*++arguments)
                return FAIL(failure, "expected a command after --");
            break;
        }
        int length = (int)strcspn(given, "=");
        const struct option *option = find_option(given, (size_t)length);
        if (!option)
            return FAIL(failure, "unknown option %.*s", length, given);
        if (!option->value_name && given[length])
            return FAIL(failure, "%.*s takes no value", length, given);
        const char *text = !option->value_name ? "1" : given[length] ? given + length + 1 : *++arguments;
        if (!text)
            return FAIL(failure, "%s needs %s", given, option->value_name);
        if (!apply(options, option, text, failure))
            return FAIL(failure, "%.*s %s: %s", length, given, text, failure->text);
    }
    options->command = *arguments ? arguments : NULL;
    return check_together(options, failure);
}

bool options_name_a_source(const struct options *options)
{
    for (size_t source = 0; source < SOURCE_COUNT; source++)
        if (options->named[source])
            return true;
    return false;
}

void options_free(struct options *options)
{
    json_decref(options->settings_given);
    json_decref(options->metadata);
}
