/* SGD, mirror descent and restarts: one update under different schedules. */
#ifndef EM_ONLINE_H
#define EM_ONLINE_H

#include "stochastic/trials.h"

typedef enum { EM_MEAN, EM_WEIGHTED, EM_SECOND_HALF, EM_LAST } em_average;

typedef struct {
    const double *start;
    em_prox prox;
    bool lazy; /* keep theta between steps, rather than take grad omega(x) */
    /* Rows of (steps, h). Each stage begins at the output of the one before. */
    const double *stages;
    size_t stage_count;
    double k0; /* step k is h / (k + k0); NaN for a constant h */
    /* If set, gives step k in their place. It records a failure in the problem's context. */
    double (*step_at)(void *user, size_t k);
    void *user;
    em_average average;
    size_t batch;
    double clip, clip_norm; /* the cap on |gradient|_q (infinite for none), and q */
    double momentum;
    double *path; /* if set, gets the first lane's iterates, a row for each step and one more */
} em_online_plan;

typedef struct {
    /* The learner lives in the problem's context. */
    em_status (*start)(const em_problem *problem, const em_online_plan *plan, em_learner **learner);
} em_online_kernels;
EM_DECLARE_KERNELS(em_online_kernels, em_online)

#endif
