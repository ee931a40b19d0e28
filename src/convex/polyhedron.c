#include "convex/polyhedron.h"

#include "base/vector.h"

#include <math.h>
#include <string.h>

/* A unit normal this close to the span of the active ones lies in it. */
static const double DEPENDENT = 1e-13;

em_status em_polyhedron_init(em_context *ctx, size_t d, size_t capacity, const double *centre,
                             em_polyhedron *set)
{
    *set = (em_polyhedron){.d = d, .capacity = capacity, .centre = centre};
    set->active = EM_NEW(ctx, em_half_space *, capacity);
    set->basis = EM_NEW(ctx, double, capacity *d);
    set->triangle = EM_NEW(ctx, double, capacity *capacity);
    set->x = EM_NEW(ctx, double, d);
    set->across = EM_NEW(ctx, double, d);
    set->along = EM_NEW(ctx, double, capacity);
    set->shares = EM_NEW(ctx, double, capacity);
    return ctx->status;
}

static double *column(const em_polyhedron *set, size_t j)
{
    return set->triangle + j * set->capacity;
}

/* shares = R^-1 along */
static void find_shares(em_polyhedron *set)
{
    memcpy(set->shares, set->along, set->count * sizeof(double));
    for (size_t j = set->count; j-- > 0;) {
        set->shares[j] /= column(set, j)[j];
        em_axpy(j, -set->shares[j], column(set, j), set->shares);
    }
}

static void rotate(double cosine, double sine, double *first, double *second)
{
    double rotated = cosine * *first + sine * *second;
    *second = cosine * *second - sine * *first;
    *first = rotated;
}

static void release(em_polyhedron *set, size_t leaving)
{
    set->active[leaving]->active = false;
    set->active[leaving]->multiplier = 0;
    set->count--;
    for (size_t j = leaving; j < set->count; j++) {
        set->active[j] = set->active[j + 1];
        memcpy(column(set, j), column(set, j + 1), (j + 2) * sizeof(double));
    }
    for (size_t j = leaving; j < set->count; j++) {
        double *pair = column(set, j) + j, length = sqrt(pair[0] * pair[0] + pair[1] * pair[1]);
        double cosine = pair[0] / length, sine = pair[1] / length;
        for (size_t k = j; k < set->count; k++)
            rotate(cosine, sine, column(set, k) + j, column(set, k) + j + 1);
        double *upper = set->basis + j * set->d, *lower = upper + set->d;
        em_combine(set->d, cosine, upper, sine, lower, set->across);
        em_combine(set->d, -sine, upper, cosine, lower, lower);
        memcpy(upper, set->across, set->d * sizeof(double));
    }
}

void em_polyhedron_settle(em_polyhedron *set)
{
    for (;;) {
        for (size_t j = 0; j < set->count; j++) {
            const em_half_space *half = set->active[j];
            double excess = em_dot(set->d, half->normal, set->centre) - half->bound;
            set->along[j] = (excess - em_dot(j, column(set, j), set->along)) / column(set, j)[j];
        }
        find_shares(set);
        size_t lowest = 0;
        for (size_t j = 0; j < set->count; j++) {
            set->active[j]->multiplier = set->shares[j];
            lowest = set->shares[j] < set->shares[lowest] ? j : lowest;
        }
        if (set->count == 0 || set->shares[lowest] >= 0)
            break;
        release(set, lowest);
    }
    memcpy(set->x, set->centre, set->d * sizeof(double));
    for (size_t j = 0; j < set->count; j++)
        em_axpy(set->d, -set->along[j], set->basis + j * set->d, set->x);
}

/* normal = Q along + across. Returns the length of `across`. */
static double split(em_polyhedron *set, const double *normal)
{
    memcpy(set->across, normal, set->d * sizeof(double));
    memset(set->along, 0, set->count * sizeof(double));
    double length = 1;
    /* A second round restores what cancellation lost. */
    for (int round = 0; round < 2 && (round == 0 || length < 0.1); round++) {
        for (size_t j = 0; j < set->count; j++) {
            double part = em_dot(set->d, set->basis + j * set->d, set->across);
            em_axpy(set->d, -part, set->basis + j * set->d, set->across);
            set->along[j] += part;
        }
        length = sqrt(em_dot(set->d, set->across, set->across));
    }
    return length;
}

static void admit(em_polyhedron *set, em_half_space *added, double length)
{
    size_t j = set->count++;
    memcpy(column(set, j), set->along, j * sizeof(double));
    column(set, j)[j] = length;
    em_scale(set->d, 1 / length, set->across, set->basis + j * set->d);
    set->active[j] = added;
    added->active = true;
    em_polyhedron_settle(set);
}

bool em_polyhedron_enforce(em_polyhedron *set, em_half_space *added)
{
    double excess = em_dot(set->d, added->normal, set->x) - added->bound;
    for (;;) {
        double length = split(set, added->normal), step = INFINITY;
        bool independent = length > DEPENDENT && set->count < set->capacity;
        find_shares(set);
        size_t leaving = set->count;
        for (size_t j = 0; j < set->count; j++) {
            if (set->shares[j] > 0 && set->active[j]->multiplier < step * set->shares[j]) {
                step = set->active[j]->multiplier / set->shares[j];
                leaving = j;
            }
        }
        if (independent && excess <= step * length * length) {
            admit(set, added, length);
            return true;
        }
        if (leaving == set->count)
            break;
        for (size_t j = 0; j < set->count; j++)
            set->active[j]->multiplier -= step * set->shares[j];
        excess -= step * length * length;
        release(set, leaving);
    }
    added->multiplier = 1;
    for (size_t j = 0; j < set->count; j++)
        set->active[j]->multiplier = -set->shares[j];
    return false;
}
