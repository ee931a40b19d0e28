/* A simplex in balanced units: its point is unit * u, for u >= 0 with <unit, u> = 1. */
#ifndef EM_BALANCE_H
#define EM_BALANCE_H

#include "base/cpu.h"

#include <stddef.h>

typedef struct {
    void (*multiply)(size_t n, const double *unit, const double *u, double *out);
    /* Replaces u by the nearest such point, max(u - level * unit, 0), and returns the level. Any
     * guess of it will do, and a good one saves passes. */
    double (*project)(size_t n, const double *unit, double level, double *u);
} em_balance_table;

EM_DECLARE_KERNELS(em_balance_table, em_balance_kernels)

#endif
