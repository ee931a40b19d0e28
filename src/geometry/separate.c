#include "geometry/set.h"

#include "base/vector.h"

#include <math.h>

static double separate_ball(const em_set *ball, const double *x, double *normal, double *bound)
{
    double norm, length;
    em_duality_map(ball->d, 1, ball->p, x, normal, &norm);
    if (!(norm > ball->radius))
        return 0;
    em_norm(ball->d, 1, 2, normal, &length);
    em_scale(ball->d, 1 / length, normal, normal);
    *bound = ball->radius / length;
    return (norm - ball->radius) / length;
}

/* The faces of a box, or the faces x_i >= 0 of a simplex. */
static double separate_coordinate(const em_set *set, const double *x, double *normal, double *bound)
{
    double distance = 0, sign = 0;
    size_t chosen = 0;
    for (size_t i = 0; i < set->d; i++) {
        double lower = set->kind == EM_BOX ? set->lower[i] : 0;
        double upper = set->kind == EM_BOX ? set->upper[i] : INFINITY;
        if (lower - x[i] > distance)
            distance = lower - x[i], chosen = i, sign = -1, *bound = -lower;
        if (x[i] - upper > distance)
            distance = x[i] - upper, chosen = i, sign = 1, *bound = upper;
    }
    em_fill(set->d, 0, normal);
    normal[chosen] = sign;
    return distance;
}

static double separate_product(const em_set *set, const double *x, double *normal, double *bound)
{
    double farthest = 0;
    size_t chosen = 0, offset = 0;
    for (size_t k = 0, at = 0; k < set->part_count; at += set->parts[k++].d) {
        double distance = em_separate(&set->parts[k], x + at, normal + at, bound);
        if (distance > farthest)
            farthest = distance, chosen = k, offset = at;
    }
    em_fill(set->d, 0, normal);
    return em_separate(&set->parts[chosen], x + offset, normal + offset, bound);
}

double em_separate(const em_set *set, const double *x, double *normal, double *bound)
{
    if (set->kind == EM_BALL)
        return separate_ball(set, x, normal, bound);
    if (set->kind == EM_PRODUCT)
        return separate_product(set, x, normal, bound);
    double distance = separate_coordinate(set, x, normal, bound);
    if (set->kind == EM_BOX)
        return distance;
    double unit = 1 / sqrt((double)set->d), height = (em_sum(set->d, x) - set->radius) * unit;
    if (fabs(height) <= distance)
        return distance;
    em_fill(set->d, copysign(unit, height), normal);
    *bound = copysign(unit, height) * set->radius;
    return fabs(height);
}
