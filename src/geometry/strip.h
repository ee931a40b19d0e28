/* One way to walk both layouts, for the *.simd.c files of this folder.
 *
 * A strip is a run of vectors. In a bundle it is EM_WIDTH of the lanes, so each element belongs to
 * its own trial. In a plain vector it is all the entries, and a reduction ends by combining the
 * elements. Either way a formula sees its scalars as one em_vec. */
#ifndef EM_STRIP_H
#define EM_STRIP_H

#include "base/simd.h"
#include "geometry/kernels.h"

typedef struct {
    size_t d, first, end, stride;
    bool bundle;
} em_strip;

/* Calls body(strip, ...) for each strip. An inline body is specialised for each layout. */
#define EM_ON_STRIPS(d, lanes, body, ...)                                                          \
    do {                                                                                           \
        if ((lanes) == 1)                                                                          \
            body((em_strip){d, 0, d, EM_WIDTH, false}, __VA_ARGS__);                               \
        else                                                                                       \
            for (size_t lane = 0; lane < EM_LANES; lane += EM_WIDTH)                               \
                body((em_strip){d, lane, EM_LANES * (d), EM_LANES, true}, __VA_ARGS__);            \
    } while (0)

#define EM_ALONG(s, i) for (size_t i = (s).first; (i) < (s).end; (i) += (s).stride)
/* For loops so short that their own overhead shows. */
#define EM_QUICKLY_ALONG(s, i) _Pragma("GCC unroll 2") EM_ALONG (s, i)

EM_INLINE bool is_whole(em_strip s, size_t i)
{
    return s.bundle || __builtin_expect(i + EM_WIDTH <= s.end, 1);
}

/* Past the end of a plain vector, elements read as `fill`. */
EM_INLINE em_vec get_or(em_strip s, const double *x, size_t i, double fill)
{
    return is_whole(s, i) ? em_load(x + i) : em_load_some(x + i, s.end - i, fill);
}

EM_INLINE em_vec get(em_strip s, const double *x, size_t i)
{
    return get_or(s, x, i, 0);
}

EM_INLINE void put(em_strip s, double *x, size_t i, em_vec value)
{
    if (is_whole(s, i))
        em_store(x + i, value);
    else
        em_store_some(x + i, s.end - i, value);
}

/* `value`, with zeros past the end. */
EM_INLINE em_vec trimmed(em_strip s, size_t i, em_vec value)
{
    static const double ones[EM_LANES] = {1, 1, 1, 1, 1, 1, 1, 1};
    return is_whole(s, i) ? value : em_keep(em_load_some(ones, s.end - i, 0) > 0, value);
}

/* From d values that all lanes share. */
EM_INLINE em_vec get_shared(em_strip s, const double *values, size_t i)
{
    return s.bundle ? em_splat(values[i / EM_LANES]) : get(s, values, i);
}

/* From, and to, one value for each lane. */
EM_INLINE em_vec get_scalar(em_strip s, const double *values)
{
    return s.bundle ? em_load(values + s.first) : em_splat(values[0]);
}

EM_INLINE void put_scalar(em_strip s, double *values, em_vec value)
{
    if (s.bundle)
        em_store(values + s.first, value);
    else
        values[0] = value[0];
}

/* a and not b. Casting hides from gcc 12 that these are comparisons, which it cannot always
 * combine without SSE4. */
EM_INLINE em_mask unless(em_mask a, em_mask b)
{
    return (em_mask)((em_bits)a & ~(em_bits)b);
}

EM_INLINE bool any(em_mask when)
{
    return em_which(when) != 0;
}

EM_INLINE bool all(em_mask when)
{
    return em_which(when) == (1U << EM_WIDTH) - 1;
}

EM_INLINE em_vec sum_across(em_strip s, em_vec x)
{
    return s.bundle ? x : em_splat(em_total(x));
}

EM_INLINE em_vec max_across(em_strip s, em_vec x)
{
    return s.bundle ? x : em_splat(em_largest(x));
}

/* Two accumulators that take turns, so that a term need not wait for the one before. */
typedef struct {
    em_vec next, last;
} em_running;

EM_INLINE void add_term(em_running *sum, em_vec term)
{
    *sum = (em_running){sum->last, sum->next + term};
}

EM_INLINE void add_product(em_running *sum, em_vec a, em_vec b)
{
    *sum = (em_running){sum->last, em_fma(a, b, sum->next)};
}

EM_INLINE em_vec sum_of(em_strip s, em_running sum)
{
    return sum_across(s, sum.next + sum.last);
}

/* The point theta + step * direction, which the first pass over it also stores. */
typedef struct {
    const double *point, *direction;
    double *moved;
    em_vec step;
} em_source;

EM_INLINE em_source source_of(em_strip s, const double *point, const em_move *move)
{
    return move ? (em_source){point, move->direction, move->theta, get_scalar(s, move->step)}
                : (em_source){.point = point};
}

EM_INLINE em_vec fetch_or(em_strip s, em_source from, size_t i, double fill)
{
    em_vec value = get_or(s, from.point, i, fill);
    if (from.direction) {
        value = em_fma(from.step, get(s, from.direction, i), value);
        put(s, from.moved, i, value);
    }
    return value;
}

EM_INLINE em_vec fetch(em_strip s, em_source from, size_t i)
{
    return fetch_or(s, from, i, 0);
}

/* Entries count by their size on a ball, and as they are on a simplex. */
EM_INLINE em_vec fetch_level(em_strip s, em_source from, size_t i, bool by_size)
{
    return by_size ? em_abs(fetch(s, from, i)) : fetch_or(s, from, i, -INFINITY);
}

EM_INLINE em_vec top_level(em_strip s, em_source from, bool by_size)
{
    em_vec top = em_splat(-INFINITY);
    EM_QUICKLY_ALONG (s, i)
        top = em_max(fetch_level(s, from, i, by_size), top);
    return max_across(s, top);
}

/* x = factor * y */
EM_INLINE void scale(em_strip s, em_vec factor, const double *y, double *x)
{
    EM_QUICKLY_ALONG (s, i)
        put(s, x, i, factor * get(s, y, i));
}

#endif
