#include "trace/model.h"

#include "base/vector.h"
#include "trace/program.h"

#include <math.h>

typedef struct {
    em_model model;
    em_program value, gradient;
    size_t direction; /* its offset in the draw, if the gradient is a multiple of part of that */
} tape_model;

double em_model_evaluate(em_model *model, const double *point, const double *draw, double *gradient)
{
    double value = 0, scale = 0;
    if (gradient) {
        const double *direction = model->gradient(model, point, draw, &scale, gradient);
        em_scale(model->d, scale, direction, gradient);
    }
    model->value(model, point, draw, &value);
    return value;
}

void em_differences(size_t d, double *x, double (*value)(void *data), void *data, double *gradient)
{
    double centre = value(data), size = em_max_abs(d, x);
    /* The cube root of the rounding error balances it against the curvature's. */
    double least = size > 1e-3 && size < 1 ? size : size < 1 ? 1e-3 : 1;
    for (size_t i = 0; i < d; i++) {
        double kept = x[i], step = 6e-6 * fmax(fabs(kept), least), ends[2], values[2];
        for (int side = 0; side < 2; side++) {
            ends[side] = x[i] = side ? kept + step : kept - step;
            values[side] = value(data);
            if (!isfinite(values[side]))
                ends[side] = kept, values[side] = centre;
        }
        x[i] = kept;
        gradient[i] = isnan(centre) ? NAN : (values[1] - values[0]) / (ends[1] - ends[0]);
    }
}

static void value_of(em_model *model, const double *point, const double *draw, double *value)
{
    em_program_run(&((tape_model *)model)->value, point, draw, value, NULL);
}

static const double *along_draw(em_model *model, const double *point, const double *draw,
                                double *scale, double *buffer)
{
    tape_model *self = (tape_model *)model;
    em_program_run(&self->gradient, point, draw, scale, buffer);
    return draw + self->direction;
}

static const double *in_buffer(em_model *model, const double *point, const double *draw,
                               double *scale, double *buffer)
{
    em_program_run(&((tape_model *)model)->gradient, point, draw, buffer, NULL);
    for (size_t lane = 0; lane < model->lanes; lane++)
        scale[lane] = 1;
    return buffer;
}

/* Where in the draw a node lies; SIZE_MAX if it is computed. */
static size_t place_in_draw(const em_tape *tape, em_ref ref)
{
    size_t start = 0;
    for (; tape->nodes[ref].step.kind == EM_STEP_SLICE; ref = tape->nodes[ref].in[0])
        start += tape->nodes[ref].step.start;
    const em_node *node = tape->nodes + ref;
    return node->input == EM_BASE_DRAW ? start + node->step.start : SIZE_MAX;
}

em_status em_tape_model(em_context *ctx, const em_tape *tape, em_ref value, em_ref gradient,
                        size_t lanes, em_model **model)
{
    tape_model *self = EM_NEW(ctx, tape_model, 1);
    EM_TRY(ctx->status);
    *model = &self->model;
    self->model = (em_model){tape->input_size[EM_BASE_POINT],
                             tape->input_size[EM_BASE_DRAW],
                             lanes,
                             value_of,
                             in_buffer,
                             NULL};
    const em_node *last = tape->nodes + gradient;
    size_t start = place_in_draw(tape, last->in[1]);
    if (last->step.kind == EM_STEP_CHAIN && last->step.in[0].size == 1 && start != SIZE_MAX) {
        self->model.gradient = along_draw;
        self->direction = start * lanes;
        gradient = last->in[0];
    }
    EM_TRY(em_compile(ctx, tape, lanes, value, 0, &self->value));
    return em_compile(ctx, tape, lanes, gradient, 0, &self->gradient);
}

em_status em_tape_add_values(em_context *ctx, const em_tape *tape, em_ref value, size_t count,
                             const double *points, double *sums)
{
    const em_scratch *mark = ctx->scratch;
    size_t size = tape->input_size[EM_BASE_POINT] * EM_LANES;
    em_program program;
    em_compile(ctx, tape, EM_LANES, value, 0, &program);
    for (size_t k = 0; k < count && ctx->status == EM_OK; k++) {
        double values[EM_LANES];
        em_program_run(&program, points + k * size, NULL, values, NULL);
        for (size_t lane = 0; lane < EM_LANES; lane++)
            sums[k * EM_LANES + lane] += values[lane];
    }
    em_release(ctx, mark);
    return ctx->status;
}
