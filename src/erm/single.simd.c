/* The Gram kernel weights, narrows and packs rows in one move, which BLAS would make three. A block
 * is a row of panels, each two vectors wide, and a tile of the result stays in registers. */
#include "erm/single.h"

#include "base/simd.h"

enum { LINE = 8, FLOATS = 2 * EM_WIDTH, TILE_ROWS = EM_WIDTH == 8 ? 8 : 4 };

typedef float half_floats __attribute__((vector_size(4 * EM_WIDTH), may_alias));

/* Entries k onwards of a row that goes on with `last` and then zeros. */
EM_INLINE em_vec load_extended(const double *row, size_t count, size_t k, double last)
{
    static const double places[] = {0, 1, 2, 3, 4, 5, 6, 7};
    if (k + EM_WIDTH <= count)
        return em_load(row + k);
    if (k > count)
        return em_splat(0);
    return em_load_some(row + k, count - k, 0) +
           em_keep(em_load(places) == (double)(count - k), em_splat(last));
}

EM_INLINE void pack(em_matrix rows, const double *weight, bool single, em_vec *block, size_t size)
{
    size_t parts = single ? 4 : 2, width = parts * EM_WIDTH;
    for (size_t i = 0; i < rows.rows; i++) {
        const double *row = rows.value + i * rows.cols;
        double root = sqrt(weight[i]);
        em_vec *line = block + 2 * i;
        for (size_t k = 0; k < size; k += width, line += 2 * rows.rows) {
#pragma GCC unroll 4
            for (size_t s = 0; s < parts; s++) {
                em_vec part = root * load_extended(row, rows.cols, k + s * EM_WIDTH, 1);
                if (single)
                    ((half_floats *)line)[s] = __builtin_convertvector(part, half_floats);
                else
                    line[s] = part;
            }
        }
    }
}

/* sum + factors[r] * part, with all three read as floats if `single` */
EM_INLINE em_vec multiply_add(bool single, const void *factors, size_t r, em_vec part, em_vec sum)
{
    if (!single)
        return em_fma(em_splat(((const double *)factors)[r]), part, sum);
    em_floats factor = ((const float *)factors)[r] - (em_floats){0};
    return (em_vec)em_fma_floats(factor, (em_floats)part, (em_floats)sum);
}

/* tile[r] = the sum over `count` lines of left's r-th entry times right. Meanwhile as many
 * cache lines come from `ahead`, so that the next rows are near when they are packed. */
EM_INLINE void multiply_tile(bool single, size_t count, const char *left, const em_vec *right,
                             const double *ahead, em_vec tile[TILE_ROWS][2])
{
    em_vec sums[TILE_ROWS][2] = {{{0}}};
    for (size_t i = 0; i < count; i++, left += 2 * sizeof *right, right += 2) {
        __builtin_prefetch(ahead + i * LINE, 0, 2);
#pragma GCC unroll 8
        for (size_t r = 0; r < TILE_ROWS; r++) {
            sums[r][0] = multiply_add(single, left, r, right[0], sums[r][0]);
            sums[r][1] = multiply_add(single, left, r, right[1], sums[r][1]);
        }
    }
#pragma GCC unroll 8
    for (size_t r = 0; r < TILE_ROWS; r++) {
        tile[r][0] = sums[r][0];
        tile[r][1] = sums[r][1];
    }
}

/* Adds at most `room` entries of a tile's row. */
EM_INLINE void add_line(bool single, const em_vec *line, size_t room, double *out)
{
    for (size_t s = 0, k = 0; s < (single ? 4 : 2) && k < room; s++, k += EM_WIDTH) {
        em_vec part =
            single ? __builtin_convertvector(((const half_floats *)line)[s], em_vec) : line[s];
        if (k + EM_WIDTH <= room)
            em_store(out + k, em_load(out + k) + part);
        else
            em_store_some(out + k, room - k, em_load_some(out + k, room - k, 0) + part);
    }
}

/* Without the zeros at the foot of a panel, which are most of the work on a triangle. */
EM_INLINE size_t used_lines(const em_vec *panel, size_t count)
{
    while (count > 0 && !em_which((panel[2 * count - 2] != 0) | (panel[2 * count - 1] != 0)))
        count--;
    return count;
}

EM_INLINE void add_squares_as(bool single, em_matrix rows, const double *weight, em_vec *block,
                              size_t size, double *matrix)
{
    size_t width = single ? 2 * FLOATS : FLOATS, bytes = single ? sizeof(float) : sizeof(double);
    pack(rows, weight, single, block, size);
    size_t entries = rows.rows * rows.cols, fetched = 0;
    for (size_t k = 0; k < size; k += width) {
        const em_vec *right = block + k / width * 2 * rows.rows;
        size_t count = used_lines(right, rows.rows);
        for (size_t top = k; top < size; top += TILE_ROWS, fetched += count * LINE) {
            const char *left = (char *)(block + top / width * 2 * rows.rows) + top % width * bytes;
            const double *ahead = rows.value + (fetched < entries ? entries + fetched : 0);
            em_vec tile[TILE_ROWS][2];
            multiply_tile(single, count, left, right, ahead, tile);
            for (size_t r = 0; r < TILE_ROWS && top + r < size; r++)
                add_line(single, tile[r], size - k, matrix + (top + r) * size + k);
        }
    }
}

static void add_squares(em_matrix rows, const double *weight, bool single, double *block,
                        size_t size, double *matrix)
{
    if (single)
        add_squares_as(true, rows, weight, (em_vec *)block, size, matrix);
    else
        add_squares_as(false, rows, weight, (em_vec *)block, size, matrix);
}

static double dot(const em_single_column *column, const float *x)
{
    if (column->index) {
        float sums[4] = {0};
        size_t k = 0;
        for (; k + 4 <= column->count; k += 4)
#pragma GCC unroll 4
            for (size_t s = 0; s < 4; s++)
                sums[s] += column->value[k + s] * x[column->index[k + s]];
        for (; k < column->count; k++)
            sums[0] += column->value[k] * x[column->index[k]];
        return (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }
    const em_floats *a = (const em_floats *)column->value, *b = (const em_floats *)x;
    em_floats sums[4] = {{0}};
    for (size_t k = 0; k < column->count / FLOATS; k += 4)
#pragma GCC unroll 4
        for (size_t s = 0; s < 4; s++)
            sums[s] = em_fma_floats(a[k + s], b[k + s], sums[s]);
    em_floats total = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    const half_floats *halves = (const half_floats *)&total;
    return em_total(__builtin_convertvector(halves[0] + halves[1], em_vec));
}

static void add(const em_single_column *column, float factor, float *x)
{
    size_t count = column->count;
    if (column->index) {
#pragma GCC unroll 4
        for (size_t k = 0; k < count; k++)
            x[column->index[k]] += factor * column->value[k];
        return;
    }
    const em_floats *a = (const em_floats *)column->value;
    em_floats *b = (em_floats *)x, factors = factor - (em_floats){0};
#pragma GCC unroll 2
    for (size_t k = 0; k < count / FLOATS; k++)
        b[k] = em_fma_floats(factors, a[k], b[k]);
}

const em_single_kernel_table EM_KERNELS(em_single_kernels) = {add_squares, dot, add};
