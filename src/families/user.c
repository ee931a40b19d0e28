#include "families/user.h"

#include "base/vector.h"
#include "stochastic/saddle.h"

#include <math.h>

static em_status init(em_problem *problem)
{
    problem->draw_size = problem->sampler->draw_size;
    return EM_OK;
}

static em_status init_minimisation(em_problem *problem)
{
    em_model *model = problem->parameters.user->loss;
    problem->fused = model->both ? model : NULL;
    return init(problem);
}

static const double *gradient(const em_problem *problem, const double *x, const double *draw,
                              double *scale, double *buffer)
{
    em_model *model = problem->parameters.user->loss;
    return model->gradient(model, x, draw, scale, buffer);
}

static void loss(const em_problem *problem, const double *x, const double *draw, double *value)
{
    em_model *model = problem->parameters.user->loss;
    model->value(model, x, draw, value);
}

static bool add_losses(const em_problem *problem, size_t count, const double *points,
                       const double *draw, double *sums)
{
    em_model *model = problem->parameters.user->loss;
    return model->add_values && model->add_values(model, count, points, draw, sums);
}

static double no_risk(const em_problem *problem)
{
    em_fail(problem->ctx, EM_INVALID, "the problem has no formula for its risk; give it `risk`");
    return NAN;
}

static double excess(const em_problem *problem, const double *x, double *slope)
{
    const em_user *user = problem->parameters.user;
    return user->risk ? em_model_evaluate(user->risk, x, NULL, slope) - user->optimum
                      : no_risk(problem);
}

const em_family em_user_family = {.init = init_minimisation,
                                  .gradient = gradient,
                                  .loss = loss,
                                  .add_losses = add_losses,
                                  .excess = excess};

static const double *field(const em_problem *problem, const double *z, const double *draw,
                           double *scale, double *buffer)
{
    size_t x_size = problem->domain->parts[EM_X].d * EM_LANES;
    const double *direction = gradient(problem, z, draw, scale, buffer);
    if (direction != buffer)
        em_scale(x_size, 1, direction, buffer);
    em_scale(problem->d * EM_LANES - x_size, -1, direction + x_size, buffer + x_size);
    return buffer;
}

static double payoff(const em_problem *problem, const double *z, double *risk_field)
{
    em_model *risk = problem->parameters.user->risk;
    return risk ? em_model_field(risk, problem->domain->parts[EM_X].d, z, risk_field)
                : no_risk(problem);
}

const em_family em_user_saddle = {.init = init,
                                  .gradient = field,
                                  .loss = loss,
                                  .excess = em_duality_gap,
                                  .solve = em_sample_saddle,
                                  .payoff = payoff};
