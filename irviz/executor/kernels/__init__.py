"""linalg ops and loop nests as Python loops, which a learner can read and numba compiles."""

from irviz.executor.kernels.entry import generate, python_source, run_loops, run_structured

__all__ = ["generate", "python_source", "run_loops", "run_structured"]
