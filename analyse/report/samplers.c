/* The summaries of the hardware samplers, for each device. */
#include "analyse/report/report.h"

#include "analyse/base/number.h"
#include "analyse/model/sort.h"

struct spread {
    double minimum, maximum, sum;
    size_t count;
};

static void spread_add(struct spread *spread, double value)
{
    spread->minimum = spread->count ? MIN(spread->minimum, value) : value;
    spread->maximum = spread->count ? MAX(spread->maximum, value) : value;
    spread->sum += value;
    spread->count++;
}

static double mean_of(const struct spread *spread)
{
    return spread->count ? spread->sum / (double)spread->count : 0;
}

static double megabytes(int64_t bytes)
{
    return (double)bytes / MIB;
}

/* Two measures of each HBM stack or LLC slice, and the means of their means. */
struct parts {
    struct spread of[MOST_MEMORY_PARTS][2], whole[2];
};

static bool has_samples(const struct spread measures[2])
{
    return measures[0].count || measures[1].count;
}

static void average_parts(struct parts *parts)
{
    for (size_t part = 0; part < MOST_MEMORY_PARTS; part++)
        for (size_t measure = 0; measure < 2 && has_samples(parts->of[part]); measure++)
            spread_add(&parts->whole[measure], mean_of(&parts->of[part][measure]));
}

static void add_bandwidth(struct profile *profile, uint32_t device, bool is_ddr, string_id part,
                          const struct spread directions[2])
{
    memory_bandwidth_summary_add(
        profile->memory_bandwidth_summary,
        (struct memory_bandwidth_summary_row){device, is_ddr, part, mean_of(&directions[0]), mean_of(&directions[1])});
}

static void summarise_hbm(struct profile *profile, uint32_t device)
{
    const struct hbm_sample_table *samples = profile->hbm_sample;
    struct parts parts = {0};
    for (row_id i = 0; i < samples->count; i++)
        if (samples->device[i] == device)
            spread_add(&parts.of[samples->stack[i]][samples->is_write[i]], megabytes(samples->bytes_per_s[i]));
    average_parts(&parts);
    if (has_samples(parts.whole))
        add_bandwidth(profile, device, false, intern(profile, "Average"), parts.whole);
    for (unsigned stack = 0; stack < MOST_MEMORY_PARTS; stack++)
        if (has_samples(parts.of[stack]))
            add_bandwidth(profile, device, false, strings_printf(profile->strings, "%u", stack), parts.of[stack]);
}

static void summarise_ddr(struct profile *profile, uint32_t device)
{
    const struct ddr_sample_table *samples = profile->ddr_sample;
    struct spread directions[2] = {{0}};
    for (row_id i = 0; i < samples->count; i++) {
        if (samples->device[i] != device)
            continue;
        spread_add(&directions[0], megabytes(samples->read_bytes_per_s[i]));
        spread_add(&directions[1], megabytes(samples->write_bytes_per_s[i]));
    }
    if (has_samples(directions))
        add_bandwidth(profile, device, true, intern(profile, "Average"), directions);
}

static void add_llc(struct profile *profile, uint32_t device, string_id mode, string_id part,
                    const struct spread measures[2])
{
    llc_summary_add(profile->llc_summary,
                    (struct llc_summary_row){device, mode, part, mean_of(&measures[0]), mean_of(&measures[1])});
}

static void summarise_llc(struct profile *profile, uint32_t device)
{
    const struct llc_sample_table *samples = profile->llc_sample;
    struct parts parts = {0};
    string_id mode = NO_STRING;
    for (row_id i = 0; i < samples->count; i++) {
        if (samples->device[i] != device)
            continue;
        mode = samples->mode[i];
        spread_add(&parts.of[samples->slice[i]][0], samples->hit_percent[i]);
        spread_add(&parts.of[samples->slice[i]][1], megabytes(samples->bytes_per_s[i]));
    }
    average_parts(&parts);
    if (has_samples(parts.whole))
        add_llc(profile, device, mode, intern(profile, "Average"), parts.whole);
    for (unsigned slice = 0; slice < MOST_MEMORY_PARTS; slice++)
        if (has_samples(parts.of[slice]))
            add_llc(profile, device, mode, strings_printf(profile->strings, "%u", slice), parts.of[slice]);
}

static void summarise_hccs(struct profile *profile, uint32_t device)
{
    const struct hccs_sample_table *samples = profile->hccs_sample;
    for (int is_rx = 0; is_rx < 2; is_rx++) {
        struct spread spread = {0};
        for (row_id i = 0; i < samples->count; i++)
            if (samples->device[i] == device)
                spread_add(&spread, megabytes(is_rx ? samples->rx_bytes_per_s[i] : samples->tx_bytes_per_s[i]));
        if (spread.count)
            link_summary_add(profile->link_summary,
                             (struct link_summary_row){device, false,
                                                       intern(profile, is_rx ? "Rx (MB/s)" : "Tx (MB/s)"),
                                                       spread.minimum, spread.maximum, mean_of(&spread)});
    }
}

/* Where a sample covers everything so far, the last one is the summary. */
static void summarise_pcie(struct profile *profile, uint32_t device)
{
    static const struct {
        const char *name;
        double unit;
    } MEASURES[] = {{"Tx_p_avg(MB/s)", MIB},     {"Tx_np_avg(MB/s)", MIB}, {"Tx_cpl_avg(MB/s)", MIB},
                    {"Tx_latency_avg(us)", 1e3}, {"Rx_p_avg(MB/s)", MIB},  {"Rx_np_avg(MB/s)", MIB},
                    {"Rx_cpl_avg(MB/s)", MIB}};
    const struct pcie_sample_table *samples = profile->pcie_sample;
    const struct pcie_measure_table *values = profile->pcie_measure;
    bool takes_last = profile->facts->chip->has_running_pcie_figures;
    for (size_t measure = 0; measure < COUNT_OF(MEASURES); measure++) {
        struct spread minima = {0}, maxima = {0}, means = {0};
        for (row_id i = samples->count; i-- && !(takes_last && means.count);) {
            if (samples->device[i] != device || (samples->is_idle[i] && !takes_last))
                continue;
            size_t row = samples->tx_posted[i] + measure;
            spread_add(&minima, (double)values->minimum[row] / MEASURES[measure].unit);
            spread_add(&maxima, (double)values->maximum[row] / MEASURES[measure].unit);
            spread_add(&means, (double)values->mean[row] / MEASURES[measure].unit);
        }
        if (means.count)
            link_summary_add(profile->link_summary,
                             (struct link_summary_row){device, true, intern(profile, MEASURES[measure].name),
                                                       mean_of(&minima), mean_of(&maxima), mean_of(&means)});
    }
}

/* The samples of one port, by time. */
struct port {
    const row_id *rows;
    size_t count;
    int64_t span, speed;
};

static double rounded_quotient(double part, double whole)
{
    return whole > 0 ? round_to(part / whole, 3) : 0;
}

static row_id summarise_side(struct profile *profile, const struct port *port, bool is_tx)
{
    const struct port_traffic_table *traffic = profile->port_traffic;
    const row_id *sides = is_tx ? profile->port_sample->tx : profile->port_sample->rx;
    struct spread bytes = {0}, rates = {0}, errors = {0}, dropped = {0};
    row_id side = 0;
    for (size_t i = 0; i < port->count; i++) {
        side = sides[port->rows[i]];
        spread_add(&bytes, (double)traffic->bytes[side]);
        spread_add(&rates, traffic->packets_per_s[side]);
        spread_add(&errors, (double)traffic->errors[side]);
        spread_add(&dropped, (double)traffic->dropped[side]);
    }
    struct port_side_summary_row row = {0, rates.sum, traffic->error_rate[side], traffic->drop_rate[side]};
    if (port->count > 1)
        row = (struct port_side_summary_row){
            .efficiency =
                rounded_quotient(8 * (bytes.maximum - bytes.minimum), (double)port->span * (double)port->speed),
            .packet_rate = rounded_quotient(rates.sum, (double)port->span),
            .error_rate = 100 * rounded_quotient(mean_of(&errors), rates.sum),
            .drop_rate = 100 * rounded_quotient(is_tx ? dropped.sum : mean_of(&dropped), rates.sum)};
    return port_side_summary_add(profile->port_side_summary, row);
}

static bool is_same_port(const struct port_sample_table *samples, row_id a, row_id b)
{
    return samples->device[a] == samples->device[b] && samples->port[a] == samples->port[b] &&
           samples->is_roce[a] == samples->is_roce[b];
}

static void summarise_ports(struct profile *profile)
{
    const struct port_sample_table *samples = profile->port_sample;
    row_id *rows = rows_in_order(profile->memory, samples->count);
    sort_rows_by_id(profile->memory, rows, samples->count, samples->port);
    sort_rows_by_id(profile->memory, rows, samples->count, samples->device);
    for (size_t begin = 0, end = 0; begin < samples->count; begin = end) {
        row_id first = rows[begin];
        while (end < samples->count && is_same_port(samples, first, rows[end]))
            end++;
        struct port port = {rows + begin, end - begin, MAX(samples->time[rows[end - 1]] - samples->time[first], 0),
                            samples->speed[first]};
        row_id rx = summarise_side(profile, &port, false), tx = summarise_side(profile, &port, true);
        /* The vendor takes the span for a reading of the host's monotonic clock. */
        int64_t time = samples->time[rows[end - 1]] - samples->host_uptime[first];
        port_summary_add(profile->port_summary,
                         (struct port_summary_row){samples->device[first], samples->is_roce[first],
                                                   samples->port[first], time, port.speed, rx, tx});
    }
    memory_free(profile->memory, rows);
}

void report_samplers(struct profile *profile)
{
    for (size_t i = 0; i < profile->facts->device_count; i++) {
        uint32_t device = profile->facts->devices[i].id;
        summarise_hbm(profile, device);
        summarise_ddr(profile, device);
        summarise_llc(profile, device);
        summarise_hccs(profile, device);
        summarise_pcie(profile, device);
    }
    summarise_ports(profile);
}
