"""Reductions along one axis. All but argmax keep it, with size 1."""

import numpy as np

from irviz.executor.dialects.tosa.numbers import Array, below_all, bounds, largest_along, read, smallest, store
from irviz.executor.rules import rule
from irviz.ir.types import is_float


def _wide(operand: Array) -> Array:
    return read(operand).astype(np.float64 if is_float(operand.dtype) else np.int64)


@rule("tosa.reduce_all")
def reduce_all(operand: Array, *, axis: int) -> Array:
    return np.logical_and.reduce(operand, axis, keepdims=True)


@rule("tosa.reduce_any")
def reduce_any(operand: Array, *, axis: int) -> Array:
    return np.logical_or.reduce(operand, axis, keepdims=True)


@rule("tosa.reduce_sum")
def reduce_sum(operand: Array, *, axis: int) -> Array:
    return store(_wide(operand).sum(axis, keepdims=True), operand.dtype)


@rule("tosa.reduce_product")
def reduce_product(operand: Array, *, axis: int) -> Array:
    return store(_wide(operand).prod(axis, keepdims=True), operand.dtype)


@rule("tosa.reduce_max")
def reduce_max(operand: Array, *, axis: int, nan_mode: str = "PROPAGATE") -> Array:
    return store(largest_along(read(operand), axis, nan_mode), operand.dtype)


@rule("tosa.reduce_min")
def reduce_min(operand: Array, *, axis: int, nan_mode: str = "PROPAGATE") -> Array:
    values = read(operand)
    above_all = -below_all(values.dtype, nan_mode) if is_float(values.dtype) else bounds(values.dtype)[1]
    return store(smallest(nan_mode).reduce(values, axis, keepdims=True, initial=above_all), operand.dtype)


@rule("tosa.argmax")
def argmax(operand: Array, *, axis: int, nan_mode: str = "PROPAGATE") -> Array:
    """The first place that holds the maximum."""
    values = read(operand)
    best = largest_along(values, axis, nan_mode)
    return np.argmax((values == best) | ((values != values) & (best != best)), axis)
