/* Scalar pieces of the families' closed forms. */
#ifndef EM_FAMILY_SCALAR_H
#define EM_FAMILY_SCALAR_H

#include "stochastic/problem.h"

/* Where an increasing function crosses 0 in [low, high], or the nearer end if it does not. */
double em_increasing_root(double (*function)(double x, const double *data), const double *data,
                          double low, double high);

/* E max of the positive values that are kept, each independently with probability rho. Each value
 * is replaced by the probability that it is that maximum. */
double em_expected_maximum(em_context *ctx, double rho, size_t count, double *values);

/* Replaces theta by the minimiser of weight * omega(x) - <theta, x>; weight may be 0. */
void em_maximise_linear(const em_mirror *mirror, double weight, double *theta);

#endif
