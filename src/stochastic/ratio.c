#include "stochastic/ratio.h"

#include "base/vector.h"
#include "trace/model.h"

#include <float.h>
#include <math.h>

static size_t dimension(const em_ratio *ratio)
{
    return ratio->subject->problem->d;
}

static const double BEND_STEP = 1e-7; /* as a share of the region's radius */

/* slope += weight * (Hessian at x) v, by a difference of gradients `reach` apart along v. */
static void add_bend_over(const em_ratio *ratio, const double *x, const double *v, double reach,
                          double weight, double *slope)
{
    size_t d = dimension(ratio);
    double *probe = ratio->work + 5 * d, *gradient = probe + d, length;
    em_norm(d, 1, 2, v, &length);
    double step = reach / length;
    if (!(length > 0))
        return;
    em_subject_value(ratio->subject, x, gradient); /* remembered */
    em_axpy(d, -weight / step, gradient, slope);
    em_combine(d, 1, x, step, v, probe);
    em_subject_value(ratio->subject, probe, gradient);
    em_axpy(d, weight / step, gradient, slope);
}

static void add_bend(const em_ratio *ratio, const double *x, const double *v, double weight,
                     double *slope)
{
    add_bend_over(ratio, x, v, BEND_STEP * ratio->size, weight, slope);
}

/* Adds the cost of a distance outside [near, far], and returns its derivative in ln distance. */
static double keep_in_range(const em_ratio *ratio, double stiffness, em_reading *reading)
{
    double stray = log(reading->distance / fmin(fmax(reading->distance, ratio->near), ratio->far));
    reading->cost += stiffness * stray * stray;
    return 2 * stiffness * stray;
}

static em_reading lipschitz(const em_ratio *ratio, const double *x, double *slope)
{
    double *g = ratio->work, norm;
    em_subject_value(ratio->subject, x, g);
    em_duality_map(dimension(ratio), 1, em_dual_exponent(ratio->p), g, g, &norm);
    if (slope)
        add_bend(ratio, x, g, -1 / norm, slope);
    return (em_reading){.ratio = norm, .cost = -log(norm + DBL_MIN)};
}

/* Leaves the gradient in the work space, if it is wanted. */
static em_reading read_excess(const em_ratio *ratio, const double *x, bool with_gradient)
{
    double *g = with_gradient ? ratio->work : NULL, size = ratio->offset + fabs(ratio->least);
    double excess = em_subject_value(ratio->subject, x, g) - ratio->least;
    for (size_t i = 0; g && i < dimension(ratio); i++)
        size += fabs(g[i] * x[i]);
    return (em_reading){.excess = excess, .rounding = 8 * DBL_EPSILON * size + 1e-290};
}

static em_reading value(const em_ratio *ratio, const double *x, double *slope)
{
    em_reading reading = read_excess(ratio, x, slope != NULL);
    reading.cost = reading.ratio = reading.excess / ratio->power;
    if (slope)
        em_scale(dimension(ratio), 1 / ratio->power, ratio->work, slope);
    return reading;
}

static em_reading pl(const em_ratio *ratio, const double *x, double *slope)
{
    size_t d = dimension(ratio);
    const double *g = ratio->work;
    em_reading reading = read_excess(ratio, x, true);
    double square = em_dot(d, g, g);
    reading.ratio = square / (2 * reading.excess);
    reading.cost =
        reading.excess <= 1e6 * reading.rounding ? INFINITY : log(reading.ratio + 1e-100);
    if (slope) {
        em_scale(d, -1 / reading.excess, g, slope);
        add_bend(ratio, x, g, 2 / square, slope);
    }
    return reading;
}

typedef struct {
    const em_ratio *ratio;
    double *x, *solution;
} drift;

static double distance_from_solution(void *data)
{
    const drift *self = data;
    const em_ratio *ratio = self->ratio;
    double distance;
    ratio->nearest(ratio->user, self->x, self->solution);
    em_axpy(dimension(ratio), -1, self->x, self->solution);
    em_norm(dimension(ratio), 1, ratio->p, self->solution, &distance);
    return distance;
}

/* For one side of a saddle the solution is a best reply, which moves with the other side. Writes
 * that side's part of the distance's gradient. */
static void add_drift(const em_ratio *ratio, const double *x, double *away)
{
    const em_problem *problem = ratio->subject->problem;
    const em_set *sides = problem->domain->parts;
    size_t d = problem->d, other = problem->parameters.part == 1, at = other * sides[0].d;
    drift self = {ratio, ratio->work + 2 * d, ratio->work + 3 * d};
    em_scale(d, 1, x, self.x);
    em_differences(sides[other].d, self.x + at, distance_from_solution, &self, away + at);
}

static em_reading growth(const em_ratio *ratio, const double *x, double *slope)
{
    size_t d = dimension(ratio);
    double *g = ratio->work, *away = g + d;
    em_reading reading = read_excess(ratio, x, slope != NULL);
    ratio->nearest(ratio->user, x, away);
    em_combine(d, 1, x, -1, away, away);
    em_duality_map(d, 1, ratio->p, away, away, &reading.distance);
    reading.ratio = reading.excess / pow(reading.distance, ratio->power);
    /* A floor under the logarithm, that does not depend on whether the gradient was read. */
    double lifted = fabs(reading.excess) + 8 * DBL_EPSILON * ratio->offset + 1e-290;
    reading.cost = log(lifted) - ratio->power * log(reading.distance);
    double pull = keep_in_range(ratio, 400, &reading) - ratio->power;
    if (reading.distance == 0)
        reading.cost = INFINITY;
    if (slope && ratio->subject->problem->parameters.part != 0 && ratio->near < ratio->far)
        add_drift(ratio, x, away);
    if (slope)
        em_combine(d, copysign(1 / lifted, reading.excess), g, pull / reading.distance, away,
                   slope);
    return reading;
}

/* In the three ratios of a pair, the work space starts with y - x. Each sets the part of the slope
 * that is not due to the distance, and returns the cost's derivative in ln distance. */

static double *gradient_change(const em_ratio *ratio, const double *points)
{
    size_t d = dimension(ratio);
    double *change = ratio->work + d, *first = change + d;
    em_subject_value(ratio->subject, points, first);
    em_subject_value(ratio->subject, points + d, change);
    em_axpy(d, -1, first, change);
    return change;
}

static double smoothness(const em_ratio *ratio, const double *points, em_reading *reading,
                         double *slope)
{
    size_t d = dimension(ratio);
    double *change = gradient_change(ratio, points), norm;
    em_duality_map(d, 1, em_dual_exponent(ratio->p), change, change, &norm);
    reading->ratio = norm / reading->distance;
    reading->cost = -log(reading->ratio + DBL_MIN);
    if (slope) {
        add_bend(ratio, points, change, 1 / norm, slope);
        add_bend(ratio, points + d, change, -1 / norm, slope + d);
    }
    return 1;
}

/* At a kink, differences and automatic differentiation can give a gradient that is no subgradient.
 * So a negative ratio stands only if the values bear it out, or are too coarse to tell. */
static double confirm_by_values(const em_ratio *ratio, const double *points, double square,
                                double negative)
{
    size_t d = dimension(ratio);
    double *middle = ratio->work + 4 * d;
    em_combine(d, 0.5, points, 0.5, points + d, middle);
    double a = em_subject_value(ratio->subject, points, NULL),
           b = em_subject_value(ratio->subject, points + d, NULL),
           between = em_subject_value(ratio->subject, middle, NULL);
    double by_values = 4 * (a + b - 2 * between) / square;
    double size = fabs(a) + fabs(b) + ratio->offset + ratio->size * fabs(b - a) / sqrt(square);
    double rounding = 64 * DBL_EPSILON * size / square;
    if (negative > -100 * rounding || by_values < 1e-3 * negative - rounding)
        return negative;
    return by_values > rounding ? by_values - rounding : 0;
}

static double curvature(const em_ratio *ratio, const double *points, em_reading *reading,
                        double *slope)
{
    size_t d = dimension(ratio);
    const double *move = ratio->work, *change = gradient_change(ratio, points);
    double square = reading->distance * reading->distance;
    reading->ratio = em_dot(d, change, move) / square;
    if (reading->ratio < 0)
        reading->ratio = confirm_by_values(ratio, points, square, reading->ratio);
    reading->cost = asinh(reading->ratio / ratio->unit);
    double weight = 1 / hypot(reading->ratio, ratio->unit);
    if (slope) {
        em_scale(d, -weight / square, change, slope);
        em_scale(d, weight / square, change, slope + d);
        /* A tiny curvature needs a longer step, inwards, to stand out of the gradient's rounding.
         */
        double reach =
            fmin(1e-11 * em_max_abs(d, change + d) * weight, sqrt(em_dot(d, move, move)) / 2);
        reach = fmax(reach, BEND_STEP * ratio->size);
        add_bend_over(ratio, points, move, reach, -weight / square, slope);
        add_bend_over(ratio, points + d, move, -reach, weight / square, slope + d);
    }
    return -2 * weight * reading->ratio;
}

static double spread(const em_ratio *ratio, const double *points, em_reading *reading,
                     double *slope)
{
    em_subject *subject = ratio->subject;
    size_t d = dimension(ratio), n = subject->sample.n;
    double *w = subject->weights, moment = 0;
    em_subject_losses(subject, points);
    em_scale(n, -1, subject->losses, w);
    em_subject_losses(subject, points + d);
    em_axpy(n, 1, subject->losses, w);
    double mean = em_sum(n, w) / (double)n,
           scale = sqrt(em_squared_deviation(n, w, mean)) + DBL_MIN;
    for (size_t k = 0; k < n; k++) {
        double centred = (w[k] - mean) / scale;
        w[k] = __builtin_powi(centred, (int)ratio->power - 1);
        moment += w[k] * centred;
    }
    reading->ratio = scale * pow(moment / (double)n, 1 / ratio->power) / reading->distance;
    reading->cost = -log(reading->ratio + DBL_MIN);
    if (slope) {
        mean = em_sum(n, w) / (double)n;
        for (size_t k = 0; k < n; k++)
            w[k] = (w[k] - mean) / (moment * scale);
        em_subject_weighted_gradient(subject, points, slope);
        em_subject_weighted_gradient(subject, points + d, slope + d);
        em_scale(d, -1, slope + d, slope + d);
    }
    return 1;
}

static em_reading of_pair(const em_ratio *ratio, const double *points, double *slope)
{
    size_t d = dimension(ratio);
    double *move = ratio->work, *away = ratio->work + 3 * d;
    em_reading reading = {.cost = INFINITY};
    em_combine(d, 1, points + d, -1, points, move);
    em_duality_map(d, 1, ratio->p, move, away, &reading.distance);
    if (!(reading.distance > 0.1 * ratio->near))
        return reading;
    double pull = ratio->kind == EM_SMOOTHNESS  ? smoothness(ratio, points, &reading, slope)
                  : ratio->kind == EM_CURVATURE ? curvature(ratio, points, &reading, slope)
                                                : spread(ratio, points, &reading, slope);
    pull += keep_in_range(ratio, 2, &reading);
    if (slope) {
        em_axpy(d, -pull / reading.distance, away, slope);
        em_axpy(d, pull / reading.distance, away, slope + d);
    }
    return reading;
}

em_reading em_ratio_read(const em_ratio *ratio, const double *points, double *slope)
{
    if (slope)
        em_fill((1 + em_ratio_is_of_pair(ratio)) * dimension(ratio), 0, slope);
    em_reading reading = ratio->kind == EM_LIPSCHITZ ? lipschitz(ratio, points, slope)
                         : ratio->kind == EM_VALUE   ? value(ratio, points, slope)
                         : ratio->kind == EM_PL      ? pl(ratio, points, slope)
                         : ratio->kind == EM_GROWTH  ? growth(ratio, points, slope)
                                                     : of_pair(ratio, points, slope);
    if (reading.cost == -INFINITY)
        reading.cost = NAN;
    return reading;
}
