import importlib.util
import warnings

import numpy as np
import ot
import scipy.sparse as sparse
from harness import engine
from scipy.optimize import linprog

warnings.simplefilter("ignore")


def repeated(solve, repeats, cost):
    return lambda: [solve() for _ in range(repeats)][-1], lambda plan: float(np.vdot(plan, cost))


@engine("exact", "POT")
def exact(a, b, cost, repeats):
    return repeated(lambda: ot.emd(a, b, cost, numItermax=10**9), repeats, cost)


@engine("sinkhorn", "POT")
@engine("accelerated", "POT")
def sinkhorn(a, b, cost, reg, repeats):
    threshold = 1e-9 / np.sqrt(len(b))  # POT measures the marginals' error in the 2-norm
    return repeated(lambda: ot.sinkhorn(a, b, cost, reg, numItermax=10**6, stopThr=threshold), repeats, cost)


def accelerated(choose):
    """ott-jax is optional. Its default ridge for Anderson costs it ten times the sweeps."""

    def prepare(a, b, cost, reg, repeats):
        if not importlib.util.find_spec("ott"):
            return None
        import jax
        from ott.geometry.geometry import Geometry
        from ott.solvers.linear import acceleration, solve

        jax.config.update("jax_enable_x64", True)
        options = dict(lse_mode=False, threshold=1e-9, max_iterations=3000, **choose(acceleration))
        plan = jax.jit(lambda cost, a, b: solve(Geometry(cost, epsilon=reg), a, b, **options).matrix)
        given = jax.device_put((cost, a, b))
        plan(*given).block_until_ready()
        return repeated(lambda: plan(*given).block_until_ready(), repeats, cost)

    return prepare


engine("accelerated", "ott-jax Anderson")(
    accelerated(lambda kinds: {"anderson": kinds.AndersonAcceleration(memory=10, ridge_identity=1e-12)})
)
engine("accelerated", "ott-jax momentum")(accelerated(lambda kinds: {"momentum": kinds.Momentum(start=50)}))


def at_loosest_threshold(solve):
    """POT gets the loosest power of ten that brings it within 1e-8, in the 1-norm, of its limit."""
    limit = solve(1e-14)
    threshold = next(t for t in 10.0 ** -np.arange(7, 15) if np.abs(solve(t) - limit).sum() <= 1e-8)
    return lambda: solve(threshold), np.ravel


@engine("bary_1d", "POT")
def on_a_line(measures, cost, reg):
    columns = measures.T.copy()
    return at_loosest_threshold(lambda t: ot.bregman.barycenter(columns, cost, reg, numItermax=10000, stopThr=t))


@engine("bary_2d", "POT")
def on_a_grid(measures, grid, reg):
    images = measures.reshape(len(measures), len(grid[0]), len(grid[1]))
    # The default stabThr changes the answer.
    return at_loosest_threshold(
        lambda t: ot.bregman.convolutional_barycenter2d(images, reg, numItermax=10000, stopThr=t, stabThr=0.0)
    )


def linear_programme(method):
    def prepare(measures, cost):
        count, n = measures.shape
        each, total = sparse.eye(n), np.ones((1, n))
        row_sums = sparse.block_diag([sparse.kron(each, total)] * count)
        column_sums = sparse.block_diag([sparse.kron(total, each)] * count)
        equations = sparse.bmat([[row_sums, sparse.vstack([-each] * count)], [column_sums, None]], format="csc")
        prices = np.concatenate([np.tile(cost.ravel() / count, count), np.zeros(n)])
        sides = np.concatenate([np.zeros(count * n), measures.ravel()])
        options = {"primal_feasibility_tolerance": 1e-9, "dual_feasibility_tolerance": 1e-9}
        return lambda: linprog(prices, A_eq=equations, b_eq=sides, method=method, options=options).fun

    return prepare


engine("bary_lp", "HiGHS simplex")(linear_programme("highs-ds"))
engine("bary_lp", "HiGHS interior")(linear_programme("highs-ipm"))
