#include "analyse/cli/arguments.h"

#include "export/terminal/terminal.h"

#include <stdlib.h>
#include <strings.h>

static bool is_spelled(const char *name, const char *typed, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (name[i] != (typed[i] == '_' ? '-' : typed[i]))
            return false;
    return !name[length];
}

/* Sets `attached` to a value in the same word, if there is one. */
static const struct option *find_option(const struct option *options, const char *word, const char **attached)
{
    bool is_long = word[1] == '-';
    size_t length = is_long ? strcspn(word + 2, "=") : 0;
    const char *rest = word + 2 + length;
    *attached = *rest ? rest + (*rest == '=') : NULL;
    for (; options->name; options++)
        if (is_long ? is_spelled(options->name, word + 2, length) : options->letter == word[1])
            return options;
    return NULL;
}

bool parse_arguments(int count, char *const *words, const struct option *options, size_t most,
                     struct operands *operands, struct error *error)
{
    operands->count = 0;
    bool only_operands = false;
    for (int i = 0; i < count; i++) {
        const char *word = words[i], *value;
        if (!only_operands && text_equal(word, "--")) {
            only_operands = true;
            continue;
        }
        if (only_operands || word[0] != '-' || !word[1]) {
            if (operands->count == MIN(most, COUNT_OF(operands->items)))
                return error_set(error, "unexpected argument %s", word);
            operands->items[operands->count++] = word;
            continue;
        }
        const struct option *option = find_option(options, word, &value);
        if (!option)
            return error_set(error, "unknown option %s", word);
        if (option->flag && value)
            return error_set(error, "--%s takes no value", option->name);
        if (option->flag)
            *option->flag = true;
        else if (value || i + 1 < count)
            *option->value = value ? value : words[++i];
        else
            return error_set(error, "%s needs a value", word);
    }
    return true;
}

bool parse_size(const char *text, size_t *bytes)
{
    char *unit;
    double size = strtod(text, &unit);
    const char *prefixes = "KMGT", *prefix = *unit ? strchr(prefixes, *unit & ~0x20) : NULL;
    if (unit == text || !(size > 0))
        return false;
    if (prefix && *prefix) {
        size *= (double)((uint64_t)1 << 10 * (prefix - prefixes + 1));
        unit += 1 + (unit[1] == 'i');
    }
    if ((*unit && strcasecmp(unit, "B") != 0) || size > (double)(SIZE_MAX / 4))
        return false;
    *bytes = (size_t)size;
    return true;
}

int usage_error(struct memory *memory, const char *verb, const struct error *error)
{
    print_message(memory, stderr, error->text);
    fprintf(stderr, "Try 'npuanalyse %s%s--help'.\n", verb, *verb ? " " : "");
    return EXIT_USAGE;
}
