/* One trial's draws, handed out on request, for methods that are written outside the trial loop. */
#ifndef EM_ORACLE_H
#define EM_ORACLE_H

#include "stochastic/problem.h"

typedef struct {
    const em_problem *problem;
    em_rng rng;
    size_t used; /* lanes of `draws` already handed out */
    double *draws, *given, *x, *buffer;
} em_oracle;

/* The oracle's storage lives in the problem's context. All vectors below are plain. */
em_status em_oracle_init(const em_problem *problem, em_rng rng, em_oracle *oracle);

void em_oracle_draw(em_oracle *oracle, double *draw);

/* The mean gradient of the next `batch` draws. */
em_status em_oracle_gradient(em_oracle *oracle, const double *x, size_t batch, double *gradient);

em_status em_oracle_gradient_at(em_oracle *oracle, const double *x, const double *draw,
                                double *gradient);
em_status em_oracle_loss_at(em_oracle *oracle, const double *x, const double *draw, double *loss);

#endif
