/* What the barycenter methods share: the problem at mass 1, and bounds on its value. */
#ifndef EM_TRANSPORT_BRACKET_H
#define EM_TRANSPORT_BRACKET_H

#include "transport/barycenter.h"

typedef struct {
    em_monitor *monitor;
    em_ground ground;
    size_t count, rows, cols;
    double *q, *w; /* every row of q sums to 1, and so do the positive weights */
    double *held;  /* NULL, or the one x that is allowed */
    double mass, reg;
    double *x;                           /* the best so far */
    double *on_rows, *on_columns, *work; /* count by rows, count by cols, rows + cols */
    int64_t next_check;
} em_bracket;

/* Reports the value, at mass 1, of a feasible point whose marginal is a multiple of x. */
void em_offer_barycenter(em_bracket *b, double value, const double *x);
void em_offer_lower_bound(em_bracket *b, double value);

/* The lower bound without entropy that any potentials give, one row for each measure. */
void em_bound_by_columns(em_bracket *b, const double *g);
void em_bound_by_rows(em_bracket *b, const double *f);

/* The objective at x and mass 1, by a transport to each measure. The cost must have entries. */
em_status em_barycenter_value(em_bracket *b, const em_cost *cost, const double *x, double tol,
                              double *value, double *plan_cost);

/* Offers x at that value, for a problem without reg. The cost must be formed. */
em_status em_bound_by_transport(em_bracket *b, const double *x);

/* For bounds that cost more than an iteration: true at ever longer intervals, and in the last
 * iteration that the budget allows. */
bool em_check_is_due(em_bracket *b);

/* The least weight over the mean one. */
double em_lightest_weight(const em_bracket *b);

/* out = sum_k w_k (row k of `rows`) */
void em_weighted_mean(const em_bracket *b, const double *rows, double *out);

/* Takes that mean from each row. Uses the work space. */
void em_centre(em_bracket *b, double *rows);

/* The methods. Each stops when the monitor says so, or when it can do no more. */
em_status em_barycenter_in_order(em_bracket *b);
em_status em_barycenter_interior(em_bracket *b);
em_status em_barycenter_mirror_prox(em_bracket *b);
em_status em_dual_extrapolation(em_bracket *b);
em_status em_barycenter_stochastic(em_bracket *b, uint64_t seed);

#endif
