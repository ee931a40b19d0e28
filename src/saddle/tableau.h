/* The pivot of a dense simplex tableau. */
#ifndef EM_TABLEAU_H
#define EM_TABLEAU_H

#include "base/cpu.h"

#include <stddef.h>

/* Both dimensions of a tableau are padded with zeros to a multiple of this. */
enum { EM_TABLEAU_PADDING = 8 };

typedef struct {
    /* T -= column row', and squares[j] = the sum of the squares of the new column j. */
    void (*eliminate)(size_t rows, size_t cols, double *T, const double *column, const double *row,
                      double *squares);
} em_tableau_table;

EM_DECLARE_KERNELS(em_tableau_table, em_tableau_kernels)

#endif
