/* The exact barycenter by an interior point method. The pairs are the plans P_k and their slacks
 * S_k = w_k C - f_k - g_k, with the cost scaled to a span of 1 and sum_k f_k = 0. */
#include "base/vector.h"
#include "convex/interior.h"
#include "transport/bracket.h"
#include "transport/kernels.h"
#include "transport/newton.h"
#include "transport/plan.h"

#include <math.h>
#include <string.h>

/* A measure without its empty points. */
typedef struct {
    size_t cols, offset; /* where its plan starts among the pairs */
    double *q, *cost, dropped;
    double *W, *root; /* P / S with each column divided by `root`, the root of its sum */
    double *dg, *column_change;
} block;

typedef struct {
    em_bracket *b;
    em_interior lp;
    block *blocks;
    em_coupled_system system;
    double *p, *dp, *f, *df, *row_change, *marginal_change;
} interior;

static bool factor(void *data)
{
    interior *s = data;
    size_t rows = s->b->rows;
    double *ridge = s->b->work, *inverse_root = ridge + rows;
    for (size_t k = 0; k < s->b->count; k++) {
        const block *at = s->blocks + k;
        em_transport_kernels()->divide(rows * at->cols, s->lp.primal + at->offset,
                                       s->lp.dual + at->offset, at->W);
        em_plan_marginals(rows, at->cols, at->W, ridge, at->root);
        em_scale(rows, 1e-18, ridge, ridge); /* more would leave the marginals in error */
        for (size_t j = 0; j < at->cols; j++)
            inverse_root[j] = 1 / (at->root[j] = sqrt(at->root[j]));
        for (size_t i = 0; i < rows; i++)
            em_transport_kernels()->rescale(at->cols, 1, inverse_root, at->W + i * at->cols);
        if (!em_coupled_factor(&s->system, k, at->cols, at->W, ridge))
            return false;
    }
    return true;
}

/* Moves the potentials, and the next plans X with them, so that X gets the right marginals. */
static void correct(interior *s, double *X)
{
    size_t rows = s->b->rows;
    double *drift = s->marginal_change, *work = s->b->work;
    em_fill(rows, 0, drift);
    for (size_t k = 0; k < s->b->count; k++) {
        const block *at = s->blocks + k;
        double *r = s->row_change + k * rows, *t = at->column_change;
        em_plan_marginals(rows, at->cols, X + at->offset, r, t);
        for (size_t j = 0; j < at->cols; j++)
            t[j] = (at->q[j] - t[j]) / at->root[j];
        for (size_t i = 0; i < rows; i++) {
            r[i] = s->p[i] + s->dp[i] - r[i];
            drift[i] += s->f[k * rows + i] + s->df[k * rows + i];
        }
        em_matvec(EM_AS_IS, rows, at->cols, -1, at->W, t, 1, r);
    }
    em_coupled_solve(&s->system, s->row_change, drift);
    em_axpy(rows, 1, drift, s->dp);
    em_axpy(s->b->count * rows, 1, s->row_change, s->df);
    for (size_t k = 0; k < s->b->count; k++) {
        const block *at = s->blocks + k;
        const double *df = s->row_change + k * rows;
        double *dg = at->column_change;
        em_matvec(EM_TRANSPOSED, rows, at->cols, -1, at->W, df, 1, dg);
        for (size_t j = 0; j < at->cols; j++)
            at->dg[j] += dg[j] / at->root[j];
        for (size_t i = 0; i < rows; i++) {
            em_combine(at->cols, df[i], at->root, 1, dg, work);
            em_transport_kernels()->add_products(at->cols, at->W + i * at->cols, work,
                                                 X + at->offset + i * at->cols);
        }
    }
}

static void solve(void *data, const double *target, double *d_primal, double *d_dual)
{
    interior *s = data;
    size_t rows = s->b->rows;
    em_fill(rows, 0, s->dp);
    em_fill(s->b->count * rows, 0, s->df);
    for (size_t k = 0; k < s->b->count; k++)
        em_fill(s->blocks[k].cols, 0, s->blocks[k].dg);
    em_transport_kernels()->divide(s->lp.pairs, target, s->lp.dual, d_primal);
    correct(s, d_primal);
    if (target[0] != 0) /* the predictor need not be refined */
        correct(s, d_primal);
    em_axpy(s->lp.pairs, -1, s->lp.primal, d_primal);
    for (size_t k = 0; k < s->b->count; k++) {
        const block *at = s->blocks + k;
        for (size_t i = 0; i < rows; i++, d_dual += at->cols) {
            em_fill(at->cols, -s->df[k * rows + i], d_dual);
            em_axpy(at->cols, -1, at->dg, d_dual);
        }
    }
}

static void certify(interior *s)
{
    em_bracket *b = s->b;
    const em_cost *cost = &b->ground.whole;
    size_t rows = b->rows;
    double *x = s->marginal_change, value = 0;
    for (size_t k = 0; k < b->count; k++)
        em_plan_marginals(rows, s->blocks[k].cols, s->lp.primal + s->blocks[k].offset,
                          s->row_change + k * rows, s->blocks[k].column_change);
    em_weighted_mean(b, s->row_change, x);
    em_normalise(rows, x, x);
    for (size_t k = 0; k < b->count; k++) {
        const block *at = s->blocks + k;
        double error = em_transport_kernels()->distance(rows, s->row_change + k * rows, x) +
                       em_transport_kernels()->distance(at->cols, at->column_change, at->q);
        value += b->w[k] * (em_dot(rows * at->cols, s->lp.primal + at->offset, at->cost) + error +
                            2 * at->dropped);
        em_scale(rows, cost->span / b->w[k], s->f + k * rows, s->row_change + k * rows);
    }
    em_offer_barycenter(b, cost->low + cost->span * value, x);
    em_bound_by_rows(b, s->row_change);
}

static bool advance(void *data, double primal_step, double dual_step)
{
    interior *s = data;
    em_axpy(s->b->rows, primal_step, s->dp, s->p);
    em_axpy(s->b->count * s->b->rows, dual_step, s->df, s->f);
    certify(s);
    return em_monitor_step(s->b->monitor, 1);
}

static em_status start_block(const em_bracket *b, size_t k, size_t offset, block *at)
{
    em_context *ctx = b->monitor->ctx;
    const em_cost *cost = &b->ground.whole;
    const double *q = b->q + k * b->cols, least = 1e-16;
    /* Only forbidden entries pass the span, and only a light measure needs them to. */
    double highest = fmax(1, 1 / ((double)b->count * b->w[k]));
    *at = (block){.offset = offset};
    for (size_t j = 0; j < b->cols; j++)
        at->cols += q[j] > least;
    double *room = EM_NEW(ctx, double, (4 + 2 * b->rows) * at->cols);
    EM_TRY(ctx->status);
    at->q = room, at->root = room + at->cols, at->dg = room + 2 * at->cols;
    at->column_change = room + 3 * at->cols, at->cost = room + 4 * at->cols;
    at->W = at->cost + b->rows * at->cols;
    for (size_t j = 0, kept = 0; j < b->cols; j++) {
        if (q[j] <= least) {
            at->dropped += q[j];
            continue;
        }
        for (size_t i = 0; i < b->rows; i++)
            at->cost[i * at->cols + kept] =
                fmin((cost->entries[i * b->cols + j] - cost->low) / cost->span, highest);
        at->q[kept++] = q[j];
    }
    em_normalise(at->cols, at->q, at->q);
    return EM_OK;
}

em_status em_barycenter_interior(em_bracket *b)
{
    em_context *ctx = b->monitor->ctx;
    size_t rows = b->rows, count = b->count;
    EM_TRY(em_ground_form(&b->ground));
    interior s = {.b = b,
                  .lp = {.data = &s, .factor = factor, .solve = solve, .advance = advance},
                  .blocks = EM_NEW(ctx, block, count),
                  .p = EM_NEW(ctx, double, rows),
                  .dp = EM_NEW(ctx, double, rows),
                  .f = EM_NEW(ctx, double, (count * rows)),
                  .df = EM_NEW(ctx, double, (count * rows)),
                  .row_change = EM_NEW(ctx, double, (count * rows)),
                  .marginal_change = EM_NEW(ctx, double, rows)};
    EM_TRY(em_coupled_start(ctx, count, rows, &s.system));
    for (size_t k = 0; k < count; s.lp.pairs += rows * s.blocks[k++].cols)
        EM_TRY(start_block(b, k, s.lp.pairs, s.blocks + k));
    s.lp.primal = EM_NEW(ctx, double, s.lp.pairs), s.lp.dual = EM_NEW(ctx, double, s.lp.pairs);
    EM_TRY(ctx->status);

    em_fill(rows, 1 / (double)rows, s.p);
    for (size_t k = 0; k < count; k++) {
        const block *at = s.blocks + k;
        for (size_t n = 0; n < rows * at->cols; n++)
            s.lp.dual[at->offset + n] = b->w[k] * (at->cost[n] + 1);
        for (size_t i = 0; i < rows; i++)
            em_scale(at->cols, s.p[i], at->q, s.lp.primal + at->offset + i * at->cols);
    }
    em_monitor_switch(b->monitor, "interior_point");
    certify(&s);
    return em_interior_point(ctx, &s.lp);
}
