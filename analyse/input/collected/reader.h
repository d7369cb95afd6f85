/*
 * Reads npucollect's streams of one kind, file by file. The records about the stream itself never reach the caller:
 * they become counters, as does a stream without its end.
 *
 *     struct collected_reader reader = {capture, KIND_EVENTS};
 *     while (collected_next(&reader))
 *         take fields from reader.body, then call collected_fields_fit;
 *
 * It must be read to its end, which frees everything.
 */
#ifndef INPUT_COLLECTED_READER_H
#define INPUT_COLLECTED_READER_H

#include "analyse/base/text_stream.h"
#include "analyse/capture/reader.h"
#include "analyse/input/collected/open.h"
#include "schemas/capture_format.h"

struct collected_reader {
    const struct capture *capture;
    const char *kind;

    enum capture_record_type type;
    struct record body; /* what has not been taken yet */
    bool overran;

    size_t next_file;
    bool is_open, has_ended;
    struct capture one_file;
    struct raw_stream stream;
    struct reader records;
};

bool collected_next(struct collected_reader *reader);

/* Rejects the record unless all that was taken from it was there, and it is plausible. */
bool collected_fields_fit(struct collected_reader *reader, bool is_plausible);

static inline struct record take_bytes(struct collected_reader *reader, size_t size)
{
    struct record taken = record_part(reader->body, 0, size);
    reader->overran |= taken.size < size;
    reader->body = record_part(reader->body, size, SIZE_MAX);
    return taken;
}

static inline uint16_t take_u16(struct collected_reader *reader)
{
    return record_u16(take_bytes(reader, 2), 0);
}

static inline uint32_t take_u32(struct collected_reader *reader)
{
    return record_u32(take_bytes(reader, 4), 0);
}

static inline int64_t take_i64(struct collected_reader *reader)
{
    return record_i64(take_bytes(reader, 8), 0);
}

static inline double take_f64(struct collected_reader *reader)
{
    return record_f64(take_bytes(reader, 8), 0);
}

static inline struct text_span take_text(struct collected_reader *reader)
{
    struct record text = take_bytes(reader, take_u16(reader));
    return (struct text_span){(const char *)text.bytes, (const char *)text.bytes + text.size};
}

static inline bool is_time(int64_t time)
{
    return time > 0 && time == clamp_time(time);
}

#endif
