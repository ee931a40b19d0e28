/* Entropic transport. The plan is diag(u) K diag(v), where K = exp((f + g - C) / reg) is rebuilt
 * whenever the scalings drift far. The unknown x is the logarithm of the scalings of one side, the
 * free one; the other side's follow from it. Anderson steps come first, and Newton steps take over
 * once those have cost as much. */
#include "base/vector.h"
#include "convex/anderson.h"
#include "transport/kernels.h"
#include "transport/newton.h"
#include "transport/plan.h"
#include "transport/transport.h"

#include <math.h>
#include <string.h>

enum { DEPTH = 20, MAX_DRIFT = 100, CUTOFF = -460 };

/* Below FIRST_REG of the range, reg comes down in stages, each solved to STAGE_ERROR. */
static const double FIRST_REG = 4e-4, STAGE_RATIO = 4, STAGE_ERROR = 1e-3;

typedef struct {
    size_t n;
    const double *mass;
    double *potential, *scaling;
} side;

typedef struct {
    em_monitor *monitor;
    const em_transport *problem;
    double mass, reg;
    side free, tied;
    bool rows_are_free;
    double *K, *x, *x_at_build, *log_mass, *root_mass;
    /* From `evaluate`: the free marginal and its error, Sinkhorn's next x, and the dual objective
     * less its value at the potentials of K, over reg. */
    double *marginal, *image, error, dual;
    double built; /* the dual objective at the potentials of K */
    double *step, *work, *hessian, radius;
    /* Where the Newton step began. */
    double *base_x, *base_potential, base_dual, base_built;
    em_anderson mixer;
} sinkhorn;

static void tighten(const sinkhorn *s, const side *from, const side *to)
{
    if (to->potential == s->problem->f)
        em_row_potentials(&s->problem->cost, from->potential, to->potential);
    else
        em_column_potentials(&s->problem->cost, from->potential, to->potential);
}

static void fill_kernel(const sinkhorn *s)
{
    const em_transport *t = s->problem;
    size_t cols = t->cost.cols;
    for (size_t i = 0; i < t->cost.rows; i++)
        em_transport_kernels()->gibbs(cols, t->cost.entries + i * cols, t->f[i], t->g, 1 / s->reg,
                                      CUTOFF, s->K + i * cols);
}

/* Keeps the free side's whole potential, and makes a K with a 1 in every row and column. */
static void rebuild(sinkhorn *s, double reg)
{
    size_t n = s->free.n;
    em_axpy(n, s->reg, s->x, s->free.potential);
    memcpy(s->x, s->free.potential, n * sizeof *s->x);
    tighten(s, &s->free, &s->tied);
    tighten(s, &s->tied, &s->free);
    for (size_t j = 0; j < n; j++)
        s->x_at_build[j] = s->x[j] = fmin(s->x[j] - s->free.potential[j], 0) / reg;
    s->reg = reg;
    s->built = em_dot(n, s->free.mass, s->free.potential) +
               em_dot(s->tied.n, s->tied.mass, s->tied.potential);
    fill_kernel(s);
    em_anderson_clear(&s->mixer);
    s->monitor->passes++;
}

static void evaluate(sinkhorn *s)
{
    const em_transport_table *kernels = em_transport_kernels();
    const side *free = &s->free, *tied = &s->tied;
    kernels->gibbs(free->n, NULL, 0, s->x, 1, CUTOFF, free->scaling);
    if (s->rows_are_free) {
        em_matvec(EM_TRANSPOSED, free->n, tied->n, 1, s->K, free->scaling, 0, tied->scaling);
        for (size_t i = 0; i < tied->n; i++)
            tied->scaling[i] = tied->mass[i] / tied->scaling[i];
        em_matvec(EM_AS_IS, free->n, tied->n, 1, s->K, tied->scaling, 0, s->marginal);
    } else {
        kernels->sweep(tied->n, free->n, s->K, tied->mass, free->scaling, tied->scaling,
                       s->marginal);
    }
    kernels->logarithm(free->n, s->marginal, -1, 0, s->image);
    em_axpy(free->n, 1, s->log_mass, s->image);
    kernels->rescale(free->n, 1, free->scaling, s->marginal);
    s->error = kernels->distance(free->n, s->marginal, free->mass);
    kernels->logarithm(tied->n, tied->scaling, 1, 0, s->work);
    s->dual = em_dot(free->n, free->mass, s->x) + em_dot(tied->n, tied->mass, s->work);
    s->monitor->passes++;
}

static bool has_drifted(const sinkhorn *s, double limit)
{
    em_combine(s->free.n, 1, s->x, -1, s->x_at_build, s->work);
    return !(em_max_abs(s->free.n, s->work) <= limit);
}

static void plain_step(sinkhorn *s, const double *image)
{
    memcpy(s->x, image, s->free.n * sizeof *s->x);
    if (has_drifted(s, 0.5 * MAX_DRIFT))
        rebuild(s, s->reg);
    evaluate(s);
}

static void anderson_step(sinkhorn *s)
{
    size_t n = s->free.n;
    double dual = s->dual;
    em_combine(n, 1, s->image, -1, s->x, s->step);
    em_transport_kernels()->rescale(n, 1, s->root_mass, s->step);
    em_anderson_push(&s->mixer, s->image, s->step);
    if (em_anderson_extrapolate(&s->mixer, s->x)) {
        if (!has_drifted(s, MAX_DRIFT)) {
            evaluate(s);
            if (s->dual >= dual - 1e-14 * (1 + fabs(dual)))
                return;
        }
        em_anderson_clear(&s->mixer);
    }
    plain_step(s, s->mixer.image);
}

/* K becomes diag(row_factors) K diag(column_factors), given by side. */
static void scale_kernel(const sinkhorn *s, const double *free, const double *tied)
{
    const em_cost *cost = &s->problem->cost;
    const double *u = s->rows_are_free ? free : tied, *v = s->rows_are_free ? tied : free;
    for (size_t i = 0; i < cost->rows; i++)
        em_transport_kernels()->rescale(cost->cols, u[i], v, s->K + i * cost->cols);
}

static bool newton_direction(sinkhorn *s)
{
    const em_cost *cost = &s->problem->cost;
    for (size_t i = 0; i < s->tied.n; i++)
        s->work[i] = s->tied.scaling[i] / sqrt(s->tied.mass[i]);
    scale_kernel(s, s->free.scaling, s->work);
    for (size_t k = 0; k < cost->rows * cost->cols; k++) /* their products would be subnormal */
        s->K[k] = s->K[k] > 1e-110 ? s->K[k] : 0;
    em_combine(s->free.n, 1, s->free.mass, -1, s->marginal, s->step);
    for (size_t j = 0; j < s->free.n; j++)
        s->work[j] = fabs(s->step[j]) / s->radius + 1e-14 * s->free.mass[j];
    bool factored = em_factor_laplacian(s->rows_are_free ? EM_AS_IS : EM_TRANSPOSED, cost->rows,
                                        cost->cols, s->K, s->work, s->hessian);
    fill_kernel(s);
    if (factored)
        em_cholesky_solve(s->free.n, s->hessian, 1, s->step);
    return factored;
}

static double try_length(void *data, double length, double *error)
{
    sinkhorn *s = data;
    size_t n = s->free.n;
    em_combine(n, 1, s->base_x, length, s->step, s->x);
    for (size_t j = 0; j < n; j++) /* a longer trial may have rebuilt K */
        s->x[j] += (s->base_potential[j] - s->free.potential[j]) / s->reg;
    if (has_drifted(s, MAX_DRIFT))
        rebuild(s, s->reg);
    evaluate(s);
    *error = s->error;
    return s->dual - s->base_dual + (s->built - s->base_built) / s->reg;
}

/* A Sinkhorn step comes first: it mends the light points, which the Newton model fits badly. */
static void newton_step(sinkhorn *s)
{
    size_t n = s->free.n;
    plain_step(s, s->image);
    if (!newton_direction(s))
        return;
    memcpy(s->base_x, s->x, n * sizeof *s->x);
    memcpy(s->base_potential, s->free.potential, n * sizeof *s->x);
    s->base_dual = s->dual, s->base_built = s->built;
    em_combine(n, 1, s->free.mass, -1, s->marginal, s->work);
    em_newton_search(try_length, s, em_dot(n, s->step, s->work), 1e-14 * (1 + fabs(s->dual)),
                     s->error, &s->radius);
}

static void report(const sinkhorn *s)
{
    const side *free = &s->free;
    const em_cost *cost = &s->problem->cost;
    double lower = s->built + s->reg * s->dual;
    double upper = lower + em_rounding_price(s->error, s->error > EM_STRAY_MASS ? cost->span : 0,
                                             s->reg, (double)(cost->rows * cost->cols));
    for (size_t j = 0; j < free->n; j++)
        upper += (s->marginal[j] - free->mass[j]) *
                 (free->potential[j] - free->potential[0] + s->reg * s->x[j]);
    s->monitor->lower = em_value_at_mass(lower, s->mass, s->reg);
    s->monitor->value = em_value_at_mass(upper, s->mass, s->reg);
    s->monitor->residual = s->error;
}

static em_status start(em_monitor *monitor, const em_transport *t, double mass, sinkhorn *s)
{
    em_context *ctx = monitor->ctx;
    size_t rows = t->cost.rows, cols = t->cost.cols;
    side row_side = {rows, t->a, t->f, EM_NEW(ctx, double, rows)};
    side column_side = {cols, t->b, t->g, EM_NEW(ctx, double, cols)};
    *s = (sinkhorn){.monitor = monitor, .problem = t, .mass = mass, .K = t->plan};
    s->rows_are_free = 4 * cols > 5 * rows; /* Newton's matrix belongs on the short side */
    s->free = s->rows_are_free ? row_side : column_side;
    s->tied = s->rows_are_free ? column_side : row_side;
    size_t n = s->free.n;
    double **vectors[] = {&s->x,     &s->x_at_build, &s->log_mass, &s->root_mass,     &s->marginal,
                          &s->image, &s->step,       &s->base_x,   &s->base_potential};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++)
        *vectors[k] = EM_NEW(ctx, double, n);
    s->work = EM_NEW(ctx, double, rows + cols);
    EM_TRY(em_anderson_start(ctx, n, n, DEPTH, &s->mixer));
    em_transport_kernels()->logarithm(n, s->free.mass, 1, 0, s->log_mass);
    for (size_t j = 0; j < n; j++)
        s->root_mass[j] = sqrt(s->free.mass[j]);
    return EM_OK;
}

/* Iterates at the present reg. False if the run as a whole is over. */
static bool run_stage(sinkhorn *s, double newton_after)
{
    em_monitor *monitor = s->monitor;
    bool last = s->reg == s->problem->reg;
    double least_error = INFINITY;
    s->radius = EM_FIRST_RADIUS;
    for (int idle = 0; last || s->error > STAGE_ERROR;) {
        if (!s->hessian && monitor->passes > newton_after) {
            s->hessian = EM_NEW(monitor->ctx, double, (s->free.n * s->free.n));
            em_monitor_switch(monitor, "newton");
        }
        (s->hessian ? newton_step : anderson_step)(s);
        if (last)
            report(s);
        idle = s->error < least_error ? 0 : idle + (s->hessian != NULL);
        least_error = fmin(least_error, s->error);
        if (em_monitor_step(monitor, 0) || idle > (s->error < EM_STRAY_MASS ? 5 : 200))
            return false;
    }
    return true;
}

static void absorb_scalings(const sinkhorn *s)
{
    em_axpy(s->free.n, s->reg, s->x, s->free.potential);
    em_transport_kernels()->logarithm(s->tied.n, s->tied.scaling, s->reg, 0, s->work);
    em_axpy(s->tied.n, 1, s->work, s->tied.potential);
}

em_status em_smooth_potentials(em_context *ctx, const em_transport *problem)
{
    enum { SWEEPS = 20 };
    em_monitor monitor = {.ctx = ctx};
    sinkhorn s;
    EM_TRY(start(&monitor, problem, 1, &s));
    rebuild(&s, problem->reg);
    for (evaluate(&s); monitor.passes < SWEEPS && s.error > 3 * STAGE_ERROR; anderson_step(&s))
        EM_TRY(em_poll(ctx));
    absorb_scalings(&s);
    return EM_OK;
}

em_status em_sinkhorn(em_monitor *monitor, const em_transport *problem, double mass)
{
    sinkhorn s;
    EM_TRY(start(monitor, problem, mass, &s));
    em_fill(s.free.n, 0, s.free.potential);
    em_monitor_switch(monitor, "sinkhorn");
    monitor->patience = INFINITY; /* Newton's method needs none */
    double reg = problem->reg, range = problem->cost.range;
    double newton_after = monitor->passes + 40 + 0.5 * (double)s.free.n;
    double stage = reg < FIRST_REG * range ? range / 64 : reg;
    for (bool going = !em_monitor_done(monitor); s.reg != reg;) {
        rebuild(&s, going ? fmax(stage, reg) : reg);
        stage /= STAGE_RATIO;
        evaluate(&s);
        going = going && run_stage(&s, newton_after);
        EM_TRY(monitor->ctx->status);
    }
    report(&s);
    scale_kernel(&s, s.free.scaling, s.tied.scaling);
    absorb_scalings(&s);
    return EM_OK;
}
