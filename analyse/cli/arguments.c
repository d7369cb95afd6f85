#include "analyse/cli/arguments.h"

#include "analyse/base/common.h"

#include <assert.h>
#include <getopt.h>

#define MOST_ROWS 64
#define OPERAND 1      /* what getopt_long returns for one */
#define FIRST_NAME 256 /* and for the long name of the first row */

struct getopt_tables {
    struct option names[MOST_ROWS + 1];
    char letters[2 * MOST_ROWS + sizeof "-:"];
};

static struct getopt_tables tables_of(const struct option_row *rows)
{
    /* Operands come in order, whatever POSIXLY_CORRECT says, and the messages are ours. */
    struct getopt_tables tables = {.letters = "-:"};
    char *end = strchr(tables.letters, '\0');
    for (int i = 0; rows[i].name; i++) {
        assert(i < MOST_ROWS);
        tables.names[i] =
            (struct option){rows[i].name, rows[i].flag ? no_argument : required_argument, NULL, FIRST_NAME + i};
        if (rows[i].letter)
            *end++ = rows[i].letter;
        if (rows[i].letter && !rows[i].flag)
            *end++ = ':';
    }
    return tables;
}

/* NULL for an unknown option, and for a word that only begins a name. */
static const struct option_row *row_of(const struct option_row *rows, int code, const char *word)
{
    if (code >= FIRST_NAME)
        return starts_with(word + 2, rows[code - FIRST_NAME].name) ? &rows[code - FIRST_NAME] : NULL;
    for (; code && rows->name; rows++)
        if (rows->letter == code)
            return rows;
    return NULL;
}

static bool add_operand(struct operands *operands, size_t most, const char *word, struct error *error)
{
    if (operands->count == MIN(most, COUNT_OF(operands->items)))
        return error_set(error, "unexpected argument %s", word);
    operands->items[operands->count++] = word;
    return true;
}

static bool take_option(const struct option_row *rows, int code, const char *word, struct error *error)
{
    const struct option_row *row = row_of(rows, code == '?' || code == ':' ? optopt : code, word);
    if (!row)
        return error_set(error, "unknown option %s", word);
    if (code == '?')
        return error_set(error, "--%s takes no value", row->name);
    if (code == ':')
        return error_set(error, "%s needs a value", word);
    if (row->values && row->values->count == MOST_REPEATS)
        return error_set(error, "--%s may be given at most %d times", row->name, MOST_REPEATS);
    if (row->flag)
        *row->flag = true;
    else if (row->values)
        row->values->items[row->values->count++] = optarg;
    else
        *row->value = optarg + (optarg == word + 2 && *optarg == '='); /* -o=OUT does not name "=OUT" */
    return true;
}

bool parse_arguments(int count, char *const *words, const struct option_row *rows, size_t most,
                     struct operands *operands, struct error *error)
{
    const struct getopt_tables tables = tables_of(rows);
    *operands = (struct operands){0};
    optind = 0;
    for (int at = 1, code; (code = getopt_long(count, words, tables.letters, tables.names, NULL)) != -1; at = optind)
        if (code == OPERAND ? !add_operand(operands, most, words[at], error)
                            : !take_option(rows, code, words[at], error))
            return false;
    for (int at = optind; at < count; at++)
        if (!add_operand(operands, most, words[at], error))
            return false;
    return true;
}
