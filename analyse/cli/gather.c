#include "analyse/cli/gather.h"

#include "analyse/cli/plan.h"
#include "analyse/cli/rank.h"
#include "analyse/model/saved.h"
#include "analyse/report/jobs.h"

#include <unistd.h>

static struct job_rank place_capture(struct memory *memory, const struct site *site, int64_t rank, size_t place)
{
    const char *output = output_root(memory, &(struct settings){.output_folder = "."}, site);
    while (output[0] == '.' && (!output[1] || output[1] == '/'))
        output += 1 + strspn(output + 1, "/");
    return (struct job_rank){rank, place, site->relative, .output = output};
}

struct jobs read_jobs(struct memory *memory, const struct settings *settings, const struct capture_runs *runs,
                      uint32_t *checksums)
{
    struct strings *strings = strings_create(memory);
    size_t count = runs->count + runs->unselected_count;
    struct job_rank *captures = ALLOCATE(memory, struct job_rank, count);
    struct buffer bytes = {.memory = memory};
    for (size_t i = 0; i < count; i++) {
        struct capture_run *run = &runs->items[i];
        struct error error;
        captures[i] = place_capture(memory, run->site, run->rank, i);
        if (run->state == RUN_FAILED || i >= runs->count)
            continue;
        int held = hold_outputs(memory, settings, run->site);
        bool is_read = summary_read(settings, run->site, &bytes, &checksums[i], &error);
        if (held >= 0)
            close(held);
        if (!is_read || !summary_decode(&bytes, memory, strings, &captures[i].profile, &error)) {
            run->state = RUN_FAILED;
            run->error = memory_printf(memory, "%s: %s", run->site->path, error.text);
        } else {
            run->rank = captures[i].rank = captures[i].profile.facts->rank;
        }
    }
    buffer_free(&bytes);
    struct jobs jobs = make_jobs(memory, captures, count, &settings->ranks);
    memory_free(memory, captures);
    return jobs;
}

static bool make_summary(struct memory *memory, const struct settings *settings, const struct site *site,
                         struct buffer *bytes, struct error *error)
{
    struct capture capture;
    struct memory *own = memory_create_like(memory);
    bool made = open_with_settings(&capture, own, site, settings, error);
    if (made) {
        struct profile profile;
        made =
            plan_run(&(struct plan_request){&capture, .kept_tables = SAVED_TABLES, .threads = MAX(settings->jobs, 1)},
                     &profile, error);
        bytes->length = 0;
        if (made)
            summary_encode(&profile, bytes);
        profile_free(&profile);
    }
    capture_close(&capture);
    memory_destroy(own);
    return made;
}

bool gather_jobs(struct memory *memory, const struct settings *settings, const struct sites *sites, struct jobs *jobs,
                 struct error *error)
{
    struct settings for_summaries = *settings;
    for_summaries.only = SUMMARY_KEY;
    struct capture_runs runs = survey_captures(memory, &for_summaries, sites);
    struct strings *strings = strings_create(memory);
    struct job_rank *captures = ALLOCATE(memory, struct job_rank, runs.count);
    struct buffer bytes = {.memory = memory};
    bool gathered = true;
    for (size_t i = 0; gathered && i < runs.count; i++) {
        const struct site *site = runs.items[i].site;
        uint32_t checksum;
        captures[i] = place_capture(memory, site, runs.items[i].rank, (size_t)(site - sites->items));
        gathered = ((runs.items[i].state == RUN_UP_TO_DATE && summary_read(settings, site, &bytes, &checksum, error)) ||
                    make_summary(memory, settings, site, &bytes, error)) &&
                   summary_decode(&bytes, memory, strings, &captures[i].profile, error);
    }
    if (gathered)
        *jobs = make_jobs(memory, captures, runs.count, &settings->ranks);
    buffer_free(&bytes);
    memory_free(memory, captures);
    memory_free(memory, runs.items);
    return gathered;
}
