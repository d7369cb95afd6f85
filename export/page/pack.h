/*
 * A pack: columns of tables as the report's script reads them (script/pack.js), in one zlib stream. Its bytes do not
 * depend on string ids. Numbers are LEB128, and a name or a text is its length and its UTF-8.
 *
 *   pack     tables, an empty name, the number of texts, texts
 *   table    name, the number of groups, for each its rows and those that it had before it was cut, columns, ""
 *   column   name, a letter, and a value for each row of each group. 0 is no value, and any other is one too high:
 *              i  a zigzag integer          d  the same, less the value before      m  a real, as zigzag millionths
 *              t  a text, by its number     e  a code; the number of codes, and each with its name, come first
 *              r  a real as its 8 bytes, with NaN for no value
 */
#ifndef EXPORT_PAGE_PACK_H
#define EXPORT_PAGE_PACK_H

#include "analyse/base/buffer.h"
#include "analyse/base/key_map.h"
#include "analyse/base/workers.h"
#include "analyse/model/tables.h"

struct pack {
    const struct strings *strings;
    struct buffer columns, texts;
    struct key_map text_numbers;
};

/* The rows of one account, say. The script can tell that `count` is less than `whole`. */
struct row_group {
    const struct table *table; /* may be NULL without rows */
    row_id first, count, whole;
};

static inline struct row_group first_rows(const struct table *table, size_t most)
{
    return (struct row_group){table, 0, (row_id)MIN(table->count, most), table->count};
}

struct pack pack_begin(struct memory *memory, const struct strings *strings);
/*
 * `columns` are names parted by spaces, or NULL for all. A + before a name has its differences stored, which suits
 * times in order. Very long texts are cut, and beyond 2 MB of them the rest become "...".
 */
void pack_groups(struct pack *pack, enum table_id table, const char *columns, const struct row_group *groups,
                 size_t count);
/* As one group. */
void pack_table(struct pack *pack, const struct table *table, const char *columns);
/* Appends the stream to `out`, and frees the pack. The worker may be NULL. */
void pack_end(struct pack *pack, struct worker *worker, struct buffer *out);

#endif
