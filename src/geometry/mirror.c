#include "geometry/kernels.h"

#include <math.h>
#include <string.h>

static bool suits(const em_set *set, em_prox prox)
{
    if (set->kind == EM_PRODUCT) {
        bool some = false;
        for (size_t k = 0; k < set->part_count; k++)
            some |= suits(&set->parts[k], prox);
        return some;
    }
    switch (prox) {
    case EM_PROX_ENTROPY:
        return set->kind != EM_BOX && set->p == 1;
    case EM_PROX_PNORM:
        return set->kind == EM_BALL && set->p > 1 && set->p <= 2;
    case EM_PROX_POWER:
        return set->kind == EM_BALL && isfinite(set->p);
    default:
        return true;
    }
}

static em_status check_suits(em_context *ctx, const em_set *set, em_prox prox)
{
    static const char *const needs[] = {
        [EM_PROX_ENTROPY] = "prox 'entropy' needs a simplex or a ball with p = 1",
        [EM_PROX_PNORM] = "prox 'pnorm' needs a ball with 1 < p <= 2",
        [EM_PROX_POWER] = "prox 'power' needs a ball with finite p"};
    return suits(set, prox) ? EM_OK : em_fail(ctx, EM_INVALID, "%s", needs[prox]);
}

/* r and C of the `power` prox. */
static double power_of(const em_set *ball)
{
    return fmax(ball->p, 1 + 1 / (2 * log(fmax((double)ball->d, 2))));
}

static double weight_of(const em_set *ball)
{
    double r = power_of(ball);
    return ball->p > 2 ? 1 : pow((double)ball->d, 2 / ball->p - 2 / r) / (r - 1);
}

static double kappa_of(const em_set *set, em_prox prox);

/* For a box or a product, whose ranges of omega add up. */
static double summed_kappa(const em_set *set, em_prox prox)
{
    double radius = em_set_radius(set), kappa = 0;
    if (radius == 0 || isinf(radius))
        return 0.5;
    if (set->kind == EM_PRODUCT) {
        for (size_t k = 0; k < set->part_count; k++) {
            double share = em_set_radius(&set->parts[k]) / radius;
            kappa += kappa_of(&set->parts[k], prox) * share * share;
        }
        return kappa;
    }
    for (size_t i = 0; i < set->d; i++) {
        double far = fmax(-set->lower[i], set->upper[i]) / radius;
        double near = fmin(set->upper[i], fmax(set->lower[i], 0)) / radius;
        kappa += (far * far - near * near) / 2;
    }
    return kappa;
}

static double kappa_of(const em_set *set, em_prox prox)
{
    double d = (double)set->d;
    if (set->kind == EM_BOX || set->kind == EM_PRODUCT)
        return summed_kappa(set, prox);
    switch (suits(set, prox) ? prox : EM_PROX_EUCLID) {
    case EM_PROX_ENTROPY:
        return log(set->kind == EM_SIMPLEX ? d : 2 * d);
    case EM_PROX_PNORM:
        return 1 / (2 * (set->p - 1));
    case EM_PROX_POWER:
        return weight_of(set) / power_of(set);
    default:
        return (set->kind == EM_SIMPLEX ? 1 - 1 / d : pow(d, fmax(1 - 2 / set->p, 0))) / 2;
    }
}

em_status em_prox_kappa(em_context *ctx, const em_set *set, em_prox prox, double *kappa)
{
    EM_TRY(check_suits(ctx, set, prox));
    *kappa = kappa_of(set, prox);
    return EM_OK;
}

static void map_by_projection(const em_mirror *mirror, const em_move *move, const double *theta,
                              double *x)
{
    em_move_and_project(mirror->set, mirror->lanes, move, theta, x, mirror->work);
}

static void map_by_two_powers(const em_mirror *mirror, const em_move *move, const double *theta,
                              double *x)
{
    size_t d = mirror->set->d, lanes = mirror->lanes;
    if (move)
        em_project_kernels()->move(d, lanes, move);
    memmove(x, theta, d * lanes * sizeof *x);
    for (size_t lane = 0; lane < lanes; lane++)
        em_two_power_kernels()->solve(mirror->set, mirror->power - 1, mirror->weight, lanes,
                                      x + lane, mirror->work);
}

static void map_by_parts(const em_mirror *mirror, const em_move *move, const double *theta,
                         double *x)
{
    for (size_t k = 0, at = 0; k < mirror->set->part_count; k++) {
        const em_mirror *part = &mirror->parts[k];
        if (move)
            em_mirror_advance(part, move->step, move->direction + at, move->theta + at, x + at);
        else
            em_mirror_map(part, theta + at, x + at);
        at += part->set->d * mirror->lanes;
    }
}

static em_mirror_kernel *choose_kernel(const em_mirror *mirror)
{
    const em_set *set = mirror->set;
    const em_mirror_table *kernels = em_mirror_kernels();
    if (set->kind == EM_PRODUCT)
        return map_by_parts;
    if (mirror->prox == EM_PROX_EUCLID || set->p == 2)
        return map_by_projection;
    if (mirror->prox == EM_PROX_ENTROPY)
        return set->kind == EM_SIMPLEX ? kernels->simplex_entropy : kernels->l1_entropy;
    if (mirror->prox == EM_PROX_PNORM || mirror->power == set->p)
        return kernels->by_duality(mirror->q);
    return set->p == 1 ? kernels->l1_power : map_by_two_powers;
}

em_status em_mirror_init(em_context *ctx, const em_set *set, em_prox prox, size_t lanes,
                         em_mirror *mirror)
{
    *mirror = (em_mirror){.set = set, .prox = prox, .lanes = lanes};
    EM_TRY(em_prox_kappa(ctx, set, prox, &mirror->kappa));
    if (set->kind == EM_BALL) {
        mirror->q = em_dual_exponent(set->p);
        mirror->power = power_of(set);
        mirror->weight = weight_of(set);
    }
    mirror->kernel = choose_kernel(mirror);
    if (set->kind != EM_PRODUCT) {
        mirror->work = EM_NEW(ctx, double, 2 * em_padded_size(set->d, lanes));
        return ctx->status;
    }
    mirror->parts = EM_NEW(ctx, em_mirror, set->part_count);
    EM_TRY(ctx->status);
    for (size_t k = 0; k < set->part_count; k++) {
        const em_set *part = &set->parts[k];
        em_prox own = suits(part, prox) ? prox : EM_PROX_EUCLID;
        EM_TRY(em_mirror_init(ctx, part, own, lanes, &mirror->parts[k]));
    }
    return EM_OK;
}

void em_mirror_map(const em_mirror *mirror, const double *theta, double *x)
{
    mirror->kernel(mirror, NULL, theta, x);
}

void em_mirror_advance(const em_mirror *mirror, const double *step, const double *direction,
                       double *theta, double *x)
{
    mirror->kernel(mirror, &(em_move){step, direction, theta}, theta, x);
}

void em_mirror_gradient(const em_mirror *mirror, const double *x, double *theta)
{
    if (!mirror->parts) {
        em_prox_kernels()->evaluate(mirror, x, theta, NULL);
        return;
    }
    for (size_t k = 0, at = 0; k < mirror->set->part_count; k++) {
        em_mirror_gradient(&mirror->parts[k], x + at, theta + at);
        at += mirror->set->parts[k].d * mirror->lanes;
    }
}

void em_mirror_value(const em_mirror *mirror, const double *x, double *value)
{
    if (!mirror->parts) {
        em_prox_kernels()->evaluate(mirror, x, NULL, value);
        return;
    }
    memset(value, 0, mirror->lanes * sizeof *value);
    for (size_t k = 0; k < mirror->set->part_count; k++) {
        double term[EM_LANES];
        em_mirror_value(&mirror->parts[k], x, term);
        for (size_t lane = 0; lane < mirror->lanes; lane++)
            value[lane] += term[lane];
        x += mirror->set->parts[k].d * mirror->lanes;
    }
}
