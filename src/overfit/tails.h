/* Hypergeometric and binomial tails. */
#ifndef EM_OVERFIT_TAILS_H
#define EM_OVERFIT_TAILS_H

#include <stddef.h>

/* ln C(n, r); minus infinity outside 0 <= r <= n. */
double em_log_choose(double n, double r);

/* What counts as overfitting: test error - training error >= eps on a split; or, with `test` set to
 * `objects`, risk - training error >= eps. */
typedef struct {
    double objects, train, test, eps;
} em_gap;

/* The most training errors with which a binary column overfits; negative if it never does. It is
 * found in integers, since the gap often equals eps. */
double em_overfit_limit(const em_gap *gap, double errors);

/* The share of all splits that put `forced_train` given objects in training and `forced_test` in
 * the test set, and at most `limit` of `errors` other objects in training. */
double em_split_tail(const em_gap *gap, double forced_train, double forced_test, double errors,
                     double limit);

/* The Clopper-Pearson upper limit: the p at which P(Binomial(trials, p) <= hits) = tail < 1/2. */
double em_binomial_upper(double hits, double trials, double tail);

#endif
