/* What the graph compiler reports while a model is loaded: graph_id_map, fusion_op_info and static_op_mem. */
#include "analyse/input/cann/host_names.h"
#include "analyse/model/sort.h"

#define MOST_ORIGINALS 8
/* The compiler writes one less than this for a block that lives as long as the graph. */
#define END_OF_GRAPH UINT32_MAX

/* By model id. The caller frees it. */
static struct key_map read_model_names(const struct capture *capture, struct names *names)
{
    struct key_map models = {.memory = capture->memory};
    struct reader reader = reader_open(capture, "additional.graph_id_map", &ADDITIONAL_FRAMING);
    while (reader_next(&reader))
        *key_map_at(&models, record_u32(reader.record, 36)) = name_of_hash(names, record_u64(reader.record, 24));
    reader_close(&reader);
    return models;
}

static bool add_fusion(struct profile *profile, const struct reader *reader, struct names *names)
{
    struct record record = reader->record;
    struct fusion_row row = {.time = host_time(reader),
                             .thread = host_thread(reader),
                             .input = record_i64(record, 36),
                             .output = record_i64(record, 44),
                             .weight = record_i64(record, 52),
                             .workspace = record_i64(record, 60),
                             .total = record_i64(record, 68)};
    uint32_t count = record_u32(record, 32);
    if ((row.input | row.output | row.weight | row.workspace | row.total) < 0)
        return false;
    struct buffer originals = {.memory = profile->memory};
    for (size_t i = 0; i < MIN(count, MOST_ORIGINALS); i++) {
        buffer_add_text(&originals, i ? ";" : "");
        buffer_add_text(&originals, text_of(profile, name_of_hash(names, record_u64(record, 76 + 8 * i))));
    }
    row.name = name_of_hash(names, record_u64(record, 24));
    row.originals = intern(profile, buffer_text(&originals));
    buffer_free(&originals);
    fusion_add(profile->fusion, row);
    return true;
}

/* A fusion belongs to the innermost model call around it on its thread. One outside all of them is left out. */
static void find_models(struct profile *profile, const struct key_map *model_names)
{
    const struct call_table *calls = profile->call;
    struct fusion_table *fusions = profile->fusion;
    struct key_map innermost = {.memory = profile->memory};
    row_id *outer = ALLOCATE(profile->memory, row_id, calls->count), next = 0;
    row_id *kept = ALLOCATE(profile->memory, row_id, fusions->count), count = 0;
    table_sort(&fusions->any, fusions->time);
    for (row_id row = 0; row < fusions->count; row++) {
        for (; next < calls->count && calls->start[next] <= fusions->time[row]; next++) {
            if (profile->api->level[calls->api[next]] != LEVEL_MODEL)
                continue;
            outer[next] = key_map_get(&innermost, calls->thread[next]);
            *key_map_at(&innermost, calls->thread[next]) = next;
        }
        row_id *call = key_map_at(&innermost, fusions->thread[row]);
        while (*call != NO_ROW && calls->end[*call] < fusions->time[row])
            *call = outer[*call];
        if (*call == NO_ROW)
            continue;
        fusions->model[row] = (uint32_t)profile->api->item_id[calls->api[*call]];
        string_id name = key_map_get(model_names, fusions->model[row]);
        fusions->model_name[row] = name == KEY_ABSENT ? NO_STRING : name;
        kept[count++] = row;
    }
    table_select(&fusions->any, kept, count);
    key_map_free(&innermost);
    memory_free(profile->memory, outer);
    memory_free(profile->memory, kept);
}

void decode_fusions(const struct capture *capture, struct profile *profile)
{
    struct names names = names_for(profile);
    struct key_map model_names = read_model_names(capture, &names);
    struct reader reader = reader_open(capture, "additional.fusion_op_info", &ADDITIONAL_FRAMING);
    while (reader_next(&reader))
        if (!add_fusion(profile, &reader, &names))
            reader_reject(&reader);
    reader_close(&reader);
    find_models(profile, &model_names);
    key_map_free(&model_names);
    names_report_lost(&names, capture);
    names_free(&names);
}

void decode_planned_blocks(const struct capture *capture, struct profile *profile)
{
    struct names names = names_for(profile);
    struct reader reader = reader_open(capture, "additional.static_op_mem", &ADDITIONAL_FRAMING);
    while (reader_next(&reader)) {
        struct record record = reader.record;
        uint64_t name = record_u64(record, 32), model = record_u64(record, 64);
        int64_t last = record_i64(record, 48);
        planned_block_add(profile->planned_block,
                          (struct planned_block_row){name ? name_of_hash(&names, name) : intern(profile, "TOTAL"),
                                                     model ? name_of_hash(&names, model) : name_of_number(&names, 0),
                                                     record_u32(record, 72), record_i64(record, 40),
                                                     last == END_OF_GRAPH - 1 ? END_OF_GRAPH : last,
                                                     record_i64(record, 24)});
    }
    reader_close(&reader);
    names_report_lost(&names, capture);
    names_free(&names);
}
