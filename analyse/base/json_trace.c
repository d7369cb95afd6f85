/*
 * One pass over each event finds its members and lists its arguments. PyTorch copies names and arguments into its
 * traces without escaping them, so these are often not JSON:
 *
 *     "ph": "X", "cat": "user_annotation", "name": "say "hi", twice",
 *     "pid": 7, ...
 *
 * Where such a name ends is told by PyTorch's layout if the event has it, and else by what follows: a quote ends the
 * name only if the event can go on behind it. A member that is there twice makes the event unclear.
 */
#include "analyse/base/json_trace.h"

#define LONGEST_NAME (64 * KIB)

/* EVENT_MEMBER_COUNT if it is none of them. */
static inline enum event_member member_of(struct text_span key)
{
    switch (span_length(key)) {
    case 2:
        return span_is(key, "ph")   ? EVENT_PHASE
               : span_is(key, "ts") ? EVENT_START
               : span_is(key, "id") ? EVENT_ID
                                    : EVENT_MEMBER_COUNT;
    case 3:
        return span_is(key, "pid")   ? EVENT_PID
               : span_is(key, "tid") ? EVENT_THREAD
               : span_is(key, "dur") ? EVENT_DURATION
               : span_is(key, "cat") ? EVENT_CATEGORY
                                     : EVENT_MEMBER_COUNT;
    default:
        return span_is(key, "name") ? EVENT_NAME : span_is(key, "args") ? EVENT_ARGUMENTS : EVENT_MEMBER_COUNT;
    }
}

/* Behind the colon of the key at `at`, or NULL. */
static inline const char *read_key(const char *at, const char *end, struct text_span *key)
{
    if (at == end || *at != '"')
        return NULL;
    *key = (struct text_span){at + 1, json_find_either(at + 1, end, '"', '\n')};
    if (key->end == end || *key->end != '"')
        return NULL;
    at = json_skip_blanks(key->end + 1, end);
    return at < end && *at == ':' ? at + 1 : NULL;
}

/* To the next key, or to the closing brace. */
static inline const char *skip_comma(const char *at, const char *end)
{
    at = json_skip_blanks(at, end);
    return at < end && *at == ',' ? json_skip_blanks(at + 1, end) : at;
}

/* Whether the event ends here, or goes on with a key: any, or one of those that are read. */
static bool event_continues(const char *at, const char *end, bool with_any_key)
{
    struct text_span key;
    at = json_skip_blanks(at, end);
    if (at < end && *at == '}')
        return with_any_key &&
               (json_comes(at + 1, end, ",") || json_comes(at + 1, end, "]") || json_skip_blanks(at + 1, end) == end);
    return at < end && *at == ',' && read_key(json_skip_blanks(at + 1, end), end, &key) &&
           (with_any_key || member_of(key) < EVENT_MEMBER_COUNT);
}

/* NULL if it does not end before `end`. `has_own_line` says that it stands where PyTorch puts it, first on a line. */
static const char *name_end(const char *at, const char *end, bool has_own_line)
{
    const char *newline = has_own_line ? memchr(at, '\n', (size_t)(end - at)) : NULL;
    if (newline) {
        struct text_span line = span_trimmed((struct text_span){at + 1, newline});
        if (span_ends_with(line, "\",") && json_comes(newline, end, "\"pid\":"))
            return line.end - 1;
    }
    const char *quote = at + 1;
    while ((quote = json_find_either(quote, end, '"', '\\')) < end && *quote != '"')
        quote += 1 + (quote + 1 < end);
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
    if (*at != '{' || !json_ends_line((struct text_span){at + 1, end}))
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

/* Behind the object at `at`. NULL if it is none, or does not end before `end`, or cannot be listed. */
static const char *list_arguments(const char *at, const char *end, struct json_event *event)
{
    event->argument_count = 0;
    if (*at++ != '{')
        return NULL;
    while ((at = skip_comma(at, end)) < end && *at != '}' && event->argument_count < MOST_LISTED_ARGUMENTS) {
        struct json_argument *argument = &event->arguments[event->argument_count];
        if (!(at = read_key(at, end, &argument->key)) || (at = json_skip_blanks(at, end)) == end)
            return NULL;
        argument->value.at = at;
        if (!(at = argument->value.end = json_value_end(at, end)))
            return NULL;
        event->argument_count++;
    }
    return at < end && *at == '}' ? at + 1 : NULL;
}

static const char *scan_arguments(const char *at, const char *end, struct json_event *event)
{
    const char *laid_out = laid_out_arguments_end(at, end);
    const char *listed = list_arguments(at, laid_out ? laid_out : end, event);
    event->lists_all_arguments = listed && (!laid_out || listed == laid_out);
    return laid_out ? laid_out : listed ? listed : json_value_end(at, end);
}

enum scan { SCAN_WHOLE, SCAN_CUT, SCAN_BROKEN };

/* Moves `text` to behind the event, or to where it stops making sense. */
static enum scan scan_event(struct text_span *text, struct json_event *event)
{
    const char *end = text->end;
    for (text->at++;;) {
        const char *gap = text->at, *at = skip_comma(gap, end);
        if (at < end && *at == '}') {
            text->at = at + 1;
            return SCAN_WHOLE;
        }
        struct text_span key, value = {read_key(at, end, &key), NULL};
        if (!value.at)
            return end - at < JSON_LOOKAHEAD ? SCAN_CUT : SCAN_BROKEN;
        if ((value.at = json_skip_blanks(value.at, end)) == end)
            return SCAN_CUT;
        enum event_member member = member_of(key);
        if (member == EVENT_NAME && *value.at == '"')
            value.end = name_end(value.at, end,
                                 span_length(event->members[EVENT_CATEGORY]) && memchr(gap, '\n', (size_t)(at - gap)));
        else if (member == EVENT_ARGUMENTS)
            value.end = scan_arguments(value.at, end, event);
        else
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
        struct text_span rest = json_unread(text);
        for (char last = '\0'; rest.at < rest.end; last = is_blank(*rest.at) ? last : *rest.at, rest.at++) {
            if ((*rest.at == '{' && (json_comes(rest.at + 1, rest.end, "\"ph\"") || last == ',')) ||
                (*rest.at == ']' && last == '}')) {
                json_move_to(text, rest.at);
                return;
            }
        }
        text->position = MAX(text->position, text->window.length - MIN(text->window.length, JSON_LOOKAHEAD));
    } while (text_stream_more(text));
    text->position = text->window.length;
}

static void clear_event(struct json_event *event)
{
    event->phase = '\0';
    event->is_unclear = false;
    event->lists_all_arguments = true;
    event->argument_count = 0;
    for (size_t i = 0; i < EVENT_MEMBER_COUNT; i++)
        event->members[i] = span_of("");
}

bool json_trace_next(struct text_stream *text, struct json_event *event)
{
    struct text_span rest;
    clear_event(event);
    if (json_stream_peek(text) != '{')
        return json_stream_next(text, &rest);
    for (bool at_end = false;; at_end = !text_stream_more(text)) {
        rest = json_unread(text);
        enum scan scan = scan_event(&rest, event);
        /* A decision near the window's end may have lacked the text behind it. */
        bool is_sure = at_end || span_length(rest) >= (scan == SCAN_WHOLE ? JSON_LOOKAHEAD : LONGEST_NAME);
        if (scan == SCAN_WHOLE && is_sure) {
            struct text_span phase = event->members[EVENT_PHASE];
            if (span_length(phase) == 3 && *phase.at == '"')
                event->phase = phase.at[1];
            json_move_to(text, rest.at);
            return true;
        }
        clear_event(event);
        if (scan == SCAN_BROKEN && is_sure) {
            json_move_to(text, rest.at);
            skip_damage(text);
            return event->is_unclear = true;
        }
        if (at_end) {
            text->position = text->window.length;
            return false;
        }
    }
}

static bool same_text(struct text_span a, struct text_span b)
{
    return span_length(a) == span_length(b) &&
           (a.at == a.end || (*a.at == *b.at && !memcmp(a.at, b.at, span_length(a))));
}

/* `count` if it is none of them. */
static size_t index_of(struct text_span key, const struct text_span *keys, size_t count)
{
    size_t i = 0;
    while (i < count && !same_text(key, keys[i]))
        i++;
    return i;
}

/* Takes whatever stands in quotes before a colon for a key, so that it does not matter what the other values hold. */
static bool search_arguments(struct text_span arguments, const struct text_span *keys, size_t count,
                             struct text_span *values)
{
    for (const char *colon = arguments.at; (colon = memchr(colon, ':', (size_t)(arguments.end - colon))); colon++) {
        struct text_span key = span_trimmed((struct text_span){arguments.at, colon});
        if (!span_ends_with(key, "\"") || !(key.at = memrchr(key.at, '"', span_length(key) - 1)))
            continue;
        size_t i = index_of((struct text_span){key.at + 1, key.end - 1}, keys, count);
        struct text_span rest = {colon + 1, arguments.end};
        if (i == count)
            continue;
        if (span_length(values[i]) || !json_next(&rest, &values[i]))
            return false;
        colon = values[i].end - 1;
    }
    return true;
}

bool json_event_arguments(const struct json_event *event, const struct text_span *keys, size_t count,
                          struct text_span *values)
{
    for (size_t i = 0; i < count; i++)
        values[i] = span_of("");
    if (!event->lists_all_arguments)
        return search_arguments(event->members[EVENT_ARGUMENTS], keys, count, values);
    for (size_t argument = 0; argument < event->argument_count; argument++) {
        size_t i = index_of(event->arguments[argument].key, keys, count);
        if (i == count)
            continue;
        if (span_length(values[i]))
            return false;
        values[i] = event->arguments[argument].value;
    }
    return true;
}

bool json_trace_enter(struct text_stream *text)
{
    if (!json_stream_enter(text, '{'))
        return json_stream_enter(text, '[');
    for (struct text_span item; json_stream_next(text, &item);)
        if (span_is(item, "\"traceEvents\"") && json_stream_enter(text, '['))
            return true;
    return false;
}

bool json_trace_leave(struct text_stream *text)
{
    if (!json_stream_leave(text))
        return false;
    /* A gzip file's checksum comes last. */
    do
        text->position = text->window.length;
    while (text_stream_more(text));
    return !text->failed;
}
