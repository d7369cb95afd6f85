#include "analyse/capture/format.h"

struct capture_location survey_location(const struct folder_survey *folder)
{
    return (struct capture_location){.path = folder->path, .relative = folder->relative, .rank = -1};
}

void location_add_file(struct memory *memory, struct capture_location *location, const char *path)
{
    const char **files = ALLOCATE(memory, const char *, location->file_count + 1);
    for (size_t i = 0; i < location->file_count; i++)
        files[i] = location->files[i];
    files[location->file_count++] = path;
    location->files = files;
}

void locations_add(struct memory *memory, struct capture_locations *locations, struct capture_location location)
{
    locations->items =
        memory_grow(memory, locations->items, &locations->capacity, locations->count + 1, sizeof location);
    locations->items[locations->count++] = location;
}

void survey_claim(struct folder_survey *folder, enum confidence confidence, struct capture_location location)
{
    struct capture_locations *claims = &folder->claims;
    if (claims->count && claims->items->format != folder->asked) {
        if (confidence <= folder->confidence)
            return;
        claims->count = 0;
    }
    folder->confidence = MAX(folder->confidence, confidence);
    location.format = folder->asked;
    locations_add(folder->memory, claims, location);
}

void read_file_head(struct memory *memory, const char *path, struct file_head *head)
{
    struct text_stream text = text_stream_open(memory, open_regular(path, &(struct error){{0}}));
    size_t length = MIN(text.window.length - text.position, sizeof head->bytes);
    if (length)
        memcpy(head->bytes, text.window.bytes + text.position, length);
    head->path = path;
    head->text = (struct text_span){head->bytes, head->bytes + length};
    text_stream_close(&text);
}

const char *folder_of_files(struct memory *memory, const struct capture_location *location)
{
    const char *path = location->path, *name = path_name(path);
    if (!location->is_lone_file)
        return path;
    return name == path ? "." : memory_printf(memory, "%.*s", (int)MAX(name - path - 1, 1), path);
}
