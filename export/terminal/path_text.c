#include "export/terminal/path_text.h"

#include "analyse/base/json.h"
#include "export/terminal/findings_text.h"

#include <inttypes.h>
#include <math.h>

#define LISTED_ROWS 6
/* Of the step: a table with less is not shown. */
#define NOTABLE_SHARE 0.01

struct printer {
    struct memory *memory;
    FILE *out;
    const json_t *answer;
    int decimals;
    bool has_steps;
};

#define TEXT(...) memory_printf(printer->memory, __VA_ARGS__)
#define FIGURE(key) json_real_at(printer->answer, key, 0)
#define COUNT(key) json_integer_at(printer->answer, key, 0)

static bool is_set(const struct printer *printer, const char *key)
{
    return json_is_true(json_object_get(printer->answer, key));
}

static const char *name_row(const struct printer *printer, const json_t *row)
{
    const json_t *rank = json_object_get(row, "rank");
    if (rank)
        return json_is_integer(rank) ? TEXT("rank %lld", (long long)json_integer_value(rank)) : "no rank";
    const char *kind = json_text_at(row, "kind"), *name = json_text_at(row, "name");
    return *kind && *name ? TEXT("%-14s %s", kind, name) : *kind ? kind : name;
}

static void print_row(const struct printer *printer, double ms, double total, const char *name)
{
    fprintf(printer->out, "%12.*f %7.0f%%", printer->decimals, ms, 100 * ms / total);
    print_name(printer->memory, printer->out, name);
}

static void print_table(const struct printer *printer, const json_t *rows, double total, const char *title)
{
    size_t count = json_array_size(rows);
    double sum = 0, rest = 0;
    for (size_t i = 0; i < count; i++) {
        sum += json_real_at(json_array_get(rows, i), "ms", 0);
        rest += i < LISTED_ROWS ? 0 : json_real_at(json_array_get(rows, i), "ms", 0);
    }
    if (total <= 0 || sum < NOTABLE_SHARE * total)
        return;
    fprintf(printer->out, "\n%12s %8s  %s\n", printer->has_steps ? "ms a step" : "ms", "of total", title);
    for (size_t i = 0; i < MIN(count, LISTED_ROWS); i++)
        print_row(printer, json_real_at(json_array_get(rows, i), "ms", 0), total,
                  name_row(printer, json_array_get(rows, i)));
    if (count > LISTED_ROWS)
        print_row(printer, rest, total, "all others");
}

static const char *state_measurement(const struct printer *printer)
{
    int64_t steps = COUNT("steps"), ranks = COUNT("ranks");
    const char *of_ranks = ranks > 1 ? TEXT(", by the last of %" PRId64 " ranks to begin and to end it", ranks) : "";
    const char *ms = TEXT("%.*f ms", printer->decimals, FIGURE("measured_ms"));
    const char *lead = !printer->has_steps ? TEXT("The profiled window took %s%s", ms, of_ranks)
                       : steps == 1
                           ? TEXT("Step %" PRId64 " took %s%s", COUNT("first_step"), ms, of_ranks)
                           : TEXT("A step takes %s, in the mean of %" PRId64 " steps (%" PRId64 "-%" PRId64 ")%s", ms,
                                  steps, COUNT("first_step"), COUNT("last_step"), of_ranks);
    return TEXT(
        "%s%s. Replayed unchanged it takes %.*f ms, which is off by %.1f%%.", lead,
        FIGURE("pause_ms") > 0 ? TEXT(", with %.*f ms of the server's pauses", printer->decimals, FIGURE("pause_ms"))
                               : "",
        printer->decimals, FIGURE("replayed_ms"), 100 * fabs(FIGURE("replayed_ms") / FIGURE("measured_ms") - 1));
}

static const char *state_prediction(const struct printer *printer, const json_t *changes)
{
    const char *list = "";
    for (size_t i = 0; i < json_array_size(changes); i++)
        list = TEXT("%s%s%s", list, i ? " and " : "", json_string_value(json_array_get(changes, i)));
    if (!is_set(printer, "reliable"))
        return TEXT("That is too far off to predict what %s would do.", list);
    double gain = FIGURE("gain_ms");
    bool is_bound = gain > 0 && !text_equal(json_text_at(printer->answer, "gain_basis"), "replay");
    return TEXT("With %s it would take %s%.*f ms: %s%.*f ms (%.1f%%) %s.", list, is_bound ? "at least " : "",
                printer->decimals, FIGURE("predicted_ms"), is_bound ? "at most " : "", printer->decimals, fabs(gain),
                100 * fabs(gain) / FIGURE("replayed_ms"), gain < 0 ? "more" : "less");
}

static void print_limits(const struct printer *printer)
{
    const char *text = TEXT(
        "%s%s%s",
        is_set(printer, "lacks_peers")
            ? " Some ranks have no data, so they are taken to speed up with the others, and a gain is an upper bound."
            : "",
        is_set(printer, "lacks_launches")
            ? " The data does not say when the work was launched, so a gain is an upper bound."
            : "",
        COUNT("unpaired_waits") ? TEXT(" For %" PRId64 " of %" PRId64 " waits on a stream no event was found; they "
                                       "keep their length.",
                                       COUNT("unpaired_waits"), COUNT("waits"))
                                : "");
    if (*text)
        print_wrapped(printer->memory, printer->out, "Limits:", text);
}

static void print_tables(const struct printer *printer, const json_t *path, double total, bool is_next)
{
    print_table(printer, json_object_get(path, "by_kind"), total,
                is_next ? "what would limit it next, by kind" : "the critical path, by kind");
    if (COUNT("ranks") > 1)
        print_table(printer, json_object_get(path, "by_rank"), total, "by rank");
    if (is_next) {
        print_table(printer, json_object_get(path, "by_work"), total, "its largest parts");
        return;
    }
    print_table(printer, json_object_get(path, "by_kernel"), total, "kernels on it, by type");
    print_table(printer, json_object_get(path, "by_collective"), total, "collectives on it");
    print_table(printer, json_object_get(path, "by_line"), total, "host code on it, by source line or operator");
}

void print_path(struct memory *memory, FILE *out, const json_t *answer)
{
    double measured = json_real_at(answer, "measured_ms", 0);
    const struct printer *printer = &(struct printer){memory, out, answer, measured >= 10 ? 2 : 3,
                                                      json_is_integer(json_object_get(answer, "first_step"))};
    const json_t *changes = json_object_get(answer, "changes"), *next = json_object_get(answer, "next");
    const char *job = json_text_at(answer, "job");
    print_wrapped(memory, out, *job ? TEXT("Job %s: ", job) : "", state_measurement(printer));
    if (json_array_size(changes))
        print_wrapped(memory, out, "", state_prediction(printer, changes));
    print_limits(printer);
    if (json_is_object(next))
        print_tables(printer, next, FIGURE("predicted_ms"), true);
    else
        print_tables(printer, answer, measured, false);
}
