/*
 * The files of msServiceProfiler's parser, with its columns and the definitions of docs/serving.md. They are no plain
 * views, as their cells hold dates and lists. What is not known is empty.
 */
#ifndef EXPORT_CSV_SERVICE_CSV_H
#define EXPORT_CSV_SERVICE_CSV_H

#include "export/core/functions.h"

#define BATCH_CSV_TABLES \
    "service_process service_id service_schedule service_entry service_span span_batch served_batch cache_sample"
#define FORWARD_CSV_TABLES "service_process service_span span_batch served_batch"
#define KVCACHE_CSV_TABLES "service_id cache_sample selection"

output_function write_request_csv, write_batch_csv, write_forward_csv, write_kvcache_csv;

#endif
