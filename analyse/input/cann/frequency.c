/* lpmFreqConv and lpmInfoConv: changes of the AI Core frequency. */
#include "analyse/capture/decoder.h"
#include "analyse/model/sort.h"

#define MOST_CHANGES 55
#define QUANTITY_FREQUENCY 0

static void read_kind(const struct capture *capture, struct profile *profile, const char *kind, bool is_only_frequency)
{
    struct reader reader = reader_open(capture, kind, &(struct framing){.size = 888});
    while (reader_next(&reader)) {
        uint32_t count = record_u32(reader.record, 0);
        if (count > MOST_CHANGES)
            reader_reject(&reader);
        else if (!is_only_frequency && record_u32(reader.record, 4) != QUANTITY_FREQUENCY)
            reader_skip(&reader);
        else
            for (size_t offset = 8; offset < 8 + 16 * count; offset += 16)
                frequency_change_add(
                    profile->frequency_change,
                    (struct frequency_change_row){reader_device_time(&reader, offset), reader_device(&reader),
                                                  record_u32(reader.record, offset + 8), is_only_frequency});
    }
    reader_close(&reader);
}

void decode_frequency(const struct capture *capture, struct profile *profile)
{
    read_kind(capture, profile, "lpmFreqConv.data", true);
    read_kind(capture, profile, "lpmInfoConv.data", false);
    table_sort(&profile->frequency_change->any, profile->frequency_change->time);
}
