import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from harness import engine

# The defaults can leave a gap of 1e-7.
TIGHT = {"primal_feasibility_tolerance": 1e-9, "dual_feasibility_tolerance": 1e-9}


def highs(method, most_rows):
    """Minimises t subject to A'x <= t on the simplex; the multipliers are the other strategy."""

    def prepare(A=None, n=None, i=None, j=None, v=None):
        if A is None:
            A = sparse.csr_array((v, (i.astype(int) - 1, j.astype(int) - 1)), shape=(int(n), int(n)))
        rows, cols = A.shape
        if min(rows, cols) > most_rows:
            return None
        beats = sparse.hstack([sparse.csc_array(A.T), np.full((cols, 1), -1.0)], format="csc")
        last = np.eye(1, rows + 1, rows)
        bounds = [(0, None)] * rows + [(None, None)]

        def score(answer):
            if not answer.success:
                return np.inf
            x, y = answer.x[:rows].clip(0), (-answer.ineqlin.marginals).clip(0)
            gap = (A.T @ x).max() / x.sum() - (A @ y).min() / y.sum()
            return answer.fun if gap <= 1e-8 * (A.max() - A.min()) else np.inf

        def run():
            return linprog(last[0], beats, np.zeros(cols), 1 - last, [1], bounds, method=method, options=TIGHT)

        return run, score

    return prepare


# Past this size the simplex method is several times slower than the interior point.
engine("game", "HiGHS simplex")(highs("highs-ds", 900))
engine("game", "HiGHS interior point")(highs("highs-ipm", np.inf))
