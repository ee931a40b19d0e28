/* The normal matrix [X 1]' diag(weight) [X 1] and its Cholesky factor, whatever the units. */
#ifndef EM_ERM_NORMAL_H
#define EM_ERM_NORMAL_H

#include "base/sparse.h"

typedef struct {
    em_context *ctx;
    const em_matrix *X;
    size_t size;    /* the columns of X, and one more for an intercept */
    bool single;    /* form it in single precision; cleared if the entries are out of range */
    double *matrix; /* both triangles; the caller may add to it before factoring */
    /* Keep the rows out of `matrix`, and fold them into the factor by QR. That is slower, but keeps
     * twice the digits of whatever is small. Only the whole matrix can then be factored. */
    bool by_qr;
    const double *weight; /* of the last em_normal_form */
    /* For the `count` chosen rows and columns, factor factor' is the matrix scaled on both sides by
     * `scale` to a unit diagonal. */
    size_t count;
    double *factor, *scale;
    double *block, *spread; /* for the kernel; for a few sparse rows */
} em_normal;

/* Whether X is dense, or so nearly that its rows are best spread out, a few at a time. */
bool em_normal_sums_densely(const em_matrix *X);

em_status em_normal_new(em_context *ctx, const em_matrix *X, bool intercept, em_normal *normal);

/* `ridge` is added to the diagonal, but not for the intercept. */
em_status em_normal_form(em_context *ctx, em_normal *normal, const double *weight, double ridge);

/* Factors the chosen rows and columns, or the first `count` if `chosen` is NULL, with the least
 * jitter that works. False if the matrix is not finite, or needs more than single precision. */
bool em_normal_factor(em_normal *normal, size_t count, const uint32_t *chosen);

/* The sine of the least angle between a chosen column and the span of those before it. */
double em_normal_least_pivot(const em_normal *normal);

/* Solves in place, with one entry for each chosen row. */
void em_normal_solve(const em_normal *normal, double *side);

/* Takes the k-th chosen row out of the factor. Solves then leave a zero there at zero. */
void em_normal_drop(em_normal *normal, size_t k);

#endif
