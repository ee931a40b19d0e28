#include "trace/program.h"

typedef struct {
    bool needed, in_lanes; /* a constant is only spread over the lanes where it must be */
    bool overwritten;
    em_slot slot; /* base EM_BASE_FIXED until it is placed */
} placement;

static bool writes_in_place(const em_node *node)
{
    return node->step.kind == EM_STEP_PUT || node->step.kind == EM_STEP_ADD_AT;
}

/* Whether operand k is a constant that the step can read as plain numbers. */
static bool stays_plain(const em_tape *tape, const em_node *node, int k)
{
    const em_step *step = &node->step;
    return !tape->nodes[node->in[k]].sources &&
           (step->kind == EM_STEP_PRODUCT || (step->kind == EM_STEP_GATHER && k == 0) ||
            (step->kind == EM_STEP_MAP && step->op == EM_OP_POW && step->in[k].size == 1));
}

static void mark_needed(const em_tape *tape, placement *places)
{
    for (size_t ref = tape->count; ref-- > 1;) {
        const em_node *node = tape->nodes + ref;
        for (int k = 0; places[ref].needed && node->sources && k < EM_MAX_OPERANDS; k++) {
            places[node->in[k]].needed = true;
            places[node->in[k]].in_lanes |= !stays_plain(tape, node, k);
        }
    }
}

/* Lets the step that computes a result write it straight to the caller's memory. */
static void direct(const em_tape *tape, placement *places, em_ref result, em_base base)
{
    places[result].needed = places[result].in_lanes = true;
    while (writes_in_place(tape->nodes + result))
        result = tape->nodes[result].in[0];
    const em_node *node = tape->nodes + result;
    if (node->sources && node->step.kind > EM_STEP_SLICE)
        places[result].slot = (em_slot){base, 0, node->step.out.size};
}

/* Returns the doubles of work space that the slots take. */
static size_t place_nodes(const em_tape *tape, size_t lanes, placement *places)
{
    size_t used = 0;
    for (em_ref ref = 1; ref < tape->count; ref++) {
        const em_node *node = tape->nodes + ref;
        em_slot *slot = &places[ref].slot, first = places[node->in[0]].slot;
        uint32_t size = node->step.out.size, start = (uint32_t)(node->step.start * lanes);
        if (!places[ref].in_lanes || slot->base != EM_BASE_FIXED)
            continue;
        if (node->step.kind == EM_STEP_INPUT) {
            *slot = (em_slot){node->input, start, size};
        } else if (node->sources && node->step.kind == EM_STEP_SLICE) {
            *slot = (em_slot){first.base, first.offset + start, size};
        } else if (writes_in_place(node)) {
            *slot = first;
            places[ref].overwritten = places[node->in[0]].overwritten = true;
        } else {
            *slot = (em_slot){EM_BASE_WORK, (uint32_t)used, size};
            used += size * lanes;
        }
    }
    return used;
}

static void emit(const em_tape *tape, size_t lanes, const placement *places, em_ref ref,
                 em_program *program)
{
    const em_node *node = tape->nodes + ref;
    if (!node->sources) {
        double *spread = program->bases[EM_BASE_WORK] + places[ref].slot.offset;
        for (size_t i = 0; i < node->step.out.size * lanes; i++)
            spread[i] = em_tape_value(tape, ref)[i / lanes];
    } else if (node->step.kind > EM_STEP_SLICE && node->step.kind != EM_STEP_BLANK) {
        program->lasts[program->count] = !em_tape_depends(tape, ref, EM_BASE_DRAW) &&
                                         !places[ref].overwritten &&
                                         places[ref].slot.base == EM_BASE_WORK;
        em_step *step = program->steps + program->count++;
        *step = node->step;
        step->out = places[ref].slot;
        for (int k = 0; k < EM_MAX_OPERANDS; k++) {
            if (stays_plain(tape, node, k))
                step->in[k].base = EM_BASE_FIXED;
            else
                step->in[k] = places[node->in[k]].slot;
        }
    }
}

em_status em_compile(em_context *ctx, const em_tape *tape, size_t lanes, em_ref first,
                     em_ref second, em_program *program)
{
    const em_ref results[] = {first, second};
    *program = (em_program){.ctx = ctx, .run = lanes > 1 ? em_steps()->bundled : em_steps()->plain};
    program->steps = EM_NEW(ctx, em_step, tape->count + 2);
    program->lasts = EM_NEW(ctx, bool, tape->count + 2);
    placement *places = EM_NEW(ctx, placement, tape->count);
    EM_TRY(ctx->status);
    for (unsigned k = 0; k < 2 && results[k]; k++)
        direct(tape, places, results[k], EM_BASE_RESULT + k);
    mark_needed(tape, places);
    program->bases[EM_BASE_FIXED] = tape->values;
    program->bases[EM_BASE_WORK] = EM_NEW(ctx, double, place_nodes(tape, lanes, places));
    EM_TRY(ctx->status);

    for (em_ref ref = 1; ref < tape->count; ref++)
        if (places[ref].in_lanes)
            emit(tape, lanes, places, ref, program);
    for (unsigned k = 0; k < 2 && results[k]; k++) {
        em_slot from = places[results[k]].slot, to = {EM_BASE_RESULT + k, 0, from.size};
        if (from.base != to.base)
            program->steps[program->count++] =
                (em_step){.kind = EM_STEP_PUT, .out = to, .in = {to, from}};
    }
    return EM_OK;
}

em_status em_program_for_draws(const em_program *whole, em_program *rest)
{
    *rest = *whole;
    rest->count = 0;
    rest->steps = EM_NEW(whole->ctx, em_step, whole->count);
    EM_TRY(whole->ctx->status);
    for (size_t k = 0; k < whole->count; k++)
        if (!whole->lasts[k])
            rest->steps[rest->count++] = whole->steps[k];
    return EM_OK;
}
