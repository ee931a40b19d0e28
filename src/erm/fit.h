/* A solve in progress: the best primal and dual points so far, and the bounds that they prove. */
#ifndef EM_ERM_FIT_H
#define EM_ERM_FIT_H

#include "erm/kernels.h"

typedef struct {
    em_context *ctx;
    const em_model *model;
    em_monitor *monitor;
    uint64_t seed;
    double pass_limit; /* where the present method hands over */
    bool unbounded;    /* a point separates the classes, so there is no minimiser */

    double *x, *u;             /* the best so far; each method starts from them */
    em_evaluation at;          /* of the last em_fit_evaluate */
    double *last_u, *last_v;   /* of the last em_fit_certify, before any scaling for l1 */
    double *pulls, *excused_v; /* scratch of the certificate */
    double *column_norms;      /* read through em_fit_column_norms */
    bool knows_norms;
    int certificates;
} em_fit;

/* Starts at x = 0 and u = 0, with no value yet. */
em_status em_fit_start(const em_model *model, em_monitor *monitor, uint64_t seed, em_fit *fit);

/* The objective at x, ignoring the ball. Fills fit->at. */
double em_fit_evaluate(em_fit *fit, const double *x);

/* The gradient of all but the l1 term at x, which was evaluated last. */
void em_fit_gradient(const em_fit *fit, const double *x, double *gradient);

/* Keeps a feasible x if its value is the best so far. */
void em_fit_offer(em_fit *fit, const double *x, double value);

/* Evaluates and offers a feasible x, and returns its value. */
double em_fit_try(em_fit *fit, const double *x);

/* The same, but keeps x even if its value is a little worse, provided that the gap passes. */
bool em_fit_prefer(em_fit *fit, const double *x);

/* Makes any u feasible and keeps it if its bound is the best so far. */
void em_fit_certify(em_fit *fit, const double *u);

/* Tries x and certifies u, reading the data once. Leaves at.v as it was. */
void em_fit_try_pair(em_fit *fit, const double *x, const double *u);

/* Certifies the slopes of the last evaluation. */
void em_fit_certify_slopes(em_fit *fit);

/* Does that only if it is likely to end the solve, or now and then. x was evaluated last. */
void em_fit_certify_if_close(em_fit *fit, const double *x);

/* The weighted root mean square of each column. */
const double *em_fit_column_norms(em_fit *fit);

/* The gap that rounding leaves when the data can be fitted exactly. */
double em_exact_fit_floor(const em_model *model);

/* Evaluates the best x, and accepts a gap that its rounding alone would cause, which is more than
 * that where large terms cancel in X x. For when the methods can do no better. */
void em_fit_allow_rounding(em_fit *fit);

/* Counts an iteration, and says whether the present method must stop. */
bool em_fit_step(em_fit *fit, double passes);

/* Whether the whole solve is over. A stalled method does not end it. */
bool em_fit_over(em_fit *fit);

/* Before the budget or the hand-over; at least 1, and infinite if there is neither. */
double em_fit_passes_left(const em_fit *fit);

/* The monitor of an inner solve to the absolute `gap`, each of whose passes costs `share` of an
 * outer one. */
em_monitor em_fit_inner_monitor(const em_fit *fit, double gap, double share);

#endif
