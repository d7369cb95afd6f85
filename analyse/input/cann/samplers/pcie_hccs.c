/* pcie.data and hccs.data: the device's links to its host and to its neighbours. */
#include "analyse/input/cann/samplers/samplers.h"

enum { PCIE_MEASURES = 7, PCIE_LATENCY = 3 };

static void read_pcie(const struct capture *capture, struct profile *profile)
{
    struct reader reader = reader_open(capture, "pcie.data", &(struct framing){.size = 96});
    while (reader_next(&reader)) {
        struct record record = reader.record;
        row_id first = profile->pcie_measure->count;
        bool has_traffic = false;
        for (size_t i = 0; i < PCIE_MEASURES; i++) {
            int64_t scale = i == PCIE_LATENCY ? 1 : 1000000; /* from bytes a µs */
            uint32_t minimum = record_u32(record, 12 + 12 * i), maximum = record_u32(record, 16 + 12 * i);
            /* A minimum starts at its highest value, and stays there if nothing is measured. */
            bool is_measured = minimum <= maximum;
            has_traffic |= is_measured;
            pcie_measure_add(profile->pcie_measure,
                             (struct pcie_measure_row){is_measured, is_measured ? scale * minimum : 0, scale * maximum,
                                                       scale * record_u32(record, 20 + 12 * i)});
        }
        int64_t time = clock_time(&reader.stream->folder->uptime_clock, record_u64(record, 0));
        pcie_sample_add(profile->pcie_sample,
                        (struct pcie_sample_row){time, reader_device(&reader),
                                                 has_traffic && is_in_session(&reader, time), first, first + 1,
                                                 first + 2, first + 3, first + 4, first + 5, first + 6});
    }
    reader_close(&reader);
}

/* A line has the bytes sent and received so far. An interval in which either count restarted is left out. */
static void read_hccs(const struct capture *capture, struct profile *profile)
{
    struct sample_line before = {0};
    const struct raw_stream *previous_stream = NULL;
    struct reader reader = reader_open(capture, "hccs.data", &(struct framing){0});
    for (struct sample_line line; next_sample_line(&reader, 2, &line);) {
        const struct clock *clock = &reader.stream->folder->uptime_clock;
        int64_t time = clock_time(clock, line.stamp), elapsed = time - clock_time(clock, before.stamp);
        if (previous_stream == reader.stream && elapsed > 0 && line.fields[0] >= before.fields[0] &&
            line.fields[1] >= before.fields[1])
            hccs_sample_add(profile->hccs_sample,
                            (struct hccs_sample_row){
                                time, reader_device(&reader), is_in_session(&reader, time),
                                whole_amount(per_second((double)(line.fields[0] - before.fields[0]), elapsed)),
                                whole_amount(per_second((double)(line.fields[1] - before.fields[1]), elapsed))});
        before = line;
        previous_stream = reader.stream;
    }
    reader_close(&reader);
}

void decode_links(const struct capture *capture, struct profile *profile)
{
    read_pcie(capture, profile);
    read_hccs(capture, profile);
}
