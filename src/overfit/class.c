#include "overfit/class.h"

#include "base/linalg.h"
#include "base/sort.h"
#include "base/vector.h"
#include "overfit/packed.h"

#include <stdlib.h>
#include <string.h>

enum { VOTERS = 127 };

/* The majority vote of some evenly spread columns. */
static void find_center(em_class *class)
{
    size_t voters = class->columns < VOTERS ? class->columns : VOTERS;
    for (size_t word = 0; word < class->words; word++) {
        uint64_t votes[8] = {0};
        for (size_t voter = 0; voter < voters; voter++)
            em_add_bits(votes, em_class_bits(class, voter * class->columns / voters)[word]);
        for (size_t bit = 0; bit < 64; bit++)
            class->center[word] |= (uint64_t)(2 * em_bit_count(votes, bit) > voters) << bit;
    }
}

static em_status describe_binary(em_context *ctx, em_class *class)
{
    class->center = EM_NEW(ctx, uint64_t, class->words);
    class->chained = EM_NEW(ctx, bool, class->columns);
    const uint64_t *perfect = EM_NEW(ctx, uint64_t, class->words);
    EM_TRY(ctx->status);
    find_center(class);
    const em_packed_kernels *packed = em_packed();
    size_t unchained = 0;
    for (size_t column = 0; column < class->columns; column++) {
        const uint64_t *bits = em_class_bits(class, column);
        size_t central = packed->distance(class->words, bits, class->center);
        size_t step = column ? packed->distance(class->words, bits, bits - class->words) : central;
        class->total[column] = (double)packed->distance(class->words, bits, perfect);
        /* A chained step reads both halves of the table of samples, so it must save plenty. */
        class->chained[column] = 2 * step < central;
        class->differences += class->chained[column] ? step : central;
        unchained += central;
    }
    class->by_level = 3 * unchained <= 4 * class->differences;
    if (class->by_level) {
        memset(class->chained, 0, class->columns * sizeof *class->chained);
        class->differences = unchained;
    }
    return EM_OK;
}

static em_status describe_real(em_context *ctx, em_class *class)
{
    for (size_t i = 0; i < class->objects * class->columns; i++)
        if (!(class->losses[i] >= 0 && class->losses[i] <= 1))
            return em_fail(ctx, EM_INVALID, "losses must lie in [0, 1]; entry [%zu][%zu] is %.16g",
                           i / class->columns + 1, i % class->columns + 1, class->losses[i]);
    class->transposed = EM_NEW(ctx, double, class->objects *class->columns);
    EM_TRY(ctx->status);
    em_transpose(class->objects, class->columns, class->losses, class->transposed);
    for (size_t column = 0; column < class->columns; column++)
        class->total[column] = em_sum(class->objects, em_class_reals(class, column));
    return EM_OK;
}

static em_status find_levels(em_context *ctx, em_class *class)
{
    double *positions = EM_NEW(ctx, double, class->columns);
    EM_TRY(ctx->status);
    EM_TRY(em_sorting_order(ctx, class->columns, class->total, positions));
    for (size_t rank = 0; rank < class->columns; rank++) {
        size_t column = class->order[rank] = (size_t)positions[rank] - 1;
        double total = class->total[column];
        if (rank == 0 || total > class->level_total[class->levels - 1] * (1 + EM_SUM_TOLERANCE))
            class->level_total[class->levels++] = total;
        class->level[column] = class->levels - 1;
        /* Rounding must not decide which of the best columns comes first. */
        if (class->levels == 1 && column < class->order[0]) {
            class->order[rank] = class->order[0];
            class->order[0] = column;
        }
    }
    return EM_OK;
}

em_status em_class_init(em_context *ctx, const em_array *losses, em_class *class)
{
    size_t columns = losses->cols, words = (losses->rows + 63) / 64;
    *class = (em_class){.objects = losses->rows,
                        .columns = columns,
                        .losses = losses->data,
                        .total = EM_NEW(ctx, double, columns),
                        .order = EM_NEW(ctx, size_t, columns),
                        .level = EM_NEW(ctx, size_t, columns),
                        .level_total = EM_NEW(ctx, double, columns),
                        .bits = EM_NEW(ctx, uint64_t, columns * words),
                        .words = words};
    uint64_t *strip = EM_NEW(ctx, uint64_t, columns + EM_LANES);
    EM_TRY(ctx->status);
    for (size_t word = 0; word < words && class->bits; word++) {
        size_t rows = word + 1 < words ? 64 : class->objects - 64 * word;
        if (!em_packed()->pack(rows, columns, losses->data + 64 * word * columns, strip))
            class->bits = NULL;
        for (size_t column = 0; column < columns && class->bits; column++)
            class->bits[column * words + word] = strip[column];
        EM_TRY(em_poll(ctx));
    }
    EM_TRY(class->bits ? describe_binary(ctx, class) : describe_real(ctx, class));
    return find_levels(ctx, class);
}

static int by_bytes_then_place(const void *first, const void *second, void *size)
{
    const char *a = *(const char *const *)first, *b = *(const char *const *)second;
    int order = em_stop_signal ? 0 : memcmp(a, b, *(const size_t *)size);
    return order ? order : (a > b) - (a < b);
}

em_status em_count_copies(em_context *ctx, const void *records, size_t count, size_t size,
                          double *copies)
{
    const em_scratch *mark = ctx->scratch;
    const char **sorted = EM_NEW(ctx, const char *, count), *start = records;
    EM_TRY(ctx->status);
    for (size_t i = 0; i < count; i++) {
        sorted[i] = start + i * size;
        copies[i] = 0;
    }
    qsort_r(sorted, count, sizeof *sorted, by_bytes_then_place, &size);
    for (size_t i = 0, first = 0; i < count; i++) {
        if (memcmp(sorted[first], sorted[i], size) != 0)
            first = i;
        copies[(size_t)(sorted[first] - start) / size]++;
    }
    em_release(ctx, mark);
    return em_poll(ctx);
}

em_status em_column_copies(em_context *ctx, const em_class *class, double *copies)
{
    if (class->bits)
        return em_count_copies(ctx, class->bits, class->columns, class->words * sizeof(uint64_t),
                               copies);
    return em_count_copies(ctx, class->transposed, class->columns, class->objects * sizeof(double),
                           copies);
}
