/* task_track and what goes with it: the tasks that the host handed to streams. */
#include "analyse/base/json.h"
#include "analyse/input/cann/host_names.h"
#include "analyse/model/sort.h"

#define TYPE_MAINTENANCE 6
#define TYPE_FLIP 98
#define LENGTH_WITH_KERNEL 24
#define LENGTH_WITH_BLOCKS 40

struct issues {
    struct profile *profile;
    struct names names;
    struct key_map kinds;
};

static uint8_t kind_of(struct issues *issues, string_id type)
{
    uint32_t *kind = key_map_at(&issues->kinds, type);
    if (*kind == KEY_ABSENT) {
        const char *name = text_of(issues->profile, type);
        *kind = starts_with(name, "KERNEL") ? TASK_OTHER_KERNEL : TASK_OTHER;
        for (const struct enumerator *known = TASK_KINDS; known->name; known++)
            if (text_equal(known->name, name))
                *kind = known->value;
    }
    return (uint8_t)*kind;
}

static string_id three_sizes(const struct profile *profile, struct record record, size_t offset)
{
    return strings_printf(profile->strings, "%u,%u,%u", record_u16(record, offset), record_u16(record, offset + 2),
                          record_u16(record, offset + 4));
}

static void read_task_issue(struct issues *issues, struct reader *reader)
{
    struct profile *profile = issues->profile;
    struct record record = reader->record;
    uint32_t type = record_u32(record, 32), length = record_u32(record, 12);
    bool on_dpu = record_u16(record, 24) >> 12 == 1;
    struct task_issue_row issue = {.time = host_time(reader),
                                   .thread = host_thread(reader),
                                   .device = record_u16(record, 24) & 0xFFF,
                                   .stream = record_u16(record, 26),
                                   .task = has_wide_task_ids(profile->facts) ? record_u32(record, 28)
                                                                             : record_u16(record, 28),
                                   .blocks = NO_ID};
    if (on_dpu || type == TYPE_MAINTENANCE) {
        reader_skip(reader);
        return;
    }
    if (type == TYPE_FLIP) {
        bool destroyed = record_u16(record, 30) == 0xFFFF;
        host_flip_add(profile->host_flip,
                      (struct host_flip_row){issue.time, issue.device, issue.stream, destroyed ? NO_ID : issue.task});
        return;
    }
    issue.type = name_of_type(&issues->names, LEVEL_RUNTIME, type);
    issue.kind = kind_of(issues, issue.type);
    if (length >= LENGTH_WITH_KERNEL && record_u64(record, 40))
        issue.kernel = name_of_hash(&issues->names, record_u64(record, 40));
    if (length == LENGTH_WITH_BLOCKS && issue.kind == TASK_SIMT) {
        issue.grid_size = three_sizes(profile, record, 48);
        issue.block_size = three_sizes(profile, record, 54);
    } else if (length == LENGTH_WITH_BLOCKS) {
        issue.blocks = record_u16(record, 48);
        issue.mix_blocks = issue.blocks * (record_u8(record, 52) & 7);
    }
    task_issue_add(profile->task_issue, issue);
}

static bool has_task_log(const struct capture *capture, const struct cann_folder *folder)
{
    for (const struct raw_stream *stream = capture->streams; stream < capture->streams + capture->stream_count;
         stream++)
        if (stream->folder == folder && (stream->slices[0].size || stream->slice_count > 1) &&
            (text_equal(stream->kind, "stars_soc.data") || text_equal(stream->kind, "hwts.data")))
            return true;
    return false;
}

/* On any device if `folder` is NULL. */
static bool has_launched_kernels(const struct profile *profile, const struct cann_folder *folder)
{
    const struct task_issue_table *issues = profile->task_issue;
    for (row_id row = 0; row < issues->count; row++)
        if (issues->kind[row] <= TASK_SIMT && issues->time[row] >= profile->facts->start &&
            (!folder || issues->device[row] == folder->device))
            return true;
    return false;
}

/* A process may use devices that it does not profile, so only those with a folder are expected to have a log. */
static void check_task_logs(const struct capture *capture, const struct profile *profile)
{
    if (has_trait(profile, TRAIT_LEVEL_NONE) ||
        text_equal(json_text_at(capture->host.sample, "stars_acsq_task"), "off"))
        return;
    if (!capture->facts.device_count && has_launched_kernels(profile, NULL))
        problems_raise(profile->problem_log, PROBLEM_missing_device_data, 1, capture->prof_path);
    for (const struct cann_folder *folder = capture->devices; folder < capture->devices + capture->facts.device_count;
         folder++)
        if (folder->has_data && !has_task_log(capture, folder) && has_launched_kernels(profile, folder))
            problems_raise(profile->problem_log, PROBLEM_missing_device_data, 1, folder->path);
}

void decode_task_issues(const struct capture *capture, struct profile *profile)
{
    struct issues issues = {profile, names_for(profile), {.memory = profile->memory}};
    struct reader reader = reader_open(capture, "compact.task_track", &COMPACT_FRAMING);
    table_reserve(&profile->task_issue->any, reader_estimate(&reader, 0));
    while (reader_next(&reader))
        read_task_issue(&issues, &reader);
    reader_close(&reader);
    check_task_logs(capture, profile);
    names_report_lost(&issues.names, capture);
    names_free(&issues.names);
    key_map_free(&issues.kinds);
    table_sort(&profile->task_issue->any, profile->task_issue->time);
    table_sort(&profile->host_flip->any, profile->host_flip->time);
}

void decode_copies(const struct capture *capture, struct profile *profile)
{
    struct reader reader = reader_open(capture, "compact.memcpy_info", &COMPACT_FRAMING);
    while (reader_next(&reader)) {
        uint32_t direction = record_u16(reader.record, 40);
        copy_info_add(
            profile->copy_info,
            (struct copy_info_row){host_time(&reader), host_thread(&reader), record_i64(reader.record, 24) & INT64_MAX,
                                   record_i64(reader.record, 32) & INT64_MAX,
                                   enumerator_name(COPY_DIRECTIONS, direction) ? direction : OTHER_COPY_DIRECTION});
    }
    reader_close(&reader);
    table_sort(&profile->copy_info->any, profile->copy_info->time);
}

void decode_streams(const struct capture *capture, struct profile *profile)
{
    struct reader reader = reader_open(capture, "compact.capture_stream_info", &COMPACT_FRAMING);
    while (reader_next(&reader))
        captured_stream_add(profile->captured_stream,
                            (struct captured_stream_row){.time = host_time(&reader),
                                                         .device = record_u16(reader.record, 32),
                                                         .stream = record_u16(reader.record, 26),
                                                         .model = record_u16(reader.record, 30),
                                                         .destroyed = record_u16(reader.record, 24) == 1});
    reader_close(&reader);
    table_sort(&profile->captured_stream->any, profile->captured_stream->time);

    reader = reader_open(capture, "additional.logic_stream_info", &ADDITIONAL_FRAMING);
    while (reader_next(&reader))
        for (size_t i = 0; i < MIN(record_u32(reader.record, 28), 56); i++)
            logic_stream_add(profile->logic_stream, (struct logic_stream_row){record_u32(reader.record, 32 + 4 * i),
                                                                              record_u32(reader.record, 24)});
    reader_close(&reader);
}
