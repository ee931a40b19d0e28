/* A stochastic problem: minimise the risk F(x) = E f(x, xi) over a set.
 * Draws and points come in bundles (base/cpu.h) unless they are called plain. */
#ifndef EM_PROBLEM_H
#define EM_PROBLEM_H

#include "base/random.h"
#include "saddle/bracket.h"

typedef struct em_problem em_problem;
typedef struct em_sample em_sample; /* stochastic/sample.h */

/* What an offline method minimises: the sample's mean loss + mu (omega(x) - <tilt, x>). */
typedef struct {
    double mu;
    em_mirror mirror;   /* omega, for plain vectors */
    const double *tilt; /* grad omega at the centre; zeros when mu = 0 */
    double delta;       /* the gap to certify; 0 asks for 1e-9 of the value */
    bool worst;         /* the user chose delta, so a family may show what it costs */
} em_goal;

typedef struct {
    /* Sets law, draw_size, summary_size and work. */
    em_status (*init)(em_problem *problem);
    /* Turns variates of the law into draws, in place. Optional. */
    void (*prepare)(const em_problem *problem, size_t count, double *draws);
    /* The gradient of f in a lane is scale[lane] times the direction returned, which is `buffer`
     * or part of the draw. */
    const double *(*gradient)(const em_problem *problem, const double *x, const double *draw,
                              double *scale, double *buffer);
    void (*loss)(const em_problem *problem, const double *x, const double *draw, double *value);
    /* Optional, as add_values in trace/model.h. */
    bool (*add_losses)(const em_problem *problem, size_t count, const double *points,
                       const double *draw, double *sums);
    /* F(x) - min F at a plain x, and the gradient of F unless that is NULL. */
    double (*excess)(const em_problem *problem, const double *x, double *gradient);

    /* Optional: an offline answer from running sums, so that no draw is stored. */
    bool (*folds_for)(const em_problem *problem, const em_goal *goal);
    void (*fold)(const em_problem *problem, size_t count, const double *draws, double *summary);
    em_status (*minimise)(const em_problem *problem, const em_goal *goal, size_t n,
                          const double *plain_summary, double *plain_x);
    /* Optional, where no fold applies: a better way than em_sample_minimise, called like it. */
    em_status (*solve)(em_sample *sample, const em_goal *goal, double *plain_x);

    /* A saddle has these too; see stochastic/saddle.h. `reply` is optional. */
    double (*payoff)(const em_problem *problem, const double *z, double *field);
    void (*reply)(const em_problem *problem, em_side side, double *z);
} em_family;

/* A family's parameters, under the names of its Lua constructor. */
typedef struct {
    size_t k;
    double a, b, s, df, eta, gamma, mu, rho;
    double gamma_y;
    int part;             /* of a saddle's gap: 0 for all of it, 1 for x's, 2 for y's */
    const double *vector; /* d entries, such as the solution or a code */
    const struct em_population *dataset;
    const struct em_user *user;
} em_parameters;

/* Where the trial loop stands. A family that calls back to its host reads it to skip idle lanes,
 * and the host to say in which trial an error arose. */
typedef struct {
    void *host;
    size_t first, count; /* the lanes in use */
    uint64_t trial;      /* 0 outside any */
    bool side_by_side;   /* lane k is trial + k; else all lanes serve that one trial */
    size_t lane, n;      /* the lane last entered, and the sample size being worked towards */
} em_cursor;

static inline bool em_cursor_enter(em_cursor *cursor, size_t lane)
{
    bool in_use = lane >= cursor->first && lane - cursor->first < cursor->count;
    cursor->lane = in_use ? lane : cursor->lane;
    return in_use;
}

struct em_problem {
    em_context *ctx; /* owns the work space, and records a failure inside a family's function */
    const em_family *family;
    const em_set *domain;
    size_t d;
    em_parameters parameters;
    em_law law;
    size_t draw_size, summary_size; /* doubles in each lane */
    size_t packed_size; /* the variates that `prepare` unpacks into a draw; 0 means draw_size */
    double *work;
    struct em_sampler *sampler; /* if set, draws in place of the law (trace/model.h) */
    struct em_model *fused;     /* if set, its `both` is the family's loss and gradient at once */
    em_cursor *cursor;
    void *state;  /* the family's own */
    double slack; /* if positive, an excess further below 0 proves the least risk wrong */
};

/* `trials` trials side by side from this one on; or, if that is 0, all lanes for this one. */
static inline void em_cursor_at(const em_problem *problem, uint64_t trial, size_t trials, size_t n)
{
    if (problem->cursor)
        *problem->cursor = (em_cursor){
            problem->cursor->host, 0, trials ? trials : EM_LANES, trial, trials > 0, 0, n};
}

/* The next `count` draws of each lane's trial. */
void em_draw_trials(const em_problem *problem, em_streams *streams, size_t count, double *draws);

/* The next EM_LANES draws of one trial, one in each lane: the same numbers as em_draw_trials gives
 * that trial. `plain` is room for as many doubles as the bundle holds. */
void em_draw_sample(const em_problem *problem, em_rng *rng, double *plain, double *draws);

/* The root mean square of |grad f|_q over 1000 draws at random extreme points of the domain. */
em_status em_gradient_size(const em_problem *problem, double q, double *size);

static inline double *em_new_bundle(em_context *ctx, size_t d)
{
    return em_alloc(ctx, d, EM_LANES * sizeof(double));
}

static inline void em_broadcast(size_t d, const double *plain, double *bundle)
{
    for (size_t i = 0; i < d; i++)
        for (size_t lane = 0; lane < EM_LANES; lane++)
            bundle[i * EM_LANES + lane] = plain[i];
}

static inline void em_extract(size_t d, const double *bundle, size_t lane, double *plain)
{
    for (size_t i = 0; i < d; i++)
        plain[i] = bundle[i * EM_LANES + lane];
}

#endif
