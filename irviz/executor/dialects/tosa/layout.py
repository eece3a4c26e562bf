"""Ops that make tensors, or move elements without changing them."""

from collections.abc import Sequence
from math import prod

import numpy as np

from irviz.errors import CannotRun
from irviz.executor.dialects.tosa.numbers import Array, predictable_if
from irviz.executor.primitives import sizes, windows
from irviz.executor.rules import rule

_INFERRED = -1


@rule("tosa.const", "tosa.const_shape")
def const(*, values: Array) -> Array:
    sizes.allocatable(values.shape)
    return values


@rule("tosa.identity")
def identity(operand: Array) -> Array:
    return operand


@rule("tosa.concat")
def concat(*operands: Array, axis: int) -> Array:
    return sizes.concatenate(operands, axis)


@rule("tosa.pad")
def pad(operand: Array, padding: Array, pad_const: Array) -> Array:
    sizes.require(all(padding >= 0), "padding cannot be negative, but it is {}", padding.tolist())
    return windows.pad(operand, pad_const.reshape(()), padding.reshape(-1, 2).tolist())


@rule("tosa.reshape")
def reshape(operand: Array, shape: Array) -> Array:
    rest = operand.size // max(prod(shape[shape != _INFERRED].tolist()), 1)
    return sizes.reshape(operand, np.where(shape == _INFERRED, rest, shape))


@rule("tosa.reverse")
def reverse(operand: Array, *, axis: int) -> Array:
    return np.flip(operand, axis) if operand.ndim else operand


@rule("tosa.slice")
def slice_(operand: Array, start: Array, size: Array) -> Array:
    return sizes.cut(operand, start, np.where(size == _INFERRED, operand.shape, start + size))


@rule("tosa.tile")
def tile(operand: Array, multiples: Array) -> Array:
    if _INFERRED in multiples:
        raise CannotRun("a multiple of tosa.tile is -1, and nothing says what it stands for")
    sizes.allocatable(map(prod, zip(operand.shape, multiples.tolist(), strict=True)))
    return np.tile(operand, multiples)


@rule("tosa.transpose")
def transpose(operand: Array, *, perms: Sequence[int]) -> Array:
    return np.transpose(operand, perms)


def _rows(values: Array, indices: Array) -> tuple[Array, Array]:
    """The index of `values[n, indices[n, w]]`."""
    batches, rows, channels = values.shape
    sizes.require(batches == len(indices), "the values have {} batches, but the indices {}", batches, len(indices))
    sizes.allocatable((*indices.shape, channels))
    predictable_if((indices >= 0) & (indices < rows), f"indices from 0 to {rows - 1}", indices)
    return np.arange(batches)[:, None], indices


@rule("tosa.gather")
def gather(values: Array, indices: Array) -> Array:
    return values[_rows(values, indices)]


@rule("tosa.row_gather")
def row_gather(values: Array, indices: Array, row_count: Array) -> Array:
    """Each index starts a run of `row_count` rows."""
    batches, starts, count = sizes.allocatable((*indices.shape, row_count.item()))
    return gather(values, (indices[..., None] + np.arange(count)).reshape(batches, starts * count))


@rule("tosa.scatter")
def scatter(values: Array, indices: Array, updates: Array) -> Array:
    in_order = np.sort(indices)
    predictable_if(np.diff(in_order) != 0, "that no index of tosa.scatter comes twice", in_order[:, 1:])
    sizes.same_shape([gather(values, indices), updates])
    result = values.copy()
    result[_rows(values, indices)] = updates
    return result
