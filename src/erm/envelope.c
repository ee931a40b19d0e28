#include "erm/envelope.h"

#include "base/vector.h"

static bool has_box(const em_model *model)
{
    return model->ball && isinf(model->ball->p);
}

static bool has_round_ball(const em_model *model)
{
    return model->ball && !has_box(model);
}

size_t em_envelope_pairs(const em_model *model)
{
    if (model->l1 == 0 && !model->ball)
        return 0;
    return 2 * model->d + (has_box(model) ? model->d : has_round_ball(model));
}

em_status em_envelope_start(em_fit *fit, double value, double prediction, double *slack,
                            double *price, em_envelope *envelope)
{
    const em_model *model = fit->model;
    size_t d = model->d;
    double *room = EM_NEW(fit->ctx, double, 7 * d);
    EM_TRY(fit->ctx->status);
    *envelope = (em_envelope){model,
                              slack,
                              price,
                              room,
                              room + d,
                              room + 2 * d,
                              room + 3 * d,
                              room + 4 * d,
                              .pull = room + 5 * d,
                              .dt = room + 6 * d};
    double share = value / (double)d, widest = model->l1 > 0 ? value / model->l1 : INFINITY;
    if (model->ball)
        widest = fmin(widest, model->ball->radius / 2 / pow((double)d, 1 / model->ball->p));
    const double *norms = em_fit_column_norms(fit);
    for (size_t j = 0; j < d; j++) {
        slack[j] = slack[d + j] = fmin(widest, prediction / norms[j]);
        price[j] = price[d + j] = fmax(share / slack[j], model->l1 / 2);
    }
    size_t pairs = em_envelope_pairs(model);
    for (size_t k = 2 * d; model->ball && k < pairs; k++) {
        slack[k] = model->ball->radius / 2;
        price[k] = value / (double)(pairs - 2 * d) / slack[k];
    }
    return EM_OK;
}

static double stiffness(const em_envelope *envelope, size_t k)
{
    return envelope->price[k] / envelope->slack[k];
}

/* Writes the ball's own part of `bend` and its normal, and returns k of the rank-one term. */
static double curve_ball(em_envelope *envelope)
{
    const em_model *model = envelope->model;
    size_t d = model->d;
    if (!has_round_ball(model)) {
        for (size_t j = 0; j < d; j++)
            envelope->bend[j] = has_box(model) ? stiffness(envelope, 2 * d + j) : 0;
        return 0;
    }
    double p = model->ball->p, price = envelope->price[2 * d];
    em_duality_map(d, 1, p, envelope->t, envelope->normal, &envelope->norm);
    for (size_t j = 0; j < d; j++)
        envelope->bend[j] = price * (p - 1) * envelope->normal[j] / envelope->t[j];
    return stiffness(envelope, 2 * d) - price * (p - 1) / envelope->norm;
}

void em_envelope_add_curvature(em_envelope *envelope, const double *x, em_normal *normal)
{
    size_t d = envelope->model->d, size = normal->size;
    const double *slack = envelope->slack;
    for (size_t j = 0; j < d; j++) {
        envelope->t[j] = (slack[j] + slack[d + j]) / 2;
        envelope->drift[j] = x[j] - (slack[d + j] - slack[j]) / 2;
    }
    double rank_one = curve_ball(envelope), reach = 0, *link = envelope->dt;
    for (size_t j = 0; j < d; j++) {
        double above = stiffness(envelope, j), below = stiffness(envelope, d + j);
        double own = envelope->bend[j], bend = above + below + own;
        normal->matrix[j * (size + 1)] += 4 * above * (below / bend) + (above + below) / bend * own;
        envelope->bend[j] = bend;
        envelope->cross[j] = below - above;
        link[j] = envelope->cross[j] / bend * envelope->normal[j];
        reach += envelope->normal[j] * envelope->normal[j] / bend;
    }
    envelope->coupling = rank_one / (1 + rank_one * reach);
    for (size_t j = 0; rank_one != 0 && j < d; j++)
        em_axpy(d, envelope->coupling * link[j], link, normal->matrix + j * size);
}

/* The step of t that goes with a step of x, or with none if dx is NULL. */
static void solve_for_t(const em_envelope *envelope, const double *dx)
{
    size_t d = envelope->model->d;
    for (size_t j = 0; j < d; j++)
        envelope->dt[j] =
            (envelope->pull[j] - envelope->cross[j] * (envelope->drift[j] + (dx ? dx[j] : 0))) /
            envelope->bend[j];
    double along = envelope->coupling * em_dot(d, envelope->normal, envelope->dt);
    for (size_t j = 0; j < d; j++)
        envelope->dt[j] -= along * envelope->normal[j] / envelope->bend[j];
}

/* What the ball's k-th slack must gain if t stays, given how far t reaches. */
static double shortfall(const em_envelope *envelope, size_t k, double reach)
{
    return envelope->model->ball->radius - reach - envelope->slack[k];
}

static double next_price(const em_envelope *envelope, const double *target, size_t k, double reach)
{
    return target[k] / envelope->slack[k] - stiffness(envelope, k) * shortfall(envelope, k, reach);
}

void em_envelope_add_side(const em_envelope *envelope, const double *target, double *side)
{
    const em_model *model = envelope->model;
    size_t d = model->d;
    double ball_price =
        has_round_ball(model) ? next_price(envelope, target, 2 * d, envelope->norm) : 0;
    for (size_t j = 0; j < d; j++) {
        double above = target[j] / envelope->slack[j],
               below = target[d + j] / envelope->slack[d + j];
        double squeeze = has_box(model) ? next_price(envelope, target, 2 * d + j, envelope->t[j])
                                        : ball_price * envelope->normal[j];
        envelope->pull[j] = above + below - model->l1 - squeeze;
        side[j] -= above - below +
                   (stiffness(envelope, j) + stiffness(envelope, d + j)) * envelope->drift[j];
    }
    solve_for_t(envelope, NULL);
    for (size_t j = 0; j < d; j++)
        side[j] -= envelope->cross[j] * envelope->dt[j];
}

void em_envelope_slack_direction(const em_envelope *envelope, const double *dx, double *d_slack)
{
    const em_model *model = envelope->model;
    size_t d = model->d;
    solve_for_t(envelope, dx);
    for (size_t j = 0; j < d; j++) {
        d_slack[j] = envelope->dt[j] - dx[j] - envelope->drift[j];
        d_slack[d + j] = envelope->dt[j] + dx[j] + envelope->drift[j];
        if (has_box(model))
            d_slack[2 * d + j] = shortfall(envelope, 2 * d + j, envelope->t[j]) - envelope->dt[j];
    }
    if (has_round_ball(model))
        d_slack[2 * d] =
            shortfall(envelope, 2 * d, envelope->norm) - em_dot(d, envelope->normal, envelope->dt);
}

bool em_envelope_pinches(const em_envelope *envelope, size_t j)
{
    double above = envelope->price[j], below = envelope->price[envelope->model->d + j];
    return fmin(above, below) > 1e-3 * fmax(above, below);
}
