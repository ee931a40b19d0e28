/* First-order methods for a convex-concave function on two bounded sets. */
#ifndef EM_SADDLE_H
#define EM_SADDLE_H

#include "saddle/bracket.h"
#include "trace/model.h"

typedef struct {
    em_bracket *bracket;
    void *data;
    /* f(z) and the field (grad_x f, -grad_y f). A failure is left in the context. */
    double (*evaluate)(void *data, const double *z, double *field);
    double passes; /* the cost of one evaluation */
    /* Optional: replaces one side of z by its exact best reply to the other. */
    void (*reply)(void *data, em_side side, double *z);
    /* Set if `evaluate` only estimates the field: offers the pair z to the bracket. */
    void (*certify)(void *data, const double *z);
    bool is_linear[2]; /* f is known to be, in that side */
} em_saddle;

/* Evaluates f at a pair of the sets, counts the pass, and offers the tangents there. Returns their
 * gap; NaN if f or its field is not finite. */
double em_saddle_offer(const em_saddle *saddle, const double *z, double *field);

/* A user's function of x and then y, as `evaluate` gives it. */
double em_model_field(em_model *model, size_t x_size, const double *z, double *field);

/* The weighted mean of pairs and of f's tangents at them, which bound f at the mean pair. */
typedef struct {
    double weight, level[2];
    double *z, *field;
} em_tangents;

em_status em_tangents_start(const em_bracket *bracket, em_tangents *mean);

/* The levels, as em_bracket_offer takes them, of the tangents at one pair. */
void em_tangent_levels(const em_bracket *bracket, const double *z, double value,
                       const double *field, double level[2]);

void em_tangents_add(const em_bracket *bracket, em_tangents *mean, double weight, const double *z,
                     double value, const double *field);

/* The number of steps of this cost that the budget allows; 0 if it does not say. */
double em_saddle_horizon(const em_monitor *monitor, double passes);

/* For methods whose steps are cheaper than a certificate: whether it is time for another. `due`
 * starts at 0. */
bool em_saddle_check_is_due(const em_monitor *monitor, double *due);

/* `bound` is the largest dual norm of each side's gradient; it grows if a larger one is met. */
em_status em_saddle_mirror_descent(const em_saddle *saddle, const em_block blocks[2],
                                   double bound[2]);

typedef struct {
    double step; /* 1 / L for the blocks' shares, or a guess of it */
    bool adaptive;
    bool pointwise;    /* certify each point too, and not only their mean */
    double max_passes; /* with gives_way; 0 for no limit */
    bool gives_way;    /* stop when progress is slow, even under a budget */
    /* If set, start here, and restart from the better of the last point and the mean. */
    const double *start;
} em_prox_options;

em_status em_saddle_mirror_prox(const em_saddle *saddle, const em_block blocks[2],
                                em_prox_options options);

/* How far a side moves between two pairs for each unit of change in its field. Only the part of
 * that change along the face it moved on counts. */
double em_saddle_softness(const em_bracket *bracket, em_side side, const double *z,
                          const double *field, const double *other_z, const double *other_field);

/* A quick try, for an f that is curved in both sides, from a guess of each side's step. */
em_status em_saddle_mixing(const em_saddle *saddle, const double steps[2], const double *start);

/* Replaces one side of z by its best reply to the other: exact if the saddle has `reply`, else
 * found from z to about `accuracy`. `error` bounds what a better reply would gain. */
em_status em_saddle_reply(const em_saddle *saddle, em_side side, double accuracy, double *z,
                          double *error);

/* An interior point, for a smooth f. A step takes em_saddle_interior_size evaluations, which is 0
 * if the problem is too large. Does nothing then, or if the monitor is done. */
em_status em_saddle_interior(const em_saddle *saddle);
size_t em_saddle_interior_size(const em_saddle *saddle);

/* Minimises each side's worst case in turn, by the level method, which neither kinks nor
 * ill-conditioning slow. Does nothing if the monitor is done. */
em_status em_saddle_level(const em_saddle *saddle);

typedef enum { EM_SADDLE_AUTO, EM_SADDLE_MIRROR_DESCENT, EM_SADDLE_MIRROR_PROX } em_saddle_method;

/* For a function of which nothing is known. The monitor's scale becomes the range of f over a few
 * points, or for EM_SADDLE_AUTO the size of the value if that is less. EM_INVALID if f proves not
 * convex-concave; the caller asks the monitor about the gap. */
em_status em_saddle_solve(const em_saddle *saddle, em_saddle_method method);

/* Only the part of em_saddle_solve that looks at a few points for signs that f is unfit. */
em_status em_saddle_check(const em_saddle *saddle);

#define EM_NOT_CONVEX_CONCAVE "the function is not convex in x and concave in y"

#endif
