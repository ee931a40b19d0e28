/* A radix sort that splits on the highest bits in which the keys still differ, so that after the
 * first pass it works within the cache. */
#include "base/order.h"

#include <math.h>
#include <string.h>

enum { MAX_BITS = 11, FEW = 32 };

typedef struct {
    uint64_t key;
    uint32_t position;
} __attribute__((packed)) item;

/* An integer that orders as the double does. */
static uint64_t sortable(double value)
{
    uint64_t bits = 0;
    value += 0.0; /* -0 equals 0 */
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? UINT64_MAX : bits ^ (-(bits >> 63) | 1ULL << 63);
}

static void insertion_sort(item *items, size_t n)
{
    for (size_t i = 1; i < n; i++) {
        item next = items[i];
        size_t j = i;
        for (; j > 0 && items[j - 1].key > next.key; j--)
            items[j] = items[j - 1];
        items[j] = next;
    }
}

// NOLINTNEXTLINE(misc-no-recursion): each level uses up at least six of the 64 bits
static void radix_sort(item *items, item *spare, size_t n)
{
    if (n < FEW) {
        insertion_sort(items, n);
        return;
    }
    uint64_t differing = 0;
    for (size_t i = 1; i < n; i++)
        differing |= items[i].key ^ items[0].key;
    if (!differing || em_stop_signal)
        return;
    int bits = n >> MAX_BITS ? MAX_BITS : 64 - __builtin_clzll(n);
    int top = 64 - __builtin_clzll(differing), shift = top > bits ? top - bits : 0;
    uint32_t next[(1 << MAX_BITS) + 1], mask = (1U << bits) - 1;
    memset(next, 0, (mask + 2) * sizeof *next);
    for (size_t i = 0; i < n; i++)
        next[(items[i].key >> shift & mask) + 1]++;
    for (uint32_t digit = 1; digit <= mask; digit++)
        next[digit] += next[digit - 1];
    for (size_t i = 0; i < n; i++)
        spare[next[items[i].key >> shift & mask]++] = items[i];
    memcpy(items, spare, n * sizeof *items);
    for (uint32_t digit = 0, start = 0; digit <= mask; start = next[digit++])
        if (next[digit] - start > 1)
            radix_sort(items + start, spare, next[digit] - start);
}

em_status em_order_by(em_context *ctx, size_t n, const double *keys, bool descending,
                      uint32_t *order)
{
    const em_scratch *mark = ctx->scratch;
    item *items = EM_NEW(ctx, item, 2 * n);
    EM_TRY(ctx->status);
    for (size_t i = 0; i < n; i++)
        items[i] = (item){sortable(descending ? -keys[order[i]] : keys[order[i]]), order[i]};
    radix_sort(items, items + n, n);
    for (size_t i = 0; i < n; i++)
        order[i] = items[i].position;
    em_release(ctx, mark);
    return em_poll(ctx);
}
