/* Masses, and plans that move them. */
#ifndef EM_TRANSPORT_PLAN_H
#define EM_TRANSPORT_PLAN_H

#include "transport/cost.h"

/* A share of the mass this small is rounding error. It is never sent along a forbidden entry. */
#define EM_STRAY_MASS 1e-13

/* Refuses a negative mass, and a total that is 0 or overflows. */
em_status em_total_mass(em_context *ctx, const char *name, size_t n, const double *mass,
                        double *total);

/* The same, and refuses a total that is not `total`, which is that of `first`. */
em_status em_same_mass(em_context *ctx, const char *name, size_t n, const double *mass,
                       const char *first, double total);

/* out = mass / sum(mass) */
void em_normalise(size_t n, const double *mass, double *out);

void em_plan_marginals(size_t rows, size_t cols, const double *plan, double *row_sums,
                       double *column_sums);

/* Changes a nonnegative plan, by at most twice the error of its marginals, into one whose
 * marginals are a and b, of mass 1. `work` has rows + cols entries. */
void em_round_plan(size_t rows, size_t cols, const double *a, const double *b, double *plan,
                   double *work);

/* The most that <C, P> + reg sum P log P can rise when a plan of mass 1 with one marginal right,
 * and the other off by `error` in the 1-norm, is rounded. */
double em_rounding_price(double error, double span, double reg, double entries);

#endif
