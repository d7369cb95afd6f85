#include "analyse/input/vendor_folders.h"

#include "analyse/base/json.h"
#include "analyse/capture/database.h"

bool is_prof_name(const char *name)
{
    if (!starts_with(name, "PROF_"))
        return false;
    size_t digits = strspn(name + strlen("PROF_"), "0123456789");
    return digits && name[strlen("PROF_") + digits] == '_';
}

bool is_prof_folder(struct memory *memory, const char *parent, const char *name)
{
    char *path = memory_printf(memory, is_prof_name(name) ? "%s/%s" : "%s/%s/host/sample.json", parent, name);
    bool found = is_prof_name(name) ? is_folder(path) : is_file(path);
    memory_free(memory, path);
    return found;
}

bool is_device_name(const char *name, uint32_t *id)
{
    uint64_t number;
    size_t prefix = strlen("device_");
    if (!starts_with(name, "device_") || !parse_unsigned(name + prefix, strlen(name + prefix), &number) ||
        number > 0xFFF)
        return false;
    *id = (uint32_t)number;
    return true;
}

bool is_info_name(const char *name, int64_t *rank)
{
    if (!starts_with(name, "profiler_info") || !ends_with(name, ".json"))
        return false;
    const char *middle = name + strlen("profiler_info");
    size_t length = strlen(middle) - strlen(".json");
    uint64_t number = 0;
    if (length && (*middle != '_' || !parse_unsigned(middle + 1, length - 1, &number) || number > INT32_MAX))
        return false;
    *rank = length ? (int64_t)number : -1;
    return true;
}

const char *level_in(const json_t *profiler_info)
{
    const char *level = json_text_at(json_object_get(profiler_info, "profiler_parameters"), "profiler_level");
    if (*level)
        return text_equal(level, "LevelNone") ? "Level_none" : level;
    return json_text_at(json_object_get(json_object_get(profiler_info, "config"), "experimental_config"),
                        "_profiler_level");
}

bool is_filled(struct memory *memory, const char *folder, const char *name)
{
    char *path = path_join(memory, folder, name);
    struct listing listing = {0};
    struct error error;
    bool has_entries = is_folder(path) && !list_folder(memory, path, &listing, &error);
    for (size_t i = 0; i < listing.count; i++)
        has_entries |= listing.names[i][0] != '.';
    listing_free(memory, &listing);
    memory_free(memory, path);
    return has_entries;
}

static void add_cann_data(struct memory *memory, const char *path, bool is_outermost, struct cann_data *data)
{
    struct listing listing;
    struct error error;
    data->on_host |= !list_folder(memory, path, &listing, &error) && is_folder(path);
    for (size_t i = 0; i < listing.count; i++) {
        const char *name = listing.names[i];
        char *child = path_join(memory, path, name);
        if (text_equal(name, "host"))
            data->on_host |= is_filled(memory, child, "data");
        else if (is_device_name(name, &(uint32_t){0}))
            ++*(is_filled(memory, child, "data") ? &data->filled_devices : &data->empty_devices);
        else if (is_outermost && is_prof_folder(memory, path, name))
            add_cann_data(memory, child, false, data);
        memory_free(memory, child);
    }
    listing_free(memory, &listing);
}

struct cann_data cann_data_in(struct memory *memory, const char *path)
{
    struct cann_data data = {0};
    add_cann_data(memory, path, true, &data);
    return data;
}

struct shown {
    bool operators, calls, tasks;
    bool by_others; /* some of it is in files that no manifest lists */
};

static bool has_entry_with(const json_t *list, const char *key, const char *value)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (text_equal(json_text_at(json_array_get(list, i), key), value))
            return true;
    return false;
}

static struct shown shown_by_manifest(const json_t *manifest)
{
    const json_t *summary = json_object_get(manifest, "summary"), *inputs = json_object_get(summary, "inputs");
    bool has_tasks = has_entry_with(inputs, "kind", "stars_soc.data") || has_entry_with(inputs, "kind", "hwts.data");
    return (struct shown){
        has_entry_with(inputs, "kind", "torch.op_range"), has_entry_with(inputs, "kind", "api_event.data"),
        has_tasks && !has_entry_with(json_object_get(summary, "problems"), "code", "missing_device_data"), false};
}

bool results_were_made_of(struct memory *memory, const char *capture, const char *kind)
{
    char *path = path_join(memory, capture, VENDOR_OUTPUT_FOLDER "/" MANIFEST_FILE);
    json_t *manifest = read_json_file(memory, path, &(struct error){{0}});
    bool is_listed = has_entry_with(json_object_get(json_object_get(manifest, "summary"), "inputs"), "kind", kind);
    json_decref(manifest);
    memory_free(memory, path);
    return is_listed;
}

static void add_file(struct memory *memory, const char *folder, const char *name, struct shown *shown)
{
    char *path = path_join(memory, folder, name);
    bool is_database = ends_with(name, ".db") && is_file(path);
    bool operators = text_equal(name, "operator_details.csv") || (is_database && db_has_rows(path, "PYTORCH_API"));
    bool tasks = text_equal(name, "kernel_details.csv") || starts_with(name, "op_summary") ||
                 (is_database && db_has_rows(path, "TASK"));
    shown->operators |= operators;
    shown->calls |= tasks;
    shown->tasks |= tasks;
    shown->by_others |= operators || tasks || text_equal(name, "trace_view.json");
    memory_free(memory, path);
}

/* Older releases of msprof write into each device's folder. */
static bool has_device_exports(struct memory *memory, const char *prof_folder)
{
    struct listing listing;
    struct error error;
    bool has_exports = false;
    list_folder(memory, prof_folder, &listing, &error);
    for (size_t i = 0; i < listing.count; i++) {
        const char *device = path_join(memory, prof_folder, listing.names[i]);
        has_exports |= is_device_name(listing.names[i], &(uint32_t){0}) && !is_filled(memory, device, "data") &&
                       (is_filled(memory, device, "timeline") || is_filled(memory, device, "summary"));
    }
    return has_exports;
}

static struct shown shown_by_results(struct memory *memory, const struct capture_location *location)
{
    const char *folder =
        path_join(memory, location->path, has_msprof_layout(location) ? BARE_OUTPUT_FOLDER : VENDOR_OUTPUT_FOLDER);
    struct error error;
    struct listing listing;
    json_t *manifest = read_json_file(memory, path_join(memory, folder, MANIFEST_FILE), &error);
    struct shown shown = shown_by_manifest(manifest);
    list_folder(memory, folder, &listing, &error);
    for (size_t i = 0; i < listing.count; i++) {
        const char *name = listing.names[i];
        if (!json_object_get(json_object_get(manifest, "files"),
                             has_msprof_layout(location) ? path_join(memory, BARE_OUTPUT_FOLDER, name) : name))
            add_file(memory, folder, name, &shown);
    }
    shown.tasks |= has_msprof_layout(location) && has_device_exports(memory, location->path);
    json_decref(manifest);
    return shown;
}

static bool results_hold_more(struct memory *memory, const struct capture_location *location)
{
    struct memory *scrap = memory_create_like(memory);
    struct cann_data data = cann_data_in(scrap, location->path);
    bool has_operators =
        has_msprof_layout(location) || file_size(path_join(scrap, location->path, "FRAMEWORK/torch.op_range"));
    bool has_tasks = data.filled_devices && !data.empty_devices, holds_more = false;
    if (!has_operators || !data.on_host || !has_tasks) {
        bool is_mindspore = ends_with(location->path, "_ascend_ms") ||
                            is_file(path_join(scrap, location->path, "FRAMEWORK/mindspore.op_range"));
        struct shown shown = shown_by_results(scrap, location);
        holds_more = (shown.operators && !has_operators) || (shown.calls && !data.on_host) ||
                     (shown.tasks && !has_tasks) || (shown.by_others && is_mindspore);
    }
    memory_destroy(scrap);
    return holds_more;
}

void claim_raw_folder(struct folder_survey *folder, enum confidence confidence, int64_t rank)
{
    struct capture_location location = survey_location(folder);
    location.format = folder->asked;
    location.rank = rank;
    location.own_outputs = results_hold_more(folder->memory, &location) ? OWN_OUTPUT_FOLDER : NULL;
    survey_claim(folder, confidence, location);
}

enum confidence confidence_in_cann(struct memory *memory, const char *path)
{
    struct cann_data data = cann_data_in(memory, path);
    return data.on_host || data.filled_devices ? CONFIDENCE_DEVICE_RAW : CONFIDENCE_SHELL;
}
