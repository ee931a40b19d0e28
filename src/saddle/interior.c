/* An interior-point method for a smooth saddle, with the field's Jacobian from differences. The
 * unknowns of Newton's system are the kept coordinates and a multiplier for each tie. A side in
 * which f is linear has a diagonal block, so it is eliminated, and may be long. */
#include "saddle/saddle.h"

#include "base/elementwise.h"
#include "base/linalg.h"
#include "base/vector.h"
#include "convex/interior.h"
#include "saddle/barrier.h"

#include <math.h>
#include <string.h>

enum { MAX_KEPT = 1000, MAX_CELLS = 1 << 23, PATIENCE = 8 /* steps without a better gap */ };

typedef struct {
    size_t at, count;
} span;

typedef struct {
    const em_saddle *saddle;
    em_barrier barrier;
    span kept, gone;
    size_t size, unknowns;
    double *centre, *field, *bend, *pull, *move, *work; /* pairs */
    double *give, *target;
    double *rows; /* for each unknown, the derivative of the Lagrangian's field */
    double *scaled, *matrix, *spoilt, *unit, *right, *answer;
    double gap, least_gap;
    int idle;
    bool is_fresh; /* the Jacobian still fits */
} interior_run;

static span side_span(const em_bracket *bracket, em_side side)
{
    return (span){bracket->at[side], bracket->sets[side]->d};
}

static span gone_span(const em_saddle *saddle)
{
    span gone = {0};
    EM_EACH_SIDE (side)
        if (saddle->is_linear[side] && saddle->bracket->sets[side]->d > gone.count)
            gone = side_span(saddle->bracket, side);
    return gone;
}

static void differentiate(interior_run *run)
{
    const em_saddle *saddle = run->saddle;
    em_bracket *bracket = saddle->bracket;
    double *z = run->barrier.z;
    for (size_t k = 0; k < run->kept.count && !em_monitor_done(bracket->monitor); k++) {
        size_t i = run->kept.at + k;
        em_side side = i < bracket->at[EM_Y] ? EM_X : EM_Y;
        double *row = run->rows + k * run->size, was = z[i];
        double reach = em_max_abs(bracket->sets[side]->d, z + bracket->at[side]);
        reach = reach > 0 ? reach : fmin(em_set_radius(bracket->sets[side]) + 1e-100, 1);
        /* Towards the centre, since f may not exist outside the sets. */
        z[i] += copysign(saddle->is_linear[side] ? 1 : 3e-8 * reach, run->centre[i] - was);
        double step = z[i] - was;
        saddle->evaluate(saddle->data, z, row);
        bracket->monitor->passes += saddle->passes;
        z[i] = was;
        em_axpy(run->size, -1, run->field, row);
        em_scale(run->size, 1 / step, row, row);
    }
}

static void multiply(size_t n, const double *a, const double *b, double *out)
{
    em_elementwise(EM_OP_MUL, n, (em_operand[]){{a, EM_PER_ENTRY}, {b, EM_PER_ENTRY}}, out);
}

/* The matrix for the unknowns. */
static void reduce(interior_run *run)
{
    size_t n = run->unknowns, kept = run->kept.count, gone = run->gone.count;
    for (size_t g = 0; g < gone; g++)
        run->pull[g] = 1 / sqrt(run->bend[run->gone.at + g]);
    for (size_t j = 0; j < n; j++)
        multiply(gone, run->rows + j * run->size + run->gone.at, run->pull, run->scaled + j * gone);
    em_gram(EM_AS_IS, n, gone, 1, run->scaled, 0, run->matrix);
    for (size_t j = 0; j < n; j++) {
        const double *row = run->rows + j * run->size + run->kept.at;
        bool tie = j >= kept;
        for (size_t i = 0; i < kept; i++) {
            run->matrix[i * n + j] += row[i];
            run->matrix[j * n + i] -= tie ? row[i] : 0;
        }
        run->matrix[j * n + j] += tie ? run->give[j - kept] : run->bend[run->kept.at + j];
    }
}

/* Ruiz's scaling, so that only what is truly dependent looks so to the solver. */
static void equilibrate(interior_run *run)
{
    size_t n = run->unknowns;
    double *shrink = run->answer;
    em_fill(n, 1, run->unit);
    for (int round = 0; round < 6; round++) {
        for (size_t i = 0; i < n; i++) {
            double largest = em_max_abs(n, run->matrix + i * n);
            shrink[i] = largest > 0 ? 1 / sqrt(largest) : 1;
            run->unit[i] *= shrink[i];
        }
        for (size_t i = 0; i < n; i++) {
            double *row = run->matrix + i * n;
            multiply(n, row, shrink, row);
            em_scale(n, shrink[i], row, row);
        }
    }
}

static bool factor(void *data)
{
    interior_run *run = data;
    if (!run->is_fresh)
        differentiate(run);
    em_barrier_expand(&run->barrier, run->bend, run->rows + run->kept.count * run->size, run->give);
    reduce(run);
    equilibrate(run);
    size_t cells = run->unknowns * run->unknowns;
    return !em_monitor_done(run->saddle->bracket->monitor) &&
           em_first_nonfinite(cells, run->matrix, false) == cells;
}

/* Elimination is several times the faster, but fails where unknowns are dependent. */
static void solve_matrix(interior_run *run)
{
    size_t n = run->unknowns;
    em_context attempt = {0};
    memcpy(run->spoilt, run->matrix, n * n * sizeof *run->matrix);
    memcpy(run->answer, run->right, n * sizeof *run->right);
    if (em_lu_solve(&attempt, n, run->spoilt, 1, run->answer) != EM_OK)
        em_least_squares(run->saddle->bracket->monitor->ctx, n, n, run->matrix, 1, run->right,
                         run->answer, NULL);
}

/* Sets `answer` and `move` from `pull` and the ties' part of `right`. */
static void solve_reduced(interior_run *run)
{
    size_t n = run->unknowns, at = run->gone.at, gone = run->gone.count;
    memcpy(run->right, run->pull + run->kept.at, run->kept.count * sizeof *run->right);
    for (size_t g = at; g < at + gone; g++)
        run->move[g] = run->pull[g] / run->bend[g];
    for (size_t j = 0; j < n; j++)
        run->right[j] = run->unit[j] * (run->right[j] + em_dot(gone, run->rows + j * run->size + at,
                                                               run->move + at));
    em_fill(n, NAN, run->answer);
    if (em_first_nonfinite(n, run->right, false) == n)
        solve_matrix(run);
    for (size_t j = 0; j < n; j++) {
        run->answer[j] *= run->unit[j];
        em_axpy(gone, -run->answer[j], run->rows + j * run->size + at, run->pull + at);
    }
    for (size_t g = at; g < at + gone; g++)
        run->move[g] = run->pull[g] / run->bend[g];
    memcpy(run->move + run->kept.at, run->answer, run->kept.count * sizeof *run->move);
}

static void solve(void *data, const double *target, double *d_slack, double *d_dual)
{
    interior_run *run = data;
    const em_barrier *barrier = &run->barrier;
    /* The pairs must not close faster than the equations, which are not linear, are solved. */
    double least =
        fmin(1e-3 * run->gap, 0.5 * em_dot(barrier->pairs, barrier->slack, barrier->dual));
    for (size_t k = 0; k < barrier->pairs; k++)
        run->target[k] = target[k] + least / (double)barrier->pairs;
    em_scale(run->size, -1, run->field, run->pull);
    em_barrier_pull(barrier, run->target, run->pull, run->right + run->kept.count);
    solve_reduced(run);
    em_barrier_recover(barrier, run->target, run->move, run->answer + run->kept.count, d_slack,
                       d_dual);
}

/* The size of one side's part of a change in the field. A common shift is nothing to a simplex. */
static double side_change(const em_bracket *bracket, em_side side, const double *change)
{
    const em_set *set = bracket->sets[side];
    const double *own = change + bracket->at[side];
    return set->kind == EM_SIMPLEX && em_first_nonfinite(set->d, own, false) == set->d
               ? (em_max_entry(set->d, own) - em_min_entry(set->d, own)) / 2
               : em_max_abs(set->d, own);
}

/* Whether the Jacobian foretold the change of the field over the last step. Spoils the change. */
static bool foretold(const interior_run *run, const double *moved, double *change)
{
    const em_bracket *bracket = run->saddle->bracket;
    double allowed[2];
    EM_EACH_SIDE (side)
        allowed[side] = 0.05 * side_change(bracket, side, change);
    for (size_t k = 0; k < run->kept.count; k++) {
        const double *row = run->rows + k * run->size;
        em_axpy(run->size, -moved[run->kept.at + k], row, change);
        change[run->kept.at + k] +=
            em_dot(run->gone.count, row + run->gone.at, moved + run->gone.at);
    }
    EM_EACH_SIDE (side)
        if (!(side_change(bracket, side, change) <= allowed[side]))
            return false;
    return true;
}

static bool advance(void *data, double step, double same_step)
{
    (void)same_step;
    interior_run *run = data;
    em_bracket *bracket = run->saddle->bracket;
    double *z = run->barrier.z, *moved = run->bend, *change = run->pull;
    em_scale(run->size, -1, z, moved);
    em_scale(run->size, -1, run->field, change);
    em_barrier_advance(&run->barrier, step, run->move, run->answer + run->kept.count);
    EM_EACH_SIDE (side)
        em_project(bracket->sets[side], 1, z + bracket->at[side], z + bracket->at[side], run->work);
    run->gap = em_saddle_offer(run->saddle, z, run->field);
    em_axpy(run->size, 1, z, moved);
    em_axpy(run->size, 1, run->field, change);
    run->is_fresh = foretold(run, moved, change);
    run->idle = run->gap < 0.9 * run->least_gap ? 0 : run->idle + 1;
    run->least_gap = fmin(run->gap, run->least_gap);
    return em_monitor_step(bracket->monitor, 0) || isnan(run->gap) || run->idle == PATIENCE;
}

static em_status run_from_centre(interior_run *run)
{
    const em_bracket *bracket = run->saddle->bracket;
    em_context *ctx = bracket->monitor->ctx;
    const em_barrier *barrier = &run->barrier;
    EM_TRY(em_barrier_start(bracket, &run->barrier));
    if (barrier->ties > MAX_KEPT)
        return EM_OK;
    double **pairs[] = {&run->centre, &run->field, &run->bend, &run->pull, &run->move, &run->give};
    for (size_t k = 0; k < sizeof pairs / sizeof *pairs; k++)
        *pairs[k] = EM_NEW(ctx, double, run->size);
    size_t n = run->unknowns = run->kept.count + barrier->ties;
    run->work = em_bracket_work(bracket);
    run->target = EM_NEW(ctx, double, barrier->pairs);
    run->rows = EM_NEW(ctx, double, (n * run->size));
    run->scaled = EM_NEW(ctx, double, (n * run->gone.count));
    run->matrix = EM_NEW(ctx, double, (n * n));
    run->spoilt = EM_NEW(ctx, double, (n * n));
    run->unit = EM_NEW(ctx, double, n);
    run->right = EM_NEW(ctx, double, n);
    run->answer = EM_NEW(ctx, double, n);
    EM_TRY(ctx->status);
    memcpy(run->centre, barrier->z, run->size * sizeof *run->centre);
    run->gap = em_saddle_offer(run->saddle, barrier->z, run->field);
    if (!(run->gap > 0))
        return ctx->status;
    for (size_t k = 0; k < barrier->pairs; k++)
        barrier->dual[k] = run->gap / ((double)barrier->pairs * barrier->slack[k]);
    bracket->monitor->method = "interior_point";
    return em_interior_point(ctx, &(em_interior){barrier->pairs, barrier->slack, barrier->dual, run,
                                                 factor, solve, advance, true});
}

size_t em_saddle_interior_size(const em_saddle *saddle)
{
    size_t size = saddle->bracket->size, kept = size - gone_span(saddle).count;
    return kept <= MAX_KEPT && kept * size <= MAX_CELLS ? kept : 0;
}

em_status em_saddle_interior(const em_saddle *saddle)
{
    em_monitor *monitor = saddle->bracket->monitor;
    span gone = gone_span(saddle);
    interior_run run = {saddle, .kept = {gone.at == 0 ? gone.count : 0}, .gone = gone,
                        .size = saddle->bracket->size, .least_gap = INFINITY};
    run.kept.count = em_saddle_interior_size(saddle);
    const em_scratch *mark = monitor->ctx->scratch;
    if (run.kept.count > 0 && !em_monitor_done(monitor))
        run_from_centre(&run);
    em_release(monitor->ctx, mark);
    return monitor->ctx->status;
}
