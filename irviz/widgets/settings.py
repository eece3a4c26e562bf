"""What the explorer's controls are set to, and the lowering and the run that this asks for."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal, InvalidOperation
from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from irviz.analysis.inputs import PRESETS, InputMaker, Sizing
from irviz.analysis.wording import count_of, listed
from irviz.compiler.routes import source_dialect
from irviz.errors import InputError, IrvizError, LimitExceeded, UsageError
from irviz.executor.boundary import accept_arguments
from irviz.ir import Shape, ShapedType, Value
from irviz.ir.types import format_shape, is_float
from irviz.trace.exploring.study import Study
from irviz.trace.trace import Trace

AUTOMATIC, GIVEN, DIRECT = "automatic", "as given", "linalg"

_FLOATS = ("f16", "bf16", "f32", "f64")
_TORCH_DTYPES = (*_FLOATS, "i1", "si8", "ui8", "si16", "si32", "si64")
_BUILTIN_DTYPES = (*_FLOATS, "i1", "i8", "ui8", "i16", "ui16", "i32", "ui32", "i64", "ui64")
_SOME_SIZE = 3
_SHORTEST_SLIDER = 8
_MOST_OPS_TO_LINK_AT_ONCE = 150
_MOST_AXES_TO_LINK_AT_ONCE = 24
_MOST_ELEMENTS = 2**22
"""That a control may give a tensor, unless the program began large: a slip of the finger must not occupy the kernel."""
_MOST_GROWTH = 4


@dataclass(frozen=True)
class Settings:
    """Each of the first four has an entry for every argument."""

    sizes: tuple[tuple[int, ...], ...]
    """For a dynamic axis, its size at run time."""
    dynamic: tuple[tuple[bool, ...], ...]
    dtypes: tuple[str, ...]
    typed: tuple[str, ...]
    via: str
    skip: tuple[int, ...]
    preset: str
    linked: bool

    @property
    def shapes(self) -> list[Shape]:
        return [
            tuple(None if unknown else size for size, unknown in zip(*axes, strict=True))
            for axes in zip(self.sizes, self.dynamic, strict=True)
        ]

    def with_shapes(self, shapes: Mapping[int, Shape]) -> "Settings":
        sizes, dynamic = list(self.sizes), list(self.dynamic)
        for position, shape in shapes.items():
            old = dict(enumerate(sizes[position]))
            sizes[position] = tuple(
                old.get(axis, _SOME_SIZE) if size is None else size for axis, size in enumerate(shape)
            )
            dynamic[position] = tuple(size is None for size in shape)
        return replace(self, sizes=tuple(sizes), dynamic=tuple(dynamic))


class _SizedInputs(InputMaker):
    """Gives the dynamic axes the sizes that their sliders say."""

    def __init__(self, trace: Trace, sizes: Sequence[Sequence[int]]) -> None:
        super().__init__([trace.stages[0]._module], trace._entry)
        self._sizes = sizes

    def sizing(self) -> Sizing:
        usual = super().sizing()

        def size(position: int, axis: int) -> int:
            return self._sizes[position][-1 - axis] if self._sizes[position] else usual(position, axis)

        return size


class Program:
    """The program that an explorer was opened on."""

    def __init__(self, trace: Trace) -> None:
        self._first = self._latest = trace
        self.arguments = trace.stages[0]._source_function.body.arguments
        self.given: tuple[np.ndarray, ...] | None = None
        shapes = list(map(_shape_of, self.arguments))
        few = len(trace.stages[0]._module.ops) <= _MOST_OPS_TO_LINK_AT_ONCE
        self.initial = Settings(
            sizes=_example_sizes(trace, shapes),
            dynamic=tuple(tuple(size is None for size in shape) for shape in shapes),
            dtypes=tuple(str(getattr(argument.type, "element", "")) for argument in self.arguments),
            typed=("",) * len(shapes),
            via=trace._job.via or DIRECT,
            skip=tuple(sorted(trace._job.skip)),
            preset=AUTOMATIC,
            linked=few and sum(map(len, shapes)) <= _MOST_AXES_TO_LINK_AT_ONCE,
        )

    @cached_property
    def _links(self) -> list[list[tuple[int, int]]]:
        with suppress(IrvizError):
            return self._first._linked_dimensions()
        return []

    def position_of(self, argument: str | int) -> int:
        names = [each.name for each in self.arguments]
        if isinstance(argument, int) and 0 <= argument < len(names):
            return argument
        if (name := f"%{str(argument).removeprefix('%')}") in names and isinstance(argument, str):
            return names.index(name)
        raise UsageError(f"{argument!r} is no argument of @{self._first._entry}, which has {listed(names) or 'none'}.")

    def controls(self, settings: Settings) -> dict[str, Any]:
        """What there is to choose from."""
        routed = source_dialect(self._first.stages[0]._module) in ("torch", "onnx") and self._first._job.passes is None
        return {
            "arguments": [
                {
                    "name": argument.name,
                    "limits": [
                        max(_SHORTEST_SLIDER, 2 * dict(enumerate(first)).get(axis, 0)) for axis in range(len(sizes))
                    ],
                    "dtypes": _dtypes_for(argument),
                }
                for argument, sizes, first in zip(self.arguments, settings.sizes, self.initial.sizes, strict=True)
            ],
            "links": self._links if settings.linked and self._has_first_ranks(settings) else [],
            "routes": [DIRECT, "tosa", "stablehlo"] if routed else [],
            "presets": [AUTOMATIC, *([GIVEN] if self.given is not None else []), *PRESETS],
        }

    def _has_first_ranks(self, settings: Settings) -> bool:
        return list(map(len, settings.sizes)) == list(map(len, self.initial.sizes))

    def study(self, settings: Settings) -> tuple[Study, Settings]:
        """Lower and run. The settings come back with the sizes and the kind of inputs that were really used."""
        self._refuse_huge(self.arguments, settings.sizes)
        trace = self._lowered(settings)
        self._refuse_huge(results := _results_of(trace), map(_shape_of, results))
        if settings.preset == GIVEN and not self._given_fit(trace, settings):
            settings = replace(settings, preset=AUTOMATIC)
        study = Study(trace, trace.check(*self._inputs(trace, settings)))
        with suppress(IrvizError):
            pairs = zip(settings.sizes, study.inputs, strict=True)
            settings = replace(settings, sizes=tuple(array.shape if sizes else () for sizes, array in pairs))
        return study, settings

    def _refuse_huge(self, values: Sequence[Value], shapes: Iterable[Shape]) -> None:
        first = [*self.initial.sizes, *(array.shape for array in self.given or ())]
        first += map(_shape_of, _results_of(self._first))
        most = max([_MOST_ELEMENTS, *(_MOST_GROWTH * _elements(shape) for shape in first)])
        for value, shape in zip(values, shapes, strict=True):
            if _elements(shape) > most:
                raise LimitExceeded(
                    f"{format_shape(shape)} is too large for {value.name}: the explorer runs every stage at each "
                    f"change, so it stops at {most:,} elements. Choose smaller sizes, or give these to `irviz.lower`."
                )

    def _lowered(self, settings: Settings) -> Trace:
        job = self._first._job
        options: dict[str, Any] = {
            "via": None if settings.via == DIRECT else settings.via,
            "skip": frozenset(settings.skip),
        }
        if settings.shapes != self.initial.shapes:
            options["shapes"] = {
                position: shape
                for position, shape in enumerate(settings.shapes)
                if shape or self.initial.sizes[position]
            }
        if settings.dtypes != self.initial.dtypes:
            options["dtypes"] = {position: dtype for position, dtype in enumerate(settings.dtypes) if dtype}
        if replace(job, **options) != self._latest._job:
            self._latest = self._first._with(**options)
        return self._latest

    def _given_fit(self, trace: Trace, settings: Settings) -> bool:
        try:
            arrays = accept_arguments(trace.stages[0]._source_function, self.given or ())
        except InputError:
            return False
        return all(array.shape == sizes for array, sizes in zip(arrays, settings.sizes, strict=True) if sizes)

    def _inputs(self, trace: Trace, settings: Settings) -> Sequence[np.ndarray]:
        """With none, `check` chooses its own, and tries the dynamic axes at several sizes."""
        moved = (settings.sizes, settings.dynamic) != (self.initial.sizes, self.initial.dynamic)
        resized = moved and any(map(any, settings.dynamic))
        if settings.preset == AUTOMATIC and not resized and not any(settings.typed):
            return ()
        if settings.preset == GIVEN:
            arrays = self.given or ()
        else:
            arrays = _SizedInputs(trace, settings.sizes).preset(
                "revealing" if settings.preset == AUTOMATIC else settings.preset
            )
        return [
            _typed_values(text, argument.name, array) if text.strip() else array
            for text, argument, array in zip(settings.typed, self.arguments, arrays, strict=True)
        ]


def _results_of(trace: Trace) -> list[Value]:
    return [result for op in trace.stages[0]._module.ops for result in op.results]


def _shape_of(value: Value) -> Shape:
    return getattr(value.type, "shape", None) or ()


def _elements(shape: Shape) -> int:
    """An empty axis counts as 1, so that it hides no huge one."""
    return prod(size or 1 for size in shape)


def _example_sizes(trace: Trace, shapes: Sequence[Shape]) -> tuple[tuple[int, ...], ...]:
    if any(None in shape for shape in shapes):
        with suppress(IrvizError):
            return tuple(array.shape if shape else () for array, shape in zip(trace.inputs, shapes, strict=True))
    return tuple(tuple(_SOME_SIZE if size is None else size for size in shape) for shape in shapes)


def _dtypes_for(argument: Value) -> list[str]:
    if not isinstance(argument.type, ShapedType):
        return []
    usual = _TORCH_DTYPES if argument.type.kind == "torch" else _BUILTIN_DTYPES
    return list(dict.fromkeys([*usual, argument.type.element.text]))


def _typed_values(text: str, name: str, like: np.ndarray) -> Any:
    """Brackets only separate. Too few numbers are repeated, so that they outlast a slider's move."""
    numbers = [_number(word, name, like.dtype) for word in re.findall(r"[^\s,;\[\]()]+", text.replace("−", "-"))]
    if not 0 < len(numbers) <= max(like.size, 1):
        raise InputError(f"{name} has {count_of(like.size, 'element')}, but {len(numbers)} values were typed for it.")
    # As Python's own numbers, which an argument accepts in whatever dtype holds them.
    return np.resize(np.array(numbers, object), like.shape).tolist()


def _number(word: str, name: str, dtype: np.dtype) -> int | float:
    try:
        number = Decimal({"true": "1", "false": "0"}.get(word.lower(), word))
        rounded = float(number)
    except (InvalidOperation, ValueError):
        raise InputError(
            f"{word!r}, typed for {name}, is not a number. Type numbers such as 1, -2.5, nan, inf or true."
        ) from None
    if dtype.kind == "c" or is_float(dtype):
        return rounded
    if not (rounded.is_integer() and -(2**63) <= number < 2**64):
        kind = "true or false" if dtype.kind == "b" else f"whole numbers ({dtype})"
        raise InputError(f"{word!r} was typed for {name}, which holds {kind}. Type those, or change its dtype.")
    return int(number)
