#include "analyse/cli/manifest.h"

#include "analyse/base/json.h"
#include "analyse/cli/catalogue.h"
#include "schemas/version.h"

#include <inttypes.h>

#define MANIFEST_FORMAT 1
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
    return site->is_bare ? "mindstudio_profiler_output/npuanalyse_manifest.json" : "npuanalyse_manifest.json";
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
                     inputs, "steps", settings->steps_text, "outputs", "files", "summary");
}

/* The inputs' times are compared with the manifest's own, and not stored, so that equal captures give equal bytes. */
bool manifest_is_current(const json_t *manifest, const struct capture *capture, const struct settings *settings)
{
    json_t *fresh = manifest_create(capture, settings), *size;
    const char *keys[] = {"version", "inputs", "steps"}, *name;
    struct stat status;
    bool is_current = manifest && stat(manifest_path(capture->memory, settings, capture->site), &status) == 0 &&
                      modification_time(&status) >= capture->latest_change;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        is_current = is_current && text_equal(json_text_at(manifest, keys[i]), json_text_at(fresh, keys[i]));
    json_decref(fresh);
    const char *root = output_root(capture->memory, settings, capture->site);
    json_object_foreach(json_object_get(manifest, "files"), name, size) is_current =
        is_current && lstat(path_join(capture->memory, root, name), &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_size == json_integer_value(size);
    return is_current;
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
