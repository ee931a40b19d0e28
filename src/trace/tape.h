/* A record of the operations that a function performs. Each is evaluated as it is recorded, so a
 * tape serves both as one call with its gradient, and as the source of a program for all calls. */
#ifndef EM_TAPE_H
#define EM_TAPE_H

#include "base/random.h"
#include "trace/step.h"

/* A node's position. 0 is no node, and is what every operation gives once the tape has failed. */
typedef uint32_t em_ref;

typedef struct {
    em_step step;
    em_ref in[EM_MAX_OPERANDS];
    unsigned sources;      /* a bit for each em_base that it depends on; 0 for a constant */
    em_base input;         /* of an input, which is that base from `step.start` on */
    em_law law;            /* of an input that is random variates */
    em_ref whole, partial; /* the reverse pass sums a node's adjoint in these two */
} em_node;

/* Zero-initialise one, then clear it. */
typedef struct {
    em_node *nodes;
    double *values;
    size_t count, node_room, used, value_room;
    size_t input_size[EM_BASE_COUNT];
    bool sharing;        /* look for an equal node before adding one */
    const char *failure; /* completes "the function ..." */
} em_tape;

void em_tape_clear(em_tape *tape);
void em_tape_free(em_tape *tape);

static inline size_t em_tape_size(const em_tape *tape, em_ref ref)
{
    return tape->nodes[ref].step.out.size;
}

/* Valid until the next node is added. */
static inline double *em_tape_value(const em_tape *tape, em_ref ref)
{
    return tape->values + tape->nodes[ref].step.out.offset;
}

static inline bool em_tape_depends(const em_tape *tape, em_ref ref, em_base base)
{
    return tape->nodes[ref].sources >> base & 1;
}

/* The next `size` entries of the point or the draw. Values are `stride` doubles apart. */
em_ref em_tape_input(em_tape *tape, em_base base, size_t size, const double *values, size_t stride);
em_ref em_tape_fixed(em_tape *tape, size_t size, const double *values);
em_ref em_tape_number(em_tape *tape, double value);

/* Records `step`, of which the slots are filled in here, for a result of `size` entries. */
em_ref em_tape_add(em_tape *tape, em_step step, size_t size, em_ref a, em_ref b, em_ref c);

/* Unused operands are 0. */
em_ref em_tape_map(em_tape *tape, em_op op, em_ref a, em_ref b, em_ref c);
em_ref em_tape_reduce(em_tape *tape, em_step_kind kind, em_ref a, em_ref b);
em_ref em_tape_slice(em_tape *tape, em_ref a, size_t start, size_t size);

/* `target` is used up: only the result may be used afterwards. */
em_ref em_tape_write(em_tape *tape, em_step_kind kind, em_ref target, size_t start, em_ref piece);

/* Records the gradient of a number in the point. At a kink it is a subgradient. */
em_ref em_tape_gradient(em_tape *tape, em_ref value, em_ref point);

/* Differs, but for chance, between tapes that compute different things. */
uint64_t em_tape_hash(const em_tape *tape);

#endif
