/* Iterative Bregman projections, and the certificate of all the entropic barycenter methods. */
#include "transport/ibp.h"

#include "base/vector.h"
#include "transport/kernels.h"
#include "transport/plan.h"

#include <math.h>
#include <string.h>

enum { CUTOFF = -700 };

/* Up to this many entries of the cost, x is valued by exact transport. */
static const double SMALL_COST = 1e5;

void em_ibp_set_reg(em_ibp *s, double reg)
{
    em_ground_set_reg(&s->b->ground, s->reg = reg);
    em_transport_kernels()->logarithm(s->b->count * s->b->cols, s->b->q, reg, 0, s->reg_log);
}

/* A point without mass gets a finite potential, so low that its part of the plan is 0. */
static double log_mass(double mass)
{
    return mass > 0 ? log(mass) : 2 * CUTOFF;
}

/* With x held, the projection on the rows is Sinkhorn's. */
static void aim_at_held(em_ibp *s)
{
    const em_bracket *b = s->b;
    for (size_t i = 0; i < b->rows; i++)
        s->image[i] += s->reg * log_mass(b->held[i]);
    memcpy(s->mean, b->held, b->rows * sizeof *s->mean);
    s->lower += em_dot(b->rows, b->held, s->f);
}

void em_ibp_sweep(em_ibp *s)
{
    const em_transport_table *kernels = em_transport_kernels();
    em_bracket *b = s->b;
    size_t rows = b->rows, cols = b->cols;
    em_soft_transform(&b->ground, EM_TO_COLUMNS, b->count, s->f, s->g, NULL);
    s->lower = -s->reg * s->entropy;
    for (size_t k = 0; k < b->count; k++)
        s->lower += b->w[k] * em_dot(cols, b->q + k * cols, s->g + k * cols);
    em_axpy(b->count * cols, 1, s->reg_log, s->g);
    em_soft_transform(&b->ground, EM_TO_ROWS, b->count, s->g, s->image, NULL);
    kernels->gibbs(b->count * rows, s->image, 0, s->f, 1 / s->reg, CUTOFF, s->marginals);

    if (b->held) {
        aim_at_held(s);
    } else {
        em_weighted_mean(b, s->marginals, s->mean);
        em_centre(b, s->image);
        em_weighted_mean(b, s->f, b->work); /* 0 but for rounding */
        s->lower += em_min_entry(rows, b->work);
    }
    s->error = 0;
    for (size_t k = 0; k < b->count; k++)
        s->error += b->w[k] * kernels->distance(rows, s->marginals + k * rows, s->mean);
}

static double cost_of_plans(const em_ibp *s)
{
    em_bracket *b = s->b;
    double total = 0;
    for (size_t k = 0; k < b->count; k++) {
        em_soft_transform(&b->ground, EM_TO_COLUMNS, 1, s->f + k * b->rows, b->on_columns, b->work);
        total += b->w[k] * em_dot(b->cols, b->q + k * b->cols, b->work);
    }
    return total;
}

static void bound_entropic(em_ibp *s)
{
    em_bracket *b = s->b;
    double upper = s->lower + em_rounding_price(s->error, b->ground.whole.span, s->reg,
                                                (double)b->rows * (double)b->cols);
    for (size_t k = 0; k < b->count; k++) {
        em_combine(b->rows, 1, s->marginals + k * b->rows, -1, s->mean, b->work);
        upper += b->w[k] * em_dot(b->rows, s->f + k * b->rows, b->work);
    }
    b->monitor->value = INFINITY; /* x must be the point whose residual is reported */
    b->monitor->residual = s->error;
    em_offer_barycenter(b, upper, s->mean);
    em_offer_lower_bound(b, s->lower);
}

static void bound_unregularised(em_ibp *s)
{
    em_bracket *b = s->b;
    em_bound_by_rows(b, s->f);
    if ((double)b->rows * (double)b->cols <= SMALL_COST && em_ground_form(&b->ground) == EM_OK)
        em_bound_by_transport(b, s->mean);
    else
        em_offer_barycenter(b, cost_of_plans(s) + b->ground.whole.span * s->error / 2, s->mean);
}

bool em_ibp_report(em_ibp *s, double passes)
{
    if (s->reg == s->b->reg)
        bound_entropic(s);
    else if (s->b->reg == 0 && em_check_is_due(s->b))
        bound_unregularised(s);
    return em_monitor_step(s->b->monitor, passes);
}

static em_status plain_ibp(em_ibp *s)
{
    em_ibp_sweep(s);
    while (!em_ibp_report(s, 1)) {
        memcpy(s->f, s->image, s->b->count * s->b->rows * sizeof *s->f);
        em_ibp_sweep(s);
    }
    return EM_OK;
}

static void write_answer(em_ibp *s, em_barycenter_problem *answer)
{
    const em_bracket *b = s->b;
    if (s->reg != b->reg) { /* a budget ran out on the way down */
        em_ibp_set_reg(s, b->reg);
        em_ibp_sweep(s);
        bound_entropic(s);
    }
    answer->plan_cost = b->mass * cost_of_plans(s);
    for (size_t i = 0; answer->f && i < b->count * b->rows; i++)
        answer->f[i] = s->f[i] + b->reg * log(b->mass);
    if (answer->g)
        em_soft_transform(&b->ground, EM_TO_COLUMNS, b->count, s->f, answer->g, NULL);
    for (size_t j = 0; answer->g && j < b->count * b->cols; j++)
        answer->g[j] += b->reg * log_mass(b->q[j]);
}

em_status em_entropic_barycenter(em_bracket *b, em_barycenter_method method,
                                 em_barycenter_problem *answer)
{
    em_context *ctx = b->monitor->ctx;
    size_t on_rows = b->count * b->rows, on_columns = b->count * b->cols;
    em_ibp s = {.b = b,
                .reg_log = EM_NEW(ctx, double, on_columns),
                .f = EM_NEW(ctx, double, on_rows),
                .g = EM_NEW(ctx, double, on_columns),
                .marginals = EM_NEW(ctx, double, on_rows),
                .mean = EM_NEW(ctx, double, b->rows),
                .image = EM_NEW(ctx, double, on_rows)};
    EM_TRY(ctx->status);
    for (size_t k = 0; k < b->count; k++)
        s.entropy += b->w[k] * em_transport_kernels()->entropy(b->cols, b->q + k * b->cols);
    /* The entropy then moves the value by at most half of tol. */
    double from_tol = b->monitor->rule.tol * b->ground.whole.range /
                      (2 * log((double)b->rows * (double)b->cols + 1));
    if (method == EM_BARYCENTER_AUTO) {
        EM_TRY(em_anderson_ibp(&s));
    } else {
        em_ibp_set_reg(&s, b->reg > 0 ? b->reg : from_tol);
        EM_TRY((method == EM_IBP        ? plain_ibp
                : method == EM_FAST_IBP ? em_fast_ibp
                                        : em_accelerated_ibp)(&s));
    }
    if (b->reg > 0)
        write_answer(&s, answer);
    return ctx->status;
}

double em_softmax_marginals(em_bracket *b, const double *f, const double *g, double *row_sums,
                            double *column_sums)
{
    const em_transport_table *kernels = em_transport_kernels();
    size_t rows = b->rows, cols = b->cols;
    double reg = b->ground.reg, total = 0;
    em_soft_transform(&b->ground, EM_TO_ROWS, b->count, g, b->on_rows, NULL);
    em_soft_transform(&b->ground, EM_TO_COLUMNS, b->count, f, b->on_columns, NULL);
    for (size_t k = 0, i = 0, j = 0; k < b->count; k++, i += rows, j += cols) {
        double shift = kernels->soft_min(rows, b->on_rows + i, f + i, reg, NULL, NULL);
        kernels->gibbs(rows, b->on_rows + i, shift, f + i, 1 / reg, CUTOFF, row_sums + i);
        kernels->gibbs(cols, b->on_columns + j, shift, g + j, 1 / reg, CUTOFF, column_sums + j);
        total -= b->w[k] * shift;
    }
    return total;
}
