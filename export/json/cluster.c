#include "export/json/cluster.h"

#include "analyse/model/rank_digest.h"
#include "analyse/model/sort.h"
#include "export/core/json_text.h"
#include "export/json/comm_entry.h"

#define DRAIN_FROM (256 * KIB)

bool write_digest(const struct profile *profile, struct sink *sink, struct error *error)
{
    struct buffer bytes = {.memory = profile->memory};
    digest_encode(profile, &bytes);
    bool written = sink_drain(sink, &bytes, error);
    buffer_free(&bytes);
    return written;
}

static void enter_section(struct cluster_json *json, const struct job_section *section)
{
    struct buffer *out = &json->out;
    bool has_new_users = !json->is_open || section->users != json->users;
    if (!has_new_users && section->step == json->step)
        return;
    buffer_add_text(out, !json->is_open ? "{" : has_new_users ? "}}" : "}");
    if (has_new_users) {
        json_begin_key(out);
        buffer_add_text(out, "(");
        json_add_part(out, json->strings, section->users);
        buffer_add_text(out, strchr(strings_text(json->strings, section->users), ',') ? ")\": {" : ",)\": {");
    }
    json_begin_key(out);
    json_add_part(out, json->strings, section->step);
    buffer_add_text(out, "\": {");
    json->users = section->users;
    json->step = section->step;
    json->is_open = true;
}

static bool drain_if_full(struct cluster_json *json, struct error *error)
{
    return json->out.length < DRAIN_FROM || sink_drain(json->sink, &json->out, error);
}

bool cluster_json_finish(struct cluster_json *json, bool is_written, struct error *error)
{
    buffer_add_text(&json->out, json->is_open ? "}}}" : "");
    is_written = is_written && sink_drain(json->sink, &json->out, error);
    buffer_free(&json->out);
    return is_written;
}

static void open_number(struct buffer *out, int64_t number)
{
    json_begin_key(out);
    buffer_add_integer(out, number);
    buffer_add_text(out, "\": {");
}

/* By name, in order of first use, and then by rank. A rank's sends come apart from its other collectives. */
static struct sort_item *order_ops(const struct profile *rows)
{
    const struct cluster_op_table *owners = rows->cluster_op;
    struct key_map names = {.memory = rows->memory};
    struct sort_item *items = ALLOCATE(rows->memory, struct sort_item, owners->count);
    for (row_id op = 0, turn = 0; op < owners->count; op++) {
        turn += op && owners->rank[op] != owners->rank[op - 1];
        items[op] = (struct sort_item){key_of_pair(turn, rows->comm_op->collective[op]), op};
    }
    sort_items(rows->memory, items, owners->count);
    for (row_id i = 0; i < owners->count; i++)
        items[i].key = key_map_number(&names, owners->name[items[i].row]);
    sort_items(rows->memory, items, owners->count);
    key_map_free(&names);
    return items;
}

struct rank_totals {
    int64_t rank;
    struct comm_totals sums;
};

bool write_communication_section(struct cluster_json *json, const struct job_section *section,
                                 const struct profile *rows, struct error *error)
{
    const struct cluster_op_table *owners = rows->cluster_op;
    struct buffer *out = &json->out;
    struct sort_item *items = order_ops(rows);
    string_id group = intern(rows, strings_text(json->strings, section->group->hash));
    struct key_map indexes = {.memory = out->memory};
    struct rank_totals *totals = NULL;
    size_t capacity = 0;
    bool written = true;
    enter_section(json, section);
    for (size_t i = 0; written && i < owners->count; i++) {
        row_id op = items[i].row;
        int64_t rank = owners->rank[op];
        if (!i || items[i].key != items[i - 1].key) {
            buffer_add_text(out, i ? "}" : "");
            json_open_in_group(out, rows->strings, owners->name[op], group);
        } else if (owners->rank[items[i - 1].row] == rank) {
            continue;
        }
        size_t known = indexes.count, index = key_map_number(&indexes, (uint64_t)rank);
        totals = memory_grow(out->memory, totals, &capacity, index + 1, sizeof *totals);
        if (index == known)
            totals[index] = (struct rank_totals){rank, comm_totals_empty(out->memory)};
        open_number(out, rank);
        json_add_comm_op(out, rows, op, &totals[index].sums);
        written = drain_if_full(json, error);
    }
    buffer_add_text(out, "}, \"Total Op Info@");
    json_add_part(out, rows->strings, group);
    buffer_add_text(out, "\": {");
    for (size_t index = 0; totals && index < indexes.count; index++) {
        open_number(out, totals[index].rank);
        json_add_comm_totals(out, &totals[index].sums, TOTALS_OF_CLUSTER);
        comm_totals_free(&totals[index].sums);
    }
    json_close(out);
    memory_free(out->memory, totals);
    memory_free(out->memory, items);
    key_map_free(&indexes);
    return written;
}

static void add_link(struct buffer *out, const struct profile *profile, row_id row)
{
    const struct cluster_link_table *links = profile->cluster_link;
    json_begin_key(out);
    buffer_add_integer(out, links->source[row]);
    buffer_add_text(out, "-");
    buffer_add_integer(out, links->destination[row]);
    buffer_add_text(out, "\": {");
    json_add_string(out, "Transport Type", profile->strings, links->transport[row]);
    json_add_real(out, "Transit Time(ms)", links->time[row]);
    json_add_real(out, "Transit Size(MB)", links->size[row]);
    json_add_string(out, "Op Name", profile->strings, links->op_name[row]);
    json_add_real(out, "Bandwidth(GB/s)", links->bandwidth[row]);
    json_close(out);
}

bool write_matrix_section(struct cluster_json *json, const struct job_section *section, const struct profile *rows,
                          struct error *error)
{
    const struct cluster_link_table *links = rows->cluster_link;
    bool written = true;
    for (row_id first = 0, row = 0; written && first < links->count; first = row) {
        enter_section(json, section);
        json_open_in_group(&json->out, rows->strings, links->name[first], links->group_hash[first]);
        while (row < links->count && links->name[row] == links->name[first])
            add_link(&json->out, rows, row++);
        json_close(&json->out);
        written = drain_if_full(json, error);
    }
    return written;
}

static void begin_item(struct buffer *out, const char *opening)
{
    buffer_add_text(out, out->bytes[out->length - 1] == '[' ? "" : ", ");
    buffer_add_text(out, opening);
}

static void add_users_of_kind(struct buffer *out, const struct profile *profile, const char *kind)
{
    const struct cluster_group_table *groups = profile->cluster_group;
    json_add_key(out, kind);
    buffer_add_text(out, "[");
    for (row_id row = 0; row < groups->count; row++) {
        if (groups->for_db[row] || !text_equal(text_of(profile, groups->kind[row]), kind))
            continue;
        begin_item(out, "[");
        json_add_part(out, profile->strings, groups->users[row]);
        buffer_add_text(out, "]");
    }
    buffer_add_text(out, "]");
}

bool write_communication_groups(const struct profile *profile, struct sink *sink, struct error *error)
{
    const struct cluster_group_table *groups = profile->cluster_group;
    struct buffer out = {.memory = profile->memory};
    buffer_add_text(&out, "{");
    add_users_of_kind(&out, profile, "collective");
    add_users_of_kind(&out, profile, "p2p");
    json_add_key(&out, "comm_group_parallel_info");
    buffer_add_text(&out, "[");
    for (row_id row = 0; row < groups->count && !groups->for_db[row]; row++) {
        begin_item(&out, "{");
        json_add_string(&out, "type", profile->strings, groups->kind[row]);
        json_add_key(&out, "rank_set");
        buffer_add_text(&out, "[");
        json_add_part(&out, profile->strings, groups->members[row]);
        buffer_add_text(&out, "]");
        json_add_string(&out, "group_name", profile->strings, groups->hash[row]);
        json_add_string(&out, "group_id", profile->strings, groups->id[row]);
        json_add_string(&out, "pg_name", profile->strings, groups->name[row]);
        json_close(&out);
    }
    buffer_add_text(&out, "]}");
    bool written = sink_drain(sink, &out, error);
    buffer_free(&out);
    return written;
}
