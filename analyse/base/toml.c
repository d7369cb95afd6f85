#include "analyse/base/toml.h"

#include "analyse/base/buffer.h"
#include "schemas/limits.h"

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

/* Leaves what is between the quotes in `word`, with its escapes. */
static bool read_string(struct parser *parser)
{
    const char *quote = *parser->at == '"' ? "\"\"\"" : "'''";
    bool is_long = take(parser, quote);
    if (!is_long)
        take(parser, quote += 2);
    else if (!take(parser, "\r\n"))
        take(parser, "\n");
    parser->word.length = 0;
    /* A long string may end in quotes of its own. */
    while ((is_long && *parser->at == *quote && starts_with(parser->at + 1, quote)) || !take(parser, quote)) {
        if (!*parser->at || (!is_long && strchr("\r\n", *parser->at)))
            return fail(parser, "a string is not closed");
        size_t length = *quote == '"' && *parser->at == '\\' && parser->at[1] ? 2 : 1;
        buffer_add(&parser->word, parser->at, length);
        parser->at += length;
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

/* JSON has the same escapes, but for \U and a backslash that ends a line. */
static json_t *string_of(struct parser *parser, bool has_escapes)
{
    char *quoted = memory_printf(parser->word.memory, "\"%s\"", buffer_text(&parser->word));
    json_t *string = has_escapes && strchr(quoted, '\\') ? json_loads(quoted, JSON_DECODE_ANY, NULL)
                                                         : json_string(parser->word.bytes);
    memory_free(parser->word.memory, quoted);
    if (!string)
        fail(parser, "unknown escape; write a backslash as \\\\, or use single quotes");
    return string;
}

static json_t *read_scalar(struct parser *parser)
{
    size_t length = strcspn(parser->at, ",]}#\r\n");
    if (!length) {
        fail(parser, "expected a value, such as 0.05 or \"text\"");
        return NULL;
    }
    parser->word.length = 0;
    for (const char *end = parser->at + length; parser->at < end; parser->at++)
        buffer_add(&parser->word, parser->at, !strchr("+_", *parser->at));
    json_t *value = json_loads(buffer_text(&parser->word), JSON_DECODE_ANY, NULL);
    return value ? value : json_null();
}

static bool read_pair(struct parser *parser, enum scope scope, int depth);

/* `scope` is that of its keys, if it is a table. */
static json_t *read_value(struct parser *parser, bool is_wanted, enum scope scope, int depth)
{
    char first = *parser->at;
    if (first == '"' || first == '\'')
        return !read_string(parser) ? NULL : is_wanted ? string_of(parser, first == '"') : json_null();
    const char *closing = take(parser, "[") ? "]" : take(parser, "{") ? "}" : NULL;
    if (!closing)
        return read_scalar(parser);
    json_t *value = *closing == ']' ? json_array() : json_null();
    bool valid = depth < DEEPEST_VALUE || fail(parser, "values are nested too deeply");
    for (skip_space(parser, true); valid && !take(parser, closing); skip_space(parser, true)) {
        valid = *closing == ']' ? json_array_append_new(value, read_value(parser, is_wanted, ELSEWHERE, depth + 1)) == 0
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
    json_t *value = read_value(parser, scope == IN_WANTED, inside(parser, scope), depth);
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
