"""The vector dialect. An op that only moves lanes has its own rule applied to the numbers of the registers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from irviz.executor.dialects.vector import reductions
from irviz.executor.dialects.vector.lanes import access_of, in_vectors_order
from irviz.executor.machine import arrays
from irviz.executor.machine.instructions import Declined, Registers
from irviz.executor.machine.translator import Held, Translator, translates
from irviz.executor.rules import find_rule
from irviz.executor.scalars.numbers import number_of
from irviz.ir import Op
from irviz.ir.traits.vectors import (
    GATHERS,
    LANE_MOVES,
    LANE_READS,
    LANE_WRITES,
    MAPPED_START,
    MASKABLE,
    PACKED_LANES,
    TRANSFERS,
)


@translates(*LANE_MOVES)
def moved(t: Translator, op: Op, *operands: Any) -> Any:
    rule, shadows = find_rule(op), t.interpreter.shadows
    assert rule
    returned = rule.function(*operands, **t.interpreter.keywords(rule, op))

    def held(lanes: Any) -> Held:
        if isinstance(lanes, tuple):
            return lanes
        marks = shadows.marks(lanes)
        if marks is None:
            return np.asarray(lanes)
        return np.where(marks != 0, t.literal(np.zeros(marks.shape, int), marks), lanes).astype(int)

    return held(returned) if len(op.results) == 1 else list(map(held, returned))


@translates("vector.extract", "vector.insert")
def _at_position(t: Translator, op: Op, *operands: Registers) -> Registers:
    count = 1 + (op.name == "vector.insert")
    positions = list(map(t.known, operands[count:]))
    if None not in positions:
        return moved(t, op, *operands[:count], *positions)
    if len(op.attributes["static_position"]) > 1:
        raise Declined
    return at_unknown_position(t, operands[count - 1], operands[count], operands[0] if count == 2 else None)


def at_unknown_position(t: Translator, vector: Registers, position: Registers, part: Registers | None) -> Registers:
    """Extracts along the first axis or, given a part, inserts it."""
    t.require(t.below(position, t.literal(len(vector))))
    is_at = t.equal(position, t.literal(np.arange(len(vector))))
    if part is not None:
        return t.select(is_at.reshape(-1, *[1] * (vector.ndim - 1)), part, vector)
    found = vector[0, ...]
    for at in range(1, len(vector)):
        found = t.select(is_at[at, ...], vector[at, ...], found)
    return found


@translates("vector.constant_mask", "vector.step", "llvm.intr.stepvector")
def _fixed(t: Translator, op: Op) -> Registers:
    return t.literal(t.interpreter.results(op, ())[0])


@translates("vector.create_mask")
def _create_mask(t: Translator, op: Op, *sizes: Registers) -> Registers:
    shape, mask = op.results[0].type.shape, t.one  # type: ignore[attr-defined]
    t.require_defined(sizes)
    for steps, size in zip(np.indices(shape or [1], sparse=True), sizes, strict=True):
        mask = t.both(mask, t.less(t.literal(steps), size))
    return mask.reshape(shape)


@translates("vector.mask")
def _mask(t: Translator, op: Op, mask: Registers, *passthru: Registers) -> Any:
    *inside, last = op.body.ops
    if len(inside) != 1 or inside[0].name not in MASKABLE or last.operands != inside[0].results:
        raise Declined
    t.require_defined(mask)
    t.mask = mask
    try:
        results = t.results(inside[0], list(map(t.of, inside[0].operands)))
    finally:
        t.mask = None
    for inner, outer in zip(inside[0].results, op.results, strict=True):
        if inner in t.storage:
            t.storage[outer] = outer if t.storage[inner] is inner else t.storage[inner]
    return t.select(mask, results[0], passthru[0]) if passthru else results[0] if results else None


@translates(*(LANE_READS | LANE_WRITES) - GATHERS - PACKED_LANES - MAPPED_START)
def _transfer(t: Translator, op: Op, *operands: Held) -> Held:
    access, enabled = access_of(op), t.one
    for mask in (t.mask, None if access.mask is None else operands[access.mask]):
        if mask is not None:
            t.require_defined(mask)
            enabled = t.both(enabled, in_vectors_order(mask, access) if op.name in TRANSFERS else mask)
    view = arrays.view_of(t, op.operands[access.base])
    index = [*operands[access.start], *[t.zero] * (len(view.sizes) - len(operands[access.start]))]
    t.require_defined(index)
    for axis, steps in zip(access.axes, np.indices(access.shape, sparse=True), strict=True):
        if axis is not None:
            index[axis] = t.add(index[axis], t.literal(steps))
    for axis in access.may_overhang:
        enabled = t.both(enabled, t.less(index[axis], view.sizes[axis]))
    for cells, size in zip(index, view.sizes, strict=True):
        t.require(t.below(cells, size), where=enabled if (enabled != t.one).any() else None)
    if access.stored is None:
        filler = None if access.filler is None or (enabled == t.one).all() else operands[access.filler]
        return np.broadcast_to(arrays.read(t, view, index, enabled, filler), access.shape)
    view = arrays.destination(t, op, access.base)
    arrays.write(t, view, index, operands[access.stored], enabled)
    return view.held


def _lanewise(t: Translator, name: str, op: Op, *operands: Registers) -> Registers:
    return t.arithmetic(name, op, op.results[0].type, op.results[0].type, *operands)


def _combined(t: Translator, kind: str, op: Op, left: Registers, right: Registers) -> Registers:
    return _lanewise(t, f"arith.{reductions.arith_name(kind, op)}", op, left, right)


def _reduced(t: Translator, kind: str, op: Op, source: Registers, total: Registers, axes: Sequence[int]) -> Registers:
    order = [*axes, *(axis for axis in range(source.ndim) if axis not in axes)]
    masks = np.broadcast_to(t.one if t.mask is None else t.mask, source.shape)
    for row, mask in zip(*(each.transpose(order).reshape(-1, *total.shape) for each in (source, masks)), strict=True):
        total = t.select(np.asarray(mask), _combined(t, kind, op, total, row), total)
    return total


def reduction(t: Translator, op: Op, kind: str, source: Registers, *start: Registers) -> Registers:
    total = start[0] if start else t.literal(reductions.start_of(kind, op))
    return _reduced(t, kind, op, source, total, range(source.ndim))


@translates("vector.reduction")
def _reduction(t: Translator, op: Op, *operands: Registers) -> Registers:
    return reduction(t, op, op.attributes["kind"], *operands)


@translates("vector.multi_reduction")
def _multi_reduction(t: Translator, op: Op, source: Registers, total: Registers) -> Registers:
    return _reduced(t, op.attributes["kind"], op, source, total, sorted(op.attributes["reduction_dims"]))


@translates("vector.contract")
def _contract(t: Translator, op: Op, lhs: Registers, rhs: Registers, total: Registers) -> Registers:
    maps, result, factors = op.attributes["indexing_maps"], op.results[0].type, []
    for value, lanes, each in zip(op.operands, (lhs, rhs), maps, strict=False):
        if (number := number_of(value.type)).dtype != number_of(result).dtype:
            lanes = t.arithmetic("arith.extf" if number.is_float else "arith.extsi", op, value.type, result, lanes)
        factors.append(reductions.over_loops(lanes, each))
    kept = list(maps[2].evaluate(range(maps[0].dim_count)))
    summed, order = [loop for loop in range(maps[0].dim_count) if loop not in kept], np.argsort(kept)
    products = _combined(t, "mul", op, *factors)
    total = _reduced(t, op.attributes.get("kind", "add"), op, products, total.transpose(order), summed)
    return total.transpose(np.argsort(order))


@translates("vector.outerproduct")
def _outerproduct(t: Translator, op: Op, lhs: Registers, rhs: Registers, *total: Registers) -> Registers:
    factors, kind = (lhs[:, None] if rhs.ndim else lhs, rhs), op.attributes.get("kind", "add")
    if not total:
        return _combined(t, "mul", op, *factors)
    if reductions.arith_name(kind, op) == "addf":
        result = _lanewise(t, "math.fma", op, *factors, *total)
    else:
        result = _combined(t, kind, op, _combined(t, "mul", op, *factors), total[0])
    return result if t.mask is None else t.select(t.mask, result, total[0])


@translates("vector.fma")
def _fma(t: Translator, op: Op, *operands: Registers) -> Registers:
    return _lanewise(t, "math.fma", op, *operands)
