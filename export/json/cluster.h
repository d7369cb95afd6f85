/* A rank's summary, and the JSON files of cluster_analysis_output. One without entries is not created. */
#ifndef EXPORT_JSON_CLUSTER_H
#define EXPORT_JSON_CLUSTER_H

#include "analyse/model/job.h"
#include "export/core/functions.h"

output_function write_digest;

/* The profile is the job's own, with the tables cluster_*. */
typedef bool job_function(const struct job *job, const struct profile *profile, struct sink *sink, struct error *error);

job_function write_cluster_communication, write_cluster_matrix, write_communication_groups;

#endif
