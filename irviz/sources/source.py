"""A program, ready for the compiler."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from irviz.ir.types import format_shape


@dataclass(frozen=True, eq=False, repr=False)
class Source:
    program: str | bytes | Callable[[], str | bytes]
    """MLIR text or bytecode, or a picklable import that gives one. Importers can crash, so that runs in the worker."""
    framework: str | None = None
    """What it was imported from: "PyTorch", "JAX" or "ONNX"."""
    inputs: tuple[np.ndarray, ...] | None = None
    """The example inputs that it was imported with."""
    outputs: tuple[np.ndarray, ...] | None = None
    """What the framework itself gives for them."""
    reference: Callable[[Sequence[np.ndarray]], tuple[np.ndarray, ...] | None] | None = None
    """The framework's results for any inputs, or None if it cannot say. For a model that comes with no examples."""
    via: str | None = None
    """The route that a pasted error says was taken."""

    def __repr__(self) -> str:
        examples = ", ".join(f"{format_shape(array.shape)} {array.dtype}" for array in self.inputs or ())
        described = f"{self.framework or 'MLIR'} program" + (f" on {examples}" if examples else "")
        return f"<{described}: pass it to irviz.lower or irviz.explore>"
