/* Finding and copying chosen entries of an array. Positions count from 1. */
#ifndef EM_SELECT_H
#define EM_SELECT_H

#include "base/array.h"
#include "base/cpu.h"

typedef struct {
    /* Copies the listed rows. Returns the index of the first that is no row, or else `count`. */
    size_t (*take)(const em_array *source, size_t count, const double *positions, double *out);
    /* Lists where x is not 0, and returns how many places that is. `out` has room for n. */
    size_t (*nonzero_positions)(size_t n, const double *x, double *out);
    /* Copies a block whose rows are `from_step` entries apart to rows `to_step` apart. */
    void (*copy_rows)(const em_array *block, size_t from_step, size_t to_step, double *out);
    /* Where sign * x is first NaN, or else first largest. Needs n >= 1. */
    double (*largest_position)(size_t n, const double *x, double sign);
} em_select_table;
EM_DECLARE_KERNELS(em_select_table, em_select_kernels)

#endif
