/* The elementwise operations, on plain pointers. */
#ifndef EM_ELEMENTWISE_H
#define EM_ELEMENTWISE_H

#include "base/cpu.h"

#include <stddef.h>

/* X(constant, name, number of operands) */
#define EM_EACH_OP(X)                                                                              \
    X(NEG, neg, 1)                                                                                 \
    X(ABS, abs, 1)                                                                                 \
    X(SIGN, sign, 1)                                                                               \
    X(FLOOR, floor, 1)                                                                             \
    X(CEIL, ceil, 1)                                                                               \
    X(SQUARE, square, 1)                                                                           \
    X(SQRT, sqrt, 1)                                                                               \
    X(EXP, exp, 1)                                                                                 \
    X(EXPM1, expm1, 1)                                                                             \
    X(LOG, log, 1)                                                                                 \
    X(LOG1P, log1p, 1)                                                                             \
    X(SIN, sin, 1)                                                                                 \
    X(COS, cos, 1)                                                                                 \
    X(TANH, tanh, 1)                                                                               \
    X(SIGMOID, sigmoid, 1)                                                                         \
    X(SOFTPLUS, softplus, 1)                                                                       \
    X(ISNAN, isnan, 1)                                                                             \
    X(ISFINITE, isfinite, 1)                                                                       \
    X(ADD, add, 2)                                                                                 \
    X(SUB, sub, 2)                                                                                 \
    X(MUL, mul, 2)                                                                                 \
    X(DIV, div, 2)                                                                                 \
    X(POW, pow, 2)                                                                                 \
    X(MAX, max, 2)                                                                                 \
    X(MIN, min, 2)                                                                                 \
    X(GT, gt, 2)                                                                                   \
    X(GE, ge, 2)                                                                                   \
    X(LT, lt, 2)                                                                                   \
    X(LE, le, 2)                                                                                   \
    X(EQ, eq, 2)                                                                                   \
    X(NE, ne, 2)                                                                                   \
    X(WHERE, where, 3)                                                                             \
    X(CLIP, clip, 3)

#define EM_OP_CONSTANT(constant, name, arity) EM_OP_##constant,
typedef enum { EM_EACH_OP(EM_OP_CONSTANT) EM_OP_COUNT } em_op;
#undef EM_OP_CONSTANT

enum { EM_MAX_OPERANDS = 3 };

static inline int em_op_arity(em_op op)
{
#define EM_OP_ARITY(constant, name, arity) arity,
    static const int arities[] = {EM_EACH_OP(EM_OP_ARITY)};
#undef EM_OP_ARITY
    return arities[op];
}

static inline const char *em_op_name(em_op op)
{
#define EM_OP_NAME(constant, name, arity) #name,
    static const char *const names[] = {EM_EACH_OP(EM_OP_NAME)};
#undef EM_OP_NAME
    return names[op];
}

/* Which entry of an operand goes into out[i]. */
typedef enum {
    EM_PER_ENTRY, /* data[i] */
    EM_PER_LANE,  /* data[i % EM_LANES]: one number for each lane of a bundle */
    EM_CONSTANT   /* data[0] */
} em_spread;

typedef struct {
    const double *data;
    em_spread spread;
} em_operand;

typedef struct {
    void (*apply[EM_OP_COUNT])(size_t n, const em_operand *operands, double *out);
} em_elementwise_table;

EM_DECLARE_KERNELS(em_elementwise_table, em_elementwise_kernels)

/* Fills n entries of `out`, which may be an operand. Nothing needs alignment, and an entry's bits
 * do not depend on its position. Tests give 1 or 0; max, min and clip pass NaN on. */
static inline void em_elementwise(em_op op, size_t n, const em_operand *operands, double *out)
{
    em_elementwise_kernels()->apply[op](n, operands, out);
}

#endif
