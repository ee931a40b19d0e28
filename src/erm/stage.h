/* The stochastic methods. Each runs on a stage: the problem with any smoothing and curvature that
 * the method needs added to it. */
#ifndef EM_ERM_STAGE_H
#define EM_ERM_STAGE_H

#include "base/random.h"
#include "erm/fit.h"

enum { EM_STAGE_POINTS = 4, EM_STAGE_SAMPLES = 2 };

typedef struct {
    em_model model;
    /* If positive, the intercept's column is its square root, and has the l2 term about
     * model.center; if 0, the intercept is free or absent. */
    double bias;
    double *lengths, longest; /* n w_i |a_i|^2 with the intercept's column, and the largest */
    double smoothness;        /* of one sample's loss in x, or what stands in for that */
    em_rng rng;

    double *x, *u;    /* the method's answer after each round */
    double *v;        /* -sum w u a, at the start of the stage */
    em_evaluation at; /* its slope is u and its v is v */
    int64_t rounds;   /* in this stage */

    /* The method's own. */
    double *points[EM_STAGE_POINTS], *samples[EM_STAGE_SAMPLES];
    uint32_t *order;
    double clock;
    /* For sparse rows: each coordinate's last step, and powers of the shrinking and their sums. */
    uint32_t *current;
    double *powers, *sums;
} em_stage;

/* A round of at most about `passes`; returns what it spent. */
typedef double em_round(em_stage *stage, double passes);

typedef struct {
    em_round *sgd, *svrg, *saga, *katyusha;
} em_primal_round_table;
EM_DECLARE_KERNELS(em_primal_round_table, em_primal_rounds)

/* One sweep of dual ascent over some samples. */
typedef struct {
    size_t count;   /* of stage->order to visit; it falls as samples are set aside */
    size_t run;     /* how many neighbours in that list stay together, to spare the cache */
    double stretch; /* of each step; 1 is exact maximisation */
    double margin;  /* set aside a sample that is pushed this far beyond its bound; then the next */
    double gap;     /* an estimate, from the samples as they were met */
} em_ascent;

typedef struct {
    em_round *sdca, *apcg, *spdc;
    /* points[0] holds center + v / l2, the primal point before the l1 term and the ball. */
    void (*begin_ascent)(em_stage *stage);
    void (*ascend)(em_stage *stage, em_ascent *sweep);
    void (*read_ascent)(em_stage *stage);
} em_dual_round_table;
EM_DECLARE_KERNELS(em_dual_round_table, em_dual_rounds)

/* A stage that is the problem itself, at the fit's best pair. */
em_status em_stage_new(em_fit *fit, double bias, em_stage *stage);

/* Sets one of `lengths`, which start at 0; or all of them, and `longest`. */
void em_stage_measure_row(em_stage *stage, size_t i);
void em_stage_measure(em_stage *stage);

/* Recomputes v from u, and counts rounds from 0. */
void em_stage_restart(em_stage *stage);

/* The stage's prox, on a whole point. */
static inline void em_stage_prox(const em_stage *stage, double step, double *x)
{
    const em_model *model = &stage->model;
    em_penalty_prox(model, step, x);
    if (stage->bias > 0)
        x[model->d] =
            (x[model->d] + step * model->l2 * model->center[model->d]) / (1 + step * model->l2);
}

#endif
