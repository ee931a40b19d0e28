/* With l1, most coefficients are zero: solve on the likely columns, and add those that the dual
 * point shows to be missing. */
#include "erm/methods.h"

#include "base/vector.h"

#include <stdlib.h>

enum { FIRST_SIZE = 100, MAX_IDLE_ROUNDS = 6 };

typedef struct {
    double score;
    uint32_t column;
} candidate;

typedef struct {
    em_fit *fit;
    bool *member;
    uint32_t *columns;
    size_t count;
    candidate *candidates;
    double *x;
} working_set;

static int by_falling_score(const void *first, const void *second)
{
    const candidate *a = first, *b = second;
    if (a->score != b->score)
        return a->score < b->score ? 1 : -1;
    return (a->column > b->column) - (a->column < b->column);
}

/* Keeps the support, or the whole set, and adds the columns with the largest |v|. Returns how many
 * of the columns that are not kept violate their constraint. */
static size_t choose_columns(working_set *set, bool keep_all)
{
    const em_fit *fit = set->fit;
    const em_model *model = fit->model;
    size_t kept = 0, found = 0, violators = 0;
    for (size_t j = 0; j < model->d; j++) {
        double score = fabs(fit->last_v[j]);
        set->member[j] = fit->x[j] != 0 || (keep_all && set->member[j]);
        kept += set->member[j];
        violators += !set->member[j] && score > model->l1;
        if (!set->member[j] && score > 0.9 * model->l1)
            set->candidates[found++] = (candidate){score, (uint32_t)j};
    }
    size_t room = kept > FIRST_SIZE ? kept : FIRST_SIZE;
    if (model->X.start && room < found / 8) /* sparse columns are cheap beside a round */
        room = found / 8;
    if (found > room)
        qsort(set->candidates, found, sizeof *set->candidates, by_falling_score);
    for (size_t k = 0; k < found && k < room; k++)
        set->member[set->candidates[k].column] = true;
    set->member[0] |= kept + found == 0;
    set->count = 0;
    for (size_t j = 0; j < model->d; j++)
        if (set->member[j])
            set->columns[set->count++] = (uint32_t)j;
    return violators;
}

static em_status solve_on_columns(const working_set *set, double gap, double *passes)
{
    em_fit *fit = set->fit, inner;
    const em_model *model = fit->model;
    em_matrix X;
    em_model part;
    EM_TRY(em_matrix_columns(fit->ctx, &model->X, set->count, set->columns, &X));
    EM_TRY(em_model_with_columns(fit->ctx, model, X, &part));
    double share = (double)(em_matrix_entries(&X) + model->n) /
                   (double)(em_matrix_entries(&model->X) + model->n);
    em_monitor monitor = em_fit_inner_monitor(fit, gap, share);
    EM_TRY(em_fit_start(&part, &monitor, fit->seed++, &inner));
    for (size_t k = 0; k < set->count; k++)
        inner.x[k] = fit->x[set->columns[k]];
    inner.x[part.d] = fit->x[model->d];
    EM_TRY(em_erm_auto_whole(&inner));

    em_fill(model->d, 0, set->x);
    for (size_t k = 0; k < set->count; k++)
        set->x[set->columns[k]] = inner.x[k];
    set->x[model->d] = inner.x[part.d];
    em_fit_offer(fit, set->x, monitor.value);
    em_fit_certify(fit, monitor.lower > 0 ? inner.u : inner.last_u);
    *passes = 1 + share * monitor.passes;
    return EM_OK;
}

em_status em_erm_working_set(em_fit *fit)
{
    em_context *ctx = fit->ctx;
    em_monitor *monitor = fit->monitor;
    size_t d = fit->model->d;
    working_set set = {.fit = fit,
                       .member = EM_NEW(ctx, bool, d),
                       .columns = EM_NEW(ctx, uint32_t, d),
                       .candidates = EM_NEW(ctx, candidate, d),
                       .x = EM_NEW(ctx, double, d + 1)};
    EM_TRY(ctx->status);
    em_monitor_switch(monitor, "working_set");
    em_fit_try(fit, fit->x);
    em_fit_certify_slopes(fit);
    const em_scratch *mark = ctx->scratch;
    double passes = 0;
    for (int idle = 0; idle < MAX_IDLE_ROUNDS && !em_fit_over(fit);) {
        double gap = em_monitor_gap(monitor), value = monitor->value;
        size_t before = set.count;
        /* A degenerate linear programme can cycle if columns ever leave. */
        size_t violators = choose_columns(&set, fit->model->c == 0 || idle > 0);
        double wanted = (violators > set.count / 20 ? 0.03 : 1e-3) * gap;
        EM_TRY(solve_on_columns(&set, fmax(wanted, em_monitor_target(monitor) / 2), &passes));
        em_release(ctx, mark);
        bool progress = em_monitor_gap(monitor) < 0.9 * gap || monitor->value < value * (1 - 1e-9);
        idle = progress ? 0 : idle > 0 && set.count > before ? idle : idle + 1;
        if (em_fit_step(fit, passes))
            break;
    }
    return ctx->status;
}
