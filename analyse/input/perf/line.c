/*
 * A command may be empty or hold spaces, numbers and colons, so a header is read outwards from its first unmistakable
 * field. Where only numbers are left, the widths to which perf pads them tell them apart.
 */
#include "analyse/input/perf/line.h"

#include <ctype.h>

enum { ID_WIDTH = 5, LONGEST_ID = 7, PERIOD_WIDTH = 10, ADDRESS_WIDTH = 16 };

#define DIGITS "0123456789"

static struct text_span next_word(struct text_span *rest)
{
    while (rest->at < rest->end && is_blank(*rest->at))
        rest->at++;
    const char *start = rest->at;
    while (rest->at < rest->end && !is_blank(*rest->at))
        rest->at++;
    return (struct text_span){start, rest->at};
}

static struct text_span first_word(struct text_span text)
{
    return next_word(&text);
}

static struct text_span last_word(struct text_span text)
{
    while (text.end > text.at && is_blank(text.end[-1]))
        text.end--;
    const char *start = text.end;
    while (start > text.at && !is_blank(start[-1]))
        start--;
    return (struct text_span){start, text.end};
}

static struct text_span before(struct text_span text, struct text_span word)
{
    return (struct text_span){text.at, word.at};
}

static bool is_made_of(struct text_span word, const char *letters)
{
    for (const char *at = word.at; at < word.end; at++)
        if (!*at || !strchr(letters, *at))
            return false;
    return word.at < word.end;
}

static bool is_address(struct text_span word)
{
    word.at += span_starts_with(word, "0x") ? 2 : 0;
    for (const char *at = word.at; at < word.end; at++)
        if (!is_digit(*at) && (*at < 'a' || *at > 'f'))
            return false;
    return word.at < word.end;
}

static bool is_time(struct text_span word)
{
    return span_ends_with(word, ":") && is_made_of((struct text_span){word.at, word.end - 1}, DIGITS ".") &&
           span_find(word, ".");
}

static bool is_ids(struct text_span word)
{
    return is_made_of(word, DIGITS "/-") && is_digit(word.end[-1]);
}

static bool is_cpu(struct text_span word)
{
    return span_starts_with(word, "[") && is_made_of(word, DIGITS "[]-");
}

static bool is_flags(struct text_span word)
{
    return span_length(word) <= 3 && is_made_of(word, "KUHGgMESp");
}

/* With its padding, but without the space that ends the field before. */
static size_t width_of(struct text_span text, struct text_span word)
{
    const char *start = word.at;
    while (start > text.at && start[-1] == ' ')
        start--;
    return (size_t)(word.end - start) - (start > text.at && start < word.at);
}

/* An address in its column, with a symbol or a module behind it. */
static bool is_sampled_address(struct text_span text, struct text_span word)
{
    if (!is_address(word) || width_of(text, word) < ADDRESS_WIDTH)
        return false;
    struct text_span next = first_word((struct text_span){word.end, text.end});
    bool are_flags = is_flags(next) && span_starts_with((struct text_span){next.end, text.end}, "  ");
    return span_length(next) && !is_digit(*next.at) && !is_cpu(next) && !are_flags &&
           !(is_address(next) && width_of(text, next) >= ADDRESS_WIDTH);
}

static bool is_event(struct text_span line, struct text_span word)
{
    if (!span_ends_with(word, ":") || span_length(word) < 2)
        return false;
    struct text_span previous = last_word(before(line, word)),
                     next = first_word((struct text_span){word.end, line.end});
    if (is_flags(previous))
        previous = last_word(before(line, previous));
    return is_ids(previous) || is_cpu(previous) || is_sampled_address(line, next) ||
           (!span_length(next) && word.end < line.end);
}

static bool is_period(struct text_span text, struct text_span word)
{
    if (!is_made_of(word, DIGITS))
        return false;
    struct text_span previous = last_word(before(text, word));
    size_t width = width_of(text, word);
    if (width == PERIOD_WIDTH || span_length(word) > LONGEST_ID || is_cpu(previous))
        return true;
    if (is_flags(previous))
        previous = last_word(before(text, previous));
    return is_cpu(previous) || (is_ids(previous) && (span_find(previous, "/") || width > LONGEST_ID ||
                                                     (width < ID_WIDTH && span_length(previous) > 2)));
}

static struct text_span without_date(struct text_span text)
{
    struct text_span clock = last_word(text), date = last_word(before(text, clock));
    return is_made_of(clock, DIGITS ":.") && span_find(clock, ":") && is_made_of(date, DIGITS "-") ? before(text, date)
                                                                                                   : text;
}

/* What stands before the time. */
static void read_thread(struct text_span text, struct perf_header *header)
{
    text = without_date(text);
    struct text_span word = last_word(text), previous = last_word(before(text, word));
    if (is_flags(word) && (is_cpu(previous) || is_ids(previous)))
        text = before(text, word);
    if (is_cpu(word = last_word(text)))
        text = before(text, word);
    if (is_ids(word = last_word(text))) {
        const char *slash = span_find(word, "/");
        header->pid = (struct text_span){word.at, slash ? slash : word.at};
        header->thread = (struct text_span){slash ? slash + 1 : word.at, word.end};
        text = before(text, word);
    }
    header->command = span_trimmed(text);
}

static void read_behind_time(struct text_span line, struct text_span rest, struct perf_header *header)
{
    struct text_span word = first_word(rest);
    if (is_made_of(word, DIGITS) && width_of(line, word) < ADDRESS_WIDTH)
        header->period = next_word(&rest);
    if (span_ends_with(first_word(rest), ":"))
        header->event = next_word(&rest);
    header->rest = rest;
}

bool perf_read_header(struct text_span line, struct perf_header *header)
{
    struct text_span none = {line.end, line.end}, anchor = none, rest = line, word;
    *header = (struct perf_header){none, none, none, none, none, none, none};
    while (span_length(word = next_word(&rest))) {
        if (is_time(word)) {
            header->time = (struct text_span){word.at, word.end - 1};
            read_thread(before(line, word), header);
            read_behind_time(line, rest, header);
            return true;
        }
        if (!span_length(anchor) && (is_event(line, word) || is_sampled_address(line, word)))
            anchor = word;
    }
    struct text_span front = before(line, anchor);
    if (span_ends_with(anchor, ":"))
        header->event = anchor;
    header->rest.at = span_length(header->event) ? anchor.end : last_word(front).end;
    if (is_period(front, word = last_word(front))) {
        header->period = word;
        front = before(front, word);
    }
    read_thread(front, header);
    return span_length(anchor);
}

/* The bracket that opens the module, or NULL. Both a symbol and a path may hold brackets. */
static const char *module_start(struct text_span text)
{
    for (const char *at = text.end; (at = memrchr(text.at, '(', (size_t)(at - text.at))) && at > text.at;)
        if (at[-1] == ' ' && at + 1 < text.end && (at[1] == '/' || at[1] == '['))
            return at;
    if (span_ends_with(text, " (deleted))"))
        text.end -= strlen(" (deleted))");
    else if (!span_ends_with(text, ")"))
        return NULL;
    const char *opening = memrchr(text.at, '(', span_length(text));
    return opening && opening > text.at && opening[-1] == ' ' ? opening : NULL;
}

static struct text_span without_offset(struct text_span symbol)
{
    struct text_span front = symbol;
    while (front.end > front.at && isxdigit((uint8_t)front.end[-1]))
        front.end--;
    return front.end < symbol.end && span_ends_with(front, "+0x") ? (struct text_span){front.at, front.end - 3}
                                                                  : symbol;
}

bool perf_read_frame(struct text_span line, struct perf_frame *frame)
{
    line = span_trimmed(line);
    frame->address = next_word(&line);
    if (!is_address(frame->address))
        return false;
    const char *opening = module_start(line);
    frame->module = (struct text_span){line.end, line.end};
    if (opening) {
        const char *closing = memrchr(opening, ')', (size_t)(line.end - opening));
        frame->module = (struct text_span){opening + 1, closing ? closing : line.end};
        frame->module.end -= span_ends_with(frame->module, " (deleted)") ? strlen(" (deleted)") : 0;
        line.end = opening;
    }
    /* A JIT's map can give code an empty name, which FlameGraph shows as a space. */
    frame->symbol = opening && span_is(line, "  ") ? span_of(" ") : without_offset(span_trimmed(line));
    return true;
}

bool perf_read_own_frame(const struct perf_header *header, struct perf_frame *frame)
{
    static const char *const LATER_FIELDS[] = {" ABI:", " ilen:", " insn:", " IPC:", " 0x"};
    struct text_span text = header->rest, rest = text, word;
    /* The address of the data, if there is one, comes first. */
    const char *start = NULL;
    while (span_length(word = next_word(&rest)))
        if (is_sampled_address(text, word))
            start = word.at;
    if (!start)
        return perf_read_frame(text, frame) && span_length(frame->module);
    text.at = start;
    for (size_t i = 0; i < COUNT_OF(LATER_FIELDS); i++) {
        const char *field = span_find(text, LATER_FIELDS[i]);
        text.end = field ? field : text.end;
    }
    return perf_read_frame(text, frame);
}
