/* Quicksort that splits a vector at a time, back and forth between two arrays, and finishes short
 * pieces with Batcher's bitonic network. */
#include "base/quicksort.h"

#include "base/random.h"
#include "base/shuffle.h"
#include "base/vector.h"

#include <string.h>

enum { MOST_ROWS = 16, SHORT = MOST_ROWS * EM_WIDTH, BATCH = 8 };

#define UNROLLED _Pragma("GCC unroll 16")

/* Orders each element of a against the element of b whose place differs in `bits`. The greater goes
 * to b, except in places with the bit `upper`. Equal values swap, so both zeros survive. */
EM_INLINE void exchange(em_vec *a, em_vec *b, int bits, int upper)
{
    em_vec other = bits ? em_flip(*b, bits) : *b;
    em_vec low = em_min(*a, other), high = upper && a == b ? em_max(*a, other) : em_max(other, *a);
    *b = bits ? em_flip(em_merge(high, low, upper), bits) : high;
    *a = bits ? em_merge(low, high, upper) : low;
}

/* Place p is element p / rows of v[p % rows], so that most steps need no shuffle. One step orders
 * each place p against p ^ mask, whose leading bit is `top`. */
EM_INLINE void network_step(em_vec *v, int rows, int mask, int top)
{
    UNROLLED
        for (int r = 0; r < rows; r++)
            if (r <= (r ^ mask % rows))
                exchange(&v[r], &v[r ^ mask % rows], mask / rows, top / rows);
}

EM_INLINE void sort_rows(int log_rows, size_t n, const double *from, double *to)
{
    const int rows = 1 << log_rows;
    em_vec v[MOST_ROWS], zipped[MOST_ROWS];
    size_t held[MOST_ROWS];
    UNROLLED
        for (int r = 0; r < rows; r++) {
            size_t at = (size_t)r * EM_WIDTH, left = n > at ? n - at : 0;
            held[r] = r < rows / 2 || left > EM_WIDTH ? EM_WIDTH : left;
            v[r] = r < rows / 2 ? em_load(from + at) : em_load_some(from + at, held[r], INFINITY);
        }
    UNROLLED
        for (int level = 0; level < log_rows + __builtin_ctz(EM_WIDTH); level++) {
            network_step(v, rows, (2 << level) - 1, 1 << level);
            UNROLLED
                for (int k = level - 1; k >= 0; k--)
                    network_step(v, rows, 1 << k, 1 << k);
        }
    UNROLLED
        for (int round = 0; round < log_rows; round++) {
            UNROLLED
                for (int r = 0; r < rows / 2; r++)
                    em_zip(v[r], v[r + rows / 2], zipped + 2 * r);
            UNROLLED
                for (int r = 0; r < rows; r++)
                    v[r] = zipped[r];
        }
    UNROLLED
        for (int r = 0; r < rows; r++)
            em_store_some(to + (size_t)r * EM_WIDTH, held[r], v[r]);
}

static void sort_short(size_t n, const double *from, double *to)
{
    if (n <= EM_WIDTH)
        sort_rows(0, n, from, to);
    else if (n <= SHORT / 8)
        sort_rows(1, n, from, to);
    else if (n <= SHORT / 4)
        sort_rows(2, n, from, to);
    else if (n <= SHORT / 2)
        sort_rows(3, n, from, to);
    else
        sort_rows(4, n, from, to);
}

/* Finds a value that some entries are below and some are not; false if all are equal. It is near
 * the median of a sample from scattered places, which no usual pattern defeats. */
static bool choose_pivot(size_t n, const double *x, uint64_t seed, double *pivot)
{
    double sample[SHORT / 2];
    size_t count = n > 4096 ? SHORT / 2 : EM_WIDTH > 4 ? EM_WIDTH : 2 * EM_WIDTH;
    uint64_t place = em_hash(seed, n);
    for (size_t k = 0; k < count; k++, place += 0x9E3779B97F4A7C15U)
        sample[k] = x[(place >> 32) * n >> 32];
    sort_short(count, sample, sample);
    bool flat = sample[0] == sample[count - 1];
    double least = flat ? em_min_entry(n, x) : sample[0], median = sample[count / 2];
    *pivot = median > least ? median : nextafter(median, INFINITY);
    return !flat || least < em_max_entry(n, x);
}

/* Splits `count` vectors from entry i on. All are read first, since a processor may make a read
 * wait until the places of earlier writes are known. */
EM_INLINE size_t split_vectors(int count, size_t n, const double *from, size_t i, double pivot,
                               size_t lows, double *to)
{
    em_vec x[BATCH];
    UNROLLED
        for (int k = 0; k < count; k++)
            x[k] = em_load(from + i + (size_t)k * EM_WIDTH);
    UNROLLED
        for (int k = 0; k < count; k++, i += EM_WIDTH) {
            size_t found = em_lows_first(&x[k], em_splat(pivot));
            em_store(to + lows, x[k]);
            em_store(to + (n - EM_WIDTH - i + lows), x[k]);
            lows += found;
        }
    return lows;
}

/* Copies the entries below the pivot to the start of `to`, and the rest to its end. Each is written
 * at both ends of the gap, which closes over the wrong copy. Returns how many are below. */
static size_t split(size_t n, const double *from, double pivot, double *to)
{
    size_t i = n % EM_WIDTH, step = (size_t)BATCH * EM_WIDTH, lows = 0;
    double odd[EM_WIDTH];
    em_store(odd, em_load(from));
    for (size_t k = 0; k < i; k++) {
        to[lows] = to[n - 1 - k + lows] = odd[k];
        lows += odd[k] < pivot;
    }
    for (; i + step <= n; i += step)
        lows = split_vectors(BATCH, n, from, i, pivot, lows, to);
    for (; i < n; i += EM_WIDTH)
        lows = split_vectors(1, n, from, i, pivot, lows, to);
    return lows;
}

static bool is_wanted(const em_sorting *job, size_t begin, size_t end)
{
    for (size_t k = 0; k < job->count; k++)
        if (begin <= job->wanted[k].last && end > job->wanted[k].first)
            return !em_stop_signal;
    return false;
}

/* `from` is x or spare, whichever holds the piece now. */
static void sort_piece(const em_sorting *job, const double *from, size_t begin, size_t end)
{
    double pivot = 0;
    while (end - begin > SHORT && is_wanted(job, begin, end) &&
           choose_pivot(end - begin, from + begin, begin, &pivot)) {
        double *to = from == job->x ? job->spare : job->x;
        size_t middle = begin + split(end - begin, from + begin, pivot, to + begin);
        sort_piece(job, to, begin, middle);
        from = to;
        begin = middle;
    }
    if (end - begin <= SHORT)
        sort_short(end - begin, from + begin, job->x + begin);
    else if (from != job->x)
        memcpy(job->x + begin, from + begin, (end - begin) * sizeof *from);
}

static void sort(const em_sorting *job, size_t begin, size_t end)
{
    sort_piece(job, job->x, begin, end);
}

const em_quicksort_table EM_KERNELS(em_quicksort_kernels) = {sort};
