#include "overfit/tails.h"

#include <math.h>
#include <stdint.h>

double em_log_choose(double n, double r)
{
    if (r < 0 || r > n)
        return -INFINITY;
    return (double)(lgammal(n + 1) - lgammal(r + 1) - lgammal(n - r + 1));
}

double em_overfit_limit(const em_gap *gap, double errors)
{
    double scaled = gap->eps * gap->train * gap->test;
    int64_t least = (int64_t)ceil(scaled - 1e-9 - 1e-15 * fabs(scaled));
    int64_t room = (int64_t)errors * (int64_t)gap->train - least, objects = (int64_t)gap->objects;
    int64_t limit = room < 0 ? -1 : room / objects;
    return (double)limit;
}

double em_split_tail(const em_gap *gap, double forced_train, double forced_test, double errors,
                     double limit)
{
    double drawn = gap->train - forced_train, free = gap->objects - forced_train - forced_test;
    double right = free - errors, low = fmax(0, drawn - right);
    double high = fmin(limit, fmin(errors, drawn));
    if (low > high)
        return 0;
    /* Terms are summed outwards from the largest, for as long as they count. */
    double peak = fmax(low, fmin(high, floor((drawn + 1) * (errors + 1) / (free + 2))));
    double sum = 1, term = 1, j = peak;
    while (j > low && term > 1e-18) {
        sum += term *= j * (right - drawn + j) / ((errors - j + 1) * (drawn - j + 1));
        j--;
    }
    term = 1;
    j = peak;
    while (j < high && term > 1e-18) {
        j++;
        sum += term *= (errors - j + 1) * (drawn - j + 1) / (j * (right - drawn + j));
    }
    return fmin(1, sum * exp(em_log_choose(errors, peak) + em_log_choose(right, drawn - peak) -
                             em_log_choose(gap->objects, gap->train)));
}

double em_binomial_upper(double hits, double trials, double tail)
{
    double low = hits / trials, high = 1, log_ways = em_log_choose(trials, hits);
    while (high - low > 1e-12 * high) {
        double p = (low + high) / 2, odds = (1 - p) / p, sum = 1, term = 1, j = hits;
        while (j > 0 && term > 1e-14) {
            sum += term *= j * odds / (trials - j + 1);
            j--;
        }
        if (log(sum) + log_ways + hits * log(p) + (trials - hits) * log1p(-p) > log(tail))
            low = p;
        else
            high = p;
    }
    return high;
}
