"""Which cell each lane of a vector's read or write touches. The rules and the pictures both ask here."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from irviz.executor.indexing import evaluate_map
from irviz.ir import Dim, Op, ShapedType, Value
from irviz.ir.traits.vectors import GATHERS, LANE_WRITES, MAPPED_START, PACKED_LANES, TRANSFERS

Array = np.ndarray


@dataclass(frozen=True)
class Access:
    """Where an op has its parts among its operands, and how its vector lies in the tensor or buffer."""

    base: int
    start: slice
    vector: Value
    """The one that is read or written."""
    shape: tuple[int, ...]
    axes: tuple[int | None, ...]
    """For each axis of the vector, the base's axis that it runs along. None if it repeats one cell."""
    may_overhang: tuple[int, ...]
    """The base's axes past whose end a lane may lie."""
    mask: int | None
    filler: int | None
    """What a lane holds that reads nothing: the padding, or the pass-through vector."""
    offsets: int | None
    """A gather's or scatter's vector of indices."""
    stored: int | None


@dataclass(frozen=True)
class Lanes:
    """Each array has the vector's shape."""

    access: Access
    cells: tuple[Array, ...]
    """An index for each axis of the base. Only the `active` lanes touch their cells."""
    masked: Array
    """Switched off by a mask."""
    padded: Array
    """Not masked, but past the end of an axis that is not `in_bounds`. A read gives the padding, a write is dropped."""
    stray: Array
    """Neither masked nor padded, and out of bounds."""

    @property
    def active(self) -> Array:
        return ~(self.masked | self.padded | self.stray)


@lru_cache(maxsize=4096)
def access_of(op: Op) -> Access:
    """For an op in `LANE_READS` or `LANE_WRITES`."""
    types = [operand.type for operand in op.operands]
    base, held = next((at, t) for at, t in enumerate(types) if isinstance(t, ShapedType) and t.kind != "vector")
    rank, inner = len(held.shape or ()) - len(held.lanes), len(held.lanes)
    start = slice(base + 1, len(types) if op.name in MAPPED_START else base + 1 + rank)
    rest = list(range(start.stop, len(types)))
    stored = (0 if base else rest.pop()) if op.name in LANE_WRITES else None
    vector = op.results[0] if stored is None else op.operands[stored]
    shape = getattr(vector.type, "shape", ())
    offsets = rest.pop(0) if op.name in GATHERS else None
    axes: list[int | None]
    if op.name in TRANSFERS:
        filler, mask = rest.pop(0) if stored is None else None, rest.pop() if rest else None
        axes = [each.position if isinstance(each, Dim) else None for each in op.attributes["permutation_map"].results]
        loose = zip(axes, op.attributes["in_bounds"], strict=True)
        may_overhang = tuple(axis for axis, in_bounds in loose if not in_bounds and axis is not None)
        axes += range(rank, rank + inner)
    else:
        mask, filler, *_ = *rest, None, None
        axes = [axis if axis >= 0 else None for axis in range(rank + inner - len(shape), rank + inner)]
        may_overhang = ()
    return Access(base, start, vector, shape, tuple(axes), may_overhang, mask, filler, offsets, stored)


def first_cell(op: Op, operands: Sequence[Any]) -> list[int]:
    given = operands[access_of(op).start]
    return [*map(int, evaluate_map(op.attributes["map"], given) if op.name in MAPPED_START else given)]


def lanes_of(op: Op, operands: Sequence[Any], enclosing_mask: Array | None = None) -> Lanes:
    """`enclosing_mask` is that of the `vector.mask` around the op, if there is one."""
    access = access_of(op)
    shape, bounds = access.shape, operands[access.base].shape
    enabled = np.ones(shape, bool)
    for mask in (enclosing_mask, None if access.mask is None else operands[access.mask]):
        if mask is not None:
            enabled &= in_vectors_order(mask, access) if op.name in TRANSFERS else mask
    start = first_cell(op, operands)
    cells: list[Any] = [*start, *[0] * (len(bounds) - len(start))]
    if access.offsets is not None:
        cells = _carried(cells, operands[access.offsets].astype(np.int64), bounds)
    else:
        steps = list(np.indices(shape, sparse=True))
        if op.name in PACKED_LANES:
            steps[-1] = np.cumsum(enabled, axis=-1) - enabled
        for axis, step in zip(access.axes, steps, strict=True):
            if axis is not None:
                cells[axis] = cells[axis] + step
    padded, stray, zeros = np.zeros(shape, bool), np.zeros(shape, bool), np.zeros(shape, np.int64)
    for axis, (cell, size) in enumerate(zip(cells, bounds, strict=True)):
        if axis in access.may_overhang:
            padded |= cell >= size
        stray |= (cell < 0) | (cell >= size)
    return Lanes(access, tuple(zeros + cell for cell in cells), ~enabled, padded & enabled, stray & enabled & ~padded)


def in_vectors_order(mask: Array, access: Access) -> Array:
    """A transfer's mask has the base's order of axes, and lacks those that are broadcast."""
    moving = [axis for axis in access.axes if axis is not None]
    if not moving:
        return mask.reshape(())
    order = [sorted(moving).index(axis) for axis in moving]
    spread = tuple(None if axis is None else slice(None) for axis in access.axes)
    return mask.transpose(order)[spread]


def _carried(start: list[int], offsets: Array, bounds: Sequence[int]) -> list[Any]:
    """Offsets count along the last axis, and run on into the rows that follow: the vectorizer relies on that."""
    cells: list[Any] = list(start)
    for axis in reversed(range(len(bounds))):
        cells[axis] = cells[axis] + offsets
        if axis:
            offsets, cells[axis] = np.divmod(cells[axis], max(bounds[axis], 1))
    return cells
