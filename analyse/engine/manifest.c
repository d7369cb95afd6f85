#include "analyse/engine/manifest.h"

#include "analyse/base/json.h"
#include "analyse/engine/catalogue.h"
#include "analyse/model/rank_digest.h"
#include "schemas/version.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

/* Format 1 has no content hashes, so nothing vouches for its files. */
#define MANIFEST_FORMAT 2
#define BARE_FOLDER BARE_OUTPUT_FOLDER "/"

const char *capture_root(struct memory *memory, const struct run_options *options,
                         const struct capture_location *location)
{
    return options->output_folder ? path_join(memory, options->output_folder, location->relative) : location->path;
}

bool spares_results(const struct run_options *options, const struct capture_location *location)
{
    return reads_results(location) || (location->own_outputs && !options->output_folder);
}

const char *output_root(struct memory *memory, const struct run_options *options,
                        const struct capture_location *location)
{
    const char *capture = capture_root(memory, options, location);
    if (spares_results(options, location))
        return path_join(memory, capture, location->own_outputs);
    return has_msprof_layout(location) ? capture : path_join(memory, capture, VENDOR_OUTPUT_FOLDER);
}

bool stage_outputs(struct staging *staging, struct memory *memory, const struct run_options *options,
                   const struct capture_location *location, struct error *error)
{
    return staging_open(staging, memory, output_root(memory, options, location),
                        has_msprof_layout(location) && !spares_results(options, location), options->sync, error);
}

const char *output_name(const struct capture *capture, const struct output *output)
{
    const char *pattern = has_msprof_layout(capture->location) ? output->bare_file : output->file;
    if (!pattern || !condition_holds(output->only, capture->facts.traits))
        return NULL;
    const char *possible = capture->location->format->outputs;
    if (possible && !list_holds(possible, ' ', output->key))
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

const char *manifest_name(const struct capture_location *location)
{
    return has_msprof_layout(location) ? BARE_FOLDER MANIFEST_FILE : MANIFEST_FILE;
}

static const char *manifest_path(struct memory *memory, const struct run_options *options,
                                 const struct capture_location *location)
{
    return path_join(memory, output_root(memory, options, location), manifest_name(location));
}

json_t *manifest_read(struct memory *memory, const struct run_options *options, const struct capture_location *location)
{
    struct error error;
    json_t *manifest = read_json_file(memory, manifest_path(memory, options, location), &error);
    int64_t format = json_integer_at(manifest, "format", 0);
    if ((format == 1 || (format == MANIFEST_FORMAT && json_is_object(json_object_get(manifest, "digests")))) &&
        json_is_object(json_object_get(manifest, "files")) && json_is_array(json_object_get(manifest, "outputs")) &&
        json_is_object(json_object_get(manifest, "summary")))
        return manifest;
    json_decref(manifest);
    return NULL;
}

struct peaks_name {
    char text[64];
};

/* Empty without the options. */
static struct peaks_name name_peaks(const struct peaks *peaks)
{
    struct peaks_name name = {""};
    if (peaks->tflops || peaks->gb_per_s)
        snprintf(name.text, sizeof name.text, "%.15g,%.15g", peaks->tflops, peaks->gb_per_s);
    return name;
}

json_t *manifest_create(struct capture *capture, const struct run_options *options)
{
    json_t *provenance = provenance_create(*options->selection_text);
    provenance_add(provenance, capture_content_hash(capture, 1));
    json_t *manifest =
        json_pack("{si ss so ss so s[] s{} s{} s{}}", "format", MANIFEST_FORMAT, "version", NPUPROF_VERSION, "inputs",
                  json_of_content_hash(capture->fingerprint), "steps", options->selection_text, "provenance",
                  provenance, "outputs", "files", "digests", "summary");
    if (options->peaks.tflops || options->peaks.gb_per_s)
        json_object_set_new(manifest, "peaks", json_string(name_peaks(&options->peaks).text));
    return manifest;
}

bool manifest_has_peaks(const json_t *manifest, const struct run_options *options)
{
    return text_equal(json_text_at(manifest, "peaks"), name_peaks(&options->peaks).text);
}

uint64_t manifest_source(const json_t *manifest)
{
    return content_hash_of_json(json_array_get(json_object_get(json_object_get(manifest, "provenance"), "sources"), 0));
}

/* The state of the input files is kept as the manifest's date, so that equal captures give equal bytes. */
static struct timespec date_for(const struct capture *capture)
{
    return (struct timespec){capture->last_change, seal_of(capture->file_state)};
}

void manifest_seal(const struct capture *capture, const struct run_options *options)
{
    utimensat(AT_FDCWD, manifest_path(capture->memory, options, capture->location),
              (struct timespec[]){{.tv_nsec = UTIME_OMIT}, date_for(capture)}, AT_SYMLINK_NOFOLLOW);
}

/* Lustre and others store whole seconds. */
static bool inputs_are_untouched(const struct capture *capture, const struct run_options *options)
{
    struct stat status;
    struct timespec date = date_for(capture);
    return stat(manifest_path(capture->memory, options, capture->location), &status) == 0 &&
           status.st_mtim.tv_sec == date.tv_sec && (status.st_mtim.tv_nsec == date.tv_nsec || !status.st_mtim.tv_nsec);
}

bool manifest_is_of_run(const json_t *manifest, uint64_t fingerprint, const struct run_options *options)
{
    return json_integer_at(manifest, "format", 0) == MANIFEST_FORMAT &&
           text_equal(json_text_at(manifest, "version"), NPUPROF_VERSION) &&
           content_hash_of_json(json_object_get(manifest, "inputs")) == fingerprint &&
           text_equal(json_text_at(manifest, "steps"), options->selection_text) &&
           manifest_has_peaks(manifest, options);
}

bool manifest_describes(const json_t *manifest, struct capture *capture, const struct run_options *options)
{
    return manifest_is_of_run(manifest, capture->fingerprint, options) &&
           ((!capture->content_hash && inputs_are_untouched(capture, options)) ||
            manifest_source(manifest) == capture_content_hash(capture, 1));
}

bool manifest_is_complete(const json_t *manifest)
{
    return text_equal(json_text_at(json_object_get(manifest, "summary"), "status"), "complete");
}

bool manifest_is_current(const json_t *manifest, struct capture *capture, const struct run_options *options)
{
    return manifest_describes(manifest, capture, options) &&
           manifest_files_are_there(manifest, capture->memory,
                                    output_root(capture->memory, options, capture->location));
}

bool manifest_lists(const json_t *manifest, const char *key)
{
    const json_t *keys = json_object_get(manifest, "outputs");
    for (size_t i = 0; i < json_array_size(keys); i++)
        if (json_is_string(json_array_get(keys, i)) && text_equal(json_string_value(json_array_get(keys, i)), key))
            return true;
    return false;
}

bool manifest_covers(const json_t *manifest, const struct run_options *options)
{
    for (const struct output *output = OUTPUTS; output < OUTPUTS + OUTPUT_COUNT; output++)
        if (is_requested(options, output) && !manifest_lists(manifest, output->key))
            return false;
    return true;
}

bool outputs_are_current(struct capture *capture, const struct run_options *options)
{
    json_t *manifest = options->force ? NULL : manifest_read(capture->memory, options, capture->location);
    struct error error;
    bool are_current =
        manifest_is_complete(manifest) && manifest_covers(manifest, options) &&
        manifest_is_current(manifest, capture, options) &&
        (!wants_digests(options) || digest_is_whole(capture->memory, options, capture->location, &error));
    json_decref(manifest);
    return are_current;
}

bool digest_read(const struct run_options *options, const struct capture_location *location, struct buffer *bytes,
                 uint32_t *checksum, struct error *error)
{
    struct memory *memory = bytes->memory;
    char *path = path_join(memory, output_root(memory, options, location),
                           has_msprof_layout(location) ? BARE_FOLDER DIGEST_FILE : DIGEST_FILE);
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
                            : digest_check(bytes, checksum, error) || error_wrap(error, "cannot use %s", path);
    close(file);
    return is_whole;
}

bool digest_is_whole(struct memory *memory, const struct run_options *options, const struct capture_location *location,
                     struct error *error)
{
    struct buffer bytes = {.memory = memory};
    uint32_t checksum;
    bool is_whole = digest_read(options, location, &bytes, &checksum, error);
    buffer_free(&bytes);
    return is_whole;
}

int hold_outputs(struct memory *memory, const struct run_options *options, const struct capture_location *location,
                 bool waits)
{
    int folder = open(output_root(memory, options, location), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    while (folder >= 0 && flock(folder, LOCK_SH | (waits ? 0 : LOCK_NB)) != 0) {
        if (errno == EWOULDBLOCK) {
            close(folder);
            return -1;
        }
        if (errno != EINTR)
            break;
    }
    return folder;
}
