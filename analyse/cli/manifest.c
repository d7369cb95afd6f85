#include "analyse/cli/manifest.h"

#include "analyse/base/json.h"
#include "analyse/cli/catalogue.h"
#include "analyse/model/saved.h"
#include "schemas/version.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#define MANIFEST_FORMAT 1
#define BARE_FOLDER "mindstudio_profiler_output/"
/* What is made of the vendor's database. Its other outputs would lack what only raw data holds. */
#define PARSED_OUTPUTS "summary analysis_db stacks flamegraphs metadata"

const char *output_root(struct memory *memory, const struct settings *settings, const struct site *site)
{
    const char *capture =
        settings->output_folder ? path_join(memory, settings->output_folder, site->relative) : site->path;
    if (site->database)
        return path_join(memory, capture, site->own_outputs);
    return site->is_bare ? capture : path_join(memory, capture, "ASCEND_PROFILER_OUTPUT");
}

const char *output_name(const struct capture *capture, const struct output *output)
{
    const char *pattern = capture->site->is_bare ? output->bare_file : output->file;
    if (!pattern || !condition_holds(output->only, capture->facts.traits))
        return NULL;
    if (capture->site->database && !list_holds(PARSED_OUTPUTS, ' ', output->key))
        return NULL;
    int before = (int)strcspn(pattern, "%");
    if (!pattern[before])
        return pattern;
    char rank[24] = "";
    if (capture->facts.rank >= 0)
        snprintf(rank, sizeof rank, "_%" PRId64, capture->facts.rank);
    return memory_printf(capture->memory, "%.*s%s%s", before, pattern,
                         pattern[before + 1] == 'r' ? rank : capture->stamp, pattern + before + 2);
}

const char *manifest_name(const struct site *site)
{
    return site->is_bare ? BARE_FOLDER MANIFEST_FILE : MANIFEST_FILE;
}

static const char *manifest_path(struct memory *memory, const struct settings *settings, const struct site *site)
{
    return path_join(memory, output_root(memory, settings, site), manifest_name(site));
}

json_t *manifest_read(struct memory *memory, const struct settings *settings, const struct site *site)
{
    struct error error;
    json_t *manifest = read_json_file(memory, manifest_path(memory, settings, site), &error);
    if (json_integer_at(manifest, "format", 0) == MANIFEST_FORMAT &&
        json_is_object(json_object_get(manifest, "files")) && json_is_array(json_object_get(manifest, "outputs")) &&
        json_is_object(json_object_get(manifest, "summary")))
        return manifest;
    json_decref(manifest);
    return NULL;
}

json_t *manifest_create(const struct capture *capture, const struct settings *settings)
{
    char inputs[24];
    snprintf(inputs, sizeof inputs, "%016" PRIx64, capture->fingerprint);
    return json_pack("{si ss ss ss s[] s{} s{}}", "format", MANIFEST_FORMAT, "version", NPUPROF_VERSION, "inputs",
                     inputs, "steps", settings->window_text, "outputs", "files", "summary");
}

/* The inputs' times are compared with the manifest's own, and not stored, so that equal captures give equal bytes. */
bool manifest_describes(const json_t *manifest, const struct capture *capture, const struct settings *settings)
{
    json_t *fresh = manifest_create(capture, settings);
    const char *keys[] = {"version", "inputs", "steps"};
    struct stat status;
    bool describes = manifest && stat(manifest_path(capture->memory, settings, capture->site), &status) == 0 &&
                     modification_time(&status) >= capture->latest_change;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        describes = describes && text_equal(json_text_at(manifest, keys[i]), json_text_at(fresh, keys[i]));
    json_decref(fresh);
    return describes;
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

bool manifest_is_current(const json_t *manifest, const struct capture *capture, const struct settings *settings)
{
    return manifest_describes(manifest, capture, settings) &&
           manifest_files_are_there(manifest, capture->memory, output_root(capture->memory, settings, capture->site));
}

bool manifest_lists(const json_t *manifest, const char *key)
{
    const json_t *keys = json_object_get(manifest, "outputs");
    for (size_t i = 0; i < json_array_size(keys); i++)
        if (json_is_string(json_array_get(keys, i)) && text_equal(json_string_value(json_array_get(keys, i)), key))
            return true;
    return false;
}

bool manifest_covers(const json_t *manifest, const struct settings *settings)
{
    for (const struct output *output = OUTPUTS; output < OUTPUTS + OUTPUT_COUNT; output++)
        if (is_requested(settings, output) && !manifest_lists(manifest, output->key))
            return false;
    return true;
}

bool outputs_are_current(const struct capture *capture, const struct settings *settings)
{
    json_t *manifest = settings->force ? NULL : manifest_read(capture->memory, settings, capture->site);
    struct error error;
    bool are_current =
        manifest_is_current(manifest, capture, settings) && manifest_covers(manifest, settings) &&
        (!wants_summaries(settings) || summary_is_whole(capture->memory, settings, capture->site, &error));
    json_decref(manifest);
    return are_current;
}

bool manifest_publish(json_t *manifest, struct staging *staging, const char *name, const struct sink *sink,
                      struct error *error)
{
    json_t *files = json_object_get(manifest, "files");
    struct stat status;
    if (!sink->created) {
        json_object_del(files, name);
        return staging_remove(staging, name, error);
    }
    if (stat(sink->path, &status) != 0)
        return error_system(error, "cannot write %s", sink->name);
    if (json_object_set_new(files, name, json_integer(status.st_size)) != 0)
        memory_exhausted(staging->memory, "out of memory");
    return staging_publish(staging, name, error);
}

bool manifest_write(const json_t *manifest, struct staging *staging, const char *name, struct error *error)
{
    char *text = json_dumps(manifest, JSON_INDENT(1) | JSON_SORT_KEYS | JSON_REAL_PRECISION(15));
    if (!text)
        memory_exhausted(staging->memory, "out of memory");
    bool written = staging_write(staging, name, text, error);
    free(text);
    return written;
}

bool summary_read(const struct settings *settings, const struct site *site, struct buffer *bytes, uint32_t *checksum,
                  struct error *error)
{
    struct memory *memory = bytes->memory;
    char *path =
        path_join(memory, output_root(memory, settings, site), site->is_bare ? BARE_FOLDER SUMMARY_FILE : SUMMARY_FILE);
    int file = open_regular(path, error);
    if (file < 0)
        return false;
    ssize_t got = 0;
    bytes->length = 0;
    do {
        bytes->length += (size_t)MAX(got, 0);
        char *room = buffer_room(bytes, 32 * KIB);
        got = read(file, room, bytes->capacity - bytes->length);
    } while (got > 0 || (got < 0 && errno == EINTR));
    bool is_whole = got < 0 ? error_system(error, "cannot read %s", path)
                            : summary_check(bytes, checksum, error) || error_wrap(error, "cannot use %s", path);
    close(file);
    return is_whole;
}

bool summary_is_whole(struct memory *memory, const struct settings *settings, const struct site *site,
                      struct error *error)
{
    struct buffer bytes = {.memory = memory};
    uint32_t checksum;
    bool is_whole = summary_read(settings, site, &bytes, &checksum, error);
    buffer_free(&bytes);
    return is_whole;
}

int hold_outputs(struct memory *memory, const struct settings *settings, const struct site *site)
{
    int folder = open(output_root(memory, settings, site), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    while (folder >= 0 && flock(folder, LOCK_SH) != 0 && errno == EINTR)
        continue;
    return folder;
}
