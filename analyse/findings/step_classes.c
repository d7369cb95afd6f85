#include "analyse/findings/step_classes.h"

#include "analyse/findings/phrases.h"
#include "analyse/model/sort.h"

static const char *const NOUNS[STEP_CLASS_COUNT] = {"other step",  "training step", "prefill step",
                                                    "decode step", "mixed step",    "dummy step"};

static bool is_plain(const struct rank_means *rank)
{
    const struct left_out_step_table *others = rank->profile->left_out_step;
    uint8_t class = rank->profile->step_account->class[0];
    return (class <= CLASS_TRAIN || class >= STEP_CLASS_COUNT) &&
           !(others->count && memchr(others->fate, STEP_OTHER_CLASS, others->count));
}

const char *name_step(const struct rank_means *rank)
{
    uint8_t class = rank->profile->step_account->class[0];
    return is_plain(rank) || class == CLASS_OTHER || class >= STEP_CLASS_COUNT ? "step" : NOUNS[class];
}

static struct sort_item item_of(double ms)
{
    return (struct sort_item){(uint64_t)llround(MIN(MAX(ms, 0), 1e12) * 1e6), 0};
}

const char *state_classes(const struct diagnosis *diagnosis, const struct rank_means *rank)
{
    const struct step_account_table *steps = rank->profile->step_account;
    const struct left_out_step_table *others = rank->profile->left_out_step;
    if (is_plain(rank) || steps->count + others->count < 2)
        return "";
    struct sort_item *times = ALLOCATE(diagnosis->job->memory, struct sort_item, steps->count + others->count);
    const char *text = "";
    for (enum step_class class = CLASS_OTHER; class < STEP_CLASS_COUNT; ++class) {
        size_t count = 0;
        for (row_id row = 0; class == steps->class[0] && row < steps->count; row++)
            times[count++] = item_of(steps->total_ms[row]);
        for (row_id row = 0; row < others->count; row++)
            if (others->fate[row] == STEP_OTHER_CLASS && others->class[row] == class)
                times[count++] = item_of(others->total_ms[row]);
        if (!count)
            continue;
        sort_items(diagnosis->job->memory, times, count);
        const char *median = format_ms(diagnosis, key_percentile(times, count, 0.5) / 1e6);
        text = format_text(diagnosis, "%s%s %s%s %s", text, *text ? ";" : " In all,",
                           format_count(diagnosis, (int64_t)count, NOUNS[class]), count == 1 ? " takes" : " take",
                           count == 1 ? median
                                      : format_text(diagnosis, "%s at the median and %s at p99", median,
                                                    format_ms(diagnosis, key_percentile(times, count, 0.99) / 1e6)));
    }
    memory_free(diagnosis->job->memory, times);
    return format_text(diagnosis, "%s.", text);
}

const char *state_found_steps(const struct diagnosis *diagnosis, const struct rank_means *rank)
{
    const struct step_table *steps = rank->profile->step;
    int64_t pauses = 0;
    double paused_ms = 0;
    for (row_id step = 1; step < steps->count; step++) {
        pauses += steps->host_start[step] > steps->host_end[step - 1];
        paused_ms += ((double)steps->host_start[step] - (double)steps->host_end[step - 1]) / 1e6;
    }
    return format_text(diagnosis, "There are no step marks; the steps were found in the repetition of the kernels.%s",
                       pauses ? format_text(diagnosis,
                                            " No step includes %s of %s in all, when there seemed to be nothing to do.",
                                            format_count(diagnosis, pauses, "pause"), format_ms(diagnosis, paused_ms))
                              : "");
}
