#include "analyse/engine/merge.h"

#include "analyse/base/json.h"
#include "analyse/engine/load_digests.h"
#include "analyse/findings/find.h"
#include "analyse/vendor/cluster.h"
#include "analyse/vendor/shared_names.h"
#include "export/json/cluster.h"
#include "schemas/version.h"
#include "schemas/views.h"

#define MERGE_FORMAT 2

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
    const struct run_options *options;
    const struct job *job;
    struct profile profile; /* of the job as a whole */
    struct staging staging;
    struct export exports[COUNT_OF(JOB_OUTPUTS)];
    struct error errors[COUNT_OF(JOB_OUTPUTS)];
};

static bool is_wanted(const struct merge *merge, size_t output)
{
    return JOB_OUTPUTS[output].output.with_databases || !merge->options->only_databases;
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
    for (size_t step = 0, count = writer ? writer->step_count(export->output) : 0; written && step < count; step++)
        written = writer->write(export, step, error) &&
                  (!writer->write_aside || step + 1 == count || writer->write_aside(export, &seen, step, error));
    if (writer && writer->release)
        writer->release(export);
    export->profile = NULL;
    return sink_close(&export->sink, written ? error : &(struct error){{0}}) && written;
}

/* NULL where all ranks agree on the names. The times were listed under each rank's own. */
static string_id **rename_collectives(struct merge *merge)
{
    struct profile *profile = &merge->profile;
    if (!profile->cluster_renumbered->count)
        return NULL;
    string_id **own_names = share_names(merge->job, profile->cluster_renumbered);
    table_clear(&profile->cluster_time->any);
    table_clear(&profile->cluster_packet->any);
    vendor_cluster_times(merge->job, profile);
    return own_names;
}

static bool write_outputs(struct merge *merge, struct error *error)
{
    const struct job *job = merge->job;
    struct facts facts = {.rank = NO_RANK};
    merge->profile = (struct profile){job->memory, job->strings, &facts, .worker = NULL};
    for (size_t table = 0; table < TABLE_COUNT; table++)
        merge->profile.tables[table] = table_create(job->memory, &TABLE_SCHEMAS[table]);
    vendor_cluster(job, &merge->profile, !merge->options->only_databases);
    list_findings(job, merge->profile.finding);
    string_id **own_names = rename_collectives(merge);
    for (size_t i = 0; i < COUNT_OF(JOB_OUTPUTS); i++) {
        const char *name = JOB_OUTPUTS[i].output.file;
        merge->exports[i] = (struct export){&JOB_OUTPUTS[i].output,
                                            .sink = {.path = staging_path(&merge->staging, name),
                                                     .name = path_join(job->memory, merge->staging.root, name)}};
    }
    static const struct work_set INDEPENDENT[COUNT_OF(JOB_OUTPUTS)];
    bool written = workers_run(job->memory, MIN(merge->options->threads, COUNT_OF(JOB_OUTPUTS)),
                               &(struct work_graph){COUNT_OF(JOB_OUTPUTS), INDEPENDENT, write_output, merge});
    if (own_names)
        restore_names(job, own_names);
    for (size_t i = COUNT_OF(JOB_OUTPUTS); i--;)
        if (merge->errors[i].text[0])
            *error = merge->errors[i];
    for (size_t table = 0; table < TABLE_COUNT; table++)
        table_destroy(merge->profile.tables[table]);
    merge->profile.facts = NULL;
    return written;
}

static json_t *read_manifest(struct memory *memory, const char *root)
{
    struct error error;
    return read_json_file(memory, path_join(memory, root, MANIFEST_FILE), &error);
}

static bool publish(struct merge *merge, json_t *manifest, struct error *error)
{
    struct staged_file files[COUNT_OF(JOB_OUTPUTS)];
    for (size_t i = 0; i < COUNT_OF(files); i++)
        files[i] = (struct staged_file){JOB_OUTPUTS[i].output.file, &merge->exports[i].sink};
    json_t *earlier = read_manifest(merge->job->memory, merge->staging.root);
    struct replacement replacement = {&merge->staging, MANIFEST_FILE, manifest, earlier, false, files, COUNT_OF(files)};
    bool published =
        replace_outputs(&replacement, error) && manifest_write(manifest, &merge->staging, MANIFEST_FILE, error);
    json_decref(earlier);
    return published;
}

static json_t *create_manifest(const struct merge *merge, const struct capture_runs *runs)
{
    const struct job *job = merge->job;
    /* The findings also tell which ranks are absent, and why. */
    uint64_t inputs = hash_mix(hash_mix(job->absent_count, job->unselected_count), job->missing_count);
    for (const struct job_rank *rank = job->ranks; rank < job->ranks + job->rank_count; rank++)
        inputs += hash_mix(hash_bytes(rank->relative, strlen(rank->relative)), runs->items[rank->capture].checksum);
    json_t *provenance = provenance_create(*merge->options->selection_text);
    add_sources(provenance, job, runs);
    return json_pack("{si ss so so sb s{} s{}}", "format", MERGE_FORMAT, "version", NPUPROF_VERSION, "inputs",
                     json_of_content_hash(inputs), "provenance", provenance, "text", !merge->options->only_databases,
                     "files", "digests");
}

static bool is_current(const struct merge *merge, const char *root, const json_t *fresh)
{
    const char *keys[] = {"format", "version", "inputs", "provenance"};
    json_t *earlier = read_manifest(merge->job->memory, root);
    bool matches = !merge->options->force && json_is_object(json_object_get(earlier, "files")) &&
                   (merge->options->only_databases || json_is_true(json_object_get(earlier, "text")));
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        matches = matches && json_equal(json_object_get(earlier, keys[i]), json_object_get(fresh, keys[i]));
    matches = matches && manifest_files_are_there(earlier, merge->job->memory, root);
    json_decref(earlier);
    return matches;
}

bool merge_job(const struct conclusion *conclusion, const struct job *job, struct error *error)
{
    struct merge *merge = ALLOCATE(job->memory, struct merge, 1);
    merge->options = conclusion->options;
    merge->job = job;
    const char *root = path_join(job->memory, conclusion->folder, job->output);
    json_t *manifest = create_manifest(merge, conclusion->runs);
    bool merged = is_current(merge, root, manifest);
    if (!merged) {
        merged = staging_open(&merge->staging, job->memory, root, false, merge->options->sync, error) &&
                 write_outputs(merge, error) && publish(merge, manifest, error);
        staging_close(&merge->staging);
        tell_of_kept(conclusion, &merge->staging.guard);
    }
    json_decref(manifest);
    memory_free(job->memory, merge);
    return merged;
}
