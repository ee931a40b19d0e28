/* The default for entropic barycenters: IBP with Anderson acceleration while reg comes down in
 * stages, and Newton steps once the sweeps have cost as much, if the plans fit in memory. */
#include "base/vector.h"
#include "convex/anderson.h"
#include "transport/ibp.h"
#include "transport/kernels.h"
#include "transport/newton.h"
#include "transport/plan.h"

#include <math.h>
#include <string.h>

enum { DEPTH = 20, LEAST_DEPTH = 8, CACHED_SIZE = 1 << 15, MAX_NEWTON_ENTRIES = 1 << 25 };
static const double FIRST_REG = 4e-4, STAGE_RATIO = 4, STAGE_ERROR = 1e-3;

typedef struct {
    em_ibp *s;
    size_t size;
    em_anderson mixer;
    em_coupled_system system;
    double *step, *base, *plan;
    double sweeps, base_lower, radius;
} climber;

static void move_to(climber *c, const double *f)
{
    if (f != c->s->f)
        memcpy(c->s->f, f, c->size * sizeof *f);
    em_ibp_sweep(c->s);
    c->sweeps++;
}

static void anderson_step(climber *c)
{
    em_ibp *s = c->s;
    em_bracket *b = s->b;
    double lower = s->lower;
    em_combine(c->size, 1 / s->reg, s->image, -1 / s->reg, s->f, c->step);
    em_transport_kernels()->root(b->rows, s->mean, b->work);
    for (size_t k = 0; k < b->count; k++)
        em_transport_kernels()->rescale(b->rows, sqrt(b->w[k]), b->work, c->step + k * b->rows);
    em_anderson_push(&c->mixer, s->image, c->step);
    if (em_anderson_extrapolate(&c->mixer, s->f)) {
        if (!b->held) /* mixing magnifies the rounding errors of the sum */
            em_centre(b, s->f);
        move_to(c, s->f);
        if (s->lower >= lower - 1e-14 * (fabs(lower) + s->reg + b->ground.whole.range))
            return;
        em_anderson_clear(&c->mixer);
    }
    move_to(c, c->mixer.image);
}

/* The unknowns of the coupled system are w_k df_k / reg. */
static bool newton_direction(climber *c)
{
    const em_ibp *s = c->s;
    em_bracket *b = s->b;
    size_t rows = b->rows, cols = b->cols;
    double *ridge = b->work, *g = b->work + rows;
    for (size_t k = 0; k < b->count; k++) {
        double *r = c->step + k * rows;
        em_combine(rows, 1, s->mean, -1, s->marginals + k * rows, r);
        for (size_t j = 0, at = k * cols; j < cols; j++, at++)
            g[j] =
                b->q[at] > 0 ? s->g[at] - (s->reg_log[at] + s->reg * log(b->w[k])) / 2 : -INFINITY;
        for (size_t i = 0; i < rows; i++) {
            em_transport_kernels()->gibbs(cols, b->ground.whole.entries + i * cols,
                                          s->f[k * rows + i], g, 1 / s->reg, -250,
                                          c->plan + i * cols);
            ridge[i] =
                (fabs(r[i]) / c->radius + 1e-13 * (s->mean[i] + 1e-3 / (double)rows)) / b->w[k];
        }
        if (!em_coupled_factor(&c->system, k, cols, c->plan, ridge))
            return false;
    }
    em_fill(rows, 0, b->work);
    em_coupled_solve(&c->system, c->step, b->work);
    for (size_t k = 0; k < b->count; k++)
        em_scale(rows, s->reg / b->w[k], c->step + k * rows, c->step + k * rows);
    em_centre(b, c->step);
    return true;
}

static double try_length(void *data, double length, double *error)
{
    climber *c = data;
    em_combine(c->size, 1, c->base, length, c->step, c->s->f);
    move_to(c, c->s->f);
    *error = c->s->error;
    return (c->s->lower - c->base_lower) / c->s->reg;
}

static void newton_step(climber *c)
{
    em_ibp *s = c->s;
    const em_bracket *b = s->b;
    move_to(c, s->image);
    if (!newton_direction(c))
        return;
    double slope = 0, size = s->reg + fabs(s->lower) + em_max_abs(c->size, s->f);
    for (size_t k = 0; k < b->count; k++)
        slope -= b->w[k] * em_dot(b->rows, c->step + k * b->rows, s->marginals + k * b->rows);
    memcpy(c->base, s->f, c->size * sizeof *s->f);
    c->base_lower = s->lower;
    em_newton_search(try_length, c, slope / s->reg, 1e-14 * size / s->reg, s->error, &c->radius);
}

static em_status consider_newton(climber *c)
{
    em_bracket *b = c->s->b;
    double rows = (double)b->rows, cols = (double)b->cols, sweep = em_ground_work(&b->ground);
    if (c->plan || b->held || rows * (rows * (double)b->count + cols) > MAX_NEWTON_ENTRIES ||
        b->monitor->passes < 100 + rows * rows * (rows + cols) / (4 * sweep))
        return EM_OK;
    em_monitor_switch(b->monitor, "newton");
    c->plan = EM_NEW(b->monitor->ctx, double, (b->rows * b->cols));
    c->base = EM_NEW(b->monitor->ctx, double, c->size);
    EM_TRY(em_coupled_start(b->monitor->ctx, b->count, b->rows, &c->system));
    return em_ground_form(&b->ground);
}

/* A forbidden move binds a measure however light it is. Its potentials then lie further apart than
 * the range, and its error counts for less, both by this factor. */
static double leverage(const em_bracket *b)
{
    return b->ground.whole.span > b->ground.whole.range ? 1 / em_lightest_weight(b) : 1;
}

/* Without reg, a stage ends when the marginals' error is a small part of the gap. */
static bool stage_is_solved(const em_ibp *s)
{
    const em_bracket *b = s->b;
    if (b->reg > 0)
        return s->reg > b->reg && s->error <= STAGE_ERROR / leverage(b);
    return s->error * b->ground.whole.span <= s->reg / 4 && s->reg > 1e-9 * b->ground.whole.range;
}

em_status em_anderson_ibp(em_ibp *s)
{
    em_bracket *b = s->b;
    em_context *ctx = b->monitor->ctx;
    climber c = {.s = s, .radius = EM_FIRST_RADIUS, .size = b->count * b->rows};
    c.step = EM_NEW(ctx, double, c.size);
    /* A history beyond the cache should not cost more to read than a sweep. */
    double affordable = fmax(em_ground_work(&b->ground) / (double)(10 * b->rows), LEAST_DEPTH);
    size_t depth = c.size > CACHED_SIZE && affordable < DEPTH ? (size_t)affordable : DEPTH;
    EM_TRY(em_anderson_start(ctx, c.size, c.size, depth, &c.mixer));
    em_monitor_switch(b->monitor, b->held ? "sinkhorn" : "anderson_ibp");
    double range = b->ground.whole.range * leverage(b);
    em_ibp_set_reg(s, b->reg < FIRST_REG * range ? range / 256 : b->reg);
    for (move_to(&c, s->f); !em_ibp_report(s, c.sweeps);) {
        c.sweeps = 0;
        EM_TRY(consider_newton(&c));
        if (stage_is_solved(s)) {
            em_ibp_set_reg(s, b->reg > 0 ? fmax(s->reg / STAGE_RATIO, b->reg) : s->reg / 2);
            em_anderson_clear(&c.mixer);
            c.radius = EM_FIRST_RADIUS;
            em_monitor_switch(b->monitor, b->monitor->method);
            move_to(&c, s->f);
        } else {
            (c.plan ? newton_step : anderson_step)(&c);
        }
    }
    return ctx->status;
}
