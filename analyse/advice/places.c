#include "analyse/advice/places.h"

#include "analyse/model/sort.h"
#include "analyse/rank/host_activity.h"

/* How many operators of other threads may begin between a call's operator and the call. */
#define MOST_STRANGERS 256

struct place {
    string_id what, op, source;
};

struct places places_for(const struct advisor *advisor)
{
    struct memory *memory = advisor->profile->memory;
    const struct key_map empty = {.memory = memory};
    return (struct places){advisor,
                           (struct advice_place_table *)table_create(memory, &TABLE_SCHEMAS[TABLE_advice_place]),
                           byte_map_empty(memory),
                           empty,
                           empty,
                           empty,
                           empty,
                           empty};
}

/* A call of the task queue's thread works for the operator that filled the queue. */
static row_id op_around_call(const struct advisor *advisor, row_id call)
{
    const struct profile *profile = advisor->profile;
    const struct dequeue_table *dequeues = profile->dequeue;
    const struct op_table *ops = profile->op;
    int64_t time = profile->call->start[call];
    uint32_t thread = profile->call->thread[call];
    size_t dequeue = count_at_most(dequeues->end, dequeues->count, time);
    if (dequeue < dequeues->count && dequeues->start[dequeue] <= time && dequeues->thread[dequeue] == thread)
        return dequeues->enqueue[dequeue] == NO_ROW ? NO_ROW : profile->enqueue_owner->op[dequeues->enqueue[dequeue]];
    size_t begun = count_at_most(ops->start, ops->count, time);
    for (size_t tried = 1; tried <= MIN(begun, MOST_STRANGERS); tried++) {
        row_id op = (row_id)(begun - tried);
        if (ops->thread[op] != thread)
            continue;
        while (op != NO_ROW && ops->end[op] <= time)
            op = profile->op_node->parent[op];
        return op;
    }
    return NO_ROW;
}

/* What has no namespace is a named range, such as a step. */
static bool is_operator(struct places *places, string_id name)
{
    uint32_t *known = key_map_at(&places->is_operator, name);
    if (*known == KEY_ABSENT) {
        const char *text = text_of(places->advisor->profile, name);
        *known = strstr(text, "::") && !is_backward_node(text);
    }
    return *known;
}

static row_id forward_op(struct places *places, row_id op)
{
    const struct backward_link_table *links = places->advisor->profile->backward_link;
    for (row_id link = places->forward_ops.count ? links->count : 0; link < links->count; link++)
        *key_map_at(&places->forward_ops, links->backward[link]) = links->forward[link];
    return key_map_get(&places->forward_ops, op);
}

/* Names the operator that the program called, and not those that it dispatches to. */
static struct place place_of_op(struct places *places, string_id what, row_id innermost)
{
    const struct profile *profile = places->advisor->profile;
    struct place place = {.what = what};
    row_id called = innermost;
    for (row_id op = innermost; op != NO_ROW; op = profile->op_node->parent[op]) {
        if (is_operator(places, profile->op->name[op]))
            place.op = profile->op->name[called = op];
        row_id forward = profile->op->forward_thread[op] ? forward_op(places, op) : NO_ROW;
        if (forward != NO_ROW) {
            place.op = profile->op->name[op];
            called = forward;
            break;
        }
    }
    place.source = users_line(profile, &places->lines, called);
    return place;
}

/* aclnnCat_TransposeAiCore_Transpose was launched by aclnnCat. */
static string_id function_of_kernel(struct places *places, row_id kernel)
{
    const struct profile *profile = places->advisor->profile;
    string_id *function = key_map_at(&places->functions, profile->kernel->name[kernel]);
    if (*function == KEY_ABSENT) {
        const char *name = text_of(profile, profile->kernel->name[kernel]);
        *function = starts_with(name, "aclnn") ? strings_add(profile->strings, name, strcspn(name, "_")) : NO_STRING;
    }
    return *function;
}

static struct place place_of_run(struct places *places, const struct run *run)
{
    const struct advisor *advisor = places->advisor;
    const struct task_table *tasks = advisor->profile->task;
    row_id call = tasks->call[run->task];
    struct place place =
        place_of_op(places, advisor->types[run->type], call == NO_ROW ? NO_ROW : advisor->launchers[call]);
    if (place.op == NO_STRING)
        place.op = function_of_kernel(places, tasks->kernel[run->task]);
    return place;
}

/* A line says it all. Without one, the first kernel is the best clue. */
static struct place place_of_sequence(struct places *places, const struct run *first)
{
    const struct profile *profile = places->advisor->profile;
    struct place place = place_of_run(places, first);
    if (place.source != NO_STRING)
        return (struct place){.source = place.source};
    string_id *what = key_map_at(&places->sequences, place.what);
    if (*what == KEY_ABSENT)
        *what = strings_printf(profile->strings, "the kernels around %s", text_of(profile, place.what));
    return (struct place){*what, place.op, NO_STRING};
}

static struct place place_of(struct places *places, struct origin origin)
{
    const struct advisor *advisor = places->advisor;
    const struct profile *profile = advisor->profile;
    row_id row = origin.row, call;
    struct place place;
    switch (origin.kind) {
    case ORIGIN_RUN:
        return place_of_run(places, &advisor->runs[row]);
    case ORIGIN_SEQUENCE:
        return place_of_sequence(places, &advisor->runs[row]);
    case ORIGIN_COLLECTIVE:
        call = profile->collective->call[row];
        return place_of_op(places, profile->collective->type[row], call == NO_ROW ? NO_ROW : advisor->launchers[call]);
    case ORIGIN_CALL:
        place = place_of_op(places, NO_STRING, op_around_call(advisor, row));
        place.what = place.op == NO_STRING ? profile->api->name[profile->call->api[row]] : NO_STRING;
        return place;
    case ORIGIN_OP:
        place = place_of_op(places, NO_STRING, row);
        place.op = profile->op->name[row];
        return place;
    default:
        return place_of_op(places, intern(profile, "the code before an operator"), row);
    }
}

void charge_place(struct places *places, struct origin origin, int64_t time)
{
    struct place place = place_of(places, origin);
    if (place.what == NO_STRING && place.op == NO_STRING && place.source == NO_STRING)
        return;
    struct byte_entry *row = byte_map_at(&places->rows, &place, sizeof place);
    if (row->value == KEY_ABSENT)
        row->value = advice_place_add(
            places->sums, (struct advice_place_row){.what = place.what, .op = place.op, .source = place.source});
    places->sums->ms[row->value] += (double)time;
}

void keep_places(struct places *places, enum rule_id rule)
{
    struct profile *profile = places->advisor->profile;
    struct advice_place_table *sums = places->sums;
    sort_largest_first(&sums->any, sums->ms);
    for (row_id row = 0; row < MIN(sums->count, MOST_PLACES); row++)
        advice_place_add(profile->advice_place,
                         (struct advice_place_row){(uint8_t)rule, sums->what[row], sums->op[row], sums->source[row],
                                                   .ms = ms_per_step(profile, sums->ms[row])});
    table_clear(&sums->any);
    byte_map_free(&places->rows);
    places->rows = byte_map_empty(profile->memory);
}

void places_free(struct places *places)
{
    table_destroy(&places->sums->any);
    byte_map_free(&places->rows);
    struct key_map *maps[] = {&places->lines, &places->forward_ops, &places->is_operator, &places->functions,
                              &places->sequences};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        key_map_free(maps[i]);
}
