/* hccl_info and hccl_op_info: what the host knows of collectives and their tasks. */
#include "analyse/input/cann/expansion.h"
#include "analyse/model/sort.h"

static struct hccl_info_row read_task(struct names *names, const struct reader *reader)
{
    struct record record = reader->record;
    return (struct hccl_info_row){.time = host_time(reader),
                                  .thread = host_thread(reader),
                                  .context = record_u32(record, 68),
                                  .name = name_of_hash(names, record_u64(record, 24)),
                                  .group_hash = name_of_number(names, record_u64(record, 40)),
                                  .group = name_of_hash(names, record_u64(record, 40)),
                                  .local_rank = record_u32(record, 48),
                                  .remote_rank = record_u32(record, 52),
                                  .rank_count = record_u32(record, 56),
                                  .plane = record_u32(record, 64),
                                  .notify = record_i64(record, 72),
                                  .estimated_us = record_f64(record, 88),
                                  .bytes = record_i64(record, 112),
                                  .data_type = hccl_code(HCCL_DATA_TYPES, record_u32(record, 124)),
                                  .link = hccl_code(HCCL_LINKS, record_u32(record, 128)),
                                  .transport = hccl_code(HCCL_TRANSPORTS, record_u32(record, 132)),
                                  .rdma = hccl_code(HCCL_RDMA_TYPES, record_u32(record, 136))};
}

static struct hccl_op_info_row read_op(struct names *names, const struct reader *reader)
{
    struct record record = reader->record;
    return (struct hccl_op_info_row){.time = host_time(reader),
                                     .thread = host_thread(reader),
                                     .relay = record_u8(record, 24) & 1,
                                     .retry = record_u8(record, 24) >> 1 & 1,
                                     .data_type = hccl_code(HCCL_DATA_TYPES, record_u8(record, 25)),
                                     .algorithm = name_of_hash(names, record_u64(record, 26)),
                                     .elements = record_i64(record, 34),
                                     .group_hash = name_of_number(names, record_u64(record, 42)),
                                     .group = name_of_hash(names, record_u64(record, 42))};
}

void decode_hccl(const struct capture *capture, struct profile *profile)
{
    struct names names = names_for(profile);
    struct reader reader = reader_open(capture, "additional.hccl_info", &ADDITIONAL_FRAMING);
    table_reserve(&profile->hccl_info->any, reader_estimate(&reader, 0));
    while (reader_next(&reader))
        hccl_info_add(profile->hccl_info, read_task(&names, &reader));
    reader_close(&reader);
    table_sort(&profile->hccl_info->any, profile->hccl_info->time);

    reader = reader_open(capture, "compact.hccl_op_info", &COMPACT_FRAMING);
    while (reader_next(&reader))
        hccl_op_info_add(profile->hccl_op_info, read_op(&names, &reader));
    reader_close(&reader);
    table_sort(&profile->hccl_op_info->any, profile->hccl_op_info->time);
    names_free(&names);
}
