#include "analyse/input/cann/join/matching.h"

#include "analyse/input/cann/join/batches.h"
#include "analyse/model/sort.h"
#include "analyse/model/task_key.h"

struct matcher {
    const struct profile *profile;
    struct match *matches;
    uint32_t next_global_task;
    uint64_t idle_launches, unlaunched_runs, ambiguous_runs;
};

/* Rows of one table with one key, in order of time. */
struct group {
    struct sort_item *items;
    size_t count;
};

/* Splits off the items with this key from the front of a sorted group. */
static struct group take_key(struct group *rest, uint64_t key)
{
    struct group taken = {rest->items,
                          rest->count && rest->items->key == key ? end_of_key(rest->items, rest->count, 0) : 0};
    *rest = (struct group){rest->items + taken.count, rest->count - taken.count};
    return taken;
}

static void merge_groups(struct matcher *matcher, struct group launches, struct group runs,
                         void (*join)(struct matcher *, struct group, struct group))
{
    sort_items(matcher->profile->memory, launches.items, launches.count);
    sort_items(matcher->profile->memory, runs.items, runs.count);
    while (launches.count || runs.count) {
        uint64_t key =
            MIN(launches.count ? launches.items->key : UINT64_MAX, runs.count ? runs.items->key : UINT64_MAX);
        struct group of_launches = take_key(&launches, key);
        join(matcher, of_launches, take_key(&runs, key));
    }
}

static int64_t launch_time(const struct profile *profile, row_id launch)
{
    return profile->track->time[profile->launch->track[launch]];
}

/* One launch serves all its replays. Several with one id pair up in order, or else by time. */
static void join_context(struct matcher *matcher, struct group launches, struct group runs)
{
    const struct profile *profile = matcher->profile;
    if (!runs.count) {
        for (size_t i = 0; i < launches.count; i++)
            matcher->idle_launches += profile->launch->kernel[launches.items[i].row] != NO_ROW;
        return;
    }
    matcher->unlaunched_runs += launches.count ? 0 : runs.count;
    matcher->ambiguous_runs += launches.count > 1 && profile->facts->uses_batches ? runs.count : 0;
    uint32_t unlaunched_task = matcher->next_global_task, replay = 0;
    matcher->next_global_task += !launches.count;
    for (size_t i = 0, current = 0; i < runs.count; i++) {
        row_id run = runs.items[i].row;
        while (current + 1 < launches.count &&
               (launches.count == runs.count
                    ? current < i
                    : launch_time(profile, launches.items[current + 1].row) <= profile->run->start[run])) {
            current++;
            replay = 0;
        }
        struct match *match = &matcher->matches[run];
        match->launch = launches.count ? launches.items[current].row : NO_ROW;
        match->global_task = launches.count ? match->launch : unlaunched_task;
        match->is_warm_up = profile->facts->replays_dynamically && launches.count == 1 && runs.count > 1 && !i;
        match->replay = replay++;
    }
}

static void join_task(struct matcher *matcher, struct group launches, struct group runs)
{
    const struct profile *profile = matcher->profile;
    bool has_contexts = false, has_context_zero = false;
    for (size_t i = 0; i < launches.count; i++)
        launches.items[i].key = profile->launch->context[launches.items[i].row];
    for (size_t i = 0; i < runs.count; i++) {
        uint32_t context = key_context(profile->run->key[runs.items[i].row]);
        runs.items[i].key = context;
        has_contexts |= context != NO_ID;
        has_context_zero |= context == 0;
    }
    for (size_t i = 0; i < runs.count; i++)
        matcher->matches[runs.items[i].row] =
            (struct match){.has_contexts = has_contexts, .has_context_zero = has_context_zero};
    merge_groups(matcher, launches, runs, join_context);
}

struct match *match_runs(const struct profile *profile, const uint32_t *batches)
{
    struct memory *memory = profile->memory;
    const struct track_table *tracks = profile->track;
    struct group launches = {ALLOCATE(memory, struct sort_item, profile->launch->count), profile->launch->count};
    struct group runs = {ALLOCATE(memory, struct sort_item, profile->run->count), profile->run->count};
    for (row_id launch = 0; launch < launches.count; launch++) {
        row_id track = profile->launch->track[launch];
        int64_t key =
            task_key(profile->facts, tracks->device[track], tracks->stream[track], tracks->task[track], NO_ID);
        launches.items[launch] =
            (struct sort_item){batch_key(key_without_context(key), profile->launch->batch[launch]), launch};
    }
    for (row_id run = 0; run < runs.count; run++)
        runs.items[run] = (struct sort_item){batch_key(key_without_context(profile->run->key[run]), batches[run]), run};

    struct matcher matcher = {profile, ALLOCATE(memory, struct match, runs.count), profile->launch->count, 0, 0, 0};
    merge_groups(&matcher, launches, runs, join_task);
    diagnostics_raise(profile->diagnostics, PROBLEM_launch_without_task, matcher.idle_launches, NULL);
    diagnostics_raise(profile->diagnostics, PROBLEM_task_without_launch, matcher.unlaunched_runs, NULL);
    diagnostics_raise(profile->diagnostics, PROBLEM_ambiguous_task, matcher.ambiguous_runs, NULL);
    memory_free(memory, launches.items);
    memory_free(memory, runs.items);
    return matcher.matches;
}
