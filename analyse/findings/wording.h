/* Every sentence of a finding. It decides nothing: it reads the figures of the row, and the tables that they point to.
 */
#ifndef FINDINGS_WORDING_H
#define FINDINGS_WORDING_H

#include "analyse/model/findings.h"

/* Fills the columns title, text and next. */
void word_findings(const struct diagnosis *diagnosis);
/* The same for the rows from `first` on, which are a server's and have no account. */
void word_server_findings(const struct diagnosis *diagnosis, row_id first);

#endif
