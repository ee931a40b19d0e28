/* Training losses of binary columns, with one sample in each bit of a vector. A number is a stack
 * of vectors, one for each binary digit, and is summed by logic gates: about two instructions add
 * an object to 512 samples, and only objects on which a column differs from a known one are added.
 */
#ifndef EM_OVERFIT_SLICED_H
#define EM_OVERFIT_SLICED_H

#include "overfit/tally.h"

enum { EM_MOST_DIGITS = 32, EM_STEP_GROUP = 4 };

/* Sums one column: a known sum, plus some rows of the table, minus a constant. */
typedef struct {
    uint32_t rows;     /* a multiple of EM_STEP_GROUP */
    uint32_t constant; /* in two's complement */
    uint32_t slot, column;
    bool chained;
} em_step;

/* A run of consecutive columns, decoded so that several vectors of samples share that work. */
typedef struct {
    em_step *steps;
    uint32_t *offsets; /* of their rows in the table, in words */
    size_t step_count, most_steps, most_offsets;
    size_t first, end; /* places in the sequence of columns */
} em_tile;

typedef struct {
    const em_tally *tally;
    size_t samples;

    /* table[q] holds digit q of each object's count in each sample. Row i is inverted where the
     * centre errs, row objects + i is the inverse of that, and the last row is zero. */
    uint64_t *table[EM_MOST_DIGITS];
    size_t depth, stride;

    /* The results: for each vector of samples, a slot for each level, the first best column, the
     * centre and the latest column. A slot stacks the least sum, the greatest and the tag. */
    uint64_t *slots;
    size_t digits, tag_at, slot_size;

    em_tile tile;
    uint32_t (*byte_offsets)[8]; /* of the rows that the bits of a byte stand for */
} em_round;

enum { EM_ANCHOR_SLOT, EM_CENTER_SLOT, EM_LATEST_SLOT, EM_EXTRA_SLOTS }; /* after the levels */

/* The sizes of number for which the sum is compiled. */
static inline size_t em_round_digits(size_t needed)
{
    return needed <= 16 ? (needed + 3) / 4 * 4 : EM_MOST_DIGITS;
}

typedef struct {
    void (*decode)(em_round *round, size_t first);
} em_tiling_kernels;
EM_DECLARE_KERNELS(em_tiling_kernels, em_tiling)

typedef struct {
    em_status (*sum)(em_context *ctx, em_round *round);
    /* Turns the slots of 64 samples into numbers. */
    void (*read)(const em_round *round, size_t word, em_block *block);
    /* Tallies ERM's choice straight from the slots, for a tie rule that needs no tags. */
    void (*count_choices)(const em_round *round, em_tally *tally);
} em_sliced_kernels;
EM_DECLARE_KERNELS(em_sliced_kernels, em_sliced)

#endif
