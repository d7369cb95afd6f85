/* The rows of the table `metric`, named and shown alike whichever input measured them. */
#ifndef MODEL_METRIC_COLUMNS_H
#define MODEL_METRIC_COLUMNS_H

#include "analyse/model/profile.h"
#include "schemas/metrics.h"

/* Whose metrics these are. Only on a chip with two sides do names begin with aic_ or aiv_. */
struct metric_owner {
    enum core_side side;
    bool has_two_sides;
};

/* Each returns the new row. */
row_id add_core_time_column(struct profile *profile, struct metric_owner owner);
row_id add_cycles_column(struct profile *profile, struct metric_owner owner);
row_id add_metric_column(struct profile *profile, struct metric_owner owner, const struct metric_definition *metric);

#endif
