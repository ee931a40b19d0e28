/* Mirror prox and dual extrapolation, on the barycenter's saddle problem
 *     min max  sum_k w_k (<C, P_k> / 2D + <y_k, P_k 1 - p> + <z_k, P_k' 1 - q_k>)
 * over P_k and p in simplices and y, z in [-1, 1], where D is the cost's span. The gradient in P_k
 * is a multiple of C plus a row and a column vector, so no plan is ever stored. */
#include "base/vector.h"
#include "transport/ibp.h"
#include "transport/kernels.h"
#include "transport/plan.h"

#include <math.h>
#include <string.h>

/* Vectors of `size` entries hold a part for the rows of all plans, then one for their columns. */
typedef struct {
    double *prices; /* y and z */
    double *sums;   /* the plans' marginals */
    double *p;
} point;

/* A weighted sum of gradients. */
typedef struct {
    double weight, *prices, *shortfalls;
} gradient;

typedef struct {
    em_bracket *b;
    size_t on_rows, size;
    point at;
    gradient sum, ahead;
    double *potentials, *total_p;
} saddle;

static em_status start(em_bracket *b, saddle *s)
{
    em_context *ctx = b->monitor->ctx;
    *s = (saddle){.b = b, .on_rows = b->count * b->rows, .size = b->count * (b->rows + b->cols)};
    double **vectors[] = {&s->at.prices,        &s->at.sums,        &s->at.p,
                          &s->sum.prices,       &s->sum.shortfalls, &s->ahead.prices,
                          &s->ahead.shortfalls, &s->potentials,     &s->total_p};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++)
        *vectors[k] = EM_NEW(ctx, double, s->size);
    return ctx->status;
}

/* out = sum + weight (the gradient at the present point) */
static void add_gradient(const saddle *s, double weight, gradient *out)
{
    const em_bracket *b = s->b;
    out->weight = s->sum.weight + weight;
    em_combine(s->size, 1, s->sum.prices, weight, s->at.prices, out->prices);
    em_combine(s->size, 1, s->sum.shortfalls, -weight, s->at.sums, out->shortfalls);
    for (size_t k = 0; k < b->count; k++)
        em_axpy(b->rows, weight, s->at.p, out->shortfalls + k * b->rows);
    em_axpy(s->size - s->on_rows, weight, b->q, out->shortfalls + s->on_rows);
}

/* The plans and p that answer the gradient, at these rates. `squares` is 1 if the regulariser
 * couples them to the squared prices, and else 0. */
static void respond(saddle *s, const gradient *g, double plan_rate, double p_rate, double squares)
{
    const em_transport_table *kernels = em_transport_kernels();
    em_bracket *b = s->b;
    const double *y = s->at.prices;
    for (size_t n = 0; n < s->on_rows; n++)
        s->potentials[n] = p_rate * (g->prices[n] - squares * y[n] * y[n]);
    em_weighted_mean(b, s->potentials, s->at.p);
    kernels->gibbs(b->rows, NULL, -em_max_entry(b->rows, s->at.p), s->at.p, 1, -700, s->at.p);
    em_normalise(b->rows, s->at.p, s->at.p);

    double reg = 2 * b->ground.whole.span / (plan_rate * fmax(g->weight, 1e-6));
    for (size_t n = 0; n < s->size; n++)
        s->potentials[n] = -reg * plan_rate * (g->prices[n] + squares * y[n] * y[n]);
    em_ground_set_reg(&b->ground, reg);
    em_softmax_marginals(b, s->potentials, s->potentials + s->on_rows, s->at.sums,
                         s->at.sums + s->on_rows);
}

static double clip(double x)
{
    return x > 1 ? 1 : x < -1 ? -1 : x;
}

/* The answer is the mean of the points whose gradients are in the sum. */
static bool report(saddle *s, double passes)
{
    em_bracket *b = s->b;
    em_axpy(b->rows, 1, s->at.p, s->total_p);
    if (em_check_is_due(b)) {
        em_scale(s->size, -2 * b->ground.whole.span / s->sum.weight, s->sum.prices, s->potentials);
        em_bound_by_rows(b, s->potentials);
        em_bound_by_transport(b, s->total_p);
    }
    return em_monitor_step(b->monitor, passes);
}

em_status em_barycenter_mirror_prox(em_bracket *b)
{
    saddle s;
    double *anchor = EM_NEW(b->monitor->ctx, double, b->count *(b->rows + b->cols));
    EM_TRY(start(b, &s));
    double n = fmax(2, (double)(b->rows > b->cols ? b->rows : b->cols));
    double balance = sqrt(3 * log(n) / n), rate = 2 * balance / 3.24, step = 2 / (3.24 * balance);
    respond(&s, &s.sum, rate, rate, 0);
    for (;;) {
        add_gradient(&s, 1, &s.ahead);
        for (size_t k = 0; k < s.size; k++)
            s.at.prices[k] = clip(anchor[k] - step * (s.ahead.shortfalls[k] - s.sum.shortfalls[k]));
        respond(&s, &s.ahead, rate, rate, 0);
        em_fill(s.size, 0, s.sum.shortfalls); /* the prices step from their anchor instead */
        add_gradient(&s, 1, &s.sum);
        if (report(&s, 2))
            return b->monitor->ctx->status;
        for (size_t k = 0; k < s.size; k++)
            s.at.prices[k] = anchor[k] = clip(anchor[k] - step * s.sum.shortfalls[k]);
        respond(&s, &s.sum, rate, rate, 0);
    }
}

enum { KAPPA = 3, PROX_ROUNDS = 3 };

/* Minimises the area-convex regulariser plus the gradient, by turns in the plans and the prices. */
static void area_convex_prox(saddle *s, const gradient *g)
{
    for (int round = 0; round < PROX_ROUNDS; round++) {
        respond(s, g, 1.0 / 10, 1.0 / 5, 1);
        for (size_t n = 0; n < s->size; n++) {
            double curvature = s->at.sums[n] + (n < s->on_rows ? s->at.p[n % s->b->rows] : 0);
            s->at.prices[n] = clip(-g->shortfalls[n] / (2 * curvature + 1e-300));
        }
    }
}

em_status em_dual_extrapolation(em_bracket *b)
{
    saddle s;
    EM_TRY(start(b, &s));
    do {
        area_convex_prox(&s, &s.sum);
        add_gradient(&s, 1.0 / KAPPA, &s.ahead);
        area_convex_prox(&s, &s.ahead);
        add_gradient(&s, 0.5 / KAPPA, &s.sum);
    } while (!report(&s, 2 * PROX_ROUNDS));
    return b->monitor->ctx->status;
}
