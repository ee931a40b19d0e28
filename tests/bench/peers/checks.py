"""The extreme of a ratio on the unit ball: the best eight of 480 probes, each polished by scipy.

As in ermine, only the risk and its gradient are known, so curvature is a difference of gradients
over a short pair. The risk's gradient is written by hand, and all but the optimiser is in numba.
"""
import numpy as np
from harness import engine
from numba import njit
from scipy.optimize import minimize

PROBES, STARTS, SHORT = 480, 8, 1e-3
fast = njit(fastmath=True)


@fast
def risk(data, x):
    (A, flat), square = data, x @ x
    if len(flat):
        t = x @ flat
        return square - t * t + t**4, 2 * x + (4 * t**3 - 2 * t) * flat
    Ax = A @ x
    return 0.5 * x @ Ax + 0.25 * square**2, Ax + square * x


@fast
def bend(data, x, g, v):
    """The Hessian at x times v."""
    step = 1e-7 / np.sqrt(v @ v)
    return (risk(data, x + step * v)[1] - g) / step


@fast
def of_point(check, data, gamma, x):
    value, g = risk(data, x)
    if check == "growth":
        return np.log(value) - gamma / 2 * np.log(x @ x), g / value - gamma * x / (x @ x)
    slope = bend(data, x, g, g) / (g @ g)
    if check == "pl":
        return np.log(g @ g / (2 * value)), 2 * slope - g / value
    return -0.5 * np.log(g @ g), -slope


@fast
def of_pair(check, data, x, move):
    """The cost, and its slopes in x and in the move."""
    g, h = risk(data, x)[1], risk(data, x + move)[1]
    along = g - h if check == "smoothness" else move
    size = (h - g) @ along
    far = bend(data, x + move, h, along) / size
    both = far - bend(data, x, g, along) / size
    if check == "smoothness":
        return -0.5 * np.log(-size / SHORT**2), -both, -far
    return np.log(size / SHORT**2), both, far + (h - g) / size


@fast
def turn(slope, v, length):
    """From a slope in length v / |v| to one in v."""
    return (slope - (slope @ v) / (v @ v) * v) * (length / np.sqrt(v @ v))


@fast
def cost(z, check, data, gamma, d):
    """z is the logarithm of the length of x, the direction of x, and that of a pair's move."""
    length, way, aim, slope = np.exp(z[0]), z[1:d + 1], z[d + 1:], np.empty_like(z)
    x = length / np.sqrt(way @ way) * way
    if len(aim):
        value, in_x, in_move = of_pair(check, data, x, SHORT / np.sqrt(aim @ aim) * aim)
        slope[d + 1:] = turn(in_move, aim, SHORT)
    else:
        value, in_x = of_point(check, data, gamma, x)
    slope[0], slope[1:d + 1] = in_x @ x, turn(in_x, way, length)
    return value, slope


@engine("search", "scipy L-BFGS-B, numba")
def search(check, A=np.zeros((0, 0)), flat=np.zeros(0), gamma=2):
    d = max(len(A), len(flat))
    size, known = 2 * d if check in ("smoothness", "strong_convexity") else d, (check, (A, flat), float(gamma), d)
    bounds = [(np.log(SHORT), 0)] + [(None, None)] * size

    def run():
        rng = np.random.default_rng(1)
        probes = rng.standard_normal((PROBES, size + 1)) / np.sqrt(d)
        probes[:, 0] = np.log(rng.uniform(SHORT, 1, PROBES))
        best = np.argsort([cost(z, *known)[0] for z in probes])[:STARTS]
        least = min(minimize(cost, z, known, "L-BFGS-B", True, bounds=bounds).fun for z in probes[best])
        return float(np.exp(-least if check in ("lipschitz", "smoothness") else least))

    return run
