/*
 * The host records a launch and the device a run, and all that they share is an id: device, stream, batch, task and
 * context. Both sides are sorted by all but the context and merged, and each task's rows again by the context. For one
 * id there are then
 *
 *   one launch and any number of runs   a task, or the replays of a graph's task;
 *   as many launches as runs            ids that came round again without a flip: they pair up in order;
 *   otherwise several launches          each run takes the latest launch before it;
 *   only one side                       a loss, which is counted.
 *
 * With launches at 10 and 50, and runs at 12, 30 and 55, the first launch has the replays 0 and 1, and the second has
 * the run at 55.
 */
#include "analyse/input/cann/join/matching.h"

#include "analyse/base/workers.h"
#include "analyse/input/cann/join/batches.h"
#include "analyse/model/sort.h"
#include "analyse/model/task_key.h"

struct matcher {
    const struct profile *profile;
    struct match *matches;
    uint32_t next_global_task;
    uint64_t idle_launches, unlaunched_spans, ambiguous_spans;
};

/* Rows of one table with one key, in order of time. */
struct group {
    struct sort_item *items;
    size_t count;
};

/* Splits off the items with this key from the front of a sorted group. */
static inline struct group take_key(struct group *rest, uint64_t key)
{
    struct group taken = {rest->items,
                          rest->count && rest->items->key == key ? end_of_key(rest->items, rest->count, 0) : 0};
    *rest = (struct group){rest->items + taken.count, rest->count - taken.count};
    return taken;
}

/* Both are sorted. */
static inline void merge_groups(struct matcher *matcher, struct group launches, struct group spans,
                                void (*join)(struct matcher *, struct group, struct group))
{
    while (launches.count || spans.count) {
        uint64_t key =
            MIN(launches.count ? launches.items->key : UINT64_MAX, spans.count ? spans.items->key : UINT64_MAX);
        struct group of_launches = take_key(&launches, key);
        join(matcher, of_launches, take_key(&spans, key));
    }
}

static int64_t launch_time(const struct profile *profile, row_id launch)
{
    return profile->task_issue->time[profile->launch->issue[launch]];
}

/* One launch serves all its replays. Several with one id pair up in order, or else by time. */
static void join_context(struct matcher *matcher, struct group launches, struct group spans)
{
    const struct profile *profile = matcher->profile;
    if (!spans.count) {
        for (size_t i = 0; i < launches.count; i++)
            matcher->idle_launches += profile->launch->kernel[launches.items[i].row] != NO_ROW;
        return;
    }
    matcher->unlaunched_spans += launches.count ? 0 : spans.count;
    matcher->ambiguous_spans += launches.count > 1 && profile->facts->uses_batches ? spans.count : 0;
    uint32_t unlaunched_task = matcher->next_global_task, replay = 0;
    matcher->next_global_task += !launches.count;
    for (size_t i = 0, current = 0; i < spans.count; i++) {
        row_id span = spans.items[i].row;
        while (current + 1 < launches.count &&
               (launches.count == spans.count
                    ? current < i
                    : launch_time(profile, launches.items[current + 1].row) <= profile->task_log_span->start[span])) {
            current++;
            replay = 0;
        }
        struct match *match = &matcher->matches[span];
        match->launch = launches.count ? launches.items[current].row : NO_ROW;
        match->global_task = launches.count ? match->launch : unlaunched_task;
        match->is_warm_up = profile->facts->replays_dynamically && launches.count == 1 && spans.count > 1 && !i;
        match->replay = replay++;
    }
}

static void join_task(struct matcher *matcher, struct group launches, struct group spans)
{
    const struct profile *profile = matcher->profile;
    bool has_contexts = false, has_context_zero = false;
    for (size_t i = 0; i < launches.count; i++)
        launches.items[i].key = profile->launch->context[launches.items[i].row];
    for (size_t i = 0; i < spans.count; i++) {
        uint32_t context = key_context(profile->task_log_span->key[spans.items[i].row]);
        spans.items[i].key = context;
        has_contexts |= context != NO_ID;
        has_context_zero |= context == 0;
    }
    for (size_t i = 0; i < spans.count; i++)
        matcher->matches[spans.items[i].row] =
            (struct match){.has_contexts = has_contexts, .has_context_zero = has_context_zero};
    if (launches.count > 1)
        sort_items(profile->memory, launches.items, launches.count);
    if (spans.count > 1)
        sort_items(profile->memory, spans.items, spans.count);
    merge_groups(matcher, launches, spans, join_context);
}

struct sides {
    const struct profile *profile;
    const uint32_t *batches; /* of the spans */
    struct group launches, spans;
};

static uint64_t key_of_launch(const struct profile *profile, row_id launch)
{
    const struct task_issue_table *issues = profile->task_issue;
    row_id issue = profile->launch->issue[launch];
    int64_t key = task_key(profile->facts, issues->device[issue], issues->stream[issue], issues->task[issue], NO_ID);
    return batch_key(key_without_context(key), profile->launch->batch[launch]);
}

static void sort_side(void *context, size_t is_device, struct buffer *unused)
{
    (void)unused;
    struct sides *sides = context;
    const struct profile *profile = sides->profile;
    size_t count = is_device ? profile->task_log_span->count : profile->launch->count;
    struct sort_item *items = RESERVE(profile->memory, struct sort_item, count);
    for (row_id row = 0; row < count; row++)
        items[row] = (struct sort_item){
            is_device ? batch_key(key_without_context(profile->task_log_span->key[row]), sides->batches[row])
                      : key_of_launch(profile, row),
            row};
    sort_items(profile->memory, items, count);
    *(is_device ? &sides->spans : &sides->launches) = (struct group){items, count};
}

struct match *match_spans(const struct profile *profile, const uint32_t *batches)
{
    struct memory *memory = profile->memory;
    struct sides sides = {profile, .batches = batches};
    workers_loop(profile->worker, memory, &(struct chunk_loop){2, sort_side, NULL, &sides});
    struct matcher matcher = {profile, RESERVE(memory, struct match, sides.spans.count), profile->launch->count, 0, 0,
                              0};
    merge_groups(&matcher, sides.launches, sides.spans, join_task);
    problems_raise(profile->problem_log, PROBLEM_launch_without_task, matcher.idle_launches, NULL);
    problems_raise(profile->problem_log, PROBLEM_task_without_launch, matcher.unlaunched_spans, NULL);
    problems_raise(profile->problem_log, PROBLEM_ambiguous_task, matcher.ambiguous_spans, NULL);
    memory_free(memory, sides.launches.items);
    memory_free(memory, sides.spans.items);
    return matcher.matches;
}
