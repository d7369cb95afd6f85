#include "analyse/base/files.h"

#include "analyse/base/escape.h"
#include "schemas/limits.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

char *path_join(struct memory *memory, const char *folder, const char *name)
{
    bool needs_slash = *folder && *name && !ends_with(folder, "/");
    return memory_printf(memory, "%s%s%s", folder, needs_slash ? "/" : "", name);
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

uint64_t file_size(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

bool list_folder(struct memory *memory, const char *path, struct listing *listing, struct error *error)
{
    *listing = (struct listing){0};
    DIR *folder = opendir(path);
    if (!folder)
        return error_system(error, "cannot read the folder %s", path);
    size_t capacity = 0;
    const struct dirent *entry;
    while (errno = 0, (entry = readdir(folder))) {
        if (text_equal(entry->d_name, ".") || text_equal(entry->d_name, ".."))
            continue;
        listing->names = memory_grow(memory, listing->names, &capacity, listing->count + 1, sizeof(char *));
        listing->names[listing->count++] = memory_printf(memory, "%s", entry->d_name);
    }
    bool complete = !errno || error_system(error, "cannot read the folder %s", path);
    closedir(folder);
    if (listing->count)
        qsort(listing->names, listing->count, sizeof(char *), compare_names);
    return complete;
}

bool list_searchable_folder(struct memory *memory, const char *path, struct listing *listing, struct error *error)
{
    return list_folder(memory, path, listing, error) &&
           (access(path, X_OK) == 0 || error_system(error, "cannot read the folder %s", path));
}

void listing_free(struct memory *memory, struct listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        memory_free(memory, listing->names[i]);
    memory_free(memory, listing->names);
    *listing = (struct listing){0};
}

bool make_folders(const char *path, struct error *error)
{
    char partial[PATH_MAX];
    size_t length = strlen(path);
    if (length >= sizeof partial)
        return error_set(error, "cannot create the folder %s: the path is too long", path);
    if (is_folder(path))
        return true;
    for (size_t end = 1; end <= length; end++) {
        if (end < length && path[end] != '/')
            continue;
        memcpy(partial, path, end);
        partial[end] = '\0';
        if (mkdir(partial, 0777) == 0)
            continue;
        int cause = errno == EEXIST ? ENOTDIR : errno;
        if (!is_folder(partial)) {
            errno = cause;
            return error_system(error, "cannot create the folder %s", partial);
        }
    }
    return true;
}

int open_regular(const char *path, struct error *error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    if (file < 0) {
        error_system(error, "cannot read %s", path);
    } else if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) {
        error_set(error, "cannot read %s: not a regular file", path);
        close(file);
        file = -1;
    }
    return file;
}

bool read_small_file(const char *path, struct buffer *out, struct error *error)
{
    int file = open_regular(path, error);
    if (file < 0)
        return false;
    ssize_t length;
    do {
        length = read(file, buffer_room(out, 16 * KIB), 16 * KIB);
        out->length += length > 0 ? (size_t)length : 0;
    } while ((length > 0 && out->length <= LARGEST_TEXT_FILE) || (length < 0 && errno == EINTR));
    if (length < 0)
        error_system(error, "cannot read %s", path);
    else if (length > 0)
        error_set(error, "cannot read %s: it is larger than %zu MiB", path, LARGEST_TEXT_FILE / MIB);
    close(file);
    return length == 0;
}

static void add_code_point(struct buffer *out, uint32_t code)
{
    size_t more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    uint8_t bytes[4] = {(uint8_t)(more ? 0xFF80 >> more | code >> 6 * more : code)};
    for (size_t i = 1; i <= more; i++)
        bytes[i] = 0x80 | (code >> 6 * (more - i) & 0x3F);
    buffer_add(out, bytes, more + 1);
}

/* What Windows editors and PowerShell write. */
static void add_utf16(struct buffer *out, const uint8_t *bytes, size_t length, bool big_endian)
{
    uint32_t high = 0;
    for (size_t i = 0; i + 1 < length; i += 2) {
        uint32_t unit = (uint32_t)bytes[i + !big_endian] << 8 | bytes[i + big_endian];
        if ((unit & 0xFC00) == 0xDC00 && high)
            add_code_point(out, 0x10000 + ((high & 0x3FF) << 10) + (unit & 0x3FF));
        else if ((unit & 0xFC00) != 0xD800)
            add_code_point(out, unit);
        high = (unit & 0xFC00) == 0xD800 ? unit : 0;
    }
}

bool read_text_file(const char *path, struct buffer *out, struct error *error)
{
    struct buffer raw = {.memory = out->memory};
    bool succeeded = read_small_file(path, &raw, error);
    if (succeeded) {
        const char *text = buffer_text(&raw);
        size_t mark = starts_with(text, "\xEF\xBB\xBF") ? 3 : 0;
        if (starts_with(text, "\xFF\xFE") || starts_with(text, "\xFE\xFF"))
            add_utf16(out, (const uint8_t *)text + 2, raw.length - 2, text[0] == '\xFE');
        else
            escape_utf8(out, text + mark, raw.length - mark);
    }
    buffer_free(&raw);
    return succeeded;
}

static size_t non_finite_length(const char *text)
{
    static const char *const WORDS[] = {"NaN", "Infinity", "-Infinity"};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        if (starts_with(text, WORDS[i]))
            return strlen(WORDS[i]);
    return 0;
}

/* Python writes NaN and Infinity, which JSON lacks. They are kept as texts. */
static void quote_non_finite(struct buffer *text)
{
    struct buffer quoted = {.memory = text->memory};
    bool in_string = false;
    for (const char *at = buffer_text(text); *at;) {
        size_t word = in_string ? 0 : non_finite_length(at);
        size_t length = word ? word : in_string && *at == '\\' && at[1] ? 2 : 1;
        in_string ^= *at == '"';
        buffer_add_text(&quoted, word ? "\"" : "");
        buffer_add(&quoted, at, length);
        buffer_add_text(&quoted, word ? "\"" : "");
        at += length;
    }
    buffer_free(text);
    *text = quoted;
}

json_t *read_json_file(struct memory *memory, const char *path, struct error *error)
{
    struct buffer text = {.memory = memory};
    json_t *document = NULL;
    if (read_text_file(path, &text, error)) {
        json_error_t problem;
        if (strstr(buffer_text(&text), "NaN") || strstr(buffer_text(&text), "Infinity"))
            quote_non_finite(&text);
        document = json_loads(buffer_text(&text), JSON_ALLOW_NUL, &problem);
        /* Integers beyond 64 bits are valid JSON, and users' metadata may hold them. */
        if (!document && starts_with(problem.text, "too big"))
            document = json_loads(buffer_text(&text), JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &problem);
        if (!document)
            error_set(error, "%s is not valid JSON: line %d, column %d: %s", path, problem.line, problem.column,
                      problem.text);
    }
    buffer_free(&text);
    return document;
}

bool write_fully(int file, const void *bytes, size_t length)
{
    for (const char *next = bytes; length;) {
        ssize_t written = write(file, next, length);
        if (written < 0 && errno != EINTR)
            return false;
        if (written > 0) {
            next += written;
            length -= (size_t)written;
        }
    }
    return true;
}
