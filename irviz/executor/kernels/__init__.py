"""linalg ops and loop nests as Python loops, which a learner can read and numba compiles."""

import numpy as np

from irviz.executor.structured import interpret as run_structured


def python_source(op):
    return None


def run_loops(op, interpreter):
    return None


def generate(op, result, interpreter):
    for point in np.ndindex(result.shape):
        interpreter.shadows.copy(
            interpreter.run_region(op.regions[0], [np.int64(p) for p in point])[0], result[(*point, ...)]
        )
    return result
