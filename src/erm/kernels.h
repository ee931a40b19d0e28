/* Vector kernels over all the samples or all the coordinates of a model. */
#ifndef EM_ERM_KERNELS_H
#define EM_ERM_KERNELS_H

#include "base/cpu.h"
#include "erm/model.h"

/* What the loss does at one point. The first three come from em_new_samples. */
typedef struct {
    double *z, *slope, *curvature;
    double *v;           /* a point: minus the gradient of the mean loss */
    const double *pulls; /* if not NULL, v is X' pulls instead */
} em_evaluation;

typedef struct {
    /* The mean loss at x, reading the data once. */
    double (*evaluate)(const em_model *model, const double *x, const em_evaluation *out);
    /* The mean of f*(scale u), for u in range and from em_new_samples. */
    double (*conjugate)(const em_model *model, const double *u, double scale);
    /* Clips u to its range, and totals w |u| over its negative and its positive entries. */
    void (*clip)(const em_model *model, double *u, double totals[2]);
    /* out = soft(v + pull * center, threshold) * factor */
    void (*shrink)(size_t d, const double *v, double pull, const double *center, double threshold,
                   double factor, double *out);
    /* out[j] = the sum of weight[i] X[i][j]^2 */
    void (*column_squares)(const em_matrix *X, const double *weight, double *out);
    /* out = X' (weight * (X x + b)) and then the sum of the bracket, reading the data once. */
    void (*curve)(const em_model *model, const double *weight, const double *x, double *out);
} em_erm_kernel_table;

EM_DECLARE_KERNELS(em_erm_kernel_table, em_erm_kernels)

#endif
