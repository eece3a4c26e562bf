"""ONNX's ops with subgraphs. The importer makes regions of those, so the interpreter runs them."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np

from irviz.executor.dialects.torch.dtypes import Array
from irviz.executor.interpreter import Body, Interpreter
from irviz.executor.primitives.sizes import require
from irviz.executor.rules import results_of, rule
from irviz.ir import Op, ShapedType, Value
from irviz.ir.onnx_node import opset_of


@rule("onnx.If")
def branch(condition: Array, *, op: Op, regions: tuple[Body, Body]) -> Any:
    else_branch, then_branch = regions  # the importer sorts them by name
    require(condition.size == 1, "onnx.If wants one boolean, but its condition is {}", condition)
    return results_of(op, then_branch() if condition else else_branch())


@rule("onnx.Loop")
def loop(trips: Array | None, condition: Array | None, *state: Any, op: Op, regions: tuple[Body]) -> Any:
    going, collected = np.array(True) if condition is None else condition, []
    for trip in count() if trips is None else range(trips.item()):
        if condition is not None and not going:
            break
        going, *results = regions[0](np.array(trip), going, *state)
        state = tuple(results[: len(state)])
        collected.append(results[len(state) :])
    return results_of(op, [*state, *_stacked(collected, op.results[len(state) :])])


@rule("onnx.Scan")
def scan(*operands: Any, op: Op, regions: tuple[Body], interpreter: Interpreter) -> Any:
    if opset_of(interpreter.module) >= 9:
        return results_of(op, _scan(operands, op, regions[0]))
    # Until opset 9 every operand had a batch axis, and the first gave each sequence's length.
    lengths, *batches = operands
    scanned = op.attributes["torch.onnx.num_scan_inputs"]
    require(lengths is None or (lengths == batches[-scanned].shape[1]).all(), "onnx.Scan's sequences differ in length")
    rows = [_scan(row, op, regions[0]) for row in zip(*batches, strict=True)]
    return results_of(op, _stacked(rows, op.results))


def _scan(operands: Sequence[Array], op: Op, body: Body) -> list[Array]:
    carried = len(operands) - op.attributes["torch.onnx.num_scan_inputs"]

    def settings(side: str, length: int) -> list[tuple[int, int]]:
        """For each scanned input or output, its axis and the step along it."""
        axes = op.attributes.get(f"torch.onnx.scan_{side}_axes", [0] * length)
        backwards = op.attributes.get(f"torch.onnx.scan_{side}_directions", [0] * length)
        return [(axis, -1 if flag else 1) for axis, flag in zip(axes, backwards, strict=True)]

    state, inputs, collected = operands[:carried], operands[carried:], []
    sequences = [
        np.moveaxis(x, axis, 0)[::step] for x, (axis, step) in zip(inputs, settings("input", len(inputs)), strict=True)
    ]
    require(len(set(map(len, sequences))) == 1, "onnx.Scan's inputs have lengths {}", [len(x) for x in sequences])
    for items in zip(*sequences, strict=True):
        results = body(*map(np.asarray, (*state, *items)))
        state = results[:carried]
        collected.append(results[carried:])
    outputs = _stacked(collected, op.results[carried:])
    placed = zip(outputs, settings("output", len(outputs)), strict=True)
    return [*state, *(np.moveaxis(x[::step], 0, axis) for x, (axis, step) in placed)]


@rule("onnx.SequenceMap")
def sequence_map(*operands: Any, op: Op, regions: tuple[Body]) -> Any:
    """Tensors among the operands go to every call whole."""
    calls = [regions[0](*(x[n] if isinstance(x, list) else x for x in operands)) for n in range(len(operands[0]))]
    return results_of(op, [[call[position] for call in calls] for position in range(len(op.results))])


def _stacked(rows: Sequence[Sequence[Array]], results: Sequence[Value]) -> list[Array]:
    if rows:
        return [np.stack(column) for column in zip(*rows, strict=True)]
    shapes = [result.type.shape if isinstance(result.type, ShapedType) else None for result in results]
    return [np.zeros([size or 0 for size in shape or [0]]) for shape in shapes]
