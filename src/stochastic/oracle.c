#include "stochastic/oracle.h"

#include <string.h>

em_status em_oracle_init(const em_problem *problem, em_rng rng, em_oracle *oracle)
{
    em_context *ctx = problem->ctx;
    size_t point = problem->d * EM_LANES, draw = problem->draw_size * EM_LANES;
    *oracle = (em_oracle){.problem = problem, .rng = rng, .used = EM_LANES};
    oracle->draws = EM_NEW(ctx, double, draw);
    oracle->given = EM_NEW(ctx, double, draw);
    oracle->x = EM_NEW(ctx, double, point);
    oracle->buffer = EM_NEW(ctx, double, point);
    return ctx->status;
}

/* Spares a family that calls its host the lanes whose results would be dropped. */
static void use_lanes(em_oracle *oracle, size_t first, size_t count)
{
    em_cursor *cursor = oracle->problem->cursor;
    if (cursor)
        cursor->first = first, cursor->count = count;
}

static void refill(em_oracle *oracle)
{
    if (oracle->used == EM_LANES) {
        em_draw_sample(oracle->problem, &oracle->rng, oracle->given, oracle->draws);
        oracle->used = 0;
    }
}

void em_oracle_draw(em_oracle *oracle, double *draw)
{
    refill(oracle);
    em_extract(oracle->problem->draw_size, oracle->draws, oracle->used++, draw);
}

/* Adds `weight` times the gradients of `count` lanes, from `first` on. */
static em_status add_gradients(em_oracle *oracle, const double *draws, size_t first, size_t count,
                               double weight, double *gradient)
{
    const em_problem *problem = oracle->problem;
    _Alignas(64) double scale[EM_LANES];
    use_lanes(oracle, first, count);
    const double *direction =
        problem->family->gradient(problem, oracle->x, draws, scale, oracle->buffer);
    for (size_t lane = first; lane < first + count; lane++)
        for (size_t i = 0; i < problem->d; i++)
            gradient[i] += weight * scale[lane] * direction[i * EM_LANES + lane];
    return problem->ctx->status;
}

em_status em_oracle_gradient(em_oracle *oracle, const double *x, size_t batch, double *gradient)
{
    em_broadcast(oracle->problem->d, x, oracle->x);
    memset(gradient, 0, oracle->problem->d * sizeof *gradient);
    for (size_t left = batch; left > 0;) {
        refill(oracle);
        size_t count = left < EM_LANES - oracle->used ? left : EM_LANES - oracle->used;
        EM_TRY(
            add_gradients(oracle, oracle->draws, oracle->used, count, 1 / (double)batch, gradient));
        EM_TRY(em_poll(oracle->problem->ctx));
        oracle->used += count;
        left -= count;
    }
    return EM_OK;
}

static void load(em_oracle *oracle, const double *x, const double *draw)
{
    em_broadcast(oracle->problem->d, x, oracle->x);
    em_broadcast(oracle->problem->draw_size, draw, oracle->given);
}

em_status em_oracle_gradient_at(em_oracle *oracle, const double *x, const double *draw,
                                double *gradient)
{
    load(oracle, x, draw);
    memset(gradient, 0, oracle->problem->d * sizeof *gradient);
    return add_gradients(oracle, oracle->given, 0, 1, 1, gradient);
}

em_status em_oracle_loss_at(em_oracle *oracle, const double *x, const double *draw, double *loss)
{
    _Alignas(64) double value[EM_LANES];
    load(oracle, x, draw);
    use_lanes(oracle, 0, 1);
    oracle->problem->family->loss(oracle->problem, oracle->x, oracle->given, value);
    *loss = value[0];
    return oracle->problem->ctx->status;
}
