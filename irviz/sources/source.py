"""A program, ready for the compiler."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True, eq=False)
class Source:
    program: str | bytes = field(repr=False)
    """MLIR text or bytecode."""
    framework: str | None = None
    """What it was imported from: "PyTorch", "JAX" or "ONNX"."""
    inputs: tuple[np.ndarray, ...] | None = field(default=None, repr=False)
    """The example inputs that it was imported with."""
    outputs: tuple[np.ndarray, ...] | None = field(default=None, repr=False)
    """What the framework itself gives for them."""
