#include "analyse/engine/side_files.h"

static bool carry_file(const struct conclusion *conclusion, struct memory *memory,
                       const struct capture_location *location, const char *name, struct error *error)
{
    const char *root = capture_root(memory, conclusion->options, location);
    struct buffer bytes = {.memory = memory};
    if (!read_small_file(path_join(memory, location->path, name), &bytes, error) ||
        same_content(content_of_file(path_join(memory, root, name)), content_of_bytes(bytes.bytes, bytes.length)))
        return true;
    json_t *document = read_json_file(memory, path_join(memory, location->path, name), error);
    if (!document)
        return true;
    json_decref(document);
    struct staging staging;
    bool carried = staging_open(&staging, memory, root, true, conclusion->options->sync, error) &&
                   staging_write(&staging, name, bytes.bytes, bytes.length, (struct content){0}, error);
    staging_close(&staging);
    tell_of_kept(conclusion, &staging.guard);
    return carried;
}

bool carry_side_files(const struct conclusion *conclusion, const struct capture_location *location, struct error *error)
{
    if (!conclusion->options->output_folder || has_msprof_layout(location) || location->is_lone_file)
        return true;
    struct memory *memory = memory_create_like(conclusion->memory);
    struct listing listing;
    bool carried = list_folder(memory, location->path, &listing, error);
    for (size_t i = 0; carried && i < listing.count; i++)
        if (is_info_name(listing.names[i], &(int64_t){0}) || text_equal(listing.names[i], "profiler_metadata.json"))
            carried = carry_file(conclusion, memory, location, listing.names[i], error);
    memory_destroy(memory);
    return carried;
}
