#include "export/json/comm_entry.h"

#include "analyse/model/sort.h"
#include "export/core/json_text.h"
#include "schemas/enumerations.h"

struct comm_totals comm_totals_empty(struct memory *memory)
{
    struct comm_totals totals = {0};
    for (size_t transport = 0; transport < COMM_TRANSPORT_COUNT; transport++)
        totals.transports[transport] = (struct transport_total){NO_REAL, NO_REAL, .places = {.memory = memory}};
    return totals;
}

void comm_totals_free(struct comm_totals *totals)
{
    for (struct transport_total *total = totals->transports; total < totals->transports + COMM_TRANSPORT_COUNT;
         total++) {
        memory_free(total->places.memory, total->sizes);
        key_map_free(&total->places);
    }
}

static double or_zero(double value)
{
    return isnan(value) ? 0 : value;
}

static double share_of(double part, double transit)
{
    double whole = or_zero(part) + or_zero(transit);
    return whole >= 1e-15 ? round_to(or_zero(part) / whole, 4) : NO_REAL;
}

static void add_times(struct buffer *out, struct comm_times times)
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

static void add_traffic(struct buffer *out, const struct profile *profile, row_id op, struct comm_totals *totals)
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

void json_open_in_group(struct buffer *out, const struct strings *strings, string_id name, string_id group)
{
    json_begin_key(out);
    json_add_part(out, strings, name);
    buffer_add_text(out, "@");
    json_add_part(out, strings, group);
    buffer_add_text(out, "\": {");
}

void json_add_comm_op(struct buffer *out, const struct profile *profile, row_id op, struct comm_totals *totals)
{
    const struct comm_op_table *ops = profile->comm_op;
    struct comm_times times = {ops->elapse[op], ops->transit[op], ops->wait[op], ops->synchronization[op],
                               ops->idle[op]};
    struct comm_times *sum = &totals->times;
    *sum = (struct comm_times){sum->elapse + times.elapse, sum->transit + or_zero(times.transit),
                               sum->wait + or_zero(times.wait), sum->synchronization + or_zero(times.synchronization),
                               sum->idle + times.idle};
    json_open(out, "Communication Time Info");
    json_add_real(out, "Start Timestamp(us)", ops->start_us[op]);
    add_times(out, times);
    json_close(out);
    json_open(out, "Communication Bandwidth Info");
    add_traffic(out, profile, op, totals);
    buffer_add_text(out, "}}");
}

double quotient_of(double part, double whole)
{
    return whole > 0 ? round_to(part / whole, 4) : NO_REAL;
}

void json_add_comm_totals(struct buffer *out, const struct comm_totals *totals, enum totals_style style)
{
    json_open(out, "Communication Time Info");
    if (style == TOTALS_OF_MSPROF)
        json_add_real(out, "Start Timestamp(us)", NO_REAL);
    add_times(out, totals->times);
    json_close(out);
    json_open(out, "Communication Bandwidth Info");
    for (size_t transport = 0; transport < COMM_TRANSPORT_COUNT; transport++) {
        const struct transport_total *total = &totals->transports[transport];
        json_open(out, COMM_TRANSPORTS[transport].name);
        json_add_real(out, "Transit Time(ms)", total->time);
        json_add_real(out, "Transit Size(MB)", total->size);
        if (style != TOTALS_OF_RANK)
            json_add_real(out, "Bandwidth(GB/s)", quotient_of(total->size, total->time));
        if (style == TOTALS_OF_MSPROF)
            json_add_real(out, "Large Packet Ratio", quotient_of(total->large_packets, total->packets));
        json_open(out, "Size Distribution");
        for (size_t i = 0; i < total->places.count; i++)
            add_size(out, total->sizes[i]);
        buffer_add_text(out, "}}");
    }
    buffer_add_text(out, "}}");
}
