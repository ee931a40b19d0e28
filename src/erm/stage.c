#include "erm/stage.h"

#include "base/vector.h"

#include <string.h>

em_status em_stage_new(em_fit *fit, double bias, em_stage *stage)
{
    const em_model *model = fit->model;
    em_context *ctx = fit->ctx;
    size_t n = model->n, size = model->d + 1;
    *stage = (em_stage){.model = *model,
                        .bias = model->intercept ? bias : 0,
                        .lengths = EM_NEW(ctx, double, n),
                        .rng = em_rng_seed(fit->seed, 0),
                        .x = EM_NEW(ctx, double, size),
                        .u = em_new_samples(ctx, n),
                        .v = EM_NEW(ctx, double, size),
                        .order = EM_NEW(ctx, uint32_t, n)};
    stage->at = (em_evaluation){fit->at.z, stage->u, fit->at.curvature, stage->v, NULL};
    for (size_t k = 0; k < EM_STAGE_POINTS; k++)
        stage->points[k] = EM_NEW(ctx, double, size);
    for (size_t k = 0; k < EM_STAGE_SAMPLES; k++)
        stage->samples[k] = EM_NEW(ctx, double, n);
    EM_TRY(ctx->status);
    memcpy(stage->x, fit->x, size * sizeof *fit->x);
    memcpy(stage->u, fit->u, n * sizeof *fit->u);
    for (size_t i = 0; i < n; i++)
        stage->order[i] = (uint32_t)i;
    return EM_OK;
}

void em_stage_measure_row(em_stage *stage, size_t i)
{
    const em_model *model = &stage->model;
    em_row row = em_matrix_row(&model->X, i);
    double column = stage->bias > 0 ? stage->bias : model->intercept;
    stage->lengths[i] =
        (double)model->n * model->w[i] * (em_dot(row.count, row.value, row.value) + column);
}

void em_stage_measure(em_stage *stage)
{
    for (size_t i = 0; i < stage->model.n; i++)
        em_stage_measure_row(stage, i);
    stage->longest = em_max_entry(stage->model.n, stage->lengths);
    stage->longest = stage->longest > 1e-300 ? stage->longest : 1;
}

void em_stage_restart(em_stage *stage)
{
    const em_model *model = &stage->model;
    for (size_t i = 0; i < model->n; i++)
        stage->at.z[i] = -model->w[i] * stage->u[i];
    em_model_adjoint(model, stage->at.z, stage->v);
    stage->rounds = 0;
}
