/* The functions of files.h that read a small file whole: as bytes, as text and as JSON. */
#include "analyse/base/escape.h"
#include "analyse/base/files.h"
#include "analyse/base/utf16.h"
#include "schemas/limits.h"

#include <errno.h>
#include <unistd.h>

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

bool read_text_file(const char *path, struct buffer *out, struct error *error)
{
    struct buffer raw = {.memory = out->memory};
    bool succeeded = read_small_file(path, &raw, error);
    if (succeeded) {
        const char *text = buffer_text(&raw);
        size_t mark = starts_with(text, "\xEF\xBB\xBF") ? 3 : 0;
        if (utf16_mark(text))
            utf16_convert(out, utf16_mark(text), text + UTF16_MARK_BYTES, raw.length - UTF16_MARK_BYTES);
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
