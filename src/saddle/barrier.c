#include "saddle/barrier.h"

#include "base/vector.h"

#include <math.h>

/* The pairs of one coordinate: a simplex has the first, a box two, and a ball all three. */
enum { BELOW, ABOVE, SHARE };

/* A share's own equation is  stiffness * d_share = demand - change + coupling * move. */
typedef struct em_share {
    double reach, slope; /* radius t^(1/p), and its derivative in t */
    double stiffness, demand, coupling;
} share;

static size_t pairs_each(const em_set *set)
{
    return set->kind == EM_SIMPLEX ? 1 : set->kind == EM_BOX || set->p == INFINITY ? 2 : 3;
}

static bool is_fixed(const em_set *set, size_t i)
{
    return set->kind == EM_BOX ? set->lower[i] == set->upper[i] : set->radius == 0;
}

static void add_set(em_barrier *barrier, const em_set *set, size_t at)
{
    if (set->kind == EM_PRODUCT) {
        for (size_t k = 0; k < set->part_count; at += set->parts[k++].d)
            add_set(barrier, &set->parts[k], at);
        return;
    }
    size_t each = pairs_each(set);
    barrier->pieces[barrier->piece_count++] = (em_piece){set, at, barrier->pairs, barrier->ties, 0};
    barrier->ties += each != 2;
    double even = 1 / (double)set->d, *z = barrier->z + at;
    for (size_t i = 0; i < set->d; i++) {
        double room = set->kind == EM_BOX ? set->upper[i] / 2 - set->lower[i] / 2
                                          : set->radius * pow(even, 1 / set->p);
        z[i] = set->kind == EM_BOX ? set->lower[i] + room : set->kind == EM_SIMPLEX ? room : 0;
        for (size_t k = 0; k < each; k++)
            barrier->slack[barrier->pairs++] = k == SHARE ? even : is_fixed(set, i) ? 1 : room;
    }
}

em_status em_barrier_start(const em_bracket *bracket, em_barrier *barrier)
{
    em_context *ctx = bracket->monitor->ctx;
    size_t d = bracket->size;
    *barrier = (em_barrier){.size = d,
                            .pieces = EM_NEW(ctx, em_piece, d),
                            .z = EM_NEW(ctx, double, d),
                            .slack = EM_NEW(ctx, double, 3 * d),
                            .dual = EM_NEW(ctx, double, 3 * d),
                            .shares = EM_NEW(ctx, share, d)};
    EM_TRY(ctx->status);
    EM_EACH_SIDE (side)
        add_set(barrier, bracket->sets[side], bracket->at[side]);
    return EM_OK;
}

/* Returns the coordinate's bend, once its share is eliminated. */
static double expand_share(const em_set *ball, const double *slack, const double *dual, share *s)
{
    double t = slack[SHARE], below = dual[BELOW] / slack[BELOW], above = dual[ABOVE] / slack[ABOVE];
    s->reach = ball->radius * pow(t, 1 / ball->p);
    s->slope = s->reach / (ball->p * t);
    double own = (dual[SHARE] + (dual[BELOW] + dual[ABOVE]) * s->slope * (1 - 1 / ball->p)) / t;
    s->stiffness = own + (below + above) * s->slope * s->slope;
    s->coupling = (above - below) * s->slope;
    return (4 * below * s->slope * above * s->slope + (below + above) * own) / s->stiffness;
}

void em_barrier_expand(const em_barrier *barrier, double *bend, double *normals, double *give)
{
    em_fill(barrier->ties, 0, give);
    for (size_t k = 0; k < barrier->piece_count; k++) {
        const em_piece *piece = barrier->pieces + k;
        size_t each = pairs_each(piece->set), row = piece->tie * barrier->size;
        const double *slack = barrier->slack + piece->pair, *dual = barrier->dual + piece->pair;
        for (size_t i = 0; i < piece->set->d; i++, slack += each, dual += each) {
            size_t at = piece->at + i;
            share *s = barrier->shares + at;
            bend[at] = dual[BELOW] / slack[BELOW];
            if (each == 1) {
                normals[row + at] = 1;
            } else if (each == 2) {
                bend[at] += dual[ABOVE] / slack[ABOVE];
            } else {
                bend[at] = expand_share(piece->set, slack, dual, s);
                normals[row + at] = s->coupling / s->stiffness;
                give[piece->tie] += 1 / s->stiffness;
            }
            bend[at] = is_fixed(piece->set, i) ? 1e200 : bend[at];
        }
    }
}

/* What a ball's slack lacks of its true value, since a step takes the power for a line. */
static double lag(const share *s, double z, const double *slack, int which)
{
    return s->reach + (which == BELOW ? z : -z) - slack[which];
}

void em_barrier_pull(const em_barrier *barrier, const double *target, double *pull, double *right)
{
    for (size_t k = 0; k < barrier->piece_count; k++) {
        const em_piece *piece = barrier->pieces + k;
        size_t each = pairs_each(piece->set), pair = piece->pair;
        double sum = each == 1 ? -piece->set->radius : -1;
        for (size_t at = piece->at; at < piece->at + piece->set->d; at++, pair += each) {
            const double *slack = barrier->slack + pair, *dual = barrier->dual + pair;
            double z = barrier->z[at], push[2] = {0};
            share *s = barrier->shares + at;
            for (int j = BELOW; j <= (each > 1 ? ABOVE : BELOW); j++)
                push[j] =
                    (target[pair + j] - (each == 3 ? dual[j] * lag(s, z, slack, j) : 0)) / slack[j];
            pull[at] += push[BELOW] - push[ABOVE];
            if (each == 1) {
                pull[at] -= piece->multiplier;
                sum += z;
            } else if (each == 3) {
                s->demand = s->slope * (push[BELOW] + push[ABOVE]) +
                            target[pair + SHARE] / slack[SHARE] - piece->multiplier;
                pull[at] += s->coupling * s->demand / s->stiffness;
                sum += slack[SHARE] + s->demand / s->stiffness;
            }
        }
        if (each != 2)
            right[piece->tie] = sum;
    }
}

void em_barrier_recover(const em_barrier *barrier, const double *target, const double *move,
                        const double *change, double *d_slack, double *d_dual)
{
    const double *slack = barrier->slack, *dual = barrier->dual;
    for (size_t k = 0; k < barrier->piece_count; k++) {
        const em_piece *piece = barrier->pieces + k;
        size_t each = pairs_each(piece->set), pair = piece->pair;
        for (size_t at = piece->at; at < piece->at + piece->set->d; at++, pair += each) {
            double *step = d_slack + pair;
            step[BELOW] = move[at];
            if (each > 1)
                step[ABOVE] = -move[at];
            if (each < 3)
                continue;
            const share *s = barrier->shares + at;
            step[SHARE] = (s->demand - change[piece->tie] + s->coupling * move[at]) / s->stiffness;
            for (int j = BELOW; j <= ABOVE; j++)
                step[j] += s->slope * step[SHARE] + lag(s, barrier->z[at], slack + pair, j);
        }
    }
    for (size_t k = 0; k < barrier->pairs; k++)
        d_dual[k] = (target[k] - dual[k] * d_slack[k]) / slack[k] - dual[k];
}

void em_barrier_advance(const em_barrier *barrier, double step, const double *move,
                        const double *change)
{
    em_axpy(barrier->size, step, move, barrier->z);
    for (size_t k = 0; k < barrier->piece_count; k++) {
        em_piece *piece = barrier->pieces + k;
        const em_set *set = piece->set;
        double *z = barrier->z + piece->at, norm = 0;
        if (pairs_each(set) != 2)
            piece->multiplier += step * change[piece->tie];
        if (set->kind == EM_BALL)
            em_norm(set->d, 1, set->p, z, &norm);
        if (norm > 0 && norm > set->radius)
            em_scale(set->d, set->radius / norm, z, z);
    }
}
