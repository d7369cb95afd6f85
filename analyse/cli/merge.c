#include "analyse/cli/merge.h"

#include "analyse/base/json.h"
#include "analyse/cli/manifest.h"
#include "analyse/cli/staging.h"
#include "analyse/report/cluster.h"
#include "analyse/report/diagnose.h"
#include "export/cluster.h"
#include "schemas/version.h"
#include "schemas/views.h"

#include <inttypes.h>

#define MERGE_FORMAT 1

/* Either a writer with its views, or a function. */
struct job_output {
    struct output output;
    job_function *function;
};

/* The slowest comes first. */
static const struct job_output JOB_OUTPUTS[] = {
    {.output =
         {.file = "cluster_analysis.db", .writer = &DB_WRITER, .views = CLUSTER_DB_VIEWS, .with_databases = true}},
    {{.file = "cluster_communication_matrix.json"}, write_cluster_matrix},
    {{.file = "cluster_communication.json"}, write_cluster_communication},
    {{.file = "communication_group.json"}, write_communication_groups},
    {.output = {.file = "cluster_step_trace_time.csv", .writer = &CSV_WRITER, .views = CLUSTER_STEPS_CSV}},
};

struct merge {
    const struct settings *settings;
    const struct job *job;
    struct profile profile; /* of the job as a whole */
    struct staging staging;
    struct export exports[COUNT_OF(JOB_OUTPUTS)];
    struct error errors[COUNT_OF(JOB_OUTPUTS)];
};

static bool is_wanted(const struct merge *merge, size_t output)
{
    return JOB_OUTPUTS[output].output.with_databases || !merge->settings->only_databases;
}

static bool write_output(void *context, size_t number, struct worker *worker)
{
    struct merge *merge = context;
    const struct job_output *output = &JOB_OUTPUTS[number];
    const struct writer *writer = output->output.writer;
    struct export *export = &merge->exports[number];
    struct error *error = &merge->errors[number];
    if (!is_wanted(merge, number))
        return true;
    struct profile seen = merge->profile;
    seen.worker = worker;
    export->profile = &seen;
    bool written = writer || output->function(merge->job, &seen, &export->sink, error);
    for (size_t step = 0; writer && written && step < writer->step_count(export->output); step++)
        written = writer->write(export, step, error);
    if (writer && writer->release)
        writer->release(export);
    export->profile = NULL;
    return sink_close(&export->sink, written ? error : &(struct error){{0}}) && written;
}

static bool write_outputs(struct merge *merge, struct error *error)
{
    const struct job *job = merge->job;
    struct facts facts = {.rank = NO_RANK};
    merge->profile = (struct profile){job->memory, job->strings, &facts, .worker = NULL};
    for (size_t table = 0; table < TABLE_COUNT; table++)
        merge->profile.tables[table] = table_create(job->memory, &TABLE_SCHEMAS[table]);
    report_cluster(job, &merge->profile, !merge->settings->only_databases);
    list_findings(job, merge->profile.finding);
    for (size_t i = 0; i < COUNT_OF(JOB_OUTPUTS); i++) {
        const char *name = JOB_OUTPUTS[i].output.file;
        merge->exports[i] = (struct export){&JOB_OUTPUTS[i].output,
                                            .sink = {.path = staging_path(&merge->staging, name),
                                                     .name = path_join(job->memory, merge->staging.root, name)}};
    }
    static const struct job_set INDEPENDENT[COUNT_OF(JOB_OUTPUTS)];
    bool written = workers_run(job->memory, MIN(merge->settings->jobs, COUNT_OF(JOB_OUTPUTS)),
                               &(struct job_graph){COUNT_OF(JOB_OUTPUTS), INDEPENDENT, write_output, merge});
    for (size_t i = COUNT_OF(JOB_OUTPUTS); i--;)
        if (merge->errors[i].text[0])
            *error = merge->errors[i];
    for (size_t table = 0; table < TABLE_COUNT; table++)
        table_destroy(merge->profile.tables[table]);
    merge->profile.facts = NULL;
    return written;
}

/* Files that the earlier manifest lists, and that were not made again, would mislead. */
static bool publish(struct merge *merge, json_t *manifest, const json_t *earlier, struct error *error)
{
    bool published = staging_remove(&merge->staging, MANIFEST_FILE, error);
    for (size_t i = 0; published && i < COUNT_OF(JOB_OUTPUTS); i++) {
        const char *name = JOB_OUTPUTS[i].output.file;
        if (merge->exports[i].sink.created || json_object_get(json_object_get(earlier, "files"), name))
            published = manifest_publish(manifest, &merge->staging, name, &merge->exports[i].sink, error);
    }
    return published && manifest_write(manifest, &merge->staging, MANIFEST_FILE, error);
}

static json_t *create_manifest(const struct merge *merge, const uint32_t *checksums)
{
    uint64_t inputs = 0;
    for (const struct job_rank *rank = merge->job->ranks; rank < merge->job->ranks + merge->job->rank_count; rank++)
        inputs += hash_mix(hash_bytes(rank->relative, strlen(rank->relative)), checksums[rank->capture]);
    char text[24];
    snprintf(text, sizeof text, "%016" PRIx64, inputs);
    return json_pack("{si ss ss sb s{}}", "format", MERGE_FORMAT, "version", NPUPROF_VERSION, "inputs", text, "text",
                     !merge->settings->only_databases, "files");
}

static bool is_current(const struct merge *merge, const json_t *earlier, const json_t *fresh)
{
    const char *keys[] = {"format", "version", "inputs"};
    bool matches = !merge->settings->force && json_is_object(json_object_get(earlier, "files")) &&
                   (merge->settings->only_databases || json_is_true(json_object_get(earlier, "text")));
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        matches = matches && json_equal(json_object_get(earlier, keys[i]), json_object_get(fresh, keys[i]));
    return matches && manifest_files_are_there(earlier, merge->job->memory, merge->staging.root);
}

bool merge_job(const struct settings *settings, const struct job *job, const uint32_t *checksums, const char *folder,
               struct error *error)
{
    struct merge *merge = ALLOCATE(job->memory, struct merge, 1);
    merge->settings = settings;
    merge->job = job;
    const char *root = path_join(job->memory, folder, job->output);
    bool merged = staging_open(&merge->staging, job->memory, root, false, settings->sync, error);
    if (merged) {
        json_t *earlier = read_json_file(job->memory, path_join(job->memory, root, MANIFEST_FILE), error);
        json_t *manifest = create_manifest(merge, checksums);
        merged = is_current(merge, earlier, manifest) ||
                 (write_outputs(merge, error) && publish(merge, manifest, earlier, error));
        json_decref(manifest);
        json_decref(earlier);
    }
    staging_close(&merge->staging);
    memory_free(job->memory, merge);
    return merged;
}
