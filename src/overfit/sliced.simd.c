#include "overfit/sliced.h"

#include "overfit/digits.h"
#include "overfit/packed.h"

#include <string.h>

enum { PART = 64 * EM_WIDTH }; /* samples in a vector */

static em_bits *slots_of(const em_round *round, size_t part)
{
    size_t slots = round->tally->class->levels + EM_EXTRA_SLOTS;
    return (em_bits *)round->slots + part * slots * round->slot_size;
}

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
    size_t column = tile->first = first;
    do {
        const uint64_t *bits = em_class_bits(class, column);
        const uint64_t *known = class->chained[column] ? bits - class->words : class->center;
        out = add_step(round, known, bits, class->level[column], column, out);
        if (column == class->order[0])
            out = add_step(round, bits, bits, class->levels + EM_ANCHOR_SLOT, column, out);
    } while (++column < class->columns && tile->step_count < tile->most_steps &&
             out < tile->offsets + tile->most_offsets);
    tile->end = column;
}

/* Adds eight rows to the three lowest digits, and returns the carry into the fourth. */
EM_INLINE em_bits add_eight(em_bits *sum, const uint64_t *table, const uint32_t *offsets)
{
    em_bits twos[4];
    EACH_DIGIT (i, 0, 4)
        twos[i] = full_add(&sum[0], *(const em_bits *)(table + offsets[2 * i]),
                           *(const em_bits *)(table + offsets[2 * i + 1]));
    em_bits fours = full_add(&sum[1], twos[0], twos[1]);
    return full_add(&sum[2], fours, full_add(&sum[1], twos[2], twos[3]));
}

EM_INLINE void add_rows(size_t digits, em_bits *sum, const uint64_t *table, const uint32_t *offsets,
                        size_t count)
{
    for (; count >= 16; count -= 16, offsets += 16) {
        em_bits eights = add_eight(sum, table, offsets);
        add_carry(digits, sum, 4, full_add(&sum[3], eights, add_eight(sum, table, offsets + 8)));
    }
    if (count > 0)
        add_carry(digits, sum, 3, add_eight(sum, table, offsets));
}

static void update_tag(const em_round *round, size_t column, em_bits better, em_bits worse,
                       em_bits *tag)
{
    size_t digits = round->slot_size - round->tag_at;
    bool counted = round->tally->ties == EM_RANDOM_TIES;
    em_bits fresh[EM_MOST_DIGITS];
    set_constant(digits, fresh, counted ? 0 : column);
    replace_where(digits, better, tag, fresh);
    if (counted)
        add_carry(digits, tag, 0, ~worse);
}

EM_INLINE void run_tile(const em_round *round, size_t part, size_t digits, size_t depth)
{
    size_t levels = round->tally->class->levels, slot_size = round->slot_size;
    bool suprema = round->tally->suprema, tagged = em_needs_tags(round->tally);
    em_bits *slots = slots_of(round, part), *saved = slots + (levels + EM_LATEST_SLOT) * slot_size;
    const em_bits *center = slots + (levels + EM_CENTER_SLOT) * slot_size;
    const uint64_t *lowest = round->table[0] + part * EM_WIDTH;
    const uint32_t *offsets = round->tile.offsets;
    em_bits sum[EM_MOST_DIGITS], latest[EM_MOST_DIGITS];
    EACH_DIGIT (p, 0, digits)
        latest[p] = saved[p];
    for (const em_step *step = round->tile.steps, *end = step + round->tile.step_count; step < end;
         offsets += step++->rows) {
        set_constant(digits, sum, step->constant * (((uint64_t)1 << depth) - 1));
        add_rows(digits, sum, lowest, offsets, step->rows);
        for (size_t q = 1; q < depth; q++) {
            em_bits more[EM_MOST_DIGITS + 1], carry = {0};
            set_constant(digits, more, 0);
            add_rows(digits, more, round->table[q] + part * EM_WIDTH, offsets, step->rows);
            for (size_t p = q; p < digits; p++)
                carry = full_add(&sum[p], more[p - q], carry);
        }
        if (step->chained)
            add_number(digits, sum, latest);
        else
            add_number(digits, sum, center);

        em_bits *least = slots + step->slot * slot_size, better = is_less(digits, sum, least);
        if (tagged)
            update_tag(round, step->column, better, is_less(digits, least, sum),
                       least + round->tag_at);
        replace_where(digits, better, least, sum);
        if (suprema)
            replace_where(digits, is_less(digits, least + digits, sum), least + digits, sum);
        EACH_DIGIT (p, 0, digits)
            latest[p] = sum[p];
    }
    EACH_DIGIT (p, 0, digits)
        saved[p] = latest[p];
}

static void run_any_tile(const em_round *round, size_t part)
{
    switch (round->depth == 1 ? round->digits : 0) {
    case 4:
        return run_tile(round, part, 4, 1);
    case 8:
        return run_tile(round, part, 8, 1);
    case 12:
        return run_tile(round, part, 12, 1);
    case 16:
        return run_tile(round, part, 16, 1);
    default:
        return run_tile(round, part, round->digits, round->depth);
    }
}

static em_status sum_columns(em_context *ctx, em_round *round)
{
    const em_class *class = round->tally->class;
    size_t parts = (round->samples + PART - 1) / PART;
    for (size_t part = 0; part < parts; part++) {
        em_bits *slot = slots_of(round, part);
        for (size_t i = 0; i < class->levels + EM_EXTRA_SLOTS; i++, slot += round->slot_size)
            for (size_t p = 0; p < round->slot_size; p++)
                slot[p] = (em_bits){0} - (p < round->digits && i != class->levels + EM_LATEST_SLOT);
    }
    for (size_t first = 0; first < class->columns; first = round->tile.end) {
        if (round->tile.first != first || round->tile.end == 0)
            decode_tile(round, first);
        for (size_t part = 0; part < parts; part++)
            run_any_tile(round, part);
        EM_TRY(em_poll(ctx));
    }
    return EM_OK;
}

static void read_block(const em_round *round, size_t word, em_block *block)
{
    const em_tally *tally = round->tally;
    const em_packed_kernels *packed = em_packed();
    const uint64_t *slot = (const uint64_t *)slots_of(round, word / EM_WIDTH) + word % EM_WIDTH;
    for (size_t level = 0; level <= tally->class->levels; level++) {
        size_t at = level * EM_BLOCK;
        packed->join_digits(round->digits, slot, EM_WIDTH, block->least + at);
        if (tally->suprema)
            packed->join_digits(round->digits, slot + round->digits * EM_WIDTH, EM_WIDTH,
                                block->greatest + at);
        if (em_needs_tags(tally))
            packed->join_digits(round->slot_size - round->tag_at, slot + round->tag_at * EM_WIDTH,
                                EM_WIDTH, block->tag + at);
        slot += round->slot_size * EM_WIDTH;
    }
}

EM_INLINE void count_part(const em_round *round, size_t part, size_t digits, em_tally *tally)
{
    size_t levels = tally->class->levels;
    const em_bits *slots = slots_of(round, part);
    em_bits best[EM_MOST_DIGITS], bound[EM_MOST_DIGITS], valid, overfits = {0}, any = {0};
    for (size_t k = 0; k < EM_WIDTH; k++)
        valid[k] = em_low_bits((int64_t)round->samples - (int64_t)(part * PART + 64 * k));
    set_constant(digits, best, UINT64_MAX);
    for (size_t level = 0; level < levels; level++) {
        const em_bits *least = slots + level * round->slot_size;
        replace_where(digits, is_less(digits, least, best), best, least);
    }
    em_bits open = valid;
    int64_t largest = ((int64_t)1 << digits) - 1; /* no sum reaches it */
    for (size_t turn = 0; turn < levels; turn++) {
        size_t level = tally->ties == EM_OPTIMISTIC ? turn : levels - 1 - turn;
        const em_bits *least = slots + level * round->slot_size;
        int64_t above = (int64_t)tally->limit[level] + 1;
        set_constant(digits, bound, (uint64_t)(above < largest ? above : largest));
        em_bits over = is_less(digits, least, bound), won = open & ~is_less(digits, best, least);
        any |= over;
        overfits |= won & over;
        open &= ~won;
        tally->chosen[level] += count_set(won);
    }
    tally->weight += count_set(valid);
    tally->overfits += count_set(overfits);
    tally->any_overfits += count_set(any & valid);
    EACH_DIGIT (p, 0, digits)
        tally->least_loss += count_set(best[p] & valid) * (double)((int64_t)1 << p);
}

static void count_choices(const em_round *round, em_tally *tally)
{
    for (size_t part = 0; part * PART < round->samples; part++) {
        if (round->digits == 4)
            count_part(round, part, 4, tally);
        else
            count_part(round, part, round->digits, tally);
    }
}

const em_sliced_kernels EM_KERNELS(em_sliced) = {sum_columns, read_block, count_choices};
