/* The methods behind em_erm_solve. Each starts from the fit's best point and runs until
 * em_fit_step stops it or it can do no more. The caller releases their scratch. */
#ifndef EM_ERM_METHODS_H
#define EM_ERM_METHODS_H

#include "erm/fit.h"

typedef em_status em_erm_routine(em_fit *fit);

/* Chooses among the rest, and falls back from the fast to the sure. */
em_erm_routine em_erm_auto;
/* The same, on all the columns at once. */
em_erm_routine em_erm_auto_whole;

/* The squared loss with no penalty; the shortest solution if there are many. */
em_erm_routine em_erm_least_squares;
/* These three need a smooth loss, and no l1 or ball. The last is for far more rows than columns. */
em_erm_routine em_erm_lbfgs, em_erm_frozen_newton, em_erm_tall;
/* The rows that em_erm_tall takes its curvature from. */
size_t em_erm_tall_sample(const em_model *model);
/* No l1, ball or centre, and more columns than rows. */
em_erm_routine em_erm_row_space;
/* A 1-ball, or l1 > 0 and no ball; no centre. */
em_erm_routine em_erm_working_set;
/* Any smooth loss. */
em_erm_routine em_erm_accelerated;
/* Any problem. */
em_erm_routine em_erm_pdhg;
/* A ball that the solution may well lie inside. */
em_erm_routine em_erm_ignore_ball;
/* Any problem with an inequality in it: all but the squared loss with no l1 or ball. */
em_erm_routine em_erm_interior;
/* A loss that is not smooth. The second stops at a rough answer. */
em_erm_routine em_erm_multipliers, em_erm_rough_multipliers;
/* The same, on dense data, from a point near the solution; and how many rows it first keeps. */
em_erm_routine em_erm_near_kinks;
size_t em_erm_near_kinks_rows(const em_model *model);
/* l2 > 0 and no ball, or a Euclidean ball and no centre. */
em_erm_routine em_erm_dual_ascent;

em_status em_erm_named(em_fit *fit, em_erm_method method, bool halving);

#endif
