/* The cost of a barycenter problem, as an operator on potentials. It is a sum over axes: a matrix
 * is one axis, and a product grid has one for each coordinate, so its matrix is never formed. */
#ifndef EM_TRANSPORT_GROUND_H
#define EM_TRANSPORT_GROUND_H

#include "transport/cost.h"

enum { EM_MAX_AXES = 8 };

/* Rows are the barycenter's points, and columns those of the measures. */
typedef enum { EM_TO_ROWS, EM_TO_COLUMNS } em_direction;

typedef struct {
    em_cost cost[2]; /* by direction: the matrix and its transpose */
    double *kernel;
} em_axis;

typedef struct {
    em_context *ctx;
    em_cost whole; /* surveyed; a grid has no entries until em_ground_form */
    size_t axes;
    em_axis axis[EM_MAX_AXES];
    double reg;
    double *scalings, *products, *shifts, *between[2], *means[2];
} em_ground;

/* For `count` potentials at a time. The cost must be surveyed. */
em_status em_ground_of_matrix(em_context *ctx, const em_cost *cost, size_t count,
                              em_ground *ground);

/* Squared distance on a product grid, last axis fastest. */
em_status em_ground_of_grid(em_context *ctx, size_t axes, const size_t *sizes,
                            const double *const *points, size_t count, em_ground *ground);

/* Gives `whole` its entries, in scratch. */
em_status em_ground_form(em_ground *ground);

/* The cost of transforming one potential, in multiplications. */
double em_ground_work(const em_ground *ground);

void em_ground_set_reg(em_ground *ground, double reg);

/* For each of `count` potentials, which may hold -inf: out_i = -reg log sum_j exp((in_j - C_ij) /
 * reg), towards the rows. Unless `mean` is NULL it gets the mean of C_ij under those weights. */
void em_soft_transform(const em_ground *ground, em_direction to, size_t count, const double *in,
                       double *out, double *mean);

/* The same at reg = 0: out_i = min_j C_ij - in_j. */
void em_hard_transform(const em_ground *ground, em_direction to, size_t count, const double *in,
                       double *out);

#endif
