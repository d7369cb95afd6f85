/*
 * A hash map from 64-bit keys to 32-bit values, for look-ups among few distinct keys; large joins sort instead.
 * Start with (struct key_map){.memory = memory}; the owner calls key_map_free. For one thread at a time.
 */
#ifndef BASE_KEY_MAP_H
#define BASE_KEY_MAP_H

#include "analyse/base/memory.h"

#define KEY_ABSENT UINT32_MAX

struct key_slot {
    uint64_t key;
    uint32_t value;
    bool used;
};

struct key_map {
    struct memory *memory;
    struct key_slot *slots;
    size_t count, capacity;
};

#define HASH_SALT_A 0x9E3779B97F4A7C15
#define HASH_SALT_B 0xD6E8FEB86659FD93

static inline uint64_t hash_mix(uint64_t a, uint64_t b)
{
    uint128_t product = (uint128_t)(a ^ HASH_SALT_A) * (b ^ HASH_SALT_B);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline struct key_slot *key_map_probe(const struct key_map *map, uint64_t key)
{
    size_t index = hash_mix(key, 0);
    while (map->slots[index & (map->capacity - 1)].used && map->slots[index & (map->capacity - 1)].key != key)
        index++;
    return &map->slots[index & (map->capacity - 1)];
}

static inline uint32_t key_map_get(const struct key_map *map, uint64_t key)
{
    if (!map->slots)
        return KEY_ABSENT;
    const struct key_slot *slot = key_map_probe(map, key);
    return slot->used ? slot->value : KEY_ABSENT;
}

void key_map_enlarge(struct key_map *map);

/* The key's value, which is KEY_ABSENT if the key is new. Valid until the next call. */
static inline uint32_t *key_map_at(struct key_map *map, uint64_t key)
{
    if (2 * map->count >= map->capacity)
        key_map_enlarge(map);
    struct key_slot *slot = key_map_probe(map, key);
    if (!slot->used) {
        *slot = (struct key_slot){key, KEY_ABSENT, true};
        map->count++;
    }
    return &slot->value;
}

/* Numbers keys from 0 in order of first use. */
static inline uint32_t key_map_number(struct key_map *map, uint64_t key)
{
    uint32_t *number = key_map_at(map, key);
    if (*number == KEY_ABSENT)
        *number = (uint32_t)map->count - 1;
    return *number;
}

static inline uint64_t key_of_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

void key_map_free(struct key_map *map);

#endif
