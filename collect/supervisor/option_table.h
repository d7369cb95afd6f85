/* npucollect's options as data, from which both the parser and --help work. */
#ifndef COLLECT_SUPERVISOR_OPTION_TABLE_H
#define COLLECT_SUPERVISOR_OPTION_TABLE_H

#include <stddef.h>

enum action { SET_KEY, SET_TEXT, SET_FLAG, NAME_SOURCE, SET_METADATA, SET_METADATA_JSON, SET_COUNT, SET_TIMEOUT };

#define NO_SOURCE (-1)
#define MOST_SPELLINGS 4
#define MOST_OPTION_ROWS 64

struct option_row {
    /* A short one first, if it has one. Words are parted by - or _, and each way is listed. None for a heading. */
    const char *spellings[MOST_SPELLINGS];
    const char *value_name; /* NULL for a switch */
    const char *help;
    enum action action;
    int source; /* the source that it names */
    const char *key;
    size_t offset;
};

extern const struct option_row OPTION_ROWS[];
extern const size_t OPTION_ROW_COUNT;

void options_print_help(void);

#endif
