/* stars_soc and hwts: the start and end of every task on a device. */
#include "analyse/input/cann/device.h"
#include "analyse/input/cann/host_names.h"

enum stars_function { TASK_START = 0, TASK_END = 1, SUBTASK_START = 34, SUBTASK_END = 35 };

#define STEPS_FOR_A_JUMP 8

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

/* Watches the reader, and the count of 4 bits in each record, for places where records are missing. */
struct gap_finder {
    const struct raw_stream *stream;
    uint64_t losses;
    row_id first_gap;
    unsigned count;
    int64_t time;
    uint64_t steps, jumps, skipped; /* of the count, within the session and where the file itself is whole */
};

static void add_gap(struct profile *profile)
{
    log_gap_add(profile->log_gap, (struct log_gap_row){profile->task_event->count});
}

/* A count that jumps all the time is not one sequence, and says nothing. */
static void report_jumps(struct profile *profile, const struct gap_finder *finder)
{
    if (finder->jumps > 1 + finder->steps / STEPS_FOR_A_JUMP)
        table_resize(&profile->log_gap->any, finder->first_gap);
    else if (finder->stream)
        problems_raise(profile->problem_log, PROBLEM_lost_task_record, finder->skipped, finder->stream->slices->path);
}

static inline void watch_losses(struct profile *profile, struct gap_finder *finder, const struct reader *reader)
{
    if (finder->stream != reader->stream) {
        report_jumps(profile, finder);
        *finder = (struct gap_finder){reader->stream, reader->losses, profile->log_gap->count, .time = NO_INTEGER};
    } else if (finder->losses != reader->losses) {
        add_gap(profile);
        finder->losses = reader->losses;
        finder->time = NO_INTEGER;
    }
}

static inline void watch_count(struct profile *profile, struct gap_finder *finder, unsigned count, int64_t time)
{
    unsigned skipped = (count - finder->count - 1) & 15;
    if (skipped && MIN(time, finder->time) >= finder->stream->folder->start) {
        add_gap(profile);
        finder->jumps++;
        finder->skipped += skipped;
    }
    finder->steps++;
    finder->count = count;
    finder->time = time;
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
    struct gap_finder gaps = {0};
    while (reader_next(&reader)) {
        struct record record = reader.record;
        int64_t time = reader_device_time(&reader, 8);
        watch_losses(profile, &gaps, &reader);
        /* Only for the 64-byte form is the count known, from real captures, to be one sequence. */
        if (scheme != IDS_WIDE)
            watch_count(profile, &gaps, record_u16(record, 0) >> 6 & 15, time);
        unsigned function = record_u16(record, 0) & 0x3F, sqe_type = record_u16(record, 0) >> 10;
        bool is_subtask = scheme != IDS_WIDE && (function == SUBTASK_START || function == SUBTASK_END);
        if (!is_subtask && function != TASK_START && function != TASK_END) {
            reader_skip(&reader);
            continue;
        }
        if (!reader_accepts_time(&reader, record_u64(record, 8), time))
            continue;
        struct task_ids ids = split_ids(scheme, record_u32(record, 4), sqe_type);
        uint32_t context = is_subtask ? record_u16(record, 18) : NO_ID;
        task_event_add(profile->task_event,
                       (struct task_event_row){
                           time, task_key(profile->facts, reader_device(&reader), ids.stream, ids.task, context),
                           is_subtask ? subtask_types.of[record_u8(record, 16)] : task_types.of[sqe_type],
                           function & 1});
    }
    report_jumps(profile, &gaps);
    reader_close(&reader);
}

static void read_hwts(const struct capture *capture, struct profile *profile, const char *kind)
{
    struct type_names types;
    name_types(profile, HWTS_TASK_TYPES, &types);
    string_id other = intern(profile, "Other");
    struct reader reader = reader_open(
        capture, kind, &(struct framing){.size = 64, .magic = STARS_MAGIC, .magic_offset = 2, .may_lack_magic = true});
    struct gap_finder gaps = {0};
    while (reader_next(&reader)) {
        struct record record = reader.record;
        int64_t time = reader_device_time(&reader, 8);
        watch_losses(profile, &gaps, &reader);
        unsigned function = record_u8(record, 0) & 7;
        if (function > TASK_END) {
            reader_skip(&reader);
            continue;
        }
        if (!reader_accepts_time(&reader, record_u64(record, 8), time))
            continue;
        string_id type = types.of[record_u8(record, 1)];
        int64_t key = task_key(profile->facts, reader_device(&reader), record_u32(record, 16) & 0x7FF,
                               record_u16(record, 6), NO_ID);
        task_event_add(profile->task_event,
                       (struct task_event_row){time, key, type == NO_STRING ? other : type, function});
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
    const struct scheduled_event_table *more = profile->scheduled_event;
    string_id type = intern(profile, "AI_CPU");
    for (row_id row = 0; row < more->count; row++)
        task_event_add(profile->task_event,
                       (struct task_event_row){more->time[row], more->key[row], type, more->is_end[row]});
}
