#include "io/decimal.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The powers of ten that a double, and a 64-bit significand, hold exactly. */
enum { DOUBLE_POWER = 22, LONG_POWER = 27, MAX_DIGITS = 19, MAX_LENGTH = 1100 };
static const long double TENS[LONG_POWER + 1] = {1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,
                                                 1e7L,  1e8L,  1e9L,  1e10L, 1e11L, 1e12L, 1e13L,
                                                 1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L, 1e20L,
                                                 1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};

static long double scaled(long double x, long power)
{
    return power < 0 ? x / TENS[-power] : x * TENS[power];
}

/* The double nearest to digits * 10^power, or NaN if one rounding cannot settle it. */
static inline double nearest(uint64_t digits, long power)
{
    if (digits <= 1ULL << 53 && labs(power) <= DOUBLE_POWER) {
        double ten = (double)TENS[labs(power)];
        return power < 0 ? (double)digits / ten : (double)digits * ten;
    }
    if (LDBL_MANT_DIG < 64 || labs(power) > LONG_POWER)
        return NAN;
    /* Rounding twice errs only when the first lands midway between two doubles. */
    long double wide = scaled(digits, power);
    double value = (double)wide;
    long double mirror = wide + (wide - value);
    return mirror != value && mirror == (double)mirror ? NAN : value;
}

static bool is_digit(const char *at, const char *end)
{
    return at < end && (unsigned)(*at - '0') < 10;
}

static inline const char *read_digits(const char *at, const char *end, uint64_t *digits)
{
    uint64_t sum = *digits;
    for (; is_digit(at, end); at++)
        sum = 10 * sum + (uint64_t)(*at - '0');
    *digits = sum;
    return at;
}

static const char *read_exponent(const char *at, const char *end, long *power)
{
    if (end - at < 2 || (*at != 'e' && *at != 'E'))
        return at;
    const char *digit = at + 1 + (at[1] == '-' || at[1] == '+');
    if (!is_digit(digit, end))
        return at;
    long size = 0;
    for (; is_digit(digit, end); digit++)
        size = size < INT32_MAX ? 10 * size + (*digit - '0') : size;
    *power += at[1] == '-' ? -size : size;
    return digit;
}

static double read_slowly(const char *text, size_t size, char point)
{
    char copy[MAX_LENGTH];
    if (size >= sizeof copy)
        return NAN;
    for (size_t i = 0; i < size; i++)
        copy[i] = (char)(text[i] == point ? '.' : text[i]);
    copy[size] = '\0';
    return strtod(copy, NULL);
}

const char *em_decimal_read(const char *text, const char *end, char point, double *value)
{
    if (text == end)
        return NULL;
    const char *start = text + (*text == '-') + (*text == '+');
    uint64_t digits = 0;
    const char *at = read_digits(start, end, &digits);
    long count = at - start, power = 0;
    if (at < end && *at == point) {
        const char *fraction = at + 1;
        at = read_digits(fraction, end, &digits);
        power = fraction - at;
        count -= power;
    }
    if (count == 0)
        return NULL;
    for (const char *zero = start; count > MAX_DIGITS && (*zero == '0' || *zero == point); zero++)
        count -= *zero == '0';
    at = read_exponent(at, end, &power);
    double size = count <= MAX_DIGITS ? nearest(digits, power) : NAN;
    if (isnan(size))
        size = read_slowly(start, (size_t)(at - start), point);
    *value = copysign(size, 0.5 - (*text == '-'));
    return isfinite(size) ? at : NULL;
}

/* Finds digits * 10^power that reads back as the positive `value`; false if out of range. */
static bool find_digits(double value, uint64_t *digits, int *power)
{
    int exponent = (int)floor(ilogb(value) * (M_LN2 / M_LN10)); /* right, or one too small */
    if (abs(exponent - 15) > LONG_POWER - 2)
        return false;
    exponent += scaled(value, 14 - exponent) >= TENS[15];
    for (*power = exponent - 14; *power >= exponent - 16; --*power) {
        *digits = (uint64_t)llrintl(scaled(value, -*power));
        double back = nearest(*digits, *power);
        if (back == value || isnan(back))
            return back == value;
    }
    return false;
}

static char *write_slowly(char *text, double value)
{
    for (int precision = 15;; precision++) {
        int size = snprintf(text, EM_DECIMAL_SIZE - 1, "%.*g", precision, value);
        if (precision == 17 || strtod(text, NULL) == value)
            return text + size;
    }
}

/* Writes `count` digits and a point after the first `whole` of them, if any follow. */
static char *write_digits(char *text, uint64_t digits, int count, int whole)
{
    char *end = text + count + (whole < count);
    for (char *at = end; at > text;) {
        if (--at == text + whole) {
            *at = '.';
        } else {
            *at = (char)('0' + digits % 10);
            digits /= 10;
        }
    }
    return end;
}

static int count_digits(uint64_t digits)
{
    int count = 1;
    for (uint64_t limit = 10; digits >= limit; limit *= 10)
        count++;
    return count;
}

char *em_decimal_write(char *text, double value)
{
    *text = '-';
    text += signbit(value) != 0;
    value = fabs(value);
    if (value < 1e16 && value == (double)(int64_t)value) {
        int count = count_digits((uint64_t)value);
        return write_digits(text, (uint64_t)value, count, count);
    }
    uint64_t digits = 0;
    int power = 0;
    if (!find_digits(value, &digits, &power))
        return write_slowly(text, value);
    for (; digits % 10 == 0; digits /= 10)
        power++;
    int count = count_digits(digits), exponent = count + power - 1;
    if (exponent >= 0 && power < 0)
        return write_digits(text, digits, count, exponent + 1);
    if (exponent >= -4 && power < 0)
        return write_digits(text, digits, count - exponent, 1);
    text = write_digits(text, digits, count, 1);
    *text++ = 'e';
    *text++ = exponent < 0 ? '-' : '+';
    return write_digits(text, (uint64_t)abs(exponent), 2, 2);
}
