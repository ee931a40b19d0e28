/* Losses of a linear predictor z against a target or label y. */
#ifndef EM_ERM_LOSS_H
#define EM_ERM_LOSS_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

typedef enum {
    EM_LOSS_SQUARED,
    EM_LOSS_HUBER,
    EM_LOSS_ABSOLUTE,
    EM_LOSS_QUANTILE,
    EM_LOSS_HINGE, /* from here on, y is a label: -1 or +1 */
    EM_LOSS_SQUARED_HINGE,
    EM_LOSS_SMOOTHED_HINGE,
    EM_LOSS_LOGISTIC
} em_loss_kind;

/* In the order above, and NULL-terminated. */
extern const char *const em_loss_names[];

typedef struct {
    em_loss_kind kind;
    double parameter; /* Huber's delta, the quantile's tau or the smoothed hinge's gamma */
} em_loss;

static inline bool em_loss_classifies(em_loss loss)
{
    return loss.kind >= EM_LOSS_HINGE;
}

/* One sample's loss f, given by its conjugate: f*(u) = u y + c u^2 / 2 for slopes u in [lo, hi], or
 * the entropy on that range if logistic. So f'' <= 1 / c, and c = 0 means not smooth. */
typedef struct {
    bool logistic;
    double y, c, lo, hi;
} em_term;

em_term em_loss_term(em_loss loss, double y);

static inline double em_clip(double value, double lo, double hi)
{
    value = value > lo ? value : lo;
    return value < hi ? value : hi;
}

/* em_term_step for the logistic loss. `logit` holds a guess of the answer's logit, and then the
 * logit itself; it is iterated until it moves by less than `accuracy`. */
double em_logistic_step(double y, double z, double u, double q, double accuracy, double *logit);

/* The slope s that maximises s z - f*(s) - q (s - u)^2 / 2. With q = 0 it is f'(z). */
static inline double em_term_step(em_term f, double z, double u, double q)
{
    if (f.logistic)
        return q == 0 ? -f.y / (1 + exp(f.y * z))
                      : em_logistic_step(f.y, z, u, q, 1e-9, &(double){-f.y * z});
    if (f.c + q == 0)
        return z > f.y ? f.hi : z < f.y ? f.lo : u;
    return em_clip((z - f.y + q * u) / (f.c + q), f.lo, f.hi);
}

#endif
