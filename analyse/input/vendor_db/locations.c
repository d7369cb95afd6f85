/* Tells folders that hold only the vendor's databases from those whose raw data can be parsed again. */
#include "analyse/base/content_hash.h"
#include "analyse/base/key_map.h"
#include "analyse/capture/database.h"
#include "analyse/input/vendor_db/open.h"
#include "analyse/input/vendor_folders.h"

/* Matches <stem>[_<number>].db, giving -1 for no number. */
static bool is_database_name(const char *name, const char *stem, int64_t *number)
{
    if (!starts_with(name, stem) || !ends_with(name + strlen(stem), ".db"))
        return false;
    const char *middle = name + strlen(stem);
    size_t length = strlen(middle) - strlen(".db");
    uint64_t value = 0;
    if (length && (*middle != '_' || !parse_unsigned(middle + 1, length - 1, &value) || value > INT64_MAX))
        return false;
    *number = length ? (int64_t)value : -1;
    return true;
}

static bool is_name_of_rank(const char *name, int64_t *rank)
{
    return (is_database_name(name, "ascend_pytorch_profiler", rank) ||
            is_database_name(name, "ascend_mindspore_profiler", rank)) &&
           *rank <= INT32_MAX;
}

/* One that is damaged is known by its name, so that opening it tells of the damage. */
enum confidence recognise_vendor_db(struct memory *memory, const struct file_head *head,
                                    struct capture_location *location)
{
    (void)memory;
    const char *path = head->path;
    int64_t number;
    bool is_rank = is_name_of_rank(path_name(path), &number);
    location->rank = is_rank ? number : -1;
    if (!span_starts_with(head->text, "SQLite format 3"))
        return CONFIDENCE_NONE;
    bool is_profile = is_rank || is_database_name(path_name(path), "msprof", &number) ||
                      (db_has_rows(path, "STRING_IDS") && (db_has_rows(path, "TASK") || db_has_rows(path, "CANN_API") ||
                                                           db_has_rows(path, "PYTORCH_API")));
    return is_profile ? CONFIDENCE_DATABASE : CONFIDENCE_NONE;
}

/* Empty if the folder cannot be read. */
static struct listing entries_of(struct memory *memory, const char *path)
{
    struct listing listing = {0};
    list_folder(memory, path, &listing, &(struct error){{0}});
    return listing;
}

static bool is_own_output(struct memory *memory, const char *database)
{
    int folder = (int)(path_name(database) - database);
    return is_file(memory_printf(memory, "%.*s" MANIFEST_FILE, folder, database)) ||
           is_file(memory_printf(memory, "%.*s" BARE_OUTPUT_FOLDER "/" MANIFEST_FILE, folder, database));
}

/* Of several exports by msprof the newest counts; PyTorch's databases are one rank each. */
static struct capture_locations databases_in(const struct folder_survey *folder, const char *path,
                                             const struct listing *listing, bool *is_taken)
{
    struct capture_locations found = {0};
    for (size_t i = 0; i < listing->count; i++) {
        int64_t number;
        bool is_rank = is_name_of_rank(listing->names[i], &number);
        if (!is_rank && !is_database_name(listing->names[i], "msprof", &number))
            continue;
        if (is_taken)
            is_taken[i] = true;
        struct capture_location location = survey_location(folder);
        location_add_file(folder->memory, &location, path_join(folder->memory, path, listing->names[i]));
        location.rank = is_rank ? number : -1;
        if (!is_rank && found.count && starts_with(path_name(found.items[found.count - 1].files[0]), "ms"))
            found.count--;
        locations_add(folder->memory, &found, location);
    }
    for (size_t i = 0; found.count > 1 && i < found.count; i++) {
        const char *name = path_name(found.items[i].files[0]);
        found.items[i].own_outputs =
            memory_printf(folder->memory, OWN_OUTPUT_FOLDER "/%.*s", (int)(strlen(name) - strlen(".db")), name);
    }
    return found;
}

void recognise_vendor_dbs(struct folder_survey *folder)
{
    struct memory *memory = folder->memory;
    char *inner = path_join(memory, folder->path, VENDOR_OUTPUT_FOLDER);
    struct listing outputs = is_folder(inner) ? entries_of(memory, inner) : (struct listing){0};
    struct capture_locations found = databases_in(folder, inner, &outputs, NULL);
    listing_free(memory, &outputs);
    memory_free(memory, inner);
    folder->is_taken_whole |= found.count > 0;
    if (!found.count)
        found = databases_in(folder, folder->path, &folder->listing, folder->is_taken);
    /* Where FRAMEWORK was deleted, parsing CANN's data again would replace the only record of the operators. */
    bool holds_more = found.count && folder->confidence == CONFIDENCE_DEVICE_RAW &&
                      !is_own_output(memory, found.items->files[0]) &&
                      db_has_rows(found.items->files[0], "PYTORCH_API");
    for (size_t i = 0; i < found.count; i++)
        survey_claim(folder, holds_more ? CONFIDENCE_WHOLE_DATABASE : CONFIDENCE_DATABASE, found.items[i]);
    memory_free(memory, found.items);
}

struct surroundings {
    bool has_raw_folders;
    uint64_t info; /* the content hash of its profiler_info files; 0 without any */
};

static struct surroundings surroundings_of(struct memory *memory, const struct capture_location *location)
{
    struct surroundings around = {0};
    struct listing listing = entries_of(memory, location->path);
    for (size_t i = 0; i < listing.count; i++) {
        const char *name = listing.names[i];
        around.has_raw_folders |= text_equal(name, "host") || text_equal(name, "FRAMEWORK") || is_prof_name(name);
        if (is_info_name(name, &(int64_t){0}))
            around.info += content_of_file(path_join(memory, location->path, name)).content_hash;
    }
    listing_free(memory, &listing);
    return around;
}

/* A copy holds our database and no folder of raw data. Its profiler_info, if it has one, is that of another capture. */
void drop_output_copies(struct memory *memory, struct capture_locations *locations)
{
    bool *may_be_copy = ALLOCATE(memory, bool, locations->count), has_any = false;
    for (size_t i = 0; i < locations->count; i++) {
        const struct capture_location *location = &locations->items[i];
        may_be_copy[i] = reads_results(location) && location->file_count && is_own_output(memory, location->files[0]) &&
                         !surroundings_of(memory, location).has_raw_folders;
        has_any |= may_be_copy[i];
    }
    struct key_map seen = {.memory = memory};
    for (size_t i = 0; has_any && i < locations->count; i++)
        if (!may_be_copy[i])
            *key_map_at(&seen, surroundings_of(memory, &locations->items[i]).info) = 0;
    size_t kept = 0;
    for (size_t i = 0; has_any && i < locations->count; i++) {
        uint64_t info = may_be_copy[i] ? surroundings_of(memory, &locations->items[i]).info : 0;
        if (!may_be_copy[i] || (info && key_map_get(&seen, info) == KEY_ABSENT))
            locations->items[kept++] = locations->items[i];
        *key_map_at(&seen, info) = 0;
    }
    if (kept)
        locations->count = kept;
    key_map_free(&seen);
    memory_free(memory, may_be_copy);
}
