"""linalg ops and loop nests as Python loops, which a learner can read and numba compiles."""

from irviz.executor.kernels.entry import generate, or_kernel, python_source, run_structured

__all__ = ["generate", "or_kernel", "python_source", "run_structured"]
