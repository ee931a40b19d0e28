#include "trace/tape.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_NODES = 1 << 20, MOST_VALUES = 1 << 27, SHARING_REACH = 64 };

static bool make_room(em_tape *tape, size_t values)
{
    if (!tape->failure && tape->count < tape->node_room && tape->used + values <= tape->value_room)
        return true;
    if (!tape->failure && (tape->count >= MOST_NODES || tape->used + values > MOST_VALUES))
        tape->failure = "is too long for a tape";
    if (tape->failure)
        return false;
    size_t node_room = 2 * tape->count + 32, value_room = 2 * tape->used + values + 256;
    em_node *nodes = realloc(tape->nodes, node_room * sizeof *nodes);
    if (nodes)
        tape->nodes = nodes, tape->node_room = node_room;
    double *stored = realloc(tape->values, value_room * sizeof *stored);
    if (stored)
        tape->values = stored, tape->value_room = value_room;
    if (!nodes || !stored)
        tape->failure = "needs more memory for its tape than there is";
    return !tape->failure;
}

void em_tape_clear(em_tape *tape)
{
    tape->count = tape->used = 0;
    tape->failure = NULL;
    memset(tape->input_size, 0, sizeof tape->input_size);
    if (make_room(tape, 1)) {
        tape->nodes[tape->count++] = (em_node){.step.kind = EM_STEP_FIXED};
        tape->values[tape->used++] = 0;
    }
}

void em_tape_free(em_tape *tape)
{
    free(tape->nodes);
    free(tape->values);
    *tape = (em_tape){0};
}

static em_ref add_leaf(em_tape *tape, em_step_kind kind, size_t size, const double *values,
                       size_t stride)
{
    if (!make_room(tape, size))
        return 0;
    em_slot out = {EM_BASE_WORK, (uint32_t)tape->used, (uint32_t)size};
    tape->nodes[tape->count] = (em_node){.step = {.kind = kind, .out = out}};
    for (size_t i = 0; i < size; i++)
        tape->values[tape->used + i] = values[i * stride];
    tape->used += size;
    return (em_ref)tape->count++;
}

em_ref em_tape_input(em_tape *tape, em_base base, size_t size, const double *values, size_t stride)
{
    em_ref ref = add_leaf(tape, EM_STEP_INPUT, size, values, stride);
    if (ref) {
        em_node *node = tape->nodes + ref;
        node->input = base;
        node->sources = 1U << base;
        node->step.start = (uint32_t)tape->input_size[base];
        tape->input_size[base] += size;
    }
    return ref;
}

em_ref em_tape_fixed(em_tape *tape, size_t size, const double *values)
{
    for (size_t ref = 1; tape->sharing && ref < tape->count && ref < SHARING_REACH; ref++) {
        em_ref recent = (em_ref)(tape->count - ref);
        if (!tape->nodes[recent].sources && em_tape_size(tape, recent) == size &&
            memcmp(em_tape_value(tape, recent), (const void *)values, size * sizeof *values) == 0)
            return recent;
    }
    return add_leaf(tape, EM_STEP_FIXED, size, values, 1);
}

em_ref em_tape_number(em_tape *tape, double value)
{
    return em_tape_fixed(tape, 1, &value);
}

/* Up to EM_STEP_LARGEST, these fields say all there is about a node. */
static em_ref find_equal(const em_tape *tape, const em_node *node)
{
    for (size_t back = 1; back < tape->count && back < SHARING_REACH; back++) {
        const em_node *other = tape->nodes + tape->count - back;
        if (other->step.kind == node->step.kind && other->step.op == node->step.op &&
            other->step.start == node->step.start && other->step.out.size == node->step.out.size &&
            memcmp(other->in, node->in, sizeof node->in) == 0)
            return (em_ref)(tape->count - back);
    }
    return 0;
}

em_ref em_tape_add(em_tape *tape, em_step step, size_t size, em_ref a, em_ref b, em_ref c)
{
    bool is_slice = step.kind == EM_STEP_SLICE;
    bool in_place = is_slice || step.kind == EM_STEP_PUT || step.kind == EM_STEP_ADD_AT;
    if (!make_room(tape, in_place ? 0 : size))
        return 0;
    em_node *node = tape->nodes + tape->count;
    *node = (em_node){.step = step, .in = {a, b, c}};
    for (int k = 0; k < EM_MAX_OPERANDS; k++) {
        node->step.in[k] = tape->nodes[node->in[k]].step.out;
        node->sources |= tape->nodes[node->in[k]].sources;
    }
    /* What is written in place must never pass for a constant. */
    if (step.kind == EM_STEP_BLANK || step.kind == EM_STEP_ZEROS)
        node->sources = 1U << EM_BASE_WORK;
    size_t offset = in_place ? node->step.in[0].offset + (is_slice ? step.start : 0) : tape->used;
    node->step.out = (em_slot){EM_BASE_WORK, (uint32_t)offset, (uint32_t)size};

    em_ref equal = tape->sharing && step.kind <= EM_STEP_LARGEST ? find_equal(tape, node) : 0;
    if (equal)
        return equal;
    tape->used += in_place ? 0 : size;
    if (!em_steps()->plain(&node->step, 1, (double *[]){tape->values, tape->values})) {
        tape->failure = "has an index that is out of range";
        return 0;
    }
    return (em_ref)tape->count++;
}

static bool is_number(const em_tape *tape, em_ref ref, double value)
{
    return !tape->nodes[ref].sources && em_tape_size(tape, ref) == 1 &&
           *em_tape_value(tape, ref) == value;
}

static em_ref square(em_tape *tape, em_ref a)
{
    /* |x|^2 needs no root, and is smooth at 0. */
    const em_node *node = tape->nodes + a, *under = tape->nodes + node->in[0];
    if (node->step.kind == EM_STEP_MAP && node->step.op == EM_OP_SQRT &&
        under->step.kind == EM_STEP_DOT && under->in[0] == under->in[1])
        return node->in[0];
    return em_tape_map(tape, EM_OP_MUL, a, a, 0);
}

em_ref em_tape_map(em_tape *tape, em_op op, em_ref a, em_ref b, em_ref c)
{
    if (op == EM_OP_SQUARE || (op == EM_OP_POW && is_number(tape, b, 2)))
        return square(tape, a);
    if (op == EM_OP_POW && is_number(tape, b, 1))
        return a;
    if (op == EM_OP_DIV && is_number(tape, b, 2))
        return em_tape_map(tape, EM_OP_MUL, a, em_tape_number(tape, 0.5), 0);
    if (op == EM_OP_NEG)
        return em_tape_map(tape, EM_OP_MUL, a, em_tape_number(tape, -1), 0);
    if (op == EM_OP_CLIP)
        return em_tape_map(tape, EM_OP_MIN, em_tape_map(tape, EM_OP_MAX, a, b, 0), c, 0);
    size_t size = em_tape_size(tape, a);
    size = em_tape_size(tape, b) > size ? em_tape_size(tape, b) : size;
    size = em_tape_size(tape, c) > size ? em_tape_size(tape, c) : size;
    return em_tape_add(tape, (em_step){.kind = EM_STEP_MAP, .op = op}, size, a, b, c);
}

em_ref em_tape_reduce(em_tape *tape, em_step_kind kind, em_ref a, em_ref b)
{
    if (em_tape_size(tape, a) == 1)
        return kind == EM_STEP_DOT ? em_tape_map(tape, EM_OP_MUL, a, b, 0) : a;
    const em_node *node = tape->nodes + a;
    if (kind == EM_STEP_SUM && node->step.kind == EM_STEP_MAP && node->step.op == EM_OP_MUL &&
        node->step.in[0].size == node->step.in[1].size)
        return em_tape_reduce(tape, EM_STEP_DOT, node->in[0], node->in[1]);
    return em_tape_add(tape, (em_step){.kind = kind}, 1, a, b, 0);
}

em_ref em_tape_slice(em_tape *tape, em_ref a, size_t start, size_t size)
{
    if (size == em_tape_size(tape, a))
        return a;
    return em_tape_add(tape, (em_step){.kind = EM_STEP_SLICE, .start = (uint32_t)start}, size, a, 0,
                       0);
}

em_ref em_tape_write(em_tape *tape, em_step_kind kind, em_ref target, size_t start, em_ref piece)
{
    return em_tape_add(tape, (em_step){.kind = kind, .start = (uint32_t)start},
                       em_tape_size(tape, target), target, piece, 0);
}

static uint64_t hash_number(uint64_t hash, double value)
{
    uint64_t word;
    memcpy(&word, &value, sizeof word);
    return em_hash(hash, word);
}

uint64_t em_tape_hash(const em_tape *tape)
{
    uint64_t hash = 0;
    for (em_ref ref = 1; ref < tape->count; ref++) {
        const em_node *node = tape->nodes + ref;
        const em_step *step = &node->step;
        const uint32_t fields[] = {step->kind,  step->op,      step->out.size, step->start,
                                   step->rows,  step->width,   node->in[0],    node->in[1],
                                   node->in[2], node->law.kind};
        for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
            hash = em_hash(hash, fields[i]);
        hash = hash_number(hash, node->law.parameter);
        uint64_t entries = 0; /* a sum, so that no entry of a large table waits for the last */
        for (size_t i = 0; step->kind == EM_STEP_FIXED && i < step->out.size; i++)
            entries += hash_number(em_hash(hash, i), em_tape_value(tape, ref)[i]);
        hash = em_hash(hash, entries);
    }
    return hash;
}
