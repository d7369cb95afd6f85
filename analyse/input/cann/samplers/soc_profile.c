/* stars_soc_profile.data and qos.data: QoS bandwidths, traffic between dies, and load levels. */
#include "analyse/base/json.h"
#include "analyse/input/cann/device.h"
#include "analyse/input/cann/samplers/samplers.h"
#include "schemas/enumerations.h"

enum { FUNCTION_QOS = 24, FUNCTION_SIO = 25, FUNCTION_ACCELERATOR = 26, FUNCTION_SOC = 28 };
enum { QOS_CLASSES = 10, SIO_CHANNELS = 8, MOST_DIES = 3 };

static const char *const SIO_COUNTERS[SIO_CHANNELS] = {"req_rx", "rsp_rx", "snp_rx", "dat_rx",
                                                       "req_tx", "rsp_tx", "snp_tx", "dat_tx"};

/* What is known of the device whose records are being read. */
struct device_state {
    struct profile *profile;
    const struct cann_folder *folder;
    string_id qos_names[QOS_CLASSES], sio_names[SIO_CHANNELS];
    size_t qos_count;
    row_id qos_rows[QOS_CLASSES], sio_rows[SIO_CHANNELS]; /* the latest of die_counter */
    int64_t sio_times[MOST_DIES];                         /* 0 before a die's first sample */
};

static void follow_device(struct device_state *state, const struct reader *reader)
{
    if (state->folder == reader->stream->folder)
        return;
    *state = (struct device_state){.profile = state->profile, .folder = reader->stream->folder};
    const char *events = json_text_at(state->folder->sample, "qosEvents");
    for (; *events && state->qos_count < QOS_CLASSES; state->qos_count++) {
        int length = (int)strcspn(events, ",");
        state->qos_names[state->qos_count] = strings_printf(state->profile->strings, "QoS %.*s", length, events);
        state->qos_rows[state->qos_count] = NO_ROW;
        events += length + (events[length] == ',');
    }
    for (size_t i = 0; i < SIO_CHANNELS; i++) {
        state->sio_names[i] = intern(state->profile, SIO_COUNTERS[i]);
        state->sio_rows[i] = NO_ROW;
    }
}

/* The other dies keep their latest values. */
static void set_die_counter(struct die_counter_table *table, row_id *latest, struct die_counter_row row, size_t die,
                            double value)
{
    if (*latest == NO_ROW || table->time[*latest] != row.time) {
        row.first = *latest == NO_ROW ? NO_REAL : table->first[*latest];
        row.second = *latest == NO_ROW ? NO_REAL : table->second[*latest];
        row.third = *latest == NO_ROW ? NO_REAL : table->third[*latest];
        *latest = die_counter_add(table, row);
    }
    (die == 0 ? table->first : die == 1 ? table->second : table->third)[*latest] = value;
}

/* Chips with 32-bit task ids count by die, and leave the first two values unused. */
static void add_qos(struct device_state *state, struct reader *reader, int64_t time)
{
    struct profile *profile = state->profile;
    bool has_die = has_wide_task_ids(profile->facts);
    int64_t die = has_die ? record_u16(reader->record, 0) >> 10 : -1;
    if (die > 1) {
        reader_reject(reader);
        return;
    }
    for (size_t i = 0; i < state->qos_count; i++) {
        int64_t megabytes = record_u32(reader->record, (has_die ? 32 : 24) + 4 * i);
        qos_sample_add(profile->qos_sample, (struct qos_sample_row){time, state->folder->device, die, has_die,
                                                                    state->qos_names[i], megabytes, megabytes << 20});
        if (has_die)
            set_die_counter(
                profile->die_counter, &state->qos_rows[i],
                (struct die_counter_row){.time = time, .device = state->folder->device, .name = state->qos_names[i]},
                (size_t)die, (double)megabytes);
    }
}

static void add_sio(struct device_state *state, struct reader *reader, int64_t time)
{
    static const struct enumerator TWO_DIES[] = {{0, "die 0"}, {1, "die 1"}, {0}};
    static const struct enumerator THREE_DIES[] = {{0, "D-DIE0"}, {2, "U-DIE0"}, {3, "U-DIE1"}, {0}};
    struct profile *profile = state->profile;
    bool is_wide = has_wide_task_ids(profile->facts);
    uint32_t number = is_wide ? record_u16(reader->record, 0) >> 10 : record_u16(reader->record, 18);
    const char *name = enumerator_name(is_wide ? THREE_DIES : TWO_DIES, number);
    if (!name) {
        reader_skip(reader);
        return;
    }
    size_t die = is_wide && number ? number - 1 : number;
    int64_t previous = state->sio_times[die];
    state->sio_times[die] = time;
    if (!previous || time <= previous || !is_in_session(reader, time))
        return;
    double rates[SIO_CHANNELS];
    for (size_t i = 0; i < SIO_CHANNELS; i++) {
        rates[i] = per_second(record_u32(reader->record, (is_wide && i < 4 ? 28 : 32) + 4 * i), time - previous);
        struct die_counter_row row = {.time = time,
                                      .device = state->folder->device,
                                      .is_sio = true,
                                      .has_three_dies = is_wide,
                                      .name = state->sio_names[i]};
        set_die_counter(profile->die_counter, &state->sio_rows[i], row, die, rates[i] / MIB);
    }
    sio_sample_add(profile->sio_sample,
                   (struct sio_sample_row){time, state->folder->device, intern(profile, name), rates[0], rates[1],
                                           rates[2], rates[3], rates[4], rates[5], rates[6], rates[7]});
}

static void add_accelerator(struct profile *profile, const struct reader *reader, int64_t time)
{
    struct record record = reader->record;
    struct accelerator_level_row level = {.time = time,
                                          .device = reader_device(reader),
                                          .accelerator = record_u16(record, 18),
                                          .write_bandwidth = record_u32(record, 32),
                                          .read_bandwidth = record_u32(record, 40),
                                          .write_outstanding = record_u32(record, 48),
                                          .read_outstanding = record_u32(record, 56)};
    accelerator_level_add(profile->accelerator_level, level);

    struct accelerator_peak_table *peaks = profile->accelerator_peak;
    row_id last = peaks->count - 1;
    if (!peaks->count || peaks->time[last] != time || peaks->device[last] != level.device)
        last = accelerator_peak_add(peaks, (struct accelerator_peak_row){.time = time, .device = level.device});
    peaks->read_bandwidth[last] = MAX(peaks->read_bandwidth[last], level.read_bandwidth);
    peaks->write_bandwidth[last] = MAX(peaks->write_bandwidth[last], level.write_bandwidth);
    peaks->read_outstanding[last] = MAX(peaks->read_outstanding[last], level.read_outstanding);
    peaks->write_outstanding[last] = MAX(peaks->write_outstanding[last], level.write_outstanding);
}

static void read_profile_record(struct device_state *state, struct reader *reader)
{
    int64_t time = reader_device_time(reader, 8);
    unsigned function = record_u8(reader->record, 0) & 0x3F;
    bool in_session = is_in_session(reader, time);
    if (function == FUNCTION_SIO) {
        add_sio(state, reader, time);
    } else if (function == FUNCTION_QOS && in_session) {
        add_qos(state, reader, time);
    } else if (function == FUNCTION_ACCELERATOR && in_session) {
        add_accelerator(state->profile, reader, time);
    } else if (function == FUNCTION_SOC && in_session) {
        uint32_t levels = record_u16(reader->record, 32);
        soc_level_add(state->profile->soc_level,
                      (struct soc_level_row){time, reader_device(reader), levels & 7, levels >> 3 & 0xFF});
    } else if (function != FUNCTION_QOS && function != FUNCTION_ACCELERATOR && function != FUNCTION_SOC) {
        skip_unread_record(reader);
    } else {
        reader_skip(reader);
    }
}

void decode_soc_profile(const struct capture *capture, struct profile *profile)
{
    struct device_state state = {.profile = profile};
    struct reader reader = reader_open(capture, "stars_soc_profile.data",
                                       &(struct framing){.size = 64, .magic = STARS_MAGIC, .magic_offset = 2});
    while (reader_next(&reader)) {
        follow_device(&state, &reader);
        read_profile_record(&state, &reader);
    }
    reader_close(&reader);

    reader = reader_open(capture, "qos.data", &(struct framing){.size = 64});
    while (reader_next(&reader)) {
        follow_device(&state, &reader);
        int64_t time = reader_device_time(&reader, 16);
        if (is_in_session(&reader, time))
            add_qos(&state, &reader, time);
        else
            reader_skip(&reader);
    }
    reader_close(&reader);
}
