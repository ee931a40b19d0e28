/* Between EM_LANES consecutive rows of d entries and a bundle (cpu.h) with a row in each lane. */
#ifndef EM_BUNDLE_H
#define EM_BUNDLE_H

#include "base/cpu.h"

#include <stddef.h>

typedef struct {
    void (*from_rows)(size_t d, const double *rows, double *bundle);
    void (*to_rows)(size_t d, const double *bundle, double *rows);
    void (*transpose)(size_t rows, size_t cols, const double *from, double *to);
} em_bundle_table;
EM_DECLARE_KERNELS(em_bundle_table, em_bundle_kernels)

static inline void em_rows_to_bundle(size_t d, const double *rows, double *bundle)
{
    em_bundle_kernels()->from_rows(d, rows, bundle);
}

static inline void em_bundle_to_rows(size_t d, const double *bundle, double *rows)
{
    em_bundle_kernels()->to_rows(d, bundle, rows);
}

#endif
