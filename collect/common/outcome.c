#include "collect/common/outcome.h"

#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "collect/common/files.h"
#include "schemas/capture_format.h"

static const char *const state_names[] = {[OUTCOME_CAPTURED] = CAPTURE_OUTCOME_CAPTURED,
                                          [OUTCOME_EMPTY] = CAPTURE_OUTCOME_EMPTY,
                                          [OUTCOME_FAILED] = CAPTURE_OUTCOME_FAILED};

static bool outcome_path(char path[PATH_MAX], const char *folder, const char *source)
{
    return folder[0] && format_text(path, PATH_MAX, "%s/" CAPTURE_OUTCOME_PREFIX "%s.json", folder, source);
}

/* A reason may quote a path or a tool's output, and JSON holds only UTF-8. */
static json_t *string_of_bytes(char *text)
{
    json_t *string = json_string(text);
    for (char *byte = text; !string && *byte; byte++)
        if (*byte & 0x80)
            *byte = '?';
    return string ? string : json_string(text);
}

void outcome_write(const char *folder, const char *source, enum outcome_state state, const char *format, ...)
{
    struct outcome outcome;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(outcome.text, sizeof(outcome.text), format, arguments);
    va_end(arguments);
    char path[PATH_MAX];
    json_t *object = json_pack("{s:s, s:o}", "state", state_names[state], "text", string_of_bytes(outcome.text));
    char *text = json_dumps(object, JSON_PRESERVE_ORDER);
    if (text && outcome_path(path, folder, source))
        replace_file(path, text); /* a full disk is warned of by those who write the data */
    free(text);
    json_decref(object);
}

struct outcome outcome_read(const char *folder, const char *source)
{
    struct outcome outcome = {OUTCOME_NONE, ""};
    char path[PATH_MAX];
    json_t *object = outcome_path(path, folder, source) ? json_load_file(path, 0, NULL) : NULL;
    const char *name = NULL;
    const char *text = NULL;
    if (json_unpack(object, "{s:s, s:s}", "state", &name, "text", &text) == 0) {
        for (size_t state = OUTCOME_CAPTURED; state < COUNT_OF(state_names); state++)
            if (strcmp(name, state_names[state]) == 0)
                outcome.state = state;
        format_text(outcome.text, sizeof(outcome.text), "%s", text);
    }
    json_decref(object);
    return outcome;
}
