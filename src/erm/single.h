/* The kernels that may run in single precision. They only ever shape a direction; values and
 * certificates are always computed in double. */
#ifndef EM_ERM_SINGLE_H
#define EM_ERM_SINGLE_H

#include "base/cpu.h"
#include "base/sparse.h"

enum {
    EM_GRAM_ROWS = 192, /* that are added at once */
    EM_SINGLE_PAD = 64  /* floats in four of the widest vectors */
};

static inline size_t em_single_padded(size_t count)
{
    return (count + EM_SINGLE_PAD - 1) / EM_SINGLE_PAD * EM_SINGLE_PAD;
}

/* A column of floats. If dense, it is aligned, and `count` is padded. */
typedef struct {
    size_t count;
    const uint32_t *index;
    const float *value;
} em_single_column;

typedef struct {
    /* Adds weight a a' to the lower triangle of `matrix` for each dense row a, followed by a 1 if
     * size > rows.cols, and spoils the upper. `block` holds rows.rows * em_single_padded(size)
     * aligned doubles. */
    void (*add_squares)(em_matrix rows, const double *weight, bool single, double *block,
                        size_t size, double *matrix);
    double (*dot)(const em_single_column *column, const float *x);
    /* x += factor * column */
    void (*add)(const em_single_column *column, float factor, float *x);
} em_single_kernel_table;

EM_DECLARE_KERNELS(em_single_kernel_table, em_single_kernels)

#endif
