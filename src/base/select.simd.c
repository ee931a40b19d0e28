#include "base/select.h"

#include "base/shuffle.h"

#include <string.h>

enum { BATCH = 4, LONG_ROW = 256 };
static const double FIRST_POSITIONS[] = {1, 2, 3, 4, 5, 6, 7, 8};

/* For a short row, memcpy's call would cost more than its work. */
EM_INLINE void copy_row(size_t n, const double *from, double *to)
{
    if (n >= 2 && n <= 4) { /* two pairs, which may overlap */
        memcpy(to, from, 2 * sizeof *to);
        memcpy(to + n - 2, from + n - 2, 2 * sizeof *to);
    } else if (n < EM_WIDTH) {
        em_store_some(to, n, em_load_some(from, n, 0));
    } else if (n < LONG_ROW) {
        for (size_t i = 0; i + EM_WIDTH < n; i += EM_WIDTH)
            em_store(to + i, em_load(from + i));
        em_store(to + n - EM_WIDTH, em_load(from + n - EM_WIDTH));
    } else {
        memcpy(to, from, n * sizeof *to);
    }
}

/* The indices from 0, and how many lead the first invalid one. Adding 2^52 leaves the nearest whole
 * number in the low bits. */
EM_INLINE size_t to_indices(em_vec positions, double rows, em_bits *indices)
{
    em_vec shifted = em_min(em_max(positions, em_splat(1)), em_splat(rows)) + 0x1p52;
    *indices = (em_bits)shifted - (em_bits)em_splat(0x1p52 + 1);
    return (size_t)__builtin_ctz(em_which(shifted - 0x1p52 != positions) | 1U << EM_WIDTH);
}

static size_t take(const em_array *source, size_t count, const double *positions, double *out)
{
    const double *from = source->data, rows = (double)source->rows;
    size_t cols = source->cols, k = 0;
    em_bits at;
    if (source->rows == 0)
        return 0;
    for (; cols == 1 && k + EM_WIDTH <= count; k += EM_WIDTH) {
        if (to_indices(em_load(positions + k), rows, &at) < EM_WIDTH)
            break;
#pragma GCC unroll 8
        for (size_t e = 0; e < EM_WIDTH; e++)
            out[k + e] = from[at[e]];
    }
    for (; k < count; k += EM_WIDTH) {
        size_t some = count - k < EM_WIDTH ? count - k : EM_WIDTH;
        size_t valid = to_indices(em_load_some(positions + k, some, 1), rows, &at);
        if (valid < some)
            return k + valid;
        for (size_t e = 0; e < some; e++)
            copy_row(cols, from + at[e] * cols, out + (k + e) * cols);
    }
    return count;
}

static size_t nonzero_positions(size_t n, const double *x, double *out)
{
    em_vec positions = em_load(FIRST_POSITIONS), kept[BATCH];
    size_t i = 0, count = 0, step = (size_t)BATCH * EM_WIDTH;
    for (; i + step <= n; i += step) {
#pragma GCC unroll 4
        for (size_t k = 0; k < BATCH; k++, positions += EM_WIDTH)
            kept[k] = em_select(em_load(x + i + k * EM_WIDTH) != 0, positions, em_splat(INFINITY));
#pragma GCC unroll 4
        for (size_t k = 0; k < BATCH; k++) {
            size_t found = em_lows_first(&kept[k], em_splat(INFINITY));
            em_store(out + count, kept[k]);
            count += found;
        }
    }
    for (; i < n; i++) {
        out[count] = (double)(i + 1);
        count += x[i] != 0;
    }
    return count;
}

static void copy_rows(const em_array *block, size_t from_step, size_t to_step, double *out)
{
    const double *from = block->data;
    size_t rows = block->rows, cols = block->cols;
    if (cols == 1)
#pragma GCC unroll 4
        for (size_t i = 0; i < rows; i++)
            out[i * to_step] = from[i * from_step];
    else
        for (size_t i = 0; i < rows; i++)
            copy_row(cols, from + i * from_step, out + i * to_step);
}

EM_INLINE em_mask is_nan(em_vec x)
{
    return x != x;
}

EM_INLINE em_vec largest_everywhere(em_vec x)
{
#pragma GCC unroll 3
    for (int bit = 1; bit < EM_WIDTH; bit *= 2)
        x = em_max(x, em_flip(x, bit));
    return x;
}

/* The largest of sign * x in every element; NaN if there is one. */
EM_INLINE em_vec block_top(size_t n, const double *x, double sign)
{
    em_vec top = sign * em_load_some(x + n - n % EM_WIDTH, n % EM_WIDTH, -sign * INFINITY);
    em_vec other = top;
    em_mask missing = is_nan(top);
#pragma GCC unroll 4
    for (size_t i = 0; i + EM_WIDTH <= n; i += EM_WIDTH) {
        em_vec entry = sign * em_load(x + i), larger = em_max(entry, other);
        missing |= is_nan(entry);
        other = top;
        top = larger;
    }
    return em_which(missing) ? em_splat(NAN) : largest_everywhere(em_max(top, other));
}

/* In one pass, in which the last vector overlaps the one before. Gives 0 if there may be a NaN. */
EM_INLINE double largest_of_few(size_t n, const double *x, double sign)
{
    em_vec top = sign * (n < EM_WIDTH ? em_load_some(x, n, x[0]) : em_load(x));
    em_vec total = top, start = {0};
    for (size_t i = EM_WIDTH; i < n; i += EM_WIDTH) {
        size_t at = i + EM_WIDTH <= n ? i : n - EM_WIDTH;
        em_vec entry = sign * em_load(x + at);
        start = em_select(entry > top, em_splat((double)(int64_t)at), start);
        top = em_max(entry, top);
        total += entry;
    }
    em_vec places = em_select(top == largest_everywhere(top), start + em_load(FIRST_POSITIONS),
                              em_splat(INFINITY));
    return em_which(is_nan(total)) ? 0 : -largest_everywhere(-places)[0];
}

static double largest_position(size_t n, const double *x, double sign)
{
    enum { BLOCK = 64, LONG_BLOCK = 8 * BLOCK }; /* only the winning block is searched */
    double found = n > 0 && n <= LONG_ROW ? largest_of_few(n, x, sign) : 0;
    if (found > 0)
        return found;
    double best = -INFINITY;
    size_t i = 0;
    for (size_t start = 0; start < n && !isnan(best); start += LONG_BLOCK) {
        double top = block_top(n - start < LONG_BLOCK ? n - start : LONG_BLOCK, x + start, sign)[0];
        i = top <= best ? i : start;
        best = top <= best ? best : top;
    }
    for (uint64_t hits = 0;;
         i += BLOCK) { /* a bit for each entry, to spare unpredictable branches */
        for (size_t k = 0; k < BLOCK && i + k < n; k += EM_WIDTH) {
            size_t some = n - i - k < EM_WIDTH ? n - i - k : EM_WIDTH;
            em_vec entry = sign * em_load_some(x + i + k, some, 0);
            hits |= (uint64_t)(em_which(entry == best) | em_which(is_nan(entry))) << k;
        }
        if (hits)
            return (double)(int64_t)(i + (size_t)__builtin_ctzll(hits) + 1);
    }
}

const em_select_table EM_KERNELS(em_select_kernels) = {take, nonzero_positions, copy_rows,
                                                       largest_position};
