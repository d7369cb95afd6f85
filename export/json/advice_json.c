#include "export/json/advice_json.h"

#include "analyse/base/json.h"
#include "analyse/base/number.h"
#include "analyse/model/accounts.h"
#include "analyse/model/advice.h"

static json_t *text_or_null(const struct profile *profile, string_id text)
{
    return text == NO_STRING ? json_null() : json_string(text_of(profile, text));
}

static json_t *real_or_null(double value)
{
    return isfinite(value) ? json_real(round_to(value, 6)) : json_null();
}

static json_t *list_places(const struct profile *profile, enum rule_id rule)
{
    const struct advice_place_table *places = profile->advice_place;
    json_t *list = json_array();
    for (row_id row = 0; row < places->count; row++)
        if (places->rule[row] == rule)
            json_array_append_new(list, json_pack("{ss so so so}", "place", name_advice_place(profile, row), "operator",
                                                  text_or_null(profile, places->op[row]), "line",
                                                  text_or_null(profile, places->source[row]), "ms",
                                                  real_or_null(places->ms[row])));
    return list;
}

static json_t *describe_check(const struct profile *profile, row_id row, double step_ms)
{
    const struct advice_table *advice = profile->advice;
    const struct advice_rule *rule = &ADVICE_RULES[advice->rule[row]];
    bool is_shared = advice->shared_ms[row] > 0;
    double ms = advice->outcome[row] == OUTCOME_ABSENT ? 0 : advice->ms[row];
    return json_pack("{ss ss so so so so so sI sb so ss? so so ss}", "rule", rule->name, "outcome",
                     OUTCOMES[advice->outcome[row]].name, "ms", real_or_null(ms), "percent",
                     real_or_null(100 * ms / step_ms), "idle_ms", real_or_null(advice->idle_ms[row]), "compute_ms",
                     real_or_null(advice->compute_ms[row]), "own_ms", real_or_null(advice->own_ms[row]), "occurrences",
                     (json_int_t)advice->occurrences[row], "is_ceiling", rule->is_ceiling, "shared_ms",
                     real_or_null(advice->shared_ms[row]), "shared_with",
                     is_shared ? ADVICE_RULES[advice->shared_with[row]].name : NULL, "places",
                     list_places(profile, advice->rule[row]), "note", text_or_null(profile, advice->note[row]), "next",
                     rule->remedy);
}

void list_checks(const struct profile *profile, size_t capture, json_t *checks)
{
    for (row_id account = 0; account < profile->account->count; account++) {
        struct profile view = account_view(profile, account);
        row_id steps = view.step_account->count;
        double step_ms = mean_step_ms(&view);
        for (row_id row = 0; row < view.advice->count; row++) {
            json_t *entry = json_pack("{sI so sI sI sb}", "capture", (json_int_t)capture, "rank",
                                      profile->facts->rank < 0 ? json_null() : json_integer(profile->facts->rank),
                                      "device", (json_int_t)view.account->device[0], "steps", (json_int_t)steps,
                                      "step_marks", view.account->has_marks[0]);
            json_absorb(entry, describe_check(&view, row, step_ms));
            json_array_append_new(checks, entry);
        }
        account_view_free(&view, profile);
    }
}
