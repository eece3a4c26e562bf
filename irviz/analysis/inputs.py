"""Seeded inputs that bring faults out."""

import numpy as np

from irviz.executor.boundary import element_of
from irviz.ir import Module, ShapedType


def example_inputs(module: Module, entry: str) -> tuple[np.ndarray, ...]:
    """Small, legal, readable values for each argument of the source."""
    rng = np.random.default_rng(0)
    arrays = []
    for argument in module.symbols[entry].body.arguments:
        shape = argument.type.shape if isinstance(argument.type, ShapedType) else ()
        values = rng.integers(-8, 9, [3 if size is None else size for size in shape])
        arrays.append(np.asarray(values).astype(element_of(argument.type).dtype))
    return tuple(arrays)
