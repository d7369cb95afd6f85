/* The facts of a text export: from what side files are left, and else from the files themselves. */
#include "analyse/input/vendor_text/open.h"

#include "analyse/base/json.h"
#include "analyse/base/json_stream.h"
#include "analyse/input/vendor_folders.h"
#include "analyse/input/vendor_text/communication.h"
#include "analyse/input/vendor_text/files.h"
#include "analyse/input/vendor_text/names.h"

/* A key and its value are no longer than this. */
#define LONGEST_MEMBER 64
#define SEVERAL (-2)

static void add_device(struct facts *facts, int64_t id)
{
    if (id < 0 || id > UINT16_MAX || facts_device(facts, (uint32_t)id) || facts->device_count == MOST_EXPORTED_DEVICES)
        return;
    size_t place = facts->device_count++;
    for (; place && facts->devices[place - 1].id > id; place--)
        facts->devices[place] = facts->devices[place - 1];
    facts->devices[place] = (struct device_facts){(uint32_t)id, 0, NO_INTEGER, 0, {{.group = ""}, {.group = ""}}};
}

/* info.json.N lies in a device_N folder, beside the folders of the oldest exports. */
static void read_device_info(struct capture *capture, const char *file)
{
    struct facts *facts = &capture->facts;
    uint32_t device = device_in_path(file, NO_ID);
    if (device == NO_ID)
        return;
    add_device(facts, device);
    char *path = memory_printf(capture->memory, "%.*s../info.json.%u", (int)(path_name(file) - file), file, device);
    json_t *info = *facts->host_name ? NULL : capture_read_json(capture, path, true);
    if (info) {
        facts->host_name = memory_printf(capture->memory, "%s", json_text_at(info, "hostname"));
        facts->pid = (uint32_t)json_integer_at(info, "pid", 0);
        facts->rank = facts->rank < 0 ? MAX(MIN(json_integer_at(info, "rank_id", -1), INT32_MAX), -1) : facts->rank;
    }
    json_decref(info);
}

/* torch_npu names the folder <host>_<pid>_<time>_ascend_pt, unless the user named the worker. */
static void read_folder_name(struct capture *capture, const char *name)
{
    const char *end = name + strlen(name);
    if (!ends_with(name, "_ascend_pt") && !ends_with(name, "_ascend_ms"))
        return;
    end -= strlen("_ascend_pt");
    const char *time = memrchr(name, '_', (size_t)(end - name)),
               *pid = time ? memrchr(name, '_', (size_t)(time - name)) : NULL;
    uint64_t number;
    if (!pid || !parse_unsigned(pid + 1, (size_t)(time - pid - 1), &number))
        return;
    capture->facts.pid = (uint32_t)number;
    capture->facts.host_name = memory_printf(capture->memory, "%.*s", (int)(pid - name), name);
}

static void read_side_files(struct capture *capture)
{
    struct facts *facts = &capture->facts;
    char *folder = capture_folder_of(capture->memory, capture->location->files[0]);
    read_folder_name(capture, path_name(folder));
    const char *name = facts->rank < 0 ? "profiler_info.json"
                                       : memory_printf(capture->memory, "profiler_info_%d.json", (int)facts->rank);
    const json_t *info = capture->profiler_info =
        capture_read_json(capture, path_join(capture->memory, folder, name), true);
    facts->level =
        json_text_at(json_object_get(json_object_get(info, "config"), "experimental_config"), "_profiler_level");
    facts->torch_npu_version = json_text_at(info, "torch_npu_version");
    facts->cann_version = json_text_at(info, "cann_version");
    json_t *metadata = capture_read_json(capture, path_join(capture->memory, folder, "profiler_metadata.json"), true);
    json_absorb(facts->metadata, metadata);
    if (facts->rank < 0)
        facts->rank =
            MAX(MIN(json_integer_at(json_object_get(facts->metadata, "distributed_args"), "rank", -1), INT32_MAX), -1);
}

static void note_device(struct sheet *sheet, void *context)
{
    add_device(context, sheet_device(sheet, NO_ID));
}

/* The small tables are asked first. */
static void find_devices_in_tables(struct capture *capture)
{
    static const enum text_kind KINDS[] = {TEXT_STEP_TIMES, TEXT_KERNEL_TOTALS, TEXT_KERNELS,       TEXT_TASKS,
                                           TEXT_ITERATIONS, TEXT_MODULE_MEMORY, TEXT_MEMORY_LEVELS, TEXT_ALLOCATIONS};
    for (size_t i = 0; i < COUNT_OF(KINDS) && !capture->facts.device_count; i++) {
        const struct raw_stream *files = text_files(capture, KINDS[i]);
        for (size_t file = 0; file < files->slice_count; file++) {
            struct sheet *sheet = sheet_open(capture->memory, files->slices[file].path);
            if (sheet_has(sheet, FIELD_DEVICE) || sheet_has(sheet, FIELD_DEVICE_NAME))
                (KINDS[i] < TEXT_ALLOCATIONS ? sheet_read : sheet_sample)(sheet, note_device, &capture->facts);
            sheet_close(sheet);
        }
    }
}

/*
 * What the collectives say of the rank. If it is the same member of all its groups, and they are of one size, they are
 * taken for the whole job.
 */
struct place_in_groups {
    int64_t member, size; /* -1 until one is seen, or SEVERAL */
};

static void agree(int64_t *known, int64_t value)
{
    if (value >= 0 && value <= INT32_MAX)
        *known = *known == -1 || *known == value ? value : SEVERAL;
}

struct trace_survey {
    struct facts *facts;
    struct place_in_groups place;
    bool has_device;
};

/* The number that follows a key and its colon, or -1. */
static int64_t number_behind(const char *at, const char *end)
{
    while (at < end && (is_blank(*at) || *at == ':' || *at == '"'))
        at++;
    const char *first = at;
    while (at < end && is_digit(*at))
        at++;
    uint64_t number;
    return parse_unsigned(first, (size_t)(at - first), &number) && number <= INT32_MAX ? (int64_t)number : -1;
}

static void survey_text(struct trace_survey *survey, struct text_span text, const char *limit)
{
    for (const char *at = text.at; (at = span_find((struct text_span){at, text.end}, "\"NPU")) && at < limit; at++) {
        struct text_span before = {at - MIN(at - text.at, LONGEST_MEMBER / 4), at};
        if (!span_find(before, "\"labels\""))
            continue;
        survey->has_device = true;
        add_device(survey->facts, at + strlen("\"NPU") < text.end && at[strlen("\"NPU")] == ' '
                                      ? number_behind(at + strlen("\"NPU"), text.end)
                                      : -1);
    }
    if (survey->facts->rank >= 0 || survey->place.member == SEVERAL || survey->place.size == SEVERAL)
        return;
    for (const char *at = text.at; (at = span_find((struct text_span){at, text.end}, "\"src rank\"")) && at < limit;
         at++)
        agree(&survey->place.member, number_behind(at + strlen("\"src rank\""), text.end));
    for (const char *at = text.at; (at = span_find((struct text_span){at, text.end}, "\"rank_size\"")) && at < limit;
         at++)
        agree(&survey->place.size, number_behind(at + strlen("\"rank_size\""), text.end));
}

/* Searches the bytes, which takes a fraction of the time that their events do. Neighbouring windows overlap. */
static void survey_trace(struct memory *memory, const char *path, struct trace_survey *survey)
{
    struct text_stream text = text_stream_open(memory, open_regular(path, &(struct error){{0}}));
    for (bool has_more = true; has_more;) {
        has_more = text_stream_more(&text);
        struct text_span window = json_unread(&text);
        size_t length = span_length(window);
        survey_text(survey, window, window.end - (has_more ? MIN(length, LONGEST_MEMBER) : 0));
        json_move_to(&text, window.end - MIN(length, 2 * LONGEST_MEMBER));
    }
    text_stream_close(&text);
}

/* Each key of an entry is a link from this rank, such as 3-5. */
static void note_links(const struct communication_entry *entry, void *context)
{
    struct trace_survey *survey = context;
    for (struct text_span inside = json_inside(entry->value), key, value; json_next_member(&inside, &key, &value);)
        agree(&survey->place.member, number_behind(key.at, key.end));
    agree(&survey->place.size, (int64_t)(hash_bytes(entry->hash.at, span_length(entry->hash)) & INT32_MAX));
}

/* Returns whether a trace shows a device. */
static bool find_rank_and_devices(struct capture *capture)
{
    struct facts *facts = &capture->facts;
    struct trace_survey survey = {facts, {-1, -1}, false};
    const struct raw_stream *traces = text_files(capture, TEXT_TRACE), *links = text_files(capture, TEXT_LINKS);
    find_devices_in_tables(capture);
    for (size_t i = 0; facts->rank < 0 && i < links->slice_count; i++)
        read_communication(capture->memory, links->slices[i].path, note_links, &survey);
    if (facts->rank < 0 && survey.place.member >= 0 && survey.place.size != SEVERAL)
        facts->rank = survey.place.member;
    survey.place = (struct place_in_groups){survey.place.member == SEVERAL ? SEVERAL : -1, -1};
    bool is_wanted = !facts->device_count || (facts->rank < 0 && survey.place.member != SEVERAL);
    for (size_t i = 0; is_wanted && i < traces->slice_count; i++)
        survey_trace(capture->memory, traces->slices[i].path, &survey);
    if (facts->rank < 0 && survey.place.member >= 0 && survey.place.size != SEVERAL)
        facts->rank = survey.place.member;
    return survey.has_device;
}

static void note_details(struct sheet *sheet, void *context)
{
    *(bool *)context |= !sheet_has(sheet, FIELD_TYPE) || span_length(sheet_text(sheet, FIELD_CORE)) > 0;
}

/* At level 0 no kernel has a type or a core. */
static bool lacks_details(const struct capture *capture)
{
    const struct raw_stream *files = text_files(capture, TEXT_KERNELS);
    bool has_details = !files->slice_count;
    if (files->slice_count) {
        struct sheet *sheet = sheet_open(capture->memory, files->slices->path);
        sheet_sample(sheet, note_details, &has_details);
        sheet_close(sheet);
    }
    return !has_details;
}

bool open_text_export(struct capture *capture, struct error *error)
{
    const struct capture_location *location = capture->location;
    struct facts *facts = &capture->facts;
    enum text_kind best = TEXT_UNKNOWN;
    bool has_table = false, has_rows = false;
    facts->devices = ALLOCATE(capture->memory, struct device_facts, MOST_EXPORTED_DEVICES);
    for (size_t i = 0; i < location->file_count; i++) {
        struct text_identity identity = identify_text(capture->memory, location->files[i]);
        enum text_kind kind = identity.kind;
        has_rows |= !identity.is_empty;
        best = MIN(best, kind);
        has_table |= kind > TEXT_TRACE && kind <= TEXT_CLUSTER_STEPS;
        problems_raise(capture->problem_log, PROBLEM_unreadable_file, kind == TEXT_UNKNOWN, location->files[i]);
        if (kind < TEXT_HOST_TOTALS)
            capture_add_slice(capture, stream_of_kind(kind), NULL, false, location->files[i], i);
        read_device_info(capture, location->files[i]);
    }
    if (!has_rows)
        return error_set(error, "%s has a header, but no rows", location->files[0]);
    if (best > TEXT_CLUSTER_STEPS)
        return error_set(error,
                         "%s holds only %s, which shows neither kernels nor steps; add kernel_details.csv or "
                         "trace_view.json, or msprof's op_summary or msprof_*.json, from the same folder",
                         location->files[0],
                         best == TEXT_LINKS ? "the traffic between ranks"
                                            : "the host's time for each operator or call");
    if (best != TEXT_CLUSTER_STEPS)
        read_side_files(capture);
    if ((find_rank_and_devices(capture) || has_table) && !facts->device_count)
        add_device(facts, 0);
    facts->traits |= TRAIT_VENDOR_TEXT | (facts->device_count ? TRAIT_DEVICE : 0);
    if (text_equal(facts->level, "Level0") || (!*facts->level && lacks_details(capture))) {
        facts->traits |= TRAIT_CANN_LEVEL0;
        facts->level = "Level0";
    }
    return true;
}
