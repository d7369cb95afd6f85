#include "analyse/engine/open_input.h"

#include "analyse/base/json.h"
#include "analyse/capture/archive.h"
#include "analyse/engine/refusal.h"
#include "analyse/engine/unpacked.h"

#include <strings.h>

/* Both run.zip and run.tar.gz give run. */
static const char *unpacked_name(struct memory *memory, const char *path)
{
    static const char *const ENDINGS[] = {".gz", ".xz", ".bz2", ".tar", ".tgz", ".txz", ".tbz2", ".zip"};
    const char *name = path_name(path);
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++) {
        size_t ending = strlen(ENDINGS[i]);
        if (length > ending + strspn(name, ".") && strncasecmp(name + length - ending, ENDINGS[i], ending) == 0)
            length -= ending;
    }
    return memory_printf(memory, "%.*s", (int)length, name);
}

static const char *unpack_to_scratch(struct memory *memory, const char *path, enum packing packing, const char *scratch,
                                     const char **warning, struct error *error)
{
    struct left_out left_out;
    const char *target = unpacked_place(memory, scratch, path, unpacked_name(memory, path), error);
    if (!target || !unpack_into(memory, path, packing, target, &left_out, error))
        return NULL;
    if (left_out.count)
        *warning = memory_printf(memory, "warning: links and special files in %s are left out: %zu (%s%s)", path,
                                 left_out.count, left_out.count > 1 ? "the first is " : "", left_out.first);
    return target;
}

const char *unpack_if_archive(struct memory *memory, const char *path, const char *scratch, const char **warning,
                              struct error *error)
{
    bool is_archive = packing_of(path) == PACKING_ARCHIVE;
    return is_archive ? unpack_to_scratch(memory, path, PACKING_ARCHIVE, scratch, warning, error) : path;
}

json_t *describe_location(struct memory *memory, const struct capture_location *location)
{
    const char *path = with_original_paths(memory, location->path);
    if (!location->is_lone_file)
        return json_pack("{so}", "path", json_of_bytes(memory, path));
    const char *file = with_original_paths(memory, location->files[0]);
    path = memory_printf(memory, "%.*s%s", (int)(path_name(file) - file), file, path_name(location->path));
    return json_pack("{so so}", "path", json_of_bytes(memory, path), "file", json_of_bytes(memory, file));
}

const char *folder_of(struct memory *memory, const char *file)
{
    const char *name = path_name(file);
    return name == file ? "." : memory_printf(memory, "%.*s", (int)(name - file), file);
}

bool open_input(struct memory *memory, const char *path, const char *scratch, struct opened_input *input,
                struct error *error)
{
    *input = (struct opened_input){0};
    struct unclaimed_files unclaimed;
    enum packing packing = packing_of(path);
    /* Text is read through gzip as it is. */
    if (packing != PACKING_ARCHIVE && !find_captures(memory, path, &input->locations, &unclaimed, error))
        return false;
    const char *searched = path;
    if (packing != PACKING_NONE && !input->locations.count) {
        searched = unpack_to_scratch(memory, path, packing, scratch, &input->warning, error);
        if (!searched || !find_captures(memory, searched, &input->locations, &unclaimed, error))
            return false;
        input->output_folder = packing == PACKING_ONE_FILE
                                   ? folder_of(memory, path)
                                   : memory_printf(memory, "%.*s%s" FILE_FOLDER_SUFFIX, (int)(path_name(path) - path),
                                                   path, path_name(searched));
    }
    return input->locations.count || refuse_input(memory, path, searched, &unclaimed, error);
}
