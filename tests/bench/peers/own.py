"""Lazy mirror descent with averaging, written for each loss; and the plain loops of a first numpy draft."""
import math

import numpy as np
from harness import engine
from numba import njit
from scipy.optimize import linprog, minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

jit = njit(fastmath=True, error_model="numpy")
inline = njit(fastmath=True, error_model="numpy", inline="always")


def generator():
    return np.random.Generator(np.random.SFC64(1))


@inline
def margin(rng, a, x, c):
    for i in range(len(a)):
        a[i] = rng.standard_normal()
    total = 0.0
    for i in range(len(a)):
        total += a[i] * x[i]
    return c * total


# Each fills g with a direction, and returns the factor that makes it the gradient at c x.


@inline
def least_squares(rng, g, x, c):
    return margin(rng, g, x, c) - 0.5 * g[0] - 0.5 * rng.standard_normal()


@inline
def logistic(rng, g, x, c):
    m = margin(rng, g, x, c)
    y = 1.0 if rng.random() * (1 + math.exp(-0.5 * g[0])) < 1 else -1.0
    return -y / (1 + math.exp(y * m))


@inline
def huber(rng, g, x, c):
    r = margin(rng, g, x, c) - 0.5 * g[0] - 0.5 * rng.standard_t(3.0)
    return min(max(r, -1.0), 1.0)


@inline
def newsvendor(rng, g, x, c):
    for i in range(len(g)):
        g[i] = rng.standard_exponential()
    for i in range(len(g)):
        demand = g[i] * (0.5 / math.log(4) / math.sqrt(len(g)))
        g[i] = -3.0 if demand > c * x[i] else 1.0
    return 1.0


def descent(gradient):
    @jit
    def run(rng, xs, p, n, trials):
        d = len(xs)
        h, error, g = 0.2 / math.sqrt(n), 0.0, np.empty(d)
        for _ in range(trials):
            theta, x, total, c = np.zeros(d), np.zeros(d), np.zeros(d), 0.0
            for _ in range(n):
                r = h * gradient(rng, g, x, c)
                for i in range(d):
                    total[i] += c * x[i]
                    theta[i] -= r * g[i]
                size = 0.0
                if p == 2:
                    for i in range(d):
                        x[i] = theta[i]
                        size += theta[i] * theta[i]
                    c = 1 / max(1.0, math.sqrt(size))
                elif p == 1:
                    for i in range(d):
                        g[i] = math.exp(theta[i])
                    for i in range(d):
                        x[i] = g[i] - 1 / g[i]
                        size += g[i] + 1 / g[i]
                    c = 1 / size
                else:
                    for i in range(d):
                        x[i] = theta[i] * abs(theta[i])
                        size += x[i] * theta[i]
                    norm = size ** (1 / 3)
                    c = min(1.0, 0.5 * norm) / (norm * norm)
            error += 0.5 * ((total / n - xs) ** 2).sum()
        return error / trials

    return run


@engine("compiled", "numba")
def compiled(loss, d, p, n, trials):
    run = descent(globals()[loss])
    xs = np.full(d, 0.5 / math.sqrt(d)) if loss == "newsvendor" else 0.5 * np.eye(d)[0]
    run(generator(), xs, float(p), 2, 2)
    return lambda: run(generator(), xs, float(p), n, trials)


@engine("plain_loop", "numpy")
def plain_loop(loss, d, p, n, trials, adam=False):
    xs = np.zeros(d)
    xs[0] = 0.5

    def gradient(rng, x):
        a = rng.standard_normal(d)
        b = a @ xs + 0.5 * rng.standard_normal()
        return (2 if loss == "branching" and b > 1 else 1) * (a @ x - b) * a

    def project(x):
        square = x @ x
        return x / math.sqrt(square) if square > 1 else x

    def trial(rng):
        x, theta, total, m, v = np.zeros(d), np.zeros(d), np.zeros(d), 0, 0
        for k in range(1, n + 1):
            total += x
            g = gradient(rng, x)
            if adam:
                m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
                x = project(x - 0.01 / (1 - 0.9**k) * m / (np.sqrt(v / (1 - 0.999**k)) + 1e-8))
            else:
                theta -= 0.2 / math.sqrt(n) * g
                x = project(theta)
        return 0.5 * np.sum((total / n - xs) ** 2)

    def run():
        rng = generator()
        return np.mean([trial(rng) for _ in range(trials)])

    return run


def objective(w, X, y, loss, l2):
    z = X @ w
    if loss == "logistic":
        values, slopes = np.logaddexp(0, -y * z), -y * expit(-y * z)
    else:
        slopes = np.clip(z - y, -1, 1) if loss == "huber" else z - y
        values = slopes * (z - y - slopes / 2)
    return values.mean() + l2 / 2 * (w @ w), slopes @ X / len(y) + l2 * w


def fit_by_scipy(X, y, loss, l2):
    if loss == "absolute":
        return -linprog(-y, A_eq=X.T, b_eq=np.zeros(X.shape[1]), bounds=(-1, 1)).eqlin.marginals
    if loss == "squared":
        return np.linalg.solve(X.T @ X, y @ X)
    return minimize(objective, np.zeros(X.shape[1]), (X, y, loss, l2), "L-BFGS-B", jac=True, options={"ftol": 1e-7}).x


def fit_by_sklearn(X, y, loss, l2):
    return LogisticRegression(C=1 / (l2 * len(y)), fit_intercept=False, solver="newton-cholesky").fit(X, y).coef_[0]


def refits(fit, X, y, loss, l2, n, trials, by_distance, **_):
    def run():
        rng, best = generator(), fit(X, y, loss, l2)
        points = [fit(X[rows], y[rows], loss, l2) for rows in rng.integers(len(y), size=(trials, n))]
        if by_distance:
            return np.mean([np.sum((w - best) ** 2) for w in points])
        z = X @ np.transpose([best] + points)
        values = np.logaddexp(0, -y[:, None] * z) if loss == "logistic" else (z - y[:, None]) ** 2 / 2
        risks = values.mean(0) + l2 / 2 * np.sum(np.square([best] + points), 1)
        return risks[1:].mean() - risks[0]

    return run


@engine("refits", "scipy")
def refits_by_scipy(**inputs):
    return refits(fit_by_scipy, **inputs)


@engine("refits", "sklearn")
def refits_by_sklearn(**inputs):
    return refits(fit_by_sklearn, **inputs) if inputs["loss"] == "logistic" else None
