#include "analyse/capture/chips.h"

#include "analyse/base/number.h"

#include <stdio.h>

/* clang-format off */
#define EVENTS(...) {__VA_ARGS__, NO_EVENT}
#define NO_EVENTS {NO_EVENT}
/* Where the task log is stars_soc, the vendor gives no L2 hit rate. */
#define STARS_L2 {EVENTS(0xfb, 0xfc), NO_EVENTS, EVENTS(0x9c)}
#define WIDE_L2 {EVENTS(0x00), NO_EVENTS, EVENTS(0x74, 0x75)}

static const struct chip CHIPS[] = {
    {1, "Ascend910A", LOG_HWTS, 100, .has_batches = true, .logs_aicpu_apart = true, .pmu_counters = 8,
     .pmu_family = PMU_910A, .l2 = {EVENTS(0x59), EVENTS(0x5b), EVENTS(0x5c)}, .ddr_word_bytes = 32},
    {4, "Ascend310P", LOG_HWTS, 38.4, .has_batches = true, .has_frequency_lane = true, .pmu_counters = 8,
     .pmu_family = PMU_310P, .l2 = {EVENTS(0x78, 0x79), EVENTS(0x6a), EVENTS(0x71)}, .ddr_word_bytes = 32},
    {5, "Ascend910B", LOG_STARS, 50, .has_batches = true, .has_two_sides = true, .times_pmu_records = true,
     .shows_unused_device = true, .has_frequency_lane = true, .pmu_counters = 8, .pmu_family = PMU_910B, .l2 = STARS_L2},
    {7, "Ascend310B", LOG_STARS, 48, .has_batches = true, .has_frequency_lane = true, .pmu_counters = 8,
     .pmu_family = PMU_310B, .l2 = STARS_L2, .ddr_word_bytes = 16},
    {15, "Ascend950", LOG_STARS_WIDE, 1000, .has_two_sides = true, .times_pmu_records = true,
     .shows_unused_device = true, .pmu_counters = 10, .pmu_family = PMU_950, .l2 = WIDE_L2},
    {16, "UNKNOWN", LOG_STARS_WIDE, 1000, .has_two_sides = true, .times_pmu_records = true,
     .shows_unused_device = true, .pmu_counters = 10, .pmu_family = PMU_950, .l2 = WIDE_L2},
};
/* clang-format on */

const struct chip *chip_for_platform(const char *platform, struct error *error)
{
    uint64_t number;
    bool is_number = parse_unsigned(platform, strlen(platform), &number);
    char known[8 * COUNT_OF(CHIPS)] = "";
    for (size_t i = 0; i < COUNT_OF(CHIPS); i++) {
        if (is_number && CHIPS[i].platform == number)
            return &CHIPS[i];
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s%u", i ? ", " : "", CHIPS[i].platform);
    }
    error_set(error, "unknown chip: platform_version is \"%s\", and this release reads %s", platform, known);
    return NULL;
}

const struct chip *chip_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(CHIPS); i++)
        if (text_equal(CHIPS[i].name, name))
            return &CHIPS[i];
    return NULL;
}
