#include "transport/laplacian.h"

#include "base/vector.h"

#include <math.h>

bool em_factor_laplacian(em_orientation op, size_t rows, size_t cols, const double *W,
                         const double *ridge, double *L)
{
    size_t n = op == EM_TRANSPOSED ? cols : rows;
    em_gram(op, rows, cols, -1, W, 0, L);
    for (size_t i = 0; i < n; i++) {
        double *row = L + i * n;
        row[i] = 0;
        row[i] = ridge[i] - (1 + 1e-14) * em_sum(n, row);
    }
    return !em_stop_signal && em_cholesky(n, L);
}
