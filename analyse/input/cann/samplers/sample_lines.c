/* The lines of the samplers that write text. */
#include "analyse/input/cann/samplers/samplers.h"

#include "analyse/base/number.h"

#include <ctype.h>

struct text {
    const char *at, *end;
};

static bool skip_blanks(struct text *text)
{
    while (text->at < text->end && isspace((uint8_t)*text->at))
        text->at++;
    return text->at < text->end;
}

static bool take_character(struct text *text, char wanted)
{
    bool found = text->at < text->end && *text->at == wanted;
    text->at += found;
    return found;
}

static bool take_digits(struct text *text, uint64_t *value)
{
    const char *first = text->at;
    while (text->at < text->end && isdigit((uint8_t)*text->at))
        text->at++;
    return parse_unsigned(first, (size_t)(text->at - first), value);
}

static bool take_number(struct text *text, uint64_t *whole, double *real)
{
    if (!take_digits(text, whole))
        return false;
    *real = (double)*whole;
    if (take_character(text, '.'))
        for (double scale = 10; text->at < text->end && isdigit((uint8_t)*text->at); text->at++) {
            *real += (*text->at - '0') / scale;
            scale *= 10;
        }
    return true;
}

static bool parse_line(struct text text, size_t needed, struct sample_line *line)
{
    *line = (struct sample_line){0};
    uint64_t nanoseconds;
    if (!take_digits(&text, &line->stamp))
        return false;
    if (take_character(&text, ':')) {
        if (!take_digits(&text, &nanoseconds))
            return false;
        line->stamp = line->stamp * 1000000000 + nanoseconds;
    }
    size_t count = 0;
    for (; count < MOST_SAMPLE_FIELDS && skip_blanks(&text); count++)
        if (!take_number(&text, &line->fields[count], &line->reals[count]))
            return false;
    return count >= needed;
}

bool next_sample_line(struct reader *reader, size_t needed, struct sample_line *line)
{
    while (reader_next(reader)) {
        struct text text = {(const char *)reader->record.bytes,
                            (const char *)reader->record.bytes + reader->record.size};
        if (reader->record.size >= 3 && memcmp(text.at, "\xEF\xBB\xBF", 3) == 0)
            text.at += 3;
        if (!skip_blanks(&text) || isalpha((uint8_t)*text.at))
            reader_skip(reader);
        else if (parse_line(text, needed, line))
            return true;
        else
            reader_reject(reader);
    }
    return false;
}
