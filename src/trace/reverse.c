/* Reverse-mode differentiation. The adjoints are recorded on the same tape, so the gradient is
 * compiled like any other result. An adjoint of one entry stands for that entry repeated. */
#include "trace/tape.h"

#include <math.h>

static em_ref unary(em_tape *tape, em_op op, em_ref a)
{
    return em_tape_map(tape, op, a, 0, 0);
}

static em_ref binary(em_tape *tape, em_op op, em_ref a, em_ref b)
{
    return em_tape_map(tape, op, a, b, 0);
}

static em_ref from_number(em_tape *tape, double value, em_op op, em_ref b)
{
    return binary(tape, op, em_tape_number(tape, value), b);
}

static em_ref pairwise(em_tape *tape, em_step_kind kind, em_ref a, em_ref b)
{
    size_t size = em_tape_size(tape, em_tape_size(tape, a) > 1 ? a : b);
    return em_tape_add(tape, (em_step){.kind = kind}, size, a, b, 0);
}

static bool is_constant_number(const em_tape *tape, em_ref ref)
{
    return !tape->nodes[ref].sources && em_tape_size(tape, ref) == 1;
}

/* The chain rule's product. Scalar factors are gathered, so that a vector is multiplied once. */
static em_ref chain(em_tape *tape, em_ref adjoint, em_ref slope)
{
    if (is_constant_number(tape, slope) && !is_constant_number(tape, adjoint))
        return chain(tape, slope, adjoint);
    bool constant = is_constant_number(tape, adjoint);
    if (constant && *em_tape_value(tape, adjoint) == 1)
        return slope;
    em_node inner = tape->nodes[slope];
    if (constant && inner.step.kind == EM_STEP_CHAIN && inner.step.in[0].size == 1 &&
        (inner.step.out.size > 1 || is_constant_number(tape, inner.in[0])))
        return chain(tape, chain(tape, adjoint, inner.in[0]), inner.in[1]);
    return pairwise(tape, EM_STEP_CHAIN, adjoint, slope);
}

static em_ref times(em_tape *tape, double factor, em_ref adjoint)
{
    return chain(tape, em_tape_number(tape, factor), adjoint);
}

static em_ref in_full(em_tape *tape, em_ref adjoint, size_t size)
{
    if (em_tape_size(tape, adjoint) == size)
        return adjoint;
    em_ref zeros = em_tape_add(tape, (em_step){.kind = EM_STEP_ZEROS}, size, 0, 0, 0);
    return binary(tape, EM_OP_ADD, zeros, adjoint);
}

static em_ref plus(em_tape *tape, em_ref a, em_ref b)
{
    return !a || !b ? a + b : a == b ? times(tape, 2, a) : binary(tape, EM_OP_ADD, a, b);
}

/* Outside the logarithm's domain the slope must be NaN, as the value is. */
static em_ref log_slope(em_tape *tape, em_ref a)
{
    em_ref negative = from_number(tape, 0, EM_OP_GT, a);
    return from_number(tape, 1, EM_OP_DIV,
                       em_tape_map(tape, EM_OP_WHERE, negative, em_tape_number(tape, NAN), a));
}

/* The derivative of a function of one operand a, whose value is `out`; 0 if it is constant. */
static em_ref unary_slope(em_tape *tape, em_op op, em_ref a, em_ref out)
{
    switch (op) {
    case EM_OP_ABS:
        return unary(tape, EM_OP_SIGN, a);
    case EM_OP_SQRT:
        return from_number(tape, 0.5, EM_OP_DIV, out);
    case EM_OP_EXP:
        return out;
    case EM_OP_EXPM1:
        return unary(tape, EM_OP_EXP, a);
    case EM_OP_LOG:
        return log_slope(tape, a);
    case EM_OP_LOG1P:
        return log_slope(tape, from_number(tape, 1, EM_OP_ADD, a));
    case EM_OP_SIN:
        return unary(tape, EM_OP_COS, a);
    case EM_OP_COS:
        return times(tape, -1, unary(tape, EM_OP_SIN, a));
    case EM_OP_TANH:
        return from_number(tape, 1, EM_OP_SUB, unary(tape, EM_OP_SQUARE, out));
    case EM_OP_SIGMOID:
        return binary(tape, EM_OP_MUL, out, from_number(tape, 1, EM_OP_SUB, out));
    case EM_OP_SOFTPLUS:
        return unary(tape, EM_OP_SIGMOID, a);
    default:
        return 0;
    }
}

static em_ref power_slope(em_tape *tape, int k, em_ref a, em_ref b, em_ref out)
{
    if (k == 1)
        return chain(tape, out, unary(tape, EM_OP_LOG, a));
    em_ref lowered = binary(tape, EM_OP_SUB, b, em_tape_number(tape, 1));
    return chain(tape, b, binary(tape, EM_OP_POW, a, lowered));
}

/* What an elementwise node passes on to operand k. */
static em_ref through_map(em_tape *tape, const em_node *node, em_ref out, int k, em_ref adjoint)
{
    em_ref a = node->in[0], b = node->in[1], own = k ? b : a, other = k ? a : b;
    switch (node->step.op) {
    case EM_OP_ADD:
        return adjoint;
    case EM_OP_SUB:
        return k ? times(tape, -1, adjoint) : adjoint;
    case EM_OP_MUL:
        return chain(tape, adjoint, other);
    case EM_OP_DIV:
        return k ? chain(tape, times(tape, -1, adjoint), binary(tape, EM_OP_DIV, out, b))
                 : chain(tape, adjoint, from_number(tape, 1, EM_OP_DIV, b));
    case EM_OP_POW:
        return chain(tape, adjoint, power_slope(tape, k, a, b, out));
    case EM_OP_MAX:
        return chain(tape, adjoint, pairwise(tape, EM_STEP_SHARE, own, other));
    case EM_OP_MIN:
        return chain(tape, adjoint, pairwise(tape, EM_STEP_SHARE, other, own));
    case EM_OP_WHERE: {
        em_ref zero = em_tape_number(tape, 0);
        return k ? em_tape_map(tape, EM_OP_WHERE, a, k == 1 ? adjoint : zero,
                               k == 1 ? zero : adjoint)
                 : 0;
    }
    default: {
        em_ref slope = unary_slope(tape, node->step.op, a, out);
        return slope ? chain(tape, adjoint, slope) : 0;
    }
    }
}

static em_ref through_product(em_tape *tape, const em_node *node, int k, em_ref adjoint)
{
    const em_step *step = &node->step;
    em_step back = {.kind = EM_STEP_PRODUCT,
                    .rows = k ? step->inner : step->rows,
                    .inner = k ? step->rows : step->width,
                    .width = k ? step->width : step->inner,
                    .transposed = {k == 1, k == 0}};
    return em_tape_add(tape, back, step->in[k].size, k ? node->in[0] : adjoint,
                       k ? adjoint : node->in[1], 0);
}

/* What the node at `out` passes on to operand k; 0 for nothing. */
static em_ref through(em_tape *tape, const em_node *node, em_ref out, int k, em_ref adjoint)
{
    const em_step *step = &node->step;
    size_t size = step->out.size;
    switch (step->kind) {
    case EM_STEP_MAP: {
        em_ref part = through_map(tape, node, out, k, adjoint);
        if (!part || step->in[k].size == size)
            return part;
        return em_tape_size(tape, part) == 1 ? times(tape, (double)size, part)
                                             : em_tape_reduce(tape, EM_STEP_SUM, part, 0);
    }
    case EM_STEP_DOT:
        return chain(tape, adjoint, node->in[1 - k]);
    case EM_STEP_LARGEST: {
        em_ref ties = binary(tape, EM_OP_EQ, node->in[0], out);
        em_ref count = em_tape_reduce(tape, EM_STEP_SUM, ties, 0);
        return chain(tape, adjoint, binary(tape, EM_OP_DIV, ties, count));
    }
    case EM_STEP_PRODUCT:
        return through_product(tape, node, k, in_full(tape, adjoint, size));
    case EM_STEP_PUT: /* a piece never covers one that depends on the point */
        return k == 0 || em_tape_size(tape, adjoint) == 1
                   ? adjoint
                   : em_tape_slice(tape, adjoint, step->start, step->in[1].size);
    case EM_STEP_GATHER:
        return k ? 0
                 : em_tape_add(tape, (em_step){.kind = EM_STEP_SCATTER, .width = step->width},
                               step->in[0].size, in_full(tape, adjoint, size), node->in[1], 0);
    default: /* a sum */
        return adjoint;
    }
}

/* Slices add into one vector, so that d of them cost d steps and not d^2. */
static void through_slice(em_tape *tape, const em_node *node, em_ref adjoint)
{
    em_ref partial = tape->nodes[node->in[0]].partial;
    if (!partial)
        partial =
            em_tape_add(tape, (em_step){.kind = EM_STEP_ZEROS}, node->step.in[0].size, 0, 0, 0);
    partial = em_tape_write(tape, EM_STEP_ADD_AT, partial, node->step.start,
                            in_full(tape, adjoint, node->step.out.size));
    tape->nodes[node->in[0]].partial = partial;
}

static void pass_back(em_tape *tape, em_ref ref)
{
    em_node node = tape->nodes[ref]; /* a copy, since the nodes move as they grow */
    em_ref adjoint = plus(tape, node.whole, node.partial);
    if (node.step.kind == EM_STEP_SLICE) {
        through_slice(tape, &node, adjoint);
        return;
    }
    bool is_square =
        node.in[0] == node.in[1] && (node.step.kind == EM_STEP_DOT ||
                                     (node.step.kind == EM_STEP_MAP && node.step.op == EM_OP_MUL));
    if (is_square)
        adjoint = times(tape, 2, adjoint);
    for (int k = is_square; k < EM_MAX_OPERANDS; k++) {
        if (em_tape_depends(tape, node.in[k], EM_BASE_POINT)) {
            em_ref part = through(tape, &node, ref, k, adjoint);
            em_ref sum = plus(tape, tape->nodes[node.in[k]].whole, part);
            tape->nodes[node.in[k]].whole = sum;
        }
    }
}

/* Whether a NaN could reach the value along a path that has no slope to carry it. */
static bool may_hide_nan(const em_tape *tape, em_ref value)
{
    for (em_ref ref = 1; ref <= value; ref++) {
        const em_node *node = tape->nodes + ref;
        em_op op = node->step.op;
        if (is_constant_number(tape, ref) && isnan(*em_tape_value(tape, ref)))
            return true;
        if (node->sources && !em_tape_depends(tape, ref, EM_BASE_POINT) &&
            (op == EM_OP_SQRT || op == EM_OP_LOG || op == EM_OP_LOG1P || op == EM_OP_POW ||
             (op == EM_OP_DIV && tape->nodes[node->in[1]].sources)))
            return true;
    }
    return false;
}

em_ref em_tape_gradient(em_tape *tape, em_ref value, em_ref point)
{
    em_ref one = em_tape_number(tape, 1);
    tape->nodes[value].whole = one;
    for (em_ref ref = value; ref > point; ref--)
        if (em_tape_depends(tape, ref, EM_BASE_POINT) &&
            (tape->nodes[ref].whole || tape->nodes[ref].partial))
            pass_back(tape, ref);
    em_ref gradient = plus(tape, tape->nodes[point].whole, tape->nodes[point].partial);
    gradient = gradient ? gradient : em_tape_number(tape, 0);
    if (may_hide_nan(tape, value))
        gradient = em_tape_map(tape, EM_OP_WHERE, unary(tape, EM_OP_ISNAN, value), value, gradient);
    return in_full(tape, gradient, em_tape_size(tape, point));
}
