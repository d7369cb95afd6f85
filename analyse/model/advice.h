/* Questions to the tables of schemas/tables/results/advice.def, for one account. */
#ifndef MODEL_ADVICE_H
#define MODEL_ADVICE_H

#include "analyse/model/profile.h"
#include "schemas/advice.h"

/* A row of advice_place in words, such as "Transpose in aten::cat at model.py:12". The text is in the pool. */
static inline const char *name_advice_place(const struct profile *profile, row_id row)
{
    const char *what = text_of(profile, profile->advice_place->what[row]);
    const char *op = text_of(profile, profile->advice_place->op[row]);
    const char *source = text_of(profile, profile->advice_place->source[row]);
    return text_of(profile, strings_printf(profile->strings, "%s%s%.*s%s%s", what, *what && *op ? " in " : "",
                                           (int)(strstr(op, "#_") ? strcspn(op, "#") : strlen(op)), op,
                                           *source && (*what || *op) ? " at " : "", source));
}

static inline double mean_step_ms(const struct profile *profile)
{
    double ms = 0;
    for (row_id step = 0; step < profile->step_account->count; step++)
        ms += profile->step_account->total_ms[step] / profile->step_account->count;
    return ms;
}

/* The rule's time at stake, which is 0 unless it was measured. */
static inline double advice_ms(const struct profile *profile, enum rule_id rule)
{
    const struct advice_table *advice = profile->advice;
    return rule < advice->count && advice->outcome[rule] == OUTCOME_MEASURED ? advice->ms[rule] : 0;
}

/* Of that, the part in collectives. What rounding leaves is none. */
static inline double advice_communication_ms(const struct advice_table *advice, enum rule_id rule)
{
    double ms = advice->ms[rule] - advice->idle_ms[rule] - advice->compute_ms[rule];
    return ms > 1e-5 ? ms : 0;
}

#endif
