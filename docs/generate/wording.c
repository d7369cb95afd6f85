#include "docs/generate/wording.h"

#include "analyse/base/buffer.h"
#include "analyse/model/tables.h"

#include <ctype.h>

/* A longer list of a column's names is not spelt out. */
#define MOST_LISTED_NAMES 8

static const struct {
    unsigned trait;
    const char *with, *without;
} PHRASES[] = {
    {TRAIT_MSPROF_LAYOUT, "bare PROF folders", "not bare PROF folders"},
    {TRAIT_CANN, "with CANN data", "without CANN data"},
    {TRAIT_FRAMEWORK, "with torch_npu's records", "without torch_npu's records"},
    {TRAIT_CANN_LEVEL0, "at CANN level 0", "not at CANN level 0"},
    {TRAIT_TORCH_LEVEL0, "at Level0", "not at Level0"},
    {TRAIT_LEVEL_NONE, "at Level_none", "not at Level_none"},
    {TRAIT_CONTEXTS, "chips with mix kernels", "chips without mix kernels"},
    {TRAIT_SELECTION, "with `--steps` or `--time`", "without `--steps` and `--time`"},
    {TRAIT_COLLECTED, "from npucollect", "not from npucollect"},
    {TRAIT_MSPTI, "from mspti", "not from mspti"},
    {TRAIT_KINETO, "from PyTorch's own trace", "not from PyTorch's own trace"},
    {TRAIT_DEVICE, "with NPU activity", "without NPU activity"},
    {TRAIT_VENDOR_DB, "from the vendor's database", "not from the vendor's database"},
    {TRAIT_VENDOR_TEXT, "from the vendor's text files", "not from the vendor's text files"},
    {TRAIT_GPU, "from a GPU", "not from a GPU"},
};

/* The files and tables that show only a part of a table, or several. */
static const struct {
    const char *title, *purpose;
} PURPOSES[] = {
    {"`soc_pmu.csv`", "The TLB hit rates of each kernel"},
    {"`spans.csv`", "The program's spans and events"},
    {"`metrics.csv`", "The program's metrics"},
    {"`pcie.csv`", "The range of each measure of the link to the host"},
    {"`hccs.csv`", "The range of the throughput of the HCCS links"},
    {"`operator_memory_TIME.csv`", "Each block of CANN's allocator from allocation to release"},
    {"`host_mem_usage.csv`", "The vendor's advice on memory: one row"},
    {"`host_disk_usage.csv`", "The vendor's advice on the disk: one row"},
    {"`host_network_usage.csv`", "The vendor's advice on the network: one row"},
    {"HOST_INFO", "The machine: one row"},
    {"PYTORCH_API", "Python frames, the task queue and operators; `type` is an `id` of `ENUM_API_TYPE`"},
    {"NPUPROF_SPAN", "The program's spans and events"},
    {"NPUPROF_METRIC", "The program's metrics"},
    {"COMMUNICATION_SCHEDULE_TASK_INFO", "The kernels that `COMPUTE_TASK_INFO` leaves out: those that run collectives"},
    {"StepTraceTime", "Each step's time by activity, from the kernels and collectives that start in it"},
    {"CommAnalyzerBandwidth", "The traffic of each collective: by transport, then by packet size"},
    {"HostInfo", "The job's hosts"},
};

const char *purpose_text(const char *title, const char *of_its_table)
{
    for (size_t i = 0; i < COUNT_OF(PURPOSES); i++)
        if (text_equal(PURPOSES[i].title, title))
            return PURPOSES[i].purpose;
    return of_its_table;
}

static void add_item(struct buffer *list, const char *item)
{
    buffer_add_text(list, list->length ? ", " : "");
    buffer_add_text(list, item);
}

const char *condition_text(struct memory *memory, struct condition condition)
{
    struct buffer list = {.memory = memory};
    unsigned unnamed = condition.when | condition.unless;
    for (size_t i = 0; i < COUNT_OF(PHRASES); i++) {
        if (unnamed & PHRASES[i].trait)
            add_item(&list, condition.when & PHRASES[i].trait ? PHRASES[i].with : PHRASES[i].without);
        unnamed &= ~PHRASES[i].trait;
    }
    if (unnamed)
        add_item(&list, "some captures");
    return buffer_text(&list);
}

bool shows_column(const struct cell *cell)
{
    return islower((unsigned char)cell->value[0]);
}

const char *constant_text(const struct cell *cell)
{
    const char *value = cell->value;
    bool is_constant = value[0] == '=' || value[0] == '-' || isdigit((unsigned char)value[0]);
    return is_constant ? value + (value[0] == '=') : "";
}

/* Of a difference, that of its first part. */
static const struct column_schema *column_of(const char *table, const struct cell *cell)
{
    return column_at_path(table_named(table, strlen(table)), cell->value, strcspn(cell->value, "-:"));
}

const char *unit_text(const char *table, const struct cell *cell, bool is_in_database)
{
    bool is_text = cell->value[0] == '=' || cell->names || cell->prefix ||
                   (shows_column(cell) && column_of(table, cell)->type == COLUMN_STR);
    if (is_text)
        return is_in_database && cell->format != AS_TEXT ? "string id" : "";
    const char *unit = shows_column(cell) && column_of(table, cell)->unit ? column_of(table, cell)->unit : "";
    switch (cell->format) {
    case AS_TIME:
    case AS_TIME_TAB:
    case AS_US:
    case AS_ROUNDED_US:
        return "µs";
    case AS_KB:
        return text_equal(unit, "bytes") ? "KiB" : "";
    case AS_MB:
        return text_equal(unit, "bytes") ? "MiB" : text_equal(unit, "bytes/s") ? "MiB/s" : "";
    case AS_GIGA:
        return text_equal(unit, "GB/s") ? "bytes/s" : "";
    default:
        return text_equal(unit, "us") ? "µs" : unit;
    }
}

/* "freed.time-allocated.time" is the time from allocated until freed. */
static const char *difference_text(struct memory *memory, const char *value)
{
    const char *second = strchr(value, '-') + 1;
    if (ends_with(second, "start"))
        return "From its start to its end";
    return memory_printf(memory, "From %.*s until %.*s", (int)strcspn(second, "."), second, (int)strcspn(value, ".-"),
                         value);
}

static const char *value_text(struct memory *memory, const char *table, const struct cell *cell)
{
    const char *value = cell->value;
    if (value[0] != '=' && strchr(value, ':'))
        return "The process's id times 2^32, plus the thread's";
    if (shows_column(cell) && strchr(value, '-'))
        return difference_text(memory, value);
    if (shows_column(cell))
        return column_of(table, cell)->doc ? column_of(table, cell)->doc : "";
    return value[0] == '#'   ? "The number of the row, from 0"
           : value[0] == '$' ? "The id of the profiled process"
           : !value[0]       ? "Always empty"
                             : memory_printf(memory, "`%s`", constant_text(cell));
}

static const char *names_text(struct memory *memory, const struct enumerator *names)
{
    struct buffer list = {.memory = memory};
    for (size_t i = 0; names[i].name; i++) {
        if (i == MOST_LISTED_NAMES)
            return "";
        add_item(&list, memory_printf(memory, "`%s`", names[i].name));
    }
    return memory_printf(memory, ". One of %s", buffer_text(&list));
}

const char *meaning_text(struct memory *memory, const char *table, const struct cell *cell,
                         const struct db_view *database)
{
    const char *meaning = cell->note ? cell->note : value_text(memory, table, cell);
    if (cell->names)
        return memory_printf(memory, "%s%s", meaning, names_text(memory, cell->names));
    const struct enumerator *names = shows_column(cell) ? column_of(table, cell)->names : NULL;
    for (const struct db_view *view = database; names && view && view->name; view++)
        if (view->enumeration == names)
            return memory_printf(memory, "%s. An `id` of `%s`", meaning, view->name);
    return meaning;
}
