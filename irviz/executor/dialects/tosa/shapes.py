"""Arithmetic on `!tosa.shape` values, which are arrays of sizes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from irviz.executor.dialects.tosa.numbers import Array, predictable_if
from irviz.executor.primitives import sizes
from irviz.executor.rules import rule


def _divisor(shape: Array) -> Array:
    predictable_if(shape > 0, "divisors above 0", shape)
    return shape


def _bit_lengths(shape: Array) -> Array:
    return np.array([size.bit_length() for size in shape.tolist()], np.int64)


_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "add": lambda lhs, rhs: lhs + rhs,
    "concat": lambda *shapes: np.concatenate(shapes),
    "div_ceil": lambda lhs, rhs: -(-lhs // _divisor(rhs)),
    "div_floor": lambda lhs, rhs: lhs // _divisor(rhs),
    "exp2": lambda shape: 1 << shape,
    "log2_ceil": lambda shape: _bit_lengths(shape - 1),
    "log2_floor": lambda shape: _bit_lengths(shape) - 1,
    "max": lambda lhs, rhs: np.maximum(lhs, rhs),
    "min": lambda lhs, rhs: np.minimum(lhs, rhs),
    "mod": lambda lhs, rhs: lhs % _divisor(rhs),
    "mul": lambda lhs, rhs: lhs * rhs,
    "slice": lambda shape, start, size: sizes.cut(shape, start, start + size),
    "sub": lambda lhs, rhs: lhs - rhs,
}
for _name, _function in _ARITHMETIC.items():
    rule(f"tosa.{_name}_shape")(_function)


@rule("tosa.dim", tracks_undefined=True)
def dim(operand: Array, *, axis: int) -> Array:
    return np.array([operand.shape[axis]], np.int64)


@rule("tosa.assert_equal_shape")
def assert_equal_shape(lhs: Array, rhs: Array, *, allow_broadcast: bool) -> None:
    fits = (lhs == rhs) | (allow_broadcast & ((lhs == 1) | (rhs == 1)))
    sizes.require(fits.all(), "the shapes {} and {} are asserted to match", lhs.tolist(), rhs.tolist())
