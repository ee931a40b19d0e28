#include "trace/model.h"

#include "base/vector.h"
#include "trace/program.h"

#include <math.h>

enum { MOST_TERMS = 4 };

typedef struct {
    em_model model;
    em_program value, gradient, both, both_again, terms[MOST_TERMS];
    size_t direction, both_direction; /* from factor_out_draw */
    size_t term_count;
} tape_model;

double em_model_evaluate(em_model *model, const double *point, const double *draw, double *gradient)
{
    double value = 0, scale = 0;
    bool at_once = gradient && model->both;
    if (gradient) {
        const double *direction =
            at_once ? model->both(model, point, true, draw, &value, &scale, gradient)
                    : model->gradient(model, point, draw, &scale, gradient);
        em_scale(model->d, scale, direction, gradient);
    }
    if (!at_once)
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

static const double *both(em_model *model, const double *point, bool moved, const double *draw,
                          double *value, double *scale, double *buffer)
{
    tape_model *self = (tape_model *)model;
    for (size_t k = 0; moved && k < self->term_count; k++) {
        em_program_run(self->terms + k, point, draw, k ? buffer : model->steady, NULL);
        if (k > 0)
            em_axpy(model->d * model->lanes, 1, buffer, model->steady);
    }
    bool along = self->both_direction != SIZE_MAX;
    em_program_run(moved ? &self->both : &self->both_again, point, draw, value,
                   along ? scale : buffer);
    if (along)
        return draw + self->both_direction;
    em_fill(model->lanes, 1, scale);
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

/* If a gradient is a number times part of the draw, becomes that number and returns the part's
 * offset; else SIZE_MAX. */
static size_t factor_out_draw(const em_tape *tape, size_t lanes, em_ref *gradient)
{
    const em_node *last = tape->nodes + *gradient;
    size_t start = place_in_draw(tape, last->in[1]);
    if (last->step.kind != EM_STEP_CHAIN || last->step.in[0].size != 1 || start == SIZE_MAX)
        return SIZE_MAX;
    *gradient = last->in[0];
    return start * lanes;
}

/* Takes a term that no draw affects, such as a regulariser's, out of a sum; 0 if there is none. */
static em_ref take_steady_term(const em_tape *tape, em_ref *sum)
{
    const em_node *node = tape->nodes + *sum;
    if (node->step.kind != EM_STEP_MAP || node->step.op != EM_OP_ADD ||
        node->step.in[0].size != node->step.in[1].size)
        return 0;
    for (int k = 0; k < 2; k++) {
        if (!em_tape_depends(tape, node->in[k], EM_BASE_DRAW)) {
            *sum = node->in[1 - k];
            return node->in[k];
        }
    }
    return 0;
}

static em_status compile_both(em_context *ctx, const em_tape *tape, em_ref value, em_ref gradient,
                              tape_model *self)
{
    size_t lanes = self->model.lanes;
    while (lanes > 1 && self->term_count < MOST_TERMS) {
        em_ref term = take_steady_term(tape, &gradient);
        if (!term)
            break;
        EM_TRY(em_compile(ctx, tape, lanes, term, 0, self->terms + self->term_count++));
    }
    if (self->term_count > 0)
        self->model.steady = EM_NEW(ctx, double, self->model.d *lanes);
    self->both_direction = factor_out_draw(tape, lanes, &gradient);
    EM_TRY(em_compile(ctx, tape, lanes, value, gradient, &self->both));
    return em_program_for_draws(&self->both, &self->both_again);
}

em_status em_tape_model(em_context *ctx, const em_tape *tape, em_ref value, em_ref gradient,
                        size_t lanes, em_model **model)
{
    tape_model *self = EM_NEW(ctx, tape_model, 1);
    EM_TRY(ctx->status);
    *model = &self->model;
    self->model = (em_model){.d = tape->input_size[EM_BASE_POINT],
                             .draw_size = tape->input_size[EM_BASE_DRAW],
                             .lanes = lanes,
                             .value = value_of,
                             .both = both};
    EM_TRY(compile_both(ctx, tape, value, gradient, self));
    self->direction = factor_out_draw(tape, lanes, &gradient);
    self->model.gradient = self->direction == SIZE_MAX ? in_buffer : along_draw;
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
