/* Mehrotra's predictor and corrector, for any problem whose optimality conditions are equations
 * plus complementary pairs primal[k] dual[k] = 0 of nonnegative variables. */
#ifndef EM_INTERIOR_H
#define EM_INTERIOR_H

#include "base/context.h"

typedef struct {
    size_t pairs;
    double *primal, *dual; /* positive at the start; the driver moves them */
    void *data;
    /* Prepares the Newton system at the present point; false if it cannot. */
    bool (*factor)(void *data);
    /* The Newton direction of the equations together with
     *     dual[k] d_primal[k] + primal[k] d_dual[k] = target[k] - primal[k] dual[k].
     * It keeps the direction of any other variables for `advance`. */
    void (*solve)(void *data, const double *target, double *d_primal, double *d_dual);
    /* Moves the other variables along the last direction, the pairs having moved already, and
     * says whether to stop. */
    bool (*advance)(void *data, double primal_step, double dual_step);
    bool equal_steps; /* needed unless the problem is a linear programme */
} em_interior;

/* Returns early, with EM_OK, when the factorisation or the steps break down. */
em_status em_interior_point(em_context *ctx, const em_interior *problem);

#endif
