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

struct diagnostics {
    struct memory *memory;
    const char *root;
    pthread_mutex_t lock;
    struct byte_map places[INPUT + 1];
    struct entry *entries;
    size_t count, capacity;
};

struct diagnostics *diagnostics_create(struct memory *memory, const char *root)
{
    struct diagnostics *diagnostics = ALLOCATE(memory, struct diagnostics, 1);
    *diagnostics = (struct diagnostics){.memory = memory, .root = root, .lock = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < COUNT_OF(diagnostics->places); i++)
        diagnostics->places[i] = byte_map_empty(memory);
    return diagnostics;
}

static struct entry *entry_for(struct diagnostics *diagnostics, int problem, const char *name)
{
    struct byte_entry *place = byte_map_at(&diagnostics->places[problem], name, strlen(name));
    if (place->value == KEY_ABSENT) {
        place->value = (uint32_t)diagnostics->count++;
        diagnostics->entries = memory_grow(diagnostics->memory, diagnostics->entries, &diagnostics->capacity,
                                           diagnostics->count, sizeof(struct entry));
        diagnostics->entries[place->value] = (struct entry){.problem = problem, .name = place->key};
    }
    return &diagnostics->entries[place->value];
}

void diagnostics_raise(struct diagnostics *diagnostics, enum problem problem, uint64_t count, const char *file)
{
    if (!count)
        return;
    file = file ? file : "";
    if (starts_with(file, diagnostics->root) && file[strlen(diagnostics->root)] == '/')
        file += strlen(diagnostics->root) + 1;
    pthread_mutex_lock(&diagnostics->lock);
    entry_for(diagnostics, (int)problem, file)->count += count;
    pthread_mutex_unlock(&diagnostics->lock);
}

void diagnostics_tally(struct diagnostics *diagnostics, const char *kind, struct tally tally)
{
    pthread_mutex_lock(&diagnostics->lock);
    struct tally *sum = &entry_for(diagnostics, INPUT, kind)->tally;
    sum->bytes += tally.bytes;
    sum->used += tally.used;
    sum->skipped += tally.skipped;
    sum->rejected += tally.rejected;
    pthread_mutex_unlock(&diagnostics->lock);
}

bool diagnostics_found_damage(struct diagnostics *diagnostics)
{
    bool found = false;
    pthread_mutex_lock(&diagnostics->lock);
    for (size_t problem = 0; problem < PROBLEM_COUNT; problem++)
        found |= diagnostics->places[problem].count && PROBLEM_SCHEMAS[problem].severity == DAMAGE;
    pthread_mutex_unlock(&diagnostics->lock);
    return found;
}

static int compare_entries(const void *a, const void *b)
{
    const struct entry *left = a, *right = b;
    return left->problem != right->problem ? left->problem - right->problem : strcmp(left->name, right->name);
}

static struct entry *sorted_entries(struct diagnostics *diagnostics, size_t *count)
{
    pthread_mutex_lock(&diagnostics->lock);
    *count = diagnostics->count;
    struct entry *entries = ALLOCATE(diagnostics->memory, struct entry, *count);
    if (*count)
        memcpy(entries, diagnostics->entries, *count * sizeof *entries);
    pthread_mutex_unlock(&diagnostics->lock);
    qsort(entries, *count, sizeof *entries, compare_entries);
    return entries;
}

json_t *diagnostics_problems(struct diagnostics *diagnostics, bool damage)
{
    size_t count;
    struct entry *entries = sorted_entries(diagnostics, &count);
    json_t *list = json_array();
    for (const struct entry *entry = entries; entry < entries + count && entry->problem != INPUT; entry++) {
        const struct problem_schema *schema = &PROBLEM_SCHEMAS[entry->problem];
        if ((schema->severity == DAMAGE) == damage)
            json_array_append_new(list,
                                  json_pack("{ss sI so ss ss}", "code", schema->code, "count", (json_int_t)entry->count,
                                            "file", json_of_bytes(diagnostics->memory, entry->name), "meaning",
                                            schema->meaning, "advice", schema->advice));
    }
    memory_free(diagnostics->memory, entries);
    return list;
}

json_t *diagnostics_inputs(struct diagnostics *diagnostics)
{
    size_t count;
    struct entry *entries = sorted_entries(diagnostics, &count);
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
    memory_free(diagnostics->memory, entries);
    return list;
}
