/* From the training losses of a block of samples to sums of everything that is asked of them.
 * The deviation of a column is its risk minus its training error. */
#ifndef EM_OVERFIT_TALLY_H
#define EM_OVERFIT_TALLY_H

#include "base/cpu.h"
#include "overfit/sampling.h"

typedef enum { EM_PESSIMISTIC, EM_OPTIMISTIC, EM_RANDOM_TIES, EM_FIRST } em_ties;

typedef struct {
    const em_class *class;
    em_ties ties;
    bool choice, suprema; /* which of the two groups of sums to keep */
    double train;         /* what a training loss is divided by */
    const double *limit;  /* of each level: the most training loss with which it overfits */
    const double *thresholds;
    size_t threshold_count;

    double weight; /* of the samples so far */
    /* ERM's choice. `chosen` has an entry for each level. */
    double overfits, any_overfits, least_loss, *chosen;
    /* Suprema of deviations: over the class, and over the columns up to each level. */
    double ez, ez_upper, *phi, *psi;
    double *exceeds; /* how often the largest absolute deviation is above each threshold */
} em_tally;

static inline bool em_needs_tags(const em_tally *tally)
{
    return tally->choice && (tally->ties == EM_RANDOM_TIES || tally->ties == EM_FIRST);
}

/* Training losses as double[level][EM_BLOCK]. */
typedef struct {
    double *least;    /* one more row holds the loss of the first best column */
    double *greatest; /* for the suprema */
    double
        *tag; /* for the tie rules that need it: how many columns have the least, or which first */
    double slope; /* a deviation is slope * total loss - training loss / train */
    _Alignas(64) double weight[EM_BLOCK];
} em_block;

typedef struct {
    /* Fills a block from the training loss of every column, double[column][EM_BLOCK]. */
    void (*gather)(const em_tally *tally, const double *sums, em_block *block);
    void (*add)(em_tally *tally, const em_block *block);
} em_tally_kernels;
EM_DECLARE_KERNELS(em_tally_kernels, em_tallying)

#endif
