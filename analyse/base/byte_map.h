/*
 * A hash map from byte strings to 32-bit values. It keeps a copy of each key, which never moves.
 * Start with byte_map_empty; the owner calls byte_map_free. For one thread at a time.
 */
#ifndef BASE_BYTE_MAP_H
#define BASE_BYTE_MAP_H

#include "analyse/base/arena.h"
#include "analyse/base/key_map.h"

struct byte_entry {
    const char *key; /* with a terminator */
    uint32_t length;
    uint32_t value;
};

struct byte_map {
    struct arena keys;
    struct byte_entry *entries; /* in order of first use */
    size_t count, entry_capacity;
    uint64_t *slots; /* the hash's upper half, then the entry's number from 1 */
    size_t slot_count;
};

static inline struct byte_map byte_map_empty(struct memory *memory)
{
    return (struct byte_map){.keys = {.memory = memory}};
}

/* The key's entry, whose value is KEY_ABSENT if the key is new. Valid until the next call. Keys are below 4 GiB. */
struct byte_entry *byte_map_at(struct byte_map *map, const void *key, size_t length);
/* NULL if the key is not there. */
const struct byte_entry *byte_map_find(const struct byte_map *map, const void *key, size_t length);
void byte_map_free(struct byte_map *map);

uint64_t hash_bytes(const void *bytes, size_t length);

#endif
