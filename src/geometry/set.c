#include "base/vector.h"
#include "geometry/kernels.h"

#include <math.h>

double em_dual_exponent(double p)
{
    return p == 1 ? INFINITY : isinf(p) ? 1 : p / (p - 1);
}

/* NULL for a product, and for a ball that takes Newton's method. */
static em_projector *direct_projector(const em_set *set)
{
    const em_project_table *kernels = em_project_kernels();
    if (set->kind == EM_BALL)
        return set->p == 2     ? kernels->round_ball
               : set->p == 1   ? kernels->l1_ball
               : isinf(set->p) ? kernels->cube
                               : NULL;
    return set->kind == EM_BOX ? kernels->box : set->kind == EM_SIMPLEX ? kernels->simplex : NULL;
}

size_t em_set_work_size(const em_set *set, size_t lanes)
{
    if (set->kind != EM_PRODUCT)
        return direct_projector(set) ? EM_LANES : 2 * em_padded_size(set->d, lanes);
    size_t size = 0;
    for (size_t k = 0; k < set->part_count; k++) {
        size_t needed = em_set_work_size(&set->parts[k], lanes);
        size = needed > size ? needed : size;
    }
    return size;
}

void em_norm(size_t d, size_t lanes, double p, const double *x, double *norm)
{
    em_norm_kernels()->norm(d, lanes, p, x, norm);
}

void em_duality_map(size_t d, size_t lanes, double q, const double *g, double *out, double *norm)
{
    em_norm_kernels()->duality_map(d, lanes, q, 1, g, out, norm);
}

void em_move_and_project(const em_set *set, size_t lanes, const em_move *move, const double *y,
                         double *x, double *work)
{
    em_projector *direct = direct_projector(set);
    if (direct) {
        direct(set, lanes, move, y, x);
        return;
    }
    if (move)
        em_project_kernels()->move(set->d, lanes, move);
    if (set->kind == EM_BALL) {
        em_lp_ball_kernels()->project(set, lanes, y, x, work);
        return;
    }
    for (size_t k = 0, at = 0; k < set->part_count; at += set->parts[k++].d * lanes)
        em_project(&set->parts[k], lanes, y + at, x + at, work);
}

void em_project(const em_set *set, size_t lanes, const double *y, double *x, double *work)
{
    em_move_and_project(set, lanes, NULL, y, x, work);
}

bool em_contains(const em_set *set, const double *x, double tol, double *work)
{
    size_t d = set->d;
    double radius = set->radius, norm = 0;
    if (set->kind == EM_PRODUCT) {
        bool inside = true;
        for (size_t k = 0; k < set->part_count && inside; x += set->parts[k++].d)
            inside = em_contains(&set->parts[k], x, tol, work);
        return inside;
    }
    /* Only a point near the boundary has to be projected. */
    if (set->kind == EM_BALL) {
        em_norm(d, 1, set->p, x, &norm);
        if (norm <= radius || norm > radius * (1 + (tol + 1e-14) * (double)d))
            return norm <= radius;
    } else if (set->kind == EM_SIMPLEX && fabs(em_sum(d, x) - radius) <= tol * radius &&
               em_min_entry(d, x) >= 0) {
        return true;
    }
    double *nearest = work + em_set_work_size(set, 1);
    em_project(set, 1, x, nearest, work);
    double size = set->kind == EM_BOX ? em_max_abs(d, nearest) : radius;
    em_axpy(d, -1, x, nearest);
    return em_max_abs(d, nearest) <= tol * size;
}

void em_lmo(const em_set *set, size_t lanes, const double *g, double *x)
{
    const em_norm_table *kernels = em_norm_kernels();
    if (set->kind == EM_BALL)
        kernels->duality_map(set->d, lanes, em_dual_exponent(set->p), -set->radius, g, x, NULL);
    else if (set->kind == EM_SIMPLEX)
        kernels->simplex_lmo(set, lanes, g, x);
    else if (set->kind == EM_BOX)
        kernels->box_lmo(set, lanes, g, x);
    else
        for (size_t k = 0, at = 0; k < set->part_count; at += set->parts[k++].d * lanes)
            em_lmo(&set->parts[k], lanes, g + at, x + at);
}

/* The largest norm on the set: its own, or else the 2-norm. */
static double reach(const em_set *set, bool own_norm)
{
    double size = 0;
    if (set->kind == EM_PRODUCT) {
        for (size_t k = 0; k < set->part_count; k++)
            size = hypot(size, reach(&set->parts[k], own_norm));
    } else if (set->kind == EM_BOX) {
        for (size_t i = 0; i < set->d; i++)
            size = (own_norm ? fmax : hypot)(size, fmax(-set->lower[i], set->upper[i]));
    } else {
        size = set->radius * (own_norm ? 1 : pow((double)set->d, fmax(0.5 - 1 / set->p, 0)));
    }
    return size;
}

double em_set_radius(const em_set *set)
{
    return reach(set, true);
}

double em_set_radius2(const em_set *set)
{
    return reach(set, false);
}
