#include "analyse/input/vendor_text/names.h"

#include "analyse/input/vendor_folders.h"

#include <ctype.h>
#include <stdlib.h>
#include <time.h>

#define DIGITS "0123456789"
#define STAMP_DIGITS 14
#define ITERATION_NUMBERS 3 /* the device, the model and the iteration */

/* A stem comes before those that it holds. */
static const char *const STEMS[] = {
    "cluster_step_trace_time", "step_trace_time", "step_trace",    "trace_view",     "msprof_tx",
    "kernel_details",          "op_summary",      "op_statistic",  "task_time",      "communication_matrix",
    "communication",           "operator_memory", "memory_record", "npu_module_mem", "npu_mem",
    "operator_details",        "api_statistic",   "msprof",        "hccl",           "runtime_api",
    "ai_stack_time",           "thread_group",    "ge_op_execute"};

bool is_partial_trace(const char *stem)
{
    return stem && !text_equal(stem, "trace_view") && !text_equal(stem, "msprof");
}

static void cut_out(char *at, size_t length)
{
    memmove(at, at + length, strlen(at + length) + 1);
}

static int64_t take_stamp(char *text)
{
    for (char *at = text; *at; at += MAX(strspn(at, DIGITS), 1)) {
        struct tm date = {0};
        if (strspn(at, DIGITS) != STAMP_DIGITS || !strptime(at, "%Y%m%d%H%M%S", &date))
            continue;
        cut_out(at, STAMP_DIGITS);
        return timegm(&date);
    }
    return 0;
}

/* Takes what follows the stem. */
static const char *take_part(struct memory *memory, char *rest)
{
    char *slice = strstr(rest, "_slice_"), *model = NULL, *end = rest;
    size_t length = slice ? strlen("_slice_") + strspn(slice + strlen("_slice_"), DIGITS) : 0, numbers = 0;
    const char *part = memory_printf(memory, "%.*s", (int)length, slice ? slice : "");
    if (slice)
        cut_out(slice, length);
    for (; *end == '_' && is_digit(end[1]); end += 1 + strspn(end + 1, DIGITS))
        model = ++numbers == 2 ? end : model;
    if (numbers != ITERATION_NUMBERS)
        return part;
    part = memory_printf(memory, "%s%.*s", part, (int)(end - model), model);
    cut_out(model, (size_t)(end - model));
    return part;
}

struct export_name parse_export_name(struct memory *memory, const char *name)
{
    char *text = memory_printf(memory, "%s", name), *label = text, *dot;
    if (ends_with(text, ".gz"))
        text[strlen(text) - strlen(".gz")] = '\0';
    if ((dot = strrchr(text, '.')))
        *dot = '\0';
    struct export_name parsed = {NULL, text, "", take_stamp(text)};
    for (size_t i = 0; i < COUNT_OF(STEMS) && !parsed.stem; i++) {
        char *stem = strcasestr(text, STEMS[i]);
        if (!stem)
            continue;
        parsed.stem = STEMS[i];
        cut_out(stem, strlen(STEMS[i]));
        parsed.part = take_part(memory, stem);
    }
    for (const char *at = text; *at; at++)
        if (!strchr("_-. ", *at))
            *label++ = *at;
    *label = '\0';
    return parsed;
}

bool is_export_folder_name(const char *name)
{
    return text_equal(name, VENDOR_OUTPUT_FOLDER) || text_equal(name, BARE_OUTPUT_FOLDER) ||
           text_equal(name, "analyze") || text_equal(name, "summary") || text_equal(name, "timeline") ||
           is_device_name(name, &(uint32_t){0});
}

static void go_up(char *path)
{
    char *slash = strrchr(path, '/');
    if (slash)
        slash[slash == path] = '\0';
}

static bool find_info_rank(struct memory *memory, const char *folder, int64_t *rank)
{
    struct listing listing = {0};
    size_t found = 0;
    list_folder(memory, folder, &listing, &(struct error){{0}});
    for (size_t i = 0; i < listing.count; i++)
        found += is_info_name(listing.names[i], rank);
    listing_free(memory, &listing);
    *rank = found == 1 ? *rank : -1;
    return found;
}

char *capture_folder_of(struct memory *memory, const char *file)
{
    char *given = memory_printf(memory, "%.*s.", (int)(path_name(file) - file), file), resolved[PATH_MAX];
    char *folder = memory_printf(memory, "%s", realpath(given, resolved) ? resolved : given);
    memory_free(memory, given);
    while (is_export_folder_name(path_name(folder)) && strchr(folder, '/'))
        go_up(folder);
    if (!is_prof_name(path_name(folder)))
        return folder;
    char *around = memory_printf(memory, "%s", folder);
    go_up(around);
    bool is_within = find_info_rank(memory, around, &(int64_t){0}) || ends_with(around, "_ascend_pt") ||
                     ends_with(around, "_ascend_ms");
    memory_free(memory, is_within ? folder : around);
    return is_within ? around : folder;
}

/* Of rank3 and test_rank_3, but not of lora_rank8x or frank1. */
static int64_t rank_in(const char *name)
{
    for (const char *at = name; (at = strcasestr(at, "rank")); at++) {
        const char *number = at + strlen("rank") + (at[strlen("rank")] == '_' || at[strlen("rank")] == '-');
        size_t digits = strspn(number, DIGITS);
        uint64_t rank;
        if ((at == name || !isalpha((uint8_t)at[-1])) && !isalpha((uint8_t)number[digits]) &&
            parse_unsigned(number, digits, &rank) && rank <= UINT16_MAX)
            return (int64_t)rank;
    }
    return -1;
}

int64_t rank_by_names(struct memory *memory, const char *file)
{
    char *folder = capture_folder_of(memory, file);
    int64_t rank = rank_in(path_name(file));
    if (rank < 0 && !find_info_rank(memory, folder, &rank))
        rank = rank_in(path_name(folder));
    memory_free(memory, folder);
    return rank;
}
