/* growth and strong: f = a |x|_p^gamma - s <xi, x> on the unit p-ball. */
#include "families/lanes.h"
#include "families/scalar.h"

static em_status growth_init(em_problem *problem)
{
    double df = problem->parameters.df;
    return init_summed(problem, (em_law){df > 0 ? EM_STUDENT : EM_NORMAL, df});
}

static em_status strong_init(em_problem *problem)
{
    problem->packed_size = (problem->d + 63) / 64;
    return init_summed(problem, (em_law){EM_WORD, 0});
}

/* Each bit of a word is a fair sign. From the end backwards, so that no unread word is lost. */
static void unpack_signs(const em_problem *problem, size_t count, double *draws)
{
    size_t d = problem->d, words = problem->packed_size;
    for (size_t j = count; j-- > 0;) {
        for (size_t k = words; k-- > 0;) {
            size_t end = j * d + (k + 1 < words ? 64 * (k + 1) : d);
            EM_EACH_PART (v) {
                em_bits bits = (em_bits)AT(draws, j * words + k, v);
                for (size_t row = j * d + 64 * k; row < end; row++, bits <<= 1)
                    AT(draws, row, v) = em_copysign(em_splat(1), (em_vec)bits);
            }
        }
    }
}

/* r^power for r >= 0, by roots where the power allows. */
EM_INLINE em_vec to_power(em_vec r, double power)
{
    if (power == 0)
        return em_splat(1);
    if (power == 1)
        return r;
    if (power == 2)
        return r * r;
    if (power == 0.5)
        return em_sqrt(r);
    if (power == -0.5)
        return 1 / em_sqrt(r);
    if (power == -0.25)
        return 1 / em_sqrt(em_sqrt(r));
    return em_exp(power * em_log(r));
}

static const double *gradient(const em_problem *problem, const double *x, const double *draw,
                              double *scale, double *buffer)
{
    const em_parameters *given = &problem->parameters;
    size_t d = problem->d;
    double slope = given->a * given->gamma, s = given->s;
    em_lanes pull, size; /* the first term's gradient is pull * outward */
    const double *outward = x;
    if (problem->domain->p != 2) {
        em_duality_map(d, EM_LANES, problem->domain->p, x, buffer, (double *)size);
        outward = buffer;
        EM_EACH_PART (v)
            pull[v] = slope * to_power(size[v], given->gamma - 1);
    } else if (given->gamma == 2) {
        set_lanes((double *)pull, slope);
    } else {
        dot_lanes(d, x, x, (double *)size);
        EM_EACH_PART (v)
            pull[v] = em_keep(size[v] != 0, slope * to_power(size[v], given->gamma / 2 - 1));
    }
    for (size_t i = 0; i < d; i++)
        EM_EACH_PART (v)
            AT(buffer, i, v) = em_fma(pull[v], AT(outward, i, v), -s * AT(draw, i, v));
    set_lanes(scale, 1);
    return buffer;
}

static void loss(const em_problem *problem, const double *x, const double *draw, double *value)
{
    const em_parameters *given = &problem->parameters;
    em_lanes norm;
    em_norm(problem->d, EM_LANES, problem->domain->p, x, (double *)norm);
    dot_lanes(problem->d, draw, x, value);
    EM_EACH_PART (v)
        PART(value, v) = given->a * to_power(norm[v], given->gamma) - given->s * PART(value, v);
}

static double excess(const em_problem *problem, const double *x, double *outward)
{
    const em_parameters *given = &problem->parameters;
    double norm;
    if (outward) {
        em_duality_map(problem->d, 1, problem->domain->p, x, outward, &norm);
        double pull = given->a * given->gamma * pow(norm, given->gamma - 1);
        for (size_t i = 0; i < problem->d; i++)
            outward[i] *= pull;
    } else {
        em_norm(problem->d, 1, problem->domain->p, x, &norm);
    }
    return given->a * pow(norm, given->gamma);
}

/* The answer lies on one ray when omega too depends on |x|_p alone. */
static bool folds_for(const em_problem *problem, const em_goal *goal)
{
    return goal->mu == 0 || goal->mirror.prox == EM_PROX_PNORM ||
           (goal->mirror.prox == EM_PROX_EUCLID && problem->domain->p == 2);
}

static double radial_slope(double r, const double *data)
{
    double slope = data[0], gamma = data[1], curvature = data[2], pull = data[3];
    return slope * pow(r, gamma - 1) + curvature * r - pull;
}

static em_status minimise(const em_problem *problem, const em_goal *goal, size_t n,
                          const double *sums, double *x)
{
    const em_parameters *given = &problem->parameters;
    double p = problem->domain->p, slope = given->a * given->gamma, pull, r;
    linear_part(problem->d, goal, given->s / (double)n, sums, x);
    em_duality_map(problem->d, 1, em_dual_exponent(p), x, x, &pull);
    if (goal->mu > 0)
        r = em_increasing_root(radial_slope,
                               (double[]){slope, given->gamma, goal->mu / (p - 1), pull}, 0, 1);
    else
        r = given->gamma == 1 ? pull > slope : fmin(1, pow(pull / slope, 1 / (given->gamma - 1)));
    for (size_t i = 0; i < problem->d; i++)
        x[i] *= r;
    return EM_OK;
}

#define RADIAL                                                                                     \
    .gradient = gradient, .loss = loss, .excess = excess, .folds_for = folds_for,                  \
    .fold = fold_sum, .minimise = minimise

const em_family EM_KERNELS(em_growth) = {.init = growth_init, RADIAL};
const em_family EM_KERNELS(em_strong) = {.init = strong_init, .prepare = unpack_signs, RADIAL};
