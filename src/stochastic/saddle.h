/* Stochastic saddles:  min over x, max over y of F(x, y) = E f(x, y, xi).  The domain is a product
 * of two sets, and `gradient` gives (grad_x f, -grad_y f), so the online methods need no change.
 * A family's `payoff` gives F with the same field. These functions make up the rest of a family. */
#ifndef EM_STOCHASTIC_SADDLE_H
#define EM_STOCHASTIC_SADDLE_H

#include "saddle/saddle.h"
#include "stochastic/sample.h"

/* Replaces one side of z by its best reply under F. */
em_status em_problem_reply(const em_problem *problem, em_side side, double *z);

/* The same under any payoff; `saddle` needs no bracket. The accuracy is a share of what the tangent
 * at z promises, and 0 asks for all that can be had. Takes scratch. */
em_status em_search_for_reply(const em_problem *problem, em_saddle saddle, em_side side,
                              double accuracy, double *z);

/* As em_saddle_check, for F. */
em_status em_problem_check_payoff(const em_problem *problem);

/* For `excess`: the duality gap, or the part of it that the parameters name. */
double em_duality_gap(const em_problem *problem, const double *z, double *gradient);

/* For `solve`: the saddle point of the sample's mean, with the regulariser on both sides. */
em_status em_sample_saddle(em_sample *sample, const em_goal *goal, double *z);

/* Starts the monitor, and a bracket on the problem's two sets. */
em_status em_goal_bracket(const em_problem *problem, const em_goal *goal, em_monitor *monitor,
                          em_bracket *bracket);

/* Writes the best pair; fails if its gap misses the goal. */
em_status em_goal_answer(const em_bracket *bracket, double *z);

#endif
