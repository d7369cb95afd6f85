#include "analyse/engine/job_status.h"

#include "analyse/base/files.h"
#include "analyse/base/json.h"
#include "analyse/model/sort.h"

#define LISTED_UNMATCHED 8
#define NS_IN_MS 1e6

static json_t *milliseconds_if(bool is_known, int64_t ns)
{
    return is_known ? json_real((double)ns / NS_IN_MS) : json_null();
}

static json_t *describe_host(struct memory *memory, const struct job_host *host)
{
    return json_pack("{so so so so so so sI}", "name", json_of_bytes(memory, host->name), "label",
                     json_of_bytes(memory, host->label), "uid", json_of_bytes(memory, host->uid), "clock_offset_ms",
                     milliseconds_if(host->is_tied, host->offset), "drift_ppm",
                     host->is_tied ? json_real(round_to(host->drift * 1e6, 3)) : json_null(), "residual_ms",
                     milliseconds_if(host->samples, host->residual), "samples", (json_int_t)host->samples);
}

static json_t *describe_unmatched(const struct job_rank *rank)
{
    struct profile own = rank_load(rank, strings_create(rank->profile.memory), "collective.name");
    const struct collective_table *collectives = own.collective;
    json_t *names = json_array();
    for (row_id row = 0; row < collectives->count && json_array_size(names) < LISTED_UNMATCHED; row++)
        if (rank->is_unmatched[row])
            json_array_append_new(names, json_string(text_of(&own, collectives->name[row])));
    rank_unload(&own);
    strings_destroy(own.strings);
    return json_pack("{sI sI so}", "rank", (json_int_t)rank->rank, "count", (json_int_t)rank->unmatched, "first",
                     names);
}

static json_t *describe_job(struct memory *memory, const struct job *job, const char *folder)
{
    json_t *ranks = json_array(), *missing = json_array(), *hosts = json_array(), *unmatched = json_array();
    for (const struct job_rank *rank = job->ranks; rank < job->ranks + job->rank_count; rank++) {
        if (rank->rank != NO_RANK)
            json_array_append_new(ranks, json_integer(rank->rank));
        if (rank->unmatched)
            json_array_append_new(unmatched, describe_unmatched(rank));
    }
    for (size_t i = 0; i < job->missing_count; i++)
        json_array_append_new(missing, json_integer(job->missing[i]));
    for (size_t i = 0; i < job->host_count; i++)
        json_array_append_new(hosts, describe_host(memory, &job->hosts[i]));
    return json_pack("{so so sI so so so sI so}", "name", json_of_bytes(memory, job->name), "output",
                     job->output ? json_of_bytes(memory, path_join(memory, folder, job->output)) : json_null(),
                     "world_size", (json_int_t)job->world, "ranks", ranks, "missing_ranks", missing, "hosts", hosts,
                     "matched_collectives", (json_int_t)job->match_count, "unmatched_collectives", unmatched);
}

/* Those that any job lacks. */
static json_t *all_missing(struct memory *memory, const struct jobs *jobs)
{
    size_t count = 0;
    for (size_t i = 0; i < jobs->count; i++)
        count += jobs->items[i].missing_count;
    struct sort_item *ranks = ALLOCATE(memory, struct sort_item, count), *next = ranks;
    for (const struct job *job = jobs->items; job < jobs->items + jobs->count; job++)
        for (size_t i = 0; i < job->missing_count; i++)
            next++->key = (uint64_t)job->missing[i];
    sort_items(memory, ranks, count);
    json_t *missing = json_array();
    for (size_t first = 0; first < count; first = end_of_key(ranks, count, first))
        json_array_append_new(missing, json_integer((json_int_t)ranks[first].key));
    memory_free(memory, ranks);
    return missing;
}

void add_job_statuses(struct memory *memory, const struct jobs *jobs, const char *folder, json_t *summary)
{
    json_t *list = json_array(), *captures = json_object_get(summary, "captures");
    for (size_t number = 0; number < jobs->count; number++) {
        const struct job *job = &jobs->items[number];
        json_array_append_new(list, describe_job(memory, job, folder));
        for (const struct job_rank *rank = job->ranks; rank < job->ranks + job->rank_count; rank++) {
            json_t *capture = json_array_get(captures, rank->capture);
            int64_t index = *rank->profile.identity->device_index;
            json_object_set_new(capture, "job", json_integer((json_int_t)number));
            json_object_set_new(capture, "device_index", index == NO_INTEGER ? json_null() : json_integer(index));
        }
        for (size_t i = 0; i < job->absent_count; i++)
            json_object_set_new(json_array_get(captures, job->absent[i].capture), "job",
                                json_integer((json_int_t)number));
    }
    json_object_set_new(summary, "missing_ranks", all_missing(memory, jobs));
    json_object_set_new(summary, "jobs", list);
}
