/*
 * A rank's detail: what the report shows of it beyond its digest, packed by the rank itself, so that the merge only
 * copies the parts that the page has room for and never holds the others. docs/stored-formats.md has the layout.
 */
#ifndef EXPORT_PAGE_DETAIL_H
#define EXPORT_PAGE_DETAIL_H

#include "export/core/functions.h"

#define DETAIL_FILE "npuanalyse_detail.bin"
#define DETAIL_TABLES                                                                                                 \
    "account curve_point page_step page_slice call_path perf_stack page_request page_batch page_request_run "         \
    "latency_bin roof utilisation kernel_use page_collective advice advice_place memory_peak memory_leak peak_share " \
    "memory_slice"

/* The tables are small, so more ranks have them in the page. The pictures are timelines and flame graphs. */
enum detail_part { DETAIL_OF_TABLES, DETAIL_OF_PICTURES, DETAIL_PART_COUNT };

output_function write_detail;

enum detail_state { DETAIL_READ, DETAIL_TOO_LARGE, DETAIL_UNREADABLE };
/* Replaces what `pack` holds, if the part has at most `most` bytes. */
enum detail_state read_detail(const char *path, enum detail_part part, size_t most, struct buffer *pack);

#endif
