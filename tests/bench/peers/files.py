import numpy as np
from harness import engine
from sklearn.datasets import load_svmlight_file


@engine("read_csv", "numpy.loadtxt")
def read_csv(path):
    return lambda: np.loadtxt(path, delimiter=",")[:, -1].max()


@engine("write_csv", "numpy.savetxt")
def write_csv(path, X):
    return lambda: np.savetxt(path, X, "%.17g", ","), lambda _: np.loadtxt(path, delimiter=",")[:, -1].max()


@engine("read_libsvm", "load_svmlight_file")
def read_libsvm(path):
    return lambda: load_svmlight_file(path)[0], lambda X: X.data.max()


@engine("read_npy", "numpy.load")
def read_npy(path):
    return lambda: np.load(path)[-1, -1]


@engine("write_npy", "numpy.save")
def write_npy(path, X):
    return lambda: np.save(path, X), lambda _: np.load(path)[:, -1].max()


@engine("sort", "numpy")
def sort(key, value):
    def run():
        order = np.argsort(value, kind="stable")
        return key[order], value[order]

    return run, lambda columns: columns[0][1233]


@engine("group", "numpy")
def group(key, value):
    def run():
        _, codes = np.unique(key, return_inverse=True)
        return (np.bincount(codes, value) / np.bincount(codes)).max()

    return run
