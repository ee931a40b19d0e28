/* The level method: step to the point nearest the best one at which every tangent so far lies below
 * a level. If there is none, the tangents that prove it raise the lower bound. */
#include "convex/probe.h"

#include "base/vector.h"
#include "convex/polyhedron.h"

#include <math.h>

enum { MOST_ACTIVE = 1000 };

/* The tangent offset + length <normal, x>; or, with length 0, a face of the set. */
typedef struct {
    em_half_space half;
    double offset, length;
    int64_t last_used;
} cut;

typedef struct {
    em_probe *probe;
    em_polyhedron region;
    cut *cuts;
    size_t count, capacity;
    int64_t clock;
    double steepest, last_length, *normals, *spare;
} model;

/* When the store is full, the idle cut that was used longest ago makes room. */
static cut *new_cut(model *self)
{
    cut *chosen = NULL;
    if (self->count < self->capacity) {
        chosen = &self->cuts[self->count];
        chosen->half.normal = self->normals + self->count++ * self->probe->d;
    } else {
        for (cut *c = self->cuts; c < self->cuts + self->count; c++)
            if (!c->half.active && (!chosen || c->last_used < chosen->last_used))
                chosen = c;
    }
    chosen->last_used = ++self->clock;
    return chosen;
}

static void add_tangent(model *self, const double *x, double value, const double *slope)
{
    size_t d = self->probe->d;
    double length;
    em_norm(d, 1, 2, slope, &length);
    if (!(length > 1e-300))
        return;
    cut *tangent = new_cut(self);
    em_scale(d, 1 / length, slope, tangent->half.normal);
    tangent->offset = value - em_dot(d, slope, x);
    tangent->length = self->last_length = length;
}

/* The half-space that x violates most, beyond what changes P by `slack`; NULL if none. */
static cut *most_violated(model *self, double slack)
{
    size_t d = self->probe->d;
    const double *x = self->region.x;
    double bound, allowed = slack / self->steepest, worst = 0;
    cut *chosen = NULL;
    for (cut *c = self->cuts; c < self->cuts + self->count; c++) {
        double distance = c->half.active ? 0 : em_dot(d, c->half.normal, x) - c->half.bound;
        if (distance > worst && (c->length > 0 ? distance * c->length > slack : distance > allowed))
            worst = distance, chosen = c;
    }
    double outside = em_separate(self->probe->problem->mirror->set, x, self->spare, &bound);
    if (outside > allowed && outside > 2 * worst) {
        chosen = new_cut(self);
        em_scale(d, 1, self->spare, chosen->half.normal);
        chosen->half.bound = bound;
        chosen->length = 0;
    }
    return chosen;
}

/* The multipliers weigh the tangents into one, whose least value on the set is exact whatever
 * rounding did to them. */
static void raise_lower_bound(model *self)
{
    size_t d = self->probe->d;
    double total = 0, offset = 0;
    em_fill(d, 0, self->spare);
    for (cut *c = self->cuts; c < self->cuts + self->count; c++) {
        if (c->half.multiplier > 0 && c->length > 0) {
            total += c->half.multiplier / c->length;
            offset += c->half.multiplier / c->length * c->offset;
            em_axpy(d, c->half.multiplier, c->half.normal, self->spare);
        }
        c->half.multiplier = 0;
        c->last_used = c->half.active ? self->clock : c->last_used;
    }
    if (total > 0 && total < INFINITY) {
        em_scale(d, 1 / total, self->spare, self->spare);
        em_probe_minorant(self->probe, offset / total, self->spare);
    }
}

/* Whether some point of the set is `depth` below the best value under every tangent. */
static bool find_point(model *self, double depth)
{
    em_probe *probe = self->probe;
    for (cut *c = self->cuts; c < self->cuts + self->count; c++)
        if (c->length > 0)
            c->half.bound = (probe->monitor->value - c->offset - depth) / c->length;
    /* A point left just outside the set must not escape the tangent at its own projection. */
    em_norm(probe->d, 1, 2, probe->best_slope, &self->steepest);
    self->steepest = fmax(self->steepest, self->last_length);
    em_polyhedron_settle(&self->region);
    bool found = true;
    for (size_t round = 0; found && round < self->capacity && !em_stop_signal; round++) {
        cut *violated = most_violated(self, 0.1 * depth);
        if (!violated)
            break;
        violated->last_used = ++self->clock;
        found = em_polyhedron_enforce(&self->region, &violated->half);
    }
    raise_lower_bound(self);
    return found;
}

/* Backs towards the best point from where the loss is not finite. */
static void visit(model *self)
{
    em_probe *probe = self->probe;
    double *y = self->region.x;
    while (!em_probe_at(probe, y)) {
        if (em_monitor_done(probe->monitor))
            return;
        em_combine(probe->d, 0.5, probe->x, 0.5, probe->best, y);
    }
    add_tangent(self, probe->x, probe->value, probe->slope);
}

em_status em_level_method(em_probe *probe)
{
    em_monitor *monitor = probe->monitor;
    em_context *ctx = monitor->ctx;
    size_t d = probe->d, most_active = d < MOST_ACTIVE ? d : MOST_ACTIVE;
    model self = {.probe = probe, .capacity = 4 * most_active + 32};
    self.cuts = EM_NEW(ctx, cut, self.capacity);
    self.normals = EM_NEW(ctx, double, self.capacity *d);
    self.spare = EM_NEW(ctx, double, d);
    EM_TRY(em_polyhedron_init(ctx, d, most_active, probe->best, &self.region));

    add_tangent(&self, probe->best, monitor->value, probe->best_slope);
    double depth = 0.1 * probe->shortfall;
    while (!probe->endless && !em_monitor_done(monitor)) {
        depth = fmin(fmax(depth, 0.7 * em_monitor_target(monitor)), 0.5 * em_monitor_gap(monitor));
        double before = monitor->value;
        if (find_point(&self, depth)) {
            visit(&self);
            depth *= monitor->value < before - 0.5 * depth ? 2 : 1;
        } else {
            em_monitor_step(monitor, 1);
            depth *= 0.5;
        }
    }
    return ctx->status;
}
