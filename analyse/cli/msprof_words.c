#include "analyse/cli/msprof_words.h"

#include "analyse/base/buffer.h"
#include "export/terminal/terminal.h"

#include <ctype.h>

enum meaning { ACTION, FOLDER, EXPORT_TYPE, NOT_NEEDED, NO_EQUIVALENT };

struct msprof_option {
    const char *name;
    enum meaning meaning;
    const char *harmless; /* a value that asks for what we do anyway */
};

/* Raw data is never changed and no intermediate files are left, so --clear has nothing to do. */
static const struct msprof_option OPTIONS[] = {
    {"export", ACTION, NULL},
    {"parse", ACTION, NULL},
    {"analyze", ACTION, NULL},
    {"query", ACTION, NULL},
    {"output", FOLDER, NULL},
    {"type", EXPORT_TYPE, NULL},
    {"clear", NOT_NEEDED, NULL},
    {"python-path", NOT_NEEDED, NULL},
    {"rule", NOT_NEEDED, NULL},
    {"summary-format", NO_EQUIVALENT, "csv"},
    {"iteration-id", NO_EQUIVALENT, NULL},
    {"iteration-count", NO_EQUIVALENT, NULL},
    {"model-id", NO_EQUIVALENT, NULL},
    {"reports", NO_EQUIVALENT, NULL},
};

struct translation {
    char **words;
    int count;
    const char *refused; /* the first option that has no equivalent */
};

/* NULL unless the word at `*at` is an option of msprof with a value. Moves `*at` to the word that holds the value. */
static const struct msprof_option *take_option(int count, char *const *words, int *at, const char **value)
{
    if (!starts_with(words[*at], "--"))
        return NULL;
    const char *name = words[*at] + 2;
    size_t length = strcspn(name, "=");
    for (const struct msprof_option *option = OPTIONS; option < OPTIONS + COUNT_OF(OPTIONS); option++) {
        bool is_named = strncmp(option->name, name, length) == 0 && !option->name[length];
        if (!is_named || (!name[length] && *at + 1 == count))
            continue;
        *value = name[length] ? name + length + 1 : words[++*at];
        return option;
    }
    return NULL;
}

bool are_msprof_words(int count, char *const *words)
{
    for (int i = 1; i < count && !text_equal(words[i], "--"); i++) {
        const char *value;
        const struct msprof_option *option = take_option(count, words, &i, &value);
        if (option && option->meaning == ACTION && text_equal(value, "on"))
            return true;
    }
    return false;
}

static bool looks_like_a_folder(const char *word)
{
    for (const struct command *command = COMMANDS; command->name; command++)
        if (text_equal(word, command->name))
            return false;
    return word[0] != '-';
}

static struct translation translate(struct memory *memory, int count, char *const *words)
{
    struct translation ours = {ALLOCATE(memory, char *, (size_t)count + 1), 1, NULL};
    ours.words[0] = words[0];
    for (int i = 1; i < count; i++) {
        const char *value;
        const struct msprof_option *option = take_option(count, words, &i, &value);
        if (!option) {
            ours.words[ours.count++] = words[i];
        } else if (option->meaning == FOLDER) {
            ours.words[ours.count++] = memory_printf(memory, "%s%s", looks_like_a_folder(value) ? "" : "./", value);
        } else if (option->meaning == EXPORT_TYPE) {
            ours.words[ours.count++] = memory_printf(memory, "--export=%s", value);
        } else if (option->meaning == ACTION) {
            if (!text_equal(value, "on") && !text_equal(value, "off"))
                ours.words[ours.count++] = memory_printf(memory, "--%s=%s", option->name, value);
            else if (text_equal(option->name, "query") && text_equal(value, "on"))
                ours.refused = option->name; /* it only looks, and we would write */
        } else if (option->meaning == NO_EQUIVALENT && !(option->harmless && text_equal(value, option->harmless))) {
            ours.refused = option->name;
        }
    }
    return ours;
}

static void add_shell_word(struct buffer *line, const char *word)
{
    bool is_plain = *word;
    for (const char *at = word; *at; at++)
        is_plain &= isalnum((unsigned char)*at) || strchr("%+,-./:=@_", *at);
    buffer_add_text(line, is_plain ? " " : " '");
    for (const char *at = word; *at; at++)
        buffer_add(line, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
    buffer_add_text(line, is_plain ? "" : "'");
}

static const char *command_line(struct memory *memory, const struct translation *ours)
{
    struct buffer line = {.memory = memory};
    buffer_add_text(&line, "npuanalyse");
    for (int i = 1; i < ours->count; i++)
        add_shell_word(&line, ours->words[i]);
    return buffer_text(&line);
}

int run_msprof_words(struct memory *memory, int count, char *const *words)
{
    struct translation ours = translate(memory, count, words);
    const char *line = command_line(memory, &ours);
    if (ours.refused) {
        struct error error;
        error_set(&error, "msprof's --%s has no equivalent. To export the whole capture, run: %s", ours.refused, line);
        return usage_error(memory, "", &error);
    }
    bool is_quiet = false;
    for (int i = 1; i < ours.count; i++)
        is_quiet |= text_equal(ours.words[i], "--quiet") || text_equal(ours.words[i], "-q");
    if (!is_quiet && ours.count > 1)
        print_message(memory, stderr, memory_printf(memory, "taking msprof's options as: %s", line));
    return run_analyse(memory, ours.count, ours.words);
}
