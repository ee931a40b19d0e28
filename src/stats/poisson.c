#include "stats/poisson.h"

#include <math.h>

/* Shares out the unit interval among the counts, going outwards from a likely one. */
double em_poisson_draw(double mean, double uniform)
{
    if (!(mean >= 0 && mean <= 1e6))
        return NAN;
    double centre = mean < 16 ? 0 : floor(mean), low = centre, high = centre;
    double above = exp(centre > 0 ? centre * log(mean) - mean - lgamma(centre + 1) : -mean);
    double below = above, left = uniform - above;
    while (left > 0 && above > 1e-30) {
        above *= mean / ++high;
        left -= above;
        if (left > 0 && low > 0) {
            below *= low-- / mean;
            left -= below;
            if (left <= 0)
                return low;
        }
    }
    return left > 0 ? centre : high; /* rounding may leave a sliver unshared */
}
