/* Restarted, reflected Halpern PDHG for  min_x max_y  g(x) + <K x, y> - h(y). */
#ifndef EM_PDHG_H
#define EM_PDHG_H

#include "base/context.h"

typedef struct {
    size_t x_size, y_size;
    void *data;
    /* Only ever applied to the start and to outputs of the prox maps, which are often sparse. */
    void (*apply)(void *data, const double *x, double *Kx);
    void (*apply_transposed)(void *data, const double *y, double *Kty);
    /* Replace the point by the minimiser of step g (or step h) + |. - point|^2 / 2. */
    void (*prox_x)(void *data, double step, double *x);
    void (*prox_y)(void *data, double step, double *y);
    /* Called after each step with a feasible pair and its products; y lies straight after x. */
    bool (*stop)(void *data, const double *x, const double *y, const double *Kx, const double *Kty);
    double step;    /* below 1 / |K|_2; it is cut a little if it proves too long */
    bool rebalance; /* at restarts, fit the ratio of the two step sizes to the distances moved */
} em_bilinear;

/* An estimate from below of |K|_2, by `steps` power steps. It uses only the sizes and products. */
em_status em_operator_norm(em_context *ctx, const em_bilinear *problem, int steps, double *norm);

/* x and y hold the start, and then the last pair given to `stop`. */
em_status em_pdhg(em_context *ctx, const em_bilinear *problem, double *x, double *y);

#endif
