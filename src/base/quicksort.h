/* The kernel under base/sort.h. */
#ifndef EM_QUICKSORT_H
#define EM_QUICKSORT_H

#include "base/context.h"
#include "base/cpu.h"

typedef struct {
    size_t first, last;
} em_places;

typedef struct {
    double *x, *spare; /* of one length; x holds no NaN */
    size_t count;
    const em_places *wanted; /* only these places need their final entries */
} em_sorting;

typedef struct {
    /* Rearranges x[begin .. end - 1]. Gives up soon after a stop signal. */
    void (*sort)(const em_sorting *job, size_t begin, size_t end);
} em_quicksort_table;
EM_DECLARE_KERNELS(em_quicksort_table, em_quicksort_kernels)

#endif
