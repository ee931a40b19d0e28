/* The family of em.problem: the user's own functions. Its draws come from problem->sampler. */
#ifndef EM_USER_H
#define EM_USER_H

#include "stochastic/problem.h"
#include "trace/model.h"

typedef struct em_user {
    em_model *loss; /* over EM_LANES lanes */
    em_model *risk; /* over one lane; NULL if there is no formula */
    double optimum;
} em_user;

/* For a saddle, the loss and the risk take x and then y. */
extern const em_family em_user_family, em_user_saddle;

#endif
