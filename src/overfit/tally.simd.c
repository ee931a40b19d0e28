#include "overfit/tally.h"

#include "base/simd.h"

#include <string.h>

enum { VECTORS = EM_BLOCK / EM_WIDTH };
#define EACH_VECTOR(v) _Pragma("GCC unroll 8") for (int(v) = 0; (v) < VECTORS; (v)++)
#define AT(rows, row, v) (((em_vec *)(rows))[(row)*VECTORS + (v)])

static void gather(const em_tally *tally, const double *sums, em_block *block)
{
    const em_class *class = tally->class;
    for (size_t level = 0; level < class->levels; level++) {
        EACH_VECTOR (v) {
            AT(block->least, level, v) = em_splat(INFINITY);
            AT(block->greatest, level, v) = em_splat(-INFINITY);
        }
    }
    bool tagged = em_needs_tags(tally), counted = tally->ties == EM_RANDOM_TIES;
    for (size_t column = 0; column < class->columns; column++) {
        size_t level = class->level[column];
        EACH_VECTOR (v) {
            em_vec sum = AT(sums, column, v), least = AT(block->least, level, v);
            if (tagged) {
                em_mask tied = sum <= least * (1 + EM_SUM_TOLERANCE);
                em_vec kept = AT(block->tag, level, v) + em_keep(tied, em_splat(counted));
                AT(block->tag, level, v) = em_select(sum * (1 + EM_SUM_TOLERANCE) < least,
                                                     em_splat(counted ? 1 : (double)column), kept);
            }
            AT(block->least, level, v) = em_min(least, sum);
            AT(block->greatest, level, v) = em_max(AT(block->greatest, level, v), sum);
        }
    }
    memcpy(block->least + class->levels * EM_BLOCK, sums + class->order[0] * EM_BLOCK,
           EM_BLOCK * sizeof *sums);
}

static double weighted_sum(const em_block *block, const em_vec *values)
{
    em_vec sum = {0};
    EACH_VECTOR (v)
        sum += AT(block->weight, 0, v) * values[v];
    return em_total(sum);
}

/* Among tied levels the largest claim wins, or under random ties each wins in proportion. */
EM_INLINE em_vec claim(const em_tally *tally, em_ties ties, const em_block *block, size_t level,
                       int v)
{
    if (ties == EM_RANDOM_TIES)
        return AT(block->tag, level, v);
    if (ties == EM_FIRST)
        return (double)tally->class->columns - AT(block->tag, level, v);
    return em_splat((double)(ties == EM_PESSIMISTIC ? level + 1 : tally->class->levels - level));
}

EM_INLINE void add_choice(em_tally *tally, em_ties ties, const em_block *block)
{
    size_t levels = tally->class->levels;
    em_vec best[VECTORS], claims[VECTORS] = {0}, any[VECTORS] = {0}, share[VECTORS];
    memcpy(best, block->least, sizeof best);
    for (size_t level = 0; level < levels; level++) {
        EACH_VECTOR (v) {
            em_vec least = AT(block->least, level, v);
            best[v] = em_min(best[v], least);
            any[v] = em_select(least <= tally->limit[level], em_splat(1), any[v]);
        }
    }
    tally->least_loss += weighted_sum(block, best);
    tally->any_overfits += weighted_sum(block, any);
    EACH_VECTOR (v)
        best[v] *= 1 + EM_SUM_TOLERANCE;
    for (size_t level = 0; level < levels; level++) {
        EACH_VECTOR (v) {
            em_vec own =
                em_keep(AT(block->least, level, v) <= best[v], claim(tally, ties, block, level, v));
            if (ties == EM_RANDOM_TIES)
                claims[v] += own;
            else
                claims[v] = em_max(claims[v], own);
        }
    }
    EACH_VECTOR (v)
        share[v] = AT(block->weight, 0, v);
    for (int v = 0; ties == EM_RANDOM_TIES && v < VECTORS; v++)
        share[v] /= claims[v];
    em_vec overfits = {0};
    for (size_t level = 0; level < levels; level++) {
        em_vec chosen = {0}, overfitted = {0};
        EACH_VECTOR (v) {
            em_vec least = AT(block->least, level, v), own = claim(tally, ties, block, level, v);
            em_vec won = own * share[v];
            if (ties != EM_RANDOM_TIES)
                won = em_keep(own == claims[v], share[v]);
            won = em_keep(least <= best[v], won);
            chosen += won;
            overfitted += em_keep(least <= tally->limit[level], won);
        }
        overfits += overfitted;
        tally->chosen[level] += em_total(chosen);
    }
    tally->overfits += em_total(overfits);
}

static void add_suprema(em_tally *tally, const em_block *block)
{
    const em_class *class = tally->class;
    double scale = 1 / tally->train;
    em_vec anchor[VECTORS], top[VECTORS], bottom[VECTORS], z[VECTORS];
    EACH_VECTOR (v)
        top[v] = bottom[v] = anchor[v] =
            block->slope * class->level_total[0] - scale * AT(block->least, class->levels, v);
    for (size_t level = 0; level < class->levels; level++) {
        double risk = block->slope * class->level_total[level];
        em_vec phi = {0}, psi = {0};
        EACH_VECTOR (v) {
            top[v] = em_max(top[v], risk - scale * AT(block->least, level, v));
            bottom[v] = em_min(bottom[v], risk - scale * AT(block->greatest, level, v));
            phi += AT(block->weight, 0, v) * (top[v] - bottom[v]);
            psi += AT(block->weight, 0, v) * (top[v] - anchor[v]);
        }
        tally->phi[level] += em_total(phi);
        tally->psi[level] += em_total(psi);
    }
    EACH_VECTOR (v)
        z[v] = em_max(top[v], -bottom[v]);
    tally->ez += weighted_sum(block, z);
    tally->ez_upper += weighted_sum(block, top);
    for (size_t i = 0; i < tally->threshold_count; i++) {
        em_vec above = {0};
        EACH_VECTOR (v)
            above +=
                em_keep(z[v] > tally->thresholds[i] + EM_SUM_TOLERANCE, AT(block->weight, 0, v));
        tally->exceeds[i] += em_total(above);
    }
}

static void add(em_tally *tally, const em_block *block)
{
    em_vec weight = {0};
    EACH_VECTOR (v)
        weight += AT(block->weight, 0, v);
    tally->weight += em_total(weight);
    if (tally->choice && tally->ties == EM_RANDOM_TIES)
        add_choice(tally, EM_RANDOM_TIES, block);
    else if (tally->choice && tally->ties == EM_FIRST)
        add_choice(tally, EM_FIRST, block);
    else if (tally->choice)
        add_choice(tally, tally->ties == EM_PESSIMISTIC ? EM_PESSIMISTIC : EM_OPTIMISTIC, block);
    if (tally->suprema)
        add_suprema(tally, block);
}

const em_tally_kernels EM_KERNELS(em_tallying) = {gather, add};
