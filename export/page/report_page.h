/* npuanalyse_report.html: one page that fetches nothing, and stays within its room whatever the jobs' size. */
#ifndef EXPORT_PAGE_REPORT_PAGE_H
#define EXPORT_PAGE_REPORT_PAGE_H

#include "analyse/base/buffer.h"
#include "analyse/model/findings.h"

/* Where the ranks have left their details (detail.h). The path must last until the next call. */
struct detail_finder {
    const char *(*path_of)(const void *context, const struct job_rank *rank);
    const void *context;
};

/* Puts the page into an empty buffer. With less than 4 MB of room, its text alone may take more. */
void format_report(struct buffer *out, const struct diagnosis *diagnoses, size_t count, size_t room,
                   struct detail_finder details);

#endif
