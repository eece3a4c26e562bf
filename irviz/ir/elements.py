"""Tensor constants."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from irviz import limits
from irviz.errors import CannotRun, LimitExceeded
from irviz.ir.types import ShapedType, is_inexact

_PERIOD = 65_537
_MOST_CHANNELS = 4096


@dataclass(frozen=True, eq=False)
class Elements:
    """A `dense<...>` or `dense_resource<...>` constant. All the stages that hold it share one object."""

    type: ShapedType
    data: np.ndarray | None
    """One element if all are alike. None if they are elided or cannot be read."""
    is_elided: bool = False
    """Whether the text leaves the values out. `array` then makes some up."""
    obstacle: str = "have a type that NumPy cannot hold"
    """Why there is no `data`, if they are not elided. It completes `the values`."""

    @property
    def array(self) -> np.ndarray:
        """The values, read-only and in the constant's shape."""
        if self.data is None and not self.is_elided:
            raise CannotRun(f"the values of a {self.type} constant {self.obstacle}")
        return np.broadcast_to(self._made_up if self.data is None else self.data, self.type.shape)  # type: ignore[arg-type]

    @property
    def likeness(self) -> tuple[int, str]:
        """All that made-up values depend on. A pass may rename, merge or reshape a constant, or drop its sign."""
        return math.prod(self.type.shape or ()), str(self.type.dtype).removeprefix("u")  # type: ignore[arg-type]

    @cached_property
    def _made_up(self) -> np.ndarray:
        count, dtype = self.likeness[0], self.type.dtype
        assert dtype is not None
        if count > limits.ELEMENTS:
            raise LimitExceeded(f"A {self.type} constant has {count:,} elements, and the limit is {limits.ELEMENTS:,}.")
        values: np.ndarray
        uniform = np.random.default_rng(count).random(min(count, _PERIOD))
        if not is_inexact(dtype):  # a byte is a quantised weight, and anything wider may be an index
            values = (uniform * (256 if dtype.itemsize == 1 and dtype != np.bool_ else 2)).astype(np.uint8)
        elif count <= _MOST_CHANNELS:  # it may be a variance or a scale
            values = (0.25 + 1.5 * uniform) / math.sqrt(max(count, 1))
        else:  # so that a square matrix neither grows nor shrinks what it multiplies
            values = (2 * uniform - 1) * math.sqrt(3 / math.sqrt(count))
        return np.resize(values.astype(dtype), self.type.shape)  # type: ignore[arg-type]
