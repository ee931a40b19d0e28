#include "overfit/lookup.h"

#include "base/simd.h"

#include <string.h>

enum {
    GROUP = EM_WIDTH == 8   ? 4
            : EM_WIDTH == 4 ? 3
                            : 2, /* objects whose subsets fill two vectors */
    GROUPS = 32,                 /* whose choices stay in the first cache */
    VECTORS = EM_BLOCK / EM_WIDTH,
    TOGETHER = 2 /* columns that share the loads of the choices */
};
#define UNROLLED(i, count) _Pragma("GCC unroll 8") for (size_t(i) = 0; (i) < (count); (i)++)

EM_INLINE em_bits lane_numbers(void)
{
    em_bits lanes;
    UNROLLED (k, EM_WIDTH)
        lanes[k] = k;
    return lanes;
}

/* Which subset of each group each sample takes. */
static void find_choices(size_t objects, const uint64_t *words, em_bits (*choices)[VECTORS])
{
    memset(choices, 0, GROUPS * sizeof *choices);
    for (size_t i = 0; i < objects; i++)
        UNROLLED (v, VECTORS)
            choices[i / GROUP][v] |= (words[i] >> (lane_numbers() + v * EM_WIDTH) & 1) << i % GROUP;
}

/* The last group may read past its column, into losses that no choice takes. */
EM_INLINE void add_columns(size_t columns, size_t groups, const double *losses, size_t stride,
                           em_bits (*choices)[VECTORS], em_vec *sums)
{
    em_vec totals[TOGETHER][VECTORS], takes[GROUP - 1];
    UNROLLED (i, GROUP - 1)
        takes[i] = em_keep((lane_numbers() >> i & 1) != 0, em_splat(1));
    UNROLLED (c, columns)
        UNROLLED (v, VECTORS)
            totals[c][v] = sums[c * VECTORS + v];
    for (size_t group = 0; group < groups; group++) {
        UNROLLED (c, columns) {
            const double *loss = losses + c * stride + group * GROUP;
            em_vec without = {0};
            UNROLLED (i, GROUP - 1)
                without = em_fma(takes[i], em_splat(loss[i]), without);
            em_vec with = without + loss[GROUP - 1];
            UNROLLED (v, VECTORS)
                totals[c][v] += em_pick(without, with, choices[group][v]);
        }
    }
    UNROLLED (c, columns)
        UNROLLED (v, VECTORS)
            sums[c * VECTORS + v] = totals[c][v];
}

static void sum(const em_class *class, const uint64_t *words, double *sums)
{
    em_bits choices[GROUPS][VECTORS];
    size_t objects = class->objects, most = (size_t)GROUP * GROUPS;
    memset(sums, 0, class->columns * EM_BLOCK * sizeof *sums);
    for (size_t first = 0; first < objects; first += most) {
        size_t some = objects - first < most ? objects - first : most;
        size_t groups = (some + GROUP - 1) / GROUP;
        find_choices(some, words + first, choices);
        for (size_t column = 0; column < class->columns; column += TOGETHER) {
            const double *losses = em_class_reals(class, column) + first;
            em_vec *out = (em_vec *)sums + column * VECTORS;
            if (column + TOGETHER <= class->columns)
                add_columns(TOGETHER, groups, losses, objects, choices, out);
            else
                add_columns(1, groups, losses, objects, choices, out);
        }
    }
}

const em_lookup_kernels EM_KERNELS(em_lookup) = {sum};
