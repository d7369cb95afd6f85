#include "analyse/capture/find.h"

#include "analyse/base/byte_map.h"
#include "analyse/capture/remains.h"
#include "analyse/input/collected/open.h"
#include "analyse/input/vendor_db/open.h"

#include <errno.h>
#include <sys/stat.h>

#define DIGITS "0123456789"

struct search {
    struct memory *memory;
    struct capture_locations *locations;
    struct byte_map visited;
};

bool is_prof_name(const char *name)
{
    if (!starts_with(name, "PROF_"))
        return false;
    size_t digits = strspn(name + strlen("PROF_"), DIGITS);
    return digits && name[strlen("PROF_") + digits] == '_';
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

static bool has_folder(struct memory *memory, const char *path, const char *name)
{
    char *child = path_join(memory, path, name);
    bool found = is_folder(child);
    memory_free(memory, child);
    return found;
}

static bool has_file(struct memory *memory, const char *path, const char *folder, const char *name)
{
    char *child = memory_printf(memory, "%s/%s/%s", path, folder, name);
    bool found = is_file(child);
    memory_free(memory, child);
    return found;
}

/* A PROF folder is known by its contents too, because people rename them. */
static bool classify(struct memory *memory, const struct listing *listing, struct capture_location *location)
{
    bool has_framework = false, has_prof = false, has_info = false, has_cann_parts = false;
    for (size_t i = 0; i < listing->count; i++) {
        const char *name = listing->names[i];
        uint32_t device;
        has_framework |= text_equal(name, "FRAMEWORK") && has_folder(memory, location->path, name);
        has_prof |= is_prof_name(name) && has_folder(memory, location->path, name);
        has_info = has_info || is_info_name(name, &location->rank);
        if (text_equal(name, "host") || is_device_name(name, &device))
            has_cann_parts |=
                is_prof_name(path_name(location->path)) || has_file(memory, location->path, name, "sample.json");
    }
    if (has_framework || (has_prof && (has_info || ends_with(location->path, "_ascend_pt"))) ||
        is_collected_capture(memory, listing, location))
        return true;
    location->is_bare = true;
    return has_cann_parts;
}

static void add_location(struct search *search, struct capture_location location)
{
    struct capture_locations *locations = search->locations;
    locations->items =
        memory_grow(search->memory, locations->items, &locations->capacity, locations->count + 1, sizeof location);
    locations->items[locations->count++] = location;
}

static bool add_if_trace(struct search *search, const char *file, const char *relative)
{
    struct capture_location location;
    bool is_trace = is_trace_capture(search->memory, file, relative, &location);
    if (is_trace)
        add_location(search, location);
    return is_trace;
}

/* What the Finder adds to a zip, the file system's own folder, and ours. */
static bool holds_no_captures(const char *name)
{
    return text_equal(name, "__MACOSX") || text_equal(name, "lost+found") || text_equal(name, KEPT_FOLDER) ||
           text_equal(name, OWN_OUTPUT_FOLDER);
}

static bool is_named_like_a_capture(const char *name)
{
    return ends_with(name, "_ascend_pt") || ends_with(name, "_ascend_ms") || is_prof_name(name);
}

static bool visit(struct search *search, const char *path, const char *relative, struct error *error);

static void visit_entry(struct search *search, const char *folder, const char *relative_folder, const char *name)
{
    struct memory *memory = search->memory;
    char *path = path_join(memory, folder, name), *relative = path_join(memory, relative_folder, name);
    struct stat status;
    struct error error;
    bool is_lost = stat(path, &status) != 0;
    if (!is_lost && S_ISDIR(status.st_mode)) {
        struct byte_entry *seen = byte_map_at(&search->visited, (uint64_t[]){status.st_dev, status.st_ino}, 16);
        if (seen->value != KEY_ABSENT)
            return;
        seen->value = 0;
        if (visit(search, path, relative, &error))
            return;
    } else if (!is_lost || !(is_named_like_a_capture(name) || errno == ENAMETOOLONG || errno == EIO)) {
        if (ends_with(name, ".json") || ends_with(name, ".gz"))
            add_if_trace(search, path, relative);
        memory_free(memory, path);
        memory_free(memory, relative);
        return;
    }
    /* Another run's hidden folder may have gone since it was listed. */
    if (name[0] != '.')
        add_location(search,
                     (struct capture_location){.path = path, .relative = relative, .rank = -1, .is_unreadable = true});
}

static bool visit(struct search *search, const char *path, const char *relative, struct error *error)
{
    struct memory *memory = search->memory;
    struct capture_locations *locations = search->locations;
    struct listing listing;
    if (!list_searchable_folder(memory, path, &listing, error))
        return false;
    struct capture_location location = {.path = path, .relative = relative, .rank = -1};
    bool is_capture = classify(memory, &listing, &location);
    if (add_vendor_db_locations(memory, &listing, location, is_capture, locations)) {
        is_capture = true;
    } else if (is_capture) {
        location.own_outputs = results_hold_more(memory, &location) ? OWN_OUTPUT_FOLDER : NULL;
        add_location(search, location);
    }
    for (size_t i = 0; (!is_capture || location.may_hold_others) && i < listing.count; i++)
        if (!holds_no_captures(listing.names[i]))
            visit_entry(search, path, relative, listing.names[i]);
    listing_free(memory, &listing);
    return true;
}

bool find_captures(struct memory *memory, const char *folder, struct capture_locations *locations, struct error *error)
{
    *locations = (struct capture_locations){0};
    char *path = memory_printf(memory, "%s", folder);
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/'; length--)
        path[length - 1] = '\0';
    struct search search = {memory, locations, byte_map_empty(memory)};
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists)
        byte_map_at(&search.visited, (uint64_t[]){status.st_dev, status.st_ino}, 16)->value = 0;
    bool searched = add_if_trace(&search, path, path_name(path)) ||
                    (exists && !S_ISDIR(status.st_mode)
                         ? error_set(error, "%s is neither a folder nor a JSON trace of torch.profiler", path)
                         : visit(&search, path, "", error));
    drop_output_copies(memory, locations);
    byte_map_free(&search.visited);
    return searched;
}
