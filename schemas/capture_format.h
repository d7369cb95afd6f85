/*
 * The files that npucollect writes and npuanalyse reads. docs/capture-format.md describes them in full.
 *
 * A stream is a sequence of records, all little-endian and unaligned. It is only appended to, so it can be read
 * up to its last whole record after a kill. A "text" is a u16 length and that many bytes, with no terminator.
 */
#ifndef SCHEMAS_CAPTURE_FORMAT_H
#define SCHEMAS_CAPTURE_FORMAT_H

/* Of the manifest and of every stream. New record types and manifest keys do not change it: readers skip them. */
#define CAPTURE_FORMAT_VERSION 1

#define CAPTURE_PROCESS_SUFFIX "_ascend_pt"
#define CAPTURE_HOST_SUFFIX "_host"
#define CAPTURE_KIND_PROCESS "process"
#define CAPTURE_KIND_HOST "host"

#define CAPTURE_MANIFEST_FILE "npucollect.json"
#define CAPTURE_METADATA_FILE "profiler_metadata.json"
#define CAPTURE_EVENTS_FILE "events.bin"
#define CAPTURE_MSPTI_FILE "mspti.bin"
#define CAPTURE_TORCH_FILE "torch_trace.json"
#define CAPTURE_HCCN_PREFIX "hccn_" /* then the device and ".bin" */
#define CAPTURE_IMC_FILE "imc.bin"
#define CAPTURE_NPU_MEMORY_FILE "npu_memory.bin"
#define CAPTURE_HOST_USAGE_FILE "host_usage.bin"
#define CAPTURE_PERF_DATA_FILE "perf.data"
#define CAPTURE_PERF_TEXT_FILE "perf.txt"
#define CAPTURE_OUTCOME_PREFIX "outcome_" /* then the source and ".json"; its "state" is one of the next three */
#define CAPTURE_OUTCOME_CAPTURED "captured"
#define CAPTURE_OUTCOME_EMPTY "empty"
#define CAPTURE_OUTCOME_FAILED "failed"
#define CAPTURE_PERF_FIELDS "comm,pid,tid,time,period,event,ip,sym,dso"

#define CAPTURE_STREAM_MAGIC "NPUPROF\n"
#define CAPTURE_STREAM_MAGIC_SIZE 8

/* Record header: u16 mark, u16 type, u32 size of what follows it. */
#define CAPTURE_RECORD_MARK 0xC5A7
#define CAPTURE_RECORD_HEADER_SIZE 8
#define CAPTURE_RECORD_MAX (1 << 20)
#define CAPTURE_TEXT_MAX 65535

/* Times are i64 ns on CLOCK_REALTIME. */
enum capture_record_type {
    CAPTURE_RECORD_BEGIN = 0,   /* the magic, u32 version. Always the first. */
    CAPTURE_RECORD_END = 1,     /* time. The stream was closed in order. */
    CAPTURE_RECORD_DROPPED = 2, /* u64 records lost since the last such record */
    CAPTURE_RECORD_FAILURE = 3, /* time, text: a query that gave no sample */
    CAPTURE_RECORD_STEP = 4,    /* time, i64 number of the step that begins, u32 tid */

    /* start, end, f64 value, u32 tid, u16 level, u16 attributes, text domain, text name, then the attributes */
    CAPTURE_RECORD_SPAN = 5,
    CAPTURE_RECORD_EVENT = 6,
    CAPTURE_RECORD_GAUGE = 7,
    CAPTURE_RECORD_INCREMENT = 8,

    CAPTURE_RECORD_MSPTI = 9,    /* see capture_mspti.h */
    CAPTURE_RECORD_COUNTERS = 10 /* time, i32 device or -1, text part, u16 count, then count x (text name, u64) */
};

#define CAPTURE_ANNOTATION_FIXED_SIZE 32

/* An attribute is a u8 type, a text key and the value. */
enum capture_attribute_type { CAPTURE_ATTRIBUTE_INTEGER = 0, CAPTURE_ATTRIBUTE_REAL = 1, CAPTURE_ATTRIBUTE_TEXT = 2 };

/* Names in hccn streams, beside hccn_tool's own counters. */
#define CAPTURE_LINK_UP "link_up"
#define CAPTURE_LINK_UP_COUNT "link_up_count"
#define CAPTURE_LINK_DOWN_COUNT "link_down_count"

/* An IMC record has one of these roles as its first counter, and then the four names below. */
#define CAPTURE_IMC_ROLES(X) X(READ, "read") X(WRITE, "write") X(BOTH, "both") X(GT, "gt") X(IA, "ia") X(IO, "io")
enum capture_imc_role {
#define X(id, name) CAPTURE_IMC_##id,
    CAPTURE_IMC_ROLES(X)
#undef X
        CAPTURE_IMC_ROLE_COUNT
};
#define CAPTURE_IMC_BYTES_PER_COUNT "bytes_per_count"
#define CAPTURE_IMC_BITS "bits"
#define CAPTURE_IMC_ENABLED "enabled_ns"
#define CAPTURE_IMC_RUNNING "running_ns"

static inline const char *capture_imc_role_name(enum capture_imc_role role)
{
#define X(id, name) name,
    static const char *const names[] = {CAPTURE_IMC_ROLES(X)};
#undef X
    return names[role];
}

/* Names in the NPU memory stream, whose part is "hbm" or "ddr". */
#define CAPTURE_MEMORY_TOTAL_MB "total_mb"
#define CAPTURE_MEMORY_USED_MB "used_mb"
#define CAPTURE_MEMORY_BANDWIDTH_PERCENT "bandwidth_percent"

/* Names in the host usage stream. */
#define CAPTURE_USAGE_BUSY_TICKS "busy_ticks"
#define CAPTURE_USAGE_IDLE_TICKS "idle_ticks"
#define CAPTURE_USAGE_TOTAL_KB "memory_total_kb"
#define CAPTURE_USAGE_AVAILABLE_KB "memory_available_kb"

#endif
