/* A rank's summary, and the JSON files of cluster_analysis_output. One without entries is not created. */
#ifndef EXPORT_JSON_CLUSTER_H
#define EXPORT_JSON_CLUSTER_H

#include "analyse/model/job.h"
#include "export/core/functions.h"

output_function write_digest;

/* Takes the job's own profile, with the tables cluster_*. */
output_function write_communication_groups;

/*
 * Both large files nest their entries by set of ranks, then by step, and are written a section at a time in that
 * order. Start with the job's strings, the sink, and an empty buffer.
 */
struct cluster_json {
    const struct strings *strings;
    struct sink *sink;
    struct buffer out;
    string_id users, step;
    bool is_open;
};

/* The profile has the section's rows, in a pool of its own: those of comm_op with cluster_op, or of cluster_link. */
typedef bool section_writer(struct cluster_json *json, const struct job_section *section, const struct profile *rows,
                            struct error *error);

section_writer write_communication_section, write_matrix_section;

/* Also after a failure, which `is_written` passes on. */
bool cluster_json_finish(struct cluster_json *json, bool is_written, struct error *error);

#endif
