/* The rules of advice, which advice.def lists, and the codes of tables/results/advice.def. */
#ifndef SCHEMAS_ADVICE_H
#define SCHEMAS_ADVICE_H

#include "schemas/enumerations.h"

#include <stdbool.h>

/* Advice is a finding from this share of the step on. */
#define LEAST_ADVICE_SHARE 0.02

/* How a rule is looked for and measured. analyse/advice/advisor.h explains each. */
enum check {
    CHECK_SETTING,
    CHECK_SYNCHRONISATIONS,
    CHECK_READBACKS,
    CHECK_CALLS,
    CHECK_OPERATORS,
    CHECK_PAUSES,
    CHECK_OPTIMIZER,
    CHECK_SEQUENCES,
    CHECK_CONVERSIONS,
    CHECK_BLOCKS,
    CHECK_PIPES,
    CHECK_SHAPES,
    CHECK_SMALL_TRANSFERS,
    CHECK_ALIGNMENT,
    CHECK_CONTENTION,
    CHECK_RETRANSMISSIONS,
    CHECK_COUNT
};

enum check_outcome {
    OUTCOME_UNCHECKED,  /* the capture lacks what the rule needs */
    OUTCOME_ABSENT,     /* it does not apply */
    OUTCOME_UNMEASURED, /* it applies, and nothing in the capture tells the cost */
    OUTCOME_MEASURED,   /* it applies, at a cost that may be 0 */
};

struct advice_rule {
    const char *name;
    enum check check;
    const char *pattern;
    const char *subject, *noun, *remedy;
    /* If there are variables, it applies only when one of them was recorded with a value other than a good one. */
    const char *variables, *good_values;
    /* A sentence to add if a name matches this too. */
    const char *special, *special_note;
    bool replaces_next; /* if it applies, the next rule would say the same */
    bool is_ceiling;    /* the remedy removes only some of the time at stake */
    bool skips_short;   /* much shorter kernels may run within its sequence */
};

#define RULE(name, ...) RULE_##name,
enum rule_id {
#include "schemas/advice.def"
    RULE_COUNT
};
#undef RULE

extern const struct advice_rule ADVICE_RULES[RULE_COUNT];
/* In the order of their values. */
extern const struct enumerator RULE_NAMES[], OUTCOMES[];

#endif
