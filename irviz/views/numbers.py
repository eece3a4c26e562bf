"""Numbers, short enough for a cell."""

import math
import operator
from functools import lru_cache

import numpy as np

from irviz.ir.types import is_float


def number_texts(values: np.ndarray, digits: int = 3) -> list[str]:
    """Each element in row-major order. Floats are rounded to `digits` figures, and -0.0 keeps its sign."""
    if values.dtype == np.bool_:
        return ["true" if value else "false" for value in values.ravel().tolist()]
    if not is_float(values.dtype):
        return [str(value) for value in values.ravel().tolist()]
    return [_float_text(value, digits) for value in as_floats(values).ravel().tolist()]


def digits_for(ones: np.ndarray, others: np.ndarray) -> int:
    """The fewest with which each of `ones` reads otherwise than its partner."""
    enough = (n for n in range(3, 17) if all(map(operator.ne, number_texts(ones, n), number_texts(others, n))))
    return next(enough, 17)


def as_floats(values: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):  # a signalling NaN
        return values.astype(np.float64)


def _float_text(value: float, digits: int) -> str:
    if value == 0:
        return "-0.0" if math.copysign(1, value) < 0 else "0"
    return _nonzero_text(value, digits)


@lru_cache(maxsize=4096)
def _nonzero_text(value: float, digits: int) -> str:
    if 10 ** (digits - 1) <= abs(value) < 1e6:
        return f"{value:.0f}"
    return f"{value:.{digits}g}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-").replace("nan", "NaN")
