/* Tells folders that hold only the vendor's databases from those whose raw data can be parsed again. */
#include "analyse/capture/collected.h"
#include "analyse/capture/database.h"
#include "analyse/capture/parsed.h"

#define VENDOR_FOLDER "ASCEND_PROFILER_OUTPUT"
#define OWN_MANIFEST "npuanalyse_manifest.json"
#define PYTORCH_STEM "ascend_pytorch_profiler"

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

/* Empty if the folder cannot be read. */
static struct listing entries_of(struct memory *memory, const char *path)
{
    struct listing listing = {0};
    list_folder(memory, path, &listing, &(struct error){{0}});
    return listing;
}

/* A folder that cannot be read counts as filled, so that the raw capture's error is reported. */
static bool is_filled(struct memory *memory, const char *folder, const char *name)
{
    char *path = path_join(memory, folder, name);
    struct listing listing = {0};
    bool has_entries = is_folder(path) && (!list_folder(memory, path, &listing, &(struct error){{0}}) || listing.count);
    listing_free(memory, &listing);
    memory_free(memory, path);
    return has_entries;
}

/* Takes a PROF folder, or the folder around one. */
static bool has_cann_data(struct memory *memory, const char *path, const struct listing *listing)
{
    bool found = false;
    for (size_t i = 0; !found && i < listing->count; i++) {
        const char *name = listing->names[i];
        char *child = path_join(memory, path, name);
        if (text_equal(name, "host") || is_device_name(name, &(uint32_t){0})) {
            found = is_filled(memory, child, "data");
        } else if (is_prof_name(name) && !is_prof_name(path_name(path))) {
            struct listing inner = entries_of(memory, child);
            found = has_cann_data(memory, child, &inner);
            listing_free(memory, &inner);
        }
        memory_free(memory, child);
    }
    return found;
}

static bool is_own_output(struct memory *memory, const char *database)
{
    int folder = (int)(path_name(database) - database);
    return is_file(memory_printf(memory, "%.*s" OWN_MANIFEST, folder, database)) ||
           is_file(memory_printf(memory, "%.*smindstudio_profiler_output/" OWN_MANIFEST, folder, database));
}

/* Of several exports by msprof the newest counts; PyTorch's databases are one rank each. */
static void add_databases(struct memory *memory, const char *path, const struct listing *listing, struct site site,
                          struct sites *sites)
{
    size_t first = sites->count;
    for (size_t i = 0; i < listing->count; i++) {
        int64_t number;
        bool is_rank = is_database_name(listing->names[i], PYTORCH_STEM, &number) && number <= INT32_MAX;
        if (!is_rank && !is_database_name(listing->names[i], "msprof", &number))
            continue;
        site.database = path_join(memory, path, listing->names[i]);
        site.rank = is_rank ? number : -1;
        if (!is_rank && sites->count > first && starts_with(path_name(sites->items[sites->count - 1].database), "ms"))
            sites->count--;
        sites->items = memory_grow(memory, sites->items, &sites->capacity, sites->count + 1, sizeof site);
        sites->items[sites->count++] = site;
    }
    for (size_t i = first; i < sites->count; i++) {
        struct site *added = &sites->items[i];
        const char *name = path_name(added->database);
        added->own_outputs = sites->count - first == 1 ? PARSED_OUTPUT_FOLDER
                                                       : memory_printf(memory, PARSED_OUTPUT_FOLDER "/%.*s",
                                                                       (int)(strlen(name) - strlen(".db")), name);
    }
}

/* Where FRAMEWORK was deleted, parsing CANN's data again would replace the only record of the operators. */
static bool can_be_parsed(struct memory *memory, const struct listing *listing, struct site folder,
                          const char *database)
{
    if (is_filled(memory, folder.path, "FRAMEWORK") || is_collected_capture(memory, listing, &folder))
        return true;
    return has_cann_data(memory, folder.path, listing) &&
           (is_own_output(memory, database) || !stored_has_rows(database, "PYTORCH_API"));
}

bool add_parsed_sites(struct memory *memory, const struct listing *listing, struct site folder, bool looks_raw,
                      struct sites *sites)
{
    size_t first = sites->count;
    struct site site = {.path = folder.path, .relative = folder.relative};
    char *inner = path_join(memory, folder.path, VENDOR_FOLDER);
    if (is_folder(inner)) {
        struct listing outputs = entries_of(memory, inner);
        add_databases(memory, inner, &outputs, site, sites);
        listing_free(memory, &outputs);
    }
    memory_free(memory, inner);
    bool is_nested = sites->count > first;
    if (!is_nested)
        add_databases(memory, folder.path, listing, site, sites);
    if (sites->count > first && looks_raw && can_be_parsed(memory, listing, folder, sites->items[first].database))
        sites->count = first;
    return sites->count > first && (is_nested || looks_raw);
}

/* A capture that was analysed in place keeps its side files, or at least a folder of them; a copy has none. */
static bool is_output_copy(struct memory *memory, const struct site *site)
{
    if (!site->database || !is_own_output(memory, site->database))
        return false;
    struct listing listing = entries_of(memory, site->path);
    bool has_side_files = false;
    for (size_t i = 0; i < listing.count; i++)
        has_side_files |= is_info_name(listing.names[i], &(int64_t){0}) || text_equal(listing.names[i], "host");
    listing_free(memory, &listing);
    return !has_side_files;
}

void drop_output_copies(struct memory *memory, struct sites *sites)
{
    size_t kept = 0;
    for (size_t i = 0; i < sites->count; i++)
        if (!is_output_copy(memory, &sites->items[i]))
            sites->items[kept++] = sites->items[i];
    if (kept)
        sites->count = kept;
}
