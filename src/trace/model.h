/* A user's functions as C sees them, whether a tape or a callback stands behind them. Failures are
 * recorded in the context that they were made in. */
#ifndef EM_MODEL_H
#define EM_MODEL_H

#include "base/context.h"
#include "trace/tape.h"

/* f(point, draw), a number. The point is all the vector arguments end to end, and so is the
 * gradient; the draw may be NULL if there is none. Both are plain or bundles, as `lanes` says. */
typedef struct em_model {
    size_t d, draw_size, lanes;
    void (*value)(struct em_model *self, const double *point, const double *draw, double *value);
    /* The gradient is scale[lane] times the direction returned: `buffer` or part of the draw. */
    const double *(*gradient)(struct em_model *self, const double *point, const double *draw,
                              double *scale, double *buffer);
    /* Optional, where it beats calling `value` for each point: adds the values on one bundle of
     * draws to a sum for each lane of `count` bundles of points. If it returns false the sums
     * are spoilt. */
    bool (*add_values)(struct em_model *self, size_t count, const double *points,
                       const double *draw, double *sums);
    /* Optional: `value` and `gradient` in one run, for many draws at one point. Unless `moved`, the
     * point is that of the last call. Terms of the gradient that no draw affects are left out of
     * the result, and summed in `steady`, which is NULL if there are none, as with one lane. */
    const double *(*both)(struct em_model *self, const double *point, bool moved,
                          const double *draw, double *value, double *scale, double *buffer);
    double *steady;
} em_model;

/* For a model of one lane: returns the value, and fills `gradient` unless that is NULL. */
double em_model_evaluate(em_model *model, const double *point, const double *draw,
                         double *gradient);

/* The gradient of `value`, which reads x, by central differences; one-sided where the function
 * ends. x is moved and put back. */
void em_differences(size_t d, double *x, double (*value)(void *data), void *data, double *gradient);

typedef struct em_sampler {
    size_t draw_size;
    /* `count` bundles of draws, each lane from its own stream. */
    void (*side_by_side)(struct em_sampler *self, em_streams *streams, size_t count, double *draws);
    /* One bundle, of the next EM_LANES draws of one stream. */
    void (*in_turn)(struct em_sampler *self, em_rng *rng, double *draws);
} em_sampler;

/* These live in ctx, and the tape must outlive them. */
em_status em_tape_model(em_context *ctx, const em_tape *tape, em_ref value, em_ref gradient,
                        size_t lanes, em_model **model);
em_status em_tape_sampler(em_context *ctx, const em_tape *tape, em_ref draw, em_sampler **sampler);

/* Adds a node's value at each of `count` bundles of points to `sums`. The tape has no draw. */
em_status em_tape_add_values(em_context *ctx, const em_tape *tape, em_ref value, size_t count,
                             const double *points, double *sums);

#endif
