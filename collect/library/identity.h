/* Who this process is: its rank and the program's metadata. Any thread may change it at any time. */
#ifndef COLLECT_LIBRARY_IDENTITY_H
#define COLLECT_LIBRARY_IDENTITY_H

#include <jansson.h>
#include <stdbool.h>

/* Reads the launcher's variables. What the program has set wins over them and over `metadata`. */
void identity_load(json_t *metadata);

/* Reads the variables again, since a worker sets RANK itself. Only for the job's threads: ours would race setenv. */
void identity_read_environment(void);

/* Takes `value`. */
bool identity_set_metadata(const char *key, json_t *value);
void identity_set_rank(int rank, int world_size);

/* Goes up with each change. */
unsigned identity_revision(void);

/* Adds the rank and its companions to `manifest`, and returns a copy of the metadata that the caller owns. */
json_t *identity_describe(json_t *manifest);

/* For pthread_atfork. */
void identity_lock(void);
void identity_unlock(void);

#endif
