#include "io/libsvm.h"

#include "io/decimal.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    em_context *ctx;
    const char *at, *end;
    size_t line, entries, largest_line;
    uint32_t largest;
    bool has_zero;
    int base;
    em_sparse *x;
} reader;

typedef struct {
    uint32_t index;
    double value;
} entry;

static size_t count_byte(em_bytes text, char byte)
{
    size_t count = 0;
    const char *end = text.data + text.size;
    for (const char *at = text.data; (at = memchr(at, byte, (size_t)(end - at))); at++)
        count++;
    return count;
}

void em_libsvm_capacity(em_bytes text, size_t *rows, size_t *entries)
{
    *rows = count_byte(text, '\n') + count_byte(text, '\r') + 1;
    *entries = count_byte(text, ':');
}

static bool ends_line(const reader *read, const char *at)
{
    return at == read->end || *at == '\n' || *at == '\r';
}

static bool ends_word(const reader *read, const char *at)
{
    return ends_line(read, at) || *at == ' ' || *at == '\t' || *at == '#';
}

static const char *word_end(const reader *read)
{
    const char *at = read->at;
    while (!ends_word(read, at))
        at++;
    return at;
}

/* Passes blanks and a comment; false at the end of the line. */
static bool next_word(reader *read)
{
    while (read->at < read->end && (*read->at == ' ' || *read->at == '\t'))
        read->at++;
    if (read->at < read->end && *read->at == '#')
        while (!ends_line(read, read->at))
            read->at++;
    return !ends_line(read, read->at);
}

static em_status refuse(reader *read, const char *why)
{
    ptrdiff_t size = word_end(read) - read->at;
    return em_fail(read->ctx, EM_INVALID, "line %zu: '%.*s' %s", read->line,
                   (int)(size < 40 ? size : 40), read->at, why);
}

static bool read_number(reader *read, const char *from, double *value)
{
    const char *end = em_decimal_read(from, read->end, '.', value);
    if (!end || !ends_word(read, end))
        return false;
    read->at = end;
    return true;
}

static em_status read_entry(reader *read)
{
    const char *at = read->at;
    uint64_t index = 0;
    for (; at < read->end && (unsigned)(*at - '0') < 10 && index <= INT32_MAX; at++)
        index = 10 * index + (uint64_t)(*at - '0');
    if (at == read->at && read->end - at >= 4 && memcmp(at, "qid:", 4) == 0) {
        read->at = word_end(read);
        return EM_OK;
    }
    if (index > INT32_MAX)
        return refuse(read, "has an index above 2^31 - 1");
    if (at == read->at || at == read->end || *at != ':')
        return refuse(read, "is not index:value");
    if (index == 0 && read->base == 1)
        return refuse(read, "has index 0, but base is 1");
    if (!read_number(read, at + 1, &read->x->value[read->entries]))
        return refuse(read, "has a value that is not a finite number");
    read->x->index[read->entries++] = (uint32_t)index;
    return EM_OK;
}

static int by_index(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    return (a->index > b->index) - (a->index < b->index);
}

/* The first position whose index is not above the one before, or `count`. */
static size_t rising_until(const uint32_t *index, size_t count)
{
    size_t k = 1;
    while (k < count && index[k - 1] < index[k])
        k++;
    return k;
}

static em_status sort_row(reader *read, uint32_t *index, double *value, size_t count)
{
    const em_scratch *mark = read->ctx->scratch;
    entry *entries = EM_NEW(read->ctx, entry, count);
    EM_TRY(read->ctx->status);
    for (size_t k = 0; k < count; k++)
        entries[k] = (entry){index[k], value[k]};
    qsort(entries, count, sizeof *entries, by_index);
    for (size_t k = 0; k < count; k++) {
        index[k] = entries[k].index;
        value[k] = entries[k].value;
    }
    em_release(read->ctx, mark);
    size_t k = rising_until(index, count);
    return k == count ? EM_OK
                      : em_fail(read->ctx, EM_INVALID, "line %zu: index %u is repeated", read->line,
                                index[k]);
}

static em_status read_row(reader *read, double *y)
{
    em_sparse *x = read->x;
    size_t first = read->entries;
    if (!read_number(read, read->at, &y[x->rows]))
        return refuse(read, "is not a label, which must be one finite number");
    while (next_word(read))
        EM_TRY(read_entry(read));
    x->start[++x->rows] = read->entries;
    size_t count = read->entries - first;
    if (count == 0)
        return EM_OK;
    if (rising_until(x->index + first, count) < count)
        EM_TRY(sort_row(read, x->index + first, x->value + first, count));
    read->has_zero |= x->index[first] == 0;
    if (x->index[read->entries - 1] > read->largest) {
        read->largest = x->index[read->entries - 1];
        read->largest_line = read->line;
    }
    return EM_OK;
}

em_status em_libsvm_read(em_context *ctx, em_bytes text, int base, size_t cols, em_sparse *x,
                         double *y)
{
    reader read = {ctx, text.data, text.data + text.size, .line = 1, .base = base, .x = x};
    x->rows = x->start[0] = 0;
    for (; read.at < read.end; read.line++) {
        EM_TRY(em_poll(ctx));
        if (next_word(&read))
            EM_TRY(read_row(&read, y));
        read.at += read.end - read.at >= 2 && memcmp(read.at, "\r\n", 2) == 0;
        read.at += read.at < read.end;
    }
    if (x->rows == 0)
        return em_fail(ctx, EM_INVALID, "there are no rows");
    uint32_t shift = base < 0 ? !read.has_zero : (uint32_t)base;
    size_t needed = read.entries ? (size_t)read.largest + 1 - shift : 0;
    size_t limit = cols ? cols : INT32_MAX;
    if (needed > limit)
        return em_fail(ctx, EM_INVALID, "line %zu: index %u is beyond the %zu columns allowed",
                       read.largest_line, read.largest, limit);
    x->cols = cols ? cols : needed;
    for (size_t k = 0; k < read.entries; k++)
        x->index[k] -= shift;
    return EM_OK;
}
