#include "analyse/capture/find.h"

#include "analyse/base/byte_map.h"

#include <ctype.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

struct search {
    struct memory *memory;
    struct capture_locations *locations;
    struct unclaimed_files *unclaimed;
    struct byte_map visited;
    struct byte_map folders_beside; /* that files have got */
};

static void add_location(struct search *search, struct capture_location location)
{
    if (reads_results(&location) && !location.own_outputs)
        location.own_outputs = OWN_OUTPUT_FOLDER;
    locations_add(search->memory, search->locations, location);
}

/* Of .json and .json.gz, but not of the .0 that tells rank.0 from rank.1. */
static size_t ending_length(const char *name)
{
    const char *end = name + strlen(name), *start = end - (ends_with(name, ".gz") ? strlen(".gz") : 0), *word = start;
    while (word > name && isalpha((unsigned char)word[-1]))
        word--;
    return (size_t)(end - (word > name + 1 && word[-1] == '.' ? word - 1 : start));
}

/* a/b.json gets a/b_analysis, or a/b.json_analysis if another file has that. */
static void place_beside(struct search *search, const char *path, const char *relative,
                         struct capture_location *location)
{
    size_t ending = ending_length(path_name(path));
    struct byte_entry *taken = byte_map_at(&search->folders_beside, path, strlen(path) - ending);
    ending = taken->value == KEY_ABSENT ? ending : 0;
    taken->value = 0;
    location->path = memory_printf(search->memory, "%.*s" FILE_FOLDER_SUFFIX, (int)(strlen(path) - ending), path);
    location->relative =
        memory_printf(search->memory, "%.*s" FILE_FOLDER_SUFFIX, (int)(strlen(relative) - ending), relative);
    location->is_lone_file = true;
    location_add_file(search->memory, location, memory_printf(search->memory, "%s", path));
}

static void offer_file(struct search *search, const char *path, const char *relative)
{
    struct memory *memory = search->memory;
    struct file_head head;
    read_file_head(memory, path, &head);
    struct capture_location best = {0};
    enum confidence most = CONFIDENCE_NONE;
    for (const struct input_format *format = INPUT_FORMATS; format < INPUT_FORMATS + INPUT_FORMAT_COUNT; format++) {
        struct capture_location location = {format, .rank = -1};
        enum confidence confidence = format->recognise_file ? format->recognise_file(memory, &head, &location) : 0;
        if (confidence > most) {
            most = confidence;
            best = location;
        }
    }
    struct unclaimed_files *unclaimed = search->unclaimed;
    if (most) {
        place_beside(search, path, relative, &best);
        add_location(search, best);
    } else if (unclaimed->count++ < COUNT_OF(unclaimed->paths)) {
        unclaimed->paths[unclaimed->count - 1] = memory_printf(memory, "%s", path);
    }
}

/* What the Finder adds to a zip, the file system's own folder, and ours. */
static bool holds_no_captures(const char *name)
{
    return text_equal(name, "__MACOSX") || text_equal(name, "lost+found") || text_equal(name, KEPT_FOLDER) ||
           text_equal(name, OWN_OUTPUT_FOLDER) || text_equal(name, STAGING_FOLDER);
}

/* Asked of a link that leads nowhere, of which only the name is left. */
static bool is_named_like_a_capture(const char *name)
{
    for (const struct input_format *format = INPUT_FORMATS; format < INPUT_FORMATS + INPUT_FORMAT_COUNT; format++)
        if (format->is_usual_name && format->is_usual_name(name))
            return true;
    return false;
}

static bool is_new_folder(struct search *search, const struct stat *status)
{
    struct byte_entry *seen = byte_map_at(&search->visited, (uint64_t[]){status->st_dev, status->st_ino}, 16);
    bool is_new = seen->value == KEY_ABSENT;
    seen->value = 0;
    return is_new;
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
        if (!is_new_folder(search, &status) || visit(search, path, relative, &error))
            return;
    } else if (!is_lost || !(errno == ENAMETOOLONG || errno == EIO || is_named_like_a_capture(name))) {
        offer_file(search, path, relative);
        memory_free(memory, path);
        memory_free(memory, relative);
        return;
    }
    /* Another run's hidden folder may have gone since it was listed. */
    if (name[0] != '.')
        add_location(search, (struct capture_location){.path = path, .relative = relative, .rank = -1});
}

static bool visit(struct search *search, const char *path, const char *relative, struct error *error)
{
    struct memory *memory = search->memory;
    struct folder_survey folder = {memory, .path = path, .relative = relative};
    if (!list_searchable_folder(memory, path, &folder.listing, error))
        return false;
    folder.is_taken = ALLOCATE(memory, bool, folder.listing.count);
    for (folder.asked = INPUT_FORMATS; folder.asked < INPUT_FORMATS + INPUT_FORMAT_COUNT; folder.asked++)
        if (folder.asked->recognise_folder &&
            !(folder.asked->reads_results && folder.is_taken_whole && folder.confidence >= CONFIDENCE_RAW))
            folder.asked->recognise_folder(&folder);
    for (size_t i = 0; i < folder.claims.count; i++)
        add_location(search, folder.claims.items[i]);
    for (size_t i = 0; !folder.is_taken_whole && i < folder.listing.count; i++)
        if (!folder.is_taken[i] && !holds_no_captures(folder.listing.names[i]))
            visit_entry(search, path, relative, folder.listing.names[i]);
    memory_free(memory, folder.claims.items);
    memory_free(memory, folder.is_taken);
    listing_free(memory, &folder.listing);
    return true;
}

static bool visit_file(struct search *search, const char *path, struct error *error)
{
    int file = open_regular(path, error);
    if (file < 0)
        return false;
    close(file);
    offer_file(search, path, path_name(path));
    return true;
}

bool find_captures(struct memory *memory, const char *input, struct capture_locations *locations,
                   struct unclaimed_files *unclaimed, struct error *error)
{
    *locations = (struct capture_locations){0};
    unclaimed->count = 0;
    char *path = memory_printf(memory, "%s", input);
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/'; length--)
        path[length - 1] = '\0';
    struct search search = {memory, locations, unclaimed, byte_map_empty(memory), byte_map_empty(memory)};
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists)
        is_new_folder(&search, &status);
    bool searched =
        exists && !S_ISDIR(status.st_mode) ? visit_file(&search, path, error) : visit(&search, path, "", error);
    for (const struct input_format *format = INPUT_FORMATS; format < INPUT_FORMATS + INPUT_FORMAT_COUNT; format++)
        if (format->drop_copies)
            format->drop_copies(memory, locations);
    byte_map_free(&search.visited);
    byte_map_free(&search.folders_beside);
    return searched;
}
