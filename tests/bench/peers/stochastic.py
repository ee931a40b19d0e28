import math

import numpy as np
from numba import njit

from harness import engine

fast = njit(fastmath=True, error_model="numpy")


def generator():
    return np.random.Generator(np.random.SFC64(1))


# Projections onto the unit p-ball, of rows that lie outside it.


@fast
def threshold_row(y, out):
    level, kept_before = -1.0, -1
    while True:
        kept, total = 0, 0.0
        for value in y:
            size = abs(value)
            kept += size > level
            total += size if size > level else 0.0
        if kept == kept_before:
            break
        level, kept_before = max(level, (total - 1) / kept), kept
    for j in range(len(y)):
        out[j] = math.copysign(max(abs(y[j]) - level, 0.0), y[j])


@fast
def quadratic_sweep(y, out, nu, cubic):
    """p = 3 or 1.5, where each coordinate solves a quadratic."""
    mass = rate = 0.0
    if cubic:
        for j in range(len(y)):
            radical = math.sqrt(1 + 4 * nu * abs(y[j]))
            out[j] = w = 2 * abs(y[j]) / (1 + radical)
            mass += w * w * w
            rate += w * w * w * w / radical
    else:
        for j in range(len(y)):
            radical = math.sqrt(nu * nu + 4 * abs(y[j]))
            w = 2 * abs(y[j]) / (nu + radical)
            out[j] = w * w
            mass += w * w * w
            rate += 2 * w * w * w / radical
    return mass, rate, 0.0


@fast
def newton_sweep(y, out, nu, p):
    mass = rate = change = 0.0
    for j in range(len(y)):
        bent = out[j] ** (p - 2)
        damping = 1 / (1 + nu * (p - 1) * bent)
        move = (out[j] * (1 + nu * bent) - abs(y[j])) * damping
        pull = bent * (out[j] - (p - 1) * move)
        out[j] -= move
        mass += out[j] * pull
        rate += pull * pull * damping
        change = max(change, abs(move))
    return mass, rate, change


@fast
def newton_row(y, out, p):
    q, quadratic = p / (p - 1), p == 3 or p == 1.5
    own = dual = 0.0
    if quadratic:
        for j in range(len(y)):
            size = abs(y[j])
            own += size * math.sqrt(size)
            dual += size * size * size
        if p == 3:
            own, dual = dual, own
    else:
        for j in range(len(y)):
            logarithm = math.log(abs(y[j]))
            own += math.exp(p * logarithm)
            dual += math.exp(q * logarithm)
    shrink = own ** (-1 / p)
    nu = dual ** (1 / q) * (1 - shrink)
    for j in range(len(y)):
        out[j] = abs(y[j]) * shrink
    for _ in range(50):
        mass, rate, change = quadratic_sweep(y, out, nu, p == 3) if quadratic else newton_sweep(y, out, nu, p)
        if max(abs(mass - 1), change) < 1e-12:
            break
        nu += mass * (mass ** (1 / q) - 1) / ((p - 1) * rate)
    for j in range(len(y)):
        out[j] = math.copysign(out[j], y[j])


@fast
def project_rows(Y, p):
    X = np.empty_like(Y)
    for i in range(len(Y)):
        if p == 1:
            threshold_row(Y[i], X[i])
        else:
            newton_row(Y[i], X[i], p)
    return X


def project_block(Y, p):
    sizes, q = np.abs(Y), p / (p - 1)
    shrink = (sizes**p).sum(1, keepdims=True) ** (-1 / p)
    nu, x = (sizes**q).sum(1, keepdims=True) ** (1 / q) * (1 - shrink), sizes * shrink
    for _ in range(50):
        bent = x ** (p - 2)
        damping = 1 / (1 + nu * (p - 1) * bent)
        move = (x * (1 + nu * bent) - sizes) * damping
        pull = bent * (x - (p - 1) * move)
        x -= move
        mass = (x * pull).sum(1, keepdims=True)
        if max(np.abs(mass - 1).max(), np.abs(move).max()) < 1e-12:
            break
        nu += mass * (mass ** (1 / q) - 1) / ((p - 1) * (pull * pull * damping).sum(1, keepdims=True))
    return np.copysign(x, Y)


def repeated(repeats, project):
    def run():
        for _ in range(repeats):
            X = project()
        return X

    return run, lambda X: np.abs(X).sum()


@engine("project", "numba")
def project_numba(Y, p, repeats):
    return repeated(repeats, lambda: project_rows(Y, p))


@engine("project", "numpy")
def project_numpy(Y, p, repeats):
    """Only at a general p, where its vector power beats numba's scalar one."""
    if p in (1, 1.5, 3):
        return None
    blocks = np.array_split(Y, min(len(Y), Y.size // 20000))
    return repeated(repeats, lambda: np.vstack([project_block(block, p) for block in blocks]))


# Normal variates.


@fast
def fill_normal(rng, block, repeats):
    for _ in range(repeats):
        for j in range(len(block)):
            block[j] = rng.standard_normal()
    return block.std()


@engine("normal", "numba")
def normal_numba(size, repeats):
    return lambda: fill_normal(generator(), np.empty(size), repeats)


@engine("normal", "numpy")
def normal_numpy(size, repeats):
    rng, block = generator(), np.empty(size)
    return lambda: [rng.standard_normal(out=block) for _ in range(repeats)][-1].std()


# Lazy mirror descent on least squares with the solution e_1 / 2.


@fast
def mirror_shape(theta, shape, p):
    """The mirror map is `shape` times the factor returned."""
    total = 0.0
    if p == 1:
        for j in range(len(theta)):
            shape[j] = math.exp(theta[j])
        for j in range(len(theta)):
            down = 1 / shape[j]
            total += shape[j] + down
            shape[j] -= down
        return 1 / total
    if p == 2:
        for j in range(len(theta)):
            shape[j] = theta[j]
            total += theta[j] * theta[j]
        return 1 / max(1.0, math.sqrt(total))
    for j in range(len(theta)):
        shape[j] = theta[j] * abs(theta[j])
        total += shape[j] * theta[j]
    norm = total ** (1 / 3)
    return min(1.0, norm / 2) / (norm * norm)


@fast
def descend(rng, d, p, n):
    theta, shape, mean, row = np.zeros(d), np.zeros(d), np.zeros(d), np.empty(d)
    factor, step = 0.0, 0.2 / math.sqrt(n)
    for _ in range(n):
        for j in range(d):
            row[j] = rng.standard_normal()
        product = 0.0
        for j in range(d):
            product += row[j] * shape[j]
            mean[j] += factor * shape[j]
        move = step * (factor * product - (row[0] + rng.standard_normal()) / 2)
        for j in range(d):
            theta[j] -= move * row[j]
        factor = mirror_shape(theta, shape, p)
    mean /= n
    mean[0] -= 0.5
    return (mean * mean).sum() / 2


@engine("mirror_descent", "numba")
def mirror_numba(d, p, n, trials):
    rng = generator()
    return lambda: np.mean([descend(rng, d, p, n) for _ in range(trials)])


@engine("mirror_descent", "numpy")
def mirror_numpy(d, p, n, trials):
    def run():
        rng, step = generator(), 0.2 / math.sqrt(n)
        theta, x, mean, rows = np.zeros((4, d, trials))
        for _ in range(n):
            mean += x
            rng.standard_normal(out=rows)
            rows *= step * (np.einsum("jt,jt->t", rows, x) - (rows[0] + rng.standard_normal(trials)) / 2)
            theta -= rows
            if p == 1:
                up = np.exp(theta)
                down = 1 / up
                x = (up - down) * (1 / (up.sum(0) + down.sum(0)))
            elif p == 2:
                x = theta * (1 / np.sqrt(np.maximum(1, np.einsum("jt,jt->t", theta, theta))))
            else:
                x = theta * np.abs(theta)
                norm = np.cbrt(np.einsum("jt,jt->t", x, theta))
                x *= np.minimum(1, norm / 2) / norm**2
        mean /= n
        mean[0] -= 0.5
        return (mean * mean).sum() / (2 * trials)

    return run


# SGD and ERM on `growth`, with quantiles and bootstrapped exponents.


@fast
def growth_trial(rng, d, sizes, excess):
    sums = np.zeros(d)
    for column, n in enumerate(sizes):
        step = 1 / (2 * math.sqrt((1 + d / 4) * n))
        x, mean = np.zeros(d), np.zeros(d)
        x[0] = 1
        last = column == len(sizes) - 1
        for k in range(1, n + 1):
            square = 0.0
            for j in range(d):
                noise = rng.standard_normal()
                if last:
                    sums[j] += noise
                mean[j] += x[j]
                x[j] += step * (noise - 2 * x[j])
                square += x[j] * x[j]
            if square > 1:
                x /= math.sqrt(square)
            if last and k >= sizes[0] and k & (k - 1) == 0:
                excess[1, np.searchsorted(sizes, k)] = min(1.0, (sums * sums).sum() / (4 * k * k))
        excess[0, column] = (mean * mean).sum() / (n * n)


@engine("learning_curve", "numba")
def learning_curve(d, sizes, trials):
    sizes, rank = np.array(sizes), math.ceil(0.9 * trials) - 1

    def run():
        rng, excess = generator(), np.empty((trials, 2, len(sizes)))
        for trial in excess:
            growth_trial(rng, d, sizes, trial)
        picks = np.vstack([np.arange(trials), rng.integers(trials, size=(1000, trials))])
        exponents = []
        for method in np.log(excess).transpose(1, 2, 0):
            quantiles = np.partition(method[:, picks], rank)[..., rank]
            fits = -1 / np.polyfit(np.log(sizes), quantiles, 1)[0]
            exponents.append((fits[0], *np.percentile(fits[1:], [2.5, 97.5])))
        return exponents

    return run, lambda exponents: [fit[0] for fit in exponents]
