/* communication.json and communication_matrix.json: for PyTorch by step and kind, for msprof as one flat list. */
#include "export/communication.h"

#include "analyse/model/sort.h"
#include "export/json_text.h"
#include "schemas/enumerations.h"

#define DRAIN_FROM (256 * KIB)
#define FLAT_TOTAL "Total HCCL Operators"

struct times {
    double elapse, transit, wait, synchronization, idle;
};

struct size_total {
    double size, time;
    int64_t packets;
};

struct transport_total {
    double size, time;
    double packets, large_packets;
    struct key_map places;
    struct size_total *sizes;
    size_t capacity;
};

struct totals {
    struct times times;
    struct transport_total transports[COMM_TRANSPORT_COUNT];
};

static double or_zero(double value)
{
    return isnan(value) ? 0 : value;
}

static double share_of(double part, double transit)
{
    double whole = or_zero(part) + or_zero(transit);
    return whole >= 1e-15 ? round_to(or_zero(part) / whole, 4) : NO_REAL;
}

static void add_times(struct buffer *out, struct times times)
{
    json_add_real(out, "Elapse Time(ms)", times.elapse);
    json_add_real(out, "Transit Time(ms)", times.transit);
    json_add_real(out, "Wait Time(ms)", times.wait);
    json_add_real(out, "Synchronization Time(ms)", times.synchronization);
    json_add_real(out, "Idle Time(ms)", times.idle);
    json_add_real(out, "Wait Time Ratio", share_of(times.wait, times.transit));
    json_add_real(out, "Synchronization Time Ratio", share_of(times.synchronization, times.transit));
}

static void add_size(struct buffer *out, struct size_total size)
{
    json_begin_key(out);
    buffer_add_double(out, size.size);
    buffer_add_text(out, "\": [");
    buffer_add_integer(out, size.packets);
    buffer_add_text(out, ", ");
    buffer_add_double(out, size.time);
    buffer_add_text(out, "]");
}

static void count_size(struct transport_total *total, struct size_total size)
{
    size_t known = total->places.count;
    uint32_t place = key_map_number(&total->places, real_key(size.size));
    total->sizes = memory_grow(total->places.memory, total->sizes, &total->capacity, (size_t)place + 1, sizeof size);
    if (place == known)
        total->sizes[place] = (struct size_total){.size = size.size};
    total->sizes[place].packets += size.packets;
    total->sizes[place].time += size.time;
}

static void add_traffic(struct buffer *out, const struct profile *profile, row_id op, struct totals *totals)
{
    const struct comm_packet_table *packets = profile->comm_packet;
    row_id packet = profile->comm_op->first_packet[op];
    for (unsigned transport = 0; transport < COMM_TRANSPORT_COUNT; transport++) {
        struct transport_total *total = &totals->transports[transport];
        bool is_used = packet < packets->count && packets->op[packet] == op && packets->transport[packet] == transport;
        json_open(out, COMM_TRANSPORTS[transport].name);
        json_add_real(out, "Transit Size(MB)", is_used ? packets->size[packet] : NO_REAL);
        json_add_real(out, "Transit Time(ms)", is_used ? packets->time[packet] : NO_REAL);
        json_add_real(out, "Bandwidth(GB/s)", is_used ? packets->bandwidth[packet] : NO_REAL);
        json_add_real(out, "Large Packet Ratio",
                      is_used && transport != COMM_SDMA ? packets->large_ratio[packet] : NO_REAL);
        if (is_used) {
            total->size = or_zero(total->size) + packets->size[packet];
            total->time = or_zero(total->time) + packets->time[packet];
        }
        json_open(out, "Size Distribution");
        for (; packet < packets->count && packets->op[packet] == op && packets->transport[packet] == transport;
             packet++) {
            struct size_total size = {packets->packet_size[packet], packets->packet_time[packet],
                                      packets->packets[packet]};
            if (size.packets) {
                add_size(out, size);
                count_size(total, size);
                total->packets += (double)size.packets;
                total->large_packets += (double)size.packets * packets->large_ratio[packet];
            }
        }
        buffer_add_text(out, "}}");
    }
}

static void open_collective(struct buffer *out, const struct profile *profile, row_id op)
{
    row_id collective = profile->comm_op->collective[op];
    json_begin_key(out);
    json_add_part(out, profile->strings, profile->collective->name[collective]);
    buffer_add_text(out, "@");
    json_add_part(out, profile->strings, profile->collective->group_hash[collective]);
    buffer_add_text(out, "\": {");
}

static void add_op(struct buffer *out, const struct profile *profile, row_id op, struct totals *totals)
{
    const struct comm_op_table *ops = profile->comm_op;
    struct times times = {ops->elapse[op], ops->transit[op], ops->wait[op], ops->synchronization[op], ops->idle[op]};
    struct times *sum = &totals->times;
    *sum = (struct times){sum->elapse + times.elapse, sum->transit + or_zero(times.transit),
                          sum->wait + or_zero(times.wait), sum->synchronization + or_zero(times.synchronization),
                          sum->idle + times.idle};
    open_collective(out, profile, op);
    json_open(out, "Communication Time Info");
    json_add_real(out, "Start Timestamp(us)", ops->start_us[op]);
    add_times(out, times);
    json_close(out);
    json_open(out, "Communication Bandwidth Info");
    add_traffic(out, profile, op, totals);
    buffer_add_text(out, "}}");
}

static double quotient_of(double part, double whole)
{
    return whole > 0 ? round_to(part / whole, 4) : NO_REAL;
}

/* msprof's total has every member of a collective; PyTorch's has only the sums. */
static void add_totals(struct buffer *out, const struct totals *totals, bool is_flat)
{
    json_open(out, is_flat ? FLAT_TOTAL : "Total Op Info");
    json_open(out, "Communication Time Info");
    if (is_flat)
        json_add_real(out, "Start Timestamp(us)", NO_REAL);
    add_times(out, totals->times);
    json_close(out);
    json_open(out, "Communication Bandwidth Info");
    for (size_t transport = 0; transport < COMM_TRANSPORT_COUNT; transport++) {
        const struct transport_total *total = &totals->transports[transport];
        json_open(out, COMM_TRANSPORTS[transport].name);
        json_add_real(out, "Transit Time(ms)", total->time);
        json_add_real(out, "Transit Size(MB)", total->size);
        if (is_flat) {
            json_add_real(out, "Bandwidth(GB/s)", quotient_of(total->size, total->time));
            json_add_real(out, "Large Packet Ratio", quotient_of(total->large_packets, total->packets));
        }
        json_open(out, "Size Distribution");
        for (size_t i = 0; i < total->places.count; i++)
            add_size(out, total->sizes[i]);
        buffer_add_text(out, "}}");
    }
    buffer_add_text(out, "}}");
}

static bool write_section(const struct profile *profile, const struct sort_item *items, size_t count,
                          struct buffer *out, struct sink *sink, struct error *error)
{
    struct totals totals = {0};
    for (size_t transport = 0; transport < COMM_TRANSPORT_COUNT; transport++)
        totals.transports[transport] =
            (struct transport_total){NO_REAL, NO_REAL, .places = {.memory = profile->memory}};
    bool written = true;
    for (size_t i = 0; written && i < count; i++) {
        add_op(out, profile, items[i].row, &totals);
        written = out->length < DRAIN_FROM || sink_drain(sink, out, error);
    }
    if (count)
        add_totals(out, &totals, has_trait(profile, TRAIT_BARE));
    for (size_t transport = 0; transport < COMM_TRANSPORT_COUNT; transport++) {
        key_map_free(&totals.transports[transport].places);
        memory_free(profile->memory, totals.transports[transport].sizes);
    }
    return written;
}

static void open_step(struct buffer *out, const struct profile *profile, string_id label)
{
    json_begin_key(out);
    buffer_add_text(out, "step");
    json_add_part(out, profile->strings, label);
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
    size_t count = 0, next = 0;
    for (row_id op = 0; op < ops->count; op++)
        if (ops->in_text[op])
            items[count++] =
                (struct sort_item){key_of_pair(steps->count ? ops->text_step[op] : 0, ops->kind[op] != pairwise), op};
    sort_items(profile->memory, items, count);

    struct buffer out = {.memory = profile->memory};
    buffer_add_text(&out, "{");
    bool written = true;
    for (row_id step = 0; written && step < MAX(steps->count, 1); step++) {
        bool has_ops = next < count && items[next].key >> 32 == step;
        if (!has_ops && steps->count && !keeps_host_time(profile, steps->host_start[step]))
            continue;
        open_step(&out, profile, steps->count ? steps->label[step] : NO_STRING);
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
    const struct comm_pick_table *picks = profile->comm_pick;
    open_link(out, profile,
              (struct comm_link_row){NO_ROW, picks->source[pick], picks->destination[pick], picks->transport[pick],
                                     picks->size[pick], picks->time[pick], picks->bandwidth[pick]});
    if (picks->op_name[pick] != NO_STRING)
        json_add_string(out, "Op Name", profile->strings, picks->op_name[pick]);
    json_close(out);
}

static bool is_in_section(const struct comm_pick_table *picks, row_id pick, string_id step, string_id kind)
{
    return pick < picks->count && !picks->for_db[pick] && picks->step[pick] == step && picks->kind[pick] == kind;
}

/* Returns the row behind the section. */
static row_id add_matrix_section(struct buffer *out, const struct profile *profile, row_id pick, string_id step,
                                 const char *kind_name)
{
    const struct comm_pick_table *picks = profile->comm_pick;
    string_id kind = intern(profile, kind_name);
    json_open(out, kind_name);
    while (is_in_section(picks, pick, step, kind)) {
        string_id name = picks->name[pick], group = picks->group_hash[pick];
        json_begin_key(out);
        json_add_part(out, profile->strings, name);
        buffer_add_text(out, "@");
        json_add_part(out, profile->strings, group);
        buffer_add_text(out, "\": {");
        while (is_in_section(picks, pick, step, kind) && picks->name[pick] == name && picks->group_hash[pick] == group)
            add_link(out, profile, pick++);
        json_close(out);
    }
    json_close(out);
    return pick;
}

bool write_communication_matrix(const struct profile *profile, struct sink *sink, struct error *error)
{
    const struct comm_pick_table *picks = profile->comm_pick;
    if (!picks->count || picks->for_db[0])
        return true;
    struct buffer out = {.memory = profile->memory};
    buffer_add_text(&out, "{");
    bool written = true;
    for (row_id pick = 0; written && pick < picks->count && !picks->for_db[pick];) {
        string_id step = picks->step[pick];
        open_step(&out, profile, step);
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
