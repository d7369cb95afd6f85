/* ffts_profile and aicore: the AI Core counters of each task. */
#include "analyse/input/cann/device.h"

enum function { FUNCTION_TASK = 40, FUNCTION_BLOCK = 41, FUNCTION_WIDE_TASK = 42 };
enum subtask { SUBTASK_CUBE = 0, SUBTASK_MIX_AIC = 6, SUBTASK_MIX_AIV = 7 };
#define FFTS_CUBE 0

static void add_record(struct profile *profile, struct pmu_record_row row, struct record counters)
{
    pmu_record_add(profile->pmu_record, row);
    struct pmu_counter_table *table = profile->pmu_counter;
    size_t first = table->count, count = profile->facts->chip->pmu_counters;
    if (first + count > table->any.capacity)
        table_reserve(&table->any, 2 * (first + count));
    table_set_count(&table->any, first + count);
    for (size_t i = 0; i < count; i++)
        table->value[first + i] = record_i64(counters, 8 * i);
}

static bool read_stars(struct profile *profile, const struct reader *reader)
{
    struct record record = reader->record;
    unsigned function = record_u16(record, 0) & 0x3F, subtask = record_u8(record, 16);
    unsigned ffts_type = record_u16(record, 20) >> 13;
    bool has_context = ffts_type == FFTS_PLUS, has_two_sides = profile->facts->chip->has_two_sides;
    bool is_mix = has_two_sides && has_context && (subtask == SUBTASK_MIX_AIC || subtask == SUBTASK_MIX_AIV);
    bool on_cube = has_context ? subtask == SUBTASK_CUBE || subtask == SUBTASK_MIX_AIC : ffts_type == FFTS_CUBE;
    struct task_ids ids = split_ids(id_scheme_of(profile), record_u32(record, 4), 0);
    struct pmu_record_row row = {reader_device_time(reader, 120),
                                 task_key(profile->facts, reader_device(reader), ids.stream, ids.task,
                                          has_context ? record_u16(record, 18) : NO_ID),
                                 record_i64(record, 32), on_cube || !has_two_sides ? SIDE_CUBE : SIDE_VECTOR,
                                 is_mix ? PMU_MIX_MAIN : PMU_TASK};
    if (function == FUNCTION_BLOCK && is_mix && (record_u8(record, 20) & 1) != row.side) {
        row.side = record_u8(record, 20) & 1;
        row.part = PMU_MIX_BLOCK;
    } else if (function != FUNCTION_TASK) {
        return false;
    }
    add_record(profile, row, record_part(record, 48, SIZE_MAX));
    return true;
}

static bool read_wide(struct profile *profile, const struct reader *reader)
{
    struct record record = reader->record;
    if ((record_u16(record, 0) & 0x3F) != FUNCTION_WIDE_TASK)
        return false;
    bool is_master = record_u8(record, 17) & 1, is_mix = record_u8(record, 17) & 2;
    add_record(profile,
               (struct pmu_record_row){reader_device_time(reader, 120),
                                       task_key(profile->facts, reader_device(reader), 0, record_u32(record, 4), NO_ID),
                                       record_i64(record, 8), record_u8(record, 20) & 1,
                                       !is_mix     ? PMU_TASK
                                       : is_master ? PMU_MIX_MAIN
                                                   : PMU_MIX_SECOND},
               record_part(record, 32, SIZE_MAX));
    return true;
}

static bool read_aicore(struct profile *profile, const struct reader *reader)
{
    struct record record = reader->record;
    int64_t key =
        task_key(profile->facts, reader_device(reader), record_u32(record, 96) & 0x7FF, record_u16(record, 6), NO_ID);
    add_record(profile, (struct pmu_record_row){NO_INTEGER, key, record_i64(record, 16), SIDE_CUBE, PMU_TASK},
               record_part(record, 32, SIZE_MAX));
    return true;
}

static void read_kind(const struct capture *capture, struct profile *profile, const char *kind, bool may_lack_magic,
                      bool (*read)(struct profile *, const struct reader *))
{
    /* Sampled counters have another layout, and belong to no task. */
    if (!profile->facts->device_count || !*profile->facts->devices[0].pmu[SIDE_CUBE].group) {
        problems_raise(profile->problem_log, PROBLEM_unread_kind, capture_bytes_of(capture, kind) > 0, kind);
        return;
    }
    struct reader reader = reader_open(
        capture, kind,
        &(struct framing){.size = 128, .magic = STARS_MAGIC, .magic_offset = 2, .may_lack_magic = may_lack_magic});
    size_t records = profile->pmu_record->count + reader_estimate(&reader, 0);
    table_reserve(&profile->pmu_record->any, records);
    table_reserve(&profile->pmu_counter->any, records * profile->facts->chip->pmu_counters);
    while (reader_next(&reader))
        if (!read(profile, &reader))
            reader_skip(&reader);
    reader_close(&reader);
}

void decode_pmu(const struct capture *capture, struct profile *profile)
{
    enum id_scheme scheme = id_scheme_of(profile);
    if (scheme == IDS_HWTS) {
        read_kind(capture, profile, "aicore.data", true, read_aicore);
        read_kind(capture, profile, "aiVectorCore.data", true, read_aicore);
    } else {
        read_kind(capture, profile, "ffts_profile.data", false, scheme == IDS_WIDE ? read_wide : read_stars);
    }
}
