#include "overfit/lookup.h"

#include "base/simd.h"

#include <string.h>

enum {
    GROUP = 5,  /* objects in a table; a subset's number times 8 fits a byte */
    TABLES = 8, /* in a pass, all in the first cache */
    PASS = GROUP * TABLES,
    SAMPLES = EM_LOOKUP_BLOCKS * EM_BLOCK
};
#define UNROLLED(i, count) _Pragma("GCC unroll 8") for (size_t(i) = 0; (i) < (count); (i)++)

/* The choices are bytes [pass][table][sample], and the lanes hold neighbouring columns. */
typedef em_lanes table[1 << GROUP];

static size_t room(size_t objects)
{
    return (objects + PASS - 1) / PASS * TABLES * EM_BLOCK;
}

/* Byte b of word s stands for sample 8 b + s of the block, which `sum` undoes. */
static void choose(size_t objects, const uint64_t *words, size_t block, uint8_t *choices)
{
    em_bits shifts[EM_PARTS];
    UNROLLED (s, EM_LANES)
        shifts[s / EM_WIDTH][s % EM_WIDTH] = s;
    for (size_t first = 0; first < objects; first += GROUP) {
        em_bits bytes[EM_PARTS] = {0};
        for (size_t i = first; i < first + GROUP && i < objects; i++)
            EM_EACH_PART (v)
                bytes[v] |= (words[i] >> shifts[v] & 0x0101010101010101U) << (i - first + 3);
        memcpy(choices + first / GROUP * SAMPLES + block * EM_BLOCK, bytes, sizeof bytes);
    }
}

static void tabulate(const em_class *class, size_t object, size_t column, table sums)
{
    size_t some = class->columns - column;
    EM_EACH_PART (v) {
        size_t skip = (size_t)v * EM_WIDTH;
        em_vec losses[GROUP] = {0}, low[8] = {0};
        for (size_t i = 0; i < GROUP && object + i < class->objects && skip < some; i++) {
            const double *from = class->losses + (object + i) * class->columns + column + skip;
            losses[i] =
                some >= skip + EM_WIDTH ? em_load(from) : em_load_some(from, some - skip, 0);
        }
        UNROLLED (subset, 7)
            low[subset + 1] = low[(subset + 1) & subset] + losses[__builtin_ctzll(subset + 1)];
        em_vec high[] = {{0}, losses[3], losses[4], losses[3] + losses[4]};
        UNROLLED (upper, 4)
            UNROLLED (subset, 8)
                sums[8 * upper + subset][v] = low[subset] + high[upper];
    }
}

static void add_pass(size_t samples, const uint8_t *choices, table *tables, em_lanes *totals)
{
    for (size_t sample = 0; sample < samples; sample++) {
        em_lanes total;
        EM_EACH_PART (v)
            total[v] = totals[sample][v];
        UNROLLED (t, TABLES) {
            const double *row = (const double *)tables[t] + choices[t * SAMPLES + sample];
            EM_EACH_PART (v)
                total[v] += ((const em_vec *)row)[v];
        }
        EM_EACH_PART (v)
            totals[sample][v] = total[v];
    }
}

static void sum(const em_class *class, size_t blocks, const uint8_t *choices, double *sums)
{
    table tables[TABLES];
    em_lanes totals[SAMPLES];
    size_t columns = class->columns, samples = blocks * EM_BLOCK;
    for (size_t column = 0; column < columns && !em_stop_signal; column += EM_LANES) {
        memset(totals, 0, samples * sizeof *totals);
        for (size_t first = 0; first < class->objects; first += PASS) {
            for (size_t t = 0; t < TABLES; t++)
                tabulate(class, first + t * GROUP, column, tables[t]);
            for (size_t i = first + PASS; i < first + PASS + PASS && i < class->objects; i++)
                __builtin_prefetch(class->losses + i * columns + column);
            add_pass(samples, choices + first / GROUP * SAMPLES, tables, totals);
        }
        for (size_t block = 0; block < blocks; block++) {
            for (size_t c = 0; c < EM_LANES && column + c < columns; c++) {
                const double *from = (const double *)totals[block * EM_BLOCK] + c;
                double *to = sums + (block * columns + column + c) * EM_BLOCK;
                for (size_t b = 0; b < 8; b++)
                    UNROLLED (s, 8)
                        to[8 * b + s] = from[(8 * s + b) * EM_LANES];
            }
        }
    }
}

const em_lookup_kernels EM_KERNELS(em_lookup) = {room, choose, sum};
