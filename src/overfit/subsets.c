/* In colexicographic order the last object is absent from one run of subsets and present in the
 * next. So whole runs of bits are set at once, and those of the first objects are copied. */
#include "overfit/packed.h"
#include "overfit/sampling.h"

#include <string.h>

enum { TABULATED = 13, TABLE_WORDS = (1 << TABULATED) / 64 + 4 };

typedef uint64_t pair __attribute__((vector_size(16), may_alias, aligned(8)));

struct em_subsets {
    size_t objects, size; /* of the smaller side, which is the one listed */
    bool complement;
    uint64_t *choose; /* [n][t], for t up to size */
    size_t tabulated; /* objects whose subsets are in the table, by size, after one blank word */
    size_t start[TABULATED + 1];
    uint64_t table[TABULATED][TABLE_WORDS];
};

typedef struct {
    const em_subsets *subsets;
    uint64_t *rows;
    size_t stride;
} canvas;

static uint64_t choose(const em_subsets *subsets, size_t n, size_t t)
{
    return subsets->choose[n * (subsets->size + 1) + t];
}

/* Fills `count` clear bits of the row, from bit `at` on: those of `source` from bit `from` on, or
 * ones. */
static inline void put_bits(uint64_t *row, size_t at, size_t count, const uint64_t *source,
                            size_t from)
{
    size_t first = at / 64, last = (at + count - 1) / 64, shift = (from - at) % 64;
    uint64_t head = UINT64_MAX << at % 64, tail = UINT64_MAX >> (63 - (at + count - 1) % 64);
    uint64_t kept_first = row[first], kept_last = row[last];
    if (!source)
        memset(row + first, 255, (last - first + 1) * sizeof *row);
    for (size_t word = first, next = (from - at % 64) / 64; source && word <= last;
         word += 2, next += 2) {
        pair low = *(const pair *)(source + next), high = *(const pair *)(source + next + 1);
        pair bits = low >> shift | high << 1 << (63 - shift);
        if (word == last)
            row[word] = bits[0];
        else
            *(pair *)(row + word) = bits;
    }
    row[first] = (row[first] & head) | kept_first;
    row[last] = (row[last] & tail) | kept_last;
}

/* Writes `count` subsets of t among the first n objects, from number `first` on, at bit `at`. */
static void paint(const canvas *to, size_t n, size_t t, uint64_t first, size_t count, size_t at)
{
    const em_subsets *subsets = to->subsets;
    for (; count > 0 && t > 0; n--) {
        if (n == subsets->tabulated) {
            for (size_t i = 0; i < n; i++)
                put_bits(to->rows + i * to->stride, at, count, subsets->table[i],
                         subsets->start[t] + first);
            return;
        }
        uint64_t without = choose(subsets, n - 1, t);
        if (first + count > without) {
            size_t absent = first < without ? without - first : 0;
            put_bits(to->rows + (n - 1) * to->stride, at + absent, count - absent, NULL, 0);
            paint(to, n - 1, t - 1, first + absent - without, count - absent, at + absent);
            count = absent;
        }
    }
}

em_status em_subsets_init(em_context *ctx, const em_sampling *sampling, em_subsets **out)
{
    size_t objects = sampling->objects, test = objects - sampling->train;
    size_t size = sampling->train < test ? sampling->train : test;
    em_subsets *subsets = *out = EM_NEW(ctx, em_subsets, 1);
    uint64_t *table = EM_NEW(ctx, uint64_t, (objects + 1) * (size + 1));
    EM_TRY(ctx->status);
    *subsets = (em_subsets){objects, size, size < sampling->train, .choose = table};
    for (size_t n = 0; n <= objects; n++)
        for (size_t t = 0; t <= size && t <= n; t++)
            table[n * (size + 1) + t] =
                t == 0 ? 1 : choose(subsets, n - 1, t - 1) + choose(subsets, n - 1, t);

    size_t tabulated = objects < TABULATED ? objects : TABULATED;
    canvas to = {subsets, (uint64_t *)subsets->table, TABLE_WORDS};
    for (size_t t = 0, at = 64; t <= size && t <= tabulated; t++) {
        subsets->start[t] = at;
        paint(&to, tabulated, t, 0, choose(subsets, tabulated, t), at);
        at += choose(subsets, tabulated, t);
    }
    subsets->tabulated = tabulated;
    return EM_OK;
}

void em_subsets_fill(const em_subsets *subsets, uint64_t first, size_t count, uint64_t *rows,
                     size_t stride)
{
    memset(rows, 0, subsets->objects * stride * sizeof *rows);
    paint(&(canvas){subsets, rows, stride}, subsets->objects, subsets->size, first, count, 0);
    for (size_t i = 0; subsets->complement && i < subsets->objects * stride; i++)
        rows[i] = ~rows[i];
}
