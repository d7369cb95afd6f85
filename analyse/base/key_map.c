#include "analyse/base/key_map.h"

void key_map_enlarge(struct key_map *map)
{
    struct key_map old = *map;
    map->capacity = MAX(2 * old.capacity, 64);
    map->slots = ALLOCATE(map->memory, struct key_slot, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].used)
            *key_map_probe(map, old.slots[i].key) = old.slots[i];
    memory_free(map->memory, old.slots);
}

void key_map_free(struct key_map *map)
{
    memory_free(map->memory, map->slots);
    *map = (struct key_map){.memory = map->memory};
}
