#include "analyse/input/kineto/text.h"

#include <jansson.h>

#define LONGEST_NAME (64 * KIB)
#define LONGEST_METADATA_LINE (LONGEST_TEXT_ITEM / 4)

static const char *const EVENT_KEYS[EVENT_MEMBER_COUNT] = {"\"ph\"",  "\"cat\"", "\"name\"", "\"pid\"",
                                                           "\"tid\"", "\"ts\"",  "\"dur\"",  "\"args\""};
static const char *const DOCUMENT_KEYS[TORCH_OTHER] = {[TORCH_END] = "",
                                                       [TORCH_CUT] = "",
                                                       [TORCH_EVENTS] = "\"traceEvents\"",
                                                       [TORCH_SCHEMA_VERSION] = "\"schemaVersion\"",
                                                       [TORCH_DEVICES] = "\"deviceProperties\"",
                                                       [TORCH_BASE_TIME] = "\"baseTimeNanoseconds\"",
                                                       [TORCH_DISTRIBUTED] = "\"distributedInfo\"",
                                                       [TORCH_HOST_NAME] = "\"host_name\""};

/* `count` if it is none of them. */
static size_t index_of(struct text_span key, const char *const *keys, size_t count)
{
    size_t i = 0;
    while (i < count && !(span_length(key) > 1 && keys[i][0] && key.at[1] == keys[i][1] && span_is(key, keys[i])))
        i++;
    return i;
}

static const char *skip_blanks(const char *at, const char *end)
{
    while (at < end && is_blank(*at))
        at++;
    return at;
}

static bool comes(const char *at, const char *end, const char *text)
{
    return span_starts_with((struct text_span){skip_blanks(at, end), end}, text);
}

static struct text_span unread(const struct text_stream *text)
{
    return (struct text_span){text->window.bytes + text->position, text->window.bytes + text->window.length};
}

static void move_to(struct text_stream *text, const char *at)
{
    text->position = (size_t)(at - text->window.bytes);
}

/* PyTorch gives each piece of the user's metadata a line, which may hold anything. */
static bool skip_broken_line(struct text_stream *text)
{
    const char *end;
    while (!(end = span_find(unread(text), "\n")))
        if (span_length(unread(text)) > LONGEST_METADATA_LINE || !text_stream_more(text))
            return false;
    struct text_span line = span_trimmed((struct text_span){unread(text).at, end});
    if (!span_ends_with(line, ",") || span_find(line, "\"traceEvents\""))
        return false;
    for (size_t key = TORCH_EVENTS; key < TORCH_OTHER; key++)
        if (span_starts_with(line, DOCUMENT_KEYS[key]))
            return false;
    struct buffer object = {.memory = text->window.memory};
    buffer_add_text(&object, "{");
    buffer_add(&object, line.at, span_length(line) - 1);
    buffer_add_text(&object, "}");
    json_t *members = json_loadb(object.bytes, object.length, JSON_DECODE_INT_AS_REAL, NULL);
    bool is_broken = !members;
    json_decref(members);
    buffer_free(&object);
    if (is_broken)
        move_to(text, end);
    return is_broken;
}

static bool ends_line(struct text_span rest)
{
    while (rest.at < rest.end && *rest.at != '\n' && (is_blank(*rest.at) || *rest.at == ','))
        rest.at++;
    return span_starts_with(rest, "\n");
}

enum torch_key torch_next_member(struct text_stream *text, struct text_span *value)
{
    bool is_on_new_line = ends_line(unread(text));
    char first = json_stream_peek(text);
    if (json_stream_leave(text))
        return TORCH_CLOSING;
    if (first && is_on_new_line && skip_broken_line(text))
        return TORCH_OTHER;
    if (!json_stream_next(text, value))
        return first ? TORCH_CUT : TORCH_END;
    if (!comes(unread(text).at, unread(text).end, ":"))
        return TORCH_OTHER;
    enum torch_key key = (enum torch_key)index_of(*value, DOCUMENT_KEYS, TORCH_OTHER);
    if (key == TORCH_EVENTS && json_stream_enter(text, '['))
        return key;
    first = json_stream_peek(text);
    if (!json_stream_next(text, value))
        return first == '}' || first == ']' ? TORCH_OTHER : TORCH_CUT;
    return key == TORCH_EVENTS ? TORCH_OTHER : key;
}

/* Behind the colon of the key at `at`, or NULL. */
static const char *read_key(const char *at, const char *end, struct text_span *key)
{
    if (at == end || *at != '"')
        return NULL;
    *key = (struct text_span){at, at + 1};
    while (key->end < end && *key->end != '"' && *key->end != '\n')
        key->end++;
    if (key->end == end || *key->end++ != '"')
        return NULL;
    at = skip_blanks(key->end, end);
    return at < end && *at == ':' ? at + 1 : NULL;
}

/* Whether the event ends here, or goes on with a key: any, or one of those that are read. */
static bool event_continues(const char *at, const char *end, bool with_any_key)
{
    struct text_span key;
    at = skip_blanks(at, end);
    if (at < end && *at == '}')
        return with_any_key && (comes(at + 1, end, ",") || comes(at + 1, end, "]") || skip_blanks(at + 1, end) == end);
    return at < end && *at == ',' && read_key(skip_blanks(at + 1, end), end, &key) &&
           (with_any_key || index_of(key, EVENT_KEYS, EVENT_MEMBER_COUNT) < EVENT_MEMBER_COUNT);
}

/* NULL if it does not end before `end`. `has_own_line` says that it stands where PyTorch puts it, first on a line. */
static const char *name_end(const char *at, const char *end, bool has_own_line)
{
    const char *newline = has_own_line ? memchr(at, '\n', (size_t)(end - at)) : NULL;
    if (newline) {
        struct text_span line = span_trimmed((struct text_span){at + 1, newline});
        if (span_ends_with(line, "\",") && comes(newline, end, "\"pid\":"))
            return line.end - 1;
    }
    const char *quote = at + 1;
    while (quote < end && *quote != '"')
        quote += 1 + (*quote == '\\' && quote + 1 < end);
    if (quote < end && event_continues(quote + 1, end, true))
        return quote + 1;
    for (quote = at + 1; (quote = memchr(quote, '"', (size_t)(end - quote))); quote++)
        if (event_continues(quote + 1, end, false))
            return quote + 1;
    return NULL;
}

/* PyTorch indents the arguments by six, their closing brace by four and the event's by two. NULL in another layout. */
static const char *laid_out_arguments_end(const char *at, const char *end)
{
    if (*at != '{' || !ends_line((struct text_span){at + 1, end}))
        return NULL;
    while ((at = memchr(at, '\n', (size_t)(end - at)))) {
        struct text_span rest = {++at, end};
        if (span_starts_with(rest, "    }\n  }") || span_starts_with(rest, "    }\r\n  }"))
            return at + strlen("    }");
        if (!span_starts_with(rest, "      ") || (span_length(rest) > 6 && at[6] == '}'))
            break;
    }
    return NULL;
}

enum scan { SCAN_WHOLE, SCAN_CUT, SCAN_BROKEN };

/* Moves `text` to behind the event, or to where it stops making sense. */
static enum scan scan_event(struct text_span *text, struct torch_event *event)
{
    const char *end = text->end;
    for (text->at++;;) {
        const char *gap = text->at, *at = skip_blanks(gap, end);
        at = at < end && *at == ',' ? skip_blanks(at + 1, end) : at;
        if (at < end && *at == '}') {
            text->at = at + 1;
            return SCAN_WHOLE;
        }
        struct text_span key, value = {read_key(at, end, &key), NULL};
        if (!value.at)
            return end - at < JSON_LOOKAHEAD ? SCAN_CUT : SCAN_BROKEN;
        if ((value.at = skip_blanks(value.at, end)) == end)
            return SCAN_CUT;
        size_t member = index_of(key, EVENT_KEYS, EVENT_MEMBER_COUNT);
        if (member == EVENT_NAME && *value.at == '"')
            value.end = name_end(value.at, end,
                                 span_length(event->members[EVENT_CATEGORY]) && memchr(gap, '\n', (size_t)(at - gap)));
        else if (member != EVENT_ARGUMENTS || !(value.end = laid_out_arguments_end(value.at, end)))
            value.end = json_value_end(value.at, end);
        if (!value.end)
            return SCAN_CUT;
        if (member < EVENT_MEMBER_COUNT) {
            event->is_unclear |= span_length(event->members[member]) > 0;
            event->members[member] = value;
        }
        text->at = value.end;
    }
}

/* To the next event, or to the end of the list. */
static void skip_damage(struct text_stream *text)
{
    do {
        struct text_span rest = unread(text);
        for (char last = '\0'; rest.at < rest.end; last = is_blank(*rest.at) ? last : *rest.at, rest.at++) {
            if ((*rest.at == '{' && (comes(rest.at + 1, rest.end, "\"ph\"") || last == ',')) ||
                (*rest.at == ']' && last == '}')) {
                move_to(text, rest.at);
                return;
            }
        }
        text->position = MAX(text->position, text->window.length - MIN(text->window.length, JSON_LOOKAHEAD));
    } while (text_stream_more(text));
    text->position = text->window.length;
}

static void clear_event(struct torch_event *event)
{
    event->is_unclear = false;
    for (size_t i = 0; i < EVENT_MEMBER_COUNT; i++)
        event->members[i] = span_of("");
}

bool torch_next_event(struct text_stream *text, struct torch_event *event)
{
    struct text_span rest;
    clear_event(event);
    if (json_stream_peek(text) != '{')
        return json_stream_next(text, &rest);
    for (bool at_end = false;; at_end = !text_stream_more(text)) {
        rest = unread(text);
        enum scan scan = scan_event(&rest, event);
        /* A decision near the window's end may have lacked the text behind it. */
        bool is_sure = at_end || span_length(rest) >= (scan == SCAN_WHOLE ? JSON_LOOKAHEAD : LONGEST_NAME);
        if (scan == SCAN_WHOLE && is_sure) {
            move_to(text, rest.at);
            return true;
        }
        clear_event(event);
        if (scan == SCAN_BROKEN && is_sure) {
            move_to(text, rest.at);
            skip_damage(text);
            return event->is_unclear = true;
        }
        if (at_end) {
            text->position = text->window.length;
            return false;
        }
    }
}

bool torch_find_arguments(struct text_span arguments, const char *const *keys, size_t count, struct text_span *values)
{
    for (size_t i = 0; i < count; i++)
        values[i] = span_of("");
    for (const char *colon = arguments.at; (colon = memchr(colon, ':', (size_t)(arguments.end - colon))); colon++) {
        struct text_span key = span_trimmed((struct text_span){arguments.at, colon});
        if (!span_ends_with(key, "\"") || !(key.at = memrchr(key.at, '"', span_length(key) - 1)))
            continue;
        size_t i = index_of(key, keys, count);
        struct text_span rest = {colon + 1, arguments.end};
        if (i == count)
            continue;
        if (span_length(values[i]) || !json_next(&rest, &values[i]))
            return false;
        colon = values[i].end - 1;
    }
    return true;
}
