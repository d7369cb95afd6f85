/* The pictures of the HTML report. Each writes its heading too, or nothing without data; none grows with the job. */
#ifndef EXPORT_PAGE_REPORT_CHARTS_H
#define EXPORT_PAGE_REPORT_CHARTS_H

#include "analyse/model/findings.h"
#include "export/core/markup.h"

void chart_strips(struct markup *page, const struct diagnosis *diagnosis);
void chart_heat_map(struct markup *page, const struct diagnosis *diagnosis);
void chart_link_matrix(struct markup *page, const struct diagnosis *diagnosis);
void chart_curves(struct markup *page, const struct job *job, const struct profile *profile, const char *name);

/* "rank 5", or "the process". */
const char *rank_label(struct markup *page, int64_t rank);
/* Its number, or "all" for the one step of a capture without marks. */
const char *step_label(struct markup *page, const struct step_account_table *steps, row_id step);
/* Whether a rank gets a line of its own: in a small job all do, in a large one the featured. */
bool is_listed(const struct diagnosis *diagnosis, size_t place);

#endif
