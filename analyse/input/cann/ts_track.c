/* ts_track: the task scheduler's own notes. */
#include "analyse/input/cann/device.h"
#include "analyse/input/cann/graphs/marks.h"
#include "analyse/model/sort.h"

#include <stdlib.h>

enum tag { TAG_MARK = 10, TAG_TASK_STATE = 12, TAG_FLIP = 14, TAG_BLOCK_COUNT = 15 };
enum mark { MARK_INSTANT = 11, MARK_RANGE = 12 };
enum task_state { STATE_START = 1, STATE_END = 2 };
#define AI_CPU_TASK 1
/* Each record states its size, which serves as a magic number. */
#define RECORD_BYTES 40

/* From CANN 9.1 on, ranges have a mark of their own. */
static bool tells_ranges_apart(const char *version)
{
    char *rest;
    unsigned long major = strtoul(version, &rest, 10), minor = *rest == '.' ? strtoul(rest + 1, NULL, 10) : 0;
    return major > 9 || (major == 9 && minor >= 1);
}

static bool read_mark(struct profile *profile, const struct reader *reader)
{
    struct record record = reader->record;
    enum id_scheme scheme = id_scheme_of(profile);
    unsigned mark = record_u16(record, scheme == IDS_WIDE ? 32 : 36);
    struct task_ids ids = scheme == IDS_WIDE ? (struct task_ids){record_u16(record, 34), record_u32(record, 36)}
                                             : split_ids(scheme, record_u32(record, 32), 0);
    if (is_graph_mark(mark)) {
        graph_mark_add(profile->graph_mark,
                       (struct graph_mark_row){reader_device_time(reader, 8), record_u32(record, 16),
                                               reader_device(reader), record_u32(record, 24), ids.stream, mark});
        return true;
    }
    if (mark != MARK_INSTANT && mark != MARK_RANGE)
        return false;
    marker_stamp_add(
        profile->marker_stamp,
        (struct marker_stamp_row){reader_device_time(reader, 8), reader_device(reader), ids.stream, ids.task,
                                  record_u32(record, 24), marker_connection(record_u64(record, 16)),
                                  mark == MARK_RANGE || !tells_ranges_apart(profile->facts->cann_version)});
    return true;
}

static bool read_task_state(struct profile *profile, const struct reader *reader, struct task_ids ids)
{
    unsigned state = record_u8(reader->record, 22);
    if (!profile->facts->chip->logs_aicpu_apart || record_u16(reader->record, 20) != AI_CPU_TASK ||
        (state != STATE_START && state != STATE_END))
        return false;
    int64_t key = task_key(profile->facts, reader_device(reader), ids.stream, ids.task, NO_ID);
    scheduled_event_add(profile->scheduled_event,
                        (struct scheduled_event_row){reader_device_time(reader, 8), key, state == STATE_END});
    return true;
}

static bool read_note(struct profile *profile, const struct reader *reader)
{
    struct record record = reader->record;
    enum id_scheme scheme = id_scheme_of(profile);
    struct task_ids ids = split_ids(scheme, record_u32(record, 16), 0);
    int64_t time = reader_device_time(reader, 8);
    switch (record_u8(record, 1)) {
    case TAG_MARK:
        return read_mark(profile, reader);
    case TAG_TASK_STATE:
        return read_task_state(profile, reader, ids);
    case TAG_FLIP:
        device_flip_add(profile->device_flip,
                        (struct device_flip_row){time, reader_device(reader),
                                                 record_u16(record, 16) & (scheme == IDS_EXPANDED ? 0x7FFF : 0x7FF),
                                                 record_u16(record, 18) == 0xFFFF ? NO_ID : record_u16(record, 22)});
        return true;
    case TAG_BLOCK_COUNT:
        block_count_add(profile->block_count,
                        (struct block_count_row){time, reader_device(reader), ids.stream, ids.task,
                                                 record_u16(record, 20),
                                                 (uint32_t)record_u16(record, 20) * record_u16(record, 22)});
        return true;
    default:
        return false;
    }
}

/* Not every tag has a stamp here, so one that cannot be right is no sign of damage. */
static bool is_timely(const struct reader *reader)
{
    return record_u64(reader->record, 8) && reader_device_time(reader, 8) <= reader->capture->latest_time;
}

void decode_ts_track(const struct capture *capture, struct profile *profile)
{
    struct reader reader = reader_open(
        capture, "ts_track.data",
        &(struct framing){.size = RECORD_BYTES, .magic = RECORD_BYTES, .magic_offset = 2, .may_lack_magic = true});
    while (reader_next(&reader))
        if (!is_timely(&reader) || !read_note(profile, &reader))
            reader_skip(&reader);
    reader_close(&reader);
    table_sort(&profile->device_flip->any, profile->device_flip->time);
    table_sort(&profile->block_count->any, profile->block_count->time);
}
