/* The database's strings, and the reading of its rows. */
#include "analyse/input/vendor_db/loader.h"

void decode_db_strings(const struct capture *capture, struct profile *profile)
{
    struct db_rows rows = db_rows_open(capture->problem_log, capture->location->files[0], "STRING_IDS", "id value");
    while (db_rows_next(&rows))
        hash_name_add(profile->hash_name,
                      (struct hash_name_row){db_integer(&rows, 0, -1), intern(profile, db_text(&rows, 1))});
    rows.tally.bytes = capture->raw_bytes; /* the whole file is counted once */
    db_rows_close(&rows);
}

struct loader loader_for(const struct capture *capture, const struct profile *profile)
{
    struct loader loader = {
        {.path = capture->location->files[0]}, profile, {.memory = profile->memory}, intern(profile, "N/A")};
    for (row_id row = 0; profile->hash_name && row < profile->hash_name->count; row++)
        *key_map_at(&loader.texts, (uint64_t)profile->hash_name->key[row]) = profile->hash_name->text[row];
    return loader;
}

void loader_open(struct loader *loader, const char *table, const char *columns)
{
    db_rows_close(&loader->rows);
    loader->rows = db_rows_open(loader->profile->problem_log, loader->rows.path, table, columns);
}

void loader_free(struct loader *loader)
{
    db_rows_close(&loader->rows);
    key_map_free(&loader->texts);
}

string_id loaded_string(const struct loader *loader, int column)
{
    string_id text = key_map_get(&loader->texts, (uint64_t)loaded_integer(loader, column, NO_INTEGER));
    return text == KEY_ABSENT || text == loader->not_available ? NO_STRING : text;
}

bool loaded_span(struct loader *loader, int column, int64_t *start, int64_t *end)
{
    *start = loaded_integer(loader, column, -1);
    *end = loaded_integer(loader, column + 1, -1);
    bool is_span = *start >= 0 && *start <= *end && *end < LATEST_TIME;
    if (!is_span)
        db_rows_reject(&loader->rows);
    return is_span;
}
