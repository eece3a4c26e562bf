"""Tensor constants."""

from dataclasses import dataclass

import numpy as np

from irviz.errors import CannotRun
from irviz.ir.types import ShapedType


@dataclass(frozen=True, eq=False)
class Elements:
    """A `dense<...>` or `dense_resource<...>` constant. All the stages that hold it share one object."""

    type: ShapedType
    data: np.ndarray | None
    """One element if all are alike. None if they are elided or sparse, or NumPy has no dtype for them."""

    @property
    def array(self) -> np.ndarray:
        """The values, read-only and in the constant's shape."""
        if self.data is None:
            reason = "are elided from the text, or sparse" if self.type.dtype else "have a type that NumPy cannot hold"
            raise CannotRun(f"the values of a {self.type} constant {reason}")
        return np.broadcast_to(self.data, self.type.shape)  # type: ignore[arg-type]
