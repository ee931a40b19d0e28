#include "transport/plan.h"

#include "base/vector.h"
#include "transport/kernels.h"

#include <math.h>

em_status em_total_mass(em_context *ctx, const char *name, size_t n, const double *mass,
                        double *total)
{
    for (size_t i = 0; i < n; i++)
        if (mass[i] < 0)
            return em_fail(ctx, EM_INVALID, "%s must not be negative; entry %zu is %g", name, i + 1,
                           mass[i]);
    *total = em_sum(n, mass);
    if (!(*total > 0 && *total < INFINITY))
        return em_fail(ctx, EM_INVALID, "%s must have a positive, finite total; it sums to %g",
                       name, *total);
    return EM_OK;
}

em_status em_same_mass(em_context *ctx, const char *name, size_t n, const double *mass,
                       const char *first, double total)
{
    double own = 0;
    EM_TRY(em_total_mass(ctx, name, n, mass, &own));
    if (fabs(own - total) > 1e-9 * total)
        return em_fail(
            ctx, EM_INVALID,
            "the totals differ: %s sums to %.12g and %s to %.12g; divide each by its sum", first,
            total, name, own);
    return EM_OK;
}

void em_normalise(size_t n, const double *mass, double *out)
{
    double total = em_sum(n, mass);
    for (size_t i = 0; i < n; i++)
        out[i] = mass[i] / total;
}

void em_plan_marginals(size_t rows, size_t cols, const double *plan, double *row_sums,
                       double *column_sums)
{
    em_fill(cols, 0, column_sums);
    for (size_t i = 0; i < rows; i++, plan += cols) {
        row_sums[i] = em_sum(cols, plan);
        em_axpy(cols, 1, plan, column_sums);
    }
}

void em_round_plan(size_t rows, size_t cols, const double *a, const double *b, double *plan,
                   double *work)
{
    double *row_lack = work, *column = work + rows;
    em_fill(cols, 0, column);
    for (size_t i = 0; i < rows; i++) {
        double *row = plan + i * cols, sum = em_sum(cols, row);
        if (sum > a[i])
            em_scale(cols, a[i] / sum, row, row);
        em_axpy(cols, 1, row, column);
    }
    for (size_t j = 0; j < cols; j++) /* below 1 for a column that is too heavy */
        column[j] = column[j] > b[j] ? b[j] / column[j] : 1;
    for (size_t i = 0; i < rows; i++)
        em_transport_kernels()->rescale(cols, 1, column, plan + i * cols);

    em_plan_marginals(rows, cols, plan, row_lack, column);
    for (size_t i = 0; i < rows; i++)
        row_lack[i] = fmax(a[i] - row_lack[i], 0);
    for (size_t j = 0; j < cols; j++)
        column[j] = fmax(b[j] - column[j], 0);
    double lack = em_sum(rows, row_lack);
    for (size_t i = 0; lack > EM_STRAY_MASS && i < rows; i++)
        em_axpy(cols, row_lack[i] / lack, column, plan + i * cols);
}

/* Half the error moves. The entropy's part is the inequality of Fannes and Audenaert. */
double em_rounding_price(double error, double span, double reg, double entries)
{
    double moved = error / 2;
    return moved > 0 ? moved * (span + reg * (log(entries) + 1 - log(moved))) : 0;
}
