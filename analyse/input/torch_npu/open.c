#include "analyse/input/torch_npu/open.h"

#include "analyse/base/json.h"
#include "analyse/input/cann/open.h"
#include "analyse/input/vendor_folders.h"
#include "analyse/model/table.h"

static void read_profiler_info(struct capture *capture, const struct listing *listing, bool may_lack_profiler)
{
    const char *name = "profiler_info.json";
    int64_t rank;
    for (size_t i = listing->count; i--;)
        if (is_info_name(listing->names[i], &rank))
            name = listing->names[i];
    bool is_optional = !(capture->facts.traits & TRAIT_FRAMEWORK) &&
                       (!ends_with(capture->location->path, "_ascend_pt") || may_lack_profiler);
    capture->profiler_info =
        capture_read_json(capture, path_join(capture->memory, capture->location->path, name), is_optional);
}

static bool lists_activity(const json_t *info, const char *name)
{
    const json_t *list =
        json_object_get(json_object_get(json_object_get(info, "config"), "common_config"), "activities");
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_is_string(json_array_get(list, i)) && text_equal(json_string_value(json_array_get(list, i)), name))
            return true;
    return false;
}

static void check_activities(struct capture *capture)
{
    if (!capture->host.path && lists_activity(capture->profiler_info, "ProfilerActivity.NPU"))
        problems_raise(capture->problem_log, PROBLEM_missing_device_data, 1, NULL);
    if (!(capture->facts.traits & TRAIT_FRAMEWORK) && lists_activity(capture->profiler_info, "ProfilerActivity.CPU"))
        problems_raise(capture->problem_log, PROBLEM_missing_framework, 1, NULL);
}

static bool was_recorded(const struct capture *capture, const char *option)
{
    return json_is_true(
        json_object_get(json_object_get(json_object_get(capture->profiler_info, "config"), "common_config"), option));
}

static bool has_file_of(const struct capture *capture, const char *kind, bool may_be_empty)
{
    for (size_t i = 0; i < capture->stream_count; i++)
        if (starts_with(capture->streams[i].kind, kind) && (may_be_empty || capture->streams[i].slices->size))
            return true;
    return false;
}

static char *framework_path(const struct capture *capture, const char *kind)
{
    return memory_printf(capture->memory, "%s/FRAMEWORK/%s", capture->location->path, kind);
}

/* What has its name and is no file has been counted as unreadable. */
static bool lacks_file(const struct capture *capture, const char *kind, bool may_be_empty)
{
    struct stat status;
    const char *path = framework_path(capture, kind);
    return !has_file_of(capture, kind, may_be_empty) && (lstat(path, &status) != 0 || is_file(path));
}

static void require_file(struct capture *capture, const char *kind, bool may_be_empty)
{
    problems_raise(capture->problem_log, PROBLEM_missing_framework_file, lacks_file(capture, kind, may_be_empty),
                   framework_path(capture, kind));
}

/* These files have no .done beside them, so only the settings and each other tell that one is lost. */
static void check_framework_files(struct capture *capture)
{
    if (!(capture->facts.traits & TRAIT_FRAMEWORK))
        return;
    bool has_cpu = lists_activity(capture->profiler_info, "ProfilerActivity.CPU");
    bool has_launches = has_file_of(capture, "torch.op_mark", false);
    capture->facts.lacks_queue_file = lacks_file(capture, "torch.op_mark", false);
    /* The releases that record their version all have the tracer. */
    bool is_traced = has_cpu && *capture->facts.torch_npu_version && was_recorded(capture, "with_stack") &&
                     !has_file_of(capture, "torch.python_func_call", true);
    if (capture->profiler_info ? has_cpu : has_launches)
        require_file(capture, "torch.op_range", false);
    if (has_cpu && has_launches && was_recorded(capture, "profile_memory"))
        require_file(capture, "torch.memory_usage", true);
    if (is_traced || has_file_of(capture, "torch.python_tracer_hash", false))
        require_file(capture, "torch.python_tracer_func", true);
    if (has_file_of(capture, "torch.python_tracer_func", false))
        require_file(capture, "torch.python_tracer_hash", true);
}

/* Processes on hosts of one name can get the same folder. Their FRAMEWORK files are then appended to each other. */
static bool holds_several_ranks(struct capture *capture, const struct listing *listing)
{
    size_t count = 0;
    int64_t rank;
    for (size_t i = 0; i < listing->count; i++)
        count += is_info_name(listing->names[i], &rank) && rank >= 0;
    for (size_t i = 0; count > 1 && i < listing->count; i++)
        if (is_info_name(listing->names[i], &rank) && rank >= 0)
            problems_raise(capture->problem_log, PROBLEM_mixed_ranks, 1, listing->names[i]);
    return count > 1;
}

static void describe_run(struct capture *capture, bool is_mindspore)
{
    struct facts *facts = &capture->facts;
    const json_t *info = capture->profiler_info;
    const char *level = level_in(info);
    /* torch_npu leaves out its default, which is Level0. */
    if (*level ? text_equal(level, "Level0") : (info && !is_mindspore) || (facts->traits & TRAIT_CANN_LEVEL0))
        facts->traits |= TRAIT_TORCH_LEVEL0;
    if (text_equal(level, "Level_none"))
        facts->traits |= TRAIT_LEVEL_NONE;
    facts->level = *level ? level : facts->level;
    facts->rank = MAX(
        json_integer_at(is_mindspore ? json_object_get(info, "ms_profiler_info") : info, "rank_id", facts->rank), -1);
    facts->torch_npu_version = json_text_at(info, "torch_npu_version");
    if (!*facts->cann_version)
        facts->cann_version = json_text_at(info, "cann_version");

    json_t *metadata =
        capture_read_json(capture, path_join(capture->memory, capture->location->path, "profiler_metadata.json"), true);
    json_absorb(facts->metadata, metadata);
}

static void set_clock(struct capture *capture)
{
    const json_t *start = json_object_get(capture->profiler_info, "start_info");
    const json_t *end = json_object_get(capture->profiler_info, "end_info");
    int64_t offset = capture->host.wall_offset;
    if (!offset)
        offset = clamp_time(json_integer_at(end, "collectionTimeEnd", 0)) -
                 clamp_time(json_integer_at(end, "MonotonicTimeEnd", 0));
    if (!capture->profiler_info && capture->prof_path)
        /* The job was killed. Both sides read the same counter where there is one. */
        capture->framework_clock = capture->host.host_clock;
    else if (!json_is_true(json_object_get(start, "syscnt_enable")))
        capture->framework_clock = clock_anchored(0, offset, 0);
    else if (capture->host.torch_clock.anchor_stamp)
        capture->framework_clock = capture->host.torch_clock;
    else
        capture->framework_clock =
            clock_anchored((uint64_t)json_integer_at(start, "start_cnt", 0),
                           MIN(clamp_time(json_integer_at(start, "start_monotonic", 0)), LATEST_TIME / 4) + offset,
                           json_real_at(start, "freq", 100));
    json_object_set_new(capture->facts.clocks, "framework",
                        json_pack("{sI}", "anchor_ns", (json_int_t)capture->framework_clock.anchor_time));
}

/* Comes after open_cann, whose anchors it prefers. */
static bool open_framework(struct capture *capture, const struct listing *listing, bool may_lack_profiler,
                           struct error *error)
{
    struct memory *memory = capture->memory;
    char *folder = path_join(memory, capture->location->path, "FRAMEWORK");
    bool is_mixed = holds_several_ranks(capture, listing);
    bool is_mindspore = ends_with(capture->location->path, "_ascend_ms");
    if (!is_mixed && is_folder(folder)) {
        struct listing files;
        if (!list_folder(memory, folder, &files, error))
            return false;
        for (size_t i = 0; i < files.count; i++)
            is_mindspore |= starts_with(files.names[i], "mindspore.");
        capture->facts.traits |= is_mindspore ? 0 : TRAIT_FRAMEWORK;
        problems_raise(capture->problem_log, PROBLEM_unread_mindspore, is_mindspore && files.count, folder);
        for (size_t i = 0; !is_mindspore && i < files.count; i++)
            if (files.names[i][0] != '.')
                capture_add_slice(capture, files.names[i], NULL, false, path_join(memory, folder, files.names[i]), 0);
        listing_free(memory, &files);
    }
    read_profiler_info(capture, listing, may_lack_profiler);
    describe_run(capture, is_mindspore || json_object_get(capture->profiler_info, "profiler_parameters"));
    if (is_mixed) {
        capture->facts.rank = -1;
    } else {
        check_activities(capture);
        check_framework_files(capture);
    }
    set_clock(capture);
    return true;
}

/* The first that has raw data is read, or else the first. */
static void choose_prof_folder(struct capture *capture, const struct listing *listing)
{
    bool has_data = false;
    for (size_t i = 0; i < listing->count; i++) {
        if (!is_prof_folder(capture->memory, capture->location->path, listing->names[i]))
            continue;
        const char *path = path_join(capture->memory, capture->location->path, listing->names[i]);
        struct cann_data data = cann_data_in(capture->memory, path);
        bool is_filled = data.on_host || data.filled_devices;
        if (has_data)
            problems_raise(capture->problem_log, PROBLEM_unread_prof_folder, is_filled, path);
        else if (is_filled || !capture->prof_path)
            capture->prof_path = path;
        has_data |= is_filled;
    }
}

bool open_vendor_parts(struct capture *capture, const struct listing *listing, bool may_lack_profiler,
                       struct error *error)
{
    choose_prof_folder(capture, listing);
    return (!capture->prof_path || open_cann(capture, error)) &&
           open_framework(capture, listing, may_lack_profiler, error);
}

bool open_torch_npu(struct capture *capture, struct error *error)
{
    struct listing listing;
    if (!list_searchable_folder(capture->memory, capture->location->path, &listing, error))
        return false;
    bool opened = open_vendor_parts(capture, &listing, false, error);
    listing_free(capture->memory, &listing);
    capture_finish_raw(capture);
    return opened;
}

bool is_framework_capture_name(const char *name)
{
    return ends_with(name, "_ascend_pt") || ends_with(name, "_ascend_ms");
}

static bool has_folder(const struct folder_survey *folder, const char *name)
{
    char *child = path_join(folder->memory, folder->path, name);
    bool found = is_folder(child);
    memory_free(folder->memory, child);
    return found;
}

void recognise_torch_npu(struct folder_survey *folder)
{
    bool has_framework = false, has_prof = false, has_info = false;
    int64_t rank = -1;
    for (size_t i = 0; i < folder->listing.count; i++) {
        const char *name = folder->listing.names[i];
        has_framework |= text_equal(name, "FRAMEWORK") && has_folder(folder, name);
        has_info = has_info || is_info_name(name, &rank);
    }
    for (size_t i = 0; (has_info || is_framework_capture_name(folder->path)) && i < folder->listing.count; i++)
        has_prof = has_prof || is_prof_folder(folder->memory, folder->path, folder->listing.names[i]);
    if (!has_framework && !has_prof)
        return;
    folder->is_taken_whole = true;
    bool has_operators = is_filled(folder->memory, folder->path, "FRAMEWORK");
    claim_raw_folder(folder, has_operators ? CONFIDENCE_RAW : confidence_in_cann(folder->memory, folder->path), rank);
}
