/* One operation on vectors, and the interpreter that runs a list of them over 1 or EM_LANES lanes.
 */
#ifndef EM_STEP_H
#define EM_STEP_H

#include "base/elementwise.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    /* These three only name storage, and never run. */
    EM_STEP_INPUT,
    EM_STEP_FIXED,
    EM_STEP_SLICE,

    /* Entry by entry; an operand of one entry is repeated. */
    EM_STEP_MAP,   /* `op` */
    EM_STEP_CHAIN, /* a b, but 0 where a is 0, or b is 0 and a is not NaN */
    EM_STEP_SHARE, /* the derivative of max(a, b) in a, 1/2 at a tie */

    EM_STEP_POISSON, /* the count of mean a that the uniform b gives; a is as long as b */
    EM_STEP_DOT,
    EM_STEP_SUM,
    EM_STEP_LARGEST,
    EM_STEP_PRODUCT, /* of a `rows` by `inner` matrix and one with `width` columns */

    /* A vector is put together in place: a blank one, then steps that each write b into a. */
    EM_STEP_BLANK,
    EM_STEP_ZEROS,
    EM_STEP_PUT, /* at `start` */
    EM_STEP_ADD_AT,

    EM_STEP_GATHER, /* the rows of a, each `width` long, that b lists from 1 */
    EM_STEP_SCATTER /* the transpose of that */
} em_step_kind;

typedef enum {
    EM_BASE_FIXED, /* plain numbers, whatever the lanes */
    EM_BASE_WORK,
    EM_BASE_POINT,
    EM_BASE_DRAW,
    EM_BASE_RESULT, /* and the next */
    EM_BASE_COUNT = EM_BASE_RESULT + 2
} em_base;

/* `size` coordinates, from `offset` doubles after a base. */
typedef struct {
    uint32_t base, offset, size;
} em_slot;

typedef struct {
    em_step_kind kind;
    em_op op;
    em_slot out, in[EM_MAX_OPERANDS];
    uint32_t start, rows, inner, width;
    bool transposed[2];
} em_step;

typedef struct {
    /* False if an index was out of range. */
    bool (*plain)(const em_step *steps, size_t count, double *const *bases);
    bool (*bundled)(const em_step *steps, size_t count, double *const *bases);
} em_step_kernels;
EM_DECLARE_KERNELS(em_step_kernels, em_steps)

/* y = A x, and y = A^T x. For a matrix that fits in cache these beat the BLAS. */
typedef struct {
    void (*as_is)(size_t rows, size_t cols, const double *A, const double *x, double *y);
    void (*transposed)(size_t rows, size_t cols, const double *A, const double *x, double *y);
} em_matvec_table;
EM_DECLARE_KERNELS(em_matvec_table, em_matvec_kernels)

#endif
