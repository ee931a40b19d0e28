#include "stochastic/search.h"

#include "base/sort.h"
#include "base/vector.h"
#include "stochastic/cancellation.h"
#include "stochastic/hunt.h"
#include "stochastic/polish.h"

#include <math.h>
#include <string.h>

/* A ratio of a pair is a mean over its segment, so short pairs have the extremes. This length, as a
 * share of the region's radius, is short without much rounding. */
static const double PAIR_LENGTH = 1e-3;

/* Optimises the trial, and makes it the witness if it is the best so far. */
static em_status polish_trial(em_hunt *self, bool rough, em_candidate *found)
{
    const em_ratio *ratio = self->ratio;
    em_hunt_read(self, &self->trial);
    if (!isfinite(self->trial.reading.cost))
        return self->ctx->status;
    double reach = ratio->size;
    if (ratio->kind == EM_GROWTH) {
        ratio->nearest(ratio->user, self->trial.points, ratio->work);
        reach = sqrt(em_squared_distance(self->d, self->trial.points, ratio->work));
    }
    EM_TRY(em_polish(ratio, self->search.region, reach, rough, self->trial.points));
    if (ratio->kind == EM_GROWTH && ratio->near < ratio->far)
        em_hunt_pull_in(self, self->trial.points);
    em_hunt_read(self, &self->trial);
    if (self->trial.reading.cost < found->reading.cost)
        em_hunt_copy(self, &self->trial, found);
    return self->ctx->status;
}

/* Most of the work is in the last digits, so only the best start gets them. A curvature far below
 * the typical one becomes the unit meanwhile, or its own digits would not count. */
static em_status polish_winner(em_hunt *self, em_candidate *found)
{
    em_ratio *ratio = self->ratio;
    double unit = ratio->unit;
    bool is_curvature = ratio->kind == EM_CURVATURE;
    do {
        if (is_curvature)
            ratio->unit = fmin(unit, fmax(fabs(found->reading.ratio), 1e-10 * unit));
        em_hunt_read(self, found);
        em_hunt_copy(self, found, &self->trial);
        EM_TRY(polish_trial(self, false, found));
    } while (is_curvature && fmax(fabs(found->reading.ratio), 1e-10 * unit) < 0.5 * ratio->unit);
    ratio->unit = unit;
    em_hunt_read(self, found);
    return self->ctx->status;
}

static void at_anchor(void *hunting, const double *x, double *solution)
{
    (void)x;
    const em_hunt *self = hunting;
    memcpy(solution, self->search.anchor, self->d * sizeof *solution);
}

/* The PL ratio has the square of the subject's condition number. Quadratic growth has it only once,
 * and is often least in the same direction, so it finds one more start. */
static em_status start_from_growth(em_hunt *self, em_candidate *found)
{
    em_ratio growth = *self->ratio;
    growth.kind = EM_GROWTH;
    growth.p = growth.power = 2;
    growth.nearest = at_anchor;
    growth.user = self;
    growth.near = PAIR_LENGTH * growth.size;
    growth.far = 2 * growth.size;
    em_hunt_copy(self, found, &self->trial);
    em_hunt_read(self, &self->trial);
    em_hunt_point(self, 2, self->trial.points); /* the witness so far may be a saddle of both */
    double reach = sqrt(em_squared_distance(self->d, self->trial.points, self->search.anchor));
    if (!(reach > 0))
        return self->ctx->status;
    EM_TRY(em_polish(&growth, self->search.region, reach, false, self->trial.points));
    return polish_trial(self, true, found);
}

/* Tries every draw at the witness's points, and optimises again for the worst of them. */
static em_status change_draw(em_hunt *self, em_candidate *found)
{
    size_t worst = found->draw;
    double cost = found->reading.cost;
    em_hunt_copy(self, found, &self->trial);
    for (self->trial.draw = 0; self->trial.draw < self->ratio->subject->sample.n;
         self->trial.draw++) {
        em_hunt_read(self, &self->trial);
        if (self->trial.reading.cost < cost) {
            cost = self->trial.reading.cost;
            worst = self->trial.draw;
        }
    }
    self->trial.draw = worst;
    return worst == found->draw ? self->ctx->status : polish_trial(self, false, found);
}

/* Ten times the median change of the ratio under shifts so small that only rounding can tell. They
 * go both ways, since a point may lie right beside a kink. */
static double rounding_error(em_hunt *self, const em_candidate *found)
{
    double changes[6];
    for (int k = 0; k < 6; k++) {
        em_hunt_copy(self, found, &self->trial);
        em_scale(self->size, 1 + (k % 2 ? 3.7e-14 : -3.7e-14) * (k + 1), found->points,
                 self->trial.points);
        em_hunt_read(self, &self->trial);
        changes[k] = fabs(self->trial.reading.ratio - found->reading.ratio);
    }
    em_sort_range(self->ctx, 6, changes, 2, 2);
    return isfinite(changes[2]) ? 10 * changes[2] : 0;
}

/* Closes the pair in for as long as that raises the ratio by more than rounding could. */
static bool close_in(em_hunt *self, em_candidate *found)
{
    self->ratio->near = 0;
    double first = found->reading.ratio;
    for (int halvings = 0; halvings < 16; halvings++) {
        double error = rounding_error(self, found), before = found->reading.ratio;
        em_hunt_copy(self, found, &self->trial);
        em_hunt_halve(self, &self->trial);
        double after = self->trial.reading.ratio;
        if (!isfinite(after) || !em_hunt_prefers(self, after, before) ||
            fabs(after - before) <= 10 * error + 1e-5 * fmax(fabs(before), self->ratio->unit))
            break;
        em_hunt_copy(self, &self->trial, found);
    }
    return found->reading.ratio / first > 8 && fabs(found->reading.ratio) > self->ratio->unit;
}

/* Half the largest of a few widths of the region. */
static double region_radius(em_hunt *self, double p)
{
    size_t d = self->d;
    double *a = self->ratio->work, *b = a + d, radius = 0, width;
    em_rng rng = em_rng_seed(0, 0);
    for (int k = 0; k < 4; k++) {
        em_rng_fill(&rng, (em_law){EM_NORMAL, 0}, d, a);
        em_scale(d, -1, a, b);
        em_lmo(self->search.region, 1, a, a);
        em_lmo(self->search.region, 1, b, b);
        em_axpy(d, -1, a, b);
        em_norm(d, 1, p, b, &width);
        radius = fmax(radius, width / 2);
    }
    return radius;
}

static em_status prepare(em_hunt *self)
{
    em_context *ctx = self->ctx;
    em_ratio *ratio = self->ratio;
    size_t starts = self->search.starts;
    ratio->work = EM_NEW(ctx, double, EM_RATIO_WORK * self->d);
    self->work = EM_NEW(ctx, double, em_set_work_size(self->search.region, 1));
    self->best = EM_NEW(ctx, em_candidate, starts);
    double *room = EM_NEW(ctx, double, (starts + 2) * self->size);
    EM_TRY(ctx->status);
    for (size_t k = 0; k < starts; k++)
        self->best[k] = (em_candidate){.points = room + k * self->size, .reading.cost = INFINITY};
    self->trial.points = room + starts * self->size;
    self->other.points = self->trial.points + self->size;
    ratio->size = region_radius(self, 2);
    ratio->unit = 1e-100;
    if (!(ratio->size > 0 && ratio->size < INFINITY))
        return em_fail(ctx, EM_INVALID, "the domain must be bounded, and more than one point");
    if (em_ratio_is_of_pair(ratio)) {
        ratio->far = PAIR_LENGTH * region_radius(self, ratio->p);
        ratio->near = ratio->far / 4;
    }
    return EM_OK;
}

em_status em_search_ratio(em_ratio *ratio, const em_search *search, em_witness *witness)
{
    size_t d = search->region->d;
    em_hunt self = {.ratio = ratio, .search = *search, .ctx = ratio->subject->problem->ctx, .d = d};
    self.size = (1 + em_ratio_is_of_pair(ratio)) * d;
    em_candidate found = {.points = witness->points, .reading.cost = INFINITY};
    EM_TRY(prepare(&self));
    EM_TRY(em_hunt_probe(&self, witness));
    for (size_t k = 0; k < search->starts && self.best[k].reading.cost < INFINITY; k++) {
        em_hunt_copy(&self, self.best + k, &self.trial);
        EM_TRY(polish_trial(&self, true, &found));
    }
    for (size_t k = 0; k < search->hint_count; k++) {
        memcpy(self.trial.points, search->hints + k * d, d * sizeof(double));
        if (ratio->kind == EM_GROWTH)
            em_hunt_pull_in(&self, self.trial.points);
        EM_TRY(polish_trial(&self, true, &found));
    }
    if (found.reading.cost < INFINITY && ratio->kind == EM_PL)
        EM_TRY(start_from_growth(&self, &found));
    if (found.reading.cost < INFINITY)
        EM_TRY(polish_winner(&self, &found));
    witness->reading = found.reading;
    if (found.reading.cost == INFINITY)
        return EM_OK;
    if (ratio->subject->kind == EM_OF_LOSS)
        EM_TRY(change_draw(&self, &found));
    if (ratio->kind == EM_SMOOTHNESS || ratio->kind == EM_CURVATURE)
        witness->unbounded = close_in(&self, &found);
    witness->error = rounding_error(&self, &found);
    if (search->measure_cancellation) {
        em_hunt_point(&self, 0, self.trial.points);
        witness->cancelled = em_cancelled_size(ratio->subject, self.trial.points,
                                               ratio->kind == EM_PL ? found.points : search->anchor,
                                               ratio->least, ratio->work);
    }
    ratio->subject->chosen = witness->draw = found.draw;
    /* With the slope, since the rounding of an excess depends on the gradient. */
    witness->reading = em_ratio_read(ratio, found.points, self.other.points);
    return self.ctx->status;
}
