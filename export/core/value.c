#include "export/core/value.h"

#include "analyse/base/vectors.h"

#include <assert.h>
#include <stdlib.h>

static bool is_path(const char *text, size_t length)
{
    return length && text[0] >= 'a' && text[0] <= 'z';
}

/* Where the left operand ends. */
static size_t left_length(const char *text)
{
    return text[0] == '=' || text[0] == '-' ? strlen(text) : strcspn(text, "-:");
}

/* Walks a path. With a profile it binds the operand; with a set it declares the tables. */
static void follow(const char *table_name, const char *path, size_t length, const struct profile *profile,
                   struct operand *operand, struct table_set *reads)
{
    enum table_id table = table_named(table_name, strlen(table_name));
    for (const char *end = path + length;;) {
        const char *dot = memchr(path, '.', (size_t)(end - path));
        size_t column = column_named(table, path, (size_t)((dot ? dot : end) - path));
        const struct column_schema *schema = &TABLE_SCHEMAS[table].columns[column];
        if (reads)
            reads->has[table] = true;
        const void *values = profile ? table_column(profile->tables[table], column) : NULL;
        if (!dot) {
            operand->source = FROM_COLUMN;
            operand->column = values;
            operand->column_type = schema->type;
            return;
        }
        assert(schema->type == COLUMN_REF && operand->hop_count < MOST_HOPS);
        operand->hops[operand->hop_count++] = values;
        table = (enum table_id)schema->target;
        path = dot + 1;
    }
}

void value_declare(const char *table, const char *text, struct table_set *reads)
{
    if (!text)
        return;
    size_t length = left_length(text);
    if (is_path(text, length))
        follow(table, text, length, NULL, &(struct operand){0}, reads);
    if (text[length])
        value_declare(table, text + length + 1, reads);
}

void cells_declare(const char *table, const struct cell *cells, unsigned traits, struct table_set *reads)
{
    for (; cells && cells->name; cells++) {
        if (!condition_holds(cells->only, traits))
            continue;
        value_declare(table, cells->value, reads);
        if (cells->format == AS_METRICS)
            table_set_add(reads, "metric metric_value");
    }
}

static int64_t constant_of(const struct profile *profile, const char *text, size_t length)
{
    const struct facts *facts = profile->facts;
    if (!length)
        return NO_INTEGER;
    if (text[0] == '=')
        return intern(profile, text + 1);
    if (starts_with(text, "$pid"))
        return facts->pid;
    /* The vendor ORs in a device of -1 when there is none. */
    if (starts_with(text, "$gc"))
        return facts->device_count ? (int64_t)layer_pid(facts, LAYER_GC, facts->devices[0].id) : -1;
    return strtoll(text, NULL, 10);
}

static struct operand bind_operand(const struct profile *profile, const char *table, const char *text, size_t length)
{
    struct operand operand = {.source = FROM_CONSTANT, .column_type = text[0] == '=' ? COLUMN_STR : COLUMN_I64};
    if (is_path(text, length))
        follow(table, text, length, profile, &operand, NULL);
    else if (text[0] == '#')
        operand.source = FROM_ROW_NUMBER;
    else
        operand.constant = constant_of(profile, text, length);
    return operand;
}

struct value value_bind(const struct profile *profile, const char *table, const char *text)
{
    size_t length = left_length(text);
    struct value value = {
        .left = bind_operand(profile, table, text, length), .combination = text[length], .profile = profile};
    if (value.combination)
        value.right = bind_operand(profile, table, text + length + 1, strlen(text + length + 1));
    enum column_type type = value.left.column_type;
    value.type = type == COLUMN_STR ? VALUE_STRING : type == COLUMN_F64 ? VALUE_REAL : VALUE_INTEGER;
    return value;
}

struct value cell_bind(const struct profile *profile, const char *table, const struct cell *cell)
{
    struct value value = value_bind(profile, table, cell->value);
    value.format = cell->format;
    value.names = cell->names;
    if (cell->names)
        value.type = VALUE_STRING;
    return value;
}

static int64_t bits_of(double real)
{
    int64_t bits;
    real += 0.0; /* -0.0 has the bits of NO_INTEGER */
    memcpy(&bits, &real, sizeof bits);
    return isfinite(real) ? bits : NO_INTEGER;
}

/* Expands to a switch on the column's type, with LOOP(stored type, what `stored` travels as) in each case. */
#define FOR_EACH_TYPE(LOOP)                                         \
    switch (operand->column_type) {                                 \
    case COLUMN_I64:                                                \
        LOOP(int64_t, stored);                                      \
    case COLUMN_F64:                                                \
        LOOP(double, bits_of(stored));                              \
    case COLUMN_U32:                                                \
        LOOP(uint32_t, stored);                                     \
    case COLUMN_U8:                                                 \
        LOOP(uint8_t, stored);                                      \
    case COLUMN_STR:                                                \
        LOOP(string_id, stored == NO_STRING ? NO_INTEGER : stored); \
    case COLUMN_REF:                                                \
        LOOP(row_id, stored == NO_ROW ? NO_INTEGER : stored);       \
    }

#define FETCH_RUN(type, expression)                               \
    for (size_t i = 0; i < BATCH_ROWS; i++) {                     \
        type stored = ((const type *)operand->column + first)[i]; \
        out[i] = (expression);                                    \
    }                                                             \
    break

/* A whole batch of rows that follow each other: the usual one, which needs no look-ups. */
WIDE_VECTORS static void fetch_run(const struct operand *restrict operand, size_t first, int64_t *restrict out)
{
    FOR_EACH_TYPE(FETCH_RUN)
}

#define FETCH(type, expression)                                 \
    for (size_t i = 0; i < count; i++) {                        \
        if (rows[i] == NO_ROW) {                                \
            out[i] = NO_INTEGER;                                \
            continue;                                           \
        }                                                       \
        type stored = ((const type *)operand->column)[rows[i]]; \
        out[i] = (expression);                                  \
    }                                                           \
    break

/*
 * A view reads more columns in turn than the processor can follow, so what lies behind a batch is asked for by hand.
 * Rows that are reached through a REF mostly ascend too.
 */
static inline void prefetch_behind(const void *column, size_t width, row_id row)
{
    uintptr_t next = (uintptr_t)column + ((size_t)row + 1) * width;
    for (size_t offset = 0; row != NO_ROW && offset < BATCH_ROWS * width; offset += CACHE_LINE)
        __builtin_prefetch((const void *)(next + offset), 0, 2);
}

static void fetch_operand(const struct operand *restrict operand, const row_id *rows, size_t count, bool is_run,
                          int64_t *restrict out)
{
    if (operand->source == FROM_CONSTANT && count == BATCH_ROWS) {
        for (size_t i = 0; i < BATCH_ROWS; i++)
            out[i] = operand->constant;
        return;
    }
    if (operand->source != FROM_COLUMN) {
        for (size_t i = 0; i < count; i++)
            out[i] = operand->source == FROM_CONSTANT ? operand->constant : rows[i];
        return;
    }
    size_t hop = 0, width = column_width(operand->column_type);
    if (is_run && count == BATCH_ROWS) {
        if (!operand->hop_count) {
            prefetch_behind(operand->column, width, rows[count - 1]);
            fetch_run(operand, rows[0], out);
            return;
        }
        rows = operand->hops[hop++] + rows[0];
    }
    row_id reached[BATCH_ROWS];
    for (; hop < operand->hop_count; hop++) {
        for (size_t i = 0; i < count; i++)
            reached[i] = rows[i] == NO_ROW ? NO_ROW : operand->hops[hop][rows[i]];
        rows = reached;
    }
    if (count >= BATCH_ROWS / 4)
        prefetch_behind(operand->column, width, rows[count - 1]);
    FOR_EACH_TYPE(FETCH)
}

static void combine(const struct value *value, const row_id *rows, size_t count, bool is_run, int64_t *out)
{
    int64_t right[BATCH_ROWS];
    fetch_operand(&value->right, rows, count, is_run, right);
    bool is_difference = value->combination == '-';
    for (size_t i = 0; i < count; i++) {
        uint64_t a = (uint64_t)out[i], b = (uint64_t)right[i];
        bool absent = out[i] == NO_INTEGER || right[i] == NO_INTEGER;
        out[i] = absent ? NO_INTEGER : (int64_t)(is_difference ? a - b : a << 32 | b);
    }
}

/* A batch has few distinct values, so the pool is asked once for each. */
static void look_up_names(const struct value *value, size_t count, int64_t *out)
{
    struct {
        int64_t number;
        string_id name;
    } known[16] = {{0}};
    for (size_t i = 0; i < count; i++) {
        if (out[i] == NO_INTEGER)
            continue;
        size_t slot = (uint64_t)out[i] % COUNT_OF(known);
        if (known[slot].name == NO_STRING || known[slot].number != out[i]) {
            const char *name = enumerator_name(value->names, (uint64_t)out[i]);
            known[slot].number = out[i];
            known[slot].name = intern(value->profile, name ? name : "");
        }
        out[i] = known[slot].name;
    }
}

void value_fetch(const struct value *value, const row_id *rows, size_t count, int64_t *out)
{
    /* The usual batch is an unbroken run, which needs no look-ups. */
    bool is_run = count && !value->takes_any_order && rows[count - 1] - rows[0] == count - 1;
    fetch_operand(&value->left, rows, count, is_run, out);
    if (value->combination)
        combine(value, rows, count, is_run, out);
    if (value->names) {
        look_up_names(value, count, out);
    } else if (value->format == AS_ID || value->format == AS_FILLED) {
        int64_t nothing = value->format == AS_ID ? NO_ID : intern(value->profile, "");
        for (size_t i = 0; i < count; i++)
            out[i] = out[i] == nothing ? NO_INTEGER : out[i];
    }
}
