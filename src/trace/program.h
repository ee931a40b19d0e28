/* The steps of a tape that some results need, laid out to run many times. */
#ifndef EM_PROGRAM_H
#define EM_PROGRAM_H

#include "base/context.h"
#include "trace/tape.h"

typedef struct {
    em_context *ctx;
    bool (*run)(const em_step *steps, size_t count, double *const *bases);
    em_step *steps;
    size_t count;
    bool *lasts; /* whether a step's result stays good while the point does */
    double *bases[EM_BASE_COUNT];
} em_program;

/* `second` may be 0. The program lives in ctx, and reads the tape's constants. */
em_status em_compile(em_context *ctx, const em_tape *tape, size_t lanes, em_ref first,
                     em_ref second, em_program *program);

/* A view of the program that leaves out the steps which no draw affects. It may run when the whole
 * program has last run at the same point. */
em_status em_program_for_draws(const em_program *whole, em_program *rest);

/* No result may overlap an input. A failure is recorded in the context. */
static inline void em_program_run(em_program *program, const double *point, const double *draw,
                                  double *first, double *second)
{
    program->bases[EM_BASE_POINT] = (double *)point;
    program->bases[EM_BASE_DRAW] = (double *)draw;
    program->bases[EM_BASE_RESULT] = first;
    program->bases[EM_BASE_RESULT + 1] = second;
    if (!program->run(program->steps, program->count, program->bases))
        em_fail(program->ctx, EM_INVALID, "an index is not a whole number within its array");
}

#endif
