/* Names the work in a rank's graph. Until the end of the pass, work_label.ms holds totals of ns. */
#include "analyse/model/sort.h"
#include "analyse/path/builder.h"
#include "analyse/rank/host_activity.h"

/* A shorter launch is routine, and not worth a label of its own. */
#define NOTABLE_LAUNCH 100000
#define DEQUEUE_PREFIX "Dequeue@"

struct program_reader {
    struct builder *builder;
    struct host_activity *activity;
    struct intervals pauses, *marked; /* the second for each of facts.marked_functions */
    struct advised {
        enum rule_id rule;
        struct intervals time;
    } advised[RULE_COUNT];
    size_t advised_count;
};

row_id label_of(struct builder *builder, struct work_label_row label)
{
    const uint32_t key[] = {label.kind,
                            label.name,
                            label.place,
                            label.function,
                            label.marks,
                            label.group_hash,
                            label.member,
                            (uint32_t)label.rules,
                            (uint32_t)(label.rules >> 32)};
    struct byte_entry *entry = byte_map_at(&builder->labels, key, sizeof key);
    if (entry->value == KEY_ABSENT)
        entry->value = work_label_add(builder->profile->work_label, label);
    return entry->value;
}

row_id plain_label(struct builder *builder, enum work_kind kind, const char *name)
{
    return label_of(builder, (struct work_label_row){(uint8_t)kind, .name = intern(builder->profile, name)});
}

static size_t count_marks(const struct facts *facts)
{
    size_t count = 0;
    while (facts->marked_functions && facts->marked_functions[count])
        count++;
    return count;
}

static uint32_t marks_of(const struct facts *facts, const char *name)
{
    uint32_t marks = 0;
    for (size_t i = 0; i < count_marks(facts); i++)
        marks |= strstr(name, facts->marked_functions[i]) ? 1U << i : 0;
    return marks;
}

row_id launch_label(struct builder *builder, row_id dequeue)
{
    const struct profile *profile = builder->profile;
    const struct dequeue_table *dequeues = profile->dequeue;
    struct work_label_row label = {.kind = WORK_LAUNCH};
    if (dequeue != NO_ROW && dequeues->end[dequeue] - dequeues->start[dequeue] >= NOTABLE_LAUNCH) {
        const char *name = text_of(profile, dequeues->name[dequeue]);
        label.name = intern(profile, starts_with(name, DEQUEUE_PREFIX) ? name + strlen(DEQUEUE_PREFIX) : name);
    }
    if (dequeue != NO_ROW)
        label.marks = marks_of(profile->facts, text_of(profile, dequeues->name[dequeue]));
    return label_of(builder, label);
}

struct search {
    const struct intervals *set;
    int64_t time;
};

static bool has_ended(const void *context, size_t index)
{
    const struct search *search = context;
    return search->set->items[index].end <= search->time;
}

/* Whether the set holds the time. Lowers `until` to when that changes. */
static bool holds(const struct intervals *set, int64_t time, int64_t *until)
{
    size_t next = count_passing(set->count, has_ended, &(struct search){set, time});
    if (next == set->count)
        return false;
    bool is_inside = set->items[next].start <= time;
    *until = MIN(*until, is_inside ? set->items[next].end : set->items[next].start);
    return is_inside;
}

_Static_assert(RULE_COUNT < 64, "work_label.rules has a bit for each rule");

/* The bits of the rules of advice that save this moment. Lowers `until` to when that changes. */
static int64_t rules_at(const struct program_reader *reader, int64_t time, int64_t *until)
{
    int64_t rules = 0;
    for (size_t i = 0; i < reader->advised_count; i++)
        rules |= holds(&reader->advised[i].time, time, until) ? INT64_C(1) << reader->advised[i].rule : 0;
    return rules;
}

static void read_advice(struct program_reader *reader)
{
    const struct profile *profile = reader->builder->profile;
    const struct advice_span_table *spans = profile->advice_span;
    for (row_id row = 0; row < spans->count && spans->npu[row] == profile->account->device[0]; row++) {
        if (!row || spans->rule[row] != spans->rule[row - 1])
            reader->advised[reader->advised_count++] = (struct advised){spans->rule[row], {.memory = profile->memory}};
        if (spans->end[row] > reader->builder->window.start && spans->start[row] < reader->builder->window.end)
            intervals_add(&reader->advised[reader->advised_count - 1].time, spans->start[row], spans->end[row]);
    }
}

void count_work(struct builder *builder, row_id label, int64_t start, int64_t duration)
{
    struct work_label_table *labels = builder->profile->work_label;
    bool is_program = labels->kind[label] == WORK_HOST || labels->kind[label] == WORK_GC;
    if (holds(is_program ? &builder->counted_host : &builder->counted_device, start, &(int64_t){0}))
        labels->ms[label] += (double)duration;
}

/* The spans of the operators or of the frames. */
struct named_spans {
    const int64_t *start, *end;
    const uint32_t *thread;
    const string_id *name;
    row_id count;
};

static struct intervals spans_named(const struct builder *builder, struct named_spans spans,
                                    const struct key_map *threads, const char *text)
{
    const struct profile *profile = builder->profile;
    struct key_map matches = {.memory = profile->memory};
    struct sort_item *found = NULL;
    size_t count = 0, capacity = 0;
    for (row_id row = 0; row < spans.count; row++) {
        if (spans.end[row] <= builder->window.start || spans.start[row] >= builder->window.end)
            continue;
        uint32_t *is_match = key_map_at(&matches, spans.name[row]);
        if (*is_match == KEY_ABSENT)
            *is_match = strstr(text_of(profile, spans.name[row]), text) != NULL;
        if (!*is_match || key_map_get(threads, spans.thread[row]) == KEY_ABSENT)
            continue;
        found = memory_grow(profile->memory, found, &capacity, count + 1, sizeof *found);
        found[count++] = (struct sort_item){signed_key(spans.start[row]), row};
    }
    sort_items(profile->memory, found, count);
    struct intervals set = {.memory = profile->memory};
    for (size_t i = 0; i < count; i++)
        intervals_add(&set, spans.start[found[i].row], spans.end[found[i].row]);
    memory_free(profile->memory, found);
    key_map_free(&matches);
    return set;
}

/* Only the threads that the program's lane runs through count: another's time is not the program's. */
static struct intervals time_inside(const struct builder *builder, const char *text)
{
    const struct profile *profile = builder->profile;
    const struct op_table *ops = profile->op;
    const struct frame_table *frames = profile->frame;
    struct key_map threads = {.memory = profile->memory};
    for (row_id moment = 0; moment < profile->moment->count; moment++)
        if (profile->moment->lane[moment] == PROGRAM_LANE)
            *key_map_at(&threads, profile->moment->thread[moment]) = 0;
    struct intervals in_ops = spans_named(
        builder, (struct named_spans){ops->start, ops->end, ops->thread, ops->name, ops->count}, &threads, text);
    struct intervals in_frames = spans_named(
        builder, (struct named_spans){frames->start, frames->end, frames->thread, frames->name, frames->count},
        &threads, text);
    struct intervals inside = intervals_union(&in_ops, &in_frames);
    intervals_free(&in_ops);
    intervals_free(&in_frames);
    key_map_free(&threads);
    return inside;
}

struct program_reader *program_reader_for(struct builder *builder)
{
    const struct profile *profile = builder->profile;
    size_t marks = count_marks(profile->facts);
    struct program_reader *reader = ALLOCATE(profile->memory, struct program_reader, 1);
    *reader =
        (struct program_reader){builder, host_activity_of(profile, profile->account->thread[0], builder->window),
                                gc_pauses_of(profile), .marked = ALLOCATE(profile->memory, struct intervals, marks)};
    for (size_t i = 0; i < marks; i++)
        reader->marked[i] = time_inside(builder, profile->facts->marked_functions[i]);
    read_advice(reader);
    return reader;
}

void add_program_pieces(struct program_reader *reader, uint32_t thread, int64_t start, int64_t end)
{
    struct profile *profile = reader->builder->profile;
    while (start < end) {
        struct host_moment moment = host_moment_at(reader->activity, thread, start);
        int64_t until = MIN(end, moment.until);
        struct work_label_row label = {holds(&reader->pauses, start, &until) ? WORK_GC : WORK_HOST,
                                       moment.op == NO_ROW ? NO_STRING : profile->op->name[moment.op],
                                       source_line_of(reader->activity, moment.op), .function = moment.function};
        for (size_t i = 0; i < count_marks(profile->facts); i++)
            label.marks |= holds(&reader->marked[i], start, &until) ? 1U << i : 0;
        label.rules = rules_at(reader, start, &until);
        if (holds(&reader->builder->server_pauses, start, &until))
            label = (struct work_label_row){.kind = WORK_PAUSE};
        row_id row = label_of(reader->builder, label);
        dependency_piece_add(profile->dependency_piece, (struct dependency_piece_row){row, until - start});
        count_work(reader->builder, row, start, until - start);
        start = until;
    }
}

void add_lane_pieces(struct program_reader *reader, row_id label, int64_t start, int64_t end)
{
    struct profile *profile = reader->builder->profile;
    const struct work_label_table *labels = profile->work_label;
    bool is_hosts = labels->kind[label] == WORK_LAUNCH || labels->kind[label] == WORK_UNKNOWN;
    for (int64_t until = end; start < end; start = until, until = end) {
        int64_t rules = is_hosts ? rules_at(reader, start, &until) : 0;
        row_id row =
            !rules ? label
                   : label_of(reader->builder, (struct work_label_row){labels->kind[label], labels->name[label],
                                                                       .marks = labels->marks[label], .rules = rules});
        dependency_piece_add(profile->dependency_piece, (struct dependency_piece_row){row, until - start});
        count_work(reader->builder, row, start, until - start);
    }
}

void program_reader_free(struct program_reader *reader)
{
    const struct profile *profile = reader->builder->profile;
    for (size_t i = 0; i < count_marks(profile->facts); i++)
        intervals_free(&reader->marked[i]);
    for (size_t i = 0; i < reader->advised_count; i++)
        intervals_free(&reader->advised[i].time);
    host_activity_free(reader->activity);
    intervals_free(&reader->pauses);
    memory_free(profile->memory, reader->marked);
    memory_free(profile->memory, reader);
}
