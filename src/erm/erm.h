/* Regularised empirical risk minimisation with a linear predictor: over x and b, minimise
 *
 *     P = weighted mean of loss(a_i . x + b, y_i) + l1 |x|_1 + (l2 / 2) |x - center|^2,
 *
 * optionally with x in a ball. Every answer is certified by a duality gap. */
#ifndef EM_ERM_H
#define EM_ERM_H

#include "base/sparse.h"
#include "convex/monitor.h"
#include "erm/loss.h"
#include "geometry/set.h"

/* All entries are finite. Zero-initialise what is not used. */
typedef struct {
    em_matrix X;
    const double *y;       /* -1 or +1 if the loss classifies */
    const double *weights; /* NULL for equal weights */
    em_loss loss;
    double l1, l2;
    const double *center; /* NULL for the origin */
    bool intercept;       /* whether b is fitted; it is never penalised or constrained */
    const em_set *ball;   /* an EM_BALL in X.cols dimensions, or NULL */
} em_erm_problem;

typedef enum {
    EM_ERM_AUTO,
    EM_ERM_SGD,
    EM_ERM_SVRG,
    EM_ERM_SAGA,
    EM_ERM_SDCA,
    EM_ERM_APCG,
    EM_ERM_SPDC,
    EM_ERM_KATYUSHA
} em_erm_method;

/* In the order above, and NULL-terminated. */
extern const char *const em_erm_method_names[];

/* All zero is `auto` from the origin. */
typedef struct {
    em_erm_method method;
    bool warm;    /* start from the solution's x, intercept and any dual */
    bool halving; /* a named method halves its added curvature and smoothing, not re-centres them */
    uint64_t seed; /* of the order in which rows are visited */
} em_erm_options;

typedef struct {
    double *x; /* X.cols entries */
    double intercept;
    double *dual;   /* X.rows entries, or NULL if not wanted */
    bool unbounded; /* set, with EM_INVALID, when there is no minimiser: the classes separate */
} em_erm_solution;

/* Solves until gap <= tol P + absolute, with the rule of a freshly started monitor, which then
 * holds the value, gap, counts and method. Returns em_monitor_finish's status, or EM_INVALID. All
 * scratch is released. Small dense problems take microseconds. */
em_status em_erm_solve(const em_erm_problem *problem, const em_erm_options *options,
                       em_monitor *monitor, em_erm_solution *solution);

#endif
