#include "analyse/findings/cautions.h"

#include "analyse/base/files.h"
#include "analyse/base/json.h"
#include "analyse/findings/phrases.h"

#include <inttypes.h>

/* Ascending, and each once. */
struct numbers {
    struct memory *memory;
    int64_t *items;
    size_t count, capacity;
};

static void add_number(struct numbers *numbers, int64_t number)
{
    size_t at = numbers->count;
    while (at && numbers->items[at - 1] > number)
        at--;
    if (at && numbers->items[at - 1] == number)
        return;
    numbers->items =
        memory_grow(numbers->memory, numbers->items, &numbers->capacity, numbers->count + 1, sizeof number);
    memmove(numbers->items + at + 1, numbers->items + at, (numbers->count++ - at) * sizeof number);
    numbers->items[at] = number;
}

/* Such as "ranks 0,1". This frees them. */
static const char *name_numbers(const struct diagnosis *diagnosis, const char *noun, struct numbers *numbers)
{
    const char *text = format_numbered(diagnosis, noun, numbers->items, numbers->count);
    memory_free(numbers->memory, numbers->items);
    return text;
}

/* " on ranks 0,1", or nothing if that is all there is. This frees them. */
static const char *on_ranks(const struct diagnosis *diagnosis, struct numbers *ranks)
{
    const char *text = name_numbers(diagnosis, "rank", ranks);
    return ranks->count == diagnosis->job->rank_count ? "" : format_text(diagnosis, " on %s", text);
}

static const char *state_damage(struct diagnosis *diagnosis)
{
    const struct job *job = diagnosis->job;
    struct numbers ranks = {.memory = job->memory};
    const json_t *first = NULL;
    size_t problems = 0;
    for (const struct job_rank *rank = job->ranks; rank < job->ranks + job->rank_count; rank++) {
        if (!json_array_size(rank->problems))
            continue;
        first = first ? first : json_array_get(rank->problems, 0);
        problems += json_array_size(rank->problems);
        add_number(&ranks, rank->rank);
    }
    if (!first)
        return "";
    const char *where = on_ranks(diagnosis, &ranks), *file = path_name(json_text_at(first, "file"));
    add_remark(
        &diagnosis->cautions,
        format_text(diagnosis, "Damage%s: %s: %" PRId64 "%s%s%s%s.", where, json_text_at(first, "meaning"),
                    json_integer_at(first, "count", 0), *file ? " (" : "", file, *file ? ")" : "",
                    problems > 1 ? format_text(diagnosis, ", and %zu more that --json lists", problems - 1) : ""));
    return format_text(diagnosis, "The data is damaged%s. ", where);
}

static const char *state_failures(struct diagnosis *diagnosis)
{
    const struct job *job = diagnosis->job;
    struct numbers ranks = {.memory = job->memory};
    for (size_t i = 0; i < job->absent_count; i++)
        add_number(&ranks, job->absent[i].rank);
    if (!ranks.count)
        return "";
    return format_text(diagnosis, "The data is partial: %s could not be analysed. ",
                       name_numbers(diagnosis, "rank", &ranks));
}

static const char *state_filters(const struct diagnosis *diagnosis)
{
    const char *filters = job_filters(diagnosis->job);
    return *filters ? format_text(diagnosis, "Filtered by %s. ", filters) : "";
}

struct left_out {
    struct numbers ranks, steps;
    double longest_ms, extra_wait_ms;
};

static struct left_out find_left_out(const struct job *job, enum step_fate fate)
{
    struct left_out found = {{.memory = job->memory}, .steps = {.memory = job->memory}};
    for (const struct job_rank *rank = job->ranks; rank < job->ranks + job->rank_count; rank++) {
        const struct left_out_step_table *steps = rank->profile.left_out_step;
        double ms = 0;
        for (row_id row = 0; row < steps->count; row++) {
            if (steps->fate[row] != fate)
                continue;
            add_number(&found.ranks, rank->rank);
            if (steps->number[row] != NO_INTEGER)
                add_number(&found.steps, steps->number[row]);
            ms += steps->npu[row] == steps->npu[0] ? steps->total_ms[row] : 0;
            found.extra_wait_ms = MAX(found.extra_wait_ms, steps->extra_wait_ms[row]);
        }
        found.longest_ms = MAX(found.longest_ms, ms);
    }
    return found;
}

/* Those that do not wait in the first step are those that the others wait for. */
static const char *name_slow_starters(const struct diagnosis *diagnosis)
{
    struct numbers ranks = {.memory = diagnosis->job->memory};
    for (const struct rank_means *rank = diagnosis->ranks; rank < diagnosis->ranks + diagnosis->rank_count; rank++) {
        const struct left_out_step_table *steps = rank->profile->left_out_step;
        if (rank->is_main && rank->profile->group_membership->count && !rank->has_lost_steps &&
            (!steps->count || steps->fate[0] != STEP_SLOW_START))
            add_number(&ranks, rank->rank);
    }
    const char *names = name_numbers(diagnosis, "rank", &ranks);
    return ranks.count && 2 * ranks.count <= diagnosis->job->rank_count ? names : "some rank";
}

static bool state_left_out(struct diagnosis *diagnosis, enum step_fate fate)
{
    struct left_out found = find_left_out(diagnosis->job, fate);
    if (!found.ranks.count)
        return false;
    const char *what = found.steps.count
                           ? name_numbers(diagnosis, "Step", &found.steps)
                           : format_text(diagnosis, "%s of the window", format_ms(diagnosis, found.longest_ms));
    const char *reason =
        fate == STEP_EMPTY ? "the loop had ended, and it holds no work"
        : fate == STEP_CUT ? "it ends before its work does"
        : fate == STEP_LOST
            ? "device work in that time is lost, and would pass for idle time"
            : format_text(diagnosis, "it waits up to %s longer than any other, as %s started late or stalled there",
                          format_ms(diagnosis, found.extra_wait_ms), name_slow_starters(diagnosis));
    add_remark(fate == STEP_LOST ? &diagnosis->cautions : &diagnosis->limits,
               format_text(diagnosis, "%s %s left out%s: %s.", what, found.steps.count > 1 ? "are" : "is",
                           on_ranks(diagnosis, &found.ranks), reason));
    return true;
}

const char *state_cautions(struct diagnosis *diagnosis)
{
    const char *damage = state_damage(diagnosis);
    if (state_left_out(diagnosis, STEP_LOST) && !*damage)
        damage = "Part of the device's work was not recorded. ";
    state_left_out(diagnosis, STEP_SLOW_START);
    state_left_out(diagnosis, STEP_CUT);
    state_left_out(diagnosis, STEP_EMPTY);
    return format_text(diagnosis, "%s%s%s", damage, state_failures(diagnosis), state_filters(diagnosis));
}
