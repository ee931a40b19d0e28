/* Arithmetic on numbers stored as one vector for each binary digit, lowest first. With a constant
 * number of digits the loops unroll and the digits stay in registers. */
#ifndef EM_OVERFIT_DIGITS_H
#define EM_OVERFIT_DIGITS_H

#include "base/simd.h"

/* Unrolled, the sanitizers' checks take four times as long to compile as the code itself. */
#ifdef __SANITIZE_ADDRESS__
#define UNROLL_DIGITS
#else
#define UNROLL_DIGITS _Pragma("GCC unroll 16")
#endif
#define EACH_DIGIT(p, first, end) UNROLL_DIGITS for (size_t(p) = (first); (p) < (end); (p)++)

/* Adds two bits to a digit and returns the carry. Taking that from the new digit spares a copy. */
EM_INLINE em_bits full_add(em_bits *digit, em_bits a, em_bits b)
{
    *digit = em_odd(*digit, a, b);
    return em_borrow(a, *digit, b);
}

EM_INLINE void add_carry(size_t digits, em_bits *sum, size_t place, em_bits carry)
{
    EACH_DIGIT (p, place, digits) {
        em_bits next = sum[p] & carry;
        sum[p] ^= carry;
        carry = next;
    }
}

EM_INLINE void add_number(size_t digits, em_bits *sum, const em_bits *other)
{
    em_bits carry = {0};
    EACH_DIGIT (p, 0, digits)
        carry = full_add(&sum[p], carry, other[p]);
}

EM_INLINE void set_constant(size_t digits, em_bits *number, uint64_t value)
{
#define SPREAD(n)                                                                                  \
    {                                                                                              \
        -((n)&1), -((n) >> 1 & 1), -((n) >> 2 & 1), -((n) >> 3)                                    \
    }
#define SPREAD_FOUR(n) SPREAD(n), SPREAD((n) + 1), SPREAD((n) + 2), SPREAD((n) + 3)
    static const int64_t nibbles[16][4] = {SPREAD_FOUR(0), SPREAD_FOUR(4), SPREAD_FOUR(8),
                                           SPREAD_FOUR(12)};
    EACH_DIGIT (p, 0, digits)
        number[p] = (em_bits){0} + (uint64_t)nibbles[value >> p / 4 * 4 & 15][p % 4];
}

EM_INLINE void copy_number(size_t digits, em_bits *to, const em_bits *from)
{
    EACH_DIGIT (p, 0, digits)
        to[p] = from[p];
}

EM_INLINE em_bits is_less(size_t digits, const em_bits *a, const em_bits *b)
{
    em_bits borrow = {0};
    EACH_DIGIT (p, 0, digits)
        borrow = em_borrow(borrow, a[p], b[p]);
    return borrow;
}

EM_INLINE void replace_where(size_t digits, em_bits when, em_bits *number, const em_bits *other)
{
    EACH_DIGIT (p, 0, digits)
        number[p] = em_choose(when, other[p], number[p]);
}

EM_INLINE void lower_to(size_t digits, em_bits *number, const em_bits *other)
{
    replace_where(digits, is_less(digits, other, number), number, other);
}

/* These two add rows to the lowest digits, and return the carry out of them. */
EM_INLINE em_bits add_four(em_bits *sum, const uint64_t *table, const uint32_t *offsets)
{
    em_bits twos[2];
    EACH_DIGIT (i, 0, 2)
        twos[i] = full_add(&sum[0], *(const em_bits *)(table + offsets[2 * i]),
                           *(const em_bits *)(table + offsets[2 * i + 1]));
    return full_add(&sum[1], twos[0], twos[1]);
}

EM_INLINE em_bits add_eight(em_bits *sum, const uint64_t *table, const uint32_t *offsets)
{
    em_bits fours = add_four(sum, table, offsets);
    return full_add(&sum[2], fours, add_four(sum, table, offsets + 4));
}

EM_INLINE void add_rows(size_t digits, em_bits *sum, const uint64_t *table, const uint32_t *offsets,
                        size_t count)
{
    for (; count >= 16; count -= 16, offsets += 16) {
        em_bits eights = add_eight(sum, table, offsets);
        add_carry(digits, sum, 4, full_add(&sum[3], eights, add_eight(sum, table, offsets + 8)));
    }
    if (count & 8)
        add_carry(digits, sum, 3, add_eight(sum, table, offsets));
    if (count & 4)
        add_carry(digits, sum, 2, add_four(sum, table, offsets + (count & 8)));
}

EM_INLINE double count_set(em_bits bits)
{
    int count = 0;
    EACH_DIGIT (k, 0, EM_WIDTH)
        count += __builtin_popcountll(bits[k]);
    return count;
}

#endif
