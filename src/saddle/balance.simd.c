#include "saddle/balance.h"

#include "base/simd.h"

static void multiply(size_t n, const double *unit, const double *u, double *out)
{
    size_t i = 0;
    for (; i + EM_WIDTH <= n; i += EM_WIDTH)
        em_store(out + i, em_load(unit + i) * em_load(u + i));
    for (; i < n; i++)
        out[i] = unit[i] * u[i];
}

typedef struct {
    em_vec mass, squares, count;
} tally;

EM_INLINE void add_above(tally *sum, em_vec unit, em_vec u, double level)
{
    em_mask above = u > level * unit;
    sum->mass += em_keep(above, unit * u);
    sum->squares += em_keep(above, unit * unit);
    sum->count += em_keep(above, em_splat(1));
}

/* Newton's method on a convex broken line: after its first step, entries only drop out. */
static double find_level(size_t n, const double *unit, double level, const double *u)
{
    double before = INFINITY;
    for (int pass = 0;; pass++) {
        tally sum = {0};
        size_t i = 0;
        for (; i + EM_WIDTH <= n; i += EM_WIDTH)
            add_above(&sum, em_load(unit + i), em_load(u + i), level);
        add_above(&sum, em_load_some(unit + i, n - i, 1), em_load_some(u + i, n - i, NAN), level);
        double count = em_total(sum.count);
        if (count == 0 && pass == 0)
            return level > -INFINITY ? find_level(n, unit, -INFINITY, u) : level;
        if (count == 0 || count == before || (pass > 1 && count > before))
            return level;
        level = (em_total(sum.mass) - 1) / em_total(sum.squares);
        before = count;
    }
}

static double project(size_t n, const double *unit, double level, double *u)
{
    level = find_level(n, unit, level, u);
    size_t i = 0;
    for (; i + EM_WIDTH <= n; i += EM_WIDTH)
        em_store(u + i, em_max(em_load(u + i) - level * em_load(unit + i), em_splat(0)));
    for (; i < n; i++)
        u[i] = fmax(u[i] - level * unit[i], 0);
    return level;
}

const em_balance_table EM_KERNELS(em_balance_kernels) = {multiply, project};
