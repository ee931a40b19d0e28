/* Turns packed columns into the steps that sum them. */
#include "base/simd.h"
#include "overfit/sliced.h"

/* Appends the offsets of the rows that the set bits of a word stand for. May write 8 too many. */
EM_INLINE uint32_t *list_rows(const em_round *round, uint64_t bits, size_t row, uint32_t *out)
{
    typedef uint32_t eight __attribute__((vector_size(32), may_alias, aligned(4)));
    if (!bits)
        return out;
    const eight *byte_offsets = (const eight *)round->byte_offsets;
    uint32_t stride = (uint32_t)round->stride;
    eight base = (eight){0} + (uint32_t)row * stride;
#pragma GCC unroll 8
    for (int shift = 0; shift < 64; shift += 8) {
        unsigned byte = bits >> shift & 255;
        *(eight *)out = base + byte_offsets[byte];
        out += __builtin_popcount(byte);
        base += 8 * stride;
    }
    return out;
}

/* The step from the column `known`, NULL for one with no errors, to the column `bits`. A lost error
 * adds the inverse of its count, and the constant takes off what that adds too much. */
static uint32_t *add_step(em_round *round, const uint64_t *known, const uint64_t *bits, size_t slot,
                          size_t column, uint32_t *out)
{
    const em_class *class = round->tally->class;
    uint32_t *start = out, lost = 0;
    for (size_t word = 0; word < class->words; word++) {
        uint64_t before = known ? known[word] : 0, changed = before ^ bits[word];
        uint64_t away = bits[word] ^ class->center[word];
        lost += (uint32_t)__builtin_popcountll(changed & before);
        out = list_rows(round, changed & away, 64 * word, out);
        out = list_rows(round, changed & ~away, class->objects + 64 * word, out);
    }
    for (size_t i = 0; i < EM_STEP_GROUP; i++)
        out[i] = (uint32_t)(2 * class->objects * round->stride);
    uint32_t rows = (uint32_t)(out - start + EM_STEP_GROUP - 1) / EM_STEP_GROUP * EM_STEP_GROUP;
    round->tile.steps[round->tile.step_count++] =
        (em_step){rows, -lost, (uint32_t)slot, (uint32_t)column, known != class->center};
    return start + rows;
}

static void decode_tile(em_round *round, size_t first)
{
    const em_class *class = round->tally->class;
    em_tile *tile = &round->tile;
    uint32_t *out = tile->offsets;
    tile->step_count = 0;
    if (first == 0)
        out = add_step(round, NULL, class->center, class->levels + EM_CENTER_SLOT, 0, out);
    size_t place = tile->first = first;
    do {
        size_t column = class->by_level ? class->order[place] : place;
        const uint64_t *bits = em_class_bits(class, column);
        const uint64_t *known = class->chained[column] ? bits - class->words : class->center;
        out = add_step(round, known, bits, class->level[column], column, out);
        if (column == class->order[0] && round->tally->suprema)
            out = add_step(round, bits, bits, class->levels + EM_ANCHOR_SLOT, column, out);
    } while (++place < class->columns && tile->step_count < tile->most_steps &&
             out < tile->offsets + tile->most_offsets);
    tile->end = place;
}

const em_tiling_kernels EM_KERNELS(em_tiling) = {decode_tile};
