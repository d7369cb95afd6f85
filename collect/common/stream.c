#include "collect/common/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "collect/common/clock.h"
#include "collect/common/files.h"
#include "collect/common/message.h"
#include "collect/common/record.h"

void tally_failure(struct stream_tally *tally, const char *reason)
{
    if (tally && !atomic_exchange(&tally->has_reason, true))
        failure_set(&tally->reason, "%s", reason);
}

void stream_init(struct stream *stream, const char *folder, const char *name)
{
    *stream = (struct stream){0};
    if (!path_join(stream->path, folder, name))
        stream->path[0] = '\0';
}

static bool append_at_size(const struct stream *stream, const void *bytes, size_t size)
{
    int fd = open(stream->path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, FILE_MODE);
    if (fd < 0)
        return false;
    bool written = lseek(fd, stream->size, SEEK_SET) >= 0 && write_all(fd, bytes, size);
    int cause = errno;
    if (!written && ftruncate(fd, stream->size) == 0)
        errno = cause;
    return close(fd) == 0 && written;
}

bool stream_append_raw(struct stream *stream, const void *bytes, size_t size)
{
    if (append_at_size(stream, bytes, size)) {
        stream->size += (int64_t)size;
        return true;
    }
    tally_failure(stream->tally, strerror(errno));
    if (!stream->warned)
        say("warning: cannot write %s: %s; records are dropped and the job goes on", stream->path, strerror(errno));
    stream->warned = true;
    return false;
}

static bool append_number(struct stream *stream, enum capture_record_type type, uint64_t number)
{
    uint8_t record[CAPTURE_RECORD_HEADER_SIZE + sizeof(number)];
    put_u64(put_header(record, type, sizeof(record)), number);
    return stream_append_raw(stream, record, sizeof(record));
}

static bool append_what_is_due(struct stream *stream)
{
    if (stream->size == 0) {
        uint8_t header[CAPTURE_RECORD_HEADER_SIZE + CAPTURE_STREAM_MAGIC_SIZE + 4];
        uint8_t *body = put_header(header, CAPTURE_RECORD_BEGIN, sizeof(header));
        put_u32(put_bytes(body, CAPTURE_STREAM_MAGIC, CAPTURE_STREAM_MAGIC_SIZE), CAPTURE_FORMAT_VERSION);
        if (!stream_append_raw(stream, header, sizeof(header)))
            return false;
    }
    if (stream->dropped && !append_number(stream, CAPTURE_RECORD_DROPPED, stream->dropped))
        return false;
    stream->dropped = 0;
    return true;
}

void stream_append(struct stream *stream, const uint8_t *records, size_t size, uint64_t count)
{
    if (!append_what_is_due(stream) || (size && !stream_append_raw(stream, records, size)))
        stream->dropped += count;
}

void stream_append_counters(struct stream *stream, int64_t time_ns, int device, const char *part,
                            const struct counter *counters, size_t count)
{
    size_t size = CAPTURE_RECORD_HEADER_SIZE + 8 + 4 + text_size(text_of(part)) + 2;
    for (size_t i = 0; i < count; i++)
        size += text_size(text_of(counters[i].name)) + 8;
    uint8_t *record = malloc(size);
    if (!record) {
        stream->dropped++;
        return;
    }
    uint8_t *at = put_u32(put_u64(put_header(record, CAPTURE_RECORD_COUNTERS, size), time_ns), device);
    at = put_u16(put_text(at, text_of(part)), count);
    for (size_t i = 0; i < count; i++)
        at = put_u64(put_text(at, text_of(counters[i].name)), counters[i].value);
    stream_append(stream, record, size, 1);
    if (stream->tally && !stream->dropped)
        stream->tally->stored++;
    free(record);
}

void stream_append_failure(struct stream *stream, const char *reason)
{
    enum { FIXED_SIZE = CAPTURE_RECORD_HEADER_SIZE + 8, REASON_MAX = sizeof(struct failure) };
    uint8_t record[FIXED_SIZE + 2 + REASON_MAX];
    struct text text = {reason, (uint16_t)strnlen(reason, REASON_MAX)};
    size_t size = FIXED_SIZE + text_size(text);
    tally_failure(stream->tally, reason);
    put_text(put_u64(put_header(record, CAPTURE_RECORD_FAILURE, size), wall_ns()), text);
    stream_append(stream, record, size, 1);
}

void stream_finish(struct stream *stream)
{
    if ((stream->size || stream->dropped) && append_what_is_due(stream))
        append_number(stream, CAPTURE_RECORD_END, wall_ns());
}
