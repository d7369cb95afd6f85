#include "collect/common/settings_file.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "collect/common/clock.h"
#include "collect/common/files.h"

/* Returns NULL when the text does not convert. */
static char *from_utf16(const char *text, size_t *length)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (converter == (iconv_t)-1)
        return NULL;
    size_t room = *length * 2;
    char *converted = malloc(room);
    char *in = (char *)text;
    char *out = converted;
    size_t left = *length;
    if (converted && iconv(converter, &in, &left, &out, &room) == (size_t)-1) {
        free(converted);
        converted = NULL;
    } else if (converted) {
        *length = (size_t)(out - converted);
    }
    iconv_close(converter);
    return converted;
}

static bool starts_with(const char *text, size_t length, const char *mark)
{
    return length >= strlen(mark) && memcmp(text, mark, strlen(mark)) == 0;
}

bool settings_parse(const char *text, size_t length, struct settings *settings, struct failure *failure)
{
    char *converted = NULL;
    if (starts_with(text, length, "\xFF\xFE") || starts_with(text, length, "\xFE\xFF"))
        converted = from_utf16(text, &length);
    if (converted)
        text = converted;
    size_t mark = starts_with(text, length, "\xEF\xBB\xBF") ? 3 : 0;

    json_error_t error;
    json_t *object = json_loadb(text + mark, length - mark, 0, &error);
    free(converted);
    if (!object)
        return FAIL(failure, "line %d: %s", error.line, error.text);
    bool valid = json_is_object(object) ? settings_apply(settings, object, failure)
                                        : FAIL(failure, "expected a JSON object such as {\"enable\": 1}");
    json_decref(object);
    return valid;
}

static bool saved_anew(struct settings_file *file)
{
    /* Stamped before and after, so that a save in between is not seen twice. */
    struct stat before;
    struct stat after;
    if (stat(file->path, &before) != 0 || !S_ISREG(before.st_mode))
        return false;
    char *text = malloc(sizeof(file->text));
    ssize_t length = text ? read_small_file(file->path, text, sizeof(file->text)) : -1;
    int64_t modified_ns = timespec_ns(before.st_mtim);
    bool changed = length >= 0 && stat(file->path, &after) == 0 && timespec_ns(after.st_mtim) == modified_ns &&
                   (modified_ns != file->modified_ns || (size_t)length != file->length ||
                    memcmp(text, file->text, file->length) != 0);
    if (changed) {
        memcpy(file->text, text, (size_t)length);
        file->length = (size_t)length;
        file->modified_ns = modified_ns;
    }
    free(text);
    return changed;
}

bool settings_file_poll(struct settings_file *file, struct settings *settings)
{
    bool is_first = !file->modified_ns;
    if (saved_anew(file)) {
        bool valid = settings_parse(file->text, file->length, settings, &file->problem);
        if (!valid && file->length == sizeof(file->text) - 1)
            failure_set(&file->problem, "it is longer than %d bytes", SETTINGS_FILE_MAX - 1);
        file->warn_at_ns = valid ? 0 : steady_ns() + (is_first ? 0 : SECOND_NS);
        if (valid)
            return true;
    }
    if (file->warn_at_ns && steady_ns() >= file->warn_at_ns) {
        if (!file->quiet)
            say("warning: %s: %s; the settings stay as they were", file->path, file->problem.text);
        file->warn_at_ns = 0;
    }
    return false;
}
