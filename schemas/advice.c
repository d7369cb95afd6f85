#include "schemas/advice.h"

#define RULE(id, ...) {#id, __VA_ARGS__},
const struct advice_rule ADVICE_RULES[RULE_COUNT] = {
#include "schemas/advice.def"
};
#undef RULE

#define RULE(id, ...) {RULE_##id, #id},
const struct enumerator RULE_NAMES[] = {
#include "schemas/advice.def"
    {0}};
#undef RULE

const struct enumerator OUTCOMES[] = {{OUTCOME_UNCHECKED, "unchecked"},
                                      {OUTCOME_ABSENT, "absent"},
                                      {OUTCOME_UNMEASURED, "unmeasured"},
                                      {OUTCOME_MEASURED, "measured"},
                                      {0}};
