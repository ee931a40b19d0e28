/* The ratios whose extremes are the constants in a theorem's assumptions. g is the gradient of the
 * subject, and `excess` its value less `least`. */
#ifndef EM_RATIO_H
#define EM_RATIO_H

#include "stochastic/subject.h"

typedef enum {
    EM_LIPSCHITZ,  /* largest |g(x)|_q */
    EM_VALUE,      /* least excess / power */
    EM_PL,         /* least |g(x)|_2^2 / (2 excess) */
    EM_GROWTH,     /* least excess / distance^power */
    EM_SMOOTHNESS, /* largest |g(y) - g(x)|_q / |y - x|_p; from here on, ratios of a pair */
    EM_CURVATURE,  /* least <g(y) - g(x), y - x> / |y - x|_p^2 */
    EM_SPREAD      /* largest central moment of order `power` of f(y) - f(x), over |y - x|_p */
} em_ratio_kind;

typedef struct {
    em_ratio_kind kind;
    em_subject *subject;
    double p, power;
    double least;
    double offset; /* the size of what was subtracted to get the excess, which sets its rounding */
    double near, far; /* distances outside these are penalised */
    double size;      /* the region's radius in the 2-norm */
    double unit;      /* a typical curvature, since that ratio has no logarithm */
    /* Growth: the solution that is nearest to x. */
    void (*nearest)(void *user, const double *x, double *solution);
    void *user;
    double *work; /* EM_RATIO_WORK * d */
} em_ratio;

enum { EM_RATIO_WORK = 7 };

typedef struct {
    double ratio;
    double cost;             /* to be minimised; infinite or NaN where the ratio has no meaning */
    double distance, excess; /* where the ratio has them */
    double rounding;         /* in the excess */
} em_reading;

static inline bool em_ratio_is_of_pair(const em_ratio *ratio)
{
    return ratio->kind >= EM_SMOOTHNESS;
}

/* `points` is x, then y for a pair. `slope` is as long and gets the cost's gradient, unless NULL.
 */
em_reading em_ratio_read(const em_ratio *ratio, const double *points, double *slope);

#endif
