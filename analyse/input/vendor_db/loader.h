/* The decoders that fill the model from the vendor's database, and what they share. */
#ifndef INPUT_VENDOR_DB_LOADER_H
#define INPUT_VENDOR_DB_LOADER_H

#include "analyse/capture/database.h"
#include "analyse/capture/decoder.h"

/* The rows of one table, with the texts that its string ids stand for. Reads the table hash_name. */
struct loader {
    struct db_rows rows;
    const struct profile *profile;
    struct key_map texts;
    string_id not_available;
};

/* The owner calls loader_free. */
struct loader loader_for(const struct capture *capture, const struct profile *profile);
/* Closes the table that was open. The columns are as for db_rows_open. */
void loader_open(struct loader *loader, const char *table, const char *columns);
void loader_free(struct loader *loader);

/* NO_STRING for NULL, for an id without a text, and for N/A. */
string_id loaded_string(const struct loader *loader, int column);
/* Reads this column and the next. Rejects the row unless they are a start and an end. */
bool loaded_span(struct loader *loader, int column, int64_t *start, int64_t *end);

static inline bool loader_next(struct loader *loader)
{
    return db_rows_next(&loader->rows);
}

static inline int64_t loaded_integer(const struct loader *loader, int column, int64_t otherwise)
{
    return db_integer(&loader->rows, column, otherwise);
}

static inline uint32_t loaded_id(const struct loader *loader, int column, uint32_t otherwise)
{
    return (uint32_t)loaded_integer(loader, column, otherwise);
}

static inline int64_t loaded_time(const struct loader *loader, int column)
{
    return clamp_time(loaded_integer(loader, column, 0));
}

/* Older releases have no such column, and one device. */
static inline uint32_t loaded_device(const struct loader *loader, int column)
{
    const struct facts *facts = loader->profile->facts;
    return loaded_id(loader, column, facts->device_count ? facts->devices[0].id : 0);
}

/* The process of a globalTid; loaded_id gives its thread. */
static inline uint32_t loaded_pid(const struct loader *loader, int column)
{
    return (uint32_t)((uint64_t)loaded_integer(loader, column, 0) >> 32);
}

/* The rows of the table call by their connection. The caller frees it. */
struct key_map calls_by_connection(const struct profile *profile);

#endif
