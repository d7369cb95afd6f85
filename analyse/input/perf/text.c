#include "analyse/input/perf/text.h"

#include "analyse/input/perf/symbol.h"

#include <stdio.h>

#define NAMELESS_THREAD "[unnamed]"
#define LOST_RECORD "PERF_RECORD_LOST lost "

struct reader {
    struct perf_naming naming;
    perf_consumer *consume;
    void *context;
    struct perf_tally tally;
    enum { FORMAT_UNKNOWN, FORMAT_SCRIPT, FORMAT_FOLDED } format;
    uint64_t line_number;
    /* Lines that only later ones explain: "name 12" may be a title, a folded stack or the start of a sample. */
    struct buffer held;
    uint64_t first_held;

    enum { BETWEEN_SAMPLES, IN_SAMPLE, IN_OTHER_EVENT, IN_RECORD } state;
    struct perf_reading sample;
    bool has_chain, has_tabs, has_event, has_bare_headers;
    struct buffer event, kind, root;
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

static uint64_t number_of(struct text_span word, int decimals)
{
    uint64_t number;
    bool is_negative;
    return span_fixed_point(word, decimals, &number, &is_negative) ? number : 0;
}

/* What stands above the data is a title, unless it looks like data. */
static void count_unread(struct reader *reader, struct text_span line, uint64_t number)
{
    if (!reader->tally.unread_lines++)
        reader->tally.first_unread_line = number;
    reader->tally.has_damage |= reader->format != FORMAT_UNKNOWN || span_find(line, ";");
}

static void name_root(struct reader *reader, const struct perf_header *header)
{
    struct buffer *root = &reader->root;
    root->length = 0;
    for (const char *at = header->command.at; at < header->command.end; at++)
        buffer_add(root, *at == ' ' ? "_" : *at == ';' ? ":" : at, 1);
    buffer_add_text(root, root->length ? "" : NAMELESS_THREAD);
    if (!reader->naming.pid && !reader->naming.tid)
        return;
    buffer_add_text(root, "-");
    add_span(root, span_length(header->pid) ? header->pid : span_of("?"));
    if (reader->naming.tid) {
        buffer_add_text(root, "/");
        add_span(root, span_length(header->thread) ? header->thread : span_of("?"));
    }
}

static void add_frame(struct reader *reader, const struct perf_frame *frame)
{
    buffer_add_text(&reader->frames, "\n");
    perf_name_frame(&reader->frames, frame, reader->naming, span_starts_with(contents_of(&reader->root), "java"));
}

static void end_sample(struct reader *reader)
{
    if (reader->state == IN_SAMPLE) {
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
    reader->state = BETWEEN_SAMPLES;
}

/* Each kind of core has its own name for an event: cpu_atom/cycles/Pu and cpu_core/cycles:u/ are both cycles:u. */
static const char *kind_of_event(struct buffer *out, struct text_span event)
{
    event.end -= span_ends_with(event, ":");
    out->length = 0;
    const char *at = span_find(event, "/");
    if (!at ||
        !(span_starts_with(event, "cpu_") || span_starts_with(event, "armv") || span_starts_with(event, "apple_"))) {
        add_span(out, event);
        return buffer_text(out);
    }
    for (at++; at < event.end && *at != '/' && *at != ':'; at++)
        buffer_add(out, at, 1);
    for (size_t name_length = out->length; at < event.end; at++) {
        if (strchr("/:pP", *at))
            continue;
        buffer_add_text(out, out->length == name_length ? ":" : "");
        buffer_add(out, at, 1);
    }
    return buffer_text(out);
}

static bool is_wanted(const char *kind, const char *wanted)
{
    return !wanted || (starts_with(kind, wanted) && strchr(":/", kind[strlen(wanted)]));
}

/* Weights of different events cannot be added, so the first event that is wanted becomes the only one. */
static bool counts_event(struct reader *reader, struct text_span event)
{
    struct perf_tally *tally = &reader->tally;
    const char *kind = kind_of_event(&reader->kind, event);
    if (!reader->has_event && is_wanted(kind, reader->naming.event)) {
        reader->has_event = true;
        buffer_add_text(&reader->event, kind);
        snprintf(tally->event, sizeof tally->event, "%s", kind);
    }
    if (reader->has_event && text_equal(kind, buffer_text(&reader->event)))
        return true;
    if (!tally->other_events++)
        snprintf(tally->other_event, sizeof tally->other_event, "%s", kind);
    return false;
}

static void begin_sample(struct reader *reader, const struct perf_header *header)
{
    end_sample(reader);
    reader->format = FORMAT_SCRIPT;
    reader->has_chain = false;
    reader->state = counts_event(reader, header->event) ? IN_SAMPLE : IN_OTHER_EVENT;
    reader->sample =
        (struct perf_reading){.weight = MAX(number_of(header->period, 0), 1),
                              .time = (int64_t)MIN(number_of(header->time, 9), INT64_MAX / 2),
                              .pid = (uint32_t)number_of(span_length(header->pid) ? header->pid : header->thread, 0),
                              .thread = (uint32_t)number_of(header->thread, 0)};
    reader->frames.length = 0;
    name_root(reader, header);
    struct perf_frame frame;
    if (perf_read_own_frame(header, &frame))
        add_frame(reader, &frame);
}

static bool read_folded(struct text_span line, struct perf_reading *reading)
{
    line = span_trimmed(line);
    struct text_span weight = {line.end, line.end};
    while (weight.at > line.at && !is_blank(weight.at[-1]))
        weight.at--;
    *reading = (struct perf_reading){.stack = span_trimmed((struct text_span){line.at, weight.at}), .is_folded = true};
    bool is_negative;
    if (!span_length(reading->stack) || !span_fixed_point(weight, 0, &reading->weight, &is_negative) || is_negative)
        return false;
    if (span_find(weight, ".") || span_find(weight, "-"))
        for (reading->decimals = PERF_DECIMALS;
             !span_fixed_point(weight, reading->decimals, &reading->weight, &is_negative);)
            reading->decimals--;
    return true;
}

static void take_folded(struct reader *reader, struct text_span line, uint64_t number)
{
    struct perf_reading reading;
    if (!read_folded(line, &reading)) {
        count_unread(reader, line, number);
        return;
    }
    reader->format = FORMAT_FOLDED;
    reader->consume(reader->context, &reading);
    reader->tally.samples++;
}

static void hold(struct reader *reader, struct text_span line)
{
    if (!reader->held.length)
        reader->first_held = reader->line_number;
    add_span(&reader->held, line);
    buffer_add_text(&reader->held, "\n");
}

enum held_lines { ARE_FOLDED, ARE_STRAY, END_IN_HEADER };

static void release_held(struct reader *reader, enum held_lines meaning)
{
    uint64_t number = reader->first_held;
    for (struct text_span rest = contents_of(&reader->held); rest.at < rest.end; number++) {
        struct text_span line = {rest.at, memchr(rest.at, '\n', span_length(rest))};
        struct perf_header header;
        rest.at = line.end + 1;
        if (!span_length(line))
            continue;
        if (meaning == ARE_FOLDED) {
            take_folded(reader, line, number);
        } else if (reader->has_bare_headers || (meaning == END_IN_HEADER && rest.at == rest.end)) {
            perf_read_header(line, &header);
            reader->has_bare_headers |= reader->format == FORMAT_UNKNOWN;
            reader->tally.has_damage |= !reader->has_bare_headers;
            begin_sample(reader, &header);
        } else {
            count_unread(reader, line, number);
        }
    }
    reader->held.length = 0;
}

static void take_frame(struct reader *reader, struct text_span line, const struct perf_frame *frame)
{
    if (reader->held.length)
        release_held(reader, END_IN_HEADER);
    if (reader->state == BETWEEN_SAMPLES && !reader->has_bare_headers &&
        (reader->format == FORMAT_SCRIPT || reader->line_number == 1)) {
        count_unread(reader, line, reader->line_number);
        return;
    }
    if (reader->state == BETWEEN_SAMPLES) {
        struct perf_header header;
        perf_read_header(span_of(""), &header);
        reader->has_bare_headers = true;
        begin_sample(reader, &header);
    }
    if (!reader->has_chain)
        reader->frames.length = 0;
    reader->has_chain = true;
    reader->has_tabs |= *line.at == '\t';
    if (reader->state == IN_SAMPLE)
        add_frame(reader, frame);
}

/* The lines of --show-task-events and similar options, which are no samples. */
static bool take_record(struct reader *reader, struct text_span line)
{
    const char *name = span_find(line, "PERF_RECORD_");
    if (!name || (name > line.at && name[-1] != ' '))
        return false;
    release_held(reader, ARE_STRAY);
    end_sample(reader);
    reader->state = IN_RECORD;
    line.at = name;
    if (span_starts_with(line, LOST_RECORD))
        reader->tally.lost += number_of(span_trimmed((struct text_span){name + strlen(LOST_RECORD), line.end}), 0);
    return true;
}

static bool is_label_of_detail(struct text_span text)
{
    return span_starts_with(text, "insn:") || span_starts_with(text, "ilen:") || span_starts_with(text, "metric:");
}

/* Source lines, registers, instructions and metrics. */
static bool is_detail(const struct reader *reader, struct text_span line)
{
    if (reader->state == BETWEEN_SAMPLES || !is_blank(*line.at))
        return false;
    if (*line.at == '\t')
        return reader->state == IN_RECORD || span_ends_with(line, ":");
    return reader->has_chain || reader->state == IN_RECORD || (span_starts_with(line, "  ") && !is_blank(line.at[2]));
}

/* Once an editor has turned the tabs into spaces, a frame looks much like a sample without a call chain. */
static bool is_frame_without_tab(const struct reader *reader, struct text_span line, const struct perf_header *header,
                                 bool is_header, struct perf_frame *frame)
{
    bool is_below_header = reader->held.length || (reader->state != BETWEEN_SAMPLES && reader->state != IN_RECORD &&
                                                   (reader->has_chain || !reader->frames.length));
    if (!is_below_header || span_length(header->time) || span_length(header->event) ||
        (is_header && span_length(header->command)) || !perf_read_frame(line, frame))
        return false;
    if (reader->format == FORMAT_UNKNOWN && !is_blank(*line.at))
        return false;
    return span_length(frame->module) || (!reader->has_tabs && span_starts_with(line, "    ") && is_header);
}

static void take_other_line(struct reader *reader, struct text_span line)
{
    struct perf_header header;
    struct perf_frame frame;
    struct perf_reading folded;
    bool is_header = perf_read_header(line, &header);
    if (reader->format == FORMAT_UNKNOWN && !span_length(header.time) && span_find(line, ";") &&
        read_folded(line, &folded)) {
        release_held(reader, ARE_FOLDED);
        take_folded(reader, line, reader->line_number);
    } else if (is_frame_without_tab(reader, line, &header, is_header, &frame)) {
        take_frame(reader, line, &frame);
    } else if (is_header && !is_label_of_detail(header.event)) {
        release_held(reader, ARE_STRAY);
        begin_sample(reader, &header);
    } else if (!is_header && !is_detail(reader, line)) {
        hold(reader, line);
    }
}

static bool is_source_code(const struct reader *reader, struct text_span line)
{
    return reader->format == FORMAT_SCRIPT && span_length(line) > 1 && *line.at == '|' && is_digit(line.at[1]);
}

/* A thread's name may begin with # too. */
static bool is_comment(const struct reader *reader, struct text_span line)
{
    struct perf_header header;
    if (*line.at != '#')
        return false;
    if (span_length(line) == 1 || is_blank(line.at[1]))
        return true;
    return !reader->has_bare_headers && !span_find(line, ";") && !perf_read_header(line, &header);
}

static void take_line(struct reader *reader, struct text_span line)
{
    struct text_span trimmed = span_trimmed(line);
    struct perf_frame frame;
    if (!span_length(trimmed) || is_comment(reader, (struct text_span){trimmed.at, line.end})) {
        if (reader->held.length)
            hold(reader, span_of(""));
        if (!span_length(trimmed))
            end_sample(reader);
    } else if (reader->format == FORMAT_FOLDED) {
        take_folded(reader, line, reader->line_number);
    } else if (*line.at == '\t' && perf_read_frame(line, &frame)) {
        if (!is_label_of_detail(frame.symbol))
            take_frame(reader, line, &frame);
    } else if (!is_source_code(reader, line) && !take_record(reader, line)) {
        take_other_line(reader, line);
    }
}

struct perf_tally perf_text_read(struct text_stream *text, struct perf_naming naming, perf_consumer *consume,
                                 void *context)
{
    struct reader reader = {naming, consume, context, .format = FORMAT_UNKNOWN};
    struct buffer *buffers[] = {&reader.held, &reader.event, &reader.kind, &reader.root, &reader.frames, &reader.stack};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffers[i]->memory = text->window.memory;
    struct text_span line;
    for (reader.line_number = 1; text_stream_line(text, &line); reader.line_number++)
        take_line(&reader, line);
    release_held(&reader, reader.format == FORMAT_UNKNOWN ? ARE_FOLDED : ARE_STRAY);
    end_sample(&reader);
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    return reader.tally;
}
