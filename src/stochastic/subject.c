#include "stochastic/subject.h"

#include "base/vector.h"

#include <math.h>
#include <string.h>

em_status em_subject_init(const em_problem *problem, em_subject_kind kind, em_rng rng, size_t count,
                          em_subject *subject)
{
    em_context *ctx = problem->ctx;
    *subject = (em_subject){.problem = problem, .kind = kind};
    for (size_t k = 0; k < EM_REMEMBERED; k++)
        subject->visits[k] = (em_visit){EM_NEW(ctx, double, problem->d),
                                        EM_NEW(ctx, double, problem->d), .draw = SIZE_MAX};
    if (kind == EM_OF_RISK)
        return ctx->status;
    EM_TRY(em_sample_init(problem, rng, count, &subject->sample));
    if (kind == EM_OF_LOSS && !subject->sample.stored)
        return em_fail(ctx, EM_INVALID, "%zu draws of %zu numbers are too many to keep; give fewer",
                       count, problem->draw_size);
    subject->losses = em_new_bundle(ctx, count / EM_LANES + 1);
    subject->weights = em_new_bundle(ctx, count / EM_LANES + 1);
    subject->spare = EM_NEW(ctx, double, problem->d);
    return ctx->status;
}

static bool may_go_on(const em_subject *subject)
{
    return subject->problem->ctx->status == EM_OK && em_poll(subject->problem->ctx) == EM_OK;
}

void em_subject_losses(em_subject *subject, const double *x)
{
    const em_problem *problem = subject->problem;
    em_sample *sample = &subject->sample;
    em_broadcast(problem->d, x, sample->x);
    for (size_t first = 0; first < sample->n && may_go_on(subject); first += EM_LANES)
        problem->family->loss(problem, sample->x, em_sample_bundle(sample, first),
                              subject->losses + first);
}

void em_subject_weighted_gradient(em_subject *subject, const double *x, double *gradient)
{
    const em_problem *problem = subject->problem;
    em_sample *sample = &subject->sample;
    _Alignas(64) double scale[EM_LANES];
    em_broadcast(problem->d, x, sample->x);
    em_fill(problem->d * EM_LANES, 0, sample->sums);
    for (size_t first = 0; first < sample->n && may_go_on(subject); first += EM_LANES) {
        const double *direction = problem->family->gradient(
            problem, sample->x, em_sample_bundle(sample, first), scale, sample->buffer);
        for (size_t lane = 0; lane < EM_LANES; lane++)
            scale[lane] *= subject->weights[first + lane];
        em_sample_kernels()->accumulate(problem->d, scale, direction, sample->sums);
    }
    for (size_t i = 0; i < problem->d; i++)
        gradient[i] = em_sum(EM_LANES, sample->sums + i * EM_LANES);
}

static double chosen_loss(em_subject *subject, const double *x, double *gradient)
{
    const em_problem *problem = subject->problem;
    em_sample *sample = &subject->sample;
    _Alignas(64) double lanes[EM_LANES];
    size_t lane = subject->chosen % EM_LANES;
    const double *draws = em_sample_bundle(sample, subject->chosen - lane);
    em_broadcast(problem->d, x, sample->x);
    if (gradient) {
        em_extract(problem->d,
                   problem->family->gradient(problem, sample->x, draws, lanes, sample->buffer),
                   lane, gradient);
        em_scale(problem->d, lanes[lane], gradient, gradient);
    }
    problem->family->loss(problem, sample->x, draws, lanes);
    return lanes[lane];
}

static double evaluate(em_subject *subject, const double *x, double *gradient)
{
    const em_problem *problem = subject->problem;
    double value = NAN;
    if (gradient)
        em_fill(problem->d, 0, gradient);
    if (!may_go_on(subject))
        return value;
    if (subject->kind == EM_OF_RISK)
        return problem->family->excess(problem, x, gradient);
    if (subject->kind == EM_OF_LOSS)
        return chosen_loss(subject, x, gradient);
    em_sample_mean(&subject->sample, x, &value, gradient ? gradient : subject->spare);
    return value;
}

double em_subject_value(em_subject *subject, const double *x, double *gradient)
{
    if (!gradient)
        return evaluate(subject, x, NULL);
    em_visit *visits = subject->visits;
    size_t bytes = subject->problem->d * sizeof *x, k = 0;
    while (k < EM_REMEMBERED &&
           (visits[k].draw != subject->chosen || memcmp(visits[k].x, x, bytes) != 0))
        k++;
    em_visit visit = visits[k < EM_REMEMBERED ? k : EM_REMEMBERED - 1];
    if (k == EM_REMEMBERED) {
        k--;
        visit.draw = subject->chosen;
        visit.value = evaluate(subject, memcpy(visit.x, x, bytes), visit.gradient);
    }
    for (; k > 0; k--)
        visits[k] = visits[k - 1];
    visits[0] = visit;
    memcpy(gradient, visit.gradient, bytes);
    return visit.value;
}

em_status em_sample_noise(const em_problem *problem, em_rng rng, size_t count, const double *x,
                          const double *y, double *out)
{
    em_context *ctx = problem->ctx;
    double *from = em_new_bundle(ctx, problem->d), *to = em_new_bundle(ctx, problem->d);
    double *draws = em_new_bundle(ctx, problem->draw_size);
    double *plain = em_new_bundle(ctx, problem->draw_size);
    EM_TRY(ctx->status);
    em_broadcast(problem->d, x, from);
    em_broadcast(problem->d, y ? y : x, to);
    _Alignas(64) double a[EM_LANES], b[EM_LANES];
    for (size_t k = 0; k < count;) {
        em_draw_sample(problem, &rng, plain, draws);
        EM_TRY(ctx->status);
        if (y) {
            problem->family->loss(problem, from, draws, a);
            problem->family->loss(problem, to, draws, b);
        } else {
            em_norm(problem->d, EM_LANES, 2, problem->family->gradient(problem, from, draws, a, to),
                    b);
        }
        for (size_t lane = 0; lane < EM_LANES && k < count; lane++)
            out[k++] = y ? b[lane] - a[lane] : fabs(a[lane]) * b[lane];
        EM_TRY(ctx->status);
        EM_TRY(em_poll(ctx));
    }
    return EM_OK;
}
