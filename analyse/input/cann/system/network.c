/*
 * host_network, where each sample is a copy of /proc/net/dev; and the cards and other sizes that info.json gives the
 * host. Only cards with a stated speed are counted.
 */
#include "analyse/base/json.h"
#include "analyse/input/cann/system/lines.h"

#define BYTES_IN_A_MEGABIT 125000.0

struct card_reading {
    int64_t received, sent;
    size_t sample; /* counted from 1 */
};

struct card {
    double line_rate;
    struct card_reading last, current;
};

struct network_reader {
    struct profile *profile;
    struct byte_map numbers; /* of the cards, by name */
    struct card *cards;
    uint32_t *seen; /* the cards of the current sample */
    size_t seen_count, sample, last_sample;
    int64_t last_time;
};

static double line_rate_of(const json_t *card)
{
    return BYTES_IN_A_MEGABIT * (double)MAX(json_integer_at(card, "speed", 0), 0);
}

static bool read_card(void *context, struct text_span line)
{
    struct network_reader *state = context;
    if (span_find(line, "|")) /* a heading */
        return true;
    const char *colon = memrchr(line.at, ':', span_length(line));
    if (!colon)
        return false;
    struct card_reading reading = {.sample = state->sample};
    struct text_span counters = {colon + 1, line.end};
    if (!take_number(&counters, 0, &reading.received))
        return false;
    skip_words(&counters, 7);
    if (!take_number(&counters, 0, &reading.sent))
        return false;
    uint32_t card = byte_map_at(&state->numbers, line.at, (size_t)(colon - line.at))->value;
    if (card == KEY_ABSENT)
        return true;
    /* A card that comes twice shows that the line which opens the next sample was lost. */
    if (state->cards[card].current.sample == state->sample)
        return false;
    state->cards[card].current = reading;
    state->seen[state->seen_count++] = card;
    return true;
}

static void finish_network_sample(void *context, int64_t time, bool is_whole)
{
    struct network_reader *state = context;
    double bytes = 0, line_rate = 0;
    for (size_t i = 0; is_whole && i < state->seen_count; i++) {
        struct card *card = &state->cards[state->seen[i]];
        int64_t received = card->current.received - card->last.received, sent = card->current.sent - card->last.sent;
        if (state->last_sample && card->last.sample == state->last_sample && received >= 0 && sent >= 0) {
            bytes += (double)(received + sent);
            line_rate += card->line_rate;
        }
        card->last = card->current;
    }
    if (line_rate > 0 && time > state->last_time) {
        double speed = bytes * 1e9 / (double)(time - state->last_time);
        host_traffic_add(state->profile->host_traffic,
                         (struct host_traffic_row){state->last_time, speed, percent_of(speed, line_rate),
                                                   state->last_time >= state->profile->facts->start});
    }
    if (is_whole) {
        state->last_time = time;
        state->last_sample = state->sample;
    }
    state->seen_count = 0;
    state->sample++;
}

void decode_host_traffic(const struct capture *capture, struct profile *profile)
{
    struct memory *memory = profile->memory;
    const json_t *cards = json_object_get(capture->host.info, "netCard");
    size_t count = json_array_size(cards);
    struct network_reader state = {profile, byte_map_empty(memory), ALLOCATE(memory, struct card, count),
                                   ALLOCATE(memory, uint32_t, count), .sample = 1};
    for (size_t i = 0; i < count; i++) {
        const char *name = json_text_at(json_array_get(cards, i), "netCardName");
        state.cards[i].line_rate = line_rate_of(json_array_get(cards, i));
        if (state.cards[i].line_rate > 0)
            byte_map_at(&state.numbers, name, strlen(name))->value = (uint32_t)i;
    }
    read_timed_samples(capture, "host_network.data", &(struct sample_parser){read_card, finish_network_sample, &state});
    byte_map_free(&state.numbers);
    memory_free(memory, state.cards);
    memory_free(memory, state.seen);
}

void decode_host_size(const struct capture *capture, struct profile *profile)
{
    const json_t *info = capture->host.info, *cards = json_object_get(info, "netCard");
    struct host_size_row size = {.cpus = json_integer_at(info, "cpuNums", 0),
                                 .memory = json_integer_at(info, "memoryTotal", 0),
                                 .tick_rate = (double)json_integer_at(info, "sysClockFreq", 0)};
    for (size_t i = 0; i < json_array_size(cards); i++)
        size.line_rate += line_rate_of(json_array_get(cards, i));
    host_size_add(profile->host_size, size);
}
