#include "collect/supervisor/option_table.h"

#include <stdio.h>

#include "collect/supervisor/options.h"

#define KEY(name, of_source) .action = SET_KEY, .key = (name), .source = (of_source)
#define TEXT(member, of_source) .action = SET_TEXT, .offset = offsetof(struct options, member), .source = (of_source)
#define FLAG(member, of_source) .action = SET_FLAG, .offset = offsetof(struct options, member), .source = (of_source)
#define SOURCE(id) .action = NAME_SOURCE, .source = (id)
#define HEADING(text) .help = (text)

/* clang-format off */
const struct option_row OPTION_ROWS[] = {
    {{"-o", "--output", "--output-path", "--output_path"},
     "DIR", "default: $ASCEND_WORK_PATH/profiling_data, else ./profiling_data", TEXT(output, NO_SOURCE)},
    {{"--worker-name", "--worker_name"},
     "NAME", "the start of each folder's name (default: the host)", KEY("worker_name", NO_SOURCE)},
    {{"--metadata"}, "KEY=VALUE", "kept in profiler_metadata.json", SET_METADATA, NO_SOURCE, NULL, 0},
    {{"--metadata-json", "--metadata_json"},
     "KEY=JSON", "the same with a JSON value", SET_METADATA_JSON, NO_SOURCE, NULL, 0},
    {{"-q", "--quiet"}, NULL, "print only warnings and errors", FLAG(quiet, NO_SOURCE)},
    {{"--check"}, NULL, "try each source on this host, and report on each", FLAG(check, NO_SOURCE)},
    {{"-h", "--help"}, NULL, "print this", FLAG(help, NO_SOURCE)},
    {{"--version"}, NULL, "print the release", FLAG(version, NO_SOURCE)},

    {HEADING("When to capture")},
    {{"--delay"}, "SECONDS", "start this long after the job", KEY("delay", NO_SOURCE)},
    {{"--duration"}, "SECONDS", "stop after this long; the job goes on", KEY("duration", NO_SOURCE)},
    {{"--steps"}, "N", "stop after N steps", KEY("profiler_step_num", NO_SOURCE)},
    {{"--max-size", "--max_size"}, "SIZE", "stop when the captures reach SIZE, such as 2G", KEY("max_size", NO_SOURCE)},
    {{"--config"}, "FILE", "a JSON file that starts and stops capture while the job runs", TEXT(config, NO_SOURCE)},

    {HEADING("NPU activity")},
    {{"--device"}, "auto|acl|mspti|none", "how it is captured", KEY("device", SOURCE_DEVICE)},
    {{"--level"}, "0|1|2", "detail, as torch_npu's levels (default 0)", KEY("level", NO_SOURCE)},
    {{"--aic-metrics", "--aic_metrics"},
     "NAME", "AI Core counters, such as PipeUtilization", KEY("aclprofAicoreMetrics", NO_SOURCE)},
    {{"--l2-cache", "--l2_cache"}, NULL, "L2 cache counters", KEY("l2_cache", NO_SOURCE)},
    {{"--mstx"}, NULL, "mstx ranges", KEY("mstx", NO_SOURCE)},
    {{"--api-filter", "--api_filter"},
     "A;B", "mspti: only calls whose name contains one of these", KEY("api_filter", NO_SOURCE)},
    {{"--kernel-filter", "--kernel_filter"}, "A;B", "mspti: the same for kernels", KEY("kernel_filter", NO_SOURCE)},

    {HEADING("PyTorch")},
    {{"--torch"}, NULL, "operators of an unchanged script", SOURCE(SOURCE_TORCH)},
    {{"--schedule"}, "LIST", "default: wait=1,warmup=1,active=3,repeat=1,skip_first=0", KEY("schedule", SOURCE_TORCH)},
    {{"--activities"}, "cpu,npu", "default: both", KEY("activities", SOURCE_TORCH)},
    {{"--record-shapes", "--record_shapes"}, NULL, "input shapes and types", KEY("record_shapes", SOURCE_TORCH)},
    {{"--with-stack", "--with_stack"}, NULL, "Python call stacks", KEY("torch_prof_stack", SOURCE_TORCH)},
    {{"--with-modules", "--with_modules"}, NULL, "the nn.Module hierarchy", KEY("torch_prof_modules", SOURCE_TORCH)},
    {{"--profile-memory", "--profile_memory"}, NULL, "tensor allocations", KEY("profile_memory", SOURCE_TORCH)},
    {{"--child-threads", "--child_threads"},
     NULL, "operators of the script's other threads too", KEY("child_threads", SOURCE_TORCH)},

    {HEADING("Spans, events and metrics of libnpucollect")},
    {{"--span-level", "--span_level"},
     "LEVEL", "error, info (default), detailed or verbose", KEY("profiler_level", NO_SOURCE)},
    {{"--domains"}, "A;B", "only these domains", KEY("domain", NO_SOURCE)},

    {HEADING("The host")},
    {{"--hccn"}, NULL, "network counters and link state", SOURCE(SOURCE_HCCN)},
    {{"--hccn-tool", "--hccn_tool"},
     "PATH", "default: the driver's, else the one on PATH", TEXT(hccn_tool, SOURCE_HCCN)},
    {{"-n", "--npu-num", "--npu_num"},
     "N", "devices 0 to N-1 (default: every device found)", SET_COUNT, SOURCE_HCCN, NULL, 0},
    {{"-it", "--interval-time", "--interval_time"},
     "SECONDS", "between network samples (default 15)", KEY("hccn_interval", SOURCE_HCCN)},
    {{"--hccn-timeout", "--hccn_timeout"}, "SECONDS", "for one query (default 5)", SET_TIMEOUT, SOURCE_HCCN, NULL, 0},
    {{"--hccn-ports", "--hccn_ports"},
     "DIE:PORT,...", "Ascend 950 (default: every port)", TEXT(hccn_ports, SOURCE_HCCN)},
    {{"--imc"}, NULL, "memory bandwidth", SOURCE(SOURCE_IMC)},
    {{"--imc-interval", "--imc_interval"}, "SECONDS", "default 2", KEY("imc_interval", SOURCE_IMC)},
    {{"--imc-mmio", "--imc_mmio"},
     NULL, "Intel client chips: read the registers through /dev/mem", FLAG(imc_mmio, SOURCE_IMC)},
    {{"--npu-memory", "--npu_memory"}, NULL, "device memory in use", SOURCE(SOURCE_NPU_MEMORY)},
    {{"--npu-memory-rate", "--npu-memory_rate", "--npu_memory-rate", "--npu_memory_rate"},
     "HZ", "1 (default) to 50", KEY("npu_memory_usage_freq", SOURCE_NPU_MEMORY)},
    {{"--host-usage", "--host_usage"}, NULL, "CPU and memory in use", SOURCE(SOURCE_HOST_USAGE)},
    {{"--host-usage-rate", "--host-usage_rate", "--host_usage-rate", "--host_usage_rate"},
     "HZ", "1 (default) to 50", KEY("host_system_usage_freq", SOURCE_HOST_USAGE)},
    {{"--perf"}, NULL, "CPU call stacks of the job, or of the host", SOURCE(SOURCE_PERF)},
    {{"--perf-frequency", "--perf_frequency"}, "HZ", "default 99", KEY("perf_frequency", SOURCE_PERF)},
    {{"--perf-call-graph", "--perf-call_graph", "--perf_call-graph", "--perf_call_graph"},
     "fp|dwarf", "dwarf unwinds code built without frame pointers", TEXT(perf_call_graph, SOURCE_PERF)},
    {{"--perf-bin", "--perf_bin"}, "PATH", "default: the perf on PATH", TEXT(perf_program, SOURCE_PERF)},
    {{"--sysroot"}, "DIR", "where the host's /sys, /proc/bus and /dev are mounted", TEXT(sysroot, NO_SOURCE)},
};
/* clang-format on */

const size_t OPTION_ROW_COUNT = COUNT_OF(OPTION_ROWS);
_Static_assert(COUNT_OF(OPTION_ROWS) <= MOST_OPTION_ROWS, "raise MOST_OPTION_ROWS");

void options_print_help(void)
{
    puts("Usage: npucollect [-o DIR] [options] -- COMMAND...   run a job and capture it; exits as the job does\n"
         "       npucollect [-o DIR] [options]                 sample this host until interrupted\n"
         "       npucollect --check [-- PYTHON]                try each source, and print a report\n\n"
         "With no source named, it takes every source that this host offers. Afterwards: npuanalyse DIR\n");
    for (const struct option_row *option = OPTION_ROWS; option < OPTION_ROWS + OPTION_ROW_COUNT; option++) {
        if (!option->spellings[0]) {
            printf("\n%s:\n", option->help);
            continue;
        }
        bool has_short = option->spellings[0][1] != '-';
        char form[64];
        format_text(form, sizeof(form), "%s%s%s %s", option->spellings[0], has_short ? ", " : "",
                    has_short ? option->spellings[1] : "", option->value_name ? option->value_name : "");
        printf("  %-30s %s\n", form, option->help);
    }
}
