/* Training losses of real columns on samples that take each object at most once. The sums of all
 * subsets of a few objects fill two vectors, and one shuffle picks each sample's. */
#ifndef EM_OVERFIT_LOOKUP_H
#define EM_OVERFIT_LOOKUP_H

#include "base/cpu.h"
#include "overfit/sampling.h"

typedef struct {
    /* From a word for each object to double[column][EM_BLOCK]. */
    void (*sum)(const em_class *class, const uint64_t *words, double *sums);
} em_lookup_kernels;
EM_DECLARE_KERNELS(em_lookup_kernels, em_lookup)

/* Narrower vectors have no such shuffle, and a matrix product is faster there. */
static inline bool em_lookup_pays(void)
{
    return em_cpu == EM_AVX512;
}

#endif
