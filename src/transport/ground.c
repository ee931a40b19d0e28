/* A transform is a matrix product with the kernel exp(-C / reg), each line shifted so that its
 * largest term is the same. Entries that the product cannot resolve are then redone by logsumexp,
 * so nothing underflows at any reg. */
#include "transport/ground.h"

#include "base/linalg.h"
#include "base/vector.h"
#include "transport/kernels.h"

#include <math.h>

/* Factors lie within exp(+-HEADROOM) or are 0, so a product is never subnormal. The terms that
 * were dropped are each below 1, so a sum above RESOLVED is right. */
enum { HEADROOM = 340 };
static const double RESOLVED = 1e22;

enum { FEW_LINES = 32, MAX_AXIS = 1 << 14 };

static bool is_symmetric(const em_cost *cost)
{
    size_t n = cost->rows;
    for (size_t i = 0; n == cost->cols && i < n; i++)
        for (size_t j = 0; j < i; j++)
            if (cost->entries[i * n + j] != cost->entries[j * n + i])
                return false;
    return n == cost->cols;
}

static em_status add_axis(em_ground *ground, const em_cost *cost)
{
    size_t size = cost->rows * cost->cols;
    em_axis *axis = ground->axis + ground->axes++;
    *axis = (em_axis){{*cost, *cost}, EM_NEW(ground->ctx, double, size)};
    if (!is_symmetric(cost)) {
        double *transposed = EM_NEW(ground->ctx, double, size);
        EM_TRY(ground->ctx->status);
        em_transpose(cost->rows, cost->cols, cost->entries, transposed);
        em_cost *back = axis->cost + EM_TO_COLUMNS;
        back->rows = cost->cols, back->cols = cost->rows, back->entries = transposed;
    }
    return ground->ctx->status;
}

static em_status take_room(em_ground *ground, size_t count)
{
    size_t longer =
        ground->whole.rows > ground->whole.cols ? ground->whole.rows : ground->whole.cols;
    double **rooms[] = {&ground->scalings,   &ground->products, &ground->shifts,  ground->between,
                        ground->between + 1, ground->means,     ground->means + 1};
    for (size_t k = 0; k < sizeof rooms / sizeof *rooms; k++)
        *rooms[k] = EM_NEW(ground->ctx, double, (ground->axes == 1 ? count : 1) * longer);
    return ground->ctx->status;
}

em_status em_ground_of_matrix(em_context *ctx, const em_cost *cost, size_t count, em_ground *ground)
{
    *ground = (em_ground){.ctx = ctx, .whole = *cost};
    EM_TRY(add_axis(ground, cost));
    return take_room(ground, count);
}

em_status em_ground_of_grid(em_context *ctx, size_t axes, const size_t *sizes,
                            const double *const *points, size_t count, em_ground *ground)
{
    *ground = (em_ground){.ctx = ctx, .whole = {.rows = 1}};
    for (size_t k = 0; k < axes; k++) {
        size_t n = sizes[k];
        if (n > MAX_AXIS)
            return em_fail(ctx, EM_INVALID, "axis %zu of the grid has %zu points; the limit is %d",
                           k + 1, n, MAX_AXIS);
        double *entries = EM_NEW(ctx, double, (n * n));
        EM_TRY(ctx->status);
        EM_TRY(em_cost_of_points(ctx, n, points[k], n, points[k], 1, 2, 2, entries));
        em_cost cost = {.rows = n, .cols = n, .entries = entries};
        EM_TRY(em_cost_survey(ctx, &cost, INFINITY));
        EM_TRY(add_axis(ground, &cost));
        ground->whole.cols = ground->whole.rows *= n;
        ground->whole.range = ground->whole.span += cost.span;
        ground->whole.entries = axes == 1 ? entries : NULL;
    }
    return take_room(ground, count);
}

em_status em_ground_form(em_ground *ground)
{
    if (ground->whole.entries)
        return EM_OK;
    size_t n = ground->whole.rows, stride = n;
    double *entries = EM_NEW(ground->ctx, double, (n * n));
    EM_TRY(ground->ctx->status);
    for (size_t k = 0; k < ground->axes; k++) {
        const em_cost *cost = ground->axis[k].cost;
        stride /= cost->rows;
        for (size_t i = 0; i < n; i++) {
            const double *row = cost->entries + i / stride % cost->rows * cost->rows;
            for (size_t j = 0, along = 0; j < n; along = along + 1 < cost->rows ? along + 1 : 0)
                for (size_t end = j + stride; j < end; j++)
                    entries[i * n + j] += row[along];
        }
    }
    ground->whole.entries = entries;
    return EM_OK;
}

double em_ground_work(const em_ground *ground)
{
    enum { EXP_AND_LOG = 30 };
    double work = 0;
    for (size_t k = 0; k < ground->axes; k++)
        work += (double)ground->whole.rows * (EXP_AND_LOG + (double)ground->axis[k].cost->cols);
    return work;
}

void em_ground_set_reg(em_ground *ground, double reg)
{
    for (size_t k = 0; reg != ground->reg && k < ground->axes; k++) {
        const em_cost *cost = ground->axis[k].cost;
        em_fill(cost->cols, HEADROOM * reg, ground->scalings);
        for (size_t i = 0; i < cost->rows; i++)
            em_transport_kernels()->gibbs(cost->cols, cost->entries + i * cost->cols, cost->low,
                                          ground->scalings, 1 / reg, -HEADROOM,
                                          ground->axis[k].kernel + i * cost->cols);
    }
    ground->reg = reg;
}

typedef struct {
    const em_ground *ground;
    em_direction to;
    double reg;
} transform;

static void through_kernel(transform t, const em_axis *axis, size_t lines, const double *in,
                           double *out)
{
    const em_transport_table *kernels = em_transport_kernels();
    const em_cost *cost = axis->cost + t.to;
    size_t from = cost->cols, to = cost->rows;
    double *scalings = t.ground->scalings, *products = t.ground->products, *top = t.ground->shifts;
    for (size_t l = 0; l < lines; l++) {
        top[l] = em_max_entry(from, in + l * from);
        kernels->gibbs(from, NULL, isinf(top[l]) ? 0 : HEADROOM * t.reg - top[l], in + l * from,
                       1 / t.reg, -HEADROOM, scalings + l * from);
    }
    bool flipped = t.to == EM_TO_ROWS && cost->entries != axis->cost[EM_TO_COLUMNS].entries;
    if (!flipped && lines <= FEW_LINES)
        kernels->thin_product(lines, from, to, scalings, axis->kernel, products);
    else
        em_matmul(EM_AS_IS, flipped ? EM_TRANSPOSED : EM_AS_IS, lines, to, from, 1, scalings,
                  axis->kernel, 0, products);
    for (size_t l = 0; l < lines && !em_stop_signal; l++, in += from, products += to, out += to) {
        double least = em_min_entry(to, products);
        em_scale(to, exp(-2.0 * HEADROOM), products, scalings);
        kernels->logarithm(to, scalings, -t.reg, cost->low - top[l], out);
        for (size_t i = 0; least < RESOLVED && i < to; i++)
            if (products[i] < RESOLVED)
                out[i] = isinf(top[l]) ? INFINITY
                                       : kernels->soft_min(from, cost->entries + i * from, in,
                                                           t.reg, NULL, NULL);
    }
}

/* `mean_in` is the mean cost that earlier axes have run up. */
static void along_axis(transform t, const em_axis *axis, size_t lines, const double *in,
                       const double *mean_in, double *out, double *mean)
{
    if (t.reg > 0 && !mean) {
        through_kernel(t, axis, lines, in, out);
        return;
    }
    const em_transport_table *kernels = em_transport_kernels();
    size_t from = axis->cost[t.to].cols, to = axis->cost[t.to].rows;
    for (size_t l = 0; l < lines && !em_stop_signal; l++) {
        for (size_t i = 0; i < to; i++) {
            const double *row = axis->cost[t.to].entries + i * from;
            out[l * to + i] = mean ? kernels->soft_min(from, row, in + l * from, t.reg,
                                                       mean_in + l * from, mean + l * to + i)
                                   : kernels->least_slack(from, row, in + l * from);
        }
    }
}

/* Transforms the last axis and moves it to the front, until all have had their turn. */
static void over_grid(transform t, const double *in, double *out, double *mean)
{
    const em_ground *ground = t.ground;
    size_t size = ground->whole.rows;
    double *const *between = ground->between, *const *means = ground->means;
    for (size_t k = ground->axes; k-- > 0; in = between[0]) {
        size_t n = ground->axis[k].cost->rows, lines = size / n;
        along_axis(t, ground->axis + k, lines, in, means[0], between[1], mean ? means[1] : NULL);
        em_transpose(lines, n, between[1], k > 0 ? between[0] : out);
        if (k > 0)
            em_scale(size, -1, between[0], between[0]);
        if (mean)
            em_transpose(lines, n, means[1], k > 0 ? means[0] : mean);
    }
}

static void apply(transform t, size_t count, const double *in, double *out, double *mean)
{
    const em_ground *ground = t.ground;
    size_t size = ground->whole.rows;
    if (ground->axes == 1) { /* means[0] stays zero */
        along_axis(t, ground->axis, count, in, ground->means[0], out, mean);
        return;
    }
    for (size_t k = 0; k < count; k++) {
        if (mean)
            em_fill(size, 0, ground->means[0]);
        over_grid(t, in + k * size, out + k * size, mean ? mean + k * size : NULL);
    }
}

void em_soft_transform(const em_ground *ground, em_direction to, size_t count, const double *in,
                       double *out, double *mean)
{
    apply((transform){ground, to, ground->reg}, count, in, out, mean);
}

void em_hard_transform(const em_ground *ground, em_direction to, size_t count, const double *in,
                       double *out)
{
    apply((transform){ground, to, 0}, count, in, out, NULL);
}
