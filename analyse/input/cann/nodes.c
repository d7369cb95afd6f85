/* The records that describe a launched kernel, apart from its tensors. */
#include "analyse/input/cann/host_names.h"
#include "analyse/model/sort.h"

#define MOST_CONTEXT_IDS 55

void decode_nodes(const struct capture *capture, struct profile *profile)
{
    struct names names = names_for(profile);
    struct reader reader = reader_open(capture, "compact.node_basic_info", &COMPACT_FRAMING);
    table_reserve(&profile->node_info->any, reader_estimate(&reader, 0));
    while (reader_next(&reader)) {
        struct record record = reader.record;
        uint32_t blocks = record_u16(record, 44);
        node_info_add(profile->node_info, (struct node_info_row){.time = host_time(&reader),
                                                                 .thread = host_thread(&reader),
                                                                 .name = name_of_hash(&names, record_u64(record, 24)),
                                                                 .type = name_of_hash(&names, record_u64(record, 36)),
                                                                 .core = record_u32(record, 32),
                                                                 .blocks = blocks,
                                                                 .mix_blocks = blocks * record_u16(record, 46),
                                                                 .hf32 = record_u32(record, 48) != 0,
                                                                 .is_static = reader.stream->is_unaging});
    }
    reader_close(&reader);
    table_sort(&profile->node_info->any, profile->node_info->time);

    reader = reader_open(capture, "compact.node_attr_info", &COMPACT_FRAMING);
    while (reader_next(&reader))
        node_attribute_add(profile->node_attribute,
                           (struct node_attribute_row){host_time(&reader), host_thread(&reader),
                                                       name_of_hash(&names, record_u64(reader.record, 36))});
    reader_close(&reader);
    table_sort(&profile->node_attribute->any, profile->node_attribute->time);
    names_report_lost(&names, capture);
    names_free(&names);
}

/* Each context of a range becomes a row, so wide ranges may together not claim far more than the task log holds. */
static bool can_afford(uint64_t *allowance, uint32_t first, uint32_t last)
{
    uint64_t cost = last > first + WIDEST_FREE_RANGE ? last - first : 0;
    if (cost > *allowance)
        return false;
    *allowance -= cost;
    return true;
}

static void read_contexts(struct profile *profile, struct names *names, struct reader *reader, uint64_t *allowance)
{
    struct record record = reader->record;
    uint32_t count = record_u32(record, 32), first = record_u32(record, 36), last = record_u32(record, 40);
    if (host_level(reader) == LEVEL_HCCL && count == 2 && last <= 0xFFFF) {
        if (first > last || can_afford(allowance, first, last))
            hccl_contexts_add(profile->hccl_contexts,
                              (struct hccl_contexts_row){host_time(reader), host_thread(reader), first, last});
        else
            reader_reject(reader);
    } else if (host_level(reader) == LEVEL_NODE && count <= MOST_CONTEXT_IDS) {
        string_id name = name_of_hash(names, record_u64(record, 24));
        for (size_t i = 0; i < count; i++)
            node_context_add(profile->node_context,
                             (struct node_context_row){host_time(reader), host_thread(reader), name,
                                                       record_u32(record, 36 + 4 * i), i == 0});
    } else if (count > MOST_CONTEXT_IDS) {
        reader_reject(reader);
    } else {
        reader_skip(reader);
    }
}

void decode_contexts(const struct capture *capture, struct profile *profile)
{
    struct names names = names_for(profile);
    struct reader reader = reader_open(capture, "additional.context_id_info", &ADDITIONAL_FRAMING);
    uint64_t allowance = SPARE_CONTEXTS + capture_bytes_of(capture, "stars_soc.data") / 16;
    while (reader_next(&reader))
        read_contexts(profile, &names, &reader, &allowance);
    reader_close(&reader);
    names_free(&names);
    table_sort(&profile->node_context->any, profile->node_context->time);
    table_sort(&profile->hccl_contexts->any, profile->hccl_contexts->time);
}
