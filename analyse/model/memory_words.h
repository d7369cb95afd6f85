/* How an amount of memory and a place that allocates are said, in findings and on the terminal alike. */
#ifndef MODEL_MEMORY_WORDS_H
#define MODEL_MEMORY_WORDS_H

#include "analyse/base/memory.h"

/* These texts belong to the budget. */

/* "512 bytes", "976.6 KiB", "8 MiB" or "1188 MiB". */
const char *word_bytes(struct memory *memory, int64_t bytes);
/* "aten::clone at history.py:27 in remember". Either part may be empty. */
const char *word_site(struct memory *memory, const char *operator, const char * line);

#endif
