#include "analyse/input/cann/system/lines.h"

#include "analyse/base/files.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

struct reader lines_open(const struct capture *capture, const char *kind)
{
    return reader_open(capture, kind, &(struct framing){.ends_every_line = true});
}

static bool has_control_byte(struct text_span line)
{
    for (; line.at < line.end; line.at++)
        if ((uint8_t)*line.at < ' ' && !is_blank(*line.at))
            return true;
    return false;
}

bool next_line(struct reader *reader, struct text_span *line)
{
    while (reader_next(reader)) {
        const char *text = (const char *)reader->record.bytes;
        *line = (struct text_span){text, text + reader->record.size};
        line->at += span_starts_with(*line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
        *line = span_trimmed(*line);
        if (!span_length(*line))
            reader_skip(reader);
        else if (has_control_byte(*line))
            reader_reject(reader);
        else
            return true;
    }
    return false;
}

struct text_span take_word(struct text_span *line)
{
    *line = span_trimmed(*line);
    const char *start = line->at;
    while (line->at < line->end && !is_blank(*line->at))
        line->at++;
    return (struct text_span){start, line->at};
}

void skip_words(struct text_span *line, size_t count)
{
    while (count--)
        take_word(line);
}

bool word_number(struct text_span word, int decimals, int64_t *value)
{
    uint64_t number;
    bool is_negative;
    if (!span_fixed_point(word, decimals, &number, &is_negative) || is_negative || number >= LATEST_TIME)
        return false;
    *value = (int64_t)number;
    return true;
}

bool take_time(const struct reader *reader, struct text_span *line, int64_t *time)
{
    int64_t stamp;
    if (!take_number(line, 0, &stamp))
        return false;
    *time = clamp_time(stamp + reader->capture->host.wall_offset);
    return *time <= reader->capture->latest_time;
}

void read_timed_samples(const struct capture *capture, const char *kind, const struct sample_parser *parser)
{
    struct reader reader = lines_open(capture, kind);
    struct text_span line;
    int64_t time = NO_INTEGER;
    uint64_t losses = 0;
    while (next_line(&reader, &line)) {
        struct text_span rest = line;
        if (span_is(take_word(&rest), "time")) {
            parser->finish(parser->context, time, time != NO_INTEGER && reader.losses == losses);
            losses = reader.losses;
            if (!take_time(&reader, &rest, &time))
                reader_reject(&reader);
        } else if (!parser->read_line(parser->context, line)) {
            reader_reject(&reader);
        }
    }
    parser->finish(parser->context, time,
                   time != NO_INTEGER && reader.losses == losses && !capture_lacks_part_of(capture, kind));
    reader_close(&reader);
}

void report_unknown_size(const struct capture *capture, const char *kind)
{
    if (capture_bytes_of(capture, kind))
        problems_raise(capture->problem_log, PROBLEM_unknown_host_size, 1,
                       path_join(capture->memory, capture->host.path, "info.json"));
}
