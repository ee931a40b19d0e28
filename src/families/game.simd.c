/* game: f = x'(I + s Z)y on two simplices, with a matrix Z of fair signs. */
#include "saddle/game.h"

#include "base/vector.h"
#include "families/lanes.h"
#include "stochastic/saddle.h"

static em_status init(em_problem *problem)
{
    size_t n = problem->d / 2;
    problem->law = (em_law){EM_SIGN, 0};
    problem->draw_size = problem->summary_size = n * n;
    problem->work = em_new_bundle(problem->ctx, problem->d);
    return problem->ctx->status;
}

static const double *gradient(const em_problem *problem, const double *z, const double *draw,
                              double *scale, double *buffer)
{
    size_t n = problem->d / 2;
    double s = problem->parameters.s;
    EM_EACH_PART (v) {
        for (size_t j = 0; j < n; j++)
            AT(buffer, n + j, v) = -AT(z, j, v);
        for (size_t i = 0; i < n; i++) {
            em_vec noise = {0}, weight = -s * AT(z, i, v);
            for (size_t j = 0; j < n; j++) {
                em_vec sign = AT(draw, i * n + j, v);
                noise = em_fma(sign, AT(z, n + j, v), noise);
                AT(buffer, n + j, v) = em_fma(sign, weight, AT(buffer, n + j, v));
            }
            AT(buffer, i, v) = AT(z, n + i, v) + s * noise;
        }
    }
    set_lanes(scale, 1);
    return buffer;
}

static void loss(const em_problem *problem, const double *z, const double *draw, double *value)
{
    dot_lanes(problem->d / 2, z, gradient(problem, z, draw, value, problem->work), value);
}

static double payoff(const em_problem *problem, const double *z, double *field)
{
    size_t n = problem->d / 2;
    em_scale(n, 1, z + n, field);
    em_scale(n, -1, z, field + n);
    return em_dot(n, z, z + n);
}

static void reply(const em_problem *problem, em_side side, double *z)
{
    size_t at = side * problem->d / 2;
    payoff(problem, z, problem->work);
    em_lmo(&problem->domain->parts[side], 1, problem->work + at, z + at);
}

static bool folds_for(const em_problem *problem, const em_goal *goal)
{
    (void)problem;
    return goal->mu == 0;
}

static em_status minimise(const em_problem *problem, const em_goal *goal, size_t count,
                          const double *sums, double *z)
{
    size_t n = problem->d / 2;
    double *A = EM_NEW(problem->ctx, double, (n * n));
    em_monitor monitor;
    EM_TRY(em_monitor_start(problem->ctx, &(em_stop_rule){.tol = 1e-9}, &monitor));
    em_scale(n * n, problem->parameters.s / (double)count, sums, A);
    for (size_t i = 0; i < n; i++)
        A[i * n + i] += 1;
    if (goal->delta > 0)
        monitor.rule.tol = goal->delta / (1 + 2 * problem->parameters.s);
    const em_set *sets = problem->domain->parts;
    em_game_input input = {em_dense_view(n, n, A), .sets = {&sets[EM_X], &sets[EM_Y]}};
    return em_game_solve(&input, &monitor, z, z + n);
}

const em_family EM_KERNELS(em_noisy_game) = {.init = init,
                                             .gradient = gradient,
                                             .loss = loss,
                                             .excess = em_duality_gap,
                                             .folds_for = folds_for,
                                             .fold = fold_sum,
                                             .minimise = minimise,
                                             .solve = em_sample_saddle,
                                             .payoff = payoff,
                                             .reply = reply};
