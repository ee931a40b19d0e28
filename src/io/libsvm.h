/* LIBSVM text: on each line a label, then index:value pairs in any order. */
#ifndef EM_LIBSVM_H
#define EM_LIBSVM_H

#include "base/sparse.h"
#include "io/file.h"

/* Upper bounds on the rows and the stored entries. */
void em_libsvm_capacity(em_bytes text, size_t *rows, size_t *entries);

/* Fills `x` and `y`, which have that capacity, and sets the shape of `x`. `base` is 0 or 1, or -1
 * for 0 if the file holds index 0 and else 1. With `cols` 0, the largest index sets the width. */
em_status em_libsvm_read(em_context *ctx, em_bytes text, int base, size_t cols, em_sparse *x,
                         double *y);

#endif
