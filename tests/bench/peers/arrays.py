import numpy as np

from harness import engine

STEPS = {
    "sgd_step": lambda a, x: x - 0.01 * (a.dot(x) - 1) * a,
    "adam_step": lambda a, x: x - 0.01 * a / (np.sqrt(0.9 * x**2 + 0.1 * a**2) + 1e-8),
    "softplus": lambda a, x: np.maximum(a, 0) + np.log1p(np.exp(-np.abs(a))),
    "sort": lambda a, x: np.sort(a),
    "quantile": lambda a, x: np.quantile(a, [0.9]),
    "standardize": lambda a, x: (a - a.mean(0)) / a.std(0, ddof=1),
    "solve": np.linalg.solve,
}


def register(task, step):
    @engine(task, "numpy")
    def prepare(a, x, repeats):
        def run():
            for _ in range(repeats):
                result = step(a, x)
            return result

        return run, lambda result: np.abs(result).sum()


for task, step in STEPS.items():
    register(task, step)
