/* A loss with a kink, on tall dense data. Rows that lie clearly on one side of their kink are
 * merged into their mean, as Portnoy and Koenker do for quantiles. That can only lower the
 * objective, and leaves it as it was wherever they all stay on that side. */
#include "erm/methods.h"

#include "base/sort.h"
#include "base/vector.h"

#include <string.h>

enum { GROUPS = 4, KEPT = GROUPS }; /* a group is a side of the kink and a range of slopes */

typedef struct {
    em_fit *fit;
    uint8_t *group;  /* of each row */
    double *samples; /* scratch */
} merger;

size_t em_erm_near_kinks_rows(const em_model *model)
{
    return 100 + 6 * model->d + model->n / 25;
}

static uint8_t group_of(const em_fit *fit, size_t i)
{
    return (uint8_t)((fit->at.z[i] > fit->model->y[i]) + 2 * (fit->model->hi[i] > 0));
}

/* Keeps the `count` rows nearest their kink at the last evaluation too, and regroups the rest. */
static em_status keep_nearest(const merger *run, size_t count)
{
    const em_fit *fit = run->fit;
    const em_model *model = fit->model;
    for (size_t i = 0; i < model->n; i++)
        run->samples[i] = fabs(fit->at.z[i] - model->y[i]);
    EM_TRY(em_sort_range(fit->ctx, model->n, run->samples, count, count));
    for (size_t i = 0; i < model->n; i++)
        if (run->group[i] != KEPT)
            run->group[i] =
                fabs(fit->at.z[i] - model->y[i]) < run->samples[count] ? KEPT : group_of(fit, i);
    return EM_OK;
}

/* Keeps the rows that have changed sides, unless there are over `most`, and says which. */
static bool keep_crossers(const merger *run, size_t most)
{
    size_t n = run->fit->model->n, count = 0;
    for (size_t i = 0; i < n; i++)
        count += run->group[i] != KEPT && run->group[i] != group_of(run->fit, i);
    for (size_t i = 0; count <= most && i < n; i++)
        if (run->group[i] != group_of(run->fit, i))
            run->group[i] = KEPT;
    return count > 0 && count <= most;
}

/* Sets `place` to each row's row in `merged`, which starts as a copy of that row or its group's
 * first. */
static em_status merge(const merger *run, uint32_t *place, em_model *merged)
{
    const em_model *model = run->fit->model;
    em_context *ctx = run->fit->ctx;
    size_t d = model->d, count = 0;
    uint32_t *rows = EM_NEW(ctx, uint32_t, model->n), first[GROUPS + 1] = {0};
    EM_TRY(ctx->status);
    for (size_t i = 0; i < model->n; i++) {
        if (run->group[i] == KEPT || first[run->group[i]] == 0) {
            rows[count++] = (uint32_t)i;
            first[run->group[i]] = (uint32_t)count;
        }
        place[i] = first[run->group[i]] - 1;
    }
    EM_TRY(em_model_on_rows(ctx, model, count, rows, merged));
    double *X = (double *)merged->X.value, *w = (double *)merged->w, *y = (double *)merged->y;
    em_fill(count * d, 0, X);
    em_fill(count, 0, w);
    em_fill(count, 0, y);
    for (size_t i = 0; i < model->n; i++) {
        w[place[i]] += model->w[i];
        y[place[i]] += model->w[i] * model->y[i];
        em_axpy(d, model->w[i], model->X.value + i * d, X + place[i] * d);
    }
    for (size_t k = 0; k < count; k++) {
        y[k] /= w[k];
        em_scale(d, 1 / w[k], X + k * d, X + k * d);
    }
    return EM_OK;
}

static em_status solve_merged(const merger *run, size_t *rows)
{
    em_fit *fit = run->fit, inner;
    size_t n = fit->model->n;
    uint32_t *place = EM_NEW(fit->ctx, uint32_t, n);
    em_model merged;
    EM_TRY(fit->ctx->status);
    EM_TRY(merge(run, place, &merged));
    double share = (double)merged.n / (double)n;
    em_monitor monitor = em_fit_inner_monitor(fit, fit->monitor->rule.absolute / 2, share);
    monitor.rule.tol = fit->monitor->rule.tol / 2;
    monitor.floor = fit->monitor->floor / 2;
    EM_TRY(em_fit_start(&merged, &monitor, fit->seed, &inner));
    EM_TRY(em_erm_interior(&inner));
    for (size_t i = 0; i < n; i++)
        run->samples[i] = inner.u[place[i]];
    em_fit_try_pair(fit, inner.x, run->samples);
    if (em_monitor_converged(fit->monitor))
        em_fit_prefer(fit, inner.x); /* for its exact zeros */
    em_fit_step(fit, 2 + share * monitor.passes);
    *rows = merged.n;
    return EM_OK;
}

em_status em_erm_near_kinks(em_fit *fit)
{
    enum { MAX_ROUNDS = 10 };
    const em_model *model = fit->model;
    merger run = {fit, EM_NEW(fit->ctx, uint8_t, model->n), em_new_samples(fit->ctx, model->n)};
    EM_TRY(fit->ctx->status);
    em_monitor_switch(fit->monitor, "merged_interior_point");
    const em_scratch *mark = fit->ctx->scratch;
    size_t count = em_erm_near_kinks_rows(model), rows = 0;
    for (int k = 0; k < MAX_ROUNDS && rows < model->n / 2 && !em_fit_over(fit); k++) {
        if (k == 0 || !keep_crossers(&run, rows / 2)) {
            if (count > model->n / 2)
                break;
            em_fit_try(fit, fit->x);
            EM_TRY(keep_nearest(&run, count));
            count *= 2;
        }
        EM_TRY(solve_merged(&run, &rows));
        em_release(fit->ctx, mark);
    }
    return fit->ctx->status;
}
