#include "analyse/base/byte_map.h"

static uint64_t word_at(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

uint64_t hash_bytes(const void *bytes, size_t length)
{
    const uint8_t *next = bytes;
    uint64_t hash = length;
    if (length < 8) {
        for (size_t i = 0; i < length; i++)
            hash = hash << 8 | next[i];
        return hash_mix(hash, 0);
    }
    const uint8_t *end = next + length;
    /* The rotation, not the multiplication, carries the state along, so that the multiplications overlap. */
    for (; end - next > 16; next += 16)
        hash = (hash << 23 | hash >> 41) + hash_mix(word_at(next), word_at(next + 8));
    return hash_mix(hash, hash_mix(word_at(length > 16 ? end - 16 : next), word_at(end - 8)));
}

static void enlarge(struct byte_map *map)
{
    uint64_t *old = map->slots;
    size_t old_count = map->slot_count;
    map->slot_count = MAX(2 * old_count, 256);
    map->slots = ALLOCATE(map->keys.memory, uint64_t, map->slot_count);
    for (size_t i = 0; i < old_count; i++) {
        if (!old[i])
            continue;
        size_t index = old[i] >> 32;
        while (map->slots[index & (map->slot_count - 1)])
            index++;
        map->slots[index & (map->slot_count - 1)] = old[i];
    }
    memory_free(map->keys.memory, old);
}

/* The key's slot, or the empty one that it would get. */
static inline size_t probe(const struct byte_map *map, uint64_t tag, const void *key, size_t length)
{
    size_t mask = map->slot_count - 1, index = tag & mask;
    for (; map->slots[index]; index = (index + 1) & mask) {
        if (map->slots[index] >> 32 != tag)
            continue;
        const struct byte_entry *entry = &map->entries[(uint32_t)map->slots[index] - 1];
        if (entry->length == length && (!length || memcmp(entry->key, key, length) == 0))
            break;
    }
    return index;
}

const struct byte_entry *byte_map_find(const struct byte_map *map, const void *key, size_t length)
{
    uint64_t slot = map->count ? map->slots[probe(map, hash_bytes(key, length) >> 32, key, length)] : 0;
    return slot ? &map->entries[(uint32_t)slot - 1] : NULL;
}

struct byte_entry *byte_map_at(struct byte_map *map, const void *key, size_t length)
{
    if (2 * map->count >= map->slot_count)
        enlarge(map);
    uint64_t tag = hash_bytes(key, length) >> 32;
    size_t index = probe(map, tag, key, length);
    if (map->slots[index])
        return &map->entries[(uint32_t)map->slots[index] - 1];
    if (map->count >= INT32_MAX || length >= UINT32_MAX)
        memory_exhausted(map->keys.memory, "too many or too long distinct texts");
    map->entries =
        memory_grow(map->keys.memory, map->entries, &map->entry_capacity, map->count + 1, sizeof *map->entries);
    struct byte_entry *entry = &map->entries[map->count++];
    *entry = (struct byte_entry){arena_copy(&map->keys, key, length), (uint32_t)length, KEY_ABSENT};
    map->slots[index] = tag << 32 | map->count;
    return entry;
}

void byte_map_free(struct byte_map *map)
{
    struct memory *memory = map->keys.memory;
    arena_free(&map->keys);
    memory_free(memory, map->entries);
    memory_free(memory, map->slots);
    *map = byte_map_empty(memory);
}
