#include "trace/step.h"

#include "base/simd.h"
#include "base/vector.h"
#include "stats/poisson.h"

#include <string.h>

typedef em_vec (*formula)(em_vec a, em_vec b);

#define FORMULA(name, result)                                                                      \
    EM_INLINE em_vec name(em_vec a, em_vec b)                                                      \
    {                                                                                              \
        return result;                                                                             \
    }
FORMULA(add, a + b)
FORMULA(subtract, a - b)
FORMULA(multiply, (a * b))
FORMULA(chain, em_keep((a != 0) & ((b != 0) | (a != a)), (a * b)))
FORMULA(share, em_select(a == b, em_splat(0.5),
                         em_select(a > b, em_splat(1), em_keep(~(a < b), em_splat(NAN)))))
FORMULA(larger, em_select(a != a, a, em_max(a, b)))

EM_INLINE double *at(double *const *bases, em_slot slot)
{
    return bases[slot.base] + slot.offset;
}

EM_INLINE void plain_map(formula f, const em_step *step, const double *a, const double *b,
                         double *out)
{
    size_t size = step->in[0].size > step->in[1].size ? step->in[0].size : step->in[1].size;
    if (size == 1) {
        *out = f(em_splat(*a), em_splat(*b))[0];
        return;
    }
    for (size_t i = 0; i < size; i += EM_WIDTH) {
        size_t count = size - i < EM_WIDTH ? size - i : EM_WIDTH;
        em_vec result = f(step->in[0].size == 1 ? em_splat(*a) : em_load_some(a + i, count, 0),
                          step->in[1].size == 1 ? em_splat(*b) : em_load_some(b + i, count, 0));
        if (count == EM_WIDTH)
            em_store(out + i, result);
        else
            em_store_some(out + i, count, result);
    }
}

EM_INLINE void map_row(formula f, const double *a, const double *b, double *out)
{
    EM_EACH_PART (v) {
        size_t part = (size_t)v * EM_WIDTH;
        em_store(out + part, f(em_load(a + part), em_load(b + part)));
    }
}

EM_INLINE void map(formula f, size_t lanes, const em_step *step, const double *a, const double *b,
                   double *out)
{
    size_t size = step->out.size;
    if (lanes == 1) {
        plain_map(f, step, a, b, out);
    } else if (size == 1) {
        map_row(f, a, b, out);
    } else {
        size_t a_stride = step->in[0].size == 1 ? 0 : EM_LANES;
        size_t b_stride = step->in[1].size == 1 ? 0 : EM_LANES;
#pragma GCC unroll 2
        for (size_t i = 0; i < size; i++)
            map_row(f, a + i * a_stride, b + i * b_stride, out + i * EM_LANES);
    }
}

static void general_map(size_t lanes, const em_step *step, double *const *bases)
{
    em_operand operands[EM_MAX_OPERANDS];
    for (int k = 0; k < em_op_arity(step->op); k++) {
        em_slot slot = step->in[k];
        bool single = slot.size == 1 && (lanes == 1 || slot.base == EM_BASE_FIXED);
        operands[k] = (em_operand){at(bases, slot), single           ? EM_CONSTANT
                                                    : slot.size == 1 ? EM_PER_LANE
                                                                     : EM_PER_ENTRY};
    }
    em_elementwise(step->op, step->out.size * lanes, operands, at(bases, step->out));
}

EM_INLINE void reduce(formula f, size_t size, const double *a, double *out)
{
    EM_EACH_PART (v) {
        const double *part = a + (size_t)v * EM_WIDTH;
        em_vec result = em_load(part);
        for (size_t i = 1; i < size; i++)
            result = f(result, em_load(part + i * EM_LANES));
        em_store(out + (size_t)v * EM_WIDTH, result);
    }
}

/* Entries `stride` coordinates apart, of a bundle or of plain numbers that all lanes share. */
typedef struct {
    const double *data;
    size_t stride;
    bool shared;
} run;

EM_INLINE em_vec entry(run from, size_t i, int v)
{
    return from.shared ? em_splat(from.data[i * from.stride])
                       : em_load(from.data + i * from.stride * EM_LANES + (size_t)v * EM_WIDTH);
}

/* Several sums at a time hide the latency of each. */
EM_INLINE void dot(size_t size, run a, run b, double *out)
{
    EM_EACH_PART (v) {
        em_vec sums[4] = {0};
        size_t i = 0;
        for (; i + 4 <= size; i += 4)
#pragma GCC unroll 4
            for (size_t k = 0; k < 4; k++)
                sums[k] = em_fma(entry(a, i + k, v), entry(b, i + k, v), sums[k]);
        for (; i < size; i++)
            sums[0] = em_fma(entry(a, i, v), entry(b, i, v), sums[0]);
        em_store(out + (size_t)v * EM_WIDTH, (sums[0] + sums[1]) + (sums[2] + sums[3]));
    }
}

static double plain_dot(size_t size, run a, run b)
{
    if (a.stride == 1 && b.stride == 1)
        return em_dot(size, a.data, b.data);
    double sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += a.data[i * a.stride] * b.data[i * b.stride];
    return sum;
}

static void product(size_t lanes, const em_step *step, const double *a, const double *b,
                    double *out)
{
    size_t inner = step->inner;
    if (lanes == 1 && (step->rows == 1 || step->width == 1) && inner * step->out.size >= 64) {
        bool left = step->width == 1, flipped = left ? step->transposed[0] : !step->transposed[1];
        size_t outer = step->out.size;
        if (flipped)
            return em_matvec_kernels()->transposed(inner, outer, left ? a : b, left ? b : a, out);
        return em_matvec_kernels()->as_is(outer, inner, left ? a : b, left ? b : a, out);
    }
    size_t a_lanes = step->in[0].base == EM_BASE_FIXED ? 1 : lanes;
    size_t b_lanes = step->in[1].base == EM_BASE_FIXED ? 1 : lanes;
    size_t a_stride = step->transposed[0] ? step->rows : 1;
    size_t b_stride = step->transposed[1] ? 1 : step->width;
    for (size_t i = 0; i < step->rows; i++) {
        for (size_t j = 0; j < step->width; j++, out += lanes) {
            const double *row = a + (step->transposed[0] ? i : i * inner) * a_lanes;
            const double *column = b + (step->transposed[1] ? j * inner : j) * b_lanes;
            if (lanes == 1)
                *out = plain_dot(inner, (run){row, a_stride, true}, (run){column, b_stride, true});
            else if (a_lanes == 1)
                dot(inner, (run){row, a_stride, true}, (run){column, b_stride, false}, out);
            else if (b_lanes == 1)
                dot(inner, (run){row, a_stride, false}, (run){column, b_stride, true}, out);
            else
                dot(inner, (run){row, a_stride, false}, (run){column, b_stride, false}, out);
        }
    }
}

EM_INLINE void put(size_t lanes, bool adding, size_t size, const double *from, double *to)
{
    for (size_t i = 0; lanes == 1 && i < size; i++)
        to[i] = adding ? to[i] + from[i] : from[i];
    for (size_t i = 0; lanes > 1 && i < size * lanes; i += EM_WIDTH) {
        em_vec piece = em_load(from + i);
        if (adding)
            piece += em_load(to + i);
        em_store(to + i, piece);
    }
}

/* Moves rows between a table, which is the operand of a gather or the result of a scatter, and
 * the list of its rows. */
EM_INLINE bool move_rows(size_t lanes, const em_step *step, const double *a, const double *index,
                         double *out)
{
    bool gather = step->kind == EM_STEP_GATHER;
    size_t width = step->width, rows = (gather ? step->in[0].size : step->out.size) / width;
    size_t a_lanes = step->in[0].base == EM_BASE_FIXED ? 1 : lanes;
    if (!gather)
        memset(out, 0, step->out.size * lanes * sizeof *out);
    for (size_t k = 0; k < step->in[1].size; k++) {
        const double *from[EM_LANES];
        size_t listed = k * width;
        for (size_t lane = 0; lane < lanes; lane++) {
            double position = index[k * lanes + lane];
            if (!(position >= 1 && position <= (double)rows && position == floor(position)))
                return false;
            size_t stored = ((size_t)position - 1) * width;
            from[lane] = a + (gather ? stored : listed) * a_lanes + (a_lanes > 1 ? lane : 0);
            for (size_t j = 0; !gather && j < width; j++)
                out[(stored + j) * lanes + lane] += from[lane][j * a_lanes];
        }
        /* All the lanes' rows at once, so that their cache misses overlap. */
        for (size_t j = 0; gather && j < width; j++)
#pragma GCC unroll 16
            for (size_t lane = 0; lane < lanes; lane++)
                out[(listed + j) * lanes + lane] = from[lane][j * a_lanes];
    }
    return true;
}

EM_INLINE void reduction(size_t lanes, const em_step *step, const double *a, const double *b,
                         double *out)
{
    size_t size = step->in[0].size;
    if (lanes == 1)
        *out = step->kind == EM_STEP_DOT   ? em_dot(size, a, b)
               : step->kind == EM_STEP_SUM ? em_sum(size, a)
                                           : em_max_entry(size, a);
    else if (step->kind == EM_STEP_DOT)
        dot(size, (run){a, 1, false}, (run){b, 1, false}, out);
    else if (step->kind == EM_STEP_SUM)
        reduce(add, size, a, out);
    else
        reduce(larger, size, a, out);
}

EM_INLINE void elementwise(size_t lanes, const em_step *step, double *const *bases, const double *a,
                           const double *b, double *out)
{
    if (step->op == EM_OP_MUL)
        map(multiply, lanes, step, a, b, out);
    else if (step->op == EM_OP_ADD)
        map(add, lanes, step, a, b, out);
    else if (step->op == EM_OP_SUB)
        map(subtract, lanes, step, a, b, out);
    else
        general_map(lanes, step, bases);
}

EM_INLINE bool interpret(size_t lanes, const em_step *steps, size_t count, double *const *bases)
{
    for (const em_step *step = steps; step < steps + count; step++) {
        const double *a = at(bases, step->in[0]), *b = at(bases, step->in[1]);
        double *out = at(bases, step->out);
        switch (step->kind) {
        case EM_STEP_MAP:
            elementwise(lanes, step, bases, a, b, out);
            break;
        case EM_STEP_CHAIN:
            map(chain, lanes, step, a, b, out);
            break;
        case EM_STEP_SHARE:
            map(share, lanes, step, a, b, out);
            break;
        case EM_STEP_POISSON:
            for (size_t i = 0; i < step->out.size * lanes; i++)
                out[i] = em_poisson_draw(a[i], b[i]);
            break;
        case EM_STEP_DOT:
        case EM_STEP_SUM:
        case EM_STEP_LARGEST:
            reduction(lanes, step, a, b, out);
            break;
        case EM_STEP_PRODUCT:
            product(lanes, step, a, b, out);
            break;
        case EM_STEP_ZEROS:
            memset(out, 0, step->out.size * lanes * sizeof *out);
            break;
        case EM_STEP_PUT:
            put(lanes, false, step->in[1].size, b, out + step->start * lanes);
            break;
        case EM_STEP_ADD_AT:
            put(lanes, true, step->in[1].size, b, out + step->start * lanes);
            break;
        case EM_STEP_GATHER:
        case EM_STEP_SCATTER:
            if (!move_rows(lanes, step, a, b, out))
                return false;
            break;
        default:
            break;
        }
    }
    return true;
}

static bool plain(const em_step *steps, size_t count, double *const *bases)
{
    return interpret(1, steps, count, bases);
}

static bool bundled(const em_step *steps, size_t count, double *const *bases)
{
    return interpret(EM_LANES, steps, count, bases);
}

const em_step_kernels EM_KERNELS(em_steps) = {plain, bundled};
