/* What the families' kernels share. */
#ifndef EM_FAMILY_LANES_H
#define EM_FAMILY_LANES_H

#include "base/simd.h"
#include "families/families.h"

/* Part v of coordinate i of a bundle; and of one number for each lane. */
#define AT(bundle, i, v) (((em_lanes *)(bundle))[i][v])
#define PART(lanes, v) AT(lanes, 0, v)

EM_INLINE void set_lanes(double *lanes, double value)
{
    EM_EACH_PART (v)
        PART(lanes, v) = em_splat(value);
}

EM_INLINE em_vec sign_of(em_vec x)
{
    return em_keep(x != 0, em_copysign(em_splat(1), x));
}

/* Two sums at a time, to hide the latency of each. */
EM_INLINE void dot_lanes(size_t d, const double *a, const double *b, double *out)
{
    em_lanes even = {0}, odd = {0};
    size_t i = 0;
    for (; i + 1 < d; i += 2) {
        EM_EACH_PART (v) {
            even[v] = em_fma(AT(a, i, v), AT(b, i, v), even[v]);
            odd[v] = em_fma(AT(a, i + 1, v), AT(b, i + 1, v), odd[v]);
        }
    }
    EM_EACH_PART (v)
        PART(out, v) = (i < d ? em_fma(AT(a, i, v), AT(b, i, v), even[v]) : even[v]) + odd[v];
}

/* Each lane's product with one plain vector. */
EM_INLINE void dot_plain(size_t d, const double *plain, const double *bundle, double *out)
{
    em_lanes even = {0}, odd = {0};
    for (size_t i = 0; i < d; i++) {
        EM_EACH_PART (v) {
            em_vec next = em_fma(em_splat(plain[i]), AT(bundle, i, v), even[v]);
            even[v] = odd[v];
            odd[v] = next;
        }
    }
    EM_EACH_PART (v)
        PART(out, v) = even[v] + odd[v];
}

/* For a family whose draw has d entries and whose summary is their sum. */
static inline em_status init_summed(em_problem *problem, em_law law)
{
    problem->law = law;
    problem->draw_size = problem->summary_size = problem->d;
    problem->work = em_new_bundle(problem->ctx, problem->d);
    return problem->ctx->status;
}

static inline void fold_sum(const em_problem *problem, size_t count, const double *draws,
                            double *summary)
{
    size_t size = problem->draw_size;
    for (size_t j = 0; j < count; j++)
        for (size_t i = 0; i < size; i++)
            EM_EACH_PART (v)
                AT(summary, i, v) += AT(draws, j * size + i, v);
}

/* The linear part of a goal: theta = coefficient * sums + mu * tilt. */
static inline void linear_part(size_t d, const em_goal *goal, double coefficient,
                               const double *sums, double *theta)
{
    for (size_t i = 0; i < d; i++)
        theta[i] = coefficient * sums[i] + goal->mu * goal->tilt[i];
}

#endif
