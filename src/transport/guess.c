/* A sample of the problem gives the potentials' broad shape, and a few entropic sweeps the detail.
 */
#include "transport/guess.h"

#include "base/vector.h"
#include "transport/kernels.h"
#include "transport/plan.h"

#include <math.h>
#include <string.h>

enum { SAMPLE_FROM = 200, SAMPLE_RATIO = 4, SMOOTH_FROM = 1024 };

/* Beyond this many entries a sweep runs from main memory, and costs more than it saves. */
enum { SMOOTH_UP_TO = 3000000 };

/* Picks about one point in SAMPLE_RATIO at even steps, heavy ones more often. */
static size_t pick(size_t n, const double *mass, size_t *index, double *picked)
{
    size_t count = 0;
    double total = 0;
    for (size_t i = 0; i < n; i++) {
        double chance = fmin(1, (1 + (double)n * mass[i]) / (2 * SAMPLE_RATIO));
        total += chance;
        if (total >= (double)count + 0.5)
            index[count] = i, picked[count++] = mass[i] / chance;
    }
    em_normalise(count, picked, picked);
    return count;
}

static em_status solve_sample(em_context *ctx, const em_transport *t)
{
    size_t rows = t->cost.rows, cols = t->cost.cols, *index = EM_NEW(ctx, size_t, rows + cols);
    double *masses = EM_NEW(ctx, double, rows + cols);
    EM_TRY(ctx->status);
    size_t n = pick(rows, t->a, index, masses), m = pick(cols, t->b, index + n, masses + n);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < m; j++)
            t->plan[i * m + j] = t->cost.entries[index[i] * cols + index[n + j]];
    em_transport sample = *t;
    sample.cost = (em_cost){.rows = n, .cols = m, .entries = t->plan};
    sample.a = masses, sample.b = masses + n, sample.plan = t->plan + n * m;
    EM_TRY(em_transport_exactly(ctx, &sample));
    em_fill(cols, INFINITY, t->g);
    for (size_t i = 0; i < n; i++)
        em_transport_kernels()->lower_to_slack(cols, t->cost.entries + index[i] * cols, t->f[i],
                                               t->g);
    return EM_OK;
}

static double dual_value(const em_transport *t)
{
    return em_dot(t->cost.rows, t->a, t->f) + em_dot(t->cost.cols, t->b, t->g);
}

static void tighten(const em_transport *t)
{
    double middle = t->g[0];
    for (size_t j = 0; j < t->cost.cols; j++)
        t->g[j] -= middle;
    em_tighten_potentials(&t->cost, t->f, t->g, t->plan);
}

static void adopt(const em_transport *t, const em_transport *other)
{
    memcpy(t->f, other->f, t->cost.rows * sizeof *t->f);
    memcpy(t->g, other->g, t->cost.cols * sizeof *t->g);
}

static double typical_reach(const em_transport *t)
{
    size_t rows = t->cost.rows, cols = t->cost.cols, count = 0;
    double total = 0, least[EM_PRICING_CLASSES], where[EM_PRICING_CLASSES];
    for (size_t i = 0; i < rows; i += 1 + rows / 32) {
        em_transport_kernels()->least_by_class(cols, t->cost.entries + i * cols, t->g, least,
                                               where);
        for (size_t k = 0; k < EM_PRICING_CLASSES && k < cols; k++, count++)
            total += least[k] - t->f[i];
    }
    return total / (double)count;
}

em_status em_guess_potentials(em_context *ctx, const em_transport *problem, double *reach)
{
    const em_cost *cost = &problem->cost;
    size_t rows = cost->rows, cols = cost->cols, shorter = rows < cols ? rows : cols;
    em_fill(rows, cost->low, problem->f);
    em_fill(cols, 0, problem->g);
    *reach = cost->span;
    if (cost->range < cost->span) /* a transform could take in a forbidden entry */
        return EM_OK;
    em_transport other = *problem;
    other.f = EM_NEW(ctx, double, rows), other.g = EM_NEW(ctx, double, cols);
    EM_TRY(ctx->status);
    tighten(problem);
    if (shorter >= SAMPLE_FROM) {
        EM_TRY(solve_sample(ctx, &other));
        tighten(&other);
        if (dual_value(&other) > dual_value(problem))
            adopt(problem, &other);
    }
    *reach = typical_reach(problem);
    if (cols > EM_PRICING_CLASSES * rows) /* a row is tight in every class, which tells nothing */
        *reach = fmax(*reach, cost->span / (double)(8 * rows));
    other.reg = *reach / 5;
    if (rows * cols >= SMOOTH_FROM && rows * cols <= SMOOTH_UP_TO &&
        other.reg > 1e-9 * cost->span) {
        adopt(&other, problem);
        EM_TRY(em_smooth_potentials(ctx, &other));
        tighten(&other);
        if (isfinite(dual_value(&other)))
            adopt(problem, &other);
    }
    return EM_OK;
}
