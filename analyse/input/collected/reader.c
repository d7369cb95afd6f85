#include "analyse/input/collected/reader.h"

static const struct framing FRAMING = {
    .size = CAPTURE_RECORD_HEADER_SIZE, .length_offset = 4, .magic = CAPTURE_RECORD_MARK};

static void raise_here(const struct collected_reader *reader, enum problem problem, uint64_t count)
{
    problems_raise(reader->capture->problem_log, problem, count, reader->stream.slices->path);
}

/* The general reader would join the files of a kind, so it is shown a capture that has only one. */
static bool open_next_file(struct collected_reader *reader)
{
    const struct raw_slice *file = capture_file(reader->capture, reader->kind, reader->next_file++);
    if (!file)
        return false;
    reader->stream = (struct raw_stream){.kind = reader->kind, .slices = (struct raw_slice *)file, .slice_count = 1};
    reader->one_file = *reader->capture;
    reader->one_file.streams = &reader->stream;
    reader->one_file.stream_count = 1;
    reader->records = reader_open(&reader->one_file, reader->kind, &FRAMING);
    reader->has_ended = false;
    return reader->is_open = true;
}

static void close_file(struct collected_reader *reader)
{
    reader_close(&reader->records);
    reader->is_open = false;
}

static bool is_for_caller(struct collected_reader *reader)
{
    switch (reader->type) {
    case CAPTURE_RECORD_BEGIN:
        if (record_u32(reader->body, CAPTURE_STREAM_MAGIC_SIZE) != CAPTURE_FORMAT_VERSION) {
            raise_here(reader, PROBLEM_unknown_stream_version, 1);
            close_file(reader);
        }
        return false;
    case CAPTURE_RECORD_END:
        reader->has_ended = true;
        return false;
    case CAPTURE_RECORD_DROPPED:
        raise_here(reader, PROBLEM_dropped_record, MIN(record_u64(reader->body, 0), UINT32_MAX));
        return false;
    case CAPTURE_RECORD_FAILURE:
        raise_here(reader, PROBLEM_failed_query, 1);
        return false;
    default:
        return true;
    }
}

bool collected_next(struct collected_reader *reader)
{
    while (reader->is_open || open_next_file(reader)) {
        if (!reader_next(&reader->records)) {
            raise_here(reader, PROBLEM_unfinished_capture, !reader->has_ended);
            close_file(reader);
            continue;
        }
        reader->type = record_u16(reader->records.record, 2);
        reader->body = record_part(reader->records.record, CAPTURE_RECORD_HEADER_SIZE, SIZE_MAX);
        reader->overran = false;
        if (is_for_caller(reader))
            return true;
    }
    return false;
}

bool collected_fields_fit(struct collected_reader *reader, bool is_plausible)
{
    if (reader->overran || !is_plausible)
        reader_reject(&reader->records);
    return !reader->overran && is_plausible;
}
