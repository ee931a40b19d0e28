#include "stochastic/search.h"

#include "base/sort.h"
#include "base/vector.h"
#include "stochastic/cancellation.h"
#include "stochastic/polish.h"

#include <math.h>
#include <string.h>

/* A ratio of a pair is a mean over its segment, so short pairs have the extremes. This length, as a
 * share of the region's radius, is short without much rounding. */
static const double PAIR_LENGTH = 1e-3;

typedef struct {
    double *points;
    em_reading reading;
    size_t draw;
} candidate;

typedef struct {
    em_ratio *ratio;
    em_search search;
    em_context *ctx;
    size_t d, size; /* of one point, and of a candidate's */
    candidate *best, trial, other;
    double *work;
} hunt;

static void read_at(hunt *self, candidate *at)
{
    self->ratio->subject->chosen = at->draw;
    at->reading = em_ratio_read(self->ratio, at->points, NULL);
}

static void copy(const hunt *self, const candidate *from, candidate *to)
{
    memcpy(to->points, from->points, self->size * sizeof(double));
    to->reading = from->reading;
    to->draw = from->draw;
}

/* Keeps the trial if it is among the best, which stay in order. Ties are mostly mirror images. */
static void consider(hunt *self)
{
    double cost = self->trial.reading.cost;
    size_t last = self->search.starts - 1, k = 0;
    while (k <= last && !(cost < self->best[k].reading.cost + 1e-12))
        k++;
    if (k > last || !(cost < self->best[k].reading.cost - 1e-12))
        return;
    candidate dropped = self->best[last];
    memmove(self->best + k + 1, self->best + k, (last - k) * sizeof dropped);
    self->best[k] = dropped;
    copy(self, &self->trial, self->best + k);
}

/* Probe number k: toward a corner, an axis, the diagonal or anywhere; all the way, or part of it.
 */
static void choose_point(hunt *self, size_t k, double *x)
{
    em_search *search = &self->search;
    size_t d = self->d, shape = k % 4, depth = k / 4 % 3;
    em_rng_fill(&search->rng, (em_law){shape == 3 ? EM_SIGN : EM_NORMAL, 0}, d, x);
    if (shape == 1) {
        size_t turn = k / 12, axis = turn < 2 * d ? turn / 2 : em_rng_below(&search->rng, d);
        em_fill(d, 0, x);
        x[axis] = turn % 2 ? -1 : 1;
    } else if (shape == 3 && k < 24) {
        em_fill(d, k < 12 ? 1 : -1, x);
    }
    if (shape == 0) {
        em_lmo(search->region, 1, x, x);
    } else {
        double length = (shape == 2 ? 1 : 2) * self->ratio->size / sqrt(em_dot(d, x, x));
        em_combine(d, 1, search->anchor, length, x, x);
        em_project(search->region, 1, x, x, self->work);
    }
    double share = pow(em_rng_uniform(&search->rng), depth == 2 ? 4 : (double)depth);
    em_combine(d, share, x, 1 - share, search->anchor, x);
}

/* Sends x the way in which the gradient turns aside from the ray through x. In high dimension that
 * reveals a special direction which no random probe comes near. */
static void steer(hunt *self, double *x)
{
    size_t d = self->d;
    const double *anchor = self->search.anchor;
    double *turn = self->ratio->work, *ray = turn + d;
    self->ratio->subject->chosen = self->trial.draw;
    em_subject_value(self->ratio->subject, x, turn);
    em_subject_value(self->ratio->subject, anchor, ray);
    em_axpy(d, -1, ray, turn);
    em_combine(d, 1, x, -1, anchor, ray);
    double square = em_dot(d, ray, ray);
    em_axpy(d, -em_dot(d, turn, ray) / square, ray, turn);
    double length = sqrt(square / em_dot(d, turn, turn));
    if (isfinite(length)) {
        em_combine(d, 1, anchor, em_rng_next(&self->search.rng) % 2 ? length : -length, turn, x);
        em_project(self->search.region, 1, x, x, self->work);
    }
}

/* Moves x toward its nearest solution until it is no farther than the ratio allows. */
static void pull_in(hunt *self, double *x)
{
    const em_ratio *ratio = self->ratio;
    double *solution = ratio->work, *away = solution + self->d, distance;
    ratio->nearest(ratio->user, x, solution);
    em_combine(self->d, 1, x, -1, solution, away);
    em_norm(self->d, 1, ratio->p, away, &distance);
    if (distance > ratio->far) {
        em_combine(self->d, 1, solution, ratio->far / distance, away, x);
        em_project(self->search.region, 1, x, x, self->work);
    }
}

static bool is_more_extreme(const hunt *self, double a, double b)
{
    return self->ratio->kind == EM_CURVATURE ? a < b : a > b;
}

/* Keeps the half of a pair's segment with the more extreme ratio, which is no less so than the
 * whole's. A kink cannot escape this, as it does a gradient search. */
static void halve(hunt *self, candidate *pair)
{
    size_t d = self->d;
    copy(self, pair, &self->other);
    em_combine(d, 0.5, pair->points, 0.5, pair->points + d, pair->points + d);
    memcpy(self->other.points, pair->points + d, d * sizeof(double));
    read_at(self, pair);
    read_at(self, &self->other);
    if (is_more_extreme(self, self->other.reading.ratio, pair->reading.ratio))
        copy(self, &self->other, pair);
}

static void choose_pair(hunt *self, size_t k)
{
    size_t d = self->d;
    const em_ratio *ratio = self->ratio;
    double *x = self->trial.points, *y = x + d, length;
    if (k % 5 < 2)
        memcpy(y, self->search.anchor, d * sizeof *y);
    else
        choose_point(self, em_rng_below(&self->search.rng, self->search.probes), y);
    em_combine(d, 1, y, -1, x, ratio->work);
    em_norm(d, 1, ratio->p, ratio->work, &length);
    if (ratio->kind == EM_SPREAD && length > ratio->far)
        em_combine(d, 1, x, ratio->far / length, ratio->work, y);
    read_at(self, &self->trial);
    while (self->trial.reading.distance > 1.01 * ratio->far && self->ctx->status == EM_OK)
        halve(self, &self->trial);
}

static em_status probe(hunt *self, em_witness *witness)
{
    em_ratio *ratio = self->ratio;
    double typical = 0;
    for (size_t k = 0; k < self->search.probes; k++) {
        self->trial.draw = ratio->subject->kind == EM_OF_LOSS ? k % ratio->subject->sample.n : 0;
        choose_point(self, k, self->trial.points);
        if (k % 7 == 6 && ratio->kind != EM_SPREAD)
            steer(self, self->trial.points);
        if (ratio->kind == EM_GROWTH)
            pull_in(self, self->trial.points);
        if (em_ratio_is_of_pair(ratio))
            choose_pair(self, k);
        else
            read_at(self, &self->trial);
        EM_TRY(self->ctx->status);
        const em_reading *reading = &self->trial.reading;
        witness->skipped += isnan(reading->cost) != 0;
        if (isfinite(reading->cost))
            typical += fabs(ratio->kind == EM_GROWTH ? reading->excess : reading->ratio);
        if (ratio->kind == EM_CURVATURE && isfinite(reading->cost))
            self->trial.reading.cost = reading->ratio; /* until `unit` is known */
        consider(self);
    }
    typical /= (double)self->search.probes;
    if (ratio->kind == EM_GROWTH) /* a flat direction may be a difference of terms this large */
        ratio->offset += typical * (ratio->near == ratio->far);
    else if (ratio->kind == EM_CURVATURE && typical > 0)
        ratio->unit = typical;
    return EM_OK;
}

/* Optimises the trial, and makes it the witness if it is the best so far. */
static em_status polish_trial(hunt *self, bool rough, candidate *found)
{
    const em_ratio *ratio = self->ratio;
    read_at(self, &self->trial);
    if (!isfinite(self->trial.reading.cost))
        return self->ctx->status;
    double reach = ratio->size;
    if (ratio->kind == EM_GROWTH) {
        ratio->nearest(ratio->user, self->trial.points, ratio->work);
        reach = sqrt(em_squared_distance(self->d, self->trial.points, ratio->work));
    }
    EM_TRY(em_polish(ratio, self->search.region, reach, rough, self->trial.points));
    if (ratio->kind == EM_GROWTH && ratio->near < ratio->far)
        pull_in(self, self->trial.points);
    read_at(self, &self->trial);
    if (self->trial.reading.cost < found->reading.cost)
        copy(self, &self->trial, found);
    return self->ctx->status;
}

/* Most of the work is in the last digits, so only the best start gets them. A curvature far below
 * the typical one becomes the unit meanwhile, or its own digits would not count. */
static em_status polish_winner(hunt *self, candidate *found)
{
    em_ratio *ratio = self->ratio;
    double unit = ratio->unit;
    if (ratio->kind == EM_CURVATURE)
        ratio->unit = fmin(unit, fmax(fabs(found->reading.ratio), 1e-6 * unit));
    read_at(self, found);
    copy(self, found, &self->trial);
    EM_TRY(polish_trial(self, false, found));
    ratio->unit = unit;
    read_at(self, found);
    return self->ctx->status;
}

/* Tries every draw at the witness's points, and optimises again for the worst of them. */
static em_status change_draw(hunt *self, candidate *found)
{
    size_t worst = found->draw;
    double cost = found->reading.cost;
    copy(self, found, &self->trial);
    for (self->trial.draw = 0; self->trial.draw < self->ratio->subject->sample.n;
         self->trial.draw++) {
        read_at(self, &self->trial);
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
static double rounding_error(hunt *self, const candidate *found)
{
    double changes[6];
    for (int k = 0; k < 6; k++) {
        copy(self, found, &self->trial);
        em_scale(self->size, 1 + (k % 2 ? 3.7e-14 : -3.7e-14) * (k + 1), found->points,
                 self->trial.points);
        read_at(self, &self->trial);
        changes[k] = fabs(self->trial.reading.ratio - found->reading.ratio);
    }
    em_sort_range(self->ctx, 6, changes, 2, 2);
    return isfinite(changes[2]) ? 10 * changes[2] : 0;
}

/* Closes the pair in for as long as that raises the ratio by more than rounding could. */
static bool close_in(hunt *self, candidate *found)
{
    self->ratio->near = 0;
    double first = found->reading.ratio;
    for (int halvings = 0; halvings < 16; halvings++) {
        double error = rounding_error(self, found), before = found->reading.ratio;
        copy(self, found, &self->trial);
        halve(self, &self->trial);
        double after = self->trial.reading.ratio;
        if (!isfinite(after) || !is_more_extreme(self, after, before) ||
            fabs(after - before) <= 10 * error + 1e-5 * fmax(fabs(before), self->ratio->unit))
            break;
        copy(self, &self->trial, found);
    }
    return found->reading.ratio / first > 8 && fabs(found->reading.ratio) > self->ratio->unit;
}

/* Half the largest of a few widths of the region. */
static double region_radius(hunt *self, double p)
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

static em_status prepare(hunt *self)
{
    em_context *ctx = self->ctx;
    em_ratio *ratio = self->ratio;
    size_t starts = self->search.starts;
    ratio->work = EM_NEW(ctx, double, EM_RATIO_WORK * self->d);
    self->work = EM_NEW(ctx, double, em_set_work_size(self->search.region, 1));
    self->best = EM_NEW(ctx, candidate, starts);
    double *room = EM_NEW(ctx, double, (starts + 2) * self->size);
    EM_TRY(ctx->status);
    for (size_t k = 0; k < starts; k++)
        self->best[k] = (candidate){.points = room + k * self->size, .reading.cost = INFINITY};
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
    hunt self = {.ratio = ratio, .search = *search, .ctx = ratio->subject->problem->ctx, .d = d};
    self.size = (1 + em_ratio_is_of_pair(ratio)) * d;
    candidate found = {.points = witness->points, .reading.cost = INFINITY};
    EM_TRY(prepare(&self));
    EM_TRY(probe(&self, witness));
    for (size_t k = 0; k < search->starts && self.best[k].reading.cost < INFINITY; k++) {
        copy(&self, self.best + k, &self.trial);
        EM_TRY(polish_trial(&self, true, &found));
    }
    for (size_t k = 0; k < search->hint_count; k++) {
        memcpy(self.trial.points, search->hints + k * d, d * sizeof(double));
        if (ratio->kind == EM_GROWTH)
            pull_in(&self, self.trial.points);
        EM_TRY(polish_trial(&self, true, &found));
    }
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
        choose_point(&self, 0, self.trial.points);
        witness->cancelled = em_cancelled_size(ratio->subject, self.trial.points,
                                               ratio->kind == EM_PL ? found.points : search->anchor,
                                               ratio->least, ratio->work);
    }
    ratio->subject->chosen = witness->draw = found.draw;
    /* With the slope, since the rounding of an excess depends on the gradient. */
    witness->reading = em_ratio_read(ratio, found.points, self.other.points);
    return self.ctx->status;
}
