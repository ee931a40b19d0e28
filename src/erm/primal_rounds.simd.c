/* SGD, SVRG, SAGA and Katyusha. */
#include "base/row.h"
#include "base/vector.h"
#include "erm/stage.h"

#include <string.h>

/* A run of steps x = prox(x + rate (v - change a)) at one rate. On sparse rows a coordinate is
 * brought up to date only when it is read. */
typedef struct {
    em_stage *stage;
    double *x;
    const double *v;
    double rate, shrink;
    uint32_t steps;
} descent;

static descent begin_descent(em_stage *stage, double *x, const double *v, double rate, size_t most)
{
    descent run = {stage, x, v, rate, 1 / (1 + rate * stage->model.l2), 0};
    if (stage->current) {
        stage->powers[0] = 1;
        for (size_t m = 1; m <= most; m++) {
            stage->powers[m] =
                stage->powers[m - 1] > 1e-200 ? stage->powers[m - 1] * run.shrink : 0;
            stage->sums[m] = stage->sums[m - 1] + stage->powers[m];
        }
    }
    return run;
}

EM_INLINE double drift_of(const descent *run, size_t j)
{
    return run->rate * (run->v[j] + run->stage->model.l2 * run->stage->model.center[j]);
}

/* `missed` steps of x = shrink soft(x + drift, threshold), which is linear between sign changes. */
EM_INLINE double caught_up(const descent *run, double x, double drift, size_t missed)
{
    const double *powers = run->stage->powers, *sums = run->stage->sums;
    double threshold = run->rate * run->stage->model.l1;
    if (threshold == 0)
        return powers[missed] * x + drift * sums[missed];
    while (missed > 0) {
        if (x == 0)
            return em_soft(drift, threshold) * sums[missed];
        double sign = copysign(1, x), push = drift - sign * threshold;
        if (sign * (powers[missed] * x + push * sums[missed]) > 0)
            return powers[missed] * x + push * sums[missed];
        size_t keeps = 0;
        for (size_t loses = missed; loses - keeps > 1;) {
            size_t middle = (keeps + loses) / 2;
            *(sign * (powers[middle] * x + push * sums[middle]) > 0 ? &keeps : &loses) = middle;
        }
        x = run->shrink * em_soft(powers[keeps] * x + push * sums[keeps] + drift, threshold);
        missed -= keeps + 1;
    }
    return x;
}

/* The row's coordinates are up to date after this, until `descend` takes the step. */
EM_INLINE double predict(const descent *run, em_row row)
{
    for (size_t k = 0; run->stage->current && k < row.count; k++) {
        size_t j = row.index[k];
        run->x[j] =
            caught_up(run, run->x[j], drift_of(run, j), run->steps - run->stage->current[j]);
    }
    return em_row_dot(row, run->x) + run->x[run->stage->model.d];
}

EM_INLINE void descend(descent *run, em_row row, double change)
{
    const em_model *model = &run->stage->model;
    size_t d = model->d;
    run->steps++;
    em_row_add(row, -run->rate * change, run->x);
    if (model->intercept)
        run->x[d] += run->rate * (run->v[d] - change);
    if (!run->stage->current) {
        em_row_add((em_row){d, NULL, run->v}, run->rate, run->x);
        em_stage_prox(run->stage, run->rate, run->x);
        return;
    }
    for (size_t k = 0; k < row.count; k++) {
        size_t j = row.index[k];
        run->x[j] = run->shrink * em_soft(run->x[j] + drift_of(run, j), run->rate * model->l1);
        run->stage->current[j] = run->steps;
    }
}

static void end_descent(const descent *run)
{
    uint32_t *current = run->stage->current;
    for (size_t j = 0; current && j < run->stage->model.d; j++) {
        run->x[j] = caught_up(run, run->x[j], drift_of(run, j), run->steps - current[j]);
        current[j] = 0;
    }
}

EM_INLINE double slope_at(const em_model *model, size_t i, double z)
{
    return em_term_step(em_model_term(model, i), z, 0, 0);
}

/* The step falls, and the mean is updated, once in as many steps as cost O(d) together. */
static double sgd(em_stage *stage, double passes)
{
    (void)passes;
    const em_model *model = &stage->model;
    size_t n = model->n, size = model->d + 1;
    size_t block = stage->current ? 1 + size * n / (em_matrix_entries(&model->X) + n) : 1;
    double *x = stage->points[0], *zero = stage->points[1], *visits = stage->samples[0];
    if (stage->rounds == 0)
        memcpy(x, stage->x, size * sizeof *x);
    for (size_t done = 0; done < n && !em_stop_signal; done += block) {
        size_t count = block < n - done ? block : n - done;
        double t = stage->clock += (double)count;
        double rate = model->l2 > 0 ? 1 / (stage->smoothness + model->l2 * t / 2)
                                    : 1 / (stage->smoothness * sqrt(1 + t / (double)n));
        descent run = begin_descent(stage, x, zero, rate, count);
        for (size_t k = 0; k < count; k++) {
            size_t i = em_rng_below(&stage->rng, n);
            em_row row = em_matrix_row(&model->X, i);
            double slope = slope_at(model, i, predict(&run, row));
            descend(&run, row, (double)n * model->w[i] * slope);
            stage->u[i] += 2 * (slope - stage->u[i]) / (++visits[i] + 1);
        }
        end_descent(&run);
        double share = 2 * (double)count / (t + (double)count);
        em_combine(size, 1 - share, stage->x, share, x, stage->x);
    }
    return 1;
}

/* Steps against the stored slopes, which SAGA refreshes as it goes. */
EM_INLINE void reduce_variance(em_stage *stage, size_t steps, bool refresh)
{
    const em_model *model = &stage->model;
    descent run = begin_descent(stage, stage->x, stage->v, 1 / (3 * stage->smoothness), steps);
    size_t next = em_rng_below(&stage->rng, model->n);
    for (size_t k = 0; k < steps && !em_stop_signal; k++) {
        size_t i = next;
        next = em_rng_below(&stage->rng, model->n);
        em_row_prefetch(em_matrix_row(&model->X, next));
        em_row row = em_matrix_row(&model->X, i);
        double slope = slope_at(model, i, predict(&run, row));
        double change = model->w[i] * (slope - stage->u[i]);
        descend(&run, row, (double)model->n * change);
        if (refresh) {
            stage->u[i] = slope;
            em_row_add(row, -change, stage->v);
            stage->v[model->d] -= model->intercept ? change : 0;
        }
    }
    end_descent(&run);
}

/* Stores the slopes at x, and returns how many steps may follow. */
static size_t take_snapshot(em_stage *stage, double passes)
{
    em_erm_kernels()->evaluate(&stage->model, stage->x, &stage->at);
    return (size_t)(fmin(2, passes - 1) * (double)stage->model.n);
}

static double svrg(em_stage *stage, double passes)
{
    size_t steps = take_snapshot(stage, passes);
    reduce_variance(stage, steps, false);
    return 1 + (double)steps / (double)stage->model.n;
}

static double saga(em_stage *stage, double passes)
{
    (void)passes;
    reduce_variance(stage, stage->model.n, true);
    return 1;
}

static double katyusha(em_stage *stage, double passes)
{
    const em_model *model = &stage->model;
    size_t n = model->n, d = model->d, size = d + 1, steps = take_snapshot(stage, passes);
    double *mirror = stage->points[0], *mixed = stage->points[1], *total = stage->points[2],
           *x = stage->points[3], *snapshot = stage->x;
    if (stage->rounds == 0) {
        memcpy(mirror, snapshot, size * sizeof *x);
        memcpy(mixed, snapshot, size * sizeof *x);
    }
    double share = fmin(sqrt(2 * (double)n * model->l2 / (3 * stage->smoothness)), 0.5);
    if (model->l2 == 0)
        share = 2 / ((double)stage->rounds + 4);
    double rate = 1 / (3 * share * stage->smoothness), fade = 1 / (1 + rate * model->l2), mass = 0;
    em_fill(size, 0, total);
    for (size_t k = 0; k < steps && !em_stop_signal; k++) {
        size_t i = em_rng_below(&stage->rng, n);
        em_row row = em_matrix_row(&model->X, i);
        em_combine(size, 0.5, snapshot, 0.5 - share, mixed, mixed);
        em_combine(size, 1, mixed, share, mirror, x);
        double slope = slope_at(model, i, em_row_dot(row, x) + x[d]);
        double change = (double)n * model->w[i] * (slope - stage->u[i]);
        em_axpy(size, rate, stage->v, mirror);
        em_row_add(row, -rate * change, mirror);
        mirror[d] -= model->intercept ? rate * change : 0;
        em_stage_prox(stage, rate, mirror);
        em_axpy(size, share, mirror, mixed);
        em_combine(size, fade, total, 1, mixed, total);
        mass = fade * mass + 1;
    }
    if (mass > 0)
        em_scale(size, 1 / mass, total, snapshot);
    return 1 + (double)steps / (double)n;
}

const em_primal_round_table EM_KERNELS(em_primal_rounds) = {sgd, svrg, saga, katyusha};
