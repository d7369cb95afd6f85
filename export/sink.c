#include "export/sink.h"

#include "analyse/base/files.h"

#include <fcntl.h>
#include <unistd.h>

bool sink_create(struct sink *sink, struct error *error)
{
    if (sink->is_open)
        return true;
    sink->file = open(sink->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    sink->created = sink->is_open = sink->file >= 0;
    return sink->is_open || error_system(error, "cannot create %s", sink->name);
}

bool sink_write(struct sink *sink, const void *bytes, size_t length, struct error *error)
{
    if (!length)
        return true;
    if (!sink_create(sink, error))
        return false;
    sink->size += length;
    reserve_up_to(&sink->reservation, sink->file, sink->size);
    return write_fully(sink->file, bytes, length) || error_system(error, "cannot write %s", sink->name);
}

bool sink_drain(struct sink *sink, struct buffer *buffer, struct error *error)
{
    size_t length = buffer->length;
    buffer->length = 0;
    return sink_write(sink, buffer->bytes, length, error);
}

struct chunked_write {
    struct sink *sink;
    void (*format)(void *context, size_t chunk, struct buffer *out);
    void *context;
    struct error *error;
};

static void format_chunk(void *context, size_t chunk, struct buffer *out)
{
    const struct chunked_write *write = context;
    write->format(write->context, chunk, out);
}

static bool write_chunk(void *context, const struct buffer *formatted)
{
    const struct chunked_write *write = context;
    return sink_write(write->sink, formatted->bytes, formatted->length, write->error);
}

bool sink_write_chunks(struct sink *sink, struct worker *worker, struct memory *memory, size_t count,
                       void (*format)(void *context, size_t chunk, struct buffer *out), void *context,
                       struct error *error)
{
    struct chunked_write write = {sink, format, context, error};
    return workers_loop(worker, memory, &(struct chunk_loop){count, format_chunk, write_chunk, &write});
}

bool sink_close(struct sink *sink, struct error *error)
{
    if (!sink->is_open)
        return true;
    sink->is_open = false;
    release_reservation(&sink->reservation, sink->file);
    return close(sink->file) == 0 || error_system(error, "cannot write %s", sink->name);
}
