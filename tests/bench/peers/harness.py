"""Times engines for tests/bench/run.lua:  python harness.py TOPIC

Each line of the input is a request, and gets a line in answer on descriptor 3.

A peer file registers each engine with @engine(task, name). The decorated function takes the case's
inputs as keywords, does the untimed work (conversion, compilation) and returns the function to time,
or a pair of that and an untimed score(result), which a name for the engine may follow.
It returns None for inputs that it cannot handle.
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


def best_time(run, runs, slow_seconds, least_seconds):
    """A run in which numba compiled does not count."""
    times = []
    for attempt in range(runs + 1):
        with install_recorder("numba:compile") as compiled:
            start, calls = cpu_seconds(), 0
            while not calls or cpu_seconds() - start < least_seconds:
                for _ in range(calls + 1):
                    result = run()
                calls = 2 * calls + 1
            seconds = (cpu_seconds() - start) / calls
        if attempt > 0 or not compiled.buffer:
            times.append(seconds)
        if times and (len(times) == runs or min(times) > slow_seconds):
            break
    return min(times), result


def restore(value):
    if "_file" in value:
        return np.fromfile(value["_file"]).reshape(value["_shape"])
    return float.fromhex(value["_float"]) if "_float" in value else value


def answer(request):
    report = []
    for name, prepare in ENGINES[request["task"]].items():
        prepared = prepare(**(request["inputs"] or {}))
        if prepared is not None:
            run, score, *label = prepared if isinstance(prepared, tuple) else (prepared, lambda result: result)
            seconds, result = best_time(run, **request["timing"])
            report.append({"engine": label[0] if label else name, "seconds": seconds, "score": score(result)})
    text = json.dumps(report, default=lambda array: array.tolist())
    return text.replace("Infinity", "1e999").replace("NaN", "null")


def main(topic):
    runpy.run_path(str(Path(__file__).with_name(topic + ".py")))
    with open(3, "w") as answers:
        for line in sys.stdin:
            print(answer(json.loads(line, object_hook=restore)), file=answers, flush=True)


if __name__ == "__main__":
    sys.modules["harness"] = sys.modules[__name__]
    main(*sys.argv[1:])
