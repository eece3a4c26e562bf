"""Arithmetic on `!tosa.shape` values, which are arrays of sizes."""

import numpy as np

from irviz.executor.dialects.tosa.numbers import Array, predictable_if
from irviz.executor.primitives import sizes
from irviz.executor.primitives.tables import table
from irviz.executor.rules import rule


def _divisor(shape: Array) -> Array:
    predictable_if(shape > 0, "divisors above 0", shape)
    return shape


def _bit_lengths(shape: Array) -> Array:
    return np.array([size.bit_length() for size in shape.tolist()], np.int64)


table(
    rule,
    "tosa.{}_shape",
    {
        "add": np.add,
        "concat": lambda *shapes: np.concatenate(shapes),
        "div_ceil": lambda lhs, rhs: -(-lhs // _divisor(rhs)),
        "div_floor": lambda lhs, rhs: lhs // _divisor(rhs),
        "exp2": lambda shape: 1 << shape,
        "log2_ceil": lambda shape: _bit_lengths(shape - 1),
        "log2_floor": lambda shape: _bit_lengths(shape) - 1,
        "max": np.maximum,
        "min": np.minimum,
        "mod": lambda lhs, rhs: lhs % _divisor(rhs),
        "mul": np.multiply,
        "slice": lambda shape, start, size: sizes.cut(shape, start, start + size),
        "sub": np.subtract,
    },
)


@rule("tosa.dim", tracks_undefined=True)
def dim(operand: Array, *, axis: int) -> Array:
    return np.array([operand.shape[axis]], np.int64)


@rule("tosa.assert_equal_shape")
def assert_equal_shape(lhs: Array, rhs: Array, *, allow_broadcast: bool) -> None:
    fits = (lhs == rhs) | (allow_broadcast & ((lhs == 1) | (rhs == 1)))
    sizes.require(fits.all(), "the shapes {} and {} are asserted to match", lhs.tolist(), rhs.tolist())
