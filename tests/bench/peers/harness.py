"""Times the engines of one task for tests/bench/run.lua:  python harness.py TOPIC REQUEST

A peer file registers each engine with @engine(task, name). The decorated function takes the case's
inputs as keywords, does the untimed work (conversion, compilation) and returns the function to time,
or a pair of that and an untimed score(result). It returns None for inputs that it cannot handle.
"""
import os

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"):
    os.environ[variable] = "1"

import json
import resource
import runpy
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from numba.core.event import install_recorder

ENGINES = defaultdict(dict)


def engine(task, name):
    def register(prepare):
        ENGINES[task][name] = prepare
        return prepare

    return register


def cpu_seconds():
    used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(part.ru_utime + part.ru_stime for part in used)


def best_time(run, runs, slow_seconds):
    """A run in which numba compiled does not count."""
    times = []
    for attempt in range(runs + 1):
        with install_recorder("numba:compile") as compiled:
            start = cpu_seconds()
            result = run()
            seconds = cpu_seconds() - start
        if attempt > 0 or not compiled.buffer:
            times.append(seconds)
        if times and (len(times) == runs or min(times) > slow_seconds):
            break
    return min(times), result


def restore(value):
    if "_file" in value:
        return np.fromfile(value["_file"]).reshape(value["_shape"])
    return float.fromhex(value["_float"]) if "_float" in value else value


def main(topic, request_file):
    request = json.loads(Path(request_file).read_text(), object_hook=restore)
    runpy.run_path(str(Path(__file__).with_name(topic + ".py")))
    report = []
    for name, prepare in ENGINES[request["task"]].items():
        prepared = prepare(**(request["inputs"] or {}))
        if prepared is not None:
            run, score = prepared if isinstance(prepared, tuple) else (prepared, lambda result: result)
            seconds, result = best_time(run, request["runs"], request["slow_seconds"])
            report.append({"engine": name, "seconds": seconds, "score": score(result)})
    text = json.dumps(report, default=lambda array: array.tolist())
    print("\n" + text.replace("Infinity", "1e999").replace("NaN", "null"))


if __name__ == "__main__":
    sys.modules["harness"] = sys.modules[__name__]
    main(*sys.argv[1:])
