"""Whether two results are the same answer."""

from dataclasses import dataclass

import numpy as np

from irviz.ir.types import is_float


@dataclass(frozen=True)
class Tolerance:
    """Floats agree when |actual - expected| <= atol + rtol * |expected|. None takes the default for the dtype."""

    rtol: float | None = None
    atol: float | None = None


def differing_cells(expected: np.ndarray, actual: np.ndarray, tolerance: Tolerance = Tolerance()) -> np.ndarray:
    """A mask of the elements that differ, for arrays of one shape."""
    if not is_float(expected.dtype):
        return np.asarray(expected != actual)
    return ~np.isclose(actual.astype(float), expected.astype(float), 1e-4, 1e-6, equal_nan=True)
