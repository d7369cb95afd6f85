#include "analyse/input/cann/host_names.h"

#define HOST_MAGIC 0x5A5A

const struct framing COMPACT_FRAMING = {.size = 64, .magic = HOST_MAGIC};
const struct framing ADDITIONAL_FRAMING = {.size = 256, .magic = HOST_MAGIC};
const struct framing VARIABLE_FRAMING = {.size = 24, .length_offset = 12, .magic = HOST_MAGIC};

struct names names_for(const struct profile *profile)
{
    struct key_map empty = {.memory = profile->memory};
    struct names names = {profile->strings, empty, empty, empty, empty, empty};
    for (row_id row = 0; row < profile->hash_name->count; row++)
        *key_map_at(&names.hashes, (uint64_t)profile->hash_name->key[row]) = profile->hash_name->text[row];
    for (row_id row = 0; row < profile->type_name->count; row++)
        *key_map_at(&names.types, (uint64_t)profile->type_name->key[row]) = profile->type_name->text[row];
    return names;
}

void names_free(struct names *names)
{
    key_map_free(&names->hashes);
    key_map_free(&names->types);
    key_map_free(&names->numbers);
    key_map_free(&names->unknown_hashes);
    key_map_free(&names->unknown_types);
}

void names_report_lost(const struct names *names, const struct capture *capture)
{
    if (capture_lacks_part_of(capture, KIND_HASHES))
        problems_raise(capture->problem_log, PROBLEM_missing_name, names->unknown_hashes.count, KIND_HASHES);
    if (capture_lacks_part_of(capture, KIND_TYPES))
        problems_raise(capture->problem_log, PROBLEM_missing_name, names->unknown_types.count, KIND_TYPES);
}

string_id name_of_number(struct names *names, uint64_t number)
{
    string_id *name = key_map_at(&names->numbers, number);
    if (*name == KEY_ABSENT) {
        char digits[NUMBER_ROOM];
        *name = strings_add(names->strings, digits, (size_t)(put_unsigned(digits, number) - digits));
    }
    return *name;
}

string_id name_of_hash(struct names *names, uint64_t hash)
{
    string_id name = key_map_get(&names->hashes, hash);
    if (name != KEY_ABSENT)
        return name;
    /* Some fields hold small numbers, or all ones, instead of a hash. */
    if (hash > UINT32_MAX && hash != UINT64_MAX)
        key_map_at(&names->unknown_hashes, hash);
    return name_of_number(names, hash);
}

string_id name_of_type(struct names *names, uint32_t level, uint32_t type)
{
    string_id name = key_map_get(&names->types, key_of_pair(level, type));
    if (name != KEY_ABSENT)
        return name;
    key_map_at(&names->unknown_types, key_of_pair(level, type));
    return name_of_number(names, type);
}

void add_enumerator(struct buffer *out, const struct enumerator *list, uint32_t value)
{
    const char *name = enumerator_name(list, value);
    if (name)
        buffer_add_text(out, name);
    else
        buffer_add_unsigned(out, value);
}
