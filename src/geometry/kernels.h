/* The vector kernels behind set.h and mirror.h. None of them takes a product of sets. */
#ifndef EM_GEOMETRY_KERNELS_H
#define EM_GEOMETRY_KERNELS_H

#include "base/cpu.h"
#include "geometry/mirror.h"

/* Asks a kernel to do theta += step[lane] * direction first; theta is also its input. */
typedef struct em_move {
    const double *step, *direction;
    double *theta;
} em_move;

/* Room for one vector or bundle, in whole rows of lanes. */
static inline size_t em_padded_size(size_t d, size_t lanes)
{
    return (d * lanes + EM_LANES - 1) / EM_LANES * EM_LANES;
}

typedef struct {
    void (*norm)(size_t d, size_t lanes, double p, const double *x, double *norm);
    /* out = length * J_q(g) */
    void (*duality_map)(size_t d, size_t lanes, double q, double length, const double *g,
                        double *out, double *norm);
    void (*simplex_lmo)(const em_set *set, size_t lanes, const double *g, double *x);
    void (*box_lmo)(const em_set *set, size_t lanes, const double *g, double *x);
} em_norm_table;
EM_DECLARE_KERNELS(em_norm_table, em_norm_kernels)

/* In these `move` may be NULL. */
typedef void em_projector(const em_set *set, size_t lanes, const em_move *move, const double *y,
                          double *x);
typedef struct {
    em_projector *box, *cube, *round_ball, *l1_ball, *simplex;
    void (*move)(size_t d, size_t lanes, const em_move *move);
} em_project_table;
EM_DECLARE_KERNELS(em_project_table, em_project_kernels)

typedef struct {
    void (*project)(const em_set *set, size_t lanes, const double *y, double *x, double *work);
} em_lp_ball_table;
EM_DECLARE_KERNELS(em_lp_ball_table, em_lp_ball_kernels)

typedef struct {
    /* Replaces y, whose entries lie `stride` apart, by R sign(y) x, where x >= 0 solves
     * x^alpha + nu x^(p-1) = |y| / (R weight) with the least nu >= 0 for which |x|_p <= 1. */
    void (*solve)(const em_set *ball, double alpha, double weight, size_t stride, double *y,
                  double *work);
} em_two_power_table;
EM_DECLARE_KERNELS(em_two_power_table, em_two_power_kernels)

typedef struct {
    em_mirror_kernel *l1_entropy, *simplex_entropy, *l1_power;
    em_mirror_kernel *(*by_duality)(double q);
} em_mirror_table;
EM_DECLARE_KERNELS(em_mirror_table, em_mirror_kernels)

typedef struct {
    /* theta = grad omega(x) and value[lane] = omega(x); either may be NULL. */
    void (*evaluate)(const em_mirror *mirror, const double *x, double *theta, double *value);
} em_prox_table;
EM_DECLARE_KERNELS(em_prox_table, em_prox_kernels)

/* em_project after an optional move. */
void em_move_and_project(const em_set *set, size_t lanes, const em_move *move, const double *y,
                         double *x, double *work);

#endif
