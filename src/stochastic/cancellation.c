#include "stochastic/cancellation.h"

#include "base/sort.h"
#include "base/vector.h"

#include <float.h>
#include <math.h>

enum { HALVINGS = 40, DIFFERENCES = 5, ORDER = 3 };

/* Points this close, as a share of the way left, have third differences of rounding alone. */
static const double SPACING = 1e-5;

double em_cancelled_size(em_subject *subject, const double *from, const double *to, double least,
                         double *work)
{
    double noises[3] = {0}; /* the latest, since one reading can be low by luck */
    for (int halving = 0; halving < HALVINGS; halving++) {
        double values[DIFFERENCES + ORDER], sizes[DIFFERENCES];
        for (int k = 0; k < DIFFERENCES + ORDER; k++) {
            double share = ldexp(0.97 - k * SPACING, -halving);
            em_combine(subject->problem->d, share, from, 1 - share, to, work);
            values[k] = em_subject_value(subject, work, NULL);
        }
        /* A kink spoils at most three, and seldom falls here at all. */
        for (int k = 0; k < DIFFERENCES; k++)
            sizes[k] = fabs(values[k] - values[k + 3] + 3 * (values[k + 2] - values[k + 1]));
        em_sort_range(subject->problem->ctx, DIFFERENCES, sizes, 0, DIFFERENCES - 1);
        noises[halving % 3] = sizes[DIFFERENCES / 2];
        if (fabs(values[0] - least) < 1e6 * noises[halving % 3])
            return em_max_entry(3, noises) / DBL_EPSILON;
    }
    return 0;
}
