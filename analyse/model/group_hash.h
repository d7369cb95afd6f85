/* The key by which collectives and the metadata's groups find each other. */
#ifndef MODEL_GROUP_HASH_H
#define MODEL_GROUP_HASH_H

#include "analyse/model/profile.h"

#include <inttypes.h>

/* HCCL's records name a group by two polynomial hashes of its id. */
static inline string_id hash_of_group(const struct profile *profile, const char *id)
{
    uint32_t high = 0, low = 0;
    for (const uint8_t *byte = (const uint8_t *)id; *byte; byte++) {
        high = high * 29 + *byte;
        low = low * 131 + *byte;
    }
    return strings_printf(profile->strings, "%" PRIu64, key_of_pair(high, low));
}

#endif
