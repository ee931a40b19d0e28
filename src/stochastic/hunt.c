#include "stochastic/hunt.h"

#include "base/vector.h"

#include <math.h>

/* Keeps the trial if it is among the best, which stay in order. Ties are mostly mirror images. */
static void consider(em_hunt *self)
{
    double cost = self->trial.reading.cost;
    size_t last = self->search.starts - 1, k = 0;
    while (k <= last && !(cost < self->best[k].reading.cost + 1e-12))
        k++;
    if (k > last || !(cost < self->best[k].reading.cost - 1e-12))
        return;
    em_candidate dropped = self->best[last];
    memmove(self->best + k + 1, self->best + k, (last - k) * sizeof dropped);
    self->best[k] = dropped;
    em_hunt_copy(self, &self->trial, self->best + k);
}

void em_hunt_point(em_hunt *self, size_t k, double *x)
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
static void steer(em_hunt *self, double *x)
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

void em_hunt_pull_in(em_hunt *self, double *x)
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

void em_hunt_halve(em_hunt *self, em_candidate *pair)
{
    size_t d = self->d;
    em_hunt_copy(self, pair, &self->other);
    em_combine(d, 0.5, pair->points, 0.5, pair->points + d, pair->points + d);
    memcpy(self->other.points, pair->points + d, d * sizeof(double));
    em_hunt_read(self, pair);
    em_hunt_read(self, &self->other);
    if (em_hunt_prefers(self, self->other.reading.ratio, pair->reading.ratio))
        em_hunt_copy(self, &self->other, pair);
}

static void choose_pair(em_hunt *self, size_t k)
{
    size_t d = self->d;
    const em_ratio *ratio = self->ratio;
    double *x = self->trial.points, *y = x + d, length;
    if (k % 5 < 2)
        memcpy(y, self->search.anchor, d * sizeof *y);
    else
        em_hunt_point(self, em_rng_below(&self->search.rng, self->search.probes), y);
    em_combine(d, 1, y, -1, x, ratio->work);
    em_norm(d, 1, ratio->p, ratio->work, &length);
    if (ratio->kind == EM_SPREAD && length > ratio->far)
        em_combine(d, 1, x, ratio->far / length, ratio->work, y);
    em_hunt_read(self, &self->trial);
    while (self->trial.reading.distance > 1.01 * ratio->far && self->ctx->status == EM_OK)
        em_hunt_halve(self, &self->trial);
}

em_status em_hunt_probe(em_hunt *self, em_witness *witness)
{
    em_ratio *ratio = self->ratio;
    double typical = 0;
    for (size_t k = 0; k < self->search.probes; k++) {
        self->trial.draw = ratio->subject->kind == EM_OF_LOSS ? k % ratio->subject->sample.n : 0;
        em_hunt_point(self, k, self->trial.points);
        if (k % 7 == 6 && ratio->kind != EM_SPREAD)
            steer(self, self->trial.points);
        if (ratio->kind == EM_GROWTH)
            em_hunt_pull_in(self, self->trial.points);
        if (em_ratio_is_of_pair(ratio))
            choose_pair(self, k);
        else
            em_hunt_read(self, &self->trial);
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
