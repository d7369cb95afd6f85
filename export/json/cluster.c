#include "export/json/cluster.h"

#include "analyse/model/rank_digest.h"
#include "analyse/model/sort.h"
#include "export/core/json_text.h"
#include "export/json/comm_entry.h"

#define DRAIN_FROM (256 * KIB)

/* Both large files nest their entries by set of ranks, then by step. */
struct nest {
    const struct strings *strings;
    struct buffer out;
    string_id users, step;
    bool is_open;
};

/* One collective on one rank. */
struct entry {
    const struct job_rank *rank;
    row_id op;
    string_id users, step, group, name;
};

bool write_digest(const struct profile *profile, struct sink *sink, struct error *error)
{
    struct buffer bytes = {.memory = profile->memory};
    digest_encode(profile, &bytes);
    bool written = sink_drain(sink, &bytes, error);
    buffer_free(&bytes);
    return written;
}

static void nest_enter(struct nest *nest, string_id users, string_id step)
{
    struct buffer *out = &nest->out;
    bool has_new_users = !nest->is_open || users != nest->users;
    if (!has_new_users && step == nest->step)
        return;
    buffer_add_text(out, !nest->is_open ? "{" : has_new_users ? "}}" : "}");
    if (has_new_users) {
        json_begin_key(out);
        buffer_add_text(out, "(");
        json_add_part(out, nest->strings, users);
        buffer_add_text(out, strchr(strings_text(nest->strings, users), ',') ? ")\": {" : ",)\": {");
    }
    json_begin_key(out);
    json_add_part(out, nest->strings, step);
    buffer_add_text(out, "\": {");
    nest->users = users;
    nest->step = step;
    nest->is_open = true;
}

static bool nest_finish(struct nest *nest, bool is_written, struct sink *sink, struct error *error)
{
    buffer_add_text(&nest->out, nest->is_open ? "}}}" : "");
    is_written = is_written && sink_drain(sink, &nest->out, error);
    buffer_free(&nest->out);
    return is_written;
}

static void open_number(struct buffer *out, int64_t number)
{
    json_begin_key(out);
    buffer_add_integer(out, number);
    buffer_add_text(out, "\": {");
}

static size_t list_entries(const struct job *job, const struct profile *profile, struct entry *entries)
{
    const struct cluster_group_table *groups = profile->cluster_group;
    struct key_map users = {.memory = job->memory};
    for (row_id row = 0; row < groups->count; row++)
        if (!groups->for_db[row])
            *key_map_at(&users, key_of_pair(groups->kind[row], groups->hash[row])) = groups->users[row];
    size_t count = 0;
    for (const struct job_rank *rank = job->ranks; rank < job->ranks + job->rank_count; rank++) {
        const struct comm_op_table *ops = rank->profile.comm_op;
        const struct collective_table *collectives = rank->profile.collective;
        for (row_id op = 0; op < ops->count; op++) {
            string_id group = collectives->group_hash[ops->collective[op]];
            entries[count++] = (struct entry){rank,
                                              op,
                                              key_map_get(&users, key_of_pair(ops->kind[op], group)),
                                              ops->step_name[op],
                                              group,
                                              collectives->name[ops->collective[op]]};
        }
    }
    key_map_free(&users);
    return count;
}

/* By users, step, group and name, each in order of first use, and then by rank. The key tells the sections apart. */
static struct sort_item *order_entries(struct memory *memory, const struct entry *entries, size_t count)
{
    struct key_map users = {.memory = memory}, steps = users, sections = users, names = users;
    struct sort_item *items = ALLOCATE(memory, struct sort_item, count);
    for (size_t i = 0; i < count; i++) {
        uint32_t step = key_map_number(&steps, key_of_pair(entries[i].users, entries[i].step));
        uint32_t section = key_map_number(&sections, key_of_pair(step, entries[i].group));
        items[i] = (struct sort_item){
            key_of_pair(section, key_map_number(&names, key_of_pair(section, entries[i].name))), (row_id)i};
        key_map_number(&users, entries[i].users);
    }
    sort_items(memory, items, count);
    for (size_t i = 0; i < count; i++) {
        const struct entry *entry = &entries[items[i].row];
        items[i].key =
            key_of_pair(key_map_get(&users, entry->users), key_map_get(&steps, key_of_pair(entry->users, entry->step)));
    }
    sort_items(memory, items, count);
    for (size_t i = 0; i < count; i++)
        items[i].key = key_map_get(&sections, key_of_pair((uint32_t)items[i].key, entries[items[i].row].group));
    key_map_free(&users);
    key_map_free(&steps);
    key_map_free(&sections);
    key_map_free(&names);
    return items;
}

struct rank_totals {
    int64_t rank;
    struct comm_totals sums;
};

/* `items` are the entries of one group in one step. */
static bool write_section(struct nest *nest, const struct entry *entries, const struct sort_item *items, size_t count,
                          struct sink *sink, struct error *error)
{
    struct buffer *out = &nest->out;
    struct key_map indexes = {.memory = out->memory};
    struct rank_totals *totals = NULL;
    size_t capacity = 0;
    bool written = true;
    for (size_t i = 0; written && i < count; i++) {
        const struct entry *entry = &entries[items[i].row], *previous = i ? &entries[items[i - 1].row] : NULL;
        if (!previous || previous->name != entry->name) {
            buffer_add_text(out, previous ? "}" : "");
            json_open_in_group(out, nest->strings, entry->name, entry->group);
        } else if (previous->rank == entry->rank) {
            continue;
        }
        size_t known = indexes.count, index = key_map_number(&indexes, (uint64_t)entry->rank->rank);
        totals = memory_grow(out->memory, totals, &capacity, index + 1, sizeof *totals);
        if (index == known)
            totals[index] = (struct rank_totals){entry->rank->rank, comm_totals_empty(out->memory)};
        open_number(out, entry->rank->rank);
        json_add_comm_op(out, &entry->rank->profile, entry->op, &totals[index].sums);
        written = out->length < DRAIN_FROM || sink_drain(sink, out, error);
    }
    buffer_add_text(out, "}, \"Total Op Info@");
    json_add_part(out, nest->strings, entries[items->row].group);
    buffer_add_text(out, "\": {");
    for (size_t index = 0; totals && index < indexes.count; index++) {
        open_number(out, totals[index].rank);
        json_add_comm_totals(out, &totals[index].sums, TOTALS_OF_CLUSTER);
        comm_totals_free(&totals[index].sums);
    }
    json_close(out);
    memory_free(out->memory, totals);
    key_map_free(&indexes);
    return written;
}

bool write_cluster_communication(const struct job *job, const struct profile *profile, struct sink *sink,
                                 struct error *error)
{
    size_t count = 0;
    for (size_t i = 0; i < job->rank_count; i++)
        count += job->ranks[i].profile.comm_op->count;
    struct entry *entries = ALLOCATE(job->memory, struct entry, count);
    count = list_entries(job, profile, entries);
    struct sort_item *items = order_entries(job->memory, entries, count);
    struct nest nest = {job->strings, .out = {.memory = job->memory}};
    bool written = true;
    for (size_t first = 0, end; written && first < count; first = end) {
        end = end_of_key(items, count, first);
        nest_enter(&nest, entries[items[first].row].users, entries[items[first].row].step);
        written = write_section(&nest, entries, items + first, end - first, sink, error);
    }
    memory_free(job->memory, items);
    memory_free(job->memory, entries);
    return nest_finish(&nest, written, sink, error);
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

static bool is_same_pick(const struct cluster_link_table *links, row_id first, row_id row)
{
    return row < links->count && !links->for_db[row] && links->name[row] == links->name[first] &&
           links->group_hash[row] == links->group_hash[first] && links->step[row] == links->step[first] &&
           links->users[row] == links->users[first];
}

bool write_cluster_matrix(const struct job *job, const struct profile *profile, struct sink *sink, struct error *error)
{
    const struct cluster_link_table *links = profile->cluster_link;
    struct nest nest = {job->strings, .out = {.memory = job->memory}};
    bool written = true;
    for (row_id first = 0, row = 0; written && first < links->count && !links->for_db[first]; first = row) {
        nest_enter(&nest, links->users[first], links->step[first]);
        json_open_in_group(&nest.out, job->strings, links->name[first], links->group_hash[first]);
        while (is_same_pick(links, first, row))
            add_link(&nest.out, profile, row++);
        json_close(&nest.out);
        written = nest.out.length < DRAIN_FROM || sink_drain(sink, &nest.out, error);
    }
    return nest_finish(&nest, written, sink, error);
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

bool write_communication_groups(const struct job *job, const struct profile *profile, struct sink *sink,
                                struct error *error)
{
    const struct cluster_group_table *groups = profile->cluster_group;
    struct buffer out = {.memory = job->memory};
    buffer_add_text(&out, "{");
    add_users_of_kind(&out, profile, "collective");
    add_users_of_kind(&out, profile, "p2p");
    json_add_key(&out, "comm_group_parallel_info");
    buffer_add_text(&out, "[");
    for (row_id row = 0; row < groups->count && !groups->for_db[row]; row++) {
        begin_item(&out, "{");
        json_add_string(&out, "type", job->strings, groups->kind[row]);
        json_add_key(&out, "rank_set");
        buffer_add_text(&out, "[");
        json_add_part(&out, job->strings, groups->members[row]);
        buffer_add_text(&out, "]");
        json_add_string(&out, "group_name", job->strings, groups->hash[row]);
        json_add_string(&out, "group_id", job->strings, groups->id[row]);
        json_add_string(&out, "pg_name", job->strings, groups->name[row]);
        json_close(&out);
    }
    buffer_add_text(&out, "]}");
    bool written = sink_drain(sink, &out, error);
    buffer_free(&out);
    return written;
}
