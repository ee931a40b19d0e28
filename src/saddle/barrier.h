/* The two sets of a saddle as the constraints of an interior-point method. A coordinate of a ball
 * has |z| <= radius t^(1/p), for shares t that add up to 1, so all that is curved has one variable.
 * With slacks and shares eliminated, the sets put these terms into Newton's equations:
 *
 *     bend * move + sum over the ties of normal * change = pull,    for each coordinate;
 *     give * change - <normal, move> = right,                       for each tie,
 *
 * where a tie is the sum of a simplex or of a ball's shares, and `change` is its multiplier's. */
#ifndef EM_BARRIER_H
#define EM_BARRIER_H

#include "saddle/bracket.h"

typedef struct {
    const em_set *set; /* not a product */
    size_t at, pair;   /* its first coordinate, and its first complementary pair */
    size_t tie;        /* if it has one */
    double multiplier;
} em_piece;

typedef struct {
    size_t size, piece_count, ties, pairs;
    em_piece *pieces;
    double *z, *slack, *dual;
    struct em_share *shares; /* for each coordinate of a ball */
} em_barrier;

/* Starts z at the centres of the sets, and takes scratch. The caller sets `dual`. */
em_status em_barrier_start(const em_bracket *bracket, em_barrier *barrier);

/* `normals` has a row for each tie, and starts as zeros. */
void em_barrier_expand(const em_barrier *barrier, double *bend, double *normals, double *give);

/* Aims each pair's product at its target. Adds to `pull`, and sets `right`. */
void em_barrier_pull(const em_barrier *barrier, const double *target, double *pull, double *right);

/* The steps of the pairs, after em_barrier_pull and the solution of the equations. */
void em_barrier_recover(const em_barrier *barrier, const double *target, const double *move,
                        const double *change, double *d_slack, double *d_dual);

/* Moves the multipliers and z, which stays in the sets to rounding. */
void em_barrier_advance(const em_barrier *barrier, double step, const double *move,
                        const double *change);

#endif
