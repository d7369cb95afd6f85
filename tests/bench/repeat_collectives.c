/*
 * usage: repeat_collectives TIMES SUMMARY...
 *
 * Rewrites each summary of a short job as if its collectives had run that many times, a period apart. Simulating a job
 * with millions of collectives would take hours, and the merge reads nothing but summaries.
 */
#include "analyse/model/rank_digest.h"

#include <stdio.h>
#include <stdlib.h>

#define PERIOD_NS 10000000000
/* Then the steps get new names, and links of their own. */
#define COPIES_IN_A_STEP 200
/* Above every running number in a short job. */
#define NUMBERS_A_COPY 100

static const enum table_id REPEATED[] = {TABLE_collective, TABLE_collective_role, TABLE_collective_direction,
                                         TABLE_comm_op,    TABLE_comm_packet,     TABLE_link_matrix_entry};

/* Such as hcom_allReduce__123_45_1, where 45 counts. */
static string_id later_name(const struct profile *profile, string_id id, int copy)
{
    const char *name = text_of(profile, id), *group = strstr(name, "__"),
               *number = group ? strchr(group + 2, '_') : NULL;
    if (!number)
        return id;
    char *rest;
    long own = strtol(number + 1, &rest, 10);
    return strings_printf(profile->strings, "%.*s_%ld%s", (int)(number - name), name, own + (long)copy * NUMBERS_A_COPY,
                          rest);
}

static string_id later_step(const struct profile *profile, string_id step, int copy)
{
    return copy < COPIES_IN_A_STEP
               ? step
               : strings_printf(profile->strings, "%s%04d", text_of(profile, step), copy / COPIES_IN_A_STEP);
}

static void add_copy(const struct profile *to, const struct profile *once, int copy)
{
    row_id collectives = to->collective->count, ops = to->comm_op->count, packets = to->comm_packet->count;
    row_id links = to->link_matrix_entry->count;
    for (size_t i = 0; i < COUNT_OF(REPEATED); i++)
        if (REPEATED[i] != TABLE_link_matrix_entry || copy % COPIES_IN_A_STEP == 0)
            table_append(to->tables[REPEATED[i]], once->tables[REPEATED[i]]);
    for (row_id row = collectives; row < to->collective->count; row++) {
        to->collective->start[row] += copy * PERIOD_NS;
        to->collective->end[row] += copy * PERIOD_NS;
        to->collective->name[row] = later_name(to, to->collective->name[row], copy);
    }
    for (row_id row = ops; row < to->comm_op->count; row++) {
        to->comm_op->collective[row] += collectives;
        to->comm_op->first_packet[row] += packets;
        to->comm_op->start_us[row] += copy * (PERIOD_NS / 1e3);
        to->comm_op->step_name[row] = later_step(to, to->comm_op->step_name[row], copy);
    }
    for (row_id row = packets; row < to->comm_packet->count; row++)
        to->comm_packet->op[row] += ops;
    for (row_id row = links; row < to->link_matrix_entry->count; row++)
        to->link_matrix_entry->step_name[row] = later_step(to, to->link_matrix_entry->step_name[row], copy);
}

static bool read_summary(const char *path, struct buffer *bytes, struct error *error)
{
    FILE *file = fopen(path, "r");
    if (!file)
        return error_system(error, "cannot open it");
    while (!feof(file) && !ferror(file)) {
        char *room = buffer_room(bytes, MIB);
        bytes->length += fread(room, 1, MIB, file);
    }
    fclose(file);
    return digest_check(bytes, &(uint32_t){0}, error);
}

static bool repeat(struct memory *memory, const char *path, int times, struct error *error)
{
    struct buffer bytes = {.memory = memory};
    struct digest_store store = digest_store_create(memory);
    struct job_rank rank = {0};
    if (!read_summary(path, &bytes, error) || !digest_decode(&bytes, &store, &rank, error))
        return false;
    struct profile once = rank_load(&rank, store.strings, DIGEST_TABLES), repeated = once;
    for (size_t i = 0; i < COUNT_OF(REPEATED); i++) {
        repeated.tables[REPEATED[i]] = table_create(memory, &TABLE_SCHEMAS[REPEATED[i]]);
        table_reserve(repeated.tables[REPEATED[i]], (size_t)times * once.tables[REPEATED[i]]->count);
    }
    for (int copy = 0; copy < times; copy++)
        add_copy(&repeated, &once, copy);
    bytes.length = 0;
    digest_encode(&repeated, &bytes);
    FILE *file = fopen(path, "w");
    bool written = file && fwrite(bytes.bytes, 1, bytes.length, file) == bytes.length;
    return (file && !fclose(file) && written) || error_system(error, "cannot write it");
}

int main(int count, char **words)
{
    for (int i = 2; i < count; i++) {
        struct memory *memory = memory_create(NULL);
        struct error error;
        bool is_done = repeat(memory, words[i], (int)strtol(words[1], NULL, 10), &error);
        memory_destroy(memory);
        if (!is_done) {
            fprintf(stderr, "%s: %s\n", words[i], error.text);
            return 1;
        }
    }
    return 0;
}
