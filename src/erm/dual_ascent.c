/* SDCA tuned for the clock: it sets aside samples that rest at a bound, and pays for a true gap
 * only when a free estimate passes. */
#include "erm/methods.h"

#include "base/vector.h"
#include "erm/stage.h"

/* Offers the present pair, and lists the samples that are not firmly at a bound. */
static size_t check(em_fit *fit, em_stage *stage, double margin)
{
    const em_model *model = fit->model;
    em_dual_rounds()->read_ascent(stage);
    em_penalty_confine(model, stage->x);
    em_fit_try_pair(fit, stage->x, stage->u);
    size_t count = 0;
    for (size_t i = 0; i < model->n; i++) {
        double u = stage->u[i], push = fit->at.z[i] - model->y[i] - model->c * u;
        bool rests = (u == model->lo[i] && push < -margin) || (u == model->hi[i] && push > margin);
        if (model->logistic || !rests)
            stage->order[count++] = (uint32_t)i;
    }
    return count;
}

/* A short column for the intercept, since a long one would slow every step. */
static double intercept_bias(const em_model *model)
{
    double bias = 0.02 * em_model_typical_square(model);
    return bias > 0 ? bias : 1;
}

/* A round ball acts as more l2. The dual is concave in that multiplier too, and this is its best
 * value for the present u. Returns the old l2 over the new. */
static double refit_multiplier(const em_model *model, em_stage *stage)
{
    em_dual_rounds()->read_ascent(stage);
    double old = stage->model.l2, length = sqrt(em_dot(model->d, stage->x, stage->x));
    stage->model.l2 = fmax(model->l2, old * fmax(length / model->ball->radius, 0.1));
    em_scale(model->d, old / stage->model.l2, stage->points[0], stage->points[0]);
    return old / stage->model.l2;
}

/* The multiplier that puts a gradient step from the best x on the sphere; as a rule, too large. */
static double first_multiplier(em_fit *fit)
{
    const em_model *model = fit->model;
    em_fit_try(fit, fit->x);
    return fmax(model->l2, sqrt(em_dot(model->d, fit->at.v, fit->at.v)) / model->ball->radius);
}

em_status em_erm_dual_ascent(em_fit *fit)
{
    const em_model *model = fit->model;
    const em_dual_round_table *kernels = em_dual_rounds();
    em_monitor *monitor = fit->monitor;
    size_t d = model->d;
    em_stage stage;
    EM_TRY(em_stage_new(fit, model->intercept ? intercept_bias(model) : 0, &stage));
    if (model->ball) {
        stage.model.ball = NULL;
        stage.model.l2 = first_multiplier(fit);
        if (!(stage.model.l2 > 0))
            return EM_OK;
    }
    em_monitor_switch(monitor, "dual_ascent");
    em_stage_restart(&stage);
    kernels->begin_ascent(&stage);
    double *raw = stage.points[0], anchor = stage.x[d], checked = monitor->passes, period = 12;
    raw[d] += anchor;
    double doubt = 1, slack = 1e-5 * stage.model.l2; /* a ball that pulls less does not bind */
    /* Overshooting a little saves a tenth of the sweeps on a kinked loss. */
    em_ascent sweep = {model->n, .stretch = model->c > 0 ? 1 : 1.2, .margin = INFINITY};
    for (bool over = false; !over;) {
        double passes = ((double)sweep.count + 1) / (double)model->n + 0.01;
        double earlier = sweep.gap;
        sweep.run = sweep.count > 4000 ? 8 : 1;
        kernels->ascend(&stage, &sweep);
        if (model->ball)
            raw[d] = anchor + (raw[d] - anchor) * refit_multiplier(model, &stage);
        /* The intercept's anchor follows it, which leaves no pull on it in the end. */
        double move = 0.75 * (raw[d] - anchor);
        anchor += move;
        raw[d] += move;
        if (stage.rounds++ < 3 && monitor->value == INFINITY) /* the dual stands in for the value */
            monitor->scale =
                -em_erm_kernels()->conjugate(model, stage.u, 1) - em_penalty(model, raw);
        /* The estimate lags most of a sweep behind. */
        double gap = sweep.gap * pow(fmin(sweep.gap / earlier, 1), 0.8);
        bool hoped = gap <= doubt * em_monitor_target(monitor);
        if (hoped || monitor->passes - checked >= period || em_fit_passes_left(fit) <= passes ||
            monitor->rule.history) {
            sweep.count = check(fit, &stage, sweep.margin);
            doubt *= hoped ? 0.7 : 1;
            checked = monitor->passes + ++passes;
        }
        over = em_fit_step(fit, passes) || stage.model.l2 < slack;
    }
    if (!em_monitor_converged(monitor))
        check(fit, &stage, 0);
    return fit->ctx->status;
}
