/* With l1 or a 1-ball, most coefficients are zero: solve on the likely columns, and add those that
 * the dual point shows to be missing. */
#include "erm/methods.h"

#include "base/sort.h"
#include "base/vector.h"

enum { FIRST_SIZE = 200, MAX_IDLE_ROUNDS = 6 };

/* A copy of some columns of a dense matrix. */
typedef struct {
    size_t count, room;
    uint32_t *columns;
    double *value;
} excerpt;

typedef struct {
    em_fit *fit;
    bool *member;
    excerpt now, before;
    size_t violators; /* columns outside the last support whose |v| is above l1 */
    uint32_t *sources;
    double *scores, *x;
} working_set;

/* The |v| at which a column enters. That is l1, but the dual point of a rough solve has been scaled
 * down, and the support shows by how much. Dense columns are too dear to copy on that hint. */
static double entry_level(const em_fit *fit)
{
    const em_model *model = fit->model;
    double total = 0, count = 0;
    for (size_t j = 0; model->X.start && j < model->d; j++) {
        if (fit->x[j] != 0) {
            total += fabs(fit->last_v[j]) - model->l2 * fabs(fit->x[j]);
            count++;
        }
    }
    return count > 0 ? em_clip(total / count, model->l1 / 2, model->l1) : model->l1;
}

/* In a 1-ball that level is l1 plus the ball's multiplier, which the last set shows. */
static double ball_level(const working_set *set)
{
    const em_fit *fit = set->fit;
    const em_model *model = fit->model;
    double level = set->now.count > 0 ? 0 : em_max_abs(model->d, fit->last_v) / 8;
    for (size_t k = 0; k < set->now.count; k++) {
        size_t j = set->now.columns[k];
        level = fmax(level, fabs(fit->last_v[j]) - model->l2 * fabs(fit->x[j]));
    }
    return fmax(level, model->l1);
}

/* Keeps the support, or the whole set, and adds the columns with the largest |v|. */
static em_status choose_columns(working_set *set, bool keep_all)
{
    const em_fit *fit = set->fit;
    const em_model *model = fit->model;
    size_t kept = 0, found = 0;
    double level = model->ball ? ball_level(set) : entry_level(fit), least = 0.9 * level;
    set->violators = 0;
    for (size_t j = 0; j < model->d; j++) {
        double score = fabs(fit->last_v[j]);
        set->member[j] = fit->x[j] != 0 || (keep_all && set->member[j]);
        kept += set->member[j];
        set->violators += !set->member[j] & (score > level);
        set->scores[found] = -score;
        found += !set->member[j] & (score >= least);
    }
    /* Each round reads all of a dense X twice, so a cheap inner solve may take more columns. */
    size_t growth = model->X.start || model->ball || model->c == 0 ? 1 : 2;
    size_t room = growth * kept > FIRST_SIZE ? growth * kept : FIRST_SIZE;
    if (model->X.start && !model->ball &&
        room < found / 2) /* sparse columns are cheap beside a round */
        room = found / 2;
    if (found > room) {
        EM_TRY(em_sort_range(fit->ctx, found, set->scores, room - 1, room - 1));
        least = -set->scores[room - 1];
    }
    excerpt spare = set->before;
    set->before = set->now;
    set->now = spare;
    set->now.count = 0;
    set->member[0] |= kept + found == 0;
    for (size_t j = 0; j < model->d; j++) {
        double score = fabs(fit->last_v[j]);
        set->member[j] |= score > least || (score == least && set->now.count < kept + 2 * room);
        if (set->member[j])
            set->now.columns[set->now.count++] = (uint32_t)j;
    }
    return EM_OK;
}

/* Columns that the last round had come from its copy, which is far nearer in memory. */
static em_status copy_dense_columns(working_set *set)
{
    const em_matrix *X = &set->fit->model->X;
    excerpt *now = &set->now, *before = &set->before;
    if (now->count > now->room) {
        now->room = 2 * now->count < X->cols ? 2 * now->count : X->cols;
        now->value = em_alloc_unset(set->fit->ctx, X->rows * now->room, sizeof *now->value);
        EM_TRY(set->fit->ctx->status);
    }
    uint32_t *places = set->sources + now->count, *columns = places + now->count;
    size_t fresh = 0;
    for (size_t k = 0, old = 0; k < now->count; k++) {
        while (old + 1 < before->count && before->columns[old] < now->columns[k])
            old++;
        set->sources[k] = (uint32_t)old;
        places[fresh] = (uint32_t)k;
        columns[fresh] = now->columns[k];
        fresh += before->count == 0 || before->columns[old] != now->columns[k];
    }
    for (size_t i = 0; i < X->rows; i++) {
        const double *whole = X->value + i * X->cols;
        const double *next = i + 1 < X->rows ? whole + X->cols : whole;
        double *row = now->value + i * now->count;
        for (size_t k = 0; before->count > 0 && k < now->count; k++)
            row[k] = before->value[i * before->count + set->sources[k]];
        for (size_t k = 0; k < fresh; k++) {
            __builtin_prefetch(next + columns[k]);
            row[places[k]] = whole[columns[k]];
        }
    }
    return EM_OK;
}

static em_status solve_on_columns(const working_set *set, double gap, double *passes)
{
    em_fit *fit = set->fit, inner;
    const em_model *model = fit->model;
    em_matrix X = em_dense_view(model->n, set->now.count, set->now.value);
    em_model part;
    if (model->X.start)
        EM_TRY(em_matrix_columns(fit->ctx, &model->X, set->now.count, set->now.columns, &X));
    EM_TRY(em_model_with_columns(fit->ctx, model, X, &part));
    em_set ball = model->ball ? *model->ball : (em_set){0};
    ball.d = part.d;
    part.ball = model->ball ? &ball : NULL;
    double share = (double)(em_matrix_entries(&X) + model->n) /
                   (double)(em_matrix_entries(&model->X) + model->n);
    em_monitor monitor = em_fit_inner_monitor(fit, gap, share);
    EM_TRY(em_fit_start(&part, &monitor, fit->seed++, &inner));
    for (size_t k = 0; k < set->now.count; k++)
        inner.x[k] = fit->x[set->now.columns[k]];
    inner.x[part.d] = fit->x[model->d];
    em_monitor_lower(&monitor, fit->monitor->lower); /* fewer columns cannot do better */
    EM_TRY(em_erm_auto_whole(&inner));

    em_fill(model->d, 0, set->x);
    for (size_t k = 0; k < set->now.count; k++)
        set->x[set->now.columns[k]] = inner.x[k];
    set->x[model->d] = inner.x[part.d];
    em_fit_offer(fit, set->x, monitor.value);
    em_fit_certify(fit, monitor.lower > fit->monitor->lower ? inner.u : inner.last_u);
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
                       .now.columns = EM_NEW(ctx, uint32_t, d),
                       .before.columns = EM_NEW(ctx, uint32_t, d),
                       .sources = EM_NEW(ctx, uint32_t, 3 * d),
                       .scores = EM_NEW(ctx, double, d),
                       .x = EM_NEW(ctx, double, d + 1)};
    EM_TRY(ctx->status);
    em_monitor_switch(monitor, "working_set");
    em_fit_try(fit, fit->x);
    em_fit_certify_slopes(fit);
    double passes = 0;
    for (int idle = 0; idle < MAX_IDLE_ROUNDS && !em_fit_over(fit);) {
        double gap = em_monitor_gap(monitor), value = monitor->value;
        /* A degenerate linear programme can cycle if columns ever leave. */
        EM_TRY(choose_columns(&set, fit->model->c == 0 || idle > 0));
        if (!fit->model->X.start)
            EM_TRY(copy_dense_columns(&set));
        const em_scratch *mark = ctx->scratch;
        double wanted = (set.violators > set.now.count / 20 ? 0.2 : 1e-6) * gap;
        EM_TRY(solve_on_columns(&set, fmax(wanted, em_monitor_target(monitor) / 2), &passes));
        em_release(ctx, mark);
        bool progress = em_monitor_gap(monitor) < 0.9 * gap || monitor->value < value * (1 - 1e-9);
        idle = progress ? 0 : idle > 0 && set.now.count > set.before.count ? idle : idle + 1;
        if (em_fit_step(fit, passes))
            break;
    }
    return ctx->status;
}
