/*
 * SQLite makes no indexes on virtual tables, so a join would be quadratic. A plan therefore sorts the table by the
 * columns that must equal something, and then by one that has bounds, or else by those of GROUP BY or ORDER BY.
 *
 * Intervals get a rule of their own. `k.start_ns < c.end_ns AND k.end_ns > c.start_ns` bounds k.start_ns only from
 * above. But if no kernel is longer than 2 ms, then k.start_ns > c.start_ns - 2 ms too, and few rows are left.
 *
 * The plan's text has two characters for each part: its role and its column. Roles before ORDER take a value.
 */
#include "export/query/scan_plan.h"

#include "analyse/model/sort.h"

enum role { EQUAL = 'a', SAME, AT_LEAST, AT_MOST, END_AT_LEAST, END_AT_MOST, ORDER };
#define FIRST_COLUMN '0'
#define MOST_BOUNDS 4
/* The share of rows that is taken to lie between two bounds, and on one side of a single one. */
#define SHARE_BETWEEN 1e-3
#define SHARE_BEYOND 0.4

struct planner {
    const struct stored_table *table;
    sqlite3_index_info *info;
    char text[2 * (MOST_KEYS + MOST_BOUNDS) + 1];
    int length, values, keys;
    uint64_t keyed; /* a bit for each column */
};

static void add_part(struct planner *planner, enum role role, int column, int constraint)
{
    planner->text[planner->length++] = (char)role;
    planner->text[planner->length++] = (char)(FIRST_COLUMN + column);
    if (role != ORDER)
        planner->info->aConstraintUsage[constraint].argvIndex = ++planner->values;
    planner->keys += !(planner->keyed >> column & 1);
    planner->keyed |= 1ULL << column;
}

static bool can_sort(const struct stored_table *table, int column)
{
    return column >= 0 && table->cells[column] && table->flat->columns[column].type != FLAT_REAL;
}

/* The first usable constraint on a column with one of two operators, or -1. */
static int constraint_on(const struct planner *planner, int column, int one, int other)
{
    for (int i = 0; can_sort(planner->table, column) && i < planner->info->nConstraint; i++) {
        const struct sqlite3_index_constraint *constraint = &planner->info->aConstraint[i];
        if (constraint->usable && constraint->iColumn == column && (constraint->op == one || constraint->op == other) &&
            sqlite3_stricmp(sqlite3_vtab_collation(planner->info, i), "BINARY") == 0)
            return i;
    }
    return -1;
}

/* Fills in the constraints for the roles from AT_LEAST on, and returns the share of rows that they leave. */
static double find_bounds(const struct planner *planner, int column, int bounds[MOST_BOUNDS])
{
    const struct stored_table *table = planner->table;
    int bounded[] = {column, NO_COLUMN};
    if (table->flat->columns[column].type != FLAT_INTEGER || planner->keyed >> column & 1)
        return 1;
    if (column == store_column_named(table, "start_ns"))
        bounded[1] = store_column_named(table, "end_ns");
    for (size_t i = 0; i < COUNT_OF(bounded); i++) {
        bounds[2 * i] = constraint_on(planner, bounded[i], SQLITE_INDEX_CONSTRAINT_GT, SQLITE_INDEX_CONSTRAINT_GE);
        bounds[2 * i + 1] = constraint_on(planner, bounded[i], SQLITE_INDEX_CONSTRAINT_LT, SQLITE_INDEX_CONSTRAINT_LE);
    }
    /* A row without a start may still have an end. */
    if (bounds[0] < 0 && bounds[1] < 0)
        return 1;
    if (bounds[0] >= 0 && (bounds[1] >= 0 || bounds[3] >= 0))
        return SHARE_BETWEEN;
    return bounds[1] >= 0 && bounds[2] >= 0 ? 10 * SHARE_BETWEEN : SHARE_BEYOND;
}

static double add_bounds(struct planner *planner)
{
    int best = NO_COLUMN, bounds[MOST_BOUNDS] = {0};
    double least = 1;
    for (int column = 0; column < planner->table->column_count; column++) {
        double share = find_bounds(planner, column, bounds);
        best = share < least ? column : best;
        least = MIN(least, share);
    }
    if (best == NO_COLUMN)
        return 1;
    find_bounds(planner, best, bounds);
    for (int i = 0; i < MOST_BOUNDS; i++)
        if (bounds[i] >= 0)
            add_part(planner, AT_LEAST + i, best, bounds[i]);
    return least;
}

/* Only for a whole table: a scan with keys may fall back to more rows than they name, in another order. */
static void add_order(struct planner *planner)
{
    sqlite3_index_info *info = planner->info;
    if (planner->keys || !info->nOrderBy || info->nOrderBy > MOST_KEYS)
        return;
    for (int i = 0; i < info->nOrderBy; i++)
        if (info->aOrderBy[i].desc || !can_sort(planner->table, info->aOrderBy[i].iColumn))
            return;
    for (int i = 0; i < info->nOrderBy; i++)
        add_part(planner, ORDER, info->aOrderBy[i].iColumn, 0);
    info->orderByConsumed = true;
}

int plan_scan(struct store *store, struct stored_table *table, sqlite3_index_info *info)
{
    struct planner planner = {table, info, .length = 0};
    double rows = (double)table->count;
    for (int column = 0; column < table->column_count && planner.keys < MOST_KEYS - 1; column++) {
        int equal = constraint_on(&planner, column, SQLITE_INDEX_CONSTRAINT_EQ, SQLITE_INDEX_CONSTRAINT_IS);
        if (equal < 0)
            continue;
        add_part(&planner, info->aConstraint[equal].op == SQLITE_INDEX_CONSTRAINT_IS ? SAME : EQUAL, column, equal);
        rows /= distinct_values(store->memory, table, column);
    }
    rows *= add_bounds(&planner);
    rows = MAX(rows, 1);
    info->estimatedRows = (sqlite3_int64)rows;
    info->estimatedCost = rows + (planner.keys ? log2((double)table->count + 2) / 4 : 0);
    add_order(&planner);
    info->idxStr = sqlite3_mprintf("%s", planner.text);
    info->needToFreeIdxStr = true;
    return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

/* The cells that can equal a value lie from `low` to `high`. */
struct cell_range {
    int64_t low, high;
};

static int64_t clamped(double real)
{
    return real >= 0x1p63 ? INT64_MAX : real > -0x1p63 ? (int64_t)real : INT64_MIN + 1;
}

/* False if that depends on SQLite's conversions between numbers and texts. The value is not NULL. */
static bool cells_near(const struct store *store, enum flat_type type, sqlite3_value *value, struct cell_range *range)
{
    int given = sqlite3_value_type(value);
    if (type == FLAT_TEXT && given == SQLITE_TEXT) {
        const char *text = (const char *)sqlite3_value_text(value);
        int64_t cell = store_find_text(store, text, (size_t)sqlite3_value_bytes(value));
        range->low = range->high = cell == NO_INTEGER ? -1 : cell;
    } else if (type == FLAT_INTEGER && given == SQLITE_INTEGER) {
        range->low = range->high = sqlite3_value_int64(value);
    } else if (type == FLAT_INTEGER && given == SQLITE_FLOAT) {
        double real = sqlite3_value_double(value);
        *range = (struct cell_range){clamped(floor(real)), clamped(ceil(real))};
    } else {
        return false;
    }
    return true;
}

static int64_t saturated_difference(int64_t a, int64_t b)
{
    int64_t difference;
    return __builtin_sub_overflow(a, b, &difference) ? (b > 0 ? INT64_MIN : INT64_MAX) : difference;
}

static void measure_lengths(struct stored_table *table, int start_column)
{
    const int64_t *starts = table->cells[start_column], *ends = table->cells[store_column_named(table, "end_ns")];
    for (size_t row = 0; row < table->count; row++) {
        if (starts[row] == NO_INTEGER || ends[row] == NO_INTEGER)
            continue;
        int64_t length = saturated_difference(ends[row], starts[row]);
        table->shortest = MIN(table->shortest, length);
        table->longest = MAX(table->longest, length);
    }
    table->has_lengths = true;
}

static void narrow(struct cell_range *bounds, struct stored_table *table, enum role role, int column,
                   struct cell_range near)
{
    if (role >= END_AT_LEAST && !table->has_lengths)
        measure_lengths(table, column);
    if (role == AT_LEAST || role == END_AT_LEAST)
        bounds->low = MAX(bounds->low, saturated_difference(near.low, role == AT_LEAST ? 0 : table->longest));
    else
        bounds->high = MIN(bounds->high, saturated_difference(near.high, role == AT_MOST ? 0 : table->shortest));
}

struct scan start_scan(struct store *store, struct stored_table *table, const char *plan, sqlite3_value **values)
{
    int columns[MOST_KEYS], count = 0, known = 0;
    int64_t key[MOST_KEYS];
    struct cell_range bounds = {INT64_MIN, INT64_MAX};
    for (; *plan; plan += 2, values++) {
        enum role role = (enum role)plan[0];
        int column = plan[1] - FIRST_COLUMN;
        const struct flat_column *flat = &table->flat->columns[column];
        if (!count || columns[count - 1] != column)
            columns[count++] = column;
        if (role == ORDER)
            continue;
        struct cell_range near = {NO_INTEGER, NO_INTEGER};
        bool is_null = sqlite3_value_type(*values) == SQLITE_NULL;
        if (is_null && role != SAME)
            return (struct scan){0};
        if ((!is_null && !cells_near(store, flat->type, *values, &near)) || known < count - 1)
            continue;
        if (role <= SAME)
            key[known++] = near.low;
        else
            narrow(&bounds, table, role, column, near);
    }
    if (!count)
        return (struct scan){.end = table->count};
    struct scan scan = {.lookup = lookup_for(store->memory, table, columns, count)};
    int length = MIN(known + 1, count);
    key[known] = bounds.low;
    scan.next = rows_before(table, scan.lookup, key, length, false);
    key[known] = bounds.high;
    scan.end = rows_before(table, scan.lookup, key, length, true);
    return scan;
}
