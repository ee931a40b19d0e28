/* A traced `sample`: it takes the same words of a stream, in the same order, as the function. */
#include "trace/model.h"
#include "trace/program.h"

enum { BLOCK_ROWS = 96 }; /* variates made at a time */

/* Consecutive variates of one law. */
typedef struct {
    em_law law;
    size_t size;
} segment;

typedef struct {
    em_sampler sampler;
    em_program program;
    segment *segments;
    size_t segment_count, variate_count, block;
    double *variates;
} tape_sampler;

static void shape(const tape_sampler *self, double *words)
{
    for (const segment *part = self->segments; part < self->segments + self->segment_count;
         part++) {
        em_random()->shape(part->law, part->size * EM_LANES, words);
        words += part->size * EM_LANES;
    }
}

static void side_by_side(em_sampler *sampler, em_streams *streams, size_t count, double *draws)
{
    tape_sampler *self = (tape_sampler *)sampler;
    bool one_law = self->segment_count == 1;
    for (size_t done = 0; done < count;) {
        size_t block = count - done < self->block ? count - done : self->block;
        em_random()->fill(streams, one_law ? self->segments->law : (em_law){EM_WORD, 0},
                          block * self->variate_count, self->variates);
        for (size_t k = 0; k < block; k++, done++) {
            double *variates = self->variates + k * self->variate_count * EM_LANES;
            if (!one_law)
                shape(self, variates);
            em_program_run(&self->program, NULL, variates,
                           draws + done * sampler->draw_size * EM_LANES, NULL);
        }
    }
}

static void in_turn(em_sampler *sampler, em_rng *rng, double *draws)
{
    tape_sampler *self = (tape_sampler *)sampler;
    uint64_t __attribute__((may_alias)) *words = (void *)self->variates;
    for (size_t lane = 0; lane < EM_LANES; lane++)
        for (size_t i = 0; i < self->variate_count; i++)
            words[i * EM_LANES + lane] = em_rng_next(rng);
    shape(self, self->variates);
    em_program_run(&self->program, NULL, self->variates, draws, NULL);
}

static void list_segments(const em_tape *tape, tape_sampler *self)
{
    segment *last = NULL;
    for (const em_node *node = tape->nodes; node < tape->nodes + tape->count; node++) {
        if (node->step.kind != EM_STEP_INPUT)
            continue;
        if (!last || last->law.kind != node->law.kind || last->law.parameter != node->law.parameter)
            last = self->segments + self->segment_count++;
        *last = (segment){node->law, last->size + node->step.out.size};
    }
}

em_status em_tape_sampler(em_context *ctx, const em_tape *tape, em_ref draw, em_sampler **sampler)
{
    tape_sampler *self = EM_NEW(ctx, tape_sampler, 1);
    EM_TRY(ctx->status);
    *sampler = &self->sampler;
    self->sampler = (em_sampler){em_tape_size(tape, draw), side_by_side, in_turn};
    self->variate_count = tape->input_size[EM_BASE_DRAW];
    self->block = 1 + BLOCK_ROWS / (self->variate_count + 1);
    self->variates = EM_NEW(ctx, double, (self->block * self->variate_count * EM_LANES));
    self->segments = EM_NEW(ctx, segment, tape->count);
    EM_TRY(ctx->status);
    list_segments(tape, self);
    return em_compile(ctx, tape, EM_LANES, draw, 0, &self->program);
}
