/* A radix sort from the leading bits, on integer keys that order as the doubles do. */
#include "base/sort.h"

#include "base/vector.h"

#include <math.h>
#include <string.h>

enum { FEW = 24, MAX_BITS = 11 };
static const uint64_t SIGN = UINT64_C(1) << 63;

typedef uint64_t key __attribute__((may_alias));

typedef struct {
    key *keys, *spare_keys;
    double *tags, *spare_tags; /* move with the keys; may be NULL */
    size_t first, last;        /* only these places need their final keys */
} sorting;

static key to_key(double x)
{
    key bits = 0;
    memcpy(&bits, &x, sizeof bits);
    return isnan(x) ? UINT64_MAX : bits ^ (-(bits >> 63) | SIGN);
}

static double from_key(key bits)
{
    bits ^= ((bits >> 63) - 1) | SIGN;
    double x = 0;
    memcpy(&x, &bits, sizeof x);
    return x;
}

static void insertion_sort(const sorting *s, size_t begin, size_t end)
{
    key *keys = s->keys;
    double *tags = s->tags;
    for (size_t i = begin + 1; i < end; i++) {
        key moving = keys[i];
        double tag = tags ? tags[i] : 0;
        size_t j = i;
        for (; j > begin && keys[j - 1] > moving; j--) {
            keys[j] = keys[j - 1];
            if (tags)
                tags[j] = tags[j - 1];
        }
        keys[j] = moving;
        if (tags)
            tags[j] = tag;
    }
}

/* Groups the keys by their leading bits and sets ends[b] to the end of group b. Returns the
 * number of groups, or 0 if all keys are equal. */
static size_t distribute(const sorting *s, size_t begin, size_t end, uint32_t *ends)
{
    key *keys = s->keys, *spare = s->spare_keys, low = UINT64_MAX, high = 0;
    for (size_t i = begin; i < end; i++) {
        low = keys[i] < low ? keys[i] : low;
        high = keys[i] > high ? keys[i] : high;
    }
    if (low == high)
        return 0;
    int bits = 65 - __builtin_clzll(end - begin);
    int shift = 64 - __builtin_clzll(high - low) - (bits < MAX_BITS ? bits : MAX_BITS);
    shift = shift > 0 ? shift : 0;
    size_t groups = ((high - low) >> shift) + 1;
    memset(ends, 0, groups * sizeof *ends);
    for (size_t i = begin; i < end; i++)
        ends[(keys[i] - low) >> shift]++;
    for (size_t b = 0, start = begin; b < groups; b++) {
        size_t size = ends[b];
        ends[b] = (uint32_t)start;
        start += size;
    }
    for (size_t i = begin; i < end; i++) {
        size_t place = ends[(keys[i] - low) >> shift]++;
        spare[place] = keys[i];
        if (s->tags)
            s->spare_tags[place] = s->tags[i];
    }
    memcpy(keys + begin, spare + begin, (end - begin) * sizeof *keys);
    if (s->tags)
        memcpy(s->tags + begin, s->spare_tags + begin, (end - begin) * sizeof *s->tags);
    return groups;
}

/* Each level uses up at least five bits, which bounds the depth. Runs of small groups share one
 * insertion sort. */
static void sort_keys(const sorting *s, size_t begin, size_t end)
{
    uint32_t ends[1 << MAX_BITS];
    size_t groups = end - begin > FEW ? distribute(s, begin, end, ends) : 0, unsorted = begin;
    for (size_t b = 0; b < groups && !em_stop_signal; begin = ends[b++]) {
        if (ends[b] - begin <= FEW)
            continue;
        insertion_sort(s, unsorted, begin);
        if (begin <= s->last && ends[b] > s->first)
            sort_keys(s, begin, ends[b]);
        unsorted = ends[b];
    }
    if (!em_stop_signal)
        insertion_sort(s, unsorted, end);
}

em_status em_sort_range(em_context *ctx, size_t n, double *x, size_t first, size_t last)
{
    const em_scratch *mark = ctx->scratch;
    key *keys = (key *)x, *spare = EM_NEW(ctx, key, n);
    EM_TRY(ctx->status);
    for (size_t i = 0; i < n; i++)
        keys[i] = to_key(x[i]);
    sort_keys(&(sorting){keys, spare, NULL, NULL, first, last}, 0, n);
    for (size_t i = 0; i < n; i++)
        x[i] = from_key(keys[i]);
    em_release(ctx, mark);
    return em_poll(ctx);
}

em_status em_sorting_order(em_context *ctx, size_t n, const double *x, double *order)
{
    const em_scratch *mark = ctx->scratch;
    key *keys = EM_NEW(ctx, key, 2 * n);
    double *spare_tags = EM_NEW(ctx, double, n);
    EM_TRY(ctx->status);
    for (size_t i = 0; i < n; i++) {
        keys[i] = to_key(x[i] + 0.0); /* -0 ties with 0 */
        order[i] = (double)(i + 1);
    }
    sort_keys(&(sorting){keys, keys + n, order, spare_tags, 0, n}, 0, n);
    em_release(ctx, mark);
    return em_poll(ctx);
}

em_status em_interpolated_quantiles(em_context *ctx, size_t n, const double *x, size_t count,
                                    const double *levels, double *out)
{
    const em_scratch *mark = ctx->scratch;
    double *sorted = EM_NEW(ctx, double, n), span = (double)(n - 1);
    EM_TRY(ctx->status);
    memcpy(sorted, x, n * sizeof *x);
    EM_TRY(em_sort_range(ctx, n, sorted, (size_t)(span * em_min_entry(count, levels)),
                         (size_t)(span * em_max_entry(count, levels)) + 1));
    for (size_t k = 0; k < count; k++) {
        double position = span * levels[k], weight = position - floor(position);
        double below = sorted[(size_t)position], above = sorted[(size_t)ceil(position)];
        out[k] = below == above ? below : (1 - weight) * below + weight * above;
    }
    em_release(ctx, mark);
    return EM_OK;
}
