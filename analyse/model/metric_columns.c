#include "analyse/model/metric_columns.h"

#include "schemas/view.h"

static string_id name_of(const struct profile *profile, struct metric_owner owner, const char *name, const char *unit)
{
    const char *prefix = !owner.has_two_sides ? "" : owner.side == SIDE_CUBE ? "aic_" : "aiv_";
    return strings_printf(profile->strings, "%s%s%s", prefix, name, unit);
}

row_id add_core_time_column(struct profile *profile, struct metric_owner owner)
{
    string_id heading = intern(profile, owner.side == SIDE_CUBE ? "aicore_time(us)" : "aiv_time(us)");
    return metric_add(profile->metric,
                      (struct metric_row){name_of(profile, owner, "total_time", ""), heading, AS_ROUNDED_US, false});
}

row_id add_cycles_column(struct profile *profile, struct metric_owner owner)
{
    string_id name = name_of(profile, owner, "total_cycles", "");
    return metric_add(profile->metric, (struct metric_row){name, name, AS_WHOLE, false});
}

row_id add_metric_column(struct profile *profile, struct metric_owner owner, const struct metric_definition *metric)
{
    static const char *const UNITS[] = {[FORMULA_RATIO] = "", [FORMULA_TIME] = "(us)", [FORMULA_QUOTIENT] = "",
                                        [FORMULA_SUM] = "",   [FORMULA_KB] = "(KB)",   [FORMULA_BANDWIDTH] = "(GB/s)"};
    const struct chip *chip = profile->facts->chip;
    bool is_hidden =
        owner.has_two_sides && metric->hidden & (owner.side == SIDE_CUBE ? HIDDEN_ON_CUBE : HIDDEN_ON_VECTOR);
    return metric_add(
        profile->metric,
        (struct metric_row){.name = name_of(profile, owner, metric->name, ""),
                            .heading =
                                is_hidden ? NO_STRING : name_of(profile, owner, metric->name, UNITS[metric->formula]),
                            .format = metric->formula == FORMULA_TIME ? AS_ROUNDED_US : AS_ROUNDED,
                            .is_blank = metric->hidden & BLANK_ON_310B && chip && chip->pmu_family == PMU_310B});
}
