#include "analyse/engine/guard.h"

#include "analyse/base/json.h"
#include "analyse/capture/format.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char *const DATABASE_LOGS[] = {"-wal", "-journal", "-shm"};

/* A file that may be in the way. Its bytes are read at most once, and only if its size leaves a doubt. */
struct obstacle {
    const char *path;
    struct stat status;
    struct content content;
};

static bool holds(struct obstacle *obstacle, struct content content)
{
    if ((uint64_t)obstacle->status.st_size != content.size)
        return false;
    if (!obstacle->content.size)
        obstacle->content = content_of_file(obstacle->path);
    return same_content(obstacle->content, content);
}

static char *numbered_folder(const struct guard *guard, unsigned number)
{
    return path_join(guard->memory, guard->base, memory_printf(guard->memory, KEPT_FOLDER "/%u", number));
}

static const char *folder_with_copy(const struct guard *guard, const char *name, struct obstacle *obstacle)
{
    const char *folder;
    for (unsigned number = 1; is_folder(folder = numbered_folder(guard, number)); number++) {
        const char *path = path_join(guard->memory, folder, name);
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == obstacle->status.st_size &&
            status.st_ino != obstacle->status.st_ino && holds(obstacle, content_of_file(path)))
            return folder;
    }
    return NULL;
}

static void count_kept(struct guard *guard, const char *folder)
{
    bool is_spread = guard->folder && !text_equal(guard->folder, folder);
    guard->folder = is_spread ? path_join(guard->memory, guard->base, KEPT_FOLDER) : folder;
    guard->files++;
}

/* A new folder each time, so that a move replaces nothing. Sets errno on failure. */
static bool open_numbered_folder(struct guard *guard)
{
    const char *outer = path_join(guard->memory, guard->base, KEPT_FOLDER);
    struct stat status;
    if (guard->opened)
        return true;
    if ((mkdir(outer, 0777) != 0 && errno != EEXIST) || lstat(outer, &status) != 0)
        return false;
    errno = S_ISDIR(status.st_mode) ? EEXIST : ENOTDIR;
    for (unsigned number = 1; !guard->opened && errno == EEXIST; number++) {
        const char *folder = numbered_folder(guard, number);
        guard->opened = mkdir(folder, 0777) == 0 ? folder : NULL;
    }
    return guard->opened;
}

static bool move_aside(struct guard *guard, int parent, const char *name, const char *path, struct error *error)
{
    int folder = open_numbered_folder(guard) ? open(guard->opened, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    bool moved = folder >= 0 && renameat(parent, name, folder, name) == 0;
    if (moved)
        count_kept(guard, guard->opened);
    moved = (moved && (!guard->sync || fsync(folder) == 0)) ||
            error_system(error, "cannot move %s to %s", path, path_join(guard->memory, guard->base, KEPT_FOLDER));
    if (folder >= 0)
        close(folder);
    return moved;
}

static bool clear_file(struct guard *guard, int parent, const char *name, const char *path,
                       const struct expendable *expendable, struct error *error)
{
    struct obstacle obstacle = {.path = path};
    if (fstatat(parent, name, &obstacle.status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT || error_system(error, "cannot write %s", path);
    if (S_ISDIR(obstacle.status.st_mode))
        return errno = EISDIR, error_system(error, "cannot write %s", path);
    bool may_go = !obstacle.status.st_size;
    if (!may_go && expendable && S_ISREG(obstacle.status.st_mode)) {
        may_go = holds(&obstacle, expendable->fresh) || holds(&obstacle, expendable->remade);
        const char *folder = may_go ? NULL : folder_with_copy(guard, name, &obstacle);
        if (folder)
            count_kept(guard, folder);
        may_go |= folder != NULL;
    }
    if (!may_go)
        return move_aside(guard, parent, name, path, error);
    return unlinkat(parent, name, 0) == 0 || error_system(error, "cannot write %s", path);
}

bool guard_clear(struct guard *guard, int parent, const char *name, const char *path, struct expendable expendable,
                 struct error *error)
{
    size_t logs = ends_with(name, ".db") ? COUNT_OF(DATABASE_LOGS) : 0, files_before = guard->files;
    for (size_t i = 0; i < logs; i++) {
        const char *log = memory_printf(guard->memory, "%s%s", path, DATABASE_LOGS[i]);
        if (!clear_file(guard, parent, path_name(log), log, NULL, error))
            return false;
    }
    return clear_file(guard, parent, name, path, guard->files == files_before ? &expendable : NULL, error);
}

void list_kept(struct memory *memory, json_t *kept, const char *folder, size_t files)
{
    if (files)
        json_array_append_new(
            kept, json_pack("{so sI}", "folder", json_of_bytes(memory, folder), "files", (json_int_t)files));
}

json_t *json_of_content_hash(uint64_t content_hash)
{
    char text[24];
    snprintf(text, sizeof text, "%016" PRIx64, content_hash);
    return json_string(text);
}

uint64_t content_hash_of_json(const json_t *text)
{
    return json_is_string(text) ? strtoull(json_string_value(text), NULL, 16) : 0;
}

json_t *provenance_create(bool is_part)
{
    return json_pack("{s[] sb}", "sources", "part", is_part);
}

void provenance_add(json_t *provenance, uint64_t source)
{
    json_array_append_new(json_object_get(provenance, "sources"), json_of_content_hash(source));
}

bool provenance_covers(const json_t *fresh, const json_t *earlier)
{
    const json_t *at_hand = json_object_get(fresh, "sources"), *needed = json_object_get(earlier, "sources");
    bool covers = json_array_size(needed) &&
                  (json_is_true(json_object_get(earlier, "part")) || !json_is_true(json_object_get(fresh, "part")));
    json_t *set = json_object();
    for (size_t i = 0; i < json_array_size(at_hand); i++)
        json_object_set_new(set, json_string_value(json_array_get(at_hand, i)), json_true());
    for (size_t i = 0; covers && i < json_array_size(needed); i++)
        covers = json_object_get(set, json_string_value(json_array_get(needed, i)));
    json_decref(set);
    return covers;
}
