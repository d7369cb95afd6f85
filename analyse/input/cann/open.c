#include "analyse/input/cann/open.h"

#include "analyse/base/json.h"
#include "analyse/capture/chips.h"
#include "analyse/input/cann/anchors.h"
#include "analyse/input/vendor_folders.h"
#include "analyse/model/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define FIRST_DRIVER_WITH_FLIPS 467473

static int64_t microseconds_at(const json_t *document, const char *key)
{
    int64_t value = json_integer_at(document, key, -1);
    return value < 0 || value > LATEST_TIME / 1000 ? NO_INTEGER : value * 1000;
}

static void read_session(struct capture *capture, struct cann_folder *folder)
{
    json_t *start = capture_read_json(capture, side_path(capture, folder, "start_info"), false);
    json_t *end = capture_read_json(capture, side_path(capture, folder, "end_info"), false);
    folder->start = microseconds_at(start, "collectionTimeBegin");
    folder->end = microseconds_at(end, "collectionTimeEnd");
    if (folder->start != NO_INTEGER) {
        folder->wall_offset = folder->start - clamp_time(json_integer_at(start, "clockMonotonicRaw", 0));
    } else if (folder->end != NO_INTEGER) {
        folder->start = MAX(capture->host.start, 0);
        folder->wall_offset = folder->end - clamp_time(json_integer_at(end, "clockMonotonicRaw", 0));
    } else {
        folder->start = capture->host.start == NO_INTEGER ? 0 : capture->host.start;
        folder->wall_offset = capture->host.wall_offset;
    }
    json_decref(start);
    json_decref(end);
}

static const json_t *first_of(const json_t *object, const char *key)
{
    return json_array_get(json_object_get(object, key), 0);
}

/* Takes [un]aging.<kind>.slice_<n> on the host and <kind>.<device>.slice_<n> on a device. */
static void add_raw_file(struct capture *capture, const struct cann_folder *folder, const char *path)
{
    char *kind = memory_printf(capture->memory, "%s", path_name(path));
    char *slice = strstr(kind, ".slice_");
    uint64_t number = 0, device;
    if (slice && parse_unsigned(slice + strlen(".slice_"), strlen(slice + strlen(".slice_")), &number))
        *slice = '\0';
    char *last = strrchr(kind, '.');
    if (last && parse_unsigned(last + 1, strlen(last + 1), &device))
        *last = '\0';
    bool is_unaging = starts_with(kind, "unaging.");
    size_t prefix = is_unaging || starts_with(kind, "aging.") ? strcspn(kind, ".") + 1 : 0;
    capture_add_closed_slice(capture, kind + prefix, folder, is_unaging, path, number);
    memory_free(capture->memory, kind);
}

static void list_raw_files(struct capture *capture, struct cann_folder *folder)
{
    char *data = path_join(capture->memory, folder->path, "data");
    struct listing listing = {0};
    struct error error;
    if (is_folder(data) && !list_folder(capture->memory, data, &listing, &error))
        problems_raise(capture->problem_log, PROBLEM_unreadable_file, 1, data);
    uint64_t bytes_before = capture->raw_bytes;
    for (size_t i = 0; i < listing.count; i++) {
        const char *name = listing.names[i];
        if (name[0] == '.' || ends_with(name, ".complete"))
            continue;
        char *path = path_join(capture->memory, data, name);
        if (!ends_with(name, ".done")) {
            add_raw_file(capture, folder, path);
            continue;
        }
        struct stat status;
        path[strlen(path) - strlen(".done")] = '\0';
        if (lstat(path, &status) != 0)
            add_raw_file(capture, folder, path);
    }
    folder->has_data = capture->raw_bytes > bytes_before;
    if (folder->is_device && !folder->has_data)
        problems_raise(capture->problem_log, PROBLEM_missing_device_data, 1, folder->path);
    listing_free(capture->memory, &listing);
}

static void open_folder(struct capture *capture, struct cann_folder *folder)
{
    folder->info = capture_read_json(capture, side_path(capture, folder, "info.json"), false);
    folder->sample = capture_read_json(capture, path_join(capture->memory, folder->path, "sample.json"), false);
    read_session(capture, folder);
    list_raw_files(capture, folder);
}

struct event_list parse_events(const char *text)
{
    struct event_list list = {0};
    while (list.count < COUNT_OF(list.ids)) {
        char *end;
        unsigned long id = strtoul(text, &end, 16);
        if (end == text)
            break;
        list.ids[list.count++] = (uint32_t)id;
        text = end + strspn(end, ", ");
    }
    return list;
}

static struct device_facts describe_device(const struct cann_folder *folder)
{
    static const struct {
        const char *group, *events, *mode, *cores, *mhz;
    } KEYS[SIDE_COUNT] = {
        {"ai_core_metrics", "ai_core_profiling_events", "ai_core_profiling_mode", "ai_core_num", "aic_frequency"},
        {"aiv_metrics", "aiv_profiling_events", "aiv_profiling_mode", "aiv_num", "aiv_frequency"}};
    struct device_facts device = {.id = folder->device,
                                  .start = folder->start,
                                  .end = folder->end,
                                  .clock_start = folder->device_clock.anchor_time};
    const json_t *hardware = first_of(folder->info, "DeviceInfo");
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        bool is_sampled = text_equal(json_text_at(folder->sample, KEYS[side].mode), "sample-based");
        device.pmu[side] = (struct pmu_settings){is_sampled ? "" : json_text_at(folder->sample, KEYS[side].group),
                                                 parse_events(json_text_at(folder->sample, KEYS[side].events)),
                                                 (unsigned)json_integer_at(hardware, KEYS[side].cores, 0),
                                                 json_real_at(hardware, KEYS[side].mhz, 0)};
    }
    return device;
}

static int compare_devices(const void *a, const void *b)
{
    return (int)((const struct cann_folder *)a)->device - (int)((const struct cann_folder *)b)->device;
}

static bool list_devices(struct capture *capture, struct error *error)
{
    struct listing listing;
    if (!list_folder(capture->memory, capture->prof_path, &listing, error))
        return false;
    capture->devices = ALLOCATE(capture->memory, struct cann_folder, listing.count);
    size_t count = 0;
    for (size_t i = 0; i < listing.count; i++) {
        struct cann_folder folder = {path_join(capture->memory, capture->prof_path, listing.names[i]),
                                     .is_device = true};
        if (is_device_name(listing.names[i], &folder.device) && is_folder(folder.path))
            capture->devices[count++] = folder;
    }
    listing_free(capture->memory, &listing);
    qsort(capture->devices, count, sizeof *capture->devices, compare_devices);
    capture->facts.device_count = count;
    capture->facts.devices = ALLOCATE(capture->memory, struct device_facts, count);
    return true;
}

/* The host's folder, unless it lacks the file and a device's has it. */
static const struct cann_folder *folder_with(const struct capture *capture, bool needs_sample)
{
    const struct cann_folder *folder = &capture->host;
    for (size_t i = 0; !(needs_sample ? folder->sample : folder->info) && i < capture->facts.device_count; i++)
        folder = &capture->devices[i];
    return folder;
}

static bool describe_process(struct capture *capture, struct error *error)
{
    struct facts *facts = &capture->facts;
    const struct cann_folder *informed = folder_with(capture, false);
    const json_t *info = informed->info, *sample = folder_with(capture, true)->sample;
    const json_t *device_info = facts->device_count && capture->devices[0].info ? capture->devices[0].info : info;
    const struct cann_folder *chip_source = device_info == info ? informed : &capture->devices[0];
    facts->chip = chip_for_platform(json_text_at(device_info, "platform_version"), error);
    if (!facts->chip)
        return error_wrap(error, "%s", side_path(capture, chip_source, "info.json"));

    facts->pid = (uint32_t)json_integer_at(info, "pid", 0);
    facts->process_name = json_text_at(info, "pid_name");
    facts->host_name = json_text_at(info, "hostname");
    facts->host_uid = *json_text_at(info, "hostUid") ? json_text_at(info, "hostUid") : "0";
    const char *mac = json_text_at(info, "mac");
    facts->host_mac = mac[strspn(mac, "0-:")] ? mac : "";
    facts->host_boot = capture->host.wall_offset;
    facts->cann_version = json_text_at(device_info, "cannVersion");
    if (facts->traits & TRAIT_MSPROF_LAYOUT)
        facts->rank = MAX(json_integer_at(info, "rank_id", -1), -1);
    facts->start = informed->start;
    facts->end = informed->end;
    facts->uses_batches =
        facts->chip->has_batches && json_integer_at(device_info, "drvVersion", 0) >= FIRST_DRIVER_WITH_FLIPS;
    facts->replays_dynamically = text_equal(json_text_at(sample, "dynamic"), "on");
    facts->level = json_text_at(sample, *json_text_at(sample, "profLevel") ? "profLevel" : "prof_level");
    facts->traits |= TRAIT_CANN | TRAIT_DEVICE | (facts->chip->log != LOG_HWTS ? TRAIT_CONTEXTS : 0);
    if (text_equal(facts->level, "l0") || text_equal(facts->level, "level0"))
        facts->traits |= TRAIT_CANN_LEVEL0;
    return true;
}

/* From the folder's name, which is in the job's local time; or else from the session's start, in UTC. */
static void set_stamp(struct capture *capture)
{
    const char *name = path_name(capture->prof_path);
    const char *digits = is_prof_name(name) ? strchr(name + strlen("PROF_"), '_') + 1 : "";
    struct tm parts;
    time_t seconds = (time_t)(capture->facts.start / 1000000000);
    if (strspn(digits, "0123456789") >= sizeof capture->stamp - 1)
        memcpy(capture->stamp, digits, sizeof capture->stamp - 1);
    else if (gmtime_r(&seconds, &parts))
        strftime(capture->stamp, sizeof capture->stamp, "%Y%m%d%H%M%S", &parts);
}

static bool go_without_cann(struct capture *capture, struct error *error)
{
    if ((capture->facts.traits & TRAIT_MSPROF_LAYOUT) ||
        !is_folder(path_join(capture->memory, capture->location->path, "FRAMEWORK")))
        return error_set(error, "%s has no readable info.json, so its chip is unknown", capture->prof_path);
    problems_raise(capture->problem_log, PROBLEM_missing_device_data, 1, capture->prof_path);
    for (size_t i = 0; i < capture->facts.device_count; i++)
        json_decref(capture->devices[i].sample);
    capture->devices = NULL;
    capture->facts.device_count = capture->stream_count = 0;
    capture->prof_path = NULL;
    return true;
}

/* Every folder's files describe the host too, and the settings are the same. */
static void borrow_side_files(struct capture *capture, struct cann_folder *folder)
{
    if (!folder->info)
        folder->info = json_incref(folder_with(capture, false)->info);
    if (!folder->sample)
        folder->sample = json_incref(folder_with(capture, true)->sample);
}

bool open_cann(struct capture *capture, struct error *error)
{
    if (!list_devices(capture, error))
        return false;
    struct cann_folder *host = &capture->host;
    host->path = path_join(capture->memory, capture->prof_path, "host");
    open_folder(capture, host);
    for (size_t i = 0; i < capture->facts.device_count; i++)
        open_folder(capture, &capture->devices[i]);
    if (!folder_with(capture, false)->info)
        return go_without_cann(capture, error);
    if (!host->wall_offset && capture->facts.device_count)
        host->wall_offset = capture->devices[0].wall_offset;
    if (!host->start && capture->facts.device_count)
        host->start = capture->devices[0].start;
    if (host->end == NO_INTEGER && capture->facts.device_count)
        host->end = capture->devices[0].end;
    if (!describe_process(capture, error))
        return false;
    if (!host->has_data && capture_bytes_of(capture, "stars_soc.data") + capture_bytes_of(capture, "hwts.data"))
        problems_raise(capture->problem_log, PROBLEM_missing_host_data, 1, host->path);
    borrow_side_files(capture, host);
    for (size_t i = 0; i < capture->facts.device_count; i++)
        borrow_side_files(capture, &capture->devices[i]);
    capture_order_streams(capture);
    set_cann_clocks(capture);
    for (size_t i = 0; i < capture->facts.device_count; i++)
        capture->facts.devices[i] = describe_device(&capture->devices[i]);
    set_stamp(capture);
    return true;
}

/* A PROF folder is known by its contents too, because people rename them. */
void recognise_prof_folder(struct folder_survey *folder)
{
    bool has_parts = false;
    for (size_t i = 0; !has_parts && i < folder->listing.count; i++) {
        const char *name = folder->listing.names[i];
        if (!text_equal(name, "host") && !is_device_name(name, &(uint32_t){0}))
            continue;
        char *sample = memory_printf(folder->memory, "%s/%s/sample.json", folder->path, name);
        has_parts = is_prof_name(path_name(folder->path)) || is_file(sample);
        memory_free(folder->memory, sample);
    }
    folder->is_taken_whole |= has_parts;
    if (has_parts)
        claim_raw_folder(folder, confidence_in_cann(folder->memory, folder->path), -1);
}

bool open_prof_folder(struct capture *capture, struct error *error)
{
    capture->facts.traits |= TRAIT_MSPROF_LAYOUT;
    capture->prof_path = capture->location->path;
    bool opened = open_cann(capture, error);
    capture_finish_raw(capture);
    return opened;
}
