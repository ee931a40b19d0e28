#include "overfit/sliced.h"

#include "overfit/digits.h"
#include "overfit/packed.h"

enum { PART = 64 * EM_WIDTH }; /* samples in a vector */

static em_bits *slots_of(const em_round *round, size_t part)
{
    size_t slots = round->tally->class->levels + EM_EXTRA_SLOTS;
    return (em_bits *)round->slots + part * slots * round->slot_size;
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

/* The usual enumeration: sums below 16, level by level, and only the least of each. The steps are
 * so short that it pays to tabulate their starts and to keep the least in registers. */
static void run_short_tile(const em_round *round, size_t part)
{
    enum { DIGITS = 4, VALUES = 1 << DIGITS };
    em_bits *slots = slots_of(round, part), starts[VALUES][DIGITS], least[DIGITS], sum[DIGITS];
    em_bits *center = slots + (round->tally->class->levels + EM_CENTER_SLOT) * DIGITS;
    const uint64_t *table = round->table[0] + part * EM_WIDTH;
    const uint32_t *offsets = round->tile.offsets;
    const em_step *step = round->tile.steps, *end = step + round->tile.step_count;
    if (round->tile.first == 0) {
        set_constant(DIGITS, center, 0);
        add_rows(DIGITS, center, table, offsets, step->rows);
        offsets += step++->rows;
    }
    EACH_DIGIT (value, 0, VALUES) {
        set_constant(DIGITS, starts[value], value);
        add_number(DIGITS, starts[value], center);
    }
    while (step < end) {
        size_t slot = step->slot;
        /* Two minima take turns, so that a step need not wait for the comparison before it. */
        em_bits resting[DIGITS], updated[DIGITS];
        copy_number(DIGITS, least, slots + slot * DIGITS);
        copy_number(DIGITS, resting, least);
        for (; step < end && step->slot == slot; offsets += step++->rows) {
            copy_number(DIGITS, sum, starts[step->constant % VALUES]);
            add_rows(DIGITS, sum, table, offsets, step->rows);
            copy_number(DIGITS, updated, least);
            lower_to(DIGITS, updated, sum);
            copy_number(DIGITS, least, resting);
            copy_number(DIGITS, resting, updated);
        }
        lower_to(DIGITS, least, resting);
        copy_number(DIGITS, slots + slot * DIGITS, least);
    }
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
    copy_number(digits, latest, saved);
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
        copy_number(digits, latest, sum);
    }
    copy_number(digits, saved, latest);
}

static void run_any_tile(const em_round *round, size_t part)
{
    if (round->slot_size == 4 && round->depth == 1 && round->tally->class->by_level)
        return run_short_tile(round, part);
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

EM_INLINE void clear_slot(size_t digits, size_t size, em_bits *slot)
{
    for (size_t p = 0; p < digits; p += 4)
        set_constant(4, slot + p, UINT64_MAX);
    for (size_t p = digits; p < size; p++)
        slot[p] = (em_bits){0};
}

static em_status sum_columns(em_context *ctx, em_round *round)
{
    const em_class *class = round->tally->class;
    size_t parts = (round->samples + PART - 1) / PART;
    for (size_t part = 0; part < parts; part++) {
        em_bits *slot = slots_of(round, part);
        for (size_t i = 0; i < class->levels + EM_EXTRA_SLOTS; i++, slot += round->slot_size)
            clear_slot(round->digits, round->slot_size, slot);
        set_constant(round->digits,
                     slots_of(round, part) + (class->levels + EM_LATEST_SLOT) * round->slot_size,
                     0);
    }
    for (size_t first = 0; first < class->columns; first = round->tile.end) {
        if (round->tile.first != first || round->tile.end == 0)
            em_tiling()->decode(round, first);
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
        lower_to(digits, best, slots + level * round->slot_size);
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
        if (em_which(won != 0))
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
