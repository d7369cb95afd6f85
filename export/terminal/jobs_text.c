#include "export/terminal/jobs_text.h"

#include "analyse/base/escape.h"
#include "analyse/base/files.h"

#include <inttypes.h>
#include <stdlib.h>

#define LISTED_JOBS 3
#define NS_IN_MS 1e6

static void print_text(struct memory *memory, FILE *out, const char *text)
{
    struct buffer escaped = {.memory = memory};
    escape_terminal(&escaped, text);
    fputs(buffer_text(&escaped), out);
    buffer_free(&escaped);
}

static void print_duration(FILE *out, int64_t ns)
{
    bool is_long = ns >= 1000 * NS_IN_MS;
    fprintf(out, "%.3f %s", (double)ns / (is_long ? 1000 * NS_IN_MS : NS_IN_MS), is_long ? "s" : "ms");
}

static void print_clocks(struct memory *memory, FILE *out, const struct job *job)
{
    const struct job_host *furthest = NULL;
    size_t untied = 0;
    for (const struct job_host *host = job->hosts + 1; host < job->hosts + job->host_count; host++) {
        untied += !host->is_tied;
        if (host->is_tied && (!furthest || llabs(host->offset) > llabs(furthest->offset)))
            furthest = host;
    }
    if (furthest) {
        fputs("  Clocks: ", out);
        print_text(memory, out, furthest->label);
        fputs(" is ", out);
        print_duration(out, llabs(furthest->offset));
        fputs(furthest->offset < 0 ? " behind " : " ahead of ", out);
        print_text(memory, out, job->hosts->label);
        fputs(" (residual ", out);
        print_duration(out, furthest->residual);
        fputs(job->host_count - untied > 2 ? "), the most of any host; corrected.\n" : "); corrected.\n", out);
    }
    if (untied)
        fprintf(out, "  Clocks: no collective ties %zu of the %zu hosts to the first, so their offsets are unknown.\n",
                untied, job->host_count);
}

static void print_unmatched(FILE *out, const struct job *job)
{
    const struct job_rank *worst = job->ranks;
    size_t total = 0;
    for (const struct job_rank *rank = job->ranks; rank < job->ranks + job->rank_count; rank++) {
        total += rank->unmatched;
        worst = rank->unmatched > worst->unmatched ? rank : worst;
    }
    if (total)
        fprintf(out, "  Collectives that no peer recorded: %zu, with %zu on rank %" PRId64 "; --json names them.\n",
                total, worst->unmatched, worst->rank);
}

void print_jobs(struct memory *memory, FILE *out, const struct jobs *jobs, const char *folder)
{
    size_t count = 0;
    for (const struct job *job = jobs->items; job < jobs->items + jobs->count; job++) {
        if (job->server && job->server != job->ranks) {
            fputs("The server's requests and batches: ", out);
            print_text(memory, out, path_join(memory, folder, job->server->output));
            fputc('\n', out);
        }
        if (!job->output || count++ >= LISTED_JOBS)
            continue;
        fprintf(out, "Cluster results of %zu ranks: ", job->rank_count);
        print_text(memory, out, path_join(memory, folder, job->output));
        fputc('\n', out);
        print_clocks(memory, out, job);
        print_unmatched(out, job);
    }
    if (count > LISTED_JOBS)
        fprintf(out, "and those of %zu more jobs; --json lists them\n", count - LISTED_JOBS);
}
