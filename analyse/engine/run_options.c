#include "analyse/engine/run_options.h"

#include "analyse/engine/catalogue.h"
#include "analyse/model/rank_digest.h"

bool is_requested(const struct run_options *options, const struct output *output)
{
    return options->only ? list_holds(options->only, ',', output->key)
                         : output->with_databases || !options->only_databases;
}

bool wants_digests(const struct run_options *options)
{
    return !options->only || list_holds(options->only, ',', DIGEST_KEY);
}
