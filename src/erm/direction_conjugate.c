/* Newton directions by conjugate gradients, preconditioned by the diagonal. */
#include "erm/newton.h"

#include "base/vector.h"

enum { MAX_STEPS = 2000 };

typedef struct {
    double *inverse_diagonal, *residual, *scaled, *search, *curved; /* points */
    double first_size;                                              /* of the first gradient */
} conjugate;

static void set_preconditioner(const em_model *model, const double *weight, double *inverse)
{
    em_erm_kernels()->column_squares(&model->X, weight, inverse);
    for (size_t j = 0; j < model->d; j++)
        inverse[j] = inverse[j] + model->l2 > 1e-300 ? 1 / (inverse[j] + model->l2) : 0;
    inverse[model->d] = model->intercept ? 1 / em_sum(model->n, weight) : 0;
}

/* Returns the squared size of the residual. */
static double precondition(const conjugate *run, size_t size)
{
    for (size_t j = 0; j < size; j++)
        run->scaled[j] = run->inverse_diagonal[j] * run->residual[j];
    return em_dot(size, run->scaled, run->residual);
}

static double find(em_fit *fit, void *state, const em_quadratic *quadratic, double *dx)
{
    const em_model *model = fit->model;
    conjugate *run = state;
    size_t size = model->d + 1;
    if (!quadratic->same_weight)
        set_preconditioner(model, quadratic->weight, run->inverse_diagonal);
    em_fill(size, 0, dx);
    em_scale(size, -1, quadratic->gradient, run->residual);
    double left = precondition(run, size);
    int steps = 0;
    em_scale(size, 1, run->scaled, run->search);
    run->first_size = fmax(run->first_size, left);
    double enough = left * em_clip(sqrt(left / run->first_size), 1e-4, 1e-2);
    double most = fmin(MAX_STEPS, em_fit_passes_left(fit));
    for (; left > enough && steps < most && !em_fit_over(fit); steps++) {
        em_erm_kernels()->curve(model, quadratic->weight, run->search, run->curved);
        em_axpy(model->d, model->l2, run->search, run->curved);
        double bend = em_dot(size, run->search, run->curved), before = left;
        if (!(bend > 0))
            break;
        em_axpy(size, left / bend, run->search, dx);
        em_axpy(size, -left / bend, run->curved, run->residual);
        left = precondition(run, size);
        em_combine(size, 1, run->scaled, left / before, run->search, run->search);
    }
    return steps;
}

em_direction em_conjugate_direction(em_context *ctx, const em_model *model)
{
    size_t size = model->d + 1;
    conjugate *run = EM_NEW(ctx, conjugate, 1);
    double *room = EM_NEW(ctx, double, 5 * size);
    if (ctx->status == EM_OK)
        *run = (conjugate){room, room + size, room + 2 * size, room + 3 * size, room + 4 * size, 0};
    return (em_direction){"newton_cg", run, find};
}
