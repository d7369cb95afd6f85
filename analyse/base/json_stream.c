#include "analyse/base/json_stream.h"

#include <jansson.h>

static const char *skip_separators(const char *at, const char *end)
{
    while (at < end && (is_blank(*at) || *at == ',' || *at == ':'))
        at++;
    return at;
}

static bool closes(char letter)
{
    return letter == '}' || letter == ']';
}

static bool begins_value(struct text_span text)
{
    static const char *const WORDS[] = {"true", "false", "null", "NaN", "Infinity"};
    if (text.at == text.end || *text.at == '"' || is_digit(*text.at) || strchr("[]{}-", *text.at))
        return true;
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        if (span_starts_with(text, WORDS[i]))
            return true;
    return false;
}

static bool may_follow_string(const char *at, const char *end)
{
    struct text_span rest = {json_skip_blanks(at, end), end};
    if (rest.at == end || *rest.at == ':')
        return true;
    struct text_span next = {json_skip_blanks(rest.at + 1, end), end};
    if (*rest.at == ',')
        return begins_value(next);
    return closes(*rest.at) && (next.at == end || *next.at == ',' || closes(*next.at));
}

/* JSON's strings hold no line end, so a backslash before a line's last quote escapes nothing. */
static bool ends_line(const char *at, const char *end)
{
    at += at < end && *at == ',';
    return at < end && (*at == '\n' || *at == '\r');
}

static const char *string_end(const char *at, const char *end)
{
    for (at++; (at = json_find_either(at, end, '"', '\\')) < end; at++) {
        if (*at == '"' && (may_follow_string(at + 1, end) || ends_line(at + 1, end)))
            return at + 1;
        at += *at == '\\' && at + 1 < end && !(at[1] == '"' && ends_line(at + 2, end));
    }
    return NULL;
}

const char *json_value_end(const char *at, const char *end)
{
    if (*at == '"')
        return string_end(at, end);
    if (*at != '{' && *at != '[') {
        while (at < end && (is_digit(*at) || (*at != ',' && !is_blank(*at) && !closes(*at))))
            at++;
        return at < end ? at : NULL;
    }
    for (size_t depth = 0; at && at < end;) {
        if (*at == '"') {
            at = string_end(at, end);
            continue;
        }
        depth += *at == '{' || *at == '[';
        if (closes(*at++) && !--depth)
            return at;
    }
    return NULL;
}

char json_stream_peek(struct text_stream *stream)
{
    do {
        const char *bytes = stream->window.bytes;
        stream->position = (size_t)(skip_separators(bytes + stream->position, bytes + stream->window.length) - bytes);
        if (stream->position < stream->window.length)
            return bytes[stream->position];
    } while (text_stream_more(stream));
    return '\0';
}

bool json_stream_enter(struct text_stream *stream, char bracket)
{
    bool opens = json_stream_peek(stream) == bracket;
    stream->position += opens;
    return opens;
}

bool json_stream_leave(struct text_stream *stream)
{
    bool closed = closes(json_stream_peek(stream));
    stream->position += closed;
    return closed;
}

bool json_stream_next(struct text_stream *stream, struct text_span *value)
{
    char first = json_stream_peek(stream);
    if (!first || closes(first))
        return false;
    for (bool at_end = false;; at_end = !text_stream_more(stream)) {
        const char *end = stream->window.bytes + stream->window.length;
        value->at = stream->window.bytes + stream->position;
        value->end = json_value_end(value->at, end);
        if (at_end || (value->end && end - value->end >= JSON_LOOKAHEAD))
            break;
    }
    if (value->end)
        stream->position += span_length(*value);
    return value->end;
}

struct text_span json_inside(struct text_span value)
{
    bool is_container = span_length(value) >= 2 && (*value.at == '{' || *value.at == '[');
    return is_container ? (struct text_span){value.at + 1, value.end - 1} : (struct text_span){value.end, value.end};
}

bool json_next(struct text_span *inside, struct text_span *value)
{
    value->at = skip_separators(inside->at, inside->end);
    if (value->at == inside->end || closes(*value->at))
        return false;
    const char *end = json_value_end(value->at, inside->end);
    inside->at = value->end = end ? end : inside->end;
    return true;
}

static struct text_span without_quotes(struct text_span value)
{
    return span_length(value) >= 2 && *value.at == '"' ? (struct text_span){value.at + 1, value.end - 1} : value;
}

bool json_next_member(struct text_span *inside, struct text_span *key, struct text_span *value)
{
    if (!json_next(inside, key))
        return false;
    *key = without_quotes(*key);
    return json_next(inside, value);
}

static bool has_escape(struct text_span value)
{
    return json_find_either(value.at, value.end, '\\', '\\') < value.end;
}

void json_unquote(struct buffer *out, struct text_span value)
{
    /* Escapes are rare. A string that jansson refuses, as it does invalid UTF-8, keeps them. */
    json_t *string =
        has_escape(value) ? json_loadb(value.at, span_length(value), JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL) : NULL;
    if (json_is_string(string))
        buffer_add(out, json_string_value(string), json_string_length(string));
    else
        buffer_add(out, without_quotes(value).at, span_length(without_quotes(value)));
    json_decref(string);
}

struct text_span json_text(struct buffer *scratch, struct text_span value)
{
    if (!has_escape(value))
        return without_quotes(value);
    scratch->length = 0;
    json_unquote(scratch, value);
    const char *text = buffer_text(scratch);
    return (struct text_span){text, text + scratch->length};
}

/* Nearly every number has no sign, no exponent and few enough digits for 64 bits. False for the others. */
static bool read_plain_number(struct text_span text, int decimals, uint64_t *value)
{
    const char *at = text.at;
    uint64_t number = 0;
    while (at < text.end && is_digit(*at))
        number = 10 * number + (uint64_t)(*at++ - '0');
    if (at == text.at || decimals < 0 || at - text.at + decimals > 19)
        return false;
    if (at < text.end && *at == '.')
        for (at++; decimals && at < text.end && is_digit(*at); decimals--)
            number = 10 * number + (uint64_t)(*at++ - '0');
    for (; decimals; decimals--)
        number *= 10;
    *value = number;
    return at == text.end;
}

int64_t json_fixed_point(struct text_span value, int decimals, int64_t otherwise)
{
    uint64_t number;
    bool is_negative = false;
    if (value.at == value.end)
        return otherwise;
    value = without_quotes(value);
    if (!read_plain_number(value, decimals, &number) && !span_fixed_point(value, decimals, &number, &is_negative))
        return otherwise;
    return !number || ((int64_t)number < 0) == is_negative ? (int64_t)number : otherwise;
}
