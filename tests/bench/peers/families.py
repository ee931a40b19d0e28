"""Each family as a draw, a step and a minimiser, which numba inlines into one loop over trials.

`a` and `b` are the family's two parameters and `v` its vector.
"""
import math
from functools import cache

import numpy as np
from numba import njit

from harness import engine

fast = njit(fastmath=True, error_model="numpy")
inline = njit(fastmath=True, error_model="numpy", inline="always")


@inline
def dot(x, y):
    total = 0.0
    for i in range(len(x)):
        total += x[i] * y[i]
    return total


@inline
def to_ball(x):
    square = dot(x, x)
    if square > 1:
        shrink = 1 / math.sqrt(square)
        for i in range(len(x)):
            x[i] *= shrink


@inline
def to_box(x):
    for i in range(len(x)):
        x[i] = min(max(x[i], -3.0), 3.0)


# Draws. Each fills `xi` and returns whatever scalar goes with it.


@inline
def coin(rng, xi, v, a, b):
    xi[0] = int(rng.random() * len(v))
    return 1.0 if rng.random() < 0.5 * (1 + a) else -1.0


@inline
def biased_signs(rng, xi, v, a, b):
    for i in range(len(v)):
        xi[i] = math.copysign(1.0, 0.5 * (1 + a) - rng.random())
    return 0.0


@inline
def fair_signs(rng, xi, v, a, b):
    for first in range(0, len(v), 52):
        bits = np.int64(rng.random() * 2.0**52)
        for i in range(min(52, len(v) - first)):
            xi[first + i] = 2.0 * (bits >> i & 1) - 1.0
    return 0.0


@inline
def shown(rng, xi, v, a, b):
    for i in range(len(v)):
        xi[i] = rng.random() < a
    return 0.0


@inline
def normal(rng, xi, v, a, b):
    for i in range(len(v)):
        xi[i] = rng.standard_normal()
    return 0.0


@inline
def student(rng, xi, v, a, b):
    for i in range(len(v)):
        xi[i] = rng.standard_t(5.0)
    return 0.0


@inline
def laplace(rng, xi, v, a, b):
    fair_signs(rng, xi, v, a, b)
    for i in range(len(v)):
        xi[i] *= rng.standard_exponential()
    return 0.0


@inline
def ternary(rng, xi, v, a, b):
    for i in range(len(v)):
        centred = rng.random() - 0.5
        xi[i] = math.copysign(1.0, centred) * (abs(centred) > 0.5 * a)
    return 0.0


@inline
def example(rng, xi, v, a, b):
    normal(rng, xi, v, a, b)
    return dot(v, xi) + a * rng.standard_normal()


@inline
def nothing(rng, xi, v, a, b):
    return 0.0


# Steps, before the projection.


@inline
def coin_step(rng, x, xi, y, h, v, a, b):
    x[int(xi[0])] += h * y


@inline
def rademacher_step(rng, x, xi, y, h, v, a, b):
    h /= math.sqrt(len(x))
    for i in range(len(x)):
        x[i] += h * xi[i]


@inline
def word_sign(m, code):
    bits = m & int(code)
    for shift in (8, 4, 2, 1):
        bits ^= bits >> shift
    return 1.0 - 2.0 * (bits & 1)


@inline
def feldman_step(rng, x, scores, y, h, v, a, b):
    """Only the words that score above 1/2 need to be tossed for."""
    if dot(x, x) <= 0.25:
        return
    size = 1 / math.sqrt(len(x))
    scores[:] = 0
    for j in range(len(x)):
        scores[int(v[j])] += size * x[j]
    half = 1
    while half < len(scores):
        for block in range(0, len(scores), 2 * half):
            low, high = scores[block:block + half], scores[block + half:block + 2 * half]
            for m in range(half):
                low[m], high[m] = low[m] + high[m], low[m] - high[m]
        half *= 2
    best, word = 0.5, -1
    for m in range(len(scores)):
        if scores[m] > best and rng.random() < a:
            best, word = scores[m], m
    if word >= 0:
        for j in range(len(x)):
            x[j] -= h * size * word_sign(word, v[j])


@inline
def hidden_step(rng, x, xi, y, h, v, a, b):
    pull = b / math.sqrt(len(x))
    for i in range(len(x)):
        x[i] -= h * (2 * xi[i] * x[i] - pull)


@inline
def hidden_max_step(rng, x, xi, y, h, v, a, b):
    largest, where = 0.0, -1
    for i in range(len(x)):
        if xi[i] * abs(x[i]) > largest:
            largest, where = abs(x[i]), i
    sign = math.copysign(1.0, x[where])
    for i in range(len(x)):
        x[i] -= h * b * x[i]
    if where >= 0:
        x[where] -= h * sign


@inline
def strong_step(rng, x, xi, y, h, v, a, b):
    noise = b / math.sqrt(len(x))
    for i in range(len(x)):
        x[i] -= h * (a * x[i] - noise * xi[i])


@inline
def regression_step(rng, x, xi, y, h, v, a, b):
    h *= dot(x, xi) - y
    for i in range(len(x)):
        x[i] -= h * xi[i]


@inline
def absreg_step(rng, x, xi, y, h, v, a, b):
    h = math.copysign(h, dot(x, xi) - y)
    for i in range(len(x)):
        x[i] -= h * xi[i]


@inline
def pl_sine_step(rng, x, xi, y, h, v, a, b):
    for i in range(len(x)):
        x[i] -= h * (2 * x[i] + 3 * math.sin(2 * x[i]) - a * xi[i])


@inline
def growth_step(rng, x, xi, y, h, v, a, b):
    pull = 1.0 if a == 2 else math.sqrt(dot(x, x)) if a == 3 else dot(x, x) ** (a / 2 - 1)
    for i in range(len(x)):
        x[i] -= h * a * (pull * x[i] - b * xi[i])


@inline
def flat_step(rng, x, xi, y, h, v, a, b):
    t = dot(x, v)
    along = (4 * t * t - 2) * t
    for i in range(len(x)):
        x[i] -= h * (2 * x[i] + along * v[i] - a * xi[i])


@inline
def median_step(rng, x, xi, y, h, v, a, b):
    for i in range(len(x)):
        x[i] -= h * ((x[i] > xi[i]) - (x[i] < xi[i]) * 1.0)


@cache
def online_loop(draw, step, project):
    @fast
    def loop(rng, start, room, n, trials, h, v, a, b):
        answers, xi = np.zeros((trials, len(start))), np.empty(room)
        for trial in range(trials):
            x, total = start.copy(), answers[trial]
            for _ in range(n):
                for i in range(len(x)):
                    total[i] += x[i]
                step(rng, x, xi, draw(rng, xi, v, a, b), h, v, a, b)
                project(x)
        return answers / n

    return loop


# Running sums of the draws, in rows of `sums`.


@inline
def add_draw(rng, sums, xi, y, a):
    for i in range(len(xi)):
        sums[0, i] += xi[i]


@inline
def add_coin(rng, sums, xi, y, a):
    sums[0, int(xi[0])] += y


@inline
def add_sides(rng, sums, xi, y, a):
    for i in range(len(xi)):
        sums[0, i] += max(xi[i], 0.0)
        sums[1, i] -= min(xi[i], 0.0)


@inline
def add_words(rng, sums, xi, y, a):
    for m in range(sums.shape[1]):
        if sums[0, m] == 0:
            sums[0, m] = rng.random() < a


@cache
def offline_loop(draw, add):
    @fast
    def loop(rng, room, n, trials, v, a, b):
        sums, xi = np.zeros((trials, 2, room)), np.empty(room)
        for trial in range(trials):
            own = sums[trial]
            for _ in range(n):
                add(rng, own, xi, draw(rng, xi, v, a, b), a)
        return sums / n

    return loop


@fast
def least_squares(rng, n, trials, v, s):
    answers, A = np.empty((trials, len(v))), np.empty((n, len(v)))
    y = np.empty(n)
    for trial in range(trials):
        for k in range(n):
            y[k] = example(rng, A[k], v, s, 0.0)
        answers[trial] = np.linalg.solve(A.T @ A, A.T @ y)
    return answers


# Minimisers from the means `m` and `other`, for all trials at once. The ball binds only where it is applied.


def lengths(rows):
    return np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)


def unit(m, other, v, a, b, delta):
    return m / lengths(m)


def feldman_erm(m, other, v, a, b, delta):
    words = m.argmin(1)[:, None] & v.astype(int)
    parity = sum(words >> bit for bit in range(16)) & 1
    return (1 - 2 * parity) / math.sqrt(len(v)) * (m.min(1, keepdims=True) == 0)


def hidden_max_erm(m, other, v, a, b, delta):
    x, seen = np.zeros_like(m), m.min(1)
    x[np.arange(len(m)), m.argmin(1)] = 2 * delta / (seen + np.sqrt(seen**2 + 2 * b * delta))
    return x


def pl_sine_erm(m, other, v, a, b, delta):
    x = a * m / 8
    for _ in range(3):
        x -= (2 * x + 3 * np.sin(2 * x) - a * m) / (2 + 6 * np.cos(2 * x))
    return x


def growth_erm(m, other, v, a, b, delta):
    return m / lengths(m) * np.minimum(1, (b * lengths(m)) ** (1 / (a - 1)))


def flat_erm(m, other, v, a, b, delta):
    pull = (a * m @ v)[:, None]
    return (a * m - pull * v) / 2 + np.cbrt(pull / 4) * v


def median_erm(m, other, v, a, b, delta):
    return unit(np.maximum(2 * m - 1, 0) - np.maximum(2 * other - 1, 0), other, v, a, b, delta)


FAMILIES = {  # the parameters a and b, draw, step, add, minimiser
    "coin": ("b", None, coin, coin_step, add_coin, unit),
    "rademacher": ("b", None, biased_signs, rademacher_step, add_draw, unit),
    "feldman": ("rho", None, nothing, feldman_step, add_words, feldman_erm),
    "hidden": ("rho", "eta", shown, hidden_step, add_draw, lambda m, o, v, a, b, _: b / math.sqrt(len(v)) / (2 * m)),
    "hidden_max": ("rho", "mu", shown, hidden_max_step, add_draw, hidden_max_erm),
    "strong": ("mu", "s", fair_signs, strong_step, add_draw, lambda m, o, v, a, b, _: b / math.sqrt(len(v)) / a * m),
    "regression": ("s", None, example, regression_step, None, None),
    "pl_sine": ("s", None, laplace, pl_sine_step, add_draw, pl_sine_erm),
    "growth": ("gamma", "s", normal, growth_step, add_draw, growth_erm),
    "student": ("gamma", "s", student, growth_step, add_draw, growth_erm),
    "flat": ("s", None, normal, flat_step, add_draw, flat_erm),
    "median": ("a", None, ternary, median_step, add_sides, median_erm),
    "absreg": ("s", None, example, absreg_step, None, None),
}


def generator():
    return np.random.Generator(np.random.SFC64(1))


def unpack(family, options, d):
    first, second, *parts = FAMILIES[family]
    return options[first], options.get(second, 0.0), 1 << d // 8 if family == "feldman" else d, *parts


@engine("online", "numba")
def online(family, options, start, vector, n, trials, step, delta=None):
    a, b, room, draw, move, _, _ = unpack(family, options, len(start))
    loop = online_loop(draw, move, to_box if family == "pl_sine" else to_ball)
    return lambda: loop(generator(), start, room, n, trials, step, vector, a, b)


@engine("offline", "numba")
def offline(family, options, start, vector, n, trials, step, delta=None):
    a, b, room, draw, _, add, minimiser = unpack(family, options, len(start))
    if family == "regression":
        return lambda: least_squares(generator(), n, trials, vector, a)

    def run():
        means = offline_loop(draw, add)(generator(), room, n, trials, vector, a, b)
        return minimiser(means[:, 0], means[:, 1], vector, a, b, delta)

    return run
