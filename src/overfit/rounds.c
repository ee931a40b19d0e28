/* Feeds the bit-sliced sum: lays out each round of samples as a table, and tallies its slots. */
#include "base/vector.h"
#include "overfit/packed.h"
#include "overfit/sliced.h"
#include "overfit/survey.h"

#include <math.h>
#include <string.h>

enum { LINE_WORDS = 8, MOST_WORDS = 32, TILE_STEPS = 1024, TILE_OFFSETS = 1 << 15 };

typedef struct {
    em_round round;
    const em_survey *survey;
    uint64_t *words;
    double *counts;
    double offset[MOST_WORDS]; /* added to the counts of each block, so that none is negative */
} feeder;

/* Longer rounds share the decoding of the columns, but their table must stay small. */
size_t em_round_size(const em_class *class)
{
    return EM_BLOCK * (class->objects <= 8192 ? MOST_WORDS : LINE_WORDS);
}

static em_status deepen(em_context *ctx, em_round *round, size_t depth)
{
    for (; round->depth < depth; round->depth++)
        round->table[round->depth] =
            EM_NEW(ctx, uint64_t, (2 * round->tally->class->objects + 1) * round->stride);
    return ctx->status;
}

static em_status draw_block(em_context *ctx, feeder *self, uint64_t block, size_t word)
{
    em_round *round = &self->round;
    const em_sampling *sampling = &self->survey->sampling;
    if (em_draws_bits(sampling)) {
        em_draw_bits(sampling, block, self->words);
        for (size_t i = 0; i < sampling->objects; i++)
            round->table[0][i * round->stride + word] = self->words[i];
        return em_poll(ctx);
    }
    em_draw_counts(sampling, block, self->counts);
    size_t size = sampling->objects * EM_BLOCK;
    double offset = sampling->kind == EM_SIGNED ? fmax(0, -em_min_entry(size, self->counts)) : 0;
    self->offset[word] = offset;
    EM_TRY(deepen(ctx, round, em_digits_of((uint64_t)(em_max_entry(size, self->counts) + offset))));
    for (size_t i = 0; i < sampling->objects; i++)
        for (size_t q = 0; q < round->depth; q++)
            round->table[q][i * round->stride + word] =
                em_packed()->digit(self->counts + i * EM_BLOCK, offset, q);
    return em_poll(ctx);
}

static void invert_rows(const em_round *round, uint64_t *table)
{
    typedef uint64_t pair __attribute__((vector_size(16), may_alias));
    const em_class *class = round->tally->class;
    size_t pairs = (round->samples + 127) / 128;
    for (size_t i = 0; i < class->objects; i++) {
        pair *row = (pair *)(table + i * round->stride);
        pair *inverse = (pair *)(table + (class->objects + i) * round->stride);
        uint64_t flip = -(class->center[i / 64] >> i % 64 & 1);
        for (size_t k = 0; k < pairs; k++)
            inverse[k] = ~(row[k] ^= flip);
    }
}

/* Makes the slots wide enough for this round's sums, and one more value to start minima from. */
static em_status widen(em_context *ctx, feeder *self)
{
    em_round *round = &self->round;
    const em_tally *tally = round->tally;
    const em_class *class = tally->class;
    double errors = class->level_total[class->levels - 1];
    double largest = fmin(errors * (ldexp(1, (int)round->depth) - 1),
                          (double)self->survey->sampling.train +
                              errors * em_max_entry(MOST_WORDS, self->offset));
    size_t digits = em_round_digits(em_digits_of((uint64_t)largest + 1));
    if (digits <= round->digits)
        return EM_OK;
    round->digits = digits;
    round->tag_at = tally->suprema ? 2 * digits : digits;
    round->slot_size = round->tag_at + (em_needs_tags(tally) ? em_digits_of(class->columns) : 0);
    round->slots = em_alloc(ctx, (class->levels + EM_EXTRA_SLOTS) * round->slot_size,
                            (round->samples + 511) / 512 * 64);
    return ctx->status;
}

static em_status start(em_context *ctx, feeder *self)
{
    em_round *round = &self->round;
    size_t objects = round->tally->class->objects;
    /* An odd number of cache lines, so that the rows spread over all sets of the cache. */
    round->stride = em_round_size(round->tally->class) / EM_BLOCK | LINE_WORDS;
    /* The last column of a tile, and the centre, may run over its limits. */
    round->tile = (em_tile){.steps = EM_NEW(ctx, em_step, TILE_STEPS + 2),
                            .offsets = EM_NEW(ctx, uint32_t, TILE_OFFSETS + 2 * objects + 64),
                            .most_steps = TILE_STEPS,
                            .most_offsets = TILE_OFFSETS};
    round->byte_offsets = em_alloc(ctx, 256, sizeof *round->byte_offsets);
    self->words = EM_NEW(ctx, uint64_t, objects);
    if (!em_draws_bits(&self->survey->sampling))
        self->counts = EM_NEW(ctx, double, objects *EM_BLOCK);
    EM_TRY(deepen(ctx, round, 1));
    for (unsigned byte = 0; byte < 256; byte++)
        for (unsigned bits = byte, k = 0; bits; bits &= bits - 1)
            round->byte_offsets[byte][k++] = (uint32_t)(__builtin_ctz(bits) * round->stride);
    return EM_OK;
}

em_status em_survey_sliced(em_context *ctx, const em_survey *survey, uint64_t first, uint64_t end,
                           em_block *block, em_tally *tally)
{
    feeder self = {.round.tally = tally, .survey = survey};
    em_round *round = &self.round;
    EM_TRY(start(ctx, &self));
    for (size_t size = em_round_size(tally->class); first < end; first += size) {
        round->samples = end - first < size ? end - first : size;
        size_t words = (round->samples + EM_BLOCK - 1) / EM_BLOCK;
        if (survey->subsets)
            em_subsets_fill(survey->subsets, first, round->samples, round->table[0], round->stride);
        for (size_t word = 0; !survey->subsets && word < words; word++)
            EM_TRY(draw_block(ctx, &self, first / EM_BLOCK + word, word));
        for (size_t q = 0; q < round->depth; q++)
            invert_rows(round, round->table[q]);
        EM_TRY(widen(ctx, &self));
        EM_TRY(em_sliced()->sum(ctx, round));
        if (!tally->suprema && !em_needs_tags(tally)) {
            em_sliced()->count_choices(round, tally);
            continue;
        }
        for (size_t word = 0; word < words; word++) {
            em_sliced()->read(round, word, block);
            em_weigh_equally(block, round->samples - word * EM_BLOCK);
            if (survey->sampling.kind == EM_SIGNED)
                block->slope = self.offset[word] / tally->train;
            em_tallying()->add(tally, block);
        }
    }
    return EM_OK;
}
