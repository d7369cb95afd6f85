#include "analyse/job/servers.h"

static bool is_server(const struct job_rank *capture)
{
    return capture->profile.facts && has_trait(&capture->profile, TRAIT_SERVER);
}

/* A worker's first process is its own. */
static bool works_for(const struct job_rank *worker, const struct job_rank *server)
{
    const struct facts *own = worker->profile.facts, *other = server->profile.facts;
    if (!own || !(own->traits & TRAIT_SERVER_WORKER) || !worker->profile.service_process->count ||
        own->start > other->end || (own->end != NO_INTEGER && own->end < other->start))
        return false;
    const struct service_process_table *processes = server->profile.service_process;
    for (row_id row = 0; row < processes->count; row++)
        if (processes->name[row] == worker->profile.service_process->name[0])
            return true;
    return false;
}

static bool has_worker(const struct job_rank *server, const struct job_rank *captures, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (works_for(&captures[i], server))
            return true;
    return false;
}

size_t set_servers_apart(struct memory *memory, struct job_rank *captures, size_t count)
{
    struct job_rank *apart = ALLOCATE(memory, struct job_rank, count);
    size_t kept = 0, moved = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_server(&captures[i]) && has_worker(&captures[i], captures, count))
            apart[moved++] = captures[i];
        else
            captures[kept++] = captures[i];
    }
    memcpy(captures + kept, apart, moved * sizeof *apart);
    memory_free(memory, apart);
    return kept;
}

void attach_servers(struct jobs *jobs, const struct job_rank *servers, size_t count)
{
    struct job *end = jobs->items + jobs->count;
    for (struct job *job = jobs->items; job < end; job++)
        job->server = is_server(job->ranks) ? job->ranks : NULL;
    for (const struct job_rank *server = servers; server < servers + count; server++) {
        struct job *job = jobs->items;
        while (job < end && (job->server || !has_worker(server, job->ranks, job->rank_count)))
            job++;
        if (job == end)
            continue;
        job->server = ALLOCATE(job->memory, struct job_rank, 1);
        *job->server = *server;
    }
}
