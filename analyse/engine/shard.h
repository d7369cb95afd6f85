/* Which share of the captures this process takes, as --shard or a launcher's variables say. */
#ifndef ENGINE_SHARD_H
#define ENGINE_SHARD_H

#include "analyse/base/common.h"
#include "analyse/base/error.h"

struct shard {
    size_t index, count; /* the count is 0 without --shard */
    unsigned on_host;    /* how many of the shards share this host, if the launcher tells; else 1 */
    bool must_succeed;   /* the launcher ends all shards when one exits with a status other than 0 */
};

/* Takes i/N or auto. */
bool parse_shard(const char *text, struct shard *shard, struct error *error);

#endif
