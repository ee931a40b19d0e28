/* The function that a check examines: the risk F, the loss f on one draw, or a sample's mean loss.
 * Vectors are plain. A failure is left in the problem's context. */
#ifndef EM_SUBJECT_H
#define EM_SUBJECT_H

#include "stochastic/sample.h"

typedef enum { EM_OF_RISK, EM_OF_LOSS, EM_OF_SAMPLE } em_subject_kind;

enum { EM_REMEMBERED = 4 };

/* A point whose gradient was asked for lately. */
typedef struct {
    double *x, *gradient, value;
    size_t draw;
} em_visit;

typedef struct {
    const em_problem *problem;
    em_subject_kind kind;
    em_sample sample;
    size_t chosen;            /* the draw of EM_OF_LOSS */
    double *losses, *weights; /* one for each draw */
    double *spare;
    em_visit visits[EM_REMEMBERED]; /* the latest first */
} em_subject;

/* Takes the first `count` draws of `rng`, which are those that an oracle would hand out. */
em_status em_subject_init(const em_problem *problem, em_subject_kind kind, em_rng rng, size_t count,
                          em_subject *subject);

/* The excess risk, the chosen loss or the sample's mean loss. `gradient` may be NULL. */
double em_subject_value(em_subject *subject, const double *x, double *gradient);

/* Sets subject->losses to the loss at x on each draw. */
void em_subject_losses(em_subject *subject, const double *x);

/* The sum over draws of subject->weights times the loss's gradient. */
void em_subject_weighted_gradient(em_subject *subject, const double *x, double *gradient);

/* For each of the next `count` draws, f(y) - f(x); or |grad f(x)|_2 if y is NULL. */
em_status em_sample_noise(const em_problem *problem, em_rng rng, size_t count, const double *x,
                          const double *y, double *out);

#endif
