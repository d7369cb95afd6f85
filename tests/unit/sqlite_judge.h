/* SQLite as the judge of a database that we wrote. */
#ifndef TESTS_SQLITE_JUDGE_H
#define TESTS_SQLITE_JUDGE_H

#include "export/core/output.h"
#include "schemas/view.h"

/*
 * Has SQLite load the same views with INSERT. The file must pass integrity_check and equal that in its schema and in
 * every rowid, type and value, both as it is and after SQLite has deleted, changed and added rows in the two.
 * Says on stderr what is wrong. The file is left changed.
 */
bool sqlite_agrees(const char *path, const struct profile *profile, const struct db_view *views);

#endif
