#include "convex/monitor.h"

#include <math.h>

enum { HISTORY_ROWS = 8192 };

/* A run is given up when its present rate would need more doublings of the work than this. */
static const double MAX_DOUBLINGS = 5;

static em_monitor fresh(em_context *ctx, em_stop_rule rule, double started)
{
    return (em_monitor){.ctx = ctx,
                        .rule = rule,
                        .method = "auto",
                        .scale = 1,
                        .patience = 1e4,
                        .value = INFINITY,
                        .lower = -INFINITY,
                        .started = started,
                        .history.stride = 1};
}

em_status em_monitor_start(em_context *ctx, const em_stop_rule *rule, em_monitor *m)
{
    *m = fresh(ctx, *rule, rule->history || rule->max_seconds > 0 ? em_clock() : 0);
    if (rule->history)
        m->history.rows = EM_NEW(ctx, em_history_row, HISTORY_ROWS + 1);
    return ctx->status;
}

em_monitor em_monitor_inner(const em_monitor *outer, double gap, double max_passes)
{
    em_stop_rule rule = {
        .absolute = gap, .max_passes = max_passes, .max_seconds = outer->rule.max_seconds};
    em_monitor inner = fresh(outer->ctx, rule, outer->started);
    inner.is_inner = true;
    return inner;
}

double em_monitor_patience(double entries)
{
    return fmax(1000, 5e8 / (entries + 1000));
}

bool em_monitor_upper(em_monitor *m, double value)
{
    bool better = value <= m->value;
    if (better)
        m->value = value;
    return better;
}

bool em_monitor_lower(em_monitor *m, double lower)
{
    bool better = lower >= m->lower;
    if (better)
        m->lower = lower;
    return better;
}

double em_monitor_gap(const em_monitor *m)
{
    double gap = m->value - m->lower;
    return isnan(gap) ? INFINITY : fmax(gap, 0);
}

double em_monitor_target(const em_monitor *m)
{
    return m->rule.tol * m->scale + m->rule.absolute + m->floor;
}

bool em_monitor_converged(const em_monitor *m)
{
    double gap = em_monitor_gap(m);
    return gap < INFINITY && gap <= em_monitor_target(m) && m->residual <= m->rule.tol;
}

static bool has_budget(const em_monitor *m)
{
    const em_stop_rule *rule = &m->rule;
    return rule->max_iterations > 0 || rule->max_passes > 0 ||
           (rule->max_seconds > 0 && !m->is_inner);
}

static bool out_of_budget(const em_monitor *m)
{
    const em_stop_rule *rule = &m->rule;
    return (rule->max_iterations > 0 && m->iterations >= rule->max_iterations) ||
           (rule->max_passes > 0 && m->passes >= rule->max_passes) ||
           (rule->max_seconds > 0 && em_clock() - m->started >= rule->max_seconds);
}

bool em_monitor_done(em_monitor *m)
{
    return em_poll(m->ctx) != EM_OK || m->ctx->status != EM_OK || em_monitor_converged(m) ||
           m->stalled || out_of_budget(m);
}

/* Judges by passes, not by the clock, so that the outcome is repeatable. */
static void judge_progress(em_monitor *m)
{
    if (has_budget(m) || m->passes < fmax(m->patience / 2, 2 * m->judged_passes))
        return;
    double shortfall = em_monitor_gap(m) / em_monitor_target(m);
    shortfall = log(m->residual > 0 ? fmax(shortfall, m->residual / m->rule.tol) : shortfall);
    if (m->judged_passes > 0)
        m->stalled = !(shortfall <= MAX_DOUBLINGS * (m->judged_shortfall - shortfall));
    m->judged_passes = m->passes;
    m->judged_shortfall = shortfall;
}

static void record(em_monitor *m)
{
    em_history *history = &m->history;
    if (history->count > 0 && history->rows[history->count - 1].iteration == (double)m->iterations)
        history->count--;
    history->rows[history->count++] = (em_history_row){
        (double)m->iterations, m->passes, em_clock() - m->started, m->value, em_monitor_gap(m)};
}

static void thin(em_history *history)
{
    history->count /= 2;
    history->stride *= 2;
    for (size_t k = 0; k < history->count; k++)
        history->rows[k] = history->rows[2 * k + 1];
}

bool em_monitor_step(em_monitor *m, double passes)
{
    m->iterations++;
    m->passes += passes;
    if (m->history.rows && m->iterations % m->history.stride == 0) {
        record(m);
        if (m->history.count == HISTORY_ROWS)
            thin(&m->history);
    }
    judge_progress(m);
    return em_monitor_done(m);
}

bool em_monitor_follow(em_monitor *m, const em_monitor *leader, double passes)
{
    m->value = leader->value;
    m->lower = leader->lower;
    return em_monitor_step(m, passes);
}

void em_monitor_give_up(em_monitor *m)
{
    m->stalled = !has_budget(m);
}

void em_monitor_switch(em_monitor *m, const char *method)
{
    m->method = method;
    m->stalled = false;
    m->judged_passes = 0;
}

em_status em_monitor_finish(em_monitor *m)
{
    EM_TRY(m->ctx->status);
    if (m->history.rows)
        record(m);
    if (em_monitor_converged(m) || has_budget(m))
        return EM_OK;
    bool gap_missed = !(em_monitor_gap(m) <= em_monitor_target(m));
    return em_fail(m->ctx, EM_FAILED,
                   "%s %s: after %lld iterations the %s is %.3g and the target %.3g. Raise tol, or "
                   "set max_iterations, max_passes or max_seconds to accept what is reached",
                   m->method, m->stalled ? "is too slow to reach tol" : "can make no more progress",
                   (long long)m->iterations, gap_missed ? "gap" : "residual",
                   gap_missed ? em_monitor_gap(m) : m->residual,
                   gap_missed ? em_monitor_target(m) : m->rule.tol);
}
