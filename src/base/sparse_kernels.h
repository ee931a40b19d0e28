/* The products behind base/sparse.h. */
#ifndef EM_SPARSE_KERNELS_H
#define EM_SPARSE_KERNELS_H

#include "base/cpu.h"
#include "base/sparse.h"

typedef struct {
    void (*apply)(const em_matrix *a, const double *x, double *out);
    void (*apply_transposed)(const em_matrix *a, const double *u, double *out);
} em_matrix_kernel_table;

EM_DECLARE_KERNELS(em_matrix_kernel_table, em_matrix_kernels)

#endif
