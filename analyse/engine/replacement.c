#include "analyse/engine/replacement.h"

#include "analyse/base/json.h"
#include "analyse/input/vendor_folders.h"

#include <stdlib.h>

static bool lists(const json_t *manifest, const char *name)
{
    return json_object_get(json_object_get(manifest, "files"), name);
}

static struct content listed_content(const json_t *manifest, const char *name)
{
    uint64_t content_hash = content_hash_of_json(json_object_get(json_object_get(manifest, "digests"), name));
    return (struct content){content_hash ? (uint64_t)json_integer_at(json_object_get(manifest, "files"), name, 0) : 0,
                            content_hash};
}

/* An edited manifest must not reach beyond the folders of outputs. */
static bool is_output_name(const char *name)
{
    size_t folder = (size_t)(path_name(name) - name);
    return *path_name(name) && *path_name(name) != '.' &&
           (!folder || (folder == strlen("analyze/") && starts_with(name, "analyze/")) ||
            (folder == strlen(BARE_OUTPUT_FOLDER "/") && starts_with(name, BARE_OUTPUT_FOLDER "/")));
}

static bool clear_earlier(const struct replacement *replacement, const struct content *fresh, struct error *error)
{
    struct staging *staging = replacement->staging;
    const json_t *earlier = replacement->earlier;
    bool is_remade = !replacement->is_poorer && provenance_covers(json_object_get(replacement->manifest, "provenance"),
                                                                  json_object_get(earlier, "provenance"));
    const json_t *remade = is_remade ? earlier : NULL;
    for (size_t i = 0; i < replacement->count; i++) {
        const char *name = replacement->files[i].name;
        if ((replacement->files[i].sink->created || lists(earlier, name)) &&
            !staging_clear(staging, name, (struct expendable){fresh[i], listed_content(remade, name)}, error))
            return false;
        json_object_del(json_object_get(replacement->manifest, "files"), name);
        json_object_del(json_object_get(replacement->manifest, "digests"), name);
    }
    const char *name;
    json_t *size;
    json_object_foreach(json_object_get(earlier, "files"), name, size)
    {
        if (!lists(replacement->manifest, name) && is_output_name(name) &&
            !staging_clear(staging, name, (struct expendable){.remade = listed_content(remade, name)}, error))
            return false;
    }
    /* It only describes the files, so it goes where they went. */
    struct expendable manifest = {0};
    if (earlier && (is_remade || !staging->guard.files))
        manifest.remade = content_of_file(path_join(staging->memory, staging->root, replacement->manifest_name));
    return staging_clear(staging, replacement->manifest_name, manifest, error);
}

bool replace_outputs(const struct replacement *replacement, struct error *error)
{
    struct memory *memory = replacement->staging->memory;
    struct content *fresh = ALLOCATE(memory, struct content, replacement->count);
    bool replaced = true;
    for (size_t i = 0; replaced && i < replacement->count; i++) {
        const struct sink *sink = replacement->files[i].sink;
        fresh[i] = sink_content(sink);
        replaced = !sink->created || fresh[i].content_hash || error_set(error, "cannot read back %s", sink->name);
    }
    replaced = replaced && clear_earlier(replacement, fresh, error);
    for (size_t i = 0; replaced && i < replacement->count; i++) {
        const char *name = replacement->files[i].name;
        if (!replacement->files[i].sink->created)
            continue;
        if (json_object_set_new(json_object_get(replacement->manifest, "files"), name,
                                json_integer((json_int_t)fresh[i].size)) != 0 ||
            json_object_set_new(json_object_get(replacement->manifest, "digests"), name,
                                json_of_content_hash(fresh[i].content_hash)) != 0)
            memory_exhausted(memory, "out of memory");
        replaced = staging_publish(replacement->staging, name, error);
    }
    memory_free(memory, fresh);
    return replaced;
}

bool manifest_write(const json_t *manifest, struct staging *staging, const char *name, struct error *error)
{
    char *text = json_dumps(manifest, JSON_INDENT(1) | JSON_SORT_KEYS | JSON_REAL_PRECISION(15));
    if (!text)
        memory_exhausted(staging->memory, "out of memory");
    bool written = staging_write(staging, name, text, strlen(text), (struct content){0}, error);
    free(text);
    return written;
}

bool manifest_files_are_there(const json_t *manifest, struct memory *memory, const char *root)
{
    const char *name;
    json_t *size;
    json_object_foreach(json_object_get(manifest, "files"), name, size)
    {
        struct stat status;
        if (lstat(path_join(memory, root, name), &status) != 0 || !S_ISREG(status.st_mode) ||
            status.st_size != json_integer_value(size))
            return false;
    }
    return true;
}
