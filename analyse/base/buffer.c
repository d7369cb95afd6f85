#include "analyse/base/buffer.h"

void buffer_enlarge(struct buffer *buffer, size_t more)
{
    buffer->capacity = MAX(MAX(buffer->length + more, 2 * buffer->capacity), 256);
    buffer->bytes = buffer->bytes ? memory_resize(buffer->memory, buffer->bytes, buffer->capacity, 1)
                                  : memory_alloc_resident(buffer->memory, buffer->capacity);
}

void buffer_free(struct buffer *buffer)
{
    memory_free(buffer->memory, buffer->bytes);
    *buffer = (struct buffer){.memory = buffer->memory};
}
