/*
 * npu_<N>_details.csv, as ascend-faultdiag reads it. The first row fixes the columns. A later row that lacks one of
 * them is left out, because one blank cell makes that tool reject the file.
 */
#ifndef COLLECT_SUPERVISOR_HCCN_CSV_H
#define COLLECT_SUPERVISOR_HCCN_CSV_H

#include "collect/supervisor/hccn_text.h"

struct hccn_row {
    struct counter counters[HCCN_MAX_COUNTERS];
    size_t count;
};

struct hccn_csv {
    struct stream file;
    int device;
    bool whole_seconds;
    struct hccn_row columns;
};

/* Adds counters to a row by name, which sums the ports of a device. */
void hccn_row_add(struct hccn_row *row, const struct counter *counters, size_t count);

void hccn_csv_init(struct hccn_csv *csv, const char *folder, int device, bool whole_seconds);
void hccn_csv_write(struct hccn_csv *csv, int64_t time_ns, const struct hccn_row *row);

#endif
