/* npuanalyse_report.html: one page with no script and no outside resource, below 2 MB whatever the jobs' size. */
#ifndef EXPORT_PAGE_REPORT_PAGE_H
#define EXPORT_PAGE_REPORT_PAGE_H

#include "analyse/base/buffer.h"
#include "analyse/model/findings.h"

/* Appends the page to `out`. `folder` is where it will lie; it is only searched for flame graphs to link to. */
void format_report(struct buffer *out, const char *folder, const struct diagnosis *diagnoses, size_t count);

#endif
