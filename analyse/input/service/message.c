#include "analyse/input/service/message.h"

#include "analyse/model/table.h"

#define ATTRIBUTE(id, key) {key, sizeof(key) - 1},
static const struct {
    const char *text;
    size_t length;
} KEYS[] = {SERVICE_ATTRIBUTES(ATTRIBUTE)};

struct cursor {
    const char *at, *end;
    bool is_broken;
};

/* The first letter of what comes next, or 0 at the end. */
static inline char peek(struct cursor *cursor)
{
    while (cursor->at < cursor->end && (*cursor->at == ',' || is_blank(*cursor->at)))
        cursor->at++;
    return cursor->at < cursor->end ? *cursor->at : '\0';
}

static struct text_span give_up(struct cursor *cursor)
{
    cursor->is_broken = true;
    cursor->at = cursor->end;
    return (struct text_span){cursor->end, cursor->end};
}

static inline struct text_span take_value(struct cursor *cursor)
{
    char first = peek(cursor);
    const char *start = cursor->at, *at = start, *end = cursor->end;
    if (first == '"') {
        while ((at = json_find_either(at + 1, end, '"', '\\')) + 1 < end && *at == '\\')
            at++;
        at = at < end && *at == '"' ? at + 1 : NULL;
    } else if (first == '{' || first == '[') {
        at = json_value_end(at, end);
    } else {
        while (at < end && *at != ',' && *at != '}' && *at != ']' && !is_blank(*at))
            at++;
    }
    if (!at || at == start)
        return give_up(cursor);
    cursor->at = at;
    return (struct text_span){start, at};
}

/* Without its quotes. False behind the last member. */
static inline bool take_key(struct cursor *cursor, struct text_span *key)
{
    if (peek(cursor) != '"')
        return false;
    *key = take_value(cursor);
    if (peek(cursor) != ':') {
        give_up(cursor);
        return false;
    }
    cursor->at++;
    *key = (struct text_span){key->at + 1, key->end - 1};
    return true;
}

static void leave(struct cursor *cursor, char bracket)
{
    if (peek(cursor) == bracket)
        cursor->at++;
    else
        give_up(cursor);
}

uint32_t count_in(struct text_span value)
{
    int64_t count = json_fixed_point(value, 0, -1);
    return count < 0 || count > INT32_MAX ? NO_ID : (uint32_t)count;
}

static void add_mention(struct message *message, struct mention mention)
{
    if (mention.id.at == mention.id.end || span_is(mention.id, "null") || span_is(mention.id, "\"\"") ||
        *mention.id.at == '[' || *mention.id.at == '{')
        return;
    if (message->mention_count == message->mention_capacity)
        message->mentions = memory_grow(message->memory, message->mentions, &message->mention_capacity,
                                        message->mention_count + 1, sizeof mention);
    message->mentions[message->mention_count++] = mention;
}

static struct mention plain_mention(struct text_span id)
{
    return (struct mention){id, NO_ID, NO_ID, NO_ID, NO_ID, NO_ID};
}

static void take_entry(struct message *message, struct cursor *cursor)
{
    struct mention mention = plain_mention((struct text_span){cursor->at, cursor->at});
    cursor->at++;
    for (struct text_span key; take_key(cursor, &key);) {
        struct text_span value = take_value(cursor);
        if (span_is(key, "rid"))
            mention.id = value;
        else if (span_is(key, "iter") || span_is(key, "iter_size"))
            mention.iteration = count_in(value);
        else if (span_is(key, "type"))
            mention.type = count_in(value);
        else if (span_is(key, "num_scheduled_tokens") || span_is(key, "num_scheduled_tokens="))
            mention.tokens = count_in(value);
        else if (span_is(key, "num_prompt_tokens"))
            mention.prompt = count_in(value);
        else if (span_is(key, "num_computed_tokens"))
            mention.computed = count_in(value);
    }
    leave(cursor, '}');
    add_mention(message, mention);
}

/* SGLang gives the ids of a batched request as Python prints them: "['a', 'b']". */
static void add_printed_ids(struct message *message, struct text_span list)
{
    for (const char *open, *close; (open = memchr(list.at, '\'', span_length(list))) &&
                                   (close = memchr(open + 1, '\'', (size_t)(list.end - open - 1)));
         list.at = close + 1)
        add_mention(message, plain_mention((struct text_span){open + 1, close}));
}

static void take_mention(struct message *message, struct cursor *cursor)
{
    if (peek(cursor) == '{') {
        take_entry(message, cursor);
        return;
    }
    struct text_span value = take_value(cursor);
    if (span_starts_with(value, "\"['"))
        add_printed_ids(message, value);
    else
        add_mention(message, plain_mention(value));
}

static void take_mentions(struct message *message, struct cursor *cursor)
{
    if (peek(cursor) != '[') {
        take_mention(message, cursor);
        return;
    }
    for (cursor->at++; peek(cursor) && *cursor->at != ']';)
        take_mention(message, cursor);
    leave(cursor, ']');
}

bool message_read(struct message *message, struct text_span text)
{
    struct cursor cursor = {text.at, text.end, false};
    for (size_t i = 0; i < ATTRIBUTE_COUNT; i++)
        message->values[i] = (struct text_span){text.at, text.at};
    message->mention_count = 0;
    bool has_braces = peek(&cursor) == '{';
    cursor.at += has_braces;
    for (struct text_span key; take_key(&cursor, &key);) {
        if (span_is(key, "rid")) {
            take_mentions(message, &cursor);
            continue;
        }
        struct text_span value = take_value(&cursor);
        for (size_t i = 0; i < ATTRIBUTE_COUNT; i++)
            if (KEYS[i].length == span_length(key) && memcmp(KEYS[i].text, key.at, KEYS[i].length) == 0)
                message->values[i] = value;
    }
    if (has_braces)
        leave(&cursor, '}');
    return !cursor.is_broken && !peek(&cursor);
}

void message_free(struct message *message)
{
    memory_free(message->memory, message->mentions);
}
