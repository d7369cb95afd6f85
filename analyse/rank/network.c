/* Turns hccn_tool's cumulative counters into rates over the time that really passed, and spots trouble in them. */
#include "analyse/model/passes.h"
#include "schemas/capture_format.h"

/* In the training set of ascend-faultdiag's model, this finds 96 of 138 congested devices and 6 of 982 others. */
#define CONGESTION_THRESHOLD 0.02
#define FEWEST_PACKETS_TO_JUDGE 1000
#define WRAP_32 (INT64_C(1) << 32)
#define MOST_GROWTH (INT64_C(1) << 56)

enum counter {
    TX_BYTES,
    RX_BYTES,
    TX_PACKETS,
    RX_PACKETS,
    MAC_TOTAL_COUNT,
    ROCE_TX = MAC_TOTAL_COUNT,
    ROCE_RX,
    TX_PFC,
    RX_PFC,
    RX_CNP,
    RETRANSMISSIONS,
    OUT_OF_ORDER,
    FIRST_ERROR,
    LINK_UP = FIRST_ERROR + 7,
    LINK_UP_COUNT,
    LINK_DOWN_COUNT,
    COUNTER_COUNT
};

static const char *const COUNTER_NAMES[COUNTER_COUNT] = {[TX_BYTES] = "mac_tx_total_oct_num",
                                                         [RX_BYTES] = "mac_rx_total_oct_num",
                                                         [TX_PACKETS] = "mac_tx_total_pkt_num",
                                                         [RX_PACKETS] = "mac_rx_total_pkt_num",
                                                         [ROCE_TX] = "roce_tx_all_pkt_num",
                                                         [ROCE_RX] = "roce_rx_all_pkt_num",
                                                         [TX_PFC] = "mac_tx_pfc_pkt_num",
                                                         [RX_PFC] = "mac_rx_pfc_pkt_num",
                                                         [RX_CNP] = "roce_rx_cnp_pkt_num",
                                                         [RETRANSMISSIONS] = "roce_new_pkt_rty_num",
                                                         [OUT_OF_ORDER] = "roce_out_of_order_num",
                                                         [FIRST_ERROR] = "mac_tx_bad_pkt_num",
                                                         "mac_rx_bad_pkt_num",
                                                         "roce_tx_err_pkt_num",
                                                         "roce_rx_err_pkt_num",
                                                         "roce_verification_err_num",
                                                         "roce_qp_status_err_num",
                                                         "crc_error_sum",
                                                         [LINK_UP] = CAPTURE_LINK_UP,
                                                         [LINK_UP_COUNT] = CAPTURE_LINK_UP_COUNT,
                                                         [LINK_DOWN_COUNT] = CAPTURE_LINK_DOWN_COUNT};

struct reading {
    int64_t time; /* 0 before the first */
    bool has[COUNTER_COUNT], is_rounded;
    uint64_t values[COUNTER_COUNT];
};

/* One port of one device. */
struct series {
    string_id label;
    struct reading traffic, link;
    row_id last_rate;
    int64_t unplaced_flaps;
};

struct growth {
    int64_t of[COUNTER_COUNT]; /* none unless both readings have the counter */
    bool was_reset, has_wrapped;
};

static bool fell(const struct reading *before, const struct reading *now, enum counter counter)
{
    return before->has[counter] && now->has[counter] && now->values[counter] - before->values[counter] > INT64_MAX;
}

/*
 * The MAC totals have 64 bits, so when one falls, all were cleared. Others have wrapped at 32 bits on real devices;
 * that is believed if the MAC saw as many packets. After a clear, the counter holds what came since.
 */
static struct growth growth_between(const struct reading *before, const struct reading *now)
{
    struct growth growth = {.was_reset = false};
    for (enum counter counter = 0; counter < MAC_TOTAL_COUNT; counter++)
        growth.was_reset |= fell(before, now, counter);
    bool all_were_reset = growth.was_reset;
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        uint64_t grown = now->values[counter] - before->values[counter];
        if (all_were_reset) {
            grown = now->values[counter];
        } else if (fell(before, now, counter)) {
            int64_t packets = MAX(growth.of[TX_PACKETS], growth.of[RX_PACKETS]);
            int64_t plausible = packets == NO_INTEGER ? WRAP_32 / 2 : 2 * packets + FEWEST_PACKETS_TO_JUDGE;
            bool wrapped = before->values[counter] < WRAP_32 && (uint32_t)grown <= plausible;
            grown = wrapped ? (uint32_t)grown : now->values[counter];
            growth.has_wrapped |= wrapped;
            growth.was_reset |= !wrapped;
        }
        growth.of[counter] =
            before->has[counter] && now->has[counter] && grown < MOST_GROWTH ? (int64_t)grown : NO_INTEGER;
    }
    return growth;
}

static double per_second(int64_t amount, int64_t nanoseconds)
{
    return amount == NO_INTEGER ? NO_REAL : (double)amount * 1e9 / (double)nanoseconds;
}

static int64_t counter_at(const struct reading *reading, enum counter counter)
{
    return reading->has[counter] ? (int64_t)reading->values[counter] : NO_INTEGER;
}

static struct network_rate_row rate_between(const struct profile *profile, const struct reading *before,
                                            const struct reading *now)
{
    struct growth growth = growth_between(before, now);
    const int64_t *of = growth.of;
    int64_t elapsed = now->time - before->time, errors = NO_INTEGER;
    for (enum counter counter = FIRST_ERROR; counter < LINK_UP; counter++)
        errors = of[counter] == NO_INTEGER ? errors : MAX(errors, 0) + of[counter];
    const char *note = growth.was_reset                        ? "reset"
                       : growth.has_wrapped                    ? "wrapped"
                       : before->is_rounded || now->is_rounded ? "rounded"
                                                               : NULL;
    struct network_rate_row rate = {
        .start = before->time,
        .end = now->time,
        .tx_mb = per_second(of[TX_BYTES], elapsed) / 1e6,
        .rx_mb = per_second(of[RX_BYTES], elapsed) / 1e6,
        .tx_packet_rate = per_second(of[TX_PACKETS], elapsed),
        .rx_packet_rate = per_second(of[RX_PACKETS], elapsed),
        .tx_bytes = of[TX_BYTES],
        .rx_bytes = of[RX_BYTES],
        .tx_packets = of[TX_PACKETS],
        .rx_packets = of[RX_PACKETS],
        .roce_tx_packets = of[ROCE_TX],
        .roce_rx_packets = of[ROCE_RX],
        .tx_pfc = of[TX_PFC],
        .rx_pfc = of[RX_PFC],
        .rx_cnp = of[RX_CNP],
        .retransmissions = of[RETRANSMISSIONS],
        .out_of_order = of[OUT_OF_ORDER],
        .errors = errors,
        .tx_byte_counter = counter_at(now, TX_BYTES),
        .rx_byte_counter = counter_at(now, RX_BYTES),
        .congestion = of[ROCE_TX] > 0 && of[RX_PFC] >= 0 ? (double)of[RX_PFC] / (double)of[ROCE_TX] : NO_REAL,
        .link_up = NO_INTEGER,
        .link_flaps = NO_INTEGER,
        .note = note ? intern(profile, note) : NO_STRING};
    rate.total_mb = rate.tx_mb + rate.rx_mb;
    rate.is_congested = of[ROCE_TX] >= FEWEST_PACKETS_TO_JUDGE && rate.congestion > CONGESTION_THRESHOLD;
    problems_raise(profile->problem_log, PROBLEM_counter_reset, growth.was_reset, NULL);
    return rate;
}

static void take_traffic(struct profile *profile, struct series *series, row_id row, const struct reading *now)
{
    const struct network_reading_table *readings = profile->network_reading;
    if (series->traffic.time == now->time)
        return;
    if (series->traffic.time) {
        struct network_rate_row rate = rate_between(profile, &series->traffic, now);
        rate.device = readings->device[row];
        rate.port = readings->port[row];
        rate.label = series->label;
        series->last_rate = network_rate_add(profile->network_rate, rate);
        const char *where = text_of(profile, series->label);
        problems_raise(profile->problem_log, PROBLEM_network_congestion, rate.is_congested, where);
        problems_raise(profile->problem_log, PROBLEM_network_retransmission, (uint64_t)MAX(rate.retransmissions, 0),
                       where);
        problems_raise(profile->problem_log, PROBLEM_network_error, (uint64_t)MAX(rate.errors, 0), where);
    }
    series->traffic = *now;
}

/* The tool's own counts catch a link that was down only between two readings. */
static int64_t flaps_between(const struct reading *before, const struct reading *now)
{
    enum counter counter = now->has[LINK_DOWN_COUNT] ? LINK_DOWN_COUNT : LINK_UP_COUNT;
    int64_t was_up = counter_at(before, LINK_UP), is_up = counter_at(now, LINK_UP);
    int64_t seen = was_up == 1 && is_up == 0, counted = 0;
    if (before->has[counter] && now->has[counter] && !fell(before, now, counter))
        counted = (int64_t)MIN(now->values[counter] - before->values[counter], UINT32_MAX);
    if (counter == LINK_UP_COUNT)
        counted += seen - (was_up == 0 && is_up == 1);
    return MAX(seen, counted);
}

/* A link is read right after the counters, so it is noted on the interval that those closed. */
static void take_link(struct profile *profile, struct series *series, row_id row, const struct reading *now)
{
    const struct network_reading_table *readings = profile->network_reading;
    struct network_rate_table *rates = profile->network_rate;
    int64_t flaps = flaps_between(&series->link, now),
            is_up = now->has[LINK_UP] ? now->values[LINK_UP] != 0 : NO_INTEGER;
    link_state_add(profile->link_state, (struct link_state_row){now->time, readings->device[row], readings->port[row],
                                                                series->label, is_up, flaps});
    problems_raise(profile->problem_log, PROBLEM_link_flap, (uint64_t)flaps, text_of(profile, series->label));
    series->link = *now;
    series->unplaced_flaps += flaps;
    if (series->last_rate != NO_ROW) {
        rates->link_up[series->last_rate] = is_up;
        rates->link_flaps[series->last_rate] = series->unplaced_flaps;
        series->unplaced_flaps = 0;
        series->last_rate = NO_ROW;
    }
}

static struct reading reading_at(const struct profile *profile, const struct key_map *known, row_id row)
{
    const struct network_reading_table *readings = profile->network_reading;
    struct reading reading = {.time = readings->time[row], .is_rounded = readings->is_rounded[row]};
    for (row_id part = readings->first[row]; part < readings->first[row] + readings->counters[row]; part++) {
        uint32_t counter = key_map_get(known, profile->network_counter->name[part]);
        if (counter != KEY_ABSENT) {
            reading.has[counter] = true;
            reading.values[counter] = (uint64_t)profile->network_counter->value[part];
        }
    }
    return reading;
}

void rank_network(struct profile *profile)
{
    const struct network_reading_table *readings = profile->network_reading;
    if (!readings->count)
        return;
    struct key_map known = {.memory = profile->memory}, numbers = {.memory = profile->memory};
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        *key_map_at(&known, intern(profile, COUNTER_NAMES[counter])) = counter;
    struct series *all = NULL;
    size_t capacity = 0;
    for (row_id row = 0; row < readings->count; row++) {
        string_id port = readings->port[row];
        size_t count = numbers.count, number = key_map_number(&numbers, key_of_pair(readings->device[row], port));
        all = memory_grow(profile->memory, all, &capacity, number + 1, sizeof *all);
        if (number == count)
            all[number] =
                (struct series){.label = strings_printf(profile->strings, "NPU %u%s%s", readings->device[row],
                                                        port == NO_STRING ? "" : " port ", text_of(profile, port)),
                                .last_rate = NO_ROW};
        struct reading reading = reading_at(profile, &known, row);
        if (reading.has[LINK_UP] || reading.has[LINK_UP_COUNT])
            take_link(profile, &all[number], row, &reading);
        else
            take_traffic(profile, &all[number], row, &reading);
    }
    memory_free(profile->memory, all);
    key_map_free(&known);
    key_map_free(&numbers);
}
