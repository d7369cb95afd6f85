/* What the reference says about views and their cells. All texts belong to the budget, and are empty if there is
 * nothing. */
#ifndef DOCS_GENERATE_WORDING_H
#define DOCS_GENERATE_WORDING_H

#include "analyse/base/memory.h"
#include "schemas/view.h"

const char *condition_text(struct memory *memory, struct condition condition);

/* The unit as it is written, which is that of the column after the cell's format. */
const char *unit_text(const char *table, const struct cell *cell, bool is_in_database);
/* The cell's note, or else the doc of its column. `database` has the tables of enumerations; it is NULL for a file. */
const char *meaning_text(struct memory *memory, const char *table, const struct cell *cell,
                         const struct db_view *database);

/* What a file or a database's table holds. */
const char *purpose_text(const char *title, const char *of_its_table);

const char *constant_text(const struct cell *cell);
/* Whether the cell shows a column, and not a constant. */
bool shows_column(const struct cell *cell);

#endif
