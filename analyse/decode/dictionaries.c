/* hash_dic and type_info_dic: lines of a key, a colon and a text. */
#include "analyse/decode/decode.h"

static const struct framing LINES = {0};

static bool parse_type_key(const char *text, size_t length, uint64_t *key)
{
    const char *bar = memchr(text, '_', length);
    uint64_t level, type;
    if (!bar || !parse_unsigned(text, (size_t)(bar - text), &level) ||
        !parse_unsigned(bar + 1, length - (size_t)(bar + 1 - text), &type))
        return false;
    *key = key_of_pair((uint32_t)level, (uint32_t)type);
    return true;
}

/* Texts may hold line ends, so a line without a key is no damage; like the vendor, we keep only the first line. */
static bool next_entry(struct reader *reader, const struct profile *profile,
                       bool (*parse_key)(const char *, size_t, uint64_t *), int64_t *key, string_id *text)
{
    while (reader_next(reader)) {
        const char *line = (const char *)reader->record.bytes;
        size_t length = reader->record.size;
        length -= length && line[length - 1] == '\r';
        const char *colon = memchr(line, ':', length);
        uint64_t number;
        if (colon && parse_key(line, (size_t)(colon - line), &number)) {
            *key = (int64_t)number;
            *text = strings_add(profile->strings, colon + 1, length - (size_t)(colon + 1 - line));
            return true;
        }
        reader_skip(reader);
    }
    return false;
}

void decode_dictionaries(const struct capture *capture, struct profile *profile)
{
    struct reader reader = reader_open(capture, "additional.hash_dic", &LINES);
    for (struct hash_name_row row; next_entry(&reader, profile, parse_unsigned, &row.key, &row.text);)
        hash_name_add(profile->hash_name, row);
    reader_close(&reader);

    reader = reader_open(capture, "additional.type_info_dic", &LINES);
    for (struct type_name_row row; next_entry(&reader, profile, parse_type_key, &row.key, &row.text);)
        type_name_add(profile->type_name, row);
    reader_close(&reader);
}
