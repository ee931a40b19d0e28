/* The l1 term and the ball, as an interior-point method sees them: an envelope t >= |x| that costs
 * l1 sum t and obeys |t|_p <= radius. Its pairs are the slacks t - x, then t + x, then the ball's
 * (one for each coordinate if p is infinite). Eliminating t leaves a diagonal and a rank-one term
 * in the normal equations. */
#ifndef EM_ERM_ENVELOPE_H
#define EM_ERM_ENVELOPE_H

#include "erm/fit.h"
#include "erm/normal.h"

typedef struct {
    const em_model *model;
    double *slack, *price; /* the pairs, which the caller owns */
    /* Set by em_envelope_add_curvature. In t, the Hessian is diag(bend) + k normal normal' for
     * some k, and its inverse is diag(1 / bend) - coupling (normal / bend) (normal / bend)'. */
    double *t, *bend, *normal, *drift, *cross;
    double norm, coupling;
    double *pull, *dt;
} em_envelope;

/* 0 if the model has neither l1 nor a ball; the other functions are then not to be called. */
size_t em_envelope_pairs(const em_model *model);

/* Sets the pairs for x = 0, given the size of the objective and of a prediction. */
em_status em_envelope_start(em_fit *fit, double value, double prediction, double *slack,
                            double *price, em_envelope *envelope);

void em_envelope_add_curvature(em_envelope *envelope, const double *x, em_normal *normal);

/* Adds to the right-hand side of the normal equations, and then finishes their solution dx. */
void em_envelope_add_side(const em_envelope *envelope, const double *target, double *side);
void em_envelope_slack_direction(const em_envelope *envelope, const double *dx, double *d_slack);

/* Whether both of a coordinate's slacks are closing, so that it is zero at the optimum. */
bool em_envelope_pinches(const em_envelope *envelope, size_t j);

#endif
