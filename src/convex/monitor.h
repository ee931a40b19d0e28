/* The stop rule, budgets, history and result record that every solver shares. A solver reports
 * bounds as it finds them, and counts its iterations:
 *
 *     do {
 *         ...
 *         if (em_monitor_upper(m, value)) keep the primal point;
 *         if (em_monitor_lower(m, bound)) keep the dual point;
 *     } while (!em_monitor_step(m, passes));
 *     return em_monitor_finish(m);
 */
#ifndef EM_MONITOR_H
#define EM_MONITOR_H

#include "base/context.h"

typedef struct {
    double tol, absolute; /* converged: gap <= tol * scale + absolute */
    /* The user's budgets; 0 for none. */
    int64_t max_iterations;
    double max_passes, max_seconds;
    bool history;
} em_stop_rule;

typedef struct {
    double iteration, passes, seconds, value, gap;
} em_history_row;

/* Evenly spaced iterations, thinned out whenever the rows fill up, and the last one. */
typedef struct {
    em_history_row *rows; /* NULL unless asked for */
    size_t count;
    int64_t stride;
} em_history;

typedef struct {
    em_context *ctx;
    em_stop_rule rule;

    /* The solver may set these at any time. */
    const char *method;
    double scale;    /* starts at 1 */
    double floor;    /* a gap this small is rounding error, and counts as converged */
    double residual; /* a second error that must reach tol too; starts at 0 */
    double patience; /* passes before progress is first judged; see em_monitor_patience */

    double value, lower; /* the best bounds on the optimum so far */
    int64_t iterations;
    double passes;
    bool stalled; /* with no budget, progress became too slow to reach the target */

    bool is_inner; /* its deadline is not a budget of its own, so it can still stall */
    double started, judged_passes, judged_shortfall;
    em_history history;
} em_monitor;

/* The history lives in scratch taken here. */
em_status em_monitor_start(em_context *ctx, const em_stop_rule *rule, em_monitor *m);

/* For an inner solve to an absolute gap, within `max_passes` of its own and the outer deadline. */
em_monitor em_monitor_inner(const em_monitor *outer, double gap, double max_passes);

/* A patience of about a second, and never under 1000 passes, if a pass reads this many entries. */
double em_monitor_patience(double entries);

/* Each says whether the bound is at least as good as the best so far. NaN is ignored. */
bool em_monitor_upper(em_monitor *m, double value);
bool em_monitor_lower(em_monitor *m, double lower);

double em_monitor_gap(const em_monitor *m);
double em_monitor_target(const em_monitor *m);
bool em_monitor_converged(const em_monitor *m);

/* Whether to stop: converged, out of budget, stalled, interrupted, or the context has failed. */
bool em_monitor_done(em_monitor *m);

/* Counts one iteration that cost `passes`, records it, and returns em_monitor_done. */
bool em_monitor_step(em_monitor *m, double passes);

/* em_monitor_step for a monitor that only judges the progress of the bounds of another. */
bool em_monitor_follow(em_monitor *m, const em_monitor *leader, double passes);

/* Stalls, unless the user has set a budget to be spent. */
void em_monitor_give_up(em_monitor *m);

/* Hands over to another method: keeps the bounds and the counts, and forgets a stall. */
void em_monitor_switch(em_monitor *m, const char *method);

/* The context's failure if there is one; EM_FAILED, with the reason, if the target was missed and
 * the user set no budget; else EM_OK. */
em_status em_monitor_finish(em_monitor *m);

#endif
