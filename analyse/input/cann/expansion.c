/* What is recorded of collectives that the AI CPU expands: mc2_comm_info, and most types of aicpu.data. */
#include "analyse/input/cann/expansion.h"

#include "analyse/input/cann/device.h"
#include "analyse/input/cann/samplers/samplers.h"
#include "analyse/model/sort.h"

enum {
    TYPE_COMMUNICATION_TURN = 4,
    TYPE_COMPUTE_TURN = 5,
    TYPE_OP = 10,
    TYPE_FLIP = 11,
    TYPE_BOUND = 12,
    TYPE_TWO_TASKS = 13
};
enum { PAYLOAD = 24, TASK_ENTRY_BYTES = 116, MOST_GROUP_STREAMS = 8, SQE_AI_CPU = 1 };

static struct task_ids adjacent_ids(const struct profile *profile, struct record record, size_t offset)
{
    return split_ids(id_scheme_of(profile), record_u32(record, offset), SQE_AI_CPU);
}

/* Where the task has a field of 32 bits, even chips with wide task ids name the stream. */
static struct task_ids separate_ids(const struct profile *profile, uint32_t stream, uint32_t task)
{
    if (id_scheme_of(profile) == IDS_WIDE)
        return (struct task_ids){stream, task};
    return split_ids(id_scheme_of(profile), task << 16 | stream, SQE_AI_CPU);
}

/* The payload is one stamp more than there are phases, the bytes, the device, the ids, and the turn's number. */
static void add_turn(struct profile *profile, const struct reader *reader, const char *const *phases, size_t count)
{
    size_t ids_offset = PAYLOAD + 8 * (count + 1) + 12;
    struct task_ids ids = adjacent_ids(profile, reader->record, ids_offset);
    unsigned number = record_u8(reader->record, ids_offset + 6);
    for (size_t i = 0; i < count; i++) {
        int64_t start = reader_device_time(reader, PAYLOAD + 8 * i);
        int64_t end = reader_device_time(reader, PAYLOAD + 8 * (i + 1));
        if (start >= reader->stream->folder->start)
            turn_phase_add(profile->turn_phase,
                           (struct turn_phase_row){start, MAX(start, end), reader_device(reader), ids.stream, ids.task,
                                                   strings_printf(profile->strings, "%s %u", phases[i], number)});
    }
}

static void add_op(struct profile *profile, struct names *names, const struct reader *reader)
{
    struct record record = reader->record;
    struct task_ids ids = separate_ids(profile, record_u16(record, 54), record_u32(record, 56));
    issued_op_add(profile->issued_op,
                  (struct issued_op_row){.time = reader_device_time(reader, 16),
                                         .device = reader_device(reader),
                                         .stream = ids.stream,
                                         .task = ids.task,
                                         .relay = record_u8(record, 24) & 1,
                                         .retry = record_u8(record, 24) >> 1 & 1,
                                         .data_type = hccl_code(HCCL_DATA_TYPES, record_u8(record, 25)),
                                         .algorithm = name_of_hash(names, record_u64(record, 26)),
                                         .elements = record_i64(record, 34),
                                         .group_hash = name_of_number(names, record_u64(record, 42)),
                                         .group = name_of_hash(names, record_u64(record, 42)),
                                         .rank_count = record_u32(record, 50)});
}

static void add_bound(struct profile *profile, struct reader *reader)
{
    struct task_ids kernel = adjacent_ids(profile, reader->record, 24), ids = adjacent_ids(profile, reader->record, 28);
    uint16_t kind = record_u16(reader->record, 32);
    if (kind > 1)
        reader_skip(reader);
    else
        main_stream_bound_add(profile->main_stream_bound,
                              (struct main_stream_bound_row){reader_device_time(reader, 16), reader_device(reader),
                                                             ids.stream, ids.task, kernel.stream, kernel.task, kind});
}

/* An entry without a group is unused. */
static void add_task(struct profile *profile, struct names *names, const struct reader *reader, size_t offset)
{
    struct record entry = record_part(reader->record, offset, TASK_ENTRY_BYTES);
    if (!record_u64(entry, 16))
        return;
    struct task_ids ids = separate_ids(profile, record_u16(entry, 96), record_u32(entry, 88));
    issued_task_add(profile->issued_task,
                    (struct issued_task_row){.time = reader_device_time(reader, offset + 48),
                                             .device = reader_device(reader),
                                             .stream = ids.stream,
                                             .task = ids.task,
                                             .name = name_of_hash(names, record_u64(entry, 0)),
                                             .local_rank = record_u32(entry, 24),
                                             .remote_rank = record_u32(entry, 28),
                                             .notify = record_i64(entry, 40),
                                             .estimated_us = record_f64(entry, 56),
                                             .bytes = record_i64(entry, 80),
                                             .data_type = hccl_code(HCCL_DATA_TYPES, record_u8(entry, 101)),
                                             .link = hccl_code(HCCL_LINKS, record_u8(entry, 102)),
                                             .transport = hccl_code(HCCL_TRANSPORTS, record_u8(entry, 103)),
                                             .rdma = hccl_code(HCCL_RDMA_TYPES, record_u8(entry, 104))});
}

void read_expansion_record(struct profile *profile, struct names *names, struct reader *reader)
{
    static const char *const SERVING[] = {"StartServer", "TaskWaitRequest", "TaskOrchestration",
                                          "TaskLaunch",  "TaskExecute",     "Finalize"};
    static const char *const COMPUTING[] = {"WaitCompute", "Compute"};
    switch (record_u32(reader->record, 4)) {
    case TYPE_COMMUNICATION_TURN:
        add_turn(profile, reader, SERVING, COUNT_OF(SERVING));
        break;
    case TYPE_COMPUTE_TURN:
        add_turn(profile, reader, COMPUTING, COUNT_OF(COMPUTING));
        break;
    case TYPE_OP:
        add_op(profile, names, reader);
        break;
    case TYPE_BOUND:
        add_bound(profile, reader);
        break;
    case TYPE_TWO_TASKS:
        add_task(profile, names, reader, PAYLOAD);
        add_task(profile, names, reader, PAYLOAD + TASK_ENTRY_BYTES);
        break;
    case TYPE_FLIP: /* time tells the rounds of task ids apart */
        reader_skip(reader);
        break;
    default:
        skip_unread_record(reader);
    }
}

void order_expansion_records(struct profile *profile)
{
    table_sort(&profile->issued_task->any, profile->issued_task->time);
    table_sort(&profile->issued_op->any, profile->issued_op->time);
    table_sort(&profile->main_stream_bound->any, profile->main_stream_bound->time);
}

void decode_group_streams(const struct capture *capture, struct profile *profile)
{
    struct names names = names_for(profile);
    struct reader reader = reader_open(capture, "additional.mc2_comm_info", &ADDITIONAL_FRAMING);
    while (reader_next(&reader)) {
        struct record record = reader.record;
        uint32_t count = record_u32(record, 48);
        if (count > MOST_GROUP_STREAMS) {
            reader_reject(&reader);
            continue;
        }
        struct group_stream_row row = {record_u32(record, 44), true, name_of_number(&names, record_u64(record, 24)),
                                       name_of_hash(&names, record_u64(record, 24))};
        group_stream_add(profile->group_stream, row);
        for (size_t i = 0; i < count; i++)
            group_stream_add(profile->group_stream, (struct group_stream_row){record_u32(record, 52 + 4 * i), false,
                                                                              row.group_hash, row.group});
    }
    reader_close(&reader);
    names_free(&names);
}
