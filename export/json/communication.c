/* communication.json and communication_matrix.json: for PyTorch by step and kind, for msprof as one flat list. */
#include "export/json/communication.h"

#include "analyse/model/sort.h"
#include "export/core/json_text.h"
#include "export/json/comm_entry.h"

#define DRAIN_FROM (256 * KIB)
#define FLAT_TOTAL "Total HCCL Operators"

static void open_collective(struct buffer *out, const struct profile *profile, row_id op)
{
    row_id collective = profile->comm_op->collective[op];
    json_open_in_group(out, profile->strings, profile->collective->name[collective],
                       profile->collective->group_hash[collective]);
}

static bool write_section(const struct profile *profile, const struct sort_item *items, size_t count,
                          struct buffer *out, struct sink *sink, struct error *error)
{
    struct comm_totals totals = comm_totals_empty(profile->memory);
    bool written = true;
    for (size_t i = 0; written && i < count; i++) {
        open_collective(out, profile, items[i].row);
        json_add_comm_op(out, profile, items[i].row, &totals);
        written = out->length < DRAIN_FROM || sink_drain(sink, out, error);
    }
    bool is_flat = has_trait(profile, TRAIT_MSPROF_LAYOUT);
    if (count) {
        json_open(out, is_flat ? FLAT_TOTAL : "Total Op Info");
        json_add_comm_totals(out, &totals, is_flat ? TOTALS_OF_MSPROF : TOTALS_OF_RANK);
    }
    comm_totals_free(&totals);
    return written;
}

static void open_step(struct buffer *out, const struct profile *profile, const char *prefix, string_id name)
{
    json_begin_key(out);
    buffer_add_text(out, prefix);
    json_add_part(out, profile->strings, name);
    buffer_add_text(out, "\": {");
}

static const char *const KINDS[] = {"p2p", "collective"};

bool write_communication(const struct profile *profile, struct sink *sink, struct error *error)
{
    const struct comm_op_table *ops = profile->comm_op;
    const struct step_range_table *steps = profile->step_range;
    if (!ops->count)
        return true;
    string_id pairwise = intern(profile, KINDS[0]);
    struct sort_item *items = ALLOCATE(profile->memory, struct sort_item, ops->count);
    size_t count = ops->count, next = 0;
    for (row_id op = 0; op < count; op++)
        items[op] = (struct sort_item){key_of_pair(steps->count ? ops->step[op] : 0, ops->kind[op] != pairwise), op};
    sort_items(profile->memory, items, count);

    struct buffer out = {.memory = profile->memory};
    buffer_add_text(&out, "{");
    bool written = true;
    for (row_id step = 0; written && step < MAX(steps->count, 1); step++) {
        bool has_ops = next < count && items[next].key >> 32 == step;
        if (!has_ops && steps->count && !keeps_host_time(profile, steps->host_start[step]))
            continue;
        open_step(&out, profile, "step", steps->count ? steps->label[step] : NO_STRING);
        for (uint32_t kind = 0; written && kind < COUNT_OF(KINDS); kind++) {
            size_t first = next;
            if (next < count && items[next].key == key_of_pair(step, kind))
                next = end_of_key(items, count, first);
            json_open(&out, KINDS[kind]);
            written = write_section(profile, items + first, next - first, &out, sink, error);
            json_close(&out);
        }
        json_close(&out);
    }
    json_close(&out);
    written = written && sink_drain(sink, &out, error);
    buffer_free(&out);
    memory_free(profile->memory, items);
    return written;
}

bool write_flat_communication(const struct profile *profile, struct sink *sink, struct error *error)
{
    size_t count = profile->comm_op->count;
    if (!count)
        return true;
    struct sort_item *items = ALLOCATE(profile->memory, struct sort_item, count);
    for (row_id op = 0; op < count; op++)
        items[op].row = op;
    struct buffer out = {.memory = profile->memory};
    buffer_add_text(&out, "{");
    bool written = write_section(profile, items, count, &out, sink, error);
    json_close(&out);
    written = written && sink_drain(sink, &out, error);
    buffer_free(&out);
    memory_free(profile->memory, items);
    return written;
}

/* Leaves the link's object open. */
static void open_link(struct buffer *out, const struct profile *profile, struct comm_link_row link)
{
    json_begin_key(out);
    buffer_add_unsigned(out, link.source);
    buffer_add_text(out, "-");
    buffer_add_unsigned(out, link.destination);
    buffer_add_text(out, "\": {");
    json_add_string(out, "Transport Type", profile->strings, link.transport);
    json_add_real(out, "Transit Size(MB)", link.size);
    json_add_real(out, "Transit Time(ms)", link.time);
    json_add_real(out, "Bandwidth(GB/s)", link.bandwidth);
}

static void add_link(struct buffer *out, const struct profile *profile, row_id pick)
{
    const struct link_matrix_entry_table *picks = profile->link_matrix_entry;
    open_link(out, profile,
              (struct comm_link_row){NO_ROW, picks->source[pick], picks->destination[pick], picks->transport[pick],
                                     picks->size[pick], picks->time[pick], picks->bandwidth[pick]});
    if (picks->op_name[pick] != NO_STRING)
        json_add_string(out, "Op Name", profile->strings, picks->op_name[pick]);
    json_close(out);
}

static bool is_in_section(const struct link_matrix_entry_table *picks, row_id pick, string_id step, string_id kind)
{
    return pick < picks->count && picks->step_name[pick] == step && picks->kind[pick] == kind;
}

/* Returns the row behind the section. */
static row_id add_matrix_section(struct buffer *out, const struct profile *profile, row_id pick, string_id step,
                                 const char *kind_name)
{
    const struct link_matrix_entry_table *picks = profile->link_matrix_entry;
    string_id kind = intern(profile, kind_name);
    json_open(out, kind_name);
    while (is_in_section(picks, pick, step, kind)) {
        string_id name = picks->name[pick], group = picks->group_hash[pick];
        json_open_in_group(out, profile->strings, name, group);
        while (is_in_section(picks, pick, step, kind) && picks->name[pick] == name && picks->group_hash[pick] == group)
            add_link(out, profile, pick++);
        json_close(out);
    }
    json_close(out);
    return pick;
}

bool write_communication_matrix(const struct profile *profile, struct sink *sink, struct error *error)
{
    const struct link_matrix_entry_table *picks = profile->link_matrix_entry;
    if (!picks->count)
        return true;
    struct buffer out = {.memory = profile->memory};
    buffer_add_text(&out, "{");
    bool written = true;
    for (row_id pick = 0; written && pick < picks->count;) {
        string_id step = picks->step_name[pick];
        open_step(&out, profile, "", step);
        for (size_t kind = 0; kind < COUNT_OF(KINDS); kind++)
            pick = add_matrix_section(&out, profile, pick, step, KINDS[kind]);
        json_close(&out);
        written = sink_drain(sink, &out, error);
    }
    buffer_free(&out);
    return written && sink_write(sink, "}", 1, error);
}

bool write_flat_communication_matrix(const struct profile *profile, struct sink *sink, struct error *error)
{
    const struct comm_link_table *links = profile->comm_link;
    if (!profile->comm_op->count)
        return true;
    struct key_map places = {.memory = profile->memory};
    struct comm_link_row *totals = ALLOCATE(profile->memory, struct comm_link_row, links->count);
    struct buffer out = {.memory = profile->memory};
    buffer_add_text(&out, "{");
    bool written = true;
    for (row_id op = 0, row = 0; written && op < profile->comm_op->count; op++) {
        open_collective(&out, profile, op);
        for (; row < links->count && links->op[row] == op; row++) {
            struct comm_link_row link = {op,
                                         links->source[row],
                                         links->destination[row],
                                         links->transport[row],
                                         links->size[row],
                                         links->time[row],
                                         links->bandwidth[row]};
            open_link(&out, profile, link);
            json_close(&out);
            struct comm_link_row *total = &totals[key_map_number(&places, key_of_pair(link.source, link.destination))];
            link.size += total->size;
            link.time += total->time;
            link.bandwidth = quotient_of(link.size, link.time);
            *total = link;
        }
        json_close(&out);
        written = out.length < DRAIN_FROM || sink_drain(sink, &out, error);
    }
    json_open(&out, FLAT_TOTAL);
    for (size_t i = 0; i < places.count; i++) {
        open_link(&out, profile, totals[i]);
        json_close(&out);
    }
    buffer_add_text(&out, "}}");
    written = written && sink_drain(sink, &out, error);
    buffer_free(&out);
    key_map_free(&places);
    memory_free(profile->memory, totals);
    return written;
}
