/* Training losses of real columns on samples that take each object at most once. The sums of all
 * subsets of a few objects are tabulated, so that one addition takes in several objects. */
#ifndef EM_OVERFIT_LOOKUP_H
#define EM_OVERFIT_LOOKUP_H

#include "base/cpu.h"
#include "overfit/sampling.h"

enum { EM_LOOKUP_BLOCKS = 8 }; /* the most blocks of samples that share the tables */

typedef struct {
    /* Bytes of `choices` for one block. */
    size_t (*room)(size_t objects);
    /* From a word for each object to the subsets that block number `block` takes. */
    void (*choose)(size_t objects, const uint64_t *words, size_t block, uint8_t *choices);
    /* Fills double[block][column][EM_BLOCK]. */
    void (*sum)(const em_class *class, size_t blocks, const uint8_t *choices, double *sums);
} em_lookup_kernels;
EM_DECLARE_KERNELS(em_lookup_kernels, em_lookup)

#endif
