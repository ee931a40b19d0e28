/* The one trial loop: draw a chunk, feed it to every method, and score each at its sample sizes. */
#ifndef EM_TRIALS_H
#define EM_TRIALS_H

#include "stochastic/problem.h"

/* Up to EM_LANES consecutive trials. Trial t draws from stream t of the seed. */
typedef struct {
    uint64_t seed, first;
    size_t count;
    bool keep_answers; /* record each answer in the place of its excess, to be scored later */
} em_trials;

/* A method at work on a bundle of trials. Each kind embeds this as its first member. */
typedef struct em_learner {
    /* NULL if the learner replays the trial's stream for itself. */
    void (*feed)(struct em_learner *self, size_t count, const double *draws);
    size_t least_chunk; /* draws to feed at once, where a pass over its state is costly */
    /* The plain answer of one trial after n draws; NaN if it has none. */
    em_status (*answer)(struct em_learner *self, const em_trials *trials, size_t lane, size_t n,
                        double *x);
    const double *sizes; /* where it answers, increasing */
    size_t size_count;
} em_learner;

/* `excess` gets a row of trials->count values for each size of each learner, in order; a trial
 * with no answer scores infinity. With `excess` NULL nothing is scored. `x` is left holding the
 * last answer. */
em_status em_run_trials(const em_problem *problem, const em_trials *trials,
                        em_learner *const *learners, size_t learner_count, double *excess,
                        double *x);

#endif
