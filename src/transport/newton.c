#include "transport/newton.h"

#include "base/slabs.h"
#include "base/vector.h"

#include <math.h>
#include <string.h>

/* Below the diagonal, -op(W) op(W)' from the nonzero entries, which at a small reg are few. Gives
 * up as soon as they prove so many that BLAS would be faster. */
static bool sparse_gram(em_orientation op, size_t rows, size_t cols, const double *W, double *L)
{
    enum { MOST_ENTRIES = 1024, BLAS_SPEEDUP = 64 };
    bool flipped = op == EM_TRANSPOSED;
    size_t n = flipped ? cols : rows, inner = flipped ? rows : cols, stride = flipped ? 1 : cols;
    size_t index[MOST_ENTRIES], work = 0;
    double entry[MOST_ENTRIES];
    for (size_t k = 0; k < inner && !em_stop_signal; k++) {
        const double *line = W + k * (flipped ? cols : 1);
        size_t count = 0;
        for (size_t i = 0; i < n && count < MOST_ENTRIES; i++) {
            index[count] = i, entry[count] = line[i * stride];
            count += entry[count] != 0;
        }
        work += count * count;
        if (count == MOST_ENTRIES || work > (k + 4) * n * n / BLAS_SPEEDUP)
            return false;
        if (k == 0)
            em_fill(n * n, 0, L);
        for (size_t a = 0; a < count; a++)
            for (size_t b = 0; b < a; b++)
                L[index[a] * n + index[b]] -= entry[a] * entry[b];
    }
    return true;
}

bool em_factor_laplacian(em_orientation op, size_t rows, size_t cols, const double *W,
                         double *ridge, double *L)
{
    const double raised = 1 + 1e-14;
    size_t n = op == EM_TRANSPOSED ? cols : rows;
    if (!sparse_gram(op, rows, cols, W, L) && !em_gram_in_slabs(op, rows, cols, -1, W, L))
        return false;
    for (size_t i = n; i-- > 0;) {
        double *row = L + i * n;
        row[i] = ridge[i] - raised * em_sum(i, row);
        em_axpy(i, -raised, row, ridge);
    }
    return em_cholesky_in_slabs(n, L);
}

em_status em_coupled_start(em_context *ctx, size_t count, size_t n, em_coupled_system *system)
{
    *system = (em_coupled_system){.count = count,
                                  .n = n,
                                  .factors = EM_NEW(ctx, double, (count * n * n)),
                                  .shared = EM_NEW(ctx, double, (n * n)),
                                  .inverse = EM_NEW(ctx, double, (n * n))};
    return ctx->status;
}

bool em_coupled_factor(em_coupled_system *system, size_t k, size_t cols, const double *W,
                       double *ridge)
{
    size_t n = system->n;
    double *L = system->factors + k * n * n;
    if (!em_factor_laplacian(EM_AS_IS, n, cols, W, ridge, L))
        return false;
    double *inverse = k == 0 ? system->shared : system->inverse;
    memcpy(inverse, L, n * n * sizeof *L);
    em_cholesky_invert(n, inverse);
    if (k > 0)
        em_axpy(n * n, 1, inverse, system->shared);
    return k + 1 < system->count || em_cholesky_in_slabs(n, system->shared);
}

void em_coupled_solve(const em_coupled_system *system, double *r, double *drift)
{
    size_t n = system->n;
    for (size_t k = 0; k < system->count; k++) {
        memcpy(system->inverse, r + k * n, n * sizeof *r);
        em_cholesky_solve(n, system->factors + k * n * n, 1, system->inverse);
        em_axpy(n, 1, system->inverse, drift);
    }
    em_cholesky_solve(n, system->shared, 1, drift);
    em_scale(n, -1, drift, drift);
    for (size_t k = 0; k < system->count; k++) {
        em_axpy(n, 1, drift, r + k * n);
        em_cholesky_solve(n, system->factors + k * n * n, 1, r + k * n);
    }
}

void em_newton_search(em_newton_trial trial, void *data, double slope, double noise, double error,
                      double *radius)
{
    double reached = 0;
    for (int halvings = 0; halvings < 40 && !em_stop_signal; halvings++) {
        double length = ldexp(1, -halvings), rise = trial(data, length, &reached);
        if (rise >= 1e-4 * length * slope || (rise >= -noise && reached < error)) {
            *radius = fmin(fmax(*radius * (halvings ? length : 4), EM_FIRST_RADIUS), 1e12);
            return;
        }
    }
    *radius = EM_FIRST_RADIUS;
    trial(data, 0, &reached);
}
