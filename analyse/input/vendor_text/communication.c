#include "analyse/input/vendor_text/communication.h"

#include "analyse/base/json_stream.h"
#include "analyse/input/vendor_text/files.h"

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

/* Its Wait Time is not read: the main stream also waits while the other streams move the data. */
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
    text_communication_add(reader->profile->text_communication,
                           (struct text_communication_row){
                               start < 0 ? NO_INTEGER : start, duration, reader->device, string_of(reader, entry->step),
                               string_of(reader, entry->name), string_of(reader, entry->hash)});
}

void decode_text_communication(const struct capture *capture, struct profile *profile)
{
    const struct raw_stream *files = text_files(capture, TEXT_COLLECTIVES);
    struct collective_reader state = {.reader = table_reader_for(capture, profile, NULL)};
    for (const struct raw_slice *file = files->slices; file < files->slices + files->slice_count; file++) {
        state.reader.device = device_of_file(capture, file->path);
        state.tally = (struct tally){.bytes = file->size};
        problems_raise(profile->problem_log, PROBLEM_cut_export,
                       !read_communication(profile->memory, file->path, take_collective, &state), file->path);
        problems_raise(profile->problem_log, PROBLEM_unreadable_row, state.tally.rejected, file->path);
        problems_tally(profile->problem_log, files->kind, state.tally);
    }
    table_reader_free(&state.reader);
}
