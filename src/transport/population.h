/* The barycenter of a law of measures, min over x of E OT(x, q), in one pass over its draws. */
#ifndef EM_TRANSPORT_POPULATION_H
#define EM_TRANSPORT_POPULATION_H

#include "transport/cost.h"

typedef struct {
    em_cost cost;
    em_status (*draw)(void *data, double *q); /* writes cost.cols masses */
    void *data;
    size_t n, validation;
    bool kernel;       /* Kernel Mirror Descent, and not exact potentials */
    double step_scale; /* multiplies the step in x */
    double confidence;

    /* The answer; x is the caller's memory. From `validation` more draws, if there are any: the
     * mean of OT(x, q), and an interval that holds both its expectation and the optimum. */
    double *x, value, low, high;
} em_population_barycenter;

em_status em_population_solve(em_context *ctx, em_population_barycenter *problem);

#endif
