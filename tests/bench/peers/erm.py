"""scikit-learn, with its preferred memory layout, no input checks, and the loosest tolerance that is accurate enough."""
import warnings

import numpy as np
import scipy.sparse
import sklearn
from harness import engine
from sklearn.linear_model import ElasticNet, LinearRegression, LogisticRegression, QuantileRegressor, Ridge, lasso_path
from sklearn.svm import LinearSVC

warnings.simplefilter("ignore")
sklearn.set_config(assume_finite=True, skip_parameter_validation=True)

SOLVERS = """newton-cholesky newton-cg lbfgs liblinear liblinear-dual cyclic gram cholesky sparse_cg lsqr lstsq
highs-ipm""".split()


def objective(X, y, x, b, loss, l1=0, l2=0, tau=0.5, intercept=False):
    z = X @ x + b
    losses = {
        "squared": lambda: (z - y) ** 2 / 2,
        "quantile": lambda: np.maximum(tau * (y - z), (tau - 1) * (y - z)),
        "logistic": lambda: np.logaddexp(0, -y * z),
        "hinge": lambda: np.maximum(0, 1 - y * z),
        "squared_hinge": lambda: np.maximum(0, 1 - y * z) ** 2,
    }
    return losses[loss]().mean() + l1 * np.abs(x).sum() + l2 / 2 * (x @ x)


def estimator(n, solver, tol, loss, l1=0, l2=0, tau=0.5, intercept=False):
    shared = dict(fit_intercept=intercept, tol=tol, max_iter=100000, random_state=0)
    dual = solver.endswith("-dual")
    if loss == "quantile":
        return QuantileRegressor(quantile=tau, alpha=l1, fit_intercept=intercept, solver=solver)
    if loss == "logistic":
        return LogisticRegression(C=1 / (n * (l1 + l2)), l1_ratio=l1 / (l1 + l2), dual=dual,
                                  solver=solver.removesuffix("-dual"), **shared)
    if loss != "squared":
        return LinearSVC(C=1 / (n * l2), loss=loss, dual=dual, **shared)
    if solver == "lstsq":
        return LinearRegression(fit_intercept=intercept, copy_X=False)
    if l1 > 0:
        return ElasticNet(alpha=l1 + l2, l1_ratio=l1 / (l1 + l2), precompute=solver == "gram", copy_X=False, **shared)
    return Ridge(alpha=n * l2, solver=solver, copy_X=False, **shared)


def tuned(run, score, enough):
    for tol in (digit * 10.0**-power for power in range(1, 12) for digit in (5, 3, 2, 1)):
        if np.all(score(run(tol)) <= enough):
            break
    return lambda: run(tol), score


def register(solver):
    @engine("fit", "scikit-learn " + solver)
    def prepare(X, y, problem, solvers, enough):
        if solver not in solvers:
            return None
        by_columns = solver in ("cyclic", "gram")
        if isinstance(X, list):
            rows, cols, i, j, v = X
            X = scipy.sparse.csr_matrix((v, (i.astype(np.int32) - 1, j.astype(np.int32) - 1)), shape=(rows, cols))
            given = X.tocsc() if by_columns else X.copy()
        else:
            given = X.copy(order="F" if by_columns else "C")
        # Ridge centres `given` in place, so the intercept is read off the original data.
        refit = problem["loss"] == "squared" and problem.get("intercept")

        def score(model):
            x = model.coef_.ravel()
            return objective(X, y, x, (y - X @ x).mean() if refit else np.ravel(model.intercept_)[0], **problem)

        return tuned(lambda tol: estimator(len(y), solver, tol, **problem).fit(given, y), score, enough)


for name in SOLVERS:
    register(name)


@engine("path", "scikit-learn lasso_path")
def path(X, y, l1, enough):
    given = np.asfortranarray(X)

    def score(coefficients):
        return np.array([objective(X, y, x, 0, "squared", weight) for x, weight in zip(coefficients.T, l1)])

    return tuned(lambda tol: lasso_path(given, y, alphas=l1, tol=tol, max_iter=100000, copy_X=False)[1], score, enough)
