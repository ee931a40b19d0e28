#include "transport/cost.h"

#include "base/elementwise.h"
#include "base/linalg.h"
#include "base/vector.h"
#include "transport/kernels.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Forbidden entries are those beyond a run of this many empty binades. */
enum { BINADES = 2048, WIDE_GAP = 12 };
static const double HUGE_COST = 1e15;

enum { CACHED_ENTRIES = 2048 };

static size_t binade(double x)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits >> 52 & (BINADES - 1);
}

/* The largest shifted entry up to this binade; 0 if such entries are too few to carry a plan. Below
 * huge entries any number will do, and if they are all equal the range is a nominal 1. */
static double range_up_to(const em_cost *cost, size_t top, double reg, bool below_huge)
{
    size_t count = 0;
    double range = reg;
    for (size_t k = 0; k < cost->rows * cost->cols; k++) {
        double shifted = cost->entries[k] - cost->low;
        if (binade(shifted) <= top) {
            count++;
            range = shifted > range ? shifted : range;
        }
    }
    if (below_huge)
        return range > 0 ? range : 1;
    return count >= cost->rows && count >= cost->cols ? range : 0;
}

static double ordinary_range(const em_cost *cost, double reg)
{
    bool seen[BINADES] = {0};
    const double *entries = cost->entries, low = cost->low;
    for (size_t k = 0, count = cost->rows * cost->cols; k < count; k++)
        seen[binade(entries[k] - low)] = true;
    seen[binade(reg)] = true;
    double range = cost->span;
    size_t huge = binade(HUGE_COST * fmax(1, fabs(low)));
    size_t lowest = binade(reg);
    /* Some thousand empty binades lie between 0 and the least entry above it. */
    const bool *next = memchr(seen + lowest + 1, true, BINADES - lowest - 1);
    for (size_t above = binade(range), at = above; at-- > lowest;) {
        at = next && seen + at >= next ? at : lowest;
        if (!seen[at])
            continue;
        if (above - at > WIDE_GAP && (at > 0 || above >= huge)) {
            double below = range_up_to(cost, at, reg, above >= huge);
            range = below > 0 ? below : range;
        }
        above = at;
    }
    return range;
}

em_status em_cost_survey(em_context *ctx, em_cost *cost, double reg)
{
    size_t count = cost->rows * cost->cols;
    double high = -INFINITY;
    cost->low = INFINITY;
    for (size_t k = 0; k < count; k += CACHED_ENTRIES) {
        size_t part = count - k < CACHED_ENTRIES ? count - k : CACHED_ENTRIES;
        high = fmax(high, em_max_entry(part, cost->entries + k));
        cost->low = fmin(cost->low, em_min_entry(part, cost->entries + k));
    }
    cost->span = cost->range = high - cost->low;
    if (!(fmax(high, -cost->low) <= 1e300))
        return em_fail(ctx, EM_INVALID, "costs must be at most 1e300 in size; got %g to %g",
                       cost->low, high);
    if (cost->span > reg * (1 << WIDE_GAP))
        cost->range = ordinary_range(cost, reg);
    return EM_OK;
}

void em_cost_widen(em_cost *cost)
{
    double next = cost->span;
    for (size_t k = 0; k < cost->rows * cost->cols; k++) {
        double shifted = cost->entries[k] - cost->low;
        next = shifted > cost->range && shifted < next ? shifted : next;
    }
    cost->range = ordinary_range(cost, next);
}

bool em_cost_forbids(const em_cost *cost, double reg)
{
    return cost->span > 1e6 * (cost->range + reg);
}

em_cost em_cost_capped(const em_cost *cost, double price, double *entries)
{
    em_cost capped = *cost;
    capped.span = fmin(price, cost->span), capped.entries = entries;
    for (size_t k = 0; k < cost->rows * cost->cols; k++)
        entries[k] = fmin(cost->entries[k], cost->low + price);
    return capped;
}

double em_cost_detour(const em_cost *cost)
{
    double longest = (double)(cost->rows + cost->cols) * cost->range;
    return cost->span > 0 ? fmin(longest, 1.25 * cost->span) : 1;
}

void em_row_potentials(const em_cost *cost, const double *g, double *f)
{
    for (size_t i = 0; i < cost->rows; i++)
        f[i] = em_transport_kernels()->least_slack(cost->cols, cost->entries + i * cost->cols, g);
}

void em_column_potentials(const em_cost *cost, const double *f, double *g)
{
    em_fill(cost->cols, INFINITY, g);
    for (size_t i = 0; i < cost->rows; i++)
        em_transport_kernels()->lower_to_slack(cost->cols, cost->entries + i * cost->cols, f[i], g);
}

void em_tighten_potentials(const em_cost *cost, double *f, double *g, double *work)
{
    memcpy(work, g, cost->cols * sizeof *g);
    em_fill(cost->cols, INFINITY, g);
    for (size_t i = 0; i < cost->rows; i++) {
        const double *row = cost->entries + i * cost->cols;
        f[i] = em_transport_kernels()->least_slack(cost->cols, row, work);
        em_transport_kernels()->lower_to_slack(cost->cols, row, f[i], g);
    }
}

size_t em_best_column(const em_cost *cost, size_t i, const double *g)
{
    const double *row = cost->entries + i * cost->cols;
    double least = em_transport_kernels()->least_slack(cost->cols, row, g);
    size_t j = 0;
    while (j + 1 < cost->cols && row[j] - g[j] != least)
        j++;
    return j;
}

bool em_cost_is_monge(const em_cost *cost)
{
    double rounding = 8 * DBL_EPSILON * (fabs(cost->low) + cost->range);
    for (size_t i = 1; i < cost->rows; i++) {
        const double *row = cost->entries + i * cost->cols, *above = row - cost->cols;
        for (size_t j = 1; j < cost->cols; j++)
            if ((above[j - 1] - above[j]) + (row[j] - row[j - 1]) > rounding)
                return false;
    }
    return true;
}

static void raise_to(size_t n, double power, double *x)
{
    em_operand operands[] = {{x, EM_PER_ENTRY}, {&power, EM_CONSTANT}};
    if (power != 1)
        em_elementwise(power == 0.5 ? EM_OP_SQRT
                       : power == 2 ? EM_OP_SQUARE
                                    : EM_OP_POW,
                       n, operands, x);
}

/* Takes one more coordinate into sum |x - y_j|^p, or into the largest |x - y_j|. */
static void add_coordinate(size_t n, double x, const double *y, double p, double *work, double *out)
{
    if (p == 2) {
        em_transport_kernels()->add_squares(n, x, y, out);
        return;
    }
    for (size_t j = 0; j < n; j++)
        work[j] = fabs(x - y[j]);
    raise_to(n, isinf(p) ? 1 : p, work);
    em_operand operands[] = {{work, EM_PER_ENTRY}, {out, EM_PER_ENTRY}};
    em_elementwise(isinf(p) ? EM_OP_MAX : EM_OP_ADD, n, operands, out);
}

em_status em_cost_of_points(em_context *ctx, size_t rows, const double *x, size_t cols,
                            const double *y, size_t d, double p, double power, double *out)
{
    double *coordinates = EM_NEW(ctx, double, (d * cols)), *work = EM_NEW(ctx, double, cols);
    EM_TRY(ctx->status);
    em_transpose(cols, d, y, coordinates);
    for (size_t i = 0; i < rows; i++, out += cols) {
        EM_TRY(em_poll(ctx));
        em_fill(cols, 0, out);
        for (size_t k = 0; k < d; k++)
            add_coordinate(cols, x[i * d + k], coordinates + k * cols, p, work, out);
        raise_to(cols, isinf(p) ? power : power / p, out);
        if (em_first_nonfinite(cols, out, false) < cols)
            return em_fail(ctx, EM_INVALID, "a cost of point %zu overflows; rescale the points",
                           i + 1);
    }
    return EM_OK;
}
