/* nic.data, roce.data and netdev_stats.data: the device's network ports. */
#include "analyse/base/number.h"
#include "analyse/input/cann/samplers/samplers.h"

/* The fields of a port's line. The oldest writers leave the port out. */
enum { FIELD_SPEED = 0, FIELD_RX = 1, FIELD_TX = 7, FIELD_PORT = 13 };
/* Within a direction. */
enum { PACKET_RATE, BYTE_RATE, PACKETS, BYTES, ERRORS, DROPPED };
enum { NETDEV_COUNTERS = 15 };

static int64_t total_of(uint64_t field)
{
    return (int64_t)MIN(field, (uint64_t)LATEST_TIME);
}

static double quotient(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

static row_id add_traffic(struct profile *profile, const struct sample_line *line, size_t first, const char *side)
{
    const uint64_t *fields = line->fields + first;
    const double *reals = line->reals + first;
    double bits_per_s = (double)line->fields[FIELD_SPEED] * 1e6;
    return port_traffic_add(
        profile->port_traffic,
        (struct port_traffic_row){
            .name = strings_printf(profile->strings, "Port %u/%s", (uint32_t)line->fields[FIELD_PORT], side),
            .packets_per_s = reals[PACKET_RATE],
            .bytes_per_s = reals[BYTE_RATE],
            .packets = total_of(fields[PACKETS]),
            .bytes = total_of(fields[BYTES]),
            .errors = total_of(fields[ERRORS]),
            .dropped = total_of(fields[DROPPED]),
            .efficiency = round_to(quotient(8 * reals[BYTE_RATE], bits_per_s), 3),
            .error_rate = quotient(reals[ERRORS], reals[PACKETS]),
            .drop_rate = quotient(reals[DROPPED], reals[PACKETS])});
}

static void read_ports(const struct capture *capture, struct profile *profile, bool is_roce)
{
    struct reader reader = reader_open(capture, is_roce ? "roce.data" : "nic.data", &(struct framing){0});
    for (struct sample_line line; next_sample_line(&reader, FIELD_PORT, &line);) {
        const struct cann_folder *folder = reader.stream->folder;
        int64_t time = clock_time(&folder->uptime_clock, line.stamp);
        row_id rx = add_traffic(profile, &line, FIELD_RX, "Rx"), tx = add_traffic(profile, &line, FIELD_TX, "Tx");
        port_sample_add(profile->port_sample,
                        (struct port_sample_row){.time = time,
                                                 .device = folder->device,
                                                 .in_session = is_in_session(&reader, time),
                                                 .is_roce = is_roce,
                                                 .port = (uint32_t)line.fields[FIELD_PORT],
                                                 .speed = whole_amount((double)line.fields[FIELD_SPEED] * MIB),
                                                 .rx = rx,
                                                 .tx = tx});
    }
    reader_close(&reader);
}

/* A counter that went backwards gained nothing. */
static void add_gains(struct netdev_sample_table *table, const struct reader *reader, int64_t time,
                      const struct sample_line *before, const struct sample_line *after)
{
    row_id row = netdev_sample_add(table, (struct netdev_sample_row){.time = time, .device = reader_device(reader)});
    for (size_t i = 0; i < NETDEV_COUNTERS; i++)
        if (after->fields[i] > before->fields[i])
            ((int64_t *)table_column(&table->any, i))[row] = total_of(after->fields[i] - before->fields[i]);
    int64_t elapsed = total_of(after->stamp - before->stamp);
    table->mac_tx_bytes_per_s[row] = per_second((double)table->mac_tx_bytes[row], elapsed);
    table->mac_rx_bytes_per_s[row] = per_second((double)table->mac_rx_bytes[row], elapsed);
    table->nic_tx_bytes_per_s[row] = per_second((double)table->nic_tx_bytes[row], elapsed);
    table->nic_rx_bytes_per_s[row] = per_second((double)table->nic_rx_bytes[row], elapsed);
}

/* The host reads these counters, and stamps them with its own monotonic clock. */
static void read_netdev(const struct capture *capture, struct profile *profile)
{
    struct clock clock = clock_anchored(0, capture->host.wall_offset, 0);
    struct sample_line previous = {0};
    const struct raw_stream *previous_stream = NULL;
    struct reader reader = reader_open(capture, "netdev_stats.data", &(struct framing){0});
    for (struct sample_line line; next_sample_line(&reader, NETDEV_COUNTERS, &line);) {
        int64_t time = clock_time(&clock, line.stamp);
        if (is_in_session(&reader, time) && previous_stream == reader.stream && line.stamp > previous.stamp)
            add_gains(profile->netdev_sample, &reader, time, &previous, &line);
        previous = line;
        previous_stream = reader.stream;
    }
    reader_close(&reader);
}

void decode_ports(const struct capture *capture, struct profile *profile)
{
    read_ports(capture, profile, false);
    read_ports(capture, profile, true);
    read_netdev(capture, profile);
}
