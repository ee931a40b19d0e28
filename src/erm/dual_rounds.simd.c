/* SDCA, APCG and SPDC. The first two keep raw = center + v / l2, whose image under the l1 threshold
 * and the ball is the primal point. */
#include "base/row.h"
#include "base/vector.h"
#include "erm/stage.h"

#include <string.h>

static void primal_of(const em_stage *stage, const double *raw, double *x)
{
    const em_model *model = &stage->model;
    em_erm_kernels()->shrink(model->d, raw, 0, model->center, model->l1 / model->l2, 1, x);
    if (model->ball)
        em_project(model->ball, 1, x, x, model->ball_work);
    x[model->d] = raw[model->d];
}

/* The row's prediction at the image of raw + factor * extra. */
EM_INLINE double predict(const em_stage *stage, em_row row, const double *raw, double factor,
                         const double *extra)
{
    const em_model *model = &stage->model;
    size_t d = model->d;
    if (model->ball || (model->l1 > 0 && !row.index)) {
        if (extra)
            em_combine(d + 1, 1, raw, factor, extra, stage->x);
        primal_of(stage, extra ? stage->x : raw, stage->x);
        return em_row_dot(row, stage->x) + stage->x[d];
    }
    double z = raw[d] + (extra ? factor * extra[d] : 0), threshold = model->l1 / model->l2;
    if (threshold == 0)
        return z + em_row_dot(row, raw) + (extra ? factor * em_row_dot(row, extra) : 0);
    for (size_t k = 0; k < row.count; k++) {
        size_t j = row.index[k];
        z += row.value[k] * em_soft(raw[j] + (extra ? factor * extra[j] : 0), threshold);
    }
    return z;
}

/* Follows a change of the sample's dual variable. */
EM_INLINE void follow(const em_stage *stage, size_t i, em_row row, double change, double *raw)
{
    double factor = -stage->model.w[i] * change / stage->model.l2;
    em_row_add(row, factor, raw);
    raw[stage->model.d] += factor * stage->bias;
}

static void begin_ascent(em_stage *stage)
{
    const em_model *model = &stage->model;
    size_t d = model->d;
    em_combine(d, 1, model->center, 1 / model->l2, stage->v, stage->points[0]);
    stage->points[0][d] = model->center[d] + stage->bias * stage->v[d] / model->l2;
}

static void read_ascent(em_stage *stage)
{
    primal_of(stage, stage->points[0], stage->x);
}

/* The best u for one sample, and in `gap` about f(z) + f*(u) - u z at the old u. */
EM_INLINE double best_response(em_term f, double z, double u, double q, double *logit, double *gap)
{
    const double ROUGHLY = 0.3; /* the next visit corrects the rest */
    if (f.logistic) {
        double next = em_logistic_step(f.y, z, u, q, ROUGHLY, logit);
        double bend = fabs(next) * (1 - fabs(next)), distance = (next - u) * (1 + q * bend);
        *gap = distance * distance / (2 * bend + fabs(next - u) + 1e-300);
        return next;
    }
    double slope = em_clip(f.c > 0 ? (z - f.y) / f.c : copysign(INFINITY, z - f.y), f.lo, f.hi);
    *gap = (slope - u) * (z - f.y - f.c / 2 * (slope + u));
    return em_term_step(f, z, u, q);
}

/* Asks for what a sample far ahead needs to find its row, and for the row of a nearer one. */
EM_INLINE void look_ahead(const em_stage *stage, size_t k, size_t count)
{
    enum { NEAR = 6, FAR = 16 };
    const em_model *model = &stage->model;
    if (k + FAR >= count)
        return;
    size_t i = stage->order[k + FAR];
    const double *wanted[] = {model->y, model->lo,      model->hi,        model->w,
                              stage->u, stage->lengths, stage->samples[0]};
#pragma GCC unroll 8
    for (size_t a = 0; a < sizeof wanted / sizeof *wanted; a++)
        __builtin_prefetch(wanted[a] + i);
    if (model->X.start)
        __builtin_prefetch(model->X.start + i);
    em_row_prefetch(em_matrix_row(&model->X, stage->order[k + NEAR]));
}

static void ascend(em_stage *stage, em_ascent *sweep)
{
    const em_model *model = &stage->model;
    double *raw = stage->points[0],
           per_length = 1 / ((double)model->n * model->l2 * sweep->stretch);
    double total = 0, farthest = 0;
    size_t kept = 0, count = sweep->count;
    em_shuffle_runs(&stage->rng, count, sweep->run, stage->order);
    for (size_t k = 0; k < count && !em_stop_signal; k++) {
        look_ahead(stage, k, count);
        uint32_t i = stage->order[k];
        em_row row = em_matrix_row(&model->X, i);
        if (stage->lengths[i] == 0)
            em_stage_measure_row(stage, i);
        em_term f = em_model_term(model, i);
        double z = predict(stage, row, raw, 0, NULL), u = stage->u[i], gap = 0;
        double next =
            best_response(f, z, u, stage->lengths[i] * per_length, stage->samples[0] + i, &gap);
        total += model->w[i] * gap;
        double push = fabs(z - f.y - f.c * u);
        if (next != u) {
            stage->u[i] = next;
            follow(stage, i, row, next - u, raw);
            farthest = push > farthest ? push : farthest;
        }
        if (next != u || f.logistic || !(push > sweep->margin))
            stage->order[kept++] = i;
    }
    sweep->count = kept;
    sweep->margin = farthest / 2.5;
    sweep->gap = total;
}

static double sdca(em_stage *stage, double passes)
{
    (void)passes;
    if (stage->rounds == 0)
        begin_ascent(stage);
    ascend(stage, &(em_ascent){stage->model.n, .run = 1, .stretch = 1, .margin = INFINITY});
    read_ascent(stage);
    return 1;
}

/* The dual point is base + factor * lead, and raw moves with it, so a step touches one row. */
static double apcg(em_stage *stage, double passes)
{
    (void)passes;
    const em_model *model = &stage->model;
    size_t n = model->n, size = model->d + 1;
    double *raw = stage->points[0], *raw_lead = stage->points[1];
    double *base = stage->samples[0], *lead = stage->samples[1];
    if (stage->rounds == 0) {
        begin_ascent(stage);
        memcpy(base, stage->u, n * sizeof *base);
        em_fill(n, 0, lead);
        em_fill(size, 0, raw_lead);
    }
    double c = model->c, per_length = 1 / ((double)n * model->l2), factor = 1;
    double theta = fmin(sqrt(c / (c + stage->longest * per_length)), 1 - 1e-9);
    for (size_t k = 0; k < n && !em_stop_signal; k++) {
        size_t i = em_rng_below(&stage->rng, n);
        em_row row = em_matrix_row(&model->X, i);
        factor *= ((double)n - theta) / ((double)n + theta);
        double z = predict(stage, row, raw, factor, raw_lead), from = base[i] - factor * lead[i];
        double q = fmax(0, theta * (stage->lengths[i] * per_length + c) - c);
        double move =
            em_term_step(em_model_term(model, i), z - 2 * c * factor * lead[i], from, q) - from;
        double base_move = (1 + theta) * move / 2, lead_move = (theta - 1) * move / (2 * factor);
        base[i] += base_move;
        lead[i] += lead_move;
        follow(stage, i, row, base_move, raw);
        follow(stage, i, row, lead_move, raw_lead);
    }
    em_scale(n, factor, lead, lead);
    em_scale(size, factor, raw_lead, raw_lead);
    em_combine(n, 1, base, 1, lead, stage->u);
    em_combine(size, 1, raw, 1, raw_lead, stage->x);
    primal_of(stage, stage->x, stage->x);
    return 1;
}

static double spdc(em_stage *stage, double passes)
{
    (void)passes;
    const em_model *model = &stage->model;
    size_t n = model->n, d = model->d, size = d + 1;
    double *x = stage->x, *ahead = stage->points[0];
    if (stage->rounds == 0)
        memcpy(ahead, x, size * sizeof *x);
    double radius = sqrt(stage->longest), ratio = sqrt(model->c / ((double)n * model->l2));
    double rate = ratio / (2 * radius), q = 2 * radius * ratio;
    double theta = 1 - 1 / ((double)n + 2 * radius * sqrt((double)n / (model->l2 * model->c)));
    for (size_t k = 0; k < n && !em_stop_signal; k++) {
        size_t i = em_rng_below(&stage->rng, n);
        em_row row = em_matrix_row(&model->X, i);
        double next = em_term_step(em_model_term(model, i), em_row_dot(row, ahead) + ahead[d],
                                   stage->u[i], q);
        double change = model->w[i] * (next - stage->u[i]);
        stage->u[i] = next;
        memcpy(ahead, x, size * sizeof *x);
        em_axpy(size, rate, stage->v, x);
        em_row_add(row, -rate * (double)n * change, x);
        em_row_add(row, -change, stage->v);
        if (model->intercept) {
            x[d] -= rate * (double)n * change;
            stage->v[d] -= change;
        }
        em_stage_prox(stage, rate, x);
        em_combine(size, 1 + theta, x, -theta, ahead, ahead);
    }
    return 1;
}

const em_dual_round_table EM_KERNELS(em_dual_rounds) = {sdca,         apcg,   spdc,
                                                        begin_ascent, ascend, read_ascent};
