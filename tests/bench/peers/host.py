import subprocess
import sys

from harness import engine


@engine("start_up", "numpy")
def start_up(launches, x):
    command = [sys.executable, "-c", f"import numpy as np; print(len(np.array([1, 2])) * np.sqrt({x}))"]
    return lambda: [float(subprocess.check_output(command)) for _ in range(launches)]
