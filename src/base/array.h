#ifndef EM_ARRAY_H
#define EM_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

/* Contiguous, row after row, and not always aligned. A vector of n entries has n rows and one
 * column. */
typedef struct {
    double *data;
    size_t rows, cols;
    bool is_matrix;
} em_array;

static inline size_t em_array_size(const em_array *array)
{
    return array->rows * array->cols;
}

#endif
