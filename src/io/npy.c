#include "io/npy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_HEADER = 4096 };
static const bool LITTLE_ENDIAN_HOST = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;

static uint64_t read_bits(const char *bytes, size_t size, bool little_endian)
{
    uint64_t bits = 0;
    for (size_t k = 0; k < size; k++)
        bits = bits << 8 | (unsigned char)bytes[little_endian ? size - 1 - k : k];
    return bits;
}

/* What follows a key of the header's dictionary, or "". */
static const char *value_of(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static em_status read_type(em_context *ctx, const char *type, em_npy *npy)
{
    static const char *const KNOWN[] = {"f8", "f4", "i8", "i4", "i2", "i1",
                                        "u8", "u4", "u2", "u1", "b1", NULL};
    size_t size = strcspn(type, "'\"");
    for (const char *const *known = KNOWN; *known && size == 3; known++) {
        if (strchr("<>|=", type[0]) && strncmp(type + 1, *known, 2) == 0) {
            npy->kind = type[1];
            npy->item_size = (size_t)(type[2] - '0');
            npy->swapped = type[0] == (LITTLE_ENDIAN_HOST ? '>' : '<');
            return EM_OK;
        }
    }
    return em_fail(ctx, EM_INVALID,
                   "the entries are of type '%.*s', not float64, float32, integer or boolean",
                   (int)size, type);
}

static em_status read_shape(em_context *ctx, const char *at, em_npy *npy)
{
    size_t sides[2] = {1, 1}, count = 0;
    if (*at++ != '(')
        return em_fail(ctx, EM_INVALID, "the header has no shape");
    for (; *at >= '0' && *at <= '9'; at += strspn(at, "L, ")) {
        if (count == 2)
            return em_fail(ctx, EM_INVALID, "the array has more than two dimensions");
        char *end = NULL;
        sides[count++] = strtoull(at, &end, 10);
        at = end;
    }
    npy->rows = sides[0];
    npy->cols = sides[1];
    npy->is_matrix = count == 2;
    return *at == ')' ? EM_OK : em_fail(ctx, EM_INVALID, "the header's shape is damaged");
}

em_status em_npy_open(em_context *ctx, em_bytes file, em_npy *npy)
{
    if (file.size < 12 || memcmp(file.data, "\x93NUMPY", 6) != 0 || file.data[6] < 1 ||
        file.data[6] > 3)
        return em_fail(ctx, EM_INVALID, "not a .npy file (unzip an .npz first)");
    size_t start = file.data[6] == 1 ? 10 : 12, size = read_bits(file.data + 8, start - 8, true);
    if (size > file.size - start || size >= MAX_HEADER)
        return em_fail(ctx, EM_INVALID, "the header is cut short or too long");
    char header[MAX_HEADER] = {0};
    memcpy(header, file.data + start, size);
    EM_TRY(read_type(ctx, value_of(header, "descr"), npy));
    EM_TRY(read_shape(ctx, value_of(header, "shape"), npy));
    char order = *value_of(header, "fortran_order");
    if (order != 'T' && order != 'F')
        return em_fail(ctx, EM_INVALID, "the header has no fortran_order");
    npy->by_columns = order == 'T';
    npy->data = file.data + start + size;
    double promised = (double)npy->rows * (double)npy->cols * (double)npy->item_size;
    size_t held = file.size - start - size;
    if (promised != (double)held)
        return em_fail(ctx, EM_INVALID, "the header promises %.0f bytes of data, but %zu follow",
                       promised, held);
    return EM_OK;
}

/* False for an integer that float64 would round. */
static bool read_entry(const em_npy *npy, size_t position, double *value)
{
    size_t size = npy->item_size;
    uint64_t bits =
        read_bits(npy->data + position * size, size, LITTLE_ENDIAN_HOST != npy->swapped);
    if (npy->kind == 'f') {
        union {
            uint32_t bits;
            float value;
        } single = {(uint32_t)bits};
        memcpy(value, &bits, sizeof bits);
        *value = size == sizeof single ? single.value : *value;
        return true;
    }
    uint64_t sign = npy->kind == 'i' ? bits & 1ULL << (8 * size - 1) : 0;
    uint64_t magnitude = sign ? 2 * sign - bits : bits;
    *value = sign ? -(double)magnitude : (double)magnitude;
    return fabs(*value) < 0x1p64 && (uint64_t)fabs(*value) == magnitude;
}

bool em_npy_is_native(const em_npy *npy)
{
    return npy->kind == 'f' && npy->item_size == sizeof(double) && !npy->swapped &&
           !npy->by_columns && (uintptr_t)npy->data % sizeof(double) == 0;
}

static void widen(size_t count, const char *restrict floats, double *restrict out)
{
#pragma GCC unroll 4
    for (size_t k = 0; k < count; k++) {
        float value = 0;
        memcpy(&value, floats + k * sizeof value, sizeof value);
        out[k] = value;
    }
}

em_status em_npy_entries(em_context *ctx, const em_npy *npy, double *out)
{
    size_t count = npy->rows * npy->cols;
    if (npy->kind == 'f' && npy->item_size == sizeof(float) && !npy->swapped && !npy->by_columns) {
        widen(count, npy->data, out);
        return EM_OK;
    }
    for (size_t k = 0; k < count; k++) {
        EM_TRY(em_poll(ctx));
        size_t position = npy->by_columns ? k % npy->cols * npy->rows + k / npy->cols : k;
        if (!read_entry(npy, position, &out[k]))
            return em_fail(ctx, EM_INVALID, "entry %zu is an integer that float64 would round",
                           k + 1);
    }
    return EM_OK;
}
