#include "convex/probe.h"

#include "base/linalg.h"
#include "base/vector.h"
#include "convex/accelerated.h"
#include "convex/lbfgs.h"

#include <math.h>
#include <string.h>

enum { MOST_EXITS = 2, MOST_PRECONDITIONED = 500 };

/* The smooth phase lasts while the gap halves as often as the level method would halve it. */
typedef struct {
    em_probe *probe;
    double shortfall;
    int64_t since;
    bool started;
    int exits;            /* of quasi-Newton steps from the set */
    double first_step;    /* their length for each unit of the gradient, until they know better */
    const double *factor; /* of a guess at the Hessian; NULL for the identity */
    /* A run of them is dropped at this iteration, unless the shortfall is down to `par` by then. */
    int64_t judged_at;
    double par;
    bool dropped;
} pace;

static bool too_slow(pace *self)
{
    em_probe *probe = self->probe;
    if (probe->shortfall < 0.5 * self->shortfall) {
        self->shortfall = probe->shortfall;
        self->since = probe->monitor->iterations;
    }
    return probe->endless || em_monitor_done(probe->monitor) ||
           probe->monitor->iterations - self->since > 10 + (int64_t)probe->d;
}

/* A NaN gradient makes the line search back off; failing ends it. */
static em_status gradient_at(void *data, const double *x, double *gradient)
{
    em_probe *probe = ((pace *)data)->probe;
    if (em_probe_at(probe, x))
        memcpy(gradient, probe->gradient, probe->d * sizeof *x);
    else
        em_fill(probe->d, NAN, gradient);
    return too_slow(data) ? EM_FAILED : EM_OK;
}

static void euclidean_prox(void *data, double step, double *x)
{
    em_probe *probe = ((pace *)data)->probe;
    double pull = step * probe->problem->mu;
    em_combine(probe->d, 1 / (1 + pull), x, pull / (1 + pull), probe->problem->tilt, x);
    em_project(probe->problem->mirror->set, 1, x, x, probe->work);
}

static bool never(void *data, const double *x, const double *gradient)
{
    (void)data, (void)x, (void)gradient;
    return false;
}

static bool below_par(void *data, const double *x, double value, const double *gradient)
{
    (void)x, (void)value, (void)gradient;
    pace *self = data;
    if (self->probe->monitor->iterations >= self->judged_at) {
        self->dropped = self->probe->shortfall > self->par;
        self->judged_at = INT64_MAX;
    }
    return self->dropped;
}

static void scale_step(void *data, double *v)
{
    pace *self = data;
    if (self->factor)
        em_cholesky_solve(self->probe->d, self->factor, 1, v);
    em_scale(self->probe->d, self->first_step, v, v);
}

/* P, taken as infinite outside the set. Failing ends the quasi-Newton steps. */
static em_status value_inside(void *data, const double *x, double *value, double *slope)
{
    pace *self = data;
    em_probe *probe = self->probe;
    size_t bytes = probe->d * sizeof *x;
    if (!self->started) { /* at the best point so far */
        self->started = true;
        *value = probe->monitor->value;
        memcpy(slope, probe->best_slope, bytes);
        return EM_OK;
    }
    em_project(probe->problem->mirror->set, 1, x, slope, probe->work);
    em_axpy(probe->d, -1, x, slope);
    if (!(em_max_abs(probe->d, slope) == 0)) {
        *value = INFINITY;
        return ++self->exits > MOST_EXITS ? EM_FAILED : EM_OK;
    }
    *value = em_probe_at(probe, x) ? probe->value : INFINITY;
    memcpy(slope, probe->slope, bytes);
    return too_slow(self) ? EM_FAILED : EM_OK;
}

/* Nesterov's similar triangles, in the geometry of omega. `room` holds eight vectors. */
static void similar_triangles(pace *self, double smoothness, double *room)
{
    const em_black_box *problem = self->probe->problem;
    const em_set *set = problem->mirror->set;
    size_t d = set->d;
    double *x = room, *u = x + d, *theta = u + d, *y = theta + d, *at_y = y + d, *v = at_y + d;
    double *z = v + d, *at_z = z + d, weight = 0, mu = problem->mu;
    double p = set->kind == EM_PRODUCT ? 2 : fmin(set->p, 2);
    memcpy(u, self->probe->best, d * sizeof *u);
    em_mirror_gradient(problem->mirror, u, theta);
    while (weight < 1e100) {
        double c = 1 + mu * weight, distance;
        double a = (c + sqrt(c * c + 4 * smoothness * weight * c)) / (2 * smoothness);
        double share = a / (weight + a);
        em_combine(d, 1 - share, x, share, u, y);
        if (gradient_at(self, y, at_y) != EM_OK)
            return;
        em_combine(d, 1 / (c + mu * a), theta, -a / (c + mu * a), at_y, v);
        em_axpy(d, mu * a / (c + mu * a), problem->tilt, v);
        em_mirror_map(problem->mirror, v, v);
        em_combine(d, 1 - share, x, share, v, z);
        if (gradient_at(self, z, at_z) != EM_OK)
            return;
        em_combine(d, 1, z, -1, y, y);
        em_axpy(d, -1, at_y, at_z);
        em_norm(d, 1, p, y, &distance);
        if (!(em_dot(d, at_z, y) <= smoothness * distance * distance)) {
            smoothness *= 2;
            continue;
        }
        em_axpy(d, -a, at_y, theta);
        em_axpy(d, mu * a, problem->tilt, theta);
        memcpy(x, z, d * sizeof *x);
        memcpy(u, v, d * sizeof *u);
        weight += a;
        smoothness *= 0.8;
    }
}

/* Quasi-Newton steps from the best point. True if they were dropped because `trial` passes did not
 * shrink the shortfall to this `share`; 0 passes for no trial. */
static bool quasi_newton(pace *self, int64_t trial, double share, double *x)
{
    em_probe *probe = self->probe;
    size_t d = probe->d, depth = d < EM_MOST_DEPTH / 2 ? 2 * d : d < 10000 ? EM_MOST_DEPTH : 0;
    self->started = self->dropped = false;
    self->judged_at = trial ? probe->monitor->iterations + trial : INT64_MAX;
    self->par = share * probe->shortfall;
    memcpy(x, probe->best, d * sizeof *x);
    em_lbfgs(probe->monitor->ctx, &(em_smooth){d, self, value_inside, scale_step, below_par, depth},
             x);
    return self->dropped;
}

/* Sets the factor, if the guess is of use, and a first step as long as the plain one. */
static em_status precondition(pace *self, double *room)
{
    em_probe *probe = self->probe;
    size_t d = probe->d;
    double *matrix = EM_NEW(probe->monitor->ctx, double, d *d), trace = 0;
    EM_TRY(probe->monitor->ctx->status);
    EM_TRY(probe->problem->guess_hessian(probe->problem->data, probe->best, matrix));
    for (size_t i = 0; i < d; i++)
        trace += matrix[i * d + i];
    for (size_t i = 0; i < d; i++) /* or rounding would send steps along flat directions */
        matrix[i * d + i] += 1e-9 * trace;
    if (em_cholesky(d, matrix)) {
        self->factor = matrix;
        memcpy(room, probe->best_slope, d * sizeof *room);
        em_cholesky_solve(d, matrix, 1, room);
        self->first_step *=
            sqrt(em_dot(d, probe->best_slope, probe->best_slope) / em_dot(d, room, room));
    }
    return EM_OK;
}

/* A guess at the Hessian costs some passes, so it is made only if as many plain steps were slow,
 * and kept only if it does better than they did. */
static em_status descend(pace *self, double *room)
{
    em_probe *probe = self->probe;
    bool may_guess =
        probe->problem->guess_hessian && probe->d > 1 && probe->d <= MOST_PRECONDITIONED;
    int64_t trial = may_guess ? 10 + (int64_t)probe->d / 16 : 0;
    double first = probe->shortfall, plain_step = self->first_step;
    if (!quasi_newton(self, trial, 1e-3, room))
        return EM_OK;
    EM_TRY(precondition(self, room));
    if (!quasi_newton(self, trial, probe->shortfall / first, room))
        return EM_OK;
    self->factor = NULL;
    self->first_step = plain_step;
    quasi_newton(self, 0, 0, room);
    return EM_OK;
}

static em_status smooth_phase(em_probe *probe)
{
    em_context *ctx = probe->monitor->ctx;
    size_t d = probe->d;
    double *room = EM_NEW(ctx, double, 8 * d), smoothness;
    EM_TRY(ctx->status);
    double radius = em_set_radius2(probe->problem->mirror->set);
    em_norm(d, 1, 2, probe->best_slope, &smoothness);
    smoothness /= radius < INFINITY ? radius : 1;
    pace self = {probe, INFINITY, .first_step = 0.5 / smoothness};
    if (probe->problem->mu > 0 && probe->problem->mirror->prox != EM_PROX_EUCLID) {
        similar_triangles(&self, smoothness, room);
    } else {
        EM_TRY(descend(&self, room));
        em_composite composite = {d, &self, gradient_at, euclidean_prox, never};
        memcpy(room, probe->best, d * sizeof *room);
        if (self.exits > MOST_EXITS)
            em_accelerated_gradient(ctx, &composite, &smoothness, room);
    }
    return ctx->status;
}

static em_status minimise(const em_black_box *problem, em_monitor *monitor, double *x)
{
    em_context *ctx = monitor->ctx;
    size_t d = problem->mirror->set->d;
    em_probe probe = {.problem = problem, .monitor = monitor, .d = d, .shortfall = INFINITY};
    double **vectors[] = {&probe.x,      &probe.gradient,      &probe.slope,  &probe.best_slope,
                          &probe.centre, &probe.largest_slope, &probe.vertex, &probe.pull};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++)
        *vectors[k] = EM_NEW(ctx, double, d);
    probe.best = x;
    probe.work = EM_NEW(ctx, double, em_set_work_size(problem->mirror->set, 1));
    EM_TRY(ctx->status);
    em_mirror_map(problem->mirror, probe.centre, probe.centre);
    monitor->patience = 2000 + 20 * fmin((double)d, 100);

    bool finite = em_probe_at(&probe, x);
    if (finite && !em_monitor_done(monitor))
        EM_TRY(smooth_phase(&probe));
    if (finite && !em_monitor_done(monitor))
        EM_TRY(em_level_method(&probe));
    if (!finite || probe.endless)
        em_fill(d, NAN, x);
    return ctx->status;
}

em_status em_minimise_black_box(const em_black_box *problem, em_monitor *monitor, double *x)
{
    const em_scratch *mark = monitor->ctx->scratch;
    em_status status = minimise(problem, monitor, x);
    em_release(monitor->ctx, mark);
    return status;
}

em_status em_minimise_on(const em_set *set,
                         em_status (*evaluate)(void *, const double *, double *, double *),
                         void *data, em_monitor *monitor, double *x)
{
    em_mirror mirror;
    const double *tilt = EM_NEW(monitor->ctx, double, set->d);
    EM_TRY(monitor->ctx->status);
    EM_TRY(em_mirror_init(monitor->ctx, set, EM_PROX_EUCLID, 1, &mirror));
    em_black_box problem = {.mirror = &mirror, .tilt = tilt, .data = data, .evaluate = evaluate};
    return em_minimise_black_box(&problem, monitor, x);
}
