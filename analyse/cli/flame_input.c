#include "analyse/cli/flame_input.h"

#include "analyse/engine/open_input.h"
#include "analyse/engine/resources.h"
#include "export/terminal/terminal.h"
#include "schemas/capture_format.h"

struct found {
    size_t samples, files;
    const char *first, *second, *any_file;
};

static void search(struct memory *memory, const char *folder, struct found *found)
{
    const char *text = path_join(memory, folder, CAPTURE_PERF_TEXT_FILE);
    const char *samples = is_file(text) ? text : path_join(memory, folder, CAPTURE_PERF_DATA_FILE);
    if (is_file(samples)) {
        *(found->samples++ ? &found->second : &found->first) = samples;
        return;
    }
    struct listing listing = {0};
    list_folder(memory, folder, &listing, &(struct error){{0}});
    for (size_t i = 0; i < listing.count && found->samples < 2; i++) {
        const char *name = listing.names[i], *path = path_join(memory, folder, name);
        struct stat status;
        if (name[0] == '.' || text_equal(name, "__MACOSX") || lstat(path, &status) != 0)
            continue;
        if (S_ISDIR(status.st_mode))
            search(memory, path, found);
        else if (!found->files++)
            found->any_file = path;
    }
    listing_free(memory, &listing);
}

const char *find_flame_input(struct memory *memory, const char *path, struct error *error)
{
    const char *warning = NULL, *folder = unpack_if_archive(memory, path, scratch_folder(), &warning, error);
    if (warning)
        print_message(memory, stderr, warning);
    if (!folder || !is_folder(folder))
        return folder;
    struct found found = {0};
    search(memory, folder, &found);
    if (found.samples == 1 || (!found.samples && found.files == 1))
        return found.samples ? found.first : found.any_file;
    if (found.samples)
        error_set(error, "%s holds several recordings, such as %s and %s; %sname one", path, found.first, found.second,
                  folder == path ? "" : "unpack it, and ");
    else
        error_set(error,
                  "%s holds no " CAPTURE_PERF_DATA_FILE " or " CAPTURE_PERF_TEXT_FILE
                  "; name the file with the samples",
                  path);
    return NULL;
}
