#include "collect/supervisor/options.h"

#include <getopt.h>
#include <string.h>

#include "collect/common/setting_value.h"
#include "collect/supervisor/option_table.h"

/* getopt knows a spelling by this, plus its place among those of all rows. */
#define FIRST_CODE 256

static bool set_metadata(struct options *options, const char *pair, bool is_json, struct failure *failure)
{
    char key[4096];
    const char *equals = strchr(pair, '=');
    if (!equals || equals == pair || !format_text(key, sizeof(key), "%.*s", (int)(equals - pair), pair))
        return FAIL(failure, "expected KEY=%s", is_json ? "JSON" : "VALUE");
    json_error_t error;
    json_t *value = is_json ? json_loads(equals + 1, JSON_DECODE_ANY, &error) : json_string(equals + 1);
    if (is_json && !value)
        return FAIL(failure, "expected JSON after '=': %s", error.text);
    return json_object_set_new(options->metadata, key, value) == 0 || FAIL(failure, "expected UTF-8 text");
}

static bool set_parsed(struct options *options, const struct option_row *option, json_t *value, struct failure *failure)
{
    if (!value)
        return FAIL(failure, "expected UTF-8 text");
    if (option->action == SET_COUNT)
        return value_integer(value, 1, 64, &options->npu_count, failure);
    if (option->action == SET_TIMEOUT)
        return value_number(value, 0.01, 3600, &options->hccn_timeout, failure);
    /* The settings file reads a rate that is out of range as "off", which nobody types on purpose. */
    double hz = 0;
    if (strstr(option->key, "_usage_freq") && !value_number(value, 1, 50, &hz, failure))
        return false;
    json_object_set(options->settings_given, option->key, value);
    return settings_set(&options->settings, option->key, value, failure);
}

static bool apply(struct options *options, const struct option_row *option, const char *text, struct failure *failure)
{
    if (option->source != NO_SOURCE)
        options->named[option->source] = true;
    switch (option->action) {
    case NAME_SOURCE:
        return true;
    case SET_FLAG:
        *(bool *)((char *)options + option->offset) = true;
        return true;
    case SET_TEXT:
        *(const char **)((char *)options + option->offset) = text;
        return *text || FAIL(failure, "expected %s", option->value_name);
    case SET_METADATA:
    case SET_METADATA_JSON:
        return set_metadata(options, text, option->action == SET_METADATA_JSON, failure);
    default: {
        json_t *value = json_string(text);
        bool set = set_parsed(options, option, value, failure);
        json_decref(value);
        return set;
    }
    }
}

void options_imply(struct options *options, const char *key, const char *value)
{
    struct failure never;
    if (json_object_get(options->settings_given, key))
        return;
    json_object_set_new(options->settings_given, key, json_string(value));
    settings_set(&options->settings, key, json_object_get(options->settings_given, key), &never);
}

static bool check_together(struct options *options, struct failure *failure)
{
    if (strcmp(options->perf_call_graph, "fp") != 0 && strcmp(options->perf_call_graph, "dwarf") != 0)
        return FAIL(failure, "--perf-call-graph %s: expected fp or dwarf", options->perf_call_graph);
    if (options->settings.step_limit <= 0 && json_object_get(options->settings_given, "profiler_step_num"))
        return FAIL(failure, "--steps: expected at least 1");
    if (options->check && (options->config || (options->command && options->command[1])))
        return FAIL(failure, "--check runs jobs of its own: give no settings file, and after -- only a Python");
    bool inside_job = options->named[SOURCE_TORCH] || options->settings.step_limit > 0 ||
                      options->settings.device == DEVICE_ACL || options->settings.device == DEVICE_MSPTI;
    if (inside_job && !options->command && !options->check && !options->help && !options->version)
        return FAIL(failure, "--torch, --device and --steps capture inside a job: put its command after --");
    if (options->settings.aic_metrics != SETTINGS_UNSET && options->settings.aic_metrics != AIC_METRICS_NONE)
        options_imply(options, "level", "1"); /* torch_npu ignores the counters at level 0 */
    return true;
}

/* Short spellings are long names to getopt_long_only, as -it has two letters. */
static void list_names(struct option *names)
{
    for (size_t row = 0; row < OPTION_ROW_COUNT; row++) {
        const struct option_row *option = &OPTION_ROWS[row];
        for (size_t i = 0; i < MOST_SPELLINGS && option->spellings[i]; i++)
            *names++ = (struct option){option->spellings[i] + strspn(option->spellings[i], "-"),
                                       option->value_name ? required_argument : no_argument, NULL,
                                       FIRST_CODE + (int)(row * MOST_SPELLINGS + i)};
    }
}

/* NULL unless the word has the whole spelling: getopt also takes abbreviations, and those would hide a typo. */
static const struct option_row *row_of(int code, const char *word)
{
    if (code < FIRST_CODE)
        return NULL;
    const struct option_row *option = &OPTION_ROWS[(code - FIRST_CODE) / MOST_SPELLINGS];
    const char *spelling = option->spellings[(code - FIRST_CODE) % MOST_SPELLINGS];
    return strncmp(word, spelling, strlen(spelling)) == 0 ? option : NULL;
}

static bool take_option(struct options *options, int code, const char *word, struct failure *failure)
{
    int length = (int)strcspn(word, "=");
    const struct option_row *option = row_of(code == '?' || code == ':' ? optopt : code, word);
    if (!option)
        return FAIL(failure, "unknown option %.*s", length, word);
    if (code == '?')
        return FAIL(failure, "%.*s takes no value", length, word);
    if (code == ':')
        return FAIL(failure, "%s needs %s", word, option->value_name);
    const char *text = option->value_name ? optarg : "1";
    return apply(options, option, text, failure) || FAIL(failure, "%.*s %s: %s", length, word, text, failure->text);
}

bool options_parse(struct options *options, int count, char **words, struct failure *failure)
{
    *options = (struct options){.settings_given = json_object(),
                                .metadata = json_object(),
                                .hccn_timeout = 5,
                                .perf_program = "perf",
                                .perf_call_graph = "fp",
                                .sysroot = ""};
    settings_defaults(&options->settings);
    struct option names[MOST_OPTION_ROWS * MOST_SPELLINGS + 1] = {0};
    list_names(names);
    /* The options end where the command begins, and the messages are ours. */
    int at = 1;
    for (int code; (code = getopt_long_only(count, words, "+:", names, NULL)) != -1; at = optind)
        if (!take_option(options, code, words[at], failure))
            return false;
    if (at < count && optind == count)
        return FAIL(failure, "expected a command after --");
    if (at < count && strcmp(words[at], "-") == 0)
        return FAIL(failure, "unknown option -");
    options->command = optind < count ? words + optind : NULL;
    return check_together(options, failure);
}

bool options_name_a_source(const struct options *options)
{
    for (size_t source = 0; source < SOURCE_COUNT; source++)
        if (options->named[source])
            return true;
    return false;
}

void options_free(struct options *options)
{
    json_decref(options->settings_given);
    json_decref(options->metadata);
}
