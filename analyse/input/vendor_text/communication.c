#include "analyse/input/vendor_text/communication.h"

#include "analyse/base/json_stream.h"
#include "analyse/input/vendor_text/files.h"
#include "analyse/model/collective_layout.h"
#include "analyse/model/job.h"
#include "analyse/model/transfers.h"
#include "schemas/codes.h"

struct walk {
    struct text_stream text;
    struct buffer step, key;
    entry_handler *handler;
    void *context;
};

static struct text_span span_in(struct buffer *buffer)
{
    const char *text = buffer_text(buffer);
    return (struct text_span){text, text + buffer->length};
}

static void take_entry(struct walk *walk, struct text_span value)
{
    struct text_span key = span_in(&walk->key);
    const char *at = memrchr(key.at, '@', span_length(key));
    if (!span_starts_with(key, "Total"))
        walk->handler(
            &(struct communication_entry){
                span_in(&walk->step), {key.at, at ? at : key.end}, {at ? at + 1 : key.end, key.end}, value},
            walk->context);
}

/* The steps hold the classes p2p and collective, which hold the entries. */
static bool walk_object(struct walk *walk, unsigned depth)
{
    if (!json_stream_enter(&walk->text, '{'))
        return false;
    for (struct text_span value; json_stream_next(&walk->text, &value);) {
        walk->key.length = 0;
        json_unquote(&walk->key, value);
        struct text_span key = span_in(&walk->key);
        bool is_step = !depth && span_starts_with(key, "step");
        if (is_step) {
            walk->step.length = 0;
            buffer_add(&walk->step, key.at + strlen("step"), span_length(key) - strlen("step"));
        }
        if (is_step || (depth < 2 && (span_is(key, "p2p") || span_is(key, "collective")))) {
            if (!walk_object(walk, depth + 1))
                return false;
        } else if (json_stream_next(&walk->text, &value)) {
            take_entry(walk, value);
        }
    }
    return json_stream_leave(&walk->text);
}

bool read_communication(struct memory *memory, const char *path, entry_handler *handler, void *context)
{
    struct walk walk = {text_stream_open(memory, open_regular(path, &(struct error){{0}})),
                        {.memory = memory},
                        {.memory = memory},
                        handler,
                        context};
    bool is_whole = walk_object(&walk, 0);
    text_stream_close(&walk.text);
    buffer_free(&walk.step);
    buffer_free(&walk.key);
    return is_whole;
}

struct collective_reader {
    struct table_reader reader;
    struct tally tally;
    struct buffer scratch;
};

static struct text_span member_of(struct text_span object, const char *name)
{
    for (struct text_span inside = json_inside(object), key, value; json_next_member(&inside, &key, &value);)
        if (span_is(key, name))
            return value;
    return span_of("");
}

static string_id string_of(struct table_reader *reader, struct text_span text)
{
    return span_length(text) ? cache_span(&reader->strings, text) : NO_STRING;
}

/* The vendor's MB have a million bytes, and its ms as many ns. Negative if it is no such figure. */
static double millions_of(struct text_span number)
{
    return (double)json_fixed_point(number, 6, -1);
}

/* SDMA, which is the sum of the copies over several kinds, and LOCAL are no links. */
static uint32_t link_named(struct text_span name)
{
    return span_is(name, "HCCS")   ? LINK_HCCS
           : span_is(name, "RDMA") ? LINK_ROCE
           : span_is(name, "PCIE") ? LINK_PCIE
           : span_is(name, "SIO")  ? LINK_SIO
                                   : LINK_ON_CHIP;
}

/* Each size has its count and its time. False if one cannot be read. */
static bool sum_sizes(struct text_span sizes, struct text_traffic_row *traffic)
{
    for (struct text_span inside = json_inside(sizes), key, value; json_next_member(&inside, &key, &value);) {
        struct text_span pair = json_inside(value), count_text, time_text;
        if (!json_next(&pair, &count_text) || !json_next(&pair, &time_text))
            return false;
        double bytes = millions_of(key), count = (double)json_fixed_point(count_text, 0, -1),
               ns = millions_of(time_text);
        if (bytes < 0 || count < 0 || count > UINT32_MAX || ns < 0)
            return false;
        traffic->bytes += count * bytes;
        traffic->small_ns += bytes < SMALLEST_PAYLOAD ? ns : 0;
        traffic->payloads += bytes < SMALLEST_PAYLOAD ? 0 : count;
    }
    return true;
}

static void take_traffic(struct profile *profile, row_id entry, struct text_span kinds)
{
    for (struct text_span inside = json_inside(kinds), key, value; json_next_member(&inside, &key, &value);) {
        struct text_traffic_row traffic = {entry, link_named(key), .bytes = 0};
        if (traffic.link != LINK_ON_CHIP && sum_sizes(member_of(value, "Size Distribution"), &traffic) &&
            traffic.bytes > 0)
            text_traffic_add(profile->text_traffic, traffic);
    }
}

/*
 * Its Wait Time and Transit Time are not read. They are those of the main stream, which also waits while the other
 * streams move the data, and they are 0 where that stream does neither.
 */
static void take_collective(const struct communication_entry *entry, void *context)
{
    struct collective_reader *state = context;
    struct table_reader *reader = &state->reader;
    struct text_span times = member_of(entry->value, "Communication Time Info");
    int64_t start = json_fixed_point(member_of(times, "Start Timestamp(us)"), 3, NO_INTEGER),
            duration = json_fixed_point(member_of(times, "Elapse Time(ms)"), 6, NO_INTEGER);
    if (duration < 0 || duration > LATEST_TIME / 2 || start > LATEST_TIME / 2) {
        state->tally.rejected++;
        return;
    }
    state->tally.used++;
    row_id row = text_communication_add(reader->profile->text_communication,
                                        (struct text_communication_row){start < 0 ? NO_INTEGER : start, duration,
                                                                        reader->device, string_of(reader, entry->step),
                                                                        string_of(reader, entry->name),
                                                                        string_of(reader, entry->hash)});
    take_traffic(reader->profile, row, member_of(entry->value, "Communication Bandwidth Info"));
}

/* The fastest and the slowest collectives of a family are listed again, as in allreduce-top1. */
static bool repeats_collective(struct text_span name)
{
    while (span_length(name) && is_digit(name.end[-1]))
        name.end--;
    return span_ends_with(name, "-top") || span_ends_with(name, "-middle") || span_ends_with(name, "-bottom");
}

/* Such as 3-5. */
static bool read_ends(struct text_span key, struct text_link_row *link)
{
    const char *dash = memchr(key.at, '-', span_length(key));
    uint64_t member, peer;
    if (!dash || !parse_unsigned(key.at, (size_t)(dash - key.at), &member) ||
        !parse_unsigned(dash + 1, (size_t)(key.end - dash - 1), &peer))
        return false;
    /* A task without a peer names the highest number. */
    link->member = member < MOST_RANKS ? (uint32_t)member : NO_ID;
    link->peer = peer < MOST_RANKS ? (uint32_t)peer : link->member;
    return true;
}

static void take_links(const struct communication_entry *entry, void *context)
{
    struct collective_reader *state = context;
    struct table_reader *reader = &state->reader;
    struct text_span name = entry->name;
    if (repeats_collective(name))
        return;
    bool is_total = span_ends_with(name, "-total");
    name.end -= is_total ? strlen("-total") : 0;
    struct text_link_row link = {reader->device, string_of(reader, entry->step), string_of(reader, name),
                                 string_of(reader, entry->hash), .member = NO_ID};
    /* Releases differ in their families, so each is taken for the one that its collectives have here. */
    if (is_total)
        link.name = family_of_collective(&reader->strings, text_of(reader->profile, link.name));
    for (struct text_span inside = json_inside(entry->value), key, value; json_next_member(&inside, &key, &value);) {
        link.link = link_named(json_text(&state->scratch, member_of(value, "Transport Type")));
        link.bytes = millions_of(member_of(value, "Transit Size(MB)"));
        link.ns = millions_of(member_of(value, "Transit Time(ms)"));
        bool is_read = read_ends(key, &link) && link.bytes >= 0 && link.ns >= 0;
        ++*(is_read ? &state->tally.used : &state->tally.rejected);
        if (is_read && link.member != NO_ID)
            text_link_add(reader->profile->text_link, link);
    }
}

static void read_files(struct collective_reader *state, enum text_kind kind, entry_handler *handler)
{
    const struct raw_stream *files = text_files(state->reader.capture, kind);
    struct profile *profile = state->reader.profile;
    for (const struct raw_slice *file = files->slices; file < files->slices + files->slice_count; file++) {
        state->reader.device = device_of_file(state->reader.capture, file->path);
        state->tally = (struct tally){.bytes = file->size};
        problems_raise(profile->problem_log, PROBLEM_cut_export,
                       !read_communication(profile->memory, file->path, handler, state), file->path);
        problems_raise(profile->problem_log, PROBLEM_unreadable_row, state->tally.rejected, file->path);
        problems_tally(profile->problem_log, files->kind, state->tally);
    }
}

void decode_text_communication(const struct capture *capture, struct profile *profile)
{
    struct collective_reader state = {table_reader_for(capture, profile, NULL), .scratch = {.memory = profile->memory}};
    read_files(&state, TEXT_COLLECTIVES, take_collective);
    read_files(&state, TEXT_LINKS, take_links);
    buffer_free(&state.scratch);
    table_reader_free(&state.reader);
}
