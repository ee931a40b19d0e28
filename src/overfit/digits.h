/* Arithmetic on numbers stored as one vector for each binary digit, lowest first. With a constant
 * number of digits the loops unroll and the digits stay in registers. */
#ifndef EM_OVERFIT_DIGITS_H
#define EM_OVERFIT_DIGITS_H

#include "base/simd.h"

#define EACH_DIGIT(p, first, end)                                                                  \
    _Pragma("GCC unroll 16") for (size_t p = first; (p) < (end); (p)++)

/* Adds two bits to a digit and returns the carry. */
EM_INLINE em_bits full_add(em_bits *digit, em_bits a, em_bits b)
{
    em_bits old = *digit;
    *digit = em_odd(old, a, b);
    return em_majority(old, a, b);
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
        carry = full_add(&sum[p], other[p], carry);
}

EM_INLINE void set_constant(size_t digits, em_bits *number, uint64_t value)
{
    static const uint64_t filled[2] = {0, UINT64_MAX};
    EACH_DIGIT (p, 0, digits)
        number[p] = (em_bits){0} + filled[value >> p & 1];
}

EM_INLINE em_bits is_less(size_t digits, const em_bits *a, const em_bits *b)
{
    em_bits borrow = {0};
    EACH_DIGIT (p, 0, digits)
        borrow = em_borrow(a[p], b[p], borrow);
    return borrow;
}

EM_INLINE void replace_where(size_t digits, em_bits when, em_bits *number, const em_bits *other)
{
    EACH_DIGIT (p, 0, digits)
        number[p] = em_choose(when, other[p], number[p]);
}

EM_INLINE double count_set(em_bits bits)
{
    int count = 0;
    EACH_DIGIT (k, 0, EM_WIDTH)
        count += __builtin_popcountll(bits[k]);
    return count;
}

#endif
