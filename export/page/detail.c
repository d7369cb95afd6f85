#include "export/page/detail.h"

#include "analyse/base/files.h"
#include "analyse/model/accounts.h"
#include "export/flame/flame_tree.h"
#include "export/flame/rank_graphs.h"
#include "export/page/pack.h"

#include <unistd.h>
#include <zlib.h>

#define MAGIC "NPUPDET\n"
#define FORMAT 1

enum { DEEPEST_FRAME = 400, MOST_FRAMES = 6000, MOST_LEAKS = 100 };

struct head {
    char magic[sizeof MAGIC - 1];
    uint32_t format;
    struct {
        uint32_t length, checksum;
    } parts[DETAIL_PART_COUNT];
};

/* A table of accounts. Its pass has bounded its rows. */
struct shown_table {
    enum detail_part part;
    enum table_id table;
    const char *columns;
};

static const struct shown_table SHOWN_TABLES[] = {
    {DETAIL_OF_TABLES, TABLE_curve_point, "name unit value"},
    {DETAIL_OF_TABLES, TABLE_roof, "tflops gb_per_s like tflops_from bandwidth_from"},
    {DETAIL_OF_TABLES, TABLE_utilisation, "flops hardware_share model_share formula_share"},
    {DETAIL_OF_TABLES, TABLE_kernel_use,
     "grouping name shapes calls total_ms ms forward_ms backward_ms recomputation_ms optimizer_ms flops bytes tflops "
     "peak_tflops gb_per_s mac vec scalar mte1 mte2 mte3 fixpipe pipe bound is_estimate"},
    {DETAIL_OF_TABLES, TABLE_page_collective, "group type calls total_ms shortest_ms longest_ms"},
    {DETAIL_OF_TABLES, TABLE_advice, "outcome occurrences ms note rule"},
    {DETAIL_OF_TABLES, TABLE_advice_place, "what op source ms rule"},
    {DETAIL_OF_PICTURES, TABLE_page_step, "choice number offset length slices thinned finest"},
    {DETAIL_OF_PICTURES, TABLE_page_slice, "kind lane +start duration name detail shapes op source +owner merged busy"},
};

static void pack_accounts(struct pack *pack, const struct profile *profile, enum detail_part part)
{
    row_id count = profile->account->count;
    struct profile *views = ALLOCATE(profile->memory, struct profile, count);
    struct row_group *groups = ALLOCATE(profile->memory, struct row_group, count);
    for (row_id account = 0; account < count; account++)
        views[account] = account_view(profile, account);
    for (const struct shown_table *shown = SHOWN_TABLES; shown < SHOWN_TABLES + COUNT_OF(SHOWN_TABLES); shown++) {
        for (row_id account = 0; account < count; account++)
            groups[account] = first_rows(views[account].tables[shown->table], SIZE_MAX);
        if (shown->part == part)
            pack_groups(pack, shown->table, shown->columns, groups, count);
    }
    for (row_id account = 0; account < count; account++)
        account_view_free(&views[account], profile);
    memory_free(profile->memory, groups);
    memory_free(profile->memory, views);
}

static bool is_kept(const struct flame_tree *tree, size_t frame, uint32_t resolution)
{
    return (uint128_t)tree->frames[frame].weight * resolution >= tree->frames[0].weight;
}

/* Returns the graph's row without its texts. */
static struct page_graph_row add_frames(const struct profile *profile, const struct flamegraph *graph,
                                        struct page_frame_table *rows)
{
    struct flame_tree tree = flame_tree_build(profile->memory, graph, FLAME_RESOLUTION, DEEPEST_FRAME);
    uint32_t resolution = FLAME_RESOLUTION;
    size_t count = tree.count;
    while (count > MOST_FRAMES) {
        resolution /= 2;
        count = 0;
        for (size_t i = 0; i < tree.count; i++)
            count += is_kept(&tree, i, resolution);
    }
    for (size_t i = 0; i < tree.count; i++) {
        const struct flame_frame *frame = &tree.frames[i];
        if (is_kept(&tree, i, resolution))
            page_frame_add(rows,
                           (struct page_frame_row){frame->depth, (int64_t)MIN(frame->start, INT64_MAX),
                                                   (int64_t)MIN(frame->weight, INT64_MAX),
                                                   strings_add(profile->strings, frame->name, frame->name_length)});
    }
    flame_tree_free(&tree);
    return (struct page_graph_row){.decimals = graph->decimals, resolution, (uint32_t)(tree.count - count)};
}

static void pack_flame_graphs(struct pack *pack, const struct profile *profile)
{
    static const char *const NAMES[GRAPH_COUNT] = {"host", "npu", "perf"};
    struct page_graph_table *graphs = (void *)table_create(profile->memory, &TABLE_SCHEMAS[TABLE_page_graph]);
    struct page_frame_table *frames = (void *)table_create(profile->memory, &TABLE_SCHEMAS[TABLE_page_frame]);
    struct row_group groups[GRAPH_COUNT];
    for (unsigned which = 0; which < GRAPH_COUNT; which++) {
        struct flamegraph graph = rank_graph_of(profile, which);
        if (graph.stack_count) {
            row_id first = frames->count;
            struct page_graph_row row = add_frames(profile, &graph, frames);
            row.name = intern(profile, NAMES[which]);
            row.title = intern(profile, graph.title);
            row.unit = intern(profile, graph.unit);
            groups[graphs->count] =
                (struct row_group){&frames->any, first, frames->count - first, frames->count - first};
            page_graph_add(graphs, row);
        }
        rank_graph_free(profile, &graph);
    }
    pack_table(pack, &graphs->any, NULL);
    pack_groups(pack, TABLE_page_frame, "+depth +start weight name", groups, graphs->count);
    table_destroy(&frames->any);
    table_destroy(&graphs->any);
}

static void pack_server(struct pack *pack, const struct profile *profile)
{
    pack_table(pack, &profile->latency_bin->any, NULL);
    pack_table(
        pack, &profile->page_request->any,
        "id +seen +arrived +queued +admitted +first_token +last_seen prompt_tokens output_tokens queue ttft tpot "
        "total preemptions has_batches");
    pack_table(pack, &profile->page_batch->any, "+start duration +number pid requests tokens cache_usage class");
    pack_table(pack, &profile->page_request_run->any, "+request +batch batches phase waited");
}

static void pack_memory(struct pack *pack, const struct profile *profile)
{
    struct row_group leaks = first_rows(&profile->memory_leak->any, MOST_LEAKS);
    pack_groups(pack, TABLE_memory_leak, NULL, &leaks, 1);
    pack_table(pack, &profile->memory_peak->any,
               "device allocated most_reserved workspace cann process step operator line");
    pack_table(pack, &profile->peak_share->any, NULL);
    pack_table(pack, &profile->memory_slice->any,
               "device +time +allocated +reserved +cann +process +older +parameters +optimizer_state +gradients "
               "+activations +temporaries +other");
}

bool write_detail(const struct profile *profile, struct sink *sink, struct error *error)
{
    struct buffer bytes = {.memory = profile->memory};
    struct head head = {.format = FORMAT};
    memcpy(head.magic, MAGIC, sizeof head.magic);
    buffer_add(&bytes, &head, sizeof head);
    for (unsigned part = 0; part < DETAIL_PART_COUNT; part++) {
        struct pack pack = pack_begin(profile->memory, profile->strings);
        size_t start = bytes.length;
        pack_accounts(&pack, profile, part);
        if (part == DETAIL_OF_PICTURES) {
            pack_flame_graphs(&pack, profile);
        } else {
            pack_server(&pack, profile);
            pack_memory(&pack, profile);
        }
        pack_end(&pack, profile->worker, &bytes);
        head.parts[part].length = (uint32_t)(bytes.length - start);
        head.parts[part].checksum = (uint32_t)crc32_z(0, (const Bytef *)bytes.bytes + start, bytes.length - start);
    }
    memcpy(bytes.bytes, &head, sizeof head);
    bool written = sink_drain(sink, &bytes, error);
    buffer_free(&bytes);
    return written;
}

static enum detail_state read_part(int file, enum detail_part part, size_t most, struct buffer *pack)
{
    struct head head;
    if (pread(file, &head, sizeof head, 0) != sizeof head || memcmp(head.magic, MAGIC, sizeof head.magic) != 0 ||
        head.format != FORMAT)
        return DETAIL_UNREADABLE;
    size_t length = head.parts[part].length;
    off_t offset = sizeof head;
    for (unsigned earlier = 0; earlier < part; earlier++)
        offset += head.parts[earlier].length;
    if (length > most)
        return DETAIL_TOO_LARGE;
    pack->length = 0;
    char *bytes = buffer_room(pack, length);
    if (pread(file, bytes, length, offset) != (ssize_t)length ||
        crc32_z(0, (const Bytef *)bytes, length) != head.parts[part].checksum)
        return DETAIL_UNREADABLE;
    pack->length = length;
    return DETAIL_READ;
}

enum detail_state read_detail(const char *path, enum detail_part part, size_t most, struct buffer *pack)
{
    int file = open_regular(path, &(struct error){{0}});
    if (file < 0)
        return DETAIL_UNREADABLE;
    enum detail_state state = read_part(file, part, most, pack);
    close(file);
    return state;
}
