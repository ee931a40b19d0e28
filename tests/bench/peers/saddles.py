import numpy as np
from numba import njit
from scipy.optimize import minimize

from harness import engine

fast = njit(fastmath=True, error_model="numpy")


def slsqp(values, jacobian, d):
    """Minimises t subject to values(x) <= t, with exact derivatives."""
    last = np.eye(1, d + 1, d)[0]
    ones = np.ones((len(values(np.zeros(d))), 1))
    below = {"type": "ineq", "fun": lambda z: z[d] - values(z[:d]), "jac": lambda z: np.hstack([-jacobian(z[:d]), ones])}
    answer = minimize(lambda z: z[d], last * values(np.zeros(d)).max(), jac=lambda z: last, method="SLSQP",
                      bounds=[(-10, 10)] * d + [(None, None)], constraints=below, options={"ftol": 1e-9, "maxiter": 500})
    return values(answer.x[:d]).max()


@engine("enclosing_ball", "scipy SLSQP")
def enclosing_ball(A, b):
    squares = (A * A).sum(1)
    return lambda: slsqp(lambda x: squares - 2 * (A @ x) + x @ x, lambda x: 2 * (x - A), A.shape[1])


@engine("worst_residual", "scipy SLSQP")
def worst_residual(A, b):
    return lambda: slsqp(lambda x: (A @ x - b) ** 2, lambda x: 2 * (A @ x - b)[:, None] * A, A.shape[1])


def onto_simplex(v):
    level, kept = (v.sum() - 1) / len(v), v
    while len(above := kept[kept > level]) < len(kept):
        level, kept = (above.sum() - 1) / len(above), above
    return np.maximum(v - level, 0)


@engine("robust_logistic", "numpy extragradient")
def robust_logistic(A):
    """With a searched step for each side, until the tangents prove the same gap."""
    n, d = A.shape

    def field(w, q):
        odds = np.exp(-(A @ w))
        losses = np.log1p(odds)
        return -(q * odds / (1 + odds)) @ A, 0.2 * n * (q - 1 / n) - losses, losses

    def moved(w, q, g, h, step):
        w = w - step * g
        return w * min(1, 5 / np.linalg.norm(w)), onto_simplex(q - step / n * h)

    def run():
        w, q, step = np.zeros(d), np.full(n, 1 / n), 1.0
        while True:
            g, h, losses = field(w, q)
            if g @ w + 5 * np.linalg.norm(g) + h @ q - h.min() <= 1e-8:
                return q @ losses - 0.1 * n * ((q - 1 / n) ** 2).sum()
            while True:
                u, r = moved(w, q, g, h, step)
                gu, hu, _ = field(u, r)
                change = ((gu - g) ** 2).sum() + ((hu - h) ** 2).sum() / n
                if step**2 * change <= 0.8 * (((u - w) ** 2).sum() + n * ((r - q) ** 2).sum()):
                    break
                step /= 2
            w, q = moved(w, q, gu, hu, step)
            step *= 1.2

    return run


# f = |x|^gamma - |y|^gamma + <x, y> - gamma / 2 (<xi, x> - <zeta, y>) on two unit balls.


@fast
def duality_gap(z, gamma):
    gap = 0.0
    for side in z:
        size = np.sqrt((side * side).sum())
        reply = min((size / gamma) ** (1 / (gamma - 1)), 1.0)
        gap += size**gamma + size * reply - reply**gamma
    return gap


@fast
def step_from(z, at, noise, gamma, step, out):
    d = z.shape[1]
    pulls = gamma * (np.dot(at[0], at[0]) ** (gamma / 2 - 1)), gamma * (np.dot(at[1], at[1]) ** (gamma / 2 - 1))
    x_square = y_square = 0.0
    for i in range(d):
        x = z[0, i] - step * (pulls[0] * at[0, i] + at[1, i] - gamma / 2 * noise[0, i])
        y = z[1, i] - step * (pulls[1] * at[1, i] - at[0, i] - gamma / 2 * noise[1, i])
        out[0, i], out[1, i] = x, y
        x_square += x * x
        y_square += y * y
    for side, square in enumerate((x_square, y_square)):
        if square > 1:
            out[side] /= np.sqrt(square)


@fast
def draw(rng, noise):
    for side in range(2):
        for i in range(noise.shape[1]):
            noise[side, i] = rng.standard_normal()


@fast
def descent_ascent(rng, d, gamma, n):
    z, noise, total = np.zeros((2, d)), np.zeros((2, d)), np.zeros((2, d))
    z[:, 0] = 1
    for _ in range(n):
        total += z
        draw(rng, noise)
        step_from(z, z, noise, gamma, 0.01, z)
    return duality_gap(total / n, gamma)


@fast
def sample_saddle(rng, d, gamma, n):
    z, trial, noise, mean = np.zeros((2, d)), np.zeros((2, d)), np.zeros((2, d)), np.zeros((2, d))
    for _ in range(n):
        draw(rng, noise)
        mean += noise
    mean /= n
    for _ in range(100000):
        step_from(z, z, mean, gamma, 0.25, trial)
        if np.abs(trial - z).max() < 1e-9:
            break
        step_from(z, trial, mean, gamma, 0.25, z)
    return duality_gap(z, gamma)


def trials_of(trial):
    def prepare(d, gamma, n, trials):
        rng = np.random.Generator(np.random.SFC64(1))
        return lambda: np.mean([trial(rng, d, gamma, n) for _ in range(trials)])

    return prepare


engine("descent_ascent", "numba")(trials_of(descent_ascent))
engine("sample_saddle", "numba")(trials_of(sample_saddle))
