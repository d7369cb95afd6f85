/* Completes each job: its hosts, its groups, the ranks that it lacks, and where its results go. */
#include "analyse/job/jobs.h"

#include "analyse/base/files.h"
#include "analyse/job/servers.h"
#include "analyse/model/sort.h"

#define OUTPUT_FOLDER "cluster_analysis_output"

static void find_hosts(struct job *job)
{
    struct key_map indexes = {.memory = job->memory};
    struct byte_map namesakes = byte_map_empty(job->memory);
    job->hosts = ALLOCATE(job->memory, struct job_host, job->rank_count);
    for (struct job_rank *rank = job->ranks; rank < job->ranks + job->rank_count; rank++) {
        const char *name = rank->profile.facts->host_name;
        rank->host = key_map_number(&indexes, rank->host);
        if (rank->host < job->host_count)
            continue;
        job->hosts[job->host_count++] =
            (struct job_host){name, rank->profile.facts->host_uid,
                              .label = memory_printf(job->memory, "%s (of rank %lld)", name, (long long)rank->rank)};
        byte_map_at(&namesakes, name, strlen(name))->value++;
    }
    for (struct job_host *host = job->hosts; host < job->hosts + job->host_count; host++)
        if (byte_map_at(&namesakes, host->name, strlen(host->name))->value == KEY_ABSENT + 1)
            host->label = host->name;
    byte_map_free(&namesakes);
    key_map_free(&indexes);
}

static struct job_group *group_for(struct job *job, size_t *capacity, string_id hash)
{
    uint32_t index = key_map_number(&job->group_indexes, hash);
    job->groups = memory_grow(job->memory, job->groups, capacity, (size_t)index + 1, sizeof *job->groups);
    if (index == job->group_count)
        job->groups[job->group_count++] = (struct job_group){.hash = hash};
    return &job->groups[index];
}

static void enlarge_group(struct job *job, struct job_group *group, size_t size)
{
    if (size <= group->size || size > MOST_RANKS)
        return;
    group->members = memory_resize(job->memory, group->members, size, sizeof *group->members);
    while (group->size < size)
        group->members[group->size++] = NO_RANK;
    job->world = MAX(job->world, group->size);
}

static void add_declared_groups(struct job *job, size_t *capacity, const struct group_run_table *runs)
{
    bool is_new = false;
    for (row_id run = 0; run < runs->count; run++) {
        struct job_group *group = group_for(job, capacity, runs->hash[run]);
        if (!run || runs->hash[run] != runs->hash[run - 1])
            is_new = group->id == NO_STRING;
        if (!is_new)
            continue;
        group->id = runs->id[run];
        group->name = runs->name[run];
        uint32_t first = group->size;
        enlarge_group(job, group, (size_t)first + runs->length[run]);
        for (uint32_t local = first; local < group->size; local++) {
            group->members[local] = runs->first[run] + (local - first) * runs->stride[run];
            job->world = MAX(job->world, group->members[local] + 1);
        }
    }
}

/* A rank's own records say which member it is. */
static void add_used_groups(struct job *job, size_t *capacity, const struct job_rank *rank)
{
    struct profile own =
        rank_load(rank, job->strings, "collective.group_hash collective.rank_count collective_role.local_rank");
    const struct collective_table *collectives = own.collective;
    for (row_id row = 0; row < collectives->count; row++) {
        struct job_group *group = group_for(job, capacity, collectives->group_hash[row]);
        uint32_t local = own.collective_role->local_rank[row];
        enlarge_group(job, group, collectives->rank_count[row]);
        if (local >= MOST_RANKS)
            continue;
        enlarge_group(job, group, local + 1);
        if (rank->rank != NO_RANK)
            group->members[local] = rank->rank;
    }
    rank_unload(&own);
}

/* In a group of all ranks, the local numbers are the global ones. */
static void complete_group(const struct job *job, struct job_group *group)
{
    bool is_whole = group->size == job->world && job->ranks->rank != NO_RANK;
    for (uint32_t local = 0; is_whole && local < group->size; local++)
        is_whole = group->members[local] == NO_RANK || group->members[local] == local;
    for (uint32_t local = 0; is_whole && local < group->size; local++)
        group->members[local] = local;
}

static void widen_world(struct job *job, int64_t rank)
{
    if (rank < MOST_RANKS)
        job->world = MAX(job->world, rank + 1);
}

static void find_groups(struct job *job)
{
    size_t capacity = 0;
    job->group_indexes.memory = job->memory;
    job->world = 1;
    for (size_t i = 0; i < job->absent_count; i++)
        widen_world(job, job->absent[i].rank);
    for (size_t i = 0; i < job->rank_count; i++) {
        widen_world(job, MAX(job->ranks[i].rank, *job->ranks[i].profile.identity->world - 1));
        add_declared_groups(job, &capacity, job->ranks[i].profile.group_run);
    }
    for (size_t i = 0; i < job->rank_count; i++)
        add_used_groups(job, &capacity, &job->ranks[i]);
    for (size_t i = 0; i < job->group_count; i++)
        complete_group(job, &job->groups[i]);
}

static void set_unselected_apart(struct job *job)
{
    struct sort_item *order = ALLOCATE(job->memory, struct sort_item, job->absent_count);
    size_t kept = 0;
    for (size_t i = 0; i < job->absent_count; i++) {
        if (ranges_hold(&job->selected, (uint64_t)job->absent[i].rank))
            job->absent[kept++] = job->absent[i];
        else
            order[job->unselected_count++].key = (uint64_t)job->absent[i].rank;
    }
    job->absent_count = kept;
    sort_items(job->memory, order, job->unselected_count);
    job->unselected = ALLOCATE(job->memory, int64_t, job->unselected_count);
    for (size_t i = 0; i < job->unselected_count; i++)
        job->unselected[i] = (int64_t)order[i].key;
    memory_free(job->memory, order);
}

static void find_missing(struct job *job)
{
    size_t capacity = 0;
    for (int64_t rank = 0; job->ranks->rank != NO_RANK && rank < job->world; rank++) {
        if (job_find_rank(job, rank) || !ranges_hold(&job->selected, (uint64_t)rank))
            continue;
        job->missing = memory_grow(job->memory, job->missing, &capacity, job->missing_count + 1, sizeof rank);
        job->missing[job->missing_count++] = rank;
    }
}

/* Of several jobs in one folder the last has the plain name, as the vendor's tools read the newest. */
static void name_output_folders(struct memory *memory, struct jobs *jobs)
{
    size_t clusters = 0;
    for (size_t i = 0; i < jobs->count; i++)
        clusters += jobs->items[i].rank_count > 1;
    struct byte_map taken = byte_map_empty(memory);
    for (size_t i = jobs->count; i--;) {
        struct job *job = &jobs->items[i];
        if (job->rank_count == 1)
            continue;
        job->output = clusters > 1 && *job->folder ? path_join(memory, job->folder, OUTPUT_FOLDER) : OUTPUT_FOLDER;
        struct byte_entry *entry = byte_map_at(&taken, job->folder, strlen(job->folder));
        if (entry->value != KEY_ABSENT)
            job->output = memory_printf(memory, "%s_%s", job->output, strrchr(job->name, '#') + 1);
        entry->value = 0;
    }
    byte_map_free(&taken);
}

struct jobs make_jobs(struct memory *memory, struct job_rank *captures, size_t count, const struct ranges *wanted)
{
    size_t ranks = set_servers_apart(memory, captures, count);
    number_machines(memory, captures, ranks);
    struct jobs jobs = sort_into_jobs(memory, captures, ranks);
    attach_servers(&jobs, captures + ranks, count - ranks);
    for (struct job *job = jobs.items; job < jobs.items + jobs.count; job++) {
        job->selected = *wanted;
        find_hosts(job);
        find_groups(job);
        set_unselected_apart(job);
        find_missing(job);
        match_collectives(job);
    }
    name_output_folders(memory, &jobs);
    return jobs;
}
