#include "run/buffer.h"

#include <stdlib.h>
#include <string.h>

bool em_buffer_reserve(em_buffer *buffer, size_t size)
{
    if (buffer->end + size < buffer->capacity)
        return true;
    size_t held = em_buffer_size(buffer), wanted = 2 * held + size + 1;
    if (wanted > buffer->capacity) {
        char *data = realloc(buffer->data, wanted);
        if (!data)
            return false;
        buffer->data = data;
        buffer->capacity = wanted;
    }
    if (buffer->start > 0)
        memmove(buffer->data, buffer->data + buffer->start, held);
    buffer->start = 0;
    buffer->end = held;
    return true;
}

bool em_buffer_append(em_buffer *buffer, const void *bytes, size_t size)
{
    if (!em_buffer_reserve(buffer, size))
        return false;
    memcpy(buffer->data + buffer->end, bytes, size);
    buffer->end += size;
    return true;
}
