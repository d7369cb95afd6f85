/* Tells sends and receives from the collectives of a whole group. */
#include "analyse/model/passes.h"
#include "analyse/model/transfers.h"

void link_directions(struct profile *profile)
{
    const struct collective_table *collectives = profile->collective;
    struct key_map by_type = {.memory = profile->memory};
    string_id unknown = intern(profile, "N/A");
    table_resize(&profile->collective_direction->any, collectives->count);
    for (row_id row = 0; row < collectives->count; row++) {
        string_id type = collectives->type[row];
        uint32_t *direction =
            key_map_at(&by_type, type == unknown || !*text_of(profile, type) ? collectives->name[row] : type);
        if (*direction == KEY_ABSENT)
            *direction = direction_of(profile, row);
        profile->collective_direction->direction[row] = (uint8_t)*direction;
    }
    key_map_free(&by_type);
}
