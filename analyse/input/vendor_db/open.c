/* The facts of a capture, from the small tables of its database and from what side files are left. */
#include "analyse/input/vendor_db/open.h"

#include "analyse/base/json.h"
#include "analyse/capture/chips.h"
#include "analyse/capture/database.h"
#include "analyse/input/vendor_folders.h"
#include "analyse/model/table.h"

#include <stdlib.h>

#define MOST_DEVICES 64

static struct db_rows rows_of(const struct capture *capture, const char *table, const char *columns)
{
    return db_rows_open(NULL, capture->location->files[0], table, columns);
}

static void read_session(struct capture *capture)
{
    struct facts *facts = &capture->facts;
    struct db_rows rows = rows_of(capture, "SESSION_TIME_INFO", "startTimeNs endTimeNs");
    if (db_rows_next(&rows)) {
        facts->start = clamp_time(db_integer(&rows, 0, 0));
        facts->end = db_integer(&rows, 1, 0) > facts->start ? clamp_time(db_integer(&rows, 1, 0)) : NO_INTEGER;
    }
    db_rows_close(&rows);
    rows = rows_of(capture, "HOST_INFO", "hostUid hostName");
    if (db_rows_next(&rows)) {
        facts->host_uid = memory_printf(capture->memory, "%s", db_text(&rows, 0));
        facts->host_name = memory_printf(capture->memory, "%s", db_text(&rows, 1));
    }
    db_rows_close(&rows);
    static const char *const WITH_PID[] = {"CANN_API", "PYTORCH_API"};
    for (size_t i = 0; !facts->pid && i < COUNT_OF(WITH_PID); i++) {
        rows = rows_of(capture, WITH_PID[i], "globalTid");
        facts->pid = db_rows_next(&rows) ? (uint32_t)((uint64_t)db_integer(&rows, 0, 0) >> 32) : 0;
        db_rows_close(&rows);
    }
}

static void add_device(struct facts *facts, int64_t id)
{
    if (id < 0 || id > UINT16_MAX || facts_device(facts, (uint32_t)id) || facts->device_count == MOST_DEVICES)
        return;
    size_t place = facts->device_count++;
    for (; place && facts->devices[place - 1].id > id; place--)
        facts->devices[place] = facts->devices[place - 1];
    facts->devices[place] =
        (struct device_facts){(uint32_t)id, facts->start, facts->end, facts->start, {{.group = ""}, {.group = ""}}};
}

static void read_devices(struct capture *capture)
{
    struct facts *facts = &capture->facts;
    facts->devices = ALLOCATE(capture->memory, struct device_facts, MOST_DEVICES);
    struct db_rows rows = rows_of(capture, "NPU_INFO", "id name");
    while (db_rows_next(&rows)) {
        add_device(facts, db_integer(&rows, 0, -1));
        facts->chip = chip_named(db_text(&rows, 1));
    }
    db_rows_close(&rows);
    rows = rows_of(capture, "TASK", "deviceId");
    if (db_rows_next(&rows))
        add_device(facts, db_integer(&rows, 0, 0));
    db_rows_close(&rows);
    rows = rows_of(capture, "RANK_DEVICE_MAP", "rankId");
    if (facts->rank < 0 && db_rows_next(&rows) && db_integer(&rows, 0, -1) <= INT32_MAX)
        facts->rank = MAX(db_integer(&rows, 0, -1), -1);
    db_rows_close(&rows);
}

/* The vendor stores the environment of its parser, and not of the job, as ENV_VARIABLES. */
static void read_metadata(struct capture *capture)
{
    struct db_rows rows = rows_of(capture, "META_DATA", "name value");
    while (db_rows_next(&rows)) {
        const char *name = db_text(&rows, 0);
        if (!strstr(name, "SCHEMA_VERSION") && !text_equal(name, "ENV_VARIABLES"))
            json_object_set_new(capture->facts.metadata, name, json_loads(db_text(&rows, 1), JSON_DECODE_ANY, NULL));
    }
    db_rows_close(&rows);
}

static void read_side_file(struct capture *capture)
{
    struct facts *facts = &capture->facts;
    const char *name = facts->rank < 0 ? "profiler_info.json"
                                       : memory_printf(capture->memory, "profiler_info_%d.json", (int)facts->rank);
    const char *folder = folder_of_files(capture->memory, capture->location),
               *path = path_join(capture->memory, folder, name);
    char *resolved = realpath(folder, NULL);
    if (!is_file(path) && resolved && text_equal(path_name(resolved), VENDOR_OUTPUT_FOLDER))
        path = memory_printf(capture->memory, "%s/../%s", folder, name);
    free(resolved);
    const json_t *info = capture->profiler_info = capture_read_json(capture, path, true);
    facts->level = level_in(info);
    facts->torch_npu_version = json_text_at(info, "torch_npu_version");
    facts->cann_version = json_text_at(info, "cann_version");
}

/* At level 0 no kernel has a type: all of them have the text N/A there, as they have for their shapes. */
static bool lacks_details(const struct capture *capture)
{
    struct db_rows rows = rows_of(capture, "COMPUTE_TASK_INFO", "opType inputShapes");
    bool has_details = false;
    while (!has_details && db_rows_next(&rows))
        has_details = db_integer(&rows, 0, 0) != db_integer(&rows, 1, 0);
    bool lacks = rows.tally.used && !has_details;
    db_rows_close(&rows);
    return lacks;
}

bool open_vendor_db(struct capture *capture, struct error *error)
{
    struct facts *facts = &capture->facts;
    const char *path = capture->location->files[0];
    if (!db_is_readable(path, error))
        return false;
    if (!db_has_rows(path, "STRING_IDS"))
        return error_set(error, "cannot read %s: it has no STRING_IDS, so it is empty or not a profiler's database",
                         path);
    capture_add_slice(capture, KIND_VENDOR_DB, NULL, false, path, 0);
    char *log = memory_printf(capture->memory, "%s-wal", path);
    if (file_size(log))
        capture_note_input(capture, log, &(uint64_t){0});
    read_session(capture);
    read_devices(capture);
    read_metadata(capture);
    read_side_file(capture);
    facts->traits |= TRAIT_VENDOR_DB | (facts->device_count ? TRAIT_DEVICE : 0);
    facts->traits |= starts_with(path_name(path), "msprof") ? TRAIT_MSPROF_LAYOUT : 0;
    if (text_equal(facts->level, "Level0") || (!*facts->level && lacks_details(capture))) {
        facts->traits |= TRAIT_CANN_LEVEL0;
        facts->level = "Level0";
    }
    return true;
}
