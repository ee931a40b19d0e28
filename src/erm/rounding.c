/* Gaps so small that they are rounding error, and count as converged. */
#include "erm/fit.h"

#include <float.h>

double em_exact_fit_floor(const em_model *model)
{
    if (model->logistic)
        return 1e-20;
    double squares = 0, sizes = 0;
    for (size_t i = 0; i < model->n; i++) {
        double y = model->y[i];
        squares += model->w[i] * y * y;
        sizes += model->w[i] * fabs(y * em_term_step(em_model_term(model, i), 0, 0, 0));
    }
    return fmin(5e-21 * squares / model->c, 1e-13 * sizes);
}

void em_fit_allow_rounding(em_fit *fit)
{
    const em_model *model = fit->model;
    const double *norms = em_fit_column_norms(fit);
    em_fit_try(fit, fit->x);
    double terms = fabs(fit->x[model->d]), slope = 0;
    for (size_t j = 0; j < model->d; j++)
        terms += norms[j] * fabs(fit->x[j]);
    double blur = 16 * DBL_EPSILON * terms;
    for (size_t i = 0; i < model->n; i++) {
        em_term f = em_model_term(model, i);
        slope += model->w[i] * fmax(fabs(em_term_step(f, fit->at.z[i] - blur, 0, 0)),
                                    fabs(em_term_step(f, fit->at.z[i] + blur, 0, 0)));
    }
    /* Capped, lest a wild x excuse its own gap. */
    double exact = em_exact_fit_floor(model);
    fit->monitor->floor = fmax(fit->monitor->floor, exact + fmin(blur * slope, 1e7 * exact));
}
