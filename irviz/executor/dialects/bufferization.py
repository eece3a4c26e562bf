"""Between tensors, which never change, and buffers, which do."""

from typing import Any

import numpy as np

from irviz.errors import UndefinedBehaviour
from irviz.executor.allocation import allocate, dtype_of, sized
from irviz.executor.interpreter import Interpreter
from irviz.executor.rules import results_of, rule
from irviz.executor.shadows import owner_of
from irviz.ir import Op, ShapedType
from irviz.ir.types import format_shape


@rule("bufferization.to_tensor", tracks_undefined=True)
def to_tensor(buffer: np.ndarray) -> np.ndarray:
    """The same memory, not a copy: a half-bufferized stage may fill the buffer after this op."""
    return buffer


@rule("bufferization.to_buffer", "bufferization.clone", tracks_undefined=True)
def duplicate(source: np.ndarray, *, interpreter: Interpreter) -> np.ndarray:
    return interpreter.shadows.copy(source, allocate(source.shape, source.dtype))


@rule("bufferization.alloc_tensor", grouped=True, tracks_undefined=True)
def alloc_tensor(
    sizes: list[Any],
    copy: list[Any],
    size_hint: list[Any],
    *,
    result_type: ShapedType,
    op: Op,
    interpreter: Interpreter,
) -> np.ndarray:
    if copy:
        return copy[0]
    for size in sizes:
        interpreter.shadows.require_defined(size, f"a size of {op!r}", op)
    return interpreter.shadows.uninitialised(allocate(sized(result_type, sizes), dtype_of(result_type)), op)


@rule("bufferization.materialize_in_destination", tracks_undefined=True)
def materialize(source: np.ndarray, destination: np.ndarray, *, op: Op, interpreter: Interpreter) -> np.ndarray:
    if source.shape != destination.shape:
        raise UndefinedBehaviour(f"{op!r} puts {format_shape(source.shape)} into {format_shape(destination.shape)}")
    return source if op.results else interpreter.shadows.copy(source, destination)


@rule("bufferization.dealloc_tensor", tracks_undefined=True)
def dealloc_tensor(tensor: np.ndarray) -> None:
    pass


@rule("bufferization.dealloc", grouped=True, tracks_undefined=True)
def dealloc(buffers: list[np.ndarray], conditions: list[Any], retained: list[np.ndarray], *, op: Op) -> Any:
    """For each retained buffer, whether it takes over the ownership of one that was to be freed."""
    owned = {id(owner_of(buffer)) for buffer, condition in zip(buffers, conditions, strict=True) if condition}
    return results_of(op, [np.bool_(id(owner_of(buffer)) in owned) for buffer in retained])
