/* Empirical risk minimisation, plain or regularised, as a learner. */
#ifndef EM_OFFLINE_H
#define EM_OFFLINE_H

#include "stochastic/trials.h"

typedef struct {
    double mu; /* the weight of omega's Bregman distance from `center` */
    em_prox prox;
    const double *center; /* also where an iterative solver starts */
    double delta;         /* these two as in em_goal */
    bool worst;
} em_offline_plan;

/* The learner lives in the problem's context. */
em_status em_offline_start(const em_problem *problem, const em_offline_plan *plan,
                           em_learner **learner);

#endif
