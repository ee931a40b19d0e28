/* A queue of bytes that grows at its end and is consumed from its start. */
#ifndef EM_BUFFER_H
#define EM_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

/* Zero-initialise one, and free its data. */
typedef struct {
    char *data;
    size_t start, end, capacity;
} em_buffer;

/* Makes room for `size` more bytes at data + end. False if memory ran out. */
bool em_buffer_reserve(em_buffer *buffer, size_t size);
bool em_buffer_append(em_buffer *buffer, const void *bytes, size_t size);

static inline size_t em_buffer_size(const em_buffer *buffer)
{
    return buffer->end - buffer->start;
}

#endif
