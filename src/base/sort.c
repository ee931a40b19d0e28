#include "base/sort.h"

#include "base/quicksort.h"
#include "base/vector.h"

#include <math.h>
#include <string.h>

typedef uint64_t key __attribute__((may_alias));

/* Returns how many entries are not NaN. */
static size_t move_nan_last(size_t n, double *x)
{
    size_t kept = em_first_nonfinite(n, x, true);
    for (size_t i = kept; i < n; i++) {
        x[kept] = x[i];
        kept += !isnan(x[i]);
    }
    em_fill(n - kept, NAN, x + kept);
    return kept;
}

static em_status sort_places(em_context *ctx, size_t n, double *x, size_t count,
                             const em_places *wanted)
{
    const em_scratch *mark = ctx->scratch;
    em_sorting job = {x, em_alloc_unset(ctx, n, sizeof *x), count, wanted};
    EM_TRY(ctx->status);
    em_quicksort_kernels()->sort(&job, 0, move_nan_last(n, x));
    em_release(ctx, mark);
    return em_poll(ctx);
}

em_status em_sort_range(em_context *ctx, size_t n, double *x, size_t first, size_t last)
{
    return sort_places(ctx, n, x, 1, &(em_places){first, last});
}

/* An integer that orders as x does, with -0 tied to 0 and NaN last. */
static key to_key(double x)
{
    key bits = 0;
    x += 0.0;
    memcpy(&bits, &x, sizeof bits);
    return isnan(x) ? UINT64_MAX : bits ^ (-(bits >> 63) | UINT64_C(1) << 63);
}

/* Each word holds a position in its low bits. Above that go as many leading bits of the entry's key
 * as fit in 62, so that the words sort as positive doubles. Those that tie go round again. */
static void sort_positions(const em_sorting *job, const double *x, int position_bits, size_t begin,
                           size_t end)
{
    key *words = (key *)job->x, *keys = (key *)job->spare, low = UINT64_MAX, high = 0;
    key positions = (UINT64_C(1) << position_bits) - 1;
    for (size_t i = begin; i < end; i++) {
        keys[i] = to_key(x[words[i] & positions]);
        low = keys[i] < low ? keys[i] : low;
        high = keys[i] > high ? keys[i] : high;
    }
    if (low >= high)
        return;
    int dropped = position_bits + 2 - __builtin_clzll(high - low);
    dropped = dropped > 0 ? dropped : 0;
    for (size_t i = begin; i < end; i++)
        words[i] = (keys[i] - low) >> dropped << position_bits | (words[i] & positions);
    em_quicksort_kernels()->sort(job, begin, end);
    for (size_t i = begin + 1; i <= end && dropped > 0 && !em_stop_signal; i++) {
        if (i < end && (words[i] ^ words[i - 1]) <= positions)
            continue;
        if (i - begin > 1)
            sort_positions(job, x, position_bits, begin, i);
        begin = i;
    }
}

/* A counting sort, if x holds only whole numbers in a span of at most n, as codes of groups do.
 * `work` has room for n doubles. */
static bool order_by_counting(size_t n, const double *x, void *work, double *order)
{
    double low = n > 0 && x[0] == floor(x[0]) ? em_min_entry(n, x) : NAN;
    double span = isnan(low) ? NAN : em_max_entry(n, x) - low;
    if (!(span < (double)n && fabs(low) < 0x1p52))
        return false;
    uint32_t *starts = memset(work, 0, ((size_t)span + 1) * sizeof *starts);
    int64_t least = (int64_t)low;
    for (size_t i = 0; i < n; i++) {
        if (x[i] != (double)(int64_t)x[i])
            return false;
        starts[(int64_t)x[i] - least]++;
    }
    for (size_t k = 0, total = 0; k <= (size_t)span; k++) {
        total += starts[k];
        starts[k] = (uint32_t)total - starts[k];
    }
    for (size_t i = 0; i < n; i++)
        order[starts[(int64_t)x[i] - least]++] = (double)(int64_t)(i + 1);
    return true;
}

static void order_by_sorting(const em_sorting *job, size_t n, const double *x)
{
    key *words = (key *)job->x;
    int position_bits = 64 - __builtin_clzll(n | 1);
    for (size_t i = 0; i < n; i++)
        words[i] = i;
    sort_positions(job, x, position_bits, 0, n);
    for (size_t i = 0; i < n; i++)
        job->x[i] = (double)(int64_t)((words[i] & ((UINT64_C(1) << position_bits) - 1)) + 1);
}

em_status em_sorting_order(em_context *ctx, size_t n, const double *x, double *order)
{
    const em_scratch *mark = ctx->scratch;
    em_sorting job = {order, em_alloc_unset(ctx, n, sizeof *x), 1, &(em_places){0, n}};
    EM_TRY(ctx->status);
    if (!order_by_counting(n, x, job.spare, order))
        order_by_sorting(&job, n, x);
    em_release(ctx, mark);
    return em_poll(ctx);
}

em_status em_interpolated_quantiles(em_context *ctx, size_t n, const double *x, size_t count,
                                    const double *levels, double *out)
{
    enum { FEW = 32 }; /* for more levels, sorting everything is as quick */
    const em_scratch *mark = ctx->scratch;
    double *sorted = em_alloc_unset(ctx, n, sizeof *x), span = (double)(n - 1);
    EM_TRY(ctx->status);
    memcpy(sorted, x, n * sizeof *x);
    em_places wanted[FEW] = {{0, n}};
    for (size_t k = 0; k < count && count <= FEW; k++)
        wanted[k] = (em_places){(size_t)(span * levels[k]), (size_t)(span * levels[k]) + 1};
    EM_TRY(sort_places(ctx, n, sorted, count <= FEW ? count : 1, wanted));
    for (size_t k = 0; k < count; k++) {
        double position = span * levels[k], weight = position - floor(position);
        double below = sorted[(size_t)position], above = sorted[(size_t)ceil(position)];
        out[k] = below == above ? below : (1 - weight) * below + weight * above;
    }
    em_release(ctx, mark);
    return EM_OK;
}
