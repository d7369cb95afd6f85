/* The parts of the report that belong to one job. None grows with the job beyond a limit of its own. */
#ifndef EXPORT_PAGE_PARTS_H
#define EXPORT_PAGE_PARTS_H

#include "analyse/model/findings.h"
#include "export/core/markup.h"

#include <inttypes.h>

#define F(...) markup_format(page, __VA_ARGS__)
/* In a job of at most this many accounts, each has a line in what reads without script. */
#define MOST_LISTED 16

/* `number` is the job's place in the page, and `input` its folder or file below the analysed folder, or "". */
void write_headline(struct markup *page, const struct diagnosis *diagnosis, bool names_job);
void write_findings_and_facts(struct markup *page, const struct diagnosis *diagnosis, size_t number, const char *input);
/* These two need a job with steps. */
void write_strips(struct markup *page, const struct diagnosis *diagnosis, size_t number);
void write_plain_tables(struct markup *page, const struct diagnosis *diagnosis);
/* Appends the pack that has the job's ranks with their steps, and all else that the script takes from digests. */
void pack_job(struct buffer *out, const struct diagnosis *diagnosis, const char *input);

static inline bool is_featured(const struct diagnosis *diagnosis, size_t place)
{
    bool found = false;
    for (size_t i = 0; i < diagnosis->featured_count; i++)
        found |= diagnosis->featured[i] == place;
    return found;
}

static inline bool is_listed(const struct diagnosis *diagnosis, size_t place)
{
    return diagnosis->rank_count <= MOST_LISTED || is_featured(diagnosis, place);
}

/* Its number, or "all" for the one step of a capture without marks. */
static inline const char *step_label(struct markup *page, const struct step_account_table *steps, row_id step)
{
    return steps->number[step] == NO_INTEGER ? "all" : F("%" PRId64, steps->number[step]);
}

/* The address of a section of the page, as script/state.js reads it. `rank` may be NULL. */
const char *address_of_view(struct markup *page, size_t job, const struct rank_means *rank, const char *section);
void link_evidence(struct markup *page, const struct diagnosis *diagnosis, size_t job, row_id row);
/* The index of the account that a finding names, or NO_INDEX. */
uint32_t subject_of_finding(const struct diagnosis *diagnosis, row_id row);

#endif
