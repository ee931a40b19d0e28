/* NumPy's .npy files, versions 1 to 3: vectors and matrices of real numbers or booleans. */
#ifndef EM_NPY_H
#define EM_NPY_H

#include "io/file.h"

typedef struct {
    size_t rows, cols, item_size;
    char kind; /* 'f', 'i', 'u' or 'b' */
    bool is_matrix, by_columns, swapped;
    const char *data;
} em_npy;

/* Reads the header, and checks that the file holds exactly the entries it promises. */
em_status em_npy_open(em_context *ctx, em_bytes file, em_npy *npy);

/* Whether `data` can be used in place as doubles, row after row. */
bool em_npy_is_native(const em_npy *npy);

/* Writes the rows * cols entries, row after row. */
em_status em_npy_entries(em_context *ctx, const em_npy *npy, double *out);

#endif
