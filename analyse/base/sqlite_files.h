/* How SQLite reaches files here: without locks, and by paths as long as the system takes, where its own limit is 512.
 */
#ifndef BASE_SQLITE_FILES_H
#define BASE_SQLITE_FILES_H

/* The name of that VFS, for sqlite3_open_v2. For any thread. */
const char *sqlite_file_system(void);

#endif
