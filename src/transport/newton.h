/* Newton systems of transport. With one side's potentials eliminated, the other side's matrix is
 * the Laplacian of a weighted graph. */
#ifndef EM_TRANSPORT_NEWTON_H
#define EM_TRANSPORT_NEWTON_H

#include "base/linalg.h"

/* Puts in L the Cholesky factor of diag(B 1 + ridge) - B, where B = op(W) op(W)' for W stored as
 * rows by cols. The diagonal is summed from the other entries, since a difference would cancel.
 * Spoils the ridge. False if that fails or is interrupted. */
bool em_factor_laplacian(em_orientation op, size_t rows, size_t cols, const double *W,
                         double *ridge, double *L);

/* The system of a barycenter, with one Laplacian for each measure and a shared marginal p:
 *     L_k df_k = r_k + dp,    sum_k df_k = -drift. */
typedef struct {
    size_t count, n;
    double *factors, *shared, *inverse;
} em_coupled_system;

em_status em_coupled_start(em_context *ctx, size_t count, size_t n, em_coupled_system *system);

/* Takes L_k from W, of n by cols. Call it for each k in order; false if that fails. */
bool em_coupled_factor(em_coupled_system *system, size_t k, size_t cols, const double *W,
                       double *ridge);

/* Replaces r, one row for each measure, by df, and the drift by dp. */
void em_coupled_solve(const em_coupled_system *system, double *r, double *drift);

/* Adding |gradient_i| / radius to a Laplacian's diagonal keeps every entry of the step within the
 * radius, however light its point. */
#define EM_FIRST_RADIUS 8.0

/* Moves `length` along the step. Gives the rise of the dual objective over reg, and the error of
 * the marginals there. */
typedef double (*em_newton_trial)(void *data, double length, double *error);

/* Backtracks from the whole step, and adapts the radius. `noise` is the rounding error of a rise.
 */
void em_newton_search(em_newton_trial trial, void *data, double slope, double noise, double error,
                      double *radius);

#endif
