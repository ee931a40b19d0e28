"""Evaluates the Python halves of lib/side_by_side.lua's rows."""
import re

import matplotlib.figure
import numpy as np
import pandas as pd
import scipy.linalg
import scipy.sparse
import scipy.special
from sklearn.datasets import load_svmlight_file

from harness import engine

MOST_EXPRESSIONS = 3
IMPORTS = dict(np=np, pd=pd, scipy=scipy, Figure=matplotlib.figure.Figure, load_svmlight_file=load_svmlight_file)


def fingerprint(result):
    entries = np.ravel(result)
    return np.abs(entries) @ np.linspace(1, 2, entries.size) if entries.dtype.kind in "fiub" else 0


def register(k):
    @engine("expression", k)
    def prepare(values, setup, expressions):
        if k >= len(expressions):
            return None
        names = IMPORTS | values
        exec(setup, names)
        library, source = re.match(r"(?:(\w+): )?(.*)", expressions[k], re.DOTALL).groups()
        return eval("lambda: " + source, names), fingerprint, library or "numpy"


for k in range(MOST_EXPRESSIONS):
    register(k)
