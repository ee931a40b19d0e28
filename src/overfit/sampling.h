/* Training samples, drawn at random or listed one after another. They come in blocks of 64: as
 * bits, a word for each object; or as counts, double[object][64]. */
#ifndef EM_OVERFIT_SAMPLING_H
#define EM_OVERFIT_SAMPLING_H

#include "overfit/class.h"

enum { EM_BLOCK = 64 };

typedef enum {
    EM_SPLIT,  /* `train` objects without replacement */
    EM_IID,    /* with replacement */
    EM_COINS,  /* each object on a fair coin, which stands for its Rademacher sign */
    EM_SIGNED, /* with replacement, each draw counting +1 or -1; never listed */
} em_sampling_kind;

typedef struct {
    em_sampling_kind kind;
    size_t objects, train;
    uint64_t seed;
} em_sampling;

static inline bool em_draws_bits(const em_sampling *sampling)
{
    return sampling->kind == EM_SPLIT || sampling->kind == EM_COINS;
}

/* The draws of a block depend on the seed and its number alone. */
void em_draw_bits(const em_sampling *sampling, uint64_t block, uint64_t *words);
void em_draw_counts(const em_sampling *sampling, uint64_t block, double *counts);

/* Every split, in colexicographic order. */
typedef struct em_subsets em_subsets;
em_status em_subsets_init(em_context *ctx, const em_sampling *sampling, em_subsets **out);

/* Bit j of the row at rows[i * stride] says whether split first + j trains on object i. */
void em_subsets_fill(const em_subsets *subsets, uint64_t first, size_t count, uint64_t *rows,
                     size_t stride);

/* Every sample, up to the exchange of objects with the same losses: how many it takes of each
 * distinct row, and how likely that is. */
typedef struct {
    double count;   /* infinite if there are too many to number */
    size_t rows;    /* distinct ones */
    double *losses; /* those rows */

    size_t cells, total; /* a sample spreads `total` over the cells, the first of them the rows */
    bool complement;     /* it counts what the training sample leaves */
    size_t *capacity;
    double *ways;        /* [cell][t]: to spread t over this cell and the later ones */
    double **log_weight; /* [cell][taken] */
    double log_scale;
} em_multisets;

em_status em_multisets_init(em_context *ctx, const em_sampling *sampling, const em_class *class,
                            em_multisets *self);

/* Lists up to 64 samples from number `first` on. `taken` is room for the cells. */
void em_multisets_fill(const em_multisets *self, uint64_t first, size_t count, size_t *taken,
                       double *counts, double *probabilities);

#endif
