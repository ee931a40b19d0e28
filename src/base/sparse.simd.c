#include "base/row.h"
#include "base/sparse_kernels.h"

#include <string.h>

static void apply(const em_matrix *a, const double *x, double *out)
{
    em_rows_dot(a, 0, a->rows, x, out);
}

static void apply_transposed(const em_matrix *a, const double *u, double *out)
{
    memset(out, 0, a->cols * sizeof *out);
    em_rows_add(a, 0, a->rows, u, 0, out);
}

const em_matrix_kernel_table EM_KERNELS(em_matrix_kernels) = {apply, apply_transposed};
