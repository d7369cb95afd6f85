#include "analyse/input/vendor_text/files.h"

#include "analyse/base/json_trace.h"

#include <strings.h>

/* Counters and metadata of other kinds may come first. */
#define EVENTS_LOOKED_AT 2000

static const char *const STREAMS[] = {[TEXT_TRACE] = "trace_view.json",
                                      [TEXT_KERNELS] = "kernel_details.csv",
                                      [TEXT_TASKS] = "task_time.csv",
                                      [TEXT_KERNEL_TOTALS] = "op_statistic.csv",
                                      [TEXT_STEP_TIMES] = "step_trace_time.csv",
                                      [TEXT_ITERATIONS] = "step_trace.csv",
                                      [TEXT_COLLECTIVES] = "communication.json",
                                      [TEXT_ALLOCATIONS] = "operator_memory.csv",
                                      [TEXT_MEMORY_LEVELS] = "memory_record.csv",
                                      [TEXT_MEMORY_SAMPLES] = "npu_mem.csv",
                                      [TEXT_MODULE_MEMORY] = "npu_module_mem.csv",
                                      [TEXT_CLUSTER_STEPS] = "cluster_step_trace_time.csv",
                                      [TEXT_LINKS] = "communication_matrix.json",
                                      [TEXT_HOST_TOTALS] = "operator_details.csv"};

static bool is_one_of(struct text_span text, const char *const *words)
{
    while (*words && !span_is(text, *words))
        words++;
    return *words;
}

/* PyTorch's own traces have the same operators, with an External id. */
static bool is_vendors_event(const struct json_event *event, bool is_bare_array)
{
    static const char *const PROCESSES[] = {"\"Ascend Hardware\"",  "\"CANN\"",       "\"HCCL\"",
                                            "\"Overlap Analysis\"", "\"Step Trace\"", "\"Task Scheduler\"",
                                            "\"AI Core Freq\"",     "\"AscendCL\"",   NULL};
    static const char *const CATEGORIES[] = {"\"HostToDevice\"", "\"async_npu\"", "\"async_task_queue\"", NULL};
    struct text_span arguments = event->members[EVENT_ARGUMENTS];
    if (event->phase == 'M')
        return is_bare_array && is_one_of(json_event_argument(event, "name"), PROCESSES);
    return is_one_of(event->members[EVENT_CATEGORY], CATEGORIES) ||
           (span_length(arguments) &&
            (span_find(arguments, "\"Task Type\"") || span_find(arguments, "\"notify_id\"") ||
             span_find(arguments, "\"item_id\"") ||
             (span_find(arguments, "\"Fwd thread id\"") && !span_find(arguments, "\"External id\"")))) ||
           (is_bare_array && span_is(event->members[EVENT_CATEGORY], "\"cpu_op\"") &&
            span_starts_with(event->members[EVENT_START], "\""));
}

static struct text_identity identify_trace(struct text_stream *text, bool is_bare_array)
{
    struct text_identity identity = {.kind = TEXT_UNKNOWN};
    struct json_event event;
    bool is_trace = json_trace_enter(text);
    for (int i = 0; is_trace && i < EVENTS_LOOKED_AT && json_trace_next(text, &event); i++) {
        if (event.phase == 'X' && !identity.first_time)
            identity.first_time = clamp_time(json_event_time(&event, EVENT_START, 0));
        identity.has_framework |= span_is(event.members[EVENT_CATEGORY], "\"cpu_op\"");
        if (is_vendors_event(&event, is_bare_array))
            identity.kind = TEXT_TRACE;
        if (identity.kind == TEXT_TRACE && identity.first_time)
            break;
    }
    /* What `npuanalyse trace` wrote is no capture: it has several ranks in one object, on a clock of its own. */
    if (!is_bare_array && identity.first_time < EARLIEST_WALL_CLOCK_NS)
        identity.kind = TEXT_UNKNOWN;
    return identity;
}

/* The cluster's files have the same entries, below sets of ranks such as (0, 1). */
static enum text_kind kind_of_communication(struct text_span head)
{
    const char *key = memchr(head.at, '"', span_length(head));
    if (!key || key + 1 == head.end || key[1] == '(' || span_starts_with((struct text_span){key, head.end}, "\"p2p\""))
        return TEXT_UNKNOWN;
    return span_find(head, "\"Communication Time Info\"")                                     ? TEXT_COLLECTIVES
           : span_find(head, "\"Transport Type\"") && span_find(head, "\"Transit Size(MB)\"") ? TEXT_LINKS
                                                                                              : TEXT_UNKNOWN;
}

static void note_first_time(struct sheet *sheet, void *context)
{
    struct text_identity *identity = context;
    if (!identity->first_time)
        identity->first_time = MAX(sheet_instant(sheet, FIELD_START), 0);
}

struct text_identity identify_text(struct memory *memory, const char *path)
{
    struct text_identity identity = {.kind = TEXT_UNKNOWN};
    struct text_stream text = text_stream_open(memory, open_regular(path, &(struct error){{0}}));
    char first = json_stream_peek(&text);
    bool is_binary = first && memchr(json_unread(&text).at, 0, MIN(span_length(json_unread(&text)), 512));
    if (first == '{')
        identity.kind = kind_of_communication(json_unread(&text));
    if (identity.kind == TEXT_UNKNOWN && (first == '{' || first == '['))
        identity = identify_trace(&text, first == '[');
    text_stream_close(&text);
    if (identity.kind != TEXT_UNKNOWN || !first || first == '{' || is_binary)
        return identity;
    struct sheet *sheet = sheet_open(memory, path);
    identity = (struct text_identity){sheet->kind,
                                      .has_framework = sheet->kind == TEXT_KERNELS && sheet_has(sheet, FIELD_STEP)};
    sheet_sample(sheet, note_first_time, &identity);
    identity.is_empty = !sheet->tally.used;
    sheet_close(sheet);
    return identity;
}

const char *stream_of_kind(enum text_kind kind)
{
    return STREAMS[kind];
}

const struct raw_stream *text_files(const struct capture *capture, enum text_kind kind)
{
    static const struct raw_stream NONE = {0};
    for (size_t i = 0; i < capture->stream_count; i++)
        if (text_equal(capture->streams[i].kind, STREAMS[kind]))
            return &capture->streams[i];
    return &NONE;
}

uint32_t device_in_path(const char *path, uint32_t otherwise)
{
    const char *folder = NULL;
    for (const char *at = path; (at = strstr(at, "device_")); at++)
        folder = at == path || at[-1] == '/' ? at + strlen("device_") : folder;
    size_t digits = folder ? strspn(folder, "0123456789") : 0;
    uint64_t id;
    if (digits && folder[digits] == '/' && parse_unsigned(folder, digits, &id) && id <= UINT16_MAX)
        return (uint32_t)id;
    return otherwise;
}

uint32_t device_of_file(const struct capture *capture, const char *path)
{
    return device_in_path(path, capture->facts.device_count ? capture->facts.devices[0].id : 0);
}

struct table_reader table_reader_for(const struct capture *capture, struct profile *profile, void *context)
{
    return (struct table_reader){capture, profile, string_cache_for(profile->strings), .context = context};
}

void table_reader_free(struct table_reader *reader)
{
    string_cache_free(&reader->strings);
}

void read_tables(struct table_reader *reader, enum text_kind kind, row_handler *handler)
{
    const struct raw_stream *files = text_files(reader->capture, kind);
    struct problem_log *log = reader->profile->problem_log;
    for (size_t i = 0; i < files->slice_count; i++) {
        const char *path = files->slices[i].path;
        struct sheet *sheet = sheet_open(reader->profile->memory, path);
        reader->device = device_of_file(reader->capture, path);
        sheet_read(sheet, handler, reader);
        problems_raise(log, PROBLEM_unreadable_file, sheet->kind != kind, path);
        problems_raise(log, kind == TEXT_KERNELS || kind == TEXT_TASKS ? PROBLEM_cut_task_table : PROBLEM_cut_export,
                       sheet->is_cut, path);
        problems_raise(log, PROBLEM_unreadable_row, sheet->tally.rejected, path);
        problems_raise(log, PROBLEM_rounded_times, sheet->rounded_times, path);
        problems_tally(log, STREAMS[kind], sheet->tally);
        sheet_close(sheet);
    }
}

string_id cell_label(struct table_reader *reader, const struct sheet *sheet, enum text_field field)
{
    char text[NUMBER_ROOM];
    int64_t number = sheet_number(sheet, sheet->columns[field], 0);
    return number < 0 ? cell_string(reader, sheet, field)
                      : cache_span(&reader->strings, (struct text_span){text, put_integer(text, number)});
}

int64_t cluster_rank_of_row(const struct sheet *sheet)
{
    struct text_span type = sheet_text(sheet, FIELD_TYPE);
    int64_t rank = sheet_number(sheet, sheet->columns[FIELD_INDEX], 0);
    bool is_rank = span_length(type) == strlen("rank") && !strncasecmp(type.at, "rank", strlen("rank"));
    return is_rank && rank <= INT32_MAX ? rank : NO_INTEGER;
}
