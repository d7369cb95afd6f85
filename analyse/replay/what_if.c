#include "analyse/replay/what_if.h"

#include "analyse/base/number.h"

#include <inttypes.h>
#include <stdlib.h>

#define LARGEST_FACTOR 1000

static const struct {
    const char *word; /* a colon at its end asks for a name */
    unsigned kinds;
    const char *noun;
} SUBJECTS[] = {[OF_KERNEL] = {"kernel:", KERNEL_WORK | 1U << WORK_COPY, "kernel of the type"},
                [OF_HOST] = {"host", HOST_WORK, NULL},
                [OF_FUNCTION] = {"function:", HOST_WORK, "function or operator whose name holds"},
                [OF_LINK] = {"link:", 1U << WORK_LINK, "recorded transfer (which needs level 1) between the ranks"},
                [OF_COMMUNICATION] = {"communication", COMMUNICATION_WORK, NULL}};

static bool parse_rank(const char *text, size_t length, int64_t *rank)
{
    uint64_t number = 0;
    bool is_rank = parse_unsigned(text, length, &number) && number < MOST_RANKS;
    *rank = (int64_t)number;
    return is_rank;
}

static bool parse_link(struct what_if *what_if, struct error *error)
{
    const char *dash = strchr(what_if->name, '-');
    if (what_if->rank != NO_RANK)
        return error_set(error, "--what-if %s: a link names its ranks itself, and takes no @RANK", what_if->text);
    return (dash && parse_rank(what_if->name, (size_t)(dash - what_if->name), &what_if->rank) &&
            parse_rank(dash + 1, strlen(dash + 1), &what_if->peer) && what_if->rank != what_if->peer) ||
           error_set(error, "--what-if %s: a link is between two ranks, as in link:2-7=0.25", what_if->text);
}

bool parse_what_if(struct memory *memory, const char *text, struct what_if *what_if, struct error *error)
{
    *what_if = (struct what_if){text, .rank = NO_RANK, .peer = NO_RANK};
    const char *equals = strrchr(text, '=');
    size_t subject = 0, length = 0;
    for (; equals && subject < COUNT_OF(SUBJECTS); subject++) {
        length = strlen(SUBJECTS[subject].word);
        if (starts_with(text, SUBJECTS[subject].word) && (equals > text + length) == (SUBJECTS[subject].noun != NULL))
            break;
    }
    if (!equals || subject == COUNT_OF(SUBJECTS))
        return error_set(error,
                         "--what-if %s: a change is kernel:TYPE, host, function:TEXT, link:A-B or communication, with "
                         "=FACTOR and perhaps @RANK behind it",
                         text);
    char *end;
    what_if->subject = subject;
    what_if->name = memory_printf(memory, "%.*s", (int)(equals - text - (ptrdiff_t)length), text + length);
    what_if->factor = strtod(equals + 1, &end);
    if (end == equals + 1 || (*end && *end != '@') || !(what_if->factor >= 0 && what_if->factor <= LARGEST_FACTOR))
        return error_set(error, "--what-if %s: the factor must be a number from 0 to %d", text, LARGEST_FACTOR);
    if (*end && !parse_rank(end + 1, strlen(end + 1), &what_if->rank))
        return error_set(error, "--what-if %s: one rank must follow the @", text);
    return subject != OF_LINK || parse_link(what_if, error);
}

static bool add_if_matching(const struct job_graph *graph, struct change change, struct change *changes, size_t *count)
{
    bool matches = matches_any_work(graph, &change);
    if (matches)
        changes[(*count)++] = change;
    return matches;
}

bool apply_what_if(const struct job *job, const struct job_graph *graph, const struct what_if *what_if, unsigned mark,
                   struct change *changes, size_t *count, struct error *error)
{
    struct change change = {SUBJECTS[what_if->subject].kinds, .factor = what_if->factor,
                            .rank = job_find_rank(job, what_if->rank)};
    /* A process that ran alone records no rank. */
    if (!what_if->rank && job->ranks->rank == NO_RANK)
        change.rank = job->ranks;
    bool matches = false;
    if (what_if->subject == OF_LINK) {
        const int64_t ends[] = {what_if->rank, what_if->peer};
        change.has_peer = true;
        for (size_t i = 0; i < COUNT_OF(ends); i++) {
            change.rank = job_find_rank(job, ends[i]);
            change.peer = ends[1 - i];
            matches |= change.rank && add_if_matching(graph, change, changes, count);
        }
    } else if (what_if->rank != NO_RANK && (!change.rank || !labels_of_rank(graph, change.rank).count)) {
        return error_set(error, "--what-if %s: there are no steps of rank %" PRId64, what_if->text, what_if->rank);
    } else {
        change.name = what_if->subject == OF_KERNEL ? strings_add_text(job->strings, what_if->name) : NO_STRING;
        change.mark = what_if->subject == OF_FUNCTION ? mark : 0;
        matches = add_if_matching(graph, change, changes, count);
    }
    const char *noun = SUBJECTS[what_if->subject].noun;
    return matches || !noun ||
           error_set(error, "--what-if %s: the replayed steps have no %s %s", what_if->text, noun, what_if->name);
}
