/* regression and absreg: a draw is k normal features a, then the response <a, xs> + s z.
 * parameters.vector is xs. */
#include "families/lanes.h"

#include <string.h>

static em_status init(em_problem *problem)
{
    size_t size = problem->parameters.k + 1;
    problem->law = (em_law){EM_NORMAL, 0};
    problem->draw_size = size;
    problem->summary_size = size * (size + 1) / 2;
    return EM_OK;
}

static void prepare(const em_problem *problem, size_t count, double *draws)
{
    size_t k = problem->parameters.k;
    for (size_t j = 0; j < count; j++, draws += (k + 1) * EM_LANES) {
        em_lanes signal;
        dot_plain(k, problem->parameters.vector, draws, (double *)signal);
        EM_EACH_PART (v)
            AT(draws, k, v) = em_fma(em_splat(problem->parameters.s), AT(draws, k, v), signal[v]);
    }
}

EM_INLINE void residual(const em_problem *problem, const double *x, const double *draw, double *out)
{
    dot_lanes(problem->parameters.k, draw, x, out);
    EM_EACH_PART (v)
        PART(out, v) -= AT(draw, problem->parameters.k, v);
}

static double squared_error(const em_problem *problem, const double *x, double *error)
{
    double square = 0;
    for (size_t i = 0; i < problem->d; i++) {
        double difference = i < problem->parameters.k ? x[i] - problem->parameters.vector[i] : 0;
        square += difference * difference;
        if (error)
            error[i] = difference;
    }
    return square;
}

static const double *squared_gradient(const em_problem *problem, const double *x,
                                      const double *draw, double *scale, double *buffer)
{
    size_t k = problem->parameters.k;
    residual(problem, x, draw, scale);
    if (k == problem->d)
        return draw;
    memcpy(buffer, draw, k * sizeof(em_lanes));
    memset(buffer + k * EM_LANES, 0, (problem->d - k) * sizeof(em_lanes));
    return buffer;
}

static void squared_loss(const em_problem *problem, const double *x, const double *draw,
                         double *value)
{
    residual(problem, x, draw, value);
    EM_EACH_PART (v)
        PART(value, v) *= 0.5 * PART(value, v);
}

static double squared_excess(const em_problem *problem, const double *x, double *gradient)
{
    return 0.5 * squared_error(problem, x, gradient);
}

const em_family EM_KERNELS(em_regression) = {.init = init,
                                             .prepare = prepare,
                                             .gradient = squared_gradient,
                                             .loss = squared_loss,
                                             .excess = squared_excess};

static const double *absolute_gradient(const em_problem *problem, const double *x,
                                       const double *draw, double *scale, double *buffer)
{
    const double *direction = squared_gradient(problem, x, draw, scale, buffer);
    EM_EACH_PART (v)
        PART(scale, v) = sign_of(PART(scale, v));
    return direction;
}

static void absolute_loss(const em_problem *problem, const double *x, const double *draw,
                          double *value)
{
    residual(problem, x, draw, value);
    EM_EACH_PART (v)
        PART(value, v) = em_abs(PART(value, v));
}

static double absolute_excess(const em_problem *problem, const double *x, double *gradient)
{
    double s = problem->parameters.s, square = squared_error(problem, x, gradient);
    if (square == 0)
        return 0;
    double spread = sqrt(square + s * s), mean_size = sqrt(M_2_PI);
    for (size_t i = 0; gradient && i < problem->d; i++)
        gradient[i] *= mean_size / spread;
    return mean_size * square / (spread + s);
}

const em_family EM_KERNELS(em_absreg) = {.init = init,
                                         .prepare = prepare,
                                         .gradient = absolute_gradient,
                                         .loss = absolute_loss,
                                         .excess = absolute_excess};
