"""How TOSA reads and stores numbers."""

from typing import Any

import numpy as np

from irviz.errors import UndefinedBehaviour
from irviz.ir.types import is_float

Array = np.ndarray


def read(operand: Array) -> Array:
    """Arithmetic has no booleans: to it, an i1 is a signed integer of one bit, and true is -1."""
    return -operand.astype(np.int8) if operand.dtype == np.bool_ else operand


def store(result: Any, dtype: np.dtype | None) -> Array:
    """Keep the low bits, of which an i1 has one."""
    return np.asarray(result & 1 if dtype == np.bool_ and result.dtype != np.bool_ else result).astype(dtype)


def bounds(dtype: np.dtype) -> tuple[Any, Any]:
    if is_float(dtype):
        return -np.inf, np.inf
    return (-1, 0) if dtype == np.bool_ else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def saturate(result: Array, dtype: np.dtype) -> Array:
    return store(np.clip(result, *bounds(dtype)), dtype)


def without_zero_point(operand: Array, zero_point: Array) -> Array:
    """Only integers have one."""
    return operand if is_float(operand.dtype) else read(operand).astype(np.int64) - int(zero_point.item())


def largest(nan_mode: str) -> np.ufunc:
    return np.fmax if nan_mode == "IGNORE" else np.maximum


def smallest(nan_mode: str) -> np.ufunc:
    return np.fmin if nan_mode == "IGNORE" else np.minimum


def largest_along(operand: Array, axes: int | tuple[int, ...], nan_mode: str) -> Array:
    return largest(nan_mode).reduce(operand, axes, keepdims=True, initial=below_all(operand.dtype, nan_mode))


def below_all(dtype: np.dtype, nan_mode: str) -> Any:
    """What never wins a maximum."""
    return np.nan if is_float(dtype) and nan_mode == "IGNORE" else bounds(dtype)[0]


def predictable_if(holds: Any, requirement: str, values: Any) -> None:
    """The specification's REQUIRE."""
    if not np.all(holds):
        values, holds = np.broadcast_arrays(values, holds)
        raise UndefinedBehaviour(f"TOSA requires {requirement}, and one is {values[~holds].flat[0]}")
