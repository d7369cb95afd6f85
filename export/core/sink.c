#include "export/core/sink.h"

#include "analyse/base/files.h"
#include "export/core/gzip.h"

#include <fcntl.h>
#include <unistd.h>

/* Writes that begin and end at multiples of this get large pages in the kernel's cache, and cost a quarter less. */
#define WRITE_BLOCK (64 * KIB)

/* Leaves the bulk of the hash, and the writing, to the caller. */
static void count_bytes(struct sink *sink, const void *bytes, size_t length)
{
    content_hasher_add_ends(&sink->written, bytes, length);
    reserve_up_to(&sink->reservation, sink->file, sink->written.size);
}

static bool write_counted(struct sink *sink, const void *bytes, size_t length, struct error *error)
{
    return write_fully(sink->file, bytes, length) || error_system(error, "cannot write %s", sink->name);
}

static bool write_bytes(struct sink *sink, const void *bytes, size_t length, struct error *error)
{
    sink->written.sum += content_inner_terms(sink->written.size, bytes, length);
    count_bytes(sink, bytes, length);
    return write_counted(sink, bytes, length, error);
}

bool sink_create(struct sink *sink, struct error *error)
{
    if (sink->is_open)
        return true;
    sink->file = open(sink->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    sink->created = sink->is_open = sink->file >= 0;
    if (!sink->is_open)
        return error_system(error, "cannot create %s", sink->name);
    return !sink->is_gzip || write_bytes(sink, GZIP_HEADER, sizeof GZIP_HEADER, error);
}

static bool write_piece(struct sink *sink, const struct buffer *packed, struct error *error)
{
    struct gzip_piece piece = gzip_piece_of(packed);
    sink->checksum = gzip_checksum_with(sink->checksum, &piece);
    sink->plain_length += (uint32_t)piece.plain_length;
    return sink_create(sink, error) && write_bytes(sink, packed->bytes + piece.plain_length, piece.length, error);
}

static bool write_compressed(struct sink *sink, const void *bytes, size_t length, struct error *error)
{
    struct buffer text = {.memory = memory_create(NULL)};
    buffer_add(&text, bytes, length);
    gzip_pack(&text);
    bool written = write_piece(sink, &text, error);
    memory_destroy(text.memory);
    return written;
}

bool sink_write(struct sink *sink, const void *bytes, size_t length, struct error *error)
{
    if (!length)
        return true;
    if (sink->is_gzip)
        return write_compressed(sink, bytes, length, error);
    return sink_create(sink, error) && write_bytes(sink, bytes, length, error);
}

bool sink_drain(struct sink *sink, struct buffer *buffer, struct error *error)
{
    size_t length = buffer->length;
    buffer->length = 0;
    return sink_write(sink, buffer->bytes, length, error);
}

struct sink_piece sink_piece_at(uint64_t offset, const void *bytes, size_t length)
{
    struct content_hasher hasher = {.size = offset};
    content_hasher_add(&hasher, bytes, length);
    return (struct sink_piece){bytes, offset, length, hasher.sum};
}

bool sink_write_piece(struct sink *sink, const struct sink_piece *piece, struct error *error)
{
    if (!sink_create(sink, error))
        return false;
    sink->written.sum += piece->hash_terms;
    sink->written.size += piece->length;
    reserve_up_to(&sink->reservation, sink->file, piece->offset + piece->length);
    return (lseek(sink->file, (off_t)piece->offset, SEEK_SET) >= 0 &&
            write_fully(sink->file, piece->bytes, piece->length)) ||
           error_system(error, "cannot write %s", sink->name);
}

struct chunked_write {
    struct sink *sink;
    void (*format)(void *context, size_t chunk, struct buffer *out);
    void *context;
    struct error *error;
    uint64_t start, hash_terms;
    struct buffer held; /* counted, but not yet written: the beginning of a block */
};

static bool write_held(struct chunked_write *write)
{
    size_t length = write->held.length;
    write->held.length = 0;
    return write_counted(write->sink, write->held.bytes, length, write->error);
}

/* Completes the block that is held, writes whole blocks from where they lie, and holds the rest. */
static bool write_in_blocks(struct chunked_write *write, const char *bytes, size_t length)
{
    size_t lacking = -write->sink->written.size % WRITE_BLOCK, head = MIN(lacking, length);
    size_t whole = (length - head) / WRITE_BLOCK * WRITE_BLOCK;
    count_bytes(write->sink, bytes, length);
    buffer_add(&write->held, bytes, head);
    if (head == lacking && !(write_held(write) && write_counted(write->sink, bytes + head, whole, write->error)))
        return false;
    buffer_add(&write->held, bytes + head + whole, length - head - whole);
    return true;
}

static void format_chunk(void *context, size_t chunk, struct buffer *out)
{
    const struct chunked_write *write = context;
    write->format(write->context, chunk, out);
    if (write->sink->is_gzip && out->length)
        gzip_pack(out);
}

static bool write_chunk(void *context, const struct buffer *formatted)
{
    struct chunked_write *write = context;
    if (!formatted->length)
        return true;
    if (write->sink->is_gzip)
        return write_piece(write->sink, formatted, write->error);
    return sink_create(write->sink, write->error) && write_in_blocks(write, formatted->bytes, formatted->length);
}

static void hash_chunk(void *context, const struct buffer *formatted, uint64_t offset)
{
    struct chunked_write *write = context;
    uint64_t terms = content_inner_terms(write->start + offset, formatted->bytes, formatted->length);
    __atomic_fetch_add(&write->hash_terms, terms, __ATOMIC_RELAXED);
}

bool sink_write_chunks(struct sink *sink, struct worker *worker, struct memory *memory, size_t count,
                       void (*format)(void *context, size_t chunk, struct buffer *out), void *context,
                       struct error *error)
{
    struct chunked_write write = {sink, format, context, error, sink->written.size, 0, {.memory = memory}};
    struct chunk_loop loop = {count, format_chunk, write_chunk, &write};
    bool written =
        workers_loop_with_sequel(worker, memory, &loop, sink->is_gzip ? NULL : hash_chunk) && write_held(&write);
    buffer_free(&write.held);
    sink->written.sum += write.hash_terms;
    return written;
}

bool sink_close(struct sink *sink, struct error *error)
{
    if (!sink->is_open)
        return true;
    sink->is_open = false;
    struct gzip_trailer trailer = gzip_trailer_for(sink->checksum, sink->plain_length);
    bool ended = !sink->is_gzip || write_bytes(sink, trailer.bytes, sizeof trailer.bytes, error);
    release_reservation(&sink->reservation, sink->file);
    return (close(sink->file) == 0 || (ended && error_system(error, "cannot write %s", sink->name))) && ended;
}

struct content sink_content(const struct sink *sink)
{
    return sink->created ? content_hasher_result(&sink->written) : (struct content){0};
}
