#include "collect/common/folder.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collect/common/files.h"
#include "collect/common/host.h"
#include "schemas/capture_format.h"
#include "schemas/version.h"

void folder_begin(struct folder *folder, const struct control *control, bool of_host, unsigned cycle)
{
    char host[HOST_NAME_MAX + 1];
    host_name(host);
    const char *worker = control->settings.worker_name[0] ? control->settings.worker_name : host;
    *folder = (struct folder){.suffix = of_host ? CAPTURE_HOST_SUFFIX : CAPTURE_PROCESS_SUFFIX, .start_ns = wall_ns()};
    memcpy(folder->parent, control->directory, sizeof(folder->parent));
    format_text(folder->stem, sizeof(folder->stem), "%s_%d", worker, (int)getpid());
    folder->manifest = json_pack(
        "{s:i, s:s, s:s, s:s, s:s, s:s, s:i, s:i, s:I, s:[], s:o}", "version", CAPTURE_FORMAT_VERSION, "npuprof",
        NPUPROF_VERSION, "kind", of_host ? CAPTURE_KIND_HOST : CAPTURE_KIND_PROCESS, "session", control->session->id,
        "host", host, "worker", worker, "pid", (int)getpid(), "cycle", (int)cycle, "start_ns",
        (json_int_t)folder->start_ns, "sources", "settings", settings_describe(&control->settings));
}

static bool save_json(const char *folder, const char *name, const json_t *object)
{
    char path[PATH_MAX];
    char *text = json_dumps(object, JSON_INDENT(2) | JSON_PRESERVE_ORDER);
    bool saved = text && path_join(path, folder, name) && replace_file(path, text);
    int cause = errno;
    free(text);
    errno = cause;
    return saved;
}

static void remove_folder(struct folder *folder)
{
    static const char *const own_files[] = {CAPTURE_MANIFEST_FILE, CAPTURE_METADATA_FILE};
    char path[PATH_MAX];
    for (size_t i = 0; i < COUNT_OF(own_files); i++)
        if (path_join(path, folder->path, own_files[i]))
            unlink(path);
    rmdir(folder->path);
    folder->path[0] = '\0';
}

/* torch_npu's name, which ends in the local time to the millisecond. A name that is taken moves on by one. */
static bool make_unique_folder(struct folder *folder)
{
    for (int64_t ms = folder->start_ns / MILLISECOND_NS;; ms++) {
        time_t seconds = ms / 1000;
        struct tm local;
        char stamp[32];
        strftime(stamp, sizeof(stamp), "%Y%m%d%H%M%S", localtime_r(&seconds, &local));
        errno = ENAMETOOLONG;
        if (!format_text(folder->path, sizeof(folder->path), "%s/%s_%s%03d%s", folder->parent, folder->stem, stamp,
                         (int)(ms % 1000), folder->suffix))
            return false;
        if (mkdir(folder->path, FOLDER_MODE) == 0)
            return true;
        if (errno != EEXIST)
            return false;
    }
}

bool folder_create(struct folder *folder, json_t *metadata, struct failure *failure)
{
    bool made = make_directories(folder->parent) && make_unique_folder(folder);
    if (made && save_json(folder->path, CAPTURE_MANIFEST_FILE, folder->manifest) &&
        save_json(folder->path, CAPTURE_METADATA_FILE, metadata))
        return true;
    failure_set(failure, "cannot write a capture in %s: %s", folder->parent, strerror(errno));
    if (made)
        remove_folder(folder);
    folder->path[0] = '\0';
    return false;
}

static void save_or_warn(const char *folder, const char *name, const json_t *object)
{
    if (!save_json(folder, name, object))
        say("warning: cannot write %s/%s: %s", folder, name, strerror(errno));
}

void folder_replace_manifest(const char *path, const json_t *manifest)
{
    save_or_warn(path, CAPTURE_MANIFEST_FILE, manifest);
}

void folder_save(const struct folder *folder)
{
    if (folder->path[0])
        folder_replace_manifest(folder->path, folder->manifest);
}

void folder_save_metadata(const struct folder *folder, json_t *metadata)
{
    char path[PATH_MAX];
    if (!folder->path[0] || !path_join(path, folder->path, CAPTURE_METADATA_FILE))
        return;
    json_t *merged = json_load_file(path, 0, NULL); /* a framework's profiler may have added keys */
    save_or_warn(folder->path, CAPTURE_METADATA_FILE, json_object_update(merged, metadata) == 0 ? merged : metadata);
    json_decref(merged);
}

void folder_list(struct folder *folder, const char *key, json_t *value)
{
    if (!json_object_get(folder->manifest, key))
        json_object_set_new(folder->manifest, key, json_array());
    json_t *list = json_object_get(folder->manifest, key);
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (json_equal(json_array_get(list, i), value)) {
            json_decref(value);
            return;
        }
    }
    json_array_append_new(list, value);
}

void folder_end(struct folder *folder, const char *reason)
{
    json_object_set_new(folder->manifest, "end_ns", json_integer(wall_ns()));
    json_object_set_new(folder->manifest, "stop_reason", json_string(reason));
    folder_save(folder);
    json_decref(folder->manifest);
    folder->manifest = NULL;
}

void folder_discard(struct folder *folder)
{
    if (folder->path[0])
        remove_folder(folder);
    json_decref(folder->manifest);
    folder->manifest = NULL;
}
