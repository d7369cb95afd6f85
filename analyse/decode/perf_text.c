#include "analyse/decode/perf_text.h"

#include <ctype.h>

struct header {
    struct text_span command, ids, event, rest;
    struct perf_reading reading;
    bool has_time;
};

struct reader {
    struct perf_naming naming;
    perf_consumer *consume;
    void *context;
    struct perf_tally tally;
    enum { FORMAT_UNKNOWN, FORMAT_SCRIPT, FORMAT_FOLDED } format;

    enum { BETWEEN_SAMPLES, IN_SAMPLE, IN_OTHER_EVENT } place;
    struct perf_reading sample;
    bool has_own_frame; /* from its first line, as without a call chain */
    struct buffer event, root;
    struct buffer frames; /* innermost first, each line's behind a newline */
    struct buffer stack;
};

static void add_span(struct buffer *out, struct text_span span)
{
    buffer_add(out, span.at, span_length(span));
}

static struct text_span contents_of(struct buffer *buffer)
{
    const char *text = buffer_text(buffer);
    return (struct text_span){text, text + buffer->length};
}

static struct text_span next_word(struct text_span *rest)
{
    while (rest->at < rest->end && is_blank(*rest->at))
        rest->at++;
    const char *start = rest->at;
    while (rest->at < rest->end && !is_blank(*rest->at))
        rest->at++;
    return (struct text_span){start, rest->at};
}

static bool is_made_of(struct text_span word, const char *letters)
{
    for (const char *at = word.at; at < word.end; at++)
        if (!*at || !strchr(letters, *at))
            return false;
    return word.at < word.end;
}

static bool ends_in(struct text_span span, char letter)
{
    return span.at < span.end && span.end[-1] == letter;
}

static uint64_t number_of(struct text_span word, int decimals)
{
    uint64_t number;
    bool is_negative;
    return span_fixed_point(word, decimals, &number, &is_negative) ? number : 0;
}

/* What follows the ids: [cpu], time:, period and event:, each of which may be missing. */
static void read_fields(struct header *header, struct text_span rest)
{
    struct text_span word = next_word(&rest);
    if (span_starts_with(word, "[") && is_made_of(word, "[]-0123456789"))
        word = next_word(&rest);
    header->has_time = ends_in(word, ':') && is_made_of(word, "0123456789.:");
    if (header->has_time) {
        header->reading.time = (int64_t)MIN(number_of((struct text_span){word.at, word.end - 1}, 9), INT64_MAX / 2);
        word = next_word(&rest);
    }
    header->reading.weight = 1;
    if (is_made_of(word, "0123456789")) {
        header->reading.weight = MAX(number_of(word, 0), 1);
        word = next_word(&rest);
    }
    header->event = ends_in(word, ':') ? word : (struct text_span){word.end, word.end};
    header->rest = rest;
}

/* A command may hold spaces and numbers, so the ids are the first that the other fields follow. */
static bool read_header(struct text_span line, bool needs_time, struct header *header)
{
    struct text_span rest = line, word = next_word(&rest);
    for (const char *command_end = word.end; span_length(word = next_word(&rest)); command_end = word.end) {
        if (!is_made_of(word, "0123456789/-"))
            continue;
        *header = (struct header){.command = {line.at, command_end}, .ids = word};
        read_fields(header, rest);
        if (!header->has_time && (needs_time || (!span_length(header->event) && span_length(span_trimmed(rest)))))
            continue;
        const char *slash = span_find(word, "/");
        header->reading.pid = (uint32_t)number_of((struct text_span){word.at, slash ? slash : word.end}, 0);
        header->reading.thread = (uint32_t)number_of((struct text_span){slash ? slash + 1 : word.at, word.end}, 0);
        return true;
    }
    return false;
}

static void name_root(struct reader *reader, const struct header *header)
{
    struct buffer *root = &reader->root;
    root->length = 0;
    for (const char *at = header->command.at; at < header->command.end; at++)
        buffer_add(root, *at == ' ' ? "_" : *at == ';' ? ":" : at, 1);
    const char *slash = span_find(header->ids, "/");
    if (!reader->naming.pid && !reader->naming.tid)
        return;
    buffer_add_text(root, "-");
    add_span(root, slash ? (struct text_span){header->ids.at, slash} : span_of("?"));
    if (reader->naming.tid) {
        buffer_add_text(root, "/");
        add_span(root, (struct text_span){slash ? slash + 1 : header->ids.at, header->ids.end});
    }
}

struct frame {
    struct text_span address, symbol, module;
};

/* "address symbol+offset (module)", in which the symbol may hold anything. */
static bool read_frame(struct text_span line, struct frame *frame)
{
    frame->address = next_word(&line);
    if (!is_made_of(frame->address, "0123456789abcdefx") || !ends_in(line, ')'))
        return false;
    const char *opening = line.end - 1;
    while (opening > line.at && !(opening[0] == '(' && opening[-1] == ' '))
        opening--;
    if (opening == line.at)
        return false;
    frame->module = (struct text_span){opening + 1, line.end - 1};
    frame->symbol = span_trimmed((struct text_span){line.at, opening - 1});
    if (!span_length(frame->symbol))
        frame->symbol = span_of(" "); /* as the reference script names a frame for which perf printed nothing */
    const char *offset = frame->symbol.end;
    while (offset > frame->symbol.at && isxdigit((uint8_t)offset[-1]))
        offset--;
    if (offset < frame->symbol.end && offset - frame->symbol.at >= 3 && memcmp(offset - 3, "+0x", 3) == 0)
        frame->symbol.end = offset - 3;
    return true;
}

/* Cuts off the arguments, but not "(anonymous namespace)" or the receiver of a Go method. */
static struct text_span without_arguments(struct text_span name)
{
    const char *receiver = span_find(name, ".(");
    if (receiver && span_find((struct text_span){receiver + 2, name.end}, ")."))
        return name;
    for (const char *at = name.at; at < name.end; at++)
        if (*at == '(' && !span_starts_with((struct text_span){at, name.end}, "(anonymous namespace)"))
            return (struct text_span){name.at, at};
    return name;
}

static void add_tidied(struct buffer *out, struct text_span name)
{
    char *end = buffer_room(out, span_length(name));
    for (const char *at = name.at; at < name.end; at++)
        if (*at != '"' && *at != '\'')
            *end++ = (char)(*at == ';' ? ':' : *at);
    buffer_commit(out, end);
}

static void add_function(struct reader *reader, struct text_span name, const struct frame *frame)
{
    struct buffer *out = &reader->frames;
    if (!span_is(name, "[unknown]")) {
        name = without_arguments(name);
        name.at +=
            span_starts_with(contents_of(&reader->root), "java") && span_starts_with(name, "L") && span_find(name, "/");
        add_tidied(out, name);
        return;
    }
    const char *slash = memrchr(frame->module.at, '/', span_length(frame->module));
    buffer_add_text(out, "[");
    add_tidied(out, span_is(frame->module, "[unknown]")
                        ? span_of("unknown")
                        : (struct text_span){slash ? slash + 1 : frame->module.at, frame->module.end});
    if (reader->naming.addresses) {
        buffer_add_text(out, " <");
        add_span(out, frame->address);
        buffer_add_text(out, ">");
    }
    buffer_add_text(out, "]");
}

static const char *mark_of(const struct reader *reader, struct text_span module)
{
    bool is_image = span_length(module) >= 7 && span_is((struct text_span){module.end - 7, module.end}, "vmlinux");
    if (reader->naming.kernel && (span_starts_with(module, "[") || is_image) && !span_find(module, "unknown"))
        return "_[k]";
    return reader->naming.jit && span_find(module, "/tmp/perf-") && span_find(module, ".map") ? "_[j]" : "";
}

/* A symbol may be a chain of inlined functions: outer->inner. */
static void add_frame(struct reader *reader, const struct frame *frame)
{
    if (span_starts_with(frame->symbol, "("))
        return;
    for (struct text_span rest = frame->symbol; rest.at < rest.end;) {
        bool is_inlined = rest.at != frame->symbol.at;
        const char *arrow = span_find(rest, "->");
        buffer_add_text(&reader->frames, is_inlined ? ";" : "\n");
        add_function(reader, (struct text_span){rest.at, arrow ? arrow : rest.end}, frame);
        struct text_span so_far = contents_of(&reader->frames);
        if (!is_inlined)
            buffer_add_text(&reader->frames, mark_of(reader, frame->module));
        else if (span_length(so_far) < 4 || !span_is((struct text_span){so_far.end - 4, so_far.end}, "_[i]"))
            buffer_add_text(&reader->frames, "_[i]");
        rest.at = arrow ? arrow + 2 : rest.end;
    }
}

static void end_sample(struct reader *reader)
{
    if (reader->place == IN_SAMPLE) {
        reader->stack.length = 0;
        add_span(&reader->stack, contents_of(&reader->root));
        for (struct text_span rest = contents_of(&reader->frames); rest.at < rest.end;) {
            const char *start = memrchr(rest.at, '\n', span_length(rest));
            buffer_add_text(&reader->stack, ";");
            add_span(&reader->stack, (struct text_span){start + 1, rest.end});
            rest.end = start;
        }
        reader->sample.stack = contents_of(&reader->stack);
        reader->consume(reader->context, &reader->sample);
        reader->tally.samples++;
    }
    reader->place = BETWEEN_SAMPLES;
}

static void begin_sample(struct reader *reader, const struct header *header)
{
    end_sample(reader);
    reader->format = FORMAT_SCRIPT;
    if (!reader->event.length)
        add_span(&reader->event, header->event);
    if (span_length(header->event) != reader->event.length ||
        (reader->event.length && memcmp(header->event.at, reader->event.bytes, reader->event.length) != 0)) {
        reader->tally.other_events++;
        reader->place = IN_OTHER_EVENT;
        return;
    }
    reader->place = IN_SAMPLE;
    reader->sample = header->reading;
    reader->frames.length = 0;
    name_root(reader, header);
    struct frame frame;
    reader->has_own_frame = read_frame(header->rest, &frame);
    if (reader->has_own_frame)
        add_frame(reader, &frame);
}

static bool take_frame(struct reader *reader, struct text_span line)
{
    struct frame frame;
    if (reader->place == BETWEEN_SAMPLES || !read_frame(line, &frame))
        return false;
    if (reader->has_own_frame)
        reader->frames.length = reader->has_own_frame = false;
    if (reader->place == IN_SAMPLE)
        add_frame(reader, &frame);
    return true;
}

static bool take_folded(struct reader *reader, struct text_span line)
{
    struct text_span weight = {line.end, line.end};
    while (weight.at > line.at && !is_blank(weight.at[-1]))
        weight.at--;
    struct perf_reading reading = {.stack = span_trimmed((struct text_span){line.at, weight.at}), .is_folded = true};
    bool is_negative;
    if (!span_length(reading.stack) || !span_fixed_point(weight, 0, &reading.weight, &is_negative) || is_negative)
        return false;
    reader->format = FORMAT_FOLDED;
    reader->consume(reader->context, &reading);
    reader->tally.samples++;
    return true;
}

static bool take_line(struct reader *reader, struct text_span whole)
{
    struct text_span line = span_trimmed(whole);
    struct header header;
    if (!span_length(line)) {
        end_sample(reader);
        return true;
    }
    if (*line.at == '#')
        return true;
    if (reader->format == FORMAT_FOLDED)
        return take_folded(reader, line);
    if (*whole.at == '\t' && take_frame(reader, line))
        return true;
    /* With neither time nor event, the first line of a sample is a name and a number, as a folded stack is. */
    bool is_header = read_header(line, true, &header);
    if (!is_header && take_frame(reader, line))
        return true;
    if (is_header ||
        (read_header(line, false, &header) && (span_length(header.event) || reader->format == FORMAT_SCRIPT))) {
        begin_sample(reader, &header);
        return true;
    }
    return reader->format == FORMAT_UNKNOWN && take_folded(reader, line);
}

struct perf_tally perf_text_read(struct text_stream *text, struct perf_naming naming, perf_consumer *consume,
                                 void *context)
{
    struct buffer empty = {.memory = text->window.memory};
    struct reader reader = {naming, consume, context, .event = empty, .root = empty, .frames = empty, .stack = empty};
    struct text_span line;
    for (uint64_t number = 1; text_stream_line(text, &line); number++)
        if (!take_line(&reader, line) && !reader.tally.unread_lines++)
            reader.tally.first_unread_line = number;
    end_sample(&reader);
    buffer_free(&reader.event);
    buffer_free(&reader.root);
    buffer_free(&reader.frames);
    buffer_free(&reader.stack);
    return reader.tally;
}
