#include "collect/library/identity.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "collect/common/message.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static json_t *user_metadata;
static json_t *facts;
static atomic_uint revision;

/* torchrun's variables come first: Slurm or MPI may have started torchrun itself. */
static const struct {
    const char *key;
    const char *variables[6];
} numbers[] = {
    {"rank", {"RANK", "RANK_ID", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"}},
    {"world_size", {"WORLD_SIZE", "RANK_SIZE", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_NTASKS"}},
    {"local_rank", {"LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"}},
};

void identity_lock(void)
{
    pthread_mutex_lock(&lock);
    if (!facts) {
        facts = json_object();
        user_metadata = json_object();
    }
}

void identity_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

static json_t *first_number(const char *const *variables)
{
    for (; *variables; variables++) {
        const char *text = getenv(*variables);
        char *end = NULL;
        long number = text ? strtol(text, &end, 10) : -1;
        if (number >= 0 && number <= INT_MAX && end != text && !*end)
            return json_integer(number);
    }
    return NULL;
}

void identity_load(json_t *metadata)
{
    identity_lock();
    json_t *copy = json_deep_copy(metadata);
    json_object_update_missing(user_metadata, copy);
    json_decref(copy);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (!json_object_get(facts, numbers[i].key))
            json_object_set_new(facts, numbers[i].key, first_number(numbers[i].variables));
    json_object_set_new(facts, "program", json_string(program_invocation_short_name));
    json_object_set_new(facts, "visible_devices", json_string(getenv("ASCEND_RT_VISIBLE_DEVICES")));
    identity_unlock();
}

bool identity_set_metadata(const char *key, json_t *value)
{
    identity_lock();
    bool set = json_object_set_new(user_metadata, key, value) == 0;
    revision++;
    identity_unlock();
    return set;
}

void identity_set_rank(int rank, int world_size)
{
    identity_lock();
    json_object_set_new(facts, "rank", json_integer(rank));
    json_object_set_new(facts, "world_size", json_integer(world_size));
    revision++;
    identity_unlock();
}

unsigned identity_revision(void)
{
    return revision;
}

json_t *identity_describe(json_t *manifest)
{
    identity_lock();
    json_t *copy = json_deep_copy(facts);
    json_t *metadata = json_deep_copy(user_metadata);
    identity_unlock();
    json_object_update(manifest, copy);
    json_object_set_new(manifest, "parent_pid", json_integer(getppid()));
    json_decref(copy);
    return metadata;
}
