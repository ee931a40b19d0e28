#include "overfit/sampling.h"
#include "overfit/tails.h"

#include <math.h>
#include <string.h>

#define MOST_SAMPLES 0x1p50 /* so that their numbers are exact as doubles */
#define MOST_WAYS 0x1p24    /* entries of the table */

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static double *ways_of(const em_multisets *self, size_t cell)
{
    return self->ways + cell * (self->total + 1);
}

/* The table is summed in a sliding window, which is exact for as long as the result matters. */
static double count_ways(const em_multisets *self)
{
    ways_of(self, self->cells)[0] = 1;
    for (size_t cell = self->cells; cell-- > 0;) {
        const double *later = ways_of(self, cell + 1);
        double window = 0;
        for (size_t t = 0; t <= self->total; t++) {
            window +=
                later[t] - (t > self->capacity[cell] ? later[t - self->capacity[cell] - 1] : 0);
            if (window > MOST_SAMPLES)
                return INFINITY;
            ways_of(self, cell)[t] = window;
        }
    }
    return ways_of(self, 0)[self->total];
}

/* The hypergeometric, multinomial or binomial law, as a product over the cells. */
static em_status weigh(em_context *ctx, const em_sampling *sampling, const double *copies,
                       em_multisets *self)
{
    double objects = (double)sampling->objects, total = (double)self->total;
    self->log_scale = sampling->kind == EM_SPLIT ? -em_log_choose(objects, total)
                      : sampling->kind == EM_IID ? lgamma(total + 1)
                                                 : -objects * M_LN2;
    for (size_t cell = 0; cell < self->cells; cell++) {
        size_t most = least(self->capacity[cell], self->total);
        double *weights = self->log_weight[cell] = EM_NEW(ctx, double, most + 1);
        EM_TRY(ctx->status);
        for (size_t taken = 0; cell < self->rows && taken <= most; taken++)
            weights[taken] =
                sampling->kind == EM_IID
                    ? (double)taken * log(copies[cell] / objects) - lgamma((double)taken + 1)
                    : em_log_choose(copies[cell], (double)taken);
    }
    return EM_OK;
}

em_status em_multisets_init(em_context *ctx, const em_sampling *sampling, const em_class *class,
                            em_multisets *self)
{
    size_t objects = class->objects, row_bytes = class->columns * sizeof(double);
    double *copies = EM_NEW(ctx, double, objects);
    size_t *place = EM_NEW(ctx, size_t, objects);
    EM_TRY(ctx->status);
    EM_TRY(em_count_copies(ctx, class->losses, objects, row_bytes, copies));
    *self = (em_multisets){.count = INFINITY, .total = sampling->train};
    for (size_t i = 0; i < objects; i++) {
        copies[self->rows] = copies[i];
        place[self->rows] = i;
        self->rows += copies[i] > 0;
    }
    self->complement = sampling->kind == EM_SPLIT && 2 * sampling->train > objects;
    if (self->complement)
        self->total = objects - sampling->train;
    /* Coins fix no size, so one more cell takes the objects that are left out. */
    self->cells = self->rows + (sampling->kind == EM_COINS);
    if (sampling->kind == EM_COINS)
        self->total = objects;
    if ((double)self->cells * (double)self->total > MOST_WAYS)
        return EM_OK;

    self->capacity = EM_NEW(ctx, size_t, self->cells);
    self->log_weight = EM_NEW(ctx, double *, self->cells);
    self->ways = EM_NEW(ctx, double, (self->cells + 1) * (self->total + 1));
    EM_TRY(ctx->status);
    for (size_t cell = 0; cell < self->cells; cell++)
        self->capacity[cell] =
            sampling->kind == EM_IID || cell == self->rows ? self->total : (size_t)copies[cell];
    self->count = count_ways(self);
    if (isinf(self->count))
        return EM_OK;
    self->losses = em_alloc(ctx, self->rows, row_bytes);
    EM_TRY(ctx->status);
    for (size_t row = 0; row < self->rows; row++)
        memcpy(self->losses + row * class->columns, class->losses + place[row] * class->columns,
               row_bytes);
    return weigh(ctx, sampling, copies, self);
}

/* The sample of this number, in lexicographic order. */
static void seek(const em_multisets *self, double number, size_t *taken)
{
    size_t left = self->total;
    for (size_t cell = 0; cell < self->cells; cell++) {
        const double *later = ways_of(self, cell + 1);
        for (taken[cell] = 0; number >= later[left]; taken[cell]++)
            number -= later[left--];
    }
}

/* Moves one object to the last cell that can take it from later ones, and packs those to the end.
 */
static void advance(const em_multisets *self, size_t *taken)
{
    size_t cell = self->cells - 1, later = 0;
    for (; later == 0 || taken[cell] == self->capacity[cell]; cell--)
        later += taken[cell];
    taken[cell]++;
    later--;
    for (size_t last = self->cells - 1; last > cell; last--)
        later -= taken[last] = least(later, self->capacity[last]);
}

void em_multisets_fill(const em_multisets *self, uint64_t first, size_t count, size_t *taken,
                       double *counts, double *probabilities)
{
    seek(self, (double)first, taken);
    for (size_t lane = 0; lane < count; lane++) {
        if (lane > 0)
            advance(self, taken);
        double log_probability = self->log_scale;
        for (size_t row = 0; row < self->rows; row++) {
            log_probability += self->log_weight[row][taken[row]];
            counts[row * EM_BLOCK + lane] =
                (double)(self->complement ? self->capacity[row] - taken[row] : taken[row]);
        }
        /* Subnormal numbers would slow every sum that they enter. */
        probabilities[lane] = log_probability > -600 ? exp(log_probability) : 0;
    }
}
