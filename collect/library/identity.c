#include "collect/library/identity.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "collect/common/message.h"
#include "collect/library/last_signal.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static json_t *user_metadata;
static json_t *facts; /* from the environment */
static int stated_rank = -1;
static int stated_world_size;
static atomic_uint revision;

/* torchrun's variables come first: Slurm or MPI may have started torchrun itself. */
static const struct launcher {
    const char *rank, *world_size, *local_rank;
    bool numbers_tasks; /* and not processes: whatever a task starts inherits its number */
} launchers[] = {
    {"RANK", "WORLD_SIZE", "LOCAL_RANK", false},
    {"RANK_ID", "RANK_SIZE", NULL, false},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK", true},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", true},
    {"SLURM_PROCID", "SLURM_NTASKS", "SLURM_LOCALID", true},
};

void identity_lock(void)
{
    library_lock(&lock);
    if (!facts) {
        facts = json_object();
        user_metadata = json_object();
    }
}

void identity_unlock(void)
{
    library_unlock(&lock);
}

/* -1 when it is not a number. */
static long number_in(const char *variable)
{
    const char *text = variable ? getenv(variable) : NULL;
    char *end = NULL;
    long number = text ? strtol(text, &end, 10) : -1;
    return number >= 0 && number <= INT_MAX && end != text && !*end ? number : -1;
}

static void add_number(json_t *found, const char *key, long number)
{
    if (number >= 0 && !json_object_get(found, key))
        json_object_set_new(found, key, json_integer(number));
}

void identity_read_environment(void)
{
    json_t *found = json_object();
    long rank = -1;
    for (const struct launcher *launcher = launchers; launcher < launchers + COUNT_OF(launchers); launcher++) {
        long own_rank = number_in(launcher->rank);
        if (rank < 0 && launcher->numbers_tasks)
            add_number(found, "task_rank", own_rank);
        rank = rank < 0 ? own_rank : rank;
        if (own_rank >= 0 && own_rank != rank) /* it counts something else */
            continue;
        add_number(found, "world_size", number_in(launcher->world_size));
        add_number(found, "local_rank", number_in(launcher->local_rank));
    }
    add_number(found, "rank", rank);
    add_number(found, "slurm_job", number_in("SLURM_JOB_ID"));
    json_object_set_new(found, "program", json_string(program_invocation_short_name));
    json_object_set_new(found, "visible_devices", json_string(getenv("ASCEND_RT_VISIBLE_DEVICES")));
    identity_lock();
    revision += !json_equal(facts, found);
    json_decref(facts);
    facts = found;
    identity_unlock();
}

void identity_load(json_t *metadata)
{
    identity_lock();
    json_t *copy = json_deep_copy(metadata);
    json_object_update_missing(user_metadata, copy);
    json_decref(copy);
    identity_unlock();
    identity_read_environment();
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
    stated_rank = rank;
    stated_world_size = world_size;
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
    if (stated_rank >= 0) {
        json_object_del(copy, "task_rank");
        json_object_set_new(copy, "rank", json_integer(stated_rank));
        json_object_set_new(copy, "world_size", json_integer(stated_world_size));
    }
    identity_unlock();
    json_object_del(manifest, "task_rank");
    json_object_update(manifest, copy);
    json_object_set_new(manifest, "parent_pid", json_integer(getppid()));
    json_decref(copy);
    return metadata;
}
