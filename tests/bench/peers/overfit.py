"""Pessimistic ERM over many splits: numba with population counts, and numpy's matrix product."""
import math

import numpy as np
from harness import engine
from numba import njit
from numba.extending import intrinsic

U = np.uint64


@intrinsic
def ones(_, word):
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@njit
def to_bits(losses):
    """[word, column], with the words padded to a multiple of four."""
    bits = np.zeros((-(-len(losses) // 256) * 4, losses.shape[1]), U)
    for i, row in enumerate(losses):
        words, place = bits[i // 64], U(i % 64)
        for j in range(len(row)):
            words[j] |= U(row[j] != 0) << place
    totals = np.zeros(losses.shape[1], np.int64)
    for words in bits:
        for j in range(len(words)):
            totals[j] += np.int64(ones(words[j]))
    return bits, totals


@njit
def random_splits(objects, train, count):
    splits, deck, counter = np.zeros((count, -(-objects // 256) * 4), U), np.arange(objects), U(0)
    for split in splits:
        for top in range(train):
            counter += U(0x9E3779B97F4A7C15)
            mixed = (counter ^ counter >> U(30)) * U(0xBF58476D1CE4E5B9)
            mixed = (mixed ^ mixed >> U(27)) * U(0x94D049BB133111EB)
            other = top + np.int64((mixed >> U(32)) * U(objects - top) >> U(32))
            card = deck[other]
            deck[other], deck[top] = deck[top], card
            split[card >> 6] |= U(1) << U(card & 63)
    return splits


@njit(inline="always")
def four_words(bits, w, j, a, b, c, d):
    return ones(bits[w, j] & a) + ones(bits[w + 1, j] & b) + ones(bits[w + 2, j] & c) + ones(bits[w + 3, j] & d)


@njit(inline="always")
def add_words(bits, split, first, sums):
    sums[:] = 0
    for w in range(first, len(split), 4):
        a, b, c, d = split[w], split[w + 1], split[w + 2], split[w + 3]
        for j in range(len(sums)):
            sums[j] += four_words(bits, w, j, a, b, c, d)


@njit
def across_columns(bits, correct, splits):
    """The least of 2^16 training errors + correct answers, for each split."""
    keys, width = np.full(len(splits), 1 << 40), max(256, 4096 // len(bits))
    for start in range(0, len(correct), width):
        tile, ends = bits[:, start:start + width].copy(), correct[start:start + width]
        sums = np.zeros(len(ends), U)
        for r in range(len(splits)):
            if len(bits) > 4:
                add_words(tile, splits[r], 4, sums)
            key, a, b, c, d = keys[r], splits[r, 0], splits[r, 1], splits[r, 2], splits[r, 3]
            for j in range(len(ends)):
                key = min(key, np.int64(sums[j] + four_words(tile, 0, j, a, b, c, d)) * 65536 + ends[j])
            keys[r] = key
    return keys


@njit
def along_words(bits, correct, splits):
    keys, columns = np.full(len(splits), 1 << 40), bits.T.copy()
    for start in range(0, len(correct), 128):
        for r in range(len(splits)):
            key = keys[r]
            for j in range(start, min(start + 128, len(correct))):
                errors = 0
                for w in range(columns.shape[1]):
                    errors += np.int64(ones(columns[j, w] & splits[r, w]))
                key = min(key, errors * 65536 + correct[j])
            keys[r] = key
    return keys


def least_gap(objects, train, eps):
    return math.ceil(eps * train * (objects - train) - 1e-9)


def with_popcount(search):
    def prepare(losses, train, eps, splits):
        def run():
            objects, (bits, totals) = len(losses), to_bits(losses)
            keys = search(bits, objects - totals, random_splits(objects, train, splits))
            gaps = (objects - keys % 65536) * train - keys // 65536 * objects
            return float(np.mean(gaps >= least_gap(objects, train, eps)))

        return run

    return prepare


engine("binary", "numba, across columns")(with_popcount(across_columns))
engine("binary", "numba, along words")(with_popcount(along_words))


def with_products(dtype):
    def prepare(losses, train, eps, splits):
        def run():
            objects, totals = len(losses), losses.sum(axis=0)
            order = np.argsort(-totals)
            matrix, totals, hits = losses.astype(dtype).take(order, axis=1), totals[order], 0
            drawn = random_splits(objects, train, splits).view(np.uint8)
            for start in range(0, splits, 1000):
                chosen = np.unpackbits(drawn[start:start + 1000], axis=1, count=objects, bitorder="little")
                sums = chosen.astype(dtype) @ matrix
                best = sums.argmin(axis=1)
                gaps = totals[best] * train - sums[np.arange(len(sums)), best].astype(float) * objects
                hits += np.count_nonzero(gaps >= eps * train * (objects - train) - 1e-9)
            return hits / splits

        return run

    return prepare


engine("binary", "numpy")(with_products(np.float32))
engine("real", "numpy")(with_products(np.float64))


@njit
def count_overfits(columns, correct, objects, train, count, gap):
    """Gosper's successor lists the splits, a batch at a time, and they fill the vector lanes."""
    batch, keys, subset, hits = np.empty(2048, np.uint32), np.empty(2048, np.uint32), (1 << train) - 1, 0
    for done in range(0, count, 2048):
        size = min(2048, count - done)
        for r in range(size):
            batch[r] = subset
            filled = subset | subset - 1
            subset = filled + 1 | (~filled & filled + 1) - 1 >> ones((subset & -subset) - 1) + 1
        keys[:] = 1 << 30
        for j in range(len(columns)):
            column, end = np.uint32(columns[j]), np.uint32(correct[j])
            for r in range(size):
                keys[r] = min(keys[r], np.uint32((ones(np.uint32(batch[r] & column)) << 16) + end))
        for r in range(size):
            key = np.int64(keys[r])
            hits += (objects - (key & 65535)) * train - (key >> 16) * objects >= gap
    return hits


@engine("exact", "numba")
def exact(losses, train, eps, splits):
    def run():
        objects, (bits, totals) = len(losses), to_bits(losses)
        count = math.comb(objects, train)
        return count_overfits(bits[0], objects - totals, objects, train, count, least_gap(objects, train, eps)) / count

    return run


@njit
def add_suprema(sums, totals, objects, train, phi, psi):
    """For columns in the order of their totals. Returns the largest absolute deviation."""
    anchor = top = bottom = totals[0] / objects - sums[0] / train
    for j in range(len(totals)):
        deviation = totals[j] * (1 / objects) - sums[j] * (1 / train)
        top, bottom = max(top, deviation), min(bottom, deviation)
        phi[j] += top - bottom
        psi[j] += top - anchor
    return max(top, -bottom)


@njit
def split_means(bits, totals, objects, train, splits, gap):
    phi, psi, hits, ez = np.zeros(len(totals)), np.zeros(len(totals)), 0, 0.0
    sums = np.zeros((256, len(totals)), np.int32)
    for first in range(0, len(splits), 256):
        batch = splits[first:first + 256]
        for start in range(0, len(totals), 256):
            tile = bits[:, start:start + 256].copy()
            part = np.zeros(tile.shape[1], U)
            for r in range(len(batch)):
                add_words(tile, batch[r], 0, part)
                for j in range(len(part)):
                    sums[r, start + j] = part[j]
        for row in sums[:len(batch)]:
            best = len(totals) - 1 - np.argmin(row[::-1])
            hits += totals[best] * train - row[best] * objects >= gap
            ez += add_suprema(row, totals, objects, train, phi, psi)
    return hits / len(splits), ez / len(splits), phi / len(splits), psi / len(splits)


@njit
def pair_scan(bits, totals, objects, train):
    columns, test = bits.T.copy(), objects - train
    alpha, beta, widest, sigma2 = test / objects / train, 1 / objects, np.zeros(len(totals)), 0.0
    for a in range(len(totals)):
        for b in range(a + 1):
            either = 0
            for w in range(columns.shape[1]):
                either += np.int64(ones(columns[a, w] | columns[b, w]))
            widest[a] = max(widest[a], 2 * either - totals[a] - totals[b])
            for x, y in ((a, b), (b, a)):
                inside, outside = min(totals[x], train), min(totals[y], test)
                clash = max(0, inside + outside - either)
                sigma2 = max(sigma2, alpha * inside + beta * outside - clash * min(alpha, beta))
    return widest / objects, sigma2


def by_risk(losses):
    bits, totals = to_bits(losses)
    order = np.argsort(totals, kind="stable")
    totals = totals[order]
    return np.ascontiguousarray(bits[:, order]), totals, order, np.flatnonzero(np.diff(totals, append=-1))


@engine("full", "numba")
def full(losses, train, eps, splits):
    def run():
        objects, (bits, totals, _, ends) = len(losses), by_risk(losses)
        drawn = random_splits(objects, train, splits)
        probability, ez, phi, psi = split_means(bits, totals, objects, train, drawn, least_gap(objects, train, eps))
        widest, sigma2 = pair_scan(bits, totals, objects, train)
        diam2 = np.maximum.accumulate(widest)[ends]
        return [probability / 4, 10 * ez, 10 * phi[ends].mean(), 10 * psi[ends].mean(), diam2.mean(), sigma2]

    return run


@njit
def digits_of_counts(objects, train, count):
    """[binary digit, sample, word] of how often each object is drawn."""
    digits = np.zeros((5, count, -(-objects // 256) * 4), U)
    for r in range(count):
        for drawn in np.random.randint(0, objects, train):
            for digit in digits:
                digit[r, drawn >> 6] ^= U(1) << U(drawn & 63)
                if digit[r, drawn >> 6] >> U(drawn & 63) & U(1):
                    break
    return digits


@njit
def iid_psi(bits, totals, objects, train, digits):
    phi, psi, count = np.zeros(len(totals)), np.zeros(len(totals)), digits.shape[1]
    for first in range(0, count, 256):
        sums = np.zeros((min(256, count - first), len(totals)), np.int32)
        for start in range(0, len(totals), 256):
            tile = bits[:, start:start + 256].copy()
            part = np.zeros(tile.shape[1], U)
            for r in range(len(sums)):
                for place in range(len(digits)):
                    if digits[place, first + r].any():
                        add_words(tile, digits[place, first + r], 0, part)
                        for j in range(len(part)):
                            sums[r, start + j] += np.int64(part[j]) << place
        for row in sums:
            add_suprema(row, totals, objects, train, phi, psi)
    return psi / count


@engine("localized", "numba")
def localized(losses, train, eta, splits):
    """Only the inequality that wins here, Bousquet's, and not the true quantile."""

    def run():
        objects, (bits, totals, _, ends) = len(losses), by_risk(losses)
        psi = iid_psi(bits, totals, objects, train, digits_of_counts(objects, train, splits))
        mean = psi[ends] + math.sqrt(2 * math.log(len(ends) * 50 / eta) / splits / train)
        excess = (totals - totals[0]) / objects
        squares = np.unpackbits((bits ^ bits[:, :1]).T.copy().view(np.uint8), axis=1).sum(axis=1) / objects
        variance, levels, best = np.maximum.accumulate(squares - excess**2)[ends], excess[ends], 1.0
        for steps in range(1, 33):
            t, at = math.log(steps / (0.98 * eta)), len(ends) - 1
            limit = mean + np.sqrt(2 * t * (variance + 2 * (1 + levels) * mean) / train) + (1 + levels) * t / 3 / train
            for _ in range(steps):
                at = min(at, np.searchsorted(levels, limit[at], "right") - 1)
            best = min(best, levels[at])
        return float(best)

    return run
