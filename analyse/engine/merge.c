/*
 * Writes a job's cluster files without ever holding their large tables. One walk over the ranks puts their times into
 * the database and leaves the pieces of sections (analyse/vendor/cluster.h). Then the files are finished side by side.
 */
#include "analyse/engine/merge.h"

#include "analyse/base/json.h"
#include "analyse/engine/load_digests.h"
#include "analyse/vendor/cluster.h"
#include "export/json/cluster.h"
#include "schemas/version.h"
#include "schemas/views.h"

#define MERGE_FORMAT 2
/* A batch ends with the rank or section that brings it to so many rows. */
#define BATCH_FROM 65536
/* No more have work in a batch. */
#define MOST_THREADS 8

/* The slowest comes first. */
enum { DATABASE, COMMUNICATION, MATRIX, GROUPS, STEP_TIMES, OUTPUT_COUNT };

static const struct output JOB_OUTPUTS[OUTPUT_COUNT] = {
    [DATABASE] = {.file = "cluster_analysis.db", .writer = &DB_WRITER, .views = CLUSTER_DB_VIEWS},
    [COMMUNICATION] = {.file = "cluster_communication.json"},
    [MATRIX] = {.file = "cluster_communication_matrix.json"},
    [GROUPS] = {.file = "communication_group.json", .writer = &FUNCTION_WRITER, .function = write_communication_groups},
    [STEP_TIMES] = {.file = "cluster_step_trace_time.csv", .writer = &CSV_WRITER, .views = CLUSTER_STEPS_CSV},
};

struct merge {
    const struct run_options *options;
    const struct job *job;
    const struct finding_table *findings;
    struct profile profile; /* of the job as a whole */
    struct cluster *cluster;
    struct staging staging;
    struct export exports[OUTPUT_COUNT];
    struct error errors[OUTPUT_COUNT];
};

/* One output while it takes batches. */
struct stream {
    struct export *export;
    struct error *error;
    struct worker *worker;
    struct profile batch;
    size_t rows; /* that have passed through the batch into JSON */
    struct cluster_json json;
    section_writer *write_section;
};

static bool write_step(struct stream *stream, struct profile seen, size_t step)
{
    struct export *export = stream->export;
    const struct writer *writer = export->output->writer;
    seen.worker = stream->worker;
    export->profile = &seen;
    bool is_last = step + 1 == writer->step_count(export->output);
    bool written = writer->write(export, step, stream->error) &&
                   (!writer->write_aside || is_last || writer->write_aside(export, &seen, step, stream->error));
    export->profile = NULL;
    return written;
}

static void renew_batch(struct stream *stream)
{
    cluster_batch_free(&stream->batch);
    stream->batch = cluster_batch_create(stream->batch.memory);
    stream->rows = 0;
}

/* Into the database, if it has at least so many rows. */
static bool write_batch(struct stream *stream, size_t least)
{
    const struct profile *batch = &stream->batch;
    if ((size_t)batch->cluster_time->count + batch->cluster_packet->count + batch->cluster_link->count < least)
        return true;
    bool written = true;
    for (size_t step = 0; written && CLUSTER_DB_VIEWS[step].name; step++) {
        const char *table = CLUSTER_DB_VIEWS[step].rows.table;
        written = !batch->tables[table_named(table, strlen(table))] || write_step(stream, *batch, step);
    }
    renew_batch(stream);
    return written;
}

static bool walk_ranks(struct merge *merge, struct stream *stream)
{
    for (size_t i = 0; i < merge->job->rank_count; i++) {
        cluster_add_rank(merge->cluster, &merge->job->ranks[i], &stream->batch);
        if (!write_batch(stream, BATCH_FROM))
            return false;
    }
    cluster_end(merge->cluster);
    return write_batch(stream, 1);
}

static bool take_for_database(void *context, const struct job_section *section)
{
    (void)section;
    return write_batch(context, BATCH_FROM);
}

static bool take_for_json(void *context, const struct job_section *section)
{
    struct stream *stream = context;
    bool written = stream->write_section(&stream->json, section, &stream->batch, stream->error);
    stream->rows += stream->batch.comm_op->count + stream->batch.link_matrix_entry->count;
    stream->batch.cluster_link->count = 0;
    if (stream->rows >= BATCH_FROM)
        renew_batch(stream);
    return written;
}

static bool write_json(const struct merge *merge, struct stream *stream, enum section_kind kind, section_writer *write)
{
    stream->json =
        (struct cluster_json){merge->job->strings, &stream->export->sink, .out = {.memory = merge->job->memory}};
    stream->write_section = write;
    bool written = cluster_sections(merge->cluster, kind, &stream->batch, take_for_json, stream);
    return cluster_json_finish(&stream->json, written, stream->error);
}

static bool finish_output(const struct merge *merge, struct stream *stream, size_t output)
{
    if (output == COMMUNICATION)
        return write_json(merge, stream, OPS_FOR_TEXT, write_communication_section);
    if (output == MATRIX)
        return write_json(merge, stream, LINKS_FOR_TEXT, write_matrix_section);
    bool written = output != DATABASE ||
                   (cluster_sections(merge->cluster, LINKS_FOR_DB, &stream->batch, take_for_database, stream) &&
                    write_batch(stream, 1));
    for (size_t step = 0; written && step < JOB_OUTPUTS[output].writer->step_count(&JOB_OUTPUTS[output]); step++)
        written = write_step(stream, merge->profile, step);
    return written;
}

/* The first item is the walk over the ranks, and each other one an output. */
static bool run_item(void *context, size_t item, struct worker *worker)
{
    struct merge *merge = context;
    size_t output = item ? item - 1 : DATABASE;
    struct stream stream = {&merge->exports[output], &merge->errors[output], worker,
                            .batch = cluster_batch_create(merge->job->memory)};
    bool written = item ? finish_output(merge, &stream, output) : walk_ranks(merge, &stream);
    cluster_batch_free(&stream.batch);
    return written;
}

static bool write_outputs(struct merge *merge, struct error *error)
{
    const struct job *job = merge->job;
    struct facts facts = {.rank = NO_RANK};
    merge->profile = (struct profile){job->memory, job->strings, &facts, .worker = NULL};
    for (size_t table = 0; table < TABLE_COUNT; table++)
        merge->profile.tables[table] = table_create(job->memory, &TABLE_SCHEMAS[table]);
    table_append(&merge->profile.finding->any, &merge->findings->any);
    merge->cluster = cluster_begin(job, &merge->profile, !merge->options->only_databases);
    struct work_set after[1 + OUTPUT_COUNT] = {{{0}}};
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        const char *name = JOB_OUTPUTS[i].file;
        merge->exports[i] =
            (struct export){&JOB_OUTPUTS[i], .sink = {.path = staging_path(&merge->staging, name),
                                                      .name = path_join(job->memory, merge->staging.root, name)}};
        work_set_add(&after[1 + i], 0);
    }
    size_t items = 1 + (merge->options->only_databases ? DATABASE + 1 : OUTPUT_COUNT);
    bool written = workers_run(job->memory, MIN(merge->options->threads, MOST_THREADS),
                               &(struct work_graph){items, after, run_item, merge});
    for (size_t i = OUTPUT_COUNT; i--;) {
        struct export *export = &merge->exports[i];
        if (export->output->writer && export->output->writer->release)
            export->output->writer->release(export);
        written = sink_close(&export->sink, written ? &merge->errors[i] : &(struct error){{0}}) && written;
        if (merge->errors[i].text[0])
            *error = merge->errors[i];
    }
    cluster_free(merge->cluster);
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
    struct staged_file files[OUTPUT_COUNT];
    for (size_t i = 0; i < COUNT_OF(files); i++)
        files[i] = (struct staged_file){JOB_OUTPUTS[i].file, &merge->exports[i].sink};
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

bool merge_job(const struct conclusion *conclusion, const struct diagnosis *diagnosis, struct error *error)
{
    const struct job *job = diagnosis->job;
    struct merge *merge = ALLOCATE(job->memory, struct merge, 1);
    merge->options = conclusion->options;
    merge->job = job;
    merge->findings = diagnosis->findings;
    const char *root = path_join(job->memory, conclusion->folder, job->output);
    json_t *manifest = create_manifest(merge, conclusion->runs);
    bool merged = is_current(merge, root, manifest);
    if (!merged) {
        merged = staging_open(&merge->staging, job->memory, root, false, merge->options->sync, error);
        *conclusion->unfinished = &merge->staging;
        merged = merged && write_outputs(merge, error) && publish(merge, manifest, error);
        *conclusion->unfinished = NULL;
        staging_close(&merge->staging);
        tell_of_kept(conclusion, &merge->staging.guard);
    }
    json_decref(manifest);
    memory_free(job->memory, merge);
    return merged;
}
