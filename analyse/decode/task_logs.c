/* stars_soc and hwts: the start and end of every task on a device. */
#include "analyse/decode/device.h"
#include "analyse/decode/host.h"

enum stars_function { TASK_START = 0, TASK_END = 1, SUBTASK_START = 34, SUBTASK_END = 35 };

struct type_names {
    string_id of[256]; /* NO_STRING where the vendor has no name */
};

static void name_types(const struct profile *profile, const struct enumerator *list, struct type_names *names)
{
    *names = (struct type_names){0};
    for (; list->name; list++)
        names->of[list->value] = intern(profile, list->name);
}

void decode_id_scheme(const struct capture *capture, struct profile *profile)
{
    const struct chip *chip = profile->facts->chip;
    bool is_expanded = false;
    struct reader reader = reader_open(capture, "compact.expand_stream_spec", &COMPACT_FRAMING);
    while (reader_next(&reader))
        is_expanded = record_u8(reader.record, 24) == 1;
    reader_close(&reader);
    enum id_scheme scheme = is_expanded ? IDS_EXPANDED : IDS_CLASSIC;
    if (chip && chip->log != LOG_STARS)
        scheme = chip->log == LOG_HWTS ? IDS_HWTS : IDS_WIDE;
    id_scheme_add(profile->id_scheme, (struct id_scheme_row){scheme});
}

static void read_stars(const struct capture *capture, struct profile *profile)
{
    enum id_scheme scheme = id_scheme_of(profile);
    struct type_names task_types, subtask_types;
    name_types(profile, scheme == IDS_WIDE ? WIDE_TASK_TYPES : STARS_TASK_TYPES, &task_types);
    name_types(profile, SUBTASK_TYPES, &subtask_types);
    struct framing framing = {.size = scheme == IDS_WIDE ? 32 : 64, .magic = STARS_MAGIC, .magic_offset = 2};
    struct reader reader = reader_open(capture, "stars_soc.data", &framing);
    table_reserve(&profile->task_event->any, reader_estimate(&reader, 0));
    while (reader_next(&reader)) {
        struct record record = reader.record;
        unsigned function = record_u16(record, 0) & 0x3F, sqe_type = record_u16(record, 0) >> 10;
        bool is_subtask = scheme != IDS_WIDE && (function == SUBTASK_START || function == SUBTASK_END);
        if (!is_subtask && function != TASK_START && function != TASK_END) {
            reader_skip(&reader);
            continue;
        }
        struct task_ids ids = split_ids(scheme, record_u32(record, 4), sqe_type);
        uint32_t context = is_subtask ? record_u16(record, 18) : NO_ID;
        task_event_add(
            profile->task_event,
            (struct task_event_row){reader_device_time(&reader, 8),
                                    task_key(profile->facts, reader_device(&reader), ids.stream, ids.task, context),
                                    is_subtask ? subtask_types.of[record_u8(record, 16)] : task_types.of[sqe_type],
                                    function & 1});
    }
    reader_close(&reader);
}

static void read_hwts(const struct capture *capture, struct profile *profile, const char *kind)
{
    struct type_names types;
    name_types(profile, HWTS_TASK_TYPES, &types);
    string_id other = intern(profile, "Other");
    struct reader reader = reader_open(capture, kind, &(struct framing){.size = 64});
    while (reader_next(&reader)) {
        struct record record = reader.record;
        unsigned function = record_u8(record, 0) & 7;
        if (function > TASK_END) {
            reader_skip(&reader);
            continue;
        }
        string_id type = types.of[record_u8(record, 1)];
        int64_t key = task_key(profile->facts, reader_device(&reader), record_u32(record, 16) & 0x7FF,
                               record_u16(record, 6), NO_ID);
        task_event_add(profile->task_event, (struct task_event_row){reader_device_time(&reader, 8), key,
                                                                    type == NO_STRING ? other : type, function});
    }
    reader_close(&reader);
}

void decode_task_logs(const struct capture *capture, struct profile *profile)
{
    if (id_scheme_of(profile) == IDS_HWTS) {
        read_hwts(capture, profile, "hwts.data");
        read_hwts(capture, profile, "hwts.aiv_data");
    } else {
        read_stars(capture, profile);
    }
    read_ts_track(capture, profile);
}
