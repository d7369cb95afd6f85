#include "analyse/model/problems.h"

#include "analyse/base/byte_map.h"
#include "analyse/base/json.h"

#include <pthread.h>
#include <stdlib.h>

#define PROBLEM(code, severity, meaning, advice) {#code, severity, meaning, advice},
const struct problem_schema PROBLEM_SCHEMAS[PROBLEM_COUNT] = {
#include "schemas/problems.def"
};

/* Tallies are kept as one more kind of entry. */
#define INPUT PROBLEM_COUNT

struct entry {
    int problem;
    const char *name;
    uint64_t count;
    struct tally tally;
};

struct problem_log {
    struct memory *memory;
    const char *root;
    pthread_mutex_t lock;
    struct byte_map by_name[INPUT + 1];
    struct entry *entries;
    size_t count, capacity;
};

struct problem_log *problem_log_create(struct memory *memory, const char *root)
{
    struct problem_log *problem_log = ALLOCATE(memory, struct problem_log, 1);
    *problem_log = (struct problem_log){.memory = memory, .root = root, .lock = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < COUNT_OF(problem_log->by_name); i++)
        problem_log->by_name[i] = byte_map_empty(memory);
    return problem_log;
}

static struct entry *entry_for(struct problem_log *problem_log, int problem, const char *name)
{
    struct byte_entry *slot = byte_map_at(&problem_log->by_name[problem], name, strlen(name));
    if (slot->value == KEY_ABSENT) {
        slot->value = (uint32_t)problem_log->count++;
        problem_log->entries = memory_grow(problem_log->memory, problem_log->entries, &problem_log->capacity,
                                           problem_log->count, sizeof(struct entry));
        problem_log->entries[slot->value] = (struct entry){.problem = problem, .name = slot->key};
    }
    return &problem_log->entries[slot->value];
}

void problems_raise(struct problem_log *problem_log, enum problem problem, uint64_t count, const char *file)
{
    if (!count)
        return;
    file = file ? file : "";
    if (starts_with(file, problem_log->root) && file[strlen(problem_log->root)] == '/')
        file += strlen(problem_log->root) + 1;
    pthread_mutex_lock(&problem_log->lock);
    entry_for(problem_log, (int)problem, file)->count += count;
    pthread_mutex_unlock(&problem_log->lock);
}

void problems_tally(struct problem_log *problem_log, const char *kind, struct tally tally)
{
    pthread_mutex_lock(&problem_log->lock);
    struct tally *sum = &entry_for(problem_log, INPUT, kind)->tally;
    sum->bytes += tally.bytes;
    sum->used += tally.used;
    sum->skipped += tally.skipped;
    sum->rejected += tally.rejected;
    pthread_mutex_unlock(&problem_log->lock);
}

bool problems_include_damage(struct problem_log *problem_log)
{
    bool found = false;
    pthread_mutex_lock(&problem_log->lock);
    for (size_t problem = 0; problem < PROBLEM_COUNT; problem++)
        found |= problem_log->by_name[problem].count && PROBLEM_SCHEMAS[problem].severity == DAMAGE;
    pthread_mutex_unlock(&problem_log->lock);
    return found;
}

static int compare_entries(const void *a, const void *b)
{
    const struct entry *left = a, *right = b;
    return left->problem != right->problem ? left->problem - right->problem : strcmp(left->name, right->name);
}

static struct entry *sorted_entries(struct problem_log *problem_log, size_t *count)
{
    pthread_mutex_lock(&problem_log->lock);
    *count = problem_log->count;
    struct entry *entries = ALLOCATE(problem_log->memory, struct entry, *count);
    if (*count)
        memcpy(entries, problem_log->entries, *count * sizeof *entries);
    pthread_mutex_unlock(&problem_log->lock);
    qsort(entries, *count, sizeof *entries, compare_entries);
    return entries;
}

json_t *problems_list(struct problem_log *problem_log, bool damage)
{
    size_t count;
    struct entry *entries = sorted_entries(problem_log, &count);
    json_t *list = json_array();
    for (const struct entry *entry = entries; entry < entries + count && entry->problem != INPUT; entry++) {
        const struct problem_schema *schema = &PROBLEM_SCHEMAS[entry->problem];
        if ((schema->severity == DAMAGE) == damage)
            json_array_append_new(list,
                                  json_pack("{ss sI so ss ss}", "code", schema->code, "count", (json_int_t)entry->count,
                                            "file", json_of_bytes(problem_log->memory, entry->name), "meaning",
                                            schema->meaning, "advice", schema->advice));
    }
    memory_free(problem_log->memory, entries);
    return list;
}

json_t *problems_list_inputs(struct problem_log *problem_log)
{
    size_t count;
    struct entry *entries = sorted_entries(problem_log, &count);
    json_t *list = json_array();
    for (const struct entry *entry = entries; entry < entries + count; entry++) {
        struct tally tally = entry->tally;
        uint64_t records = tally.used + tally.skipped + tally.rejected;
        if (entry->problem == INPUT)
            json_array_append_new(list, json_pack("{ss sI sI sI sI sI}", "kind", entry->name, "bytes",
                                                  (json_int_t)tally.bytes, "records", (json_int_t)records, "used",
                                                  (json_int_t)tally.used, "skipped", (json_int_t)tally.skipped,
                                                  "rejected", (json_int_t)tally.rejected));
    }
    memory_free(problem_log->memory, entries);
    return list;
}
