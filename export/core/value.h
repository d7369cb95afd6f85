/*
 * The values of schemas/view.h, bound to a profile's columns and fetched a batch of rows at a time.
 * Every value travels as 64 bits: an integer, a string id or the bits of a double, with NO_INTEGER for absent.
 */
#ifndef EXPORT_CORE_VALUE_H
#define EXPORT_CORE_VALUE_H

#include "analyse/model/profile.h"
#include "schemas/view.h"

#define BATCH_ROWS 128
#define MOST_HOPS 3

enum value_type { VALUE_INTEGER, VALUE_REAL, VALUE_STRING };

struct operand {
    enum { FROM_CONSTANT, FROM_ROW_NUMBER, FROM_COLUMN } source;
    int64_t constant;
    const row_id *hops[MOST_HOPS];
    size_t hop_count;
    const void *column;
    enum column_type column_type;
};

struct value {
    struct operand left, right;
    char combination; /* 0, or the character between the two */
    enum value_type type;
    enum format format;
    const struct enumerator *names;
    const struct profile *profile;
    bool takes_any_order; /* of rows; the caller may set it */
};

/* Adds the tables that the value's text reads. Takes NULL. */
void value_declare(const char *table, const char *text, struct table_set *reads);
void cells_declare(const char *table, const struct cell *cells, unsigned traits, struct table_set *reads);

struct value value_bind(const struct profile *profile, const char *table, const char *text);
/* Also applies the cell's names, and what its format says about absence. */
struct value cell_bind(const struct profile *profile, const char *table, const struct cell *cell);
/* The rows are in ascending order, unless the value takes any. */
void value_fetch(const struct value *value, const row_id *rows, size_t count, int64_t *out);

static inline bool value_is_constant(const struct value *value)
{
    return value->left.source == FROM_CONSTANT && !value->combination;
}

static inline double real_of(int64_t bits)
{
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

#endif
