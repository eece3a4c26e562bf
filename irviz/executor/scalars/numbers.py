"""How Python spells a value of each scalar type: reading its bits as signed or unsigned, and wrapping or rounding."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from irviz.errors import CannotRun
from irviz.ir import ScalarType, ShapedType, Type
from irviz.ir.types import DTYPES, is_float


@dataclass(frozen=True)
class Number:
    """A scalar type. An odd width such as i48 is held in an int64."""

    name: str
    dtype: np.dtype
    width: int

    @property
    def is_float(self) -> bool:
        return is_float(self.dtype)

    @property
    def is_half(self) -> bool:
        return self.is_float and self.width == 16

    @property
    def is_odd(self) -> bool:
        return self.width not in (1, 8 * self.dtype.itemsize)

    @property
    def lowest(self) -> int:
        return -(2 ** (self.width - 1))

    @property
    def range(self) -> int:
        return 2**self.width

    def convert(self, expression: str) -> str:
        if self.is_odd:
            return f"low_bits({expression}, {self.width})"
        name = self.name if self.is_float else f"{'u' if self.dtype.kind == 'u' else 'i'}{self.width}"
        return f"{name}({expression})"

    def constant(self, value: Any) -> Any:
        return np.asarray(value).astype(self.dtype)[()]


@cache
def number_of(type_: Type) -> Number:
    """The scalar type, or the type of the elements."""
    element = type_.element if isinstance(type_, ShapedType) else type_
    if element.text in DTYPES:
        dtype = DTYPES[element.text]
        return Number(element.text, dtype, 1 if element.text == "i1" else 8 * dtype.itemsize)
    if isinstance(element, ScalarType) and element.is_signless and 0 < int(element.text[1:]) < 64:
        return Number(element.text, np.dtype(np.int64), int(element.text[1:]))
    raise CannotRun(f"the executor has no dtype for {element}")


@dataclass(frozen=True)
class Variable:
    """A named value, as a formula's template sees it. `{a}` is the value to compute with."""

    name: str
    type: Number

    def __str__(self) -> str:
        # Half precision is computed in f32, which has so many more bits that rounding twice does no harm.
        return f"f32({self.name})" if self.type.is_half else self.name

    @property
    def signed(self) -> str:
        return f"(-i8({self.name}))" if self.type.width == 1 else self.name

    @property
    def unsigned(self) -> str:
        if self.type.is_odd:
            return f"(u64({self.name}) & u64({self.type.range - 1}))"
        return f"u{max(self.type.width, 8)}({self.name})"
