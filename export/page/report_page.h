/* npuanalyse_report.html: one page that fetches nothing, and stays within its room whatever the jobs' size. */
#ifndef EXPORT_PAGE_REPORT_PAGE_H
#define EXPORT_PAGE_REPORT_PAGE_H

#include "analyse/base/buffer.h"
#include "analyse/model/findings.h"

/* Where the files of a rank are. A path must last until the next call. */
struct rank_paths {
    const char *(*detail)(const void *context, const struct job_rank *rank); /* see detail.h */
    const char *(*input)(const void *context, const struct job_rank *rank);  /* below the analysed folder, or "" */
    const void *context;
};

/* Puts the page into an empty buffer. With less than 4 MB of room, its text alone may take more. */
void format_report(struct buffer *out, const struct diagnosis *diagnoses, size_t count, size_t room,
                   struct rank_paths paths);

#endif
