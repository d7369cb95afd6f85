#include "export/query/percentile.h"

#include "analyse/model/sort.h"

struct sample {
    struct sort_item *items;
    size_t count, capacity;
    double percent;
};

static bool is_number(sqlite3_value *value)
{
    int type = sqlite3_value_numeric_type(value);
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

static void add_value(sqlite3_context *context, int count, sqlite3_value **values)
{
    struct sample *sample = sqlite3_aggregate_context(context, sizeof *sample);
    if (!sample) {
        sqlite3_result_error_nomem(context);
        return;
    }
    sample->percent = count == 1 ? 50 : is_number(values[1]) ? sqlite3_value_double(values[1]) : -1;
    if (sample->percent < 0 || sample->percent > 100) {
        sqlite3_result_error(context, "percentile(X, P) takes a P from 0 to 100", -1);
    } else if (is_number(values[0])) {
        sample->items = memory_grow(sqlite3_user_data(context), sample->items, &sample->capacity, sample->count + 1,
                                    sizeof *sample->items);
        sample->items[sample->count++] = (struct sort_item){real_key(sqlite3_value_double(values[0])), 0};
    } else if (sqlite3_value_type(values[0]) != SQLITE_NULL) {
        sqlite3_result_error(context, "median and percentile take numbers", -1);
    }
}

static double real_of_key(uint64_t key)
{
    double real;
    key = key >> 63 ? key ^ 1ULL << 63 : ~key;
    memcpy(&real, &key, sizeof real);
    return real;
}

static void give_percentile(sqlite3_context *context)
{
    struct sample *sample = sqlite3_aggregate_context(context, 0);
    if (!sample || !sample->count)
        return;
    sort_items(sqlite3_user_data(context), sample->items, sample->count);
    double place = MIN(MAX(sample->percent, 0), 100) / 100 * (double)(sample->count - 1);
    double below = real_of_key(sample->items[(size_t)place].key);
    double above = real_of_key(sample->items[(size_t)ceil(place)].key);
    sqlite3_result_double(context, below + (above - below) * (place - floor(place)));
    memory_free(sqlite3_user_data(context), sample->items);
}

bool add_percentiles(sqlite3 *db, struct memory *memory)
{
    return sqlite3_create_function(db, "median", 1, SQLITE_UTF8, memory, NULL, add_value, give_percentile) ==
               SQLITE_OK &&
           sqlite3_create_function(db, "percentile", 2, SQLITE_UTF8, memory, NULL, add_value, give_percentile) ==
               SQLITE_OK;
}
