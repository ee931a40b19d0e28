/* Doubles to and from decimal text, exactly. The C library decides what the fast paths cannot. */
#ifndef EM_DECIMAL_H
#define EM_DECIMAL_H

#include <stddef.h>

enum { EM_DECIMAL_SIZE = 32 };

/* Reads a finite decimal number, whose decimal mark is `point`, from the start of [text, end).
 * Returns where it ends, or NULL if there is none. */
const char *em_decimal_read(const char *text, const char *end, char point, double *value);

/* Writes, with no terminator, the first of 15, 16 and 17 digits that reads back as the finite
 * `value`, less trailing zeros. Needs EM_DECIMAL_SIZE bytes and returns the end. */
char *em_decimal_write(char *text, double value);

#endif
