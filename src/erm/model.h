/* A problem in the form that the methods use. A point has d + 1 entries, the last being the
 * intercept. Weights are positive and add up to 1. */
#ifndef EM_ERM_MODEL_H
#define EM_ERM_MODEL_H

#include "erm/erm.h"

typedef struct {
    em_matrix X;
    size_t n, d;
    const double *w, *y, *lo, *hi; /* from em_new_samples; see em_term */
    double c;
    bool logistic, squared, intercept;
    double l1, l2;
    const double *center; /* a point */
    const em_set *ball;
    double *work, *ball_work; /* a point; what em_project needs */
} em_model;

/* Takes the problem as it is: zero weights stay, and nothing is shifted. */
em_status em_model_new(em_context *ctx, const em_erm_problem *problem, em_model *model);

/* The model on other columns, with the centre at the origin. */
em_status em_model_with_columns(em_context *ctx, const em_model *model, em_matrix X, em_model *out);

/* The model on a copy of some rows, with their weights rescaled. */
em_status em_model_on_rows(em_context *ctx, const em_model *model, size_t count,
                           const uint32_t *rows, em_model *out);

/* One zero for each of n samples, padded so that kernels can read whole vectors. */
double *em_new_samples(em_context *ctx, size_t n);

static inline em_term em_model_term(const em_model *model, size_t i)
{
    return (em_term){model->logistic, model->y[i], model->c, model->lo[i], model->hi[i]};
}

static inline bool em_model_unpenalised(const em_model *model)
{
    return model->l1 == 0 && model->l2 == 0 && !model->ball;
}

static inline double em_soft(double value, double threshold)
{
    return value - em_clip(value, -threshold, threshold);
}

/* The mean squared length of a row, judged from some of them. */
double em_model_typical_square(const em_model *model);

/* z = X x + b */
void em_model_predict(const em_model *model, const double *x, double *z);

/* The adjoint of that: out = (X' u, sum of u), the last being 0 without an intercept. */
void em_model_adjoint(const em_model *model, const double *u, double *out);

/* The penalty g, whose domain is the ball. These read and write only the first d entries. */
double em_penalty(const em_model *model, const double *x);
void em_penalty_prox(const em_model *model, double step, double *x);
double em_penalty_conjugate(const em_model *model, const double *v);
/* Scales x into the ball. */
void em_penalty_confine(const em_model *model, double *x);

#endif
