/* Hands the offline goal of a family with a linear predictor to the ERM solver. */
#ifndef EM_LINEAR_MODEL_H
#define EM_LINEAR_MODEL_H

#include "erm/erm.h"
#include "stochastic/sample.h"

/* Whether the goal's regulariser, if any, is Euclidean, as that solver needs. */
bool em_is_ridge(const em_goal *goal);

/* x gets the coefficients and then any intercept, which needs mu = 0; NaN if there is no minimiser.
 */
em_status em_fit_linear_model(em_context *ctx, em_erm_problem fit, const em_goal *goal, double *x);

#endif
