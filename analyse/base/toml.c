#include "analyse/base/toml.h"

#include "analyse/base/buffer.h"
#include "analyse/base/text_span.h"
#include "schemas/limits.h"

#include <stdlib.h>

#define BARE_KEY_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

/* Which table a key belongs to. */
enum scope { AT_TOP, IN_WANTED, ELSEWHERE };

struct parser {
    const char *text, *at, *wanted_name;
    json_t *wanted;
    struct buffer word; /* the last string or key */
    struct error *error;
};

static bool fail(const struct parser *parser, const char *cause)
{
    unsigned line = 1;
    for (const char *at = parser->text; at < parser->at; at++)
        line += *at == '\n' || (*at == '\r' && at[1] != '\n');
    return error_set(parser->error, "line %u: %s", line, cause);
}

static void skip_space(struct parser *parser, bool across_lines)
{
    for (const char *before = NULL; before != parser->at;) {
        before = parser->at;
        parser->at += strspn(parser->at, across_lines ? " \t\r\n" : " \t");
        if (*parser->at == '#')
            parser->at += strcspn(parser->at, "\r\n");
    }
}

static bool take(struct parser *parser, const char *token)
{
    bool found = starts_with(parser->at, token);
    parser->at += found ? strlen(token) : 0;
    return found;
}

static void add_code_point(struct buffer *out, unsigned long code)
{
    int rest = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    buffer_add(out, &(uint8_t){(uint8_t)(rest ? 0xFF80 >> rest | code >> 6 * rest : code)}, 1);
    while (rest--)
        buffer_add(out, &(uint8_t){0x80 | (code >> 6 * rest & 0x3F)}, 1);
}

static bool read_escape(struct parser *parser, bool is_long)
{
    static const char LETTERS[] = "btnfr\"\\", MEANINGS[] = "\b\t\n\f\r\"\\";
    const char *known = *parser->at ? strchr(LETTERS, *parser->at) : NULL;
    size_t digits = *parser->at == 'u' ? 4 : *parser->at == 'U' ? 8 : 0;
    if (known) {
        buffer_add(&parser->word, &MEANINGS[known - LETTERS], 1);
        parser->at++;
    } else if (digits && strspn(parser->at + 1, "0123456789abcdefABCDEF") >= digits) {
        char hex[9] = "";
        add_code_point(&parser->word, strtoul(memcpy(hex, parser->at + 1, digits), NULL, 16));
        parser->at += 1 + digits;
    } else if (is_long && is_blank(*parser->at)) {
        parser->at += strspn(parser->at, " \t\r\n");
    } else {
        return fail(parser, "unknown escape; write a backslash as \\\\, or use single quotes");
    }
    return true;
}

static bool read_string(struct parser *parser)
{
    bool has_escapes = *parser->at == '"';
    const char *quote = has_escapes ? "\"\"\"" : "'''";
    bool is_long = take(parser, quote);
    if (is_long) {
        take(parser, "\r");
        take(parser, "\n");
    } else {
        take(parser, quote += 2);
    }
    parser->word.length = 0;
    /* A long string may end in quotes of its own. */
    while ((is_long && *parser->at == *quote && starts_with(parser->at + 1, quote)) || !take(parser, quote)) {
        if (!*parser->at || (!is_long && (*parser->at == '\n' || *parser->at == '\r')))
            return fail(parser, "a string is not closed");
        if (!has_escapes || !take(parser, "\\"))
            buffer_add(&parser->word, parser->at++, 1);
        else if (!read_escape(parser, is_long))
            return false;
    }
    return true;
}

/* The scope inside the table that `word` names. */
static enum scope inside(struct parser *parser, enum scope scope)
{
    return scope == AT_TOP && text_equal(buffer_text(&parser->word), parser->wanted_name) ? IN_WANTED : ELSEWHERE;
}

/* Leaves the last part of a dotted key in `word`, and `scope` at the table of that part. */
static bool read_key(struct parser *parser, enum scope *scope)
{
    for (;; *scope = inside(parser, *scope)) {
        skip_space(parser, false);
        size_t length = strspn(parser->at, BARE_KEY_LETTERS);
        parser->word.length = 0;
        buffer_add(&parser->word, parser->at, length);
        parser->at += length;
        if (!length &&
            !(*parser->at == '"' || *parser->at == '\'' ? read_string(parser) : fail(parser, "expected a key")))
            return false;
        skip_space(parser, false);
        if (!take(parser, "."))
            return true;
    }
}

static json_t *read_scalar(struct parser *parser)
{
    struct text_span word = span_trimmed((struct text_span){parser->at, parser->at + strcspn(parser->at, ",]}#\r\n")});
    parser->word.length = 0;
    for (const char *at = word.at + (*word.at == '+'); at < word.end; at++)
        buffer_add(&parser->word, at, *at != '_');
    const char *text = buffer_text(&parser->word), *digits = text + (*text == '-');
    json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    bool is_date_or_hex = is_digit(*text) && strpbrk(text, "-:xob");
    if (!value && (is_date_or_hex || text_equal(digits, "inf") || text_equal(digits, "nan")))
        value = json_null();
    if (!value)
        fail(parser, "expected a value, such as 0.05 or \"text\"");
    parser->at = word.end;
    return value;
}

static bool read_pair(struct parser *parser, enum scope scope, int depth);

/* `scope` is that of its keys, if it is a table. */
static json_t *read_value(struct parser *parser, enum scope scope, int depth)
{
    if (*parser->at == '"' || *parser->at == '\'') {
        if (!read_string(parser))
            return NULL;
        json_t *string = json_stringn(buffer_text(&parser->word), parser->word.length);
        if (!string)
            fail(parser, "a string is not valid UTF-8");
        return string;
    }
    const char *closing = take(parser, "[") ? "]" : take(parser, "{") ? "}" : NULL;
    if (!closing)
        return read_scalar(parser);
    json_t *value = *closing == ']' ? json_array() : json_null();
    bool valid = depth < DEEPEST_VALUE || fail(parser, "values are nested too deeply");
    for (skip_space(parser, true); valid && !take(parser, closing); skip_space(parser, true)) {
        valid = *closing == ']' ? json_array_append_new(value, read_value(parser, ELSEWHERE, depth + 1)) == 0
                                : read_pair(parser, scope, depth + 1);
        skip_space(parser, true);
        valid = valid &&
                (take(parser, ",") || *parser->at == *closing || fail(parser, "expected a comma or a closing bracket"));
    }
    if (!valid)
        json_decref(value);
    return valid ? value : NULL;
}

static bool read_pair(struct parser *parser, enum scope scope, int depth)
{
    if (!read_key(parser, &scope) || !(take(parser, "=") || fail(parser, "expected = behind the key")))
        return false;
    if (scope == IN_WANTED && json_object_get(parser->wanted, buffer_text(&parser->word)))
        return fail(parser, "this key is given twice");
    char *key = memory_printf(parser->word.memory, "%s", buffer_text(&parser->word));
    skip_space(parser, false);
    json_t *value = read_value(parser, inside(parser, scope), depth);
    bool valid = value && (scope != IN_WANTED || json_object_set(parser->wanted, key, value) == 0 ||
                           fail(parser, "a key is not valid UTF-8"));
    json_decref(value);
    memory_free(parser->word.memory, key);
    return valid;
}

/* [table] or [[array of tables]]. Sets the scope of the next keys. */
static bool read_heading(struct parser *parser, enum scope *scope)
{
    bool is_array = take(parser, "[");
    *scope = is_array ? ELSEWHERE : AT_TOP;
    if (!read_key(parser, scope))
        return false;
    *scope = inside(parser, *scope);
    return take(parser, is_array ? "]]" : "]") || fail(parser, "expected a heading such as [perf]");
}

json_t *toml_read_table(struct memory *memory, const char *text, const char *name, struct error *error)
{
    struct parser parser = {text, text, name, json_object(), {.memory = memory}, error};
    enum scope scope = AT_TOP;
    bool valid = true;
    for (skip_space(&parser, true); valid && *parser.at; skip_space(&parser, true)) {
        valid = take(&parser, "[") ? read_heading(&parser, &scope) : read_pair(&parser, scope, 0);
        skip_space(&parser, false);
        valid = valid && (strchr("\r\n", *parser.at) || fail(&parser, "expected the end of the line"));
    }
    buffer_free(&parser.word);
    if (!valid)
        json_decref(parser.wanted);
    return valid ? parser.wanted : NULL;
}
