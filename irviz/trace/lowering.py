"""`irviz.lower`: its options checked, and its source read."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from irviz.compiler.client import call_in_worker
from irviz.compiler.process import warm_up
from irviz.compiler.protocol import Job, Pass
from irviz.compiler.routes import ROUTES, TARGETS
from irviz.errors import UsageError
from irviz.ir import Shape
from irviz.ir.types import DTYPES
from irviz.sources.load import load
from irviz.trace.progress import progress_bar
from irviz.trace.trace import Trace


def lower(
    source: Any,
    *,
    via: str | None = None,
    to: str = "loops",
    passes: str | Sequence[str | Pass] | None = None,
    shapes: Mapping[str | int, Sequence[int | None]] | None = None,
    dtypes: Mapping[str | int, Any] | None = None,
    entry: str | None = None,
    timeout: float = 10.0,
) -> Trace:
    """Lower a program with the real compiler, one pass at a time. A failure is returned in `trace.failure`.

    source   MLIR text, a path, an `onnx.ModelProto`, a pasted error message, or what `from_torch` or `from_jax` gave
    via      None, "tosa" or "stablehlo": the route for torch and ONNX programs
    to       "linalg" or "loops"
    passes   in place of `via` and `to`: a textual pipeline, or a list of those and of `irviz.pattern`s
    shapes   {argument's name or position: shape}, with None for a dynamic size; all downstream is inferred again
    dtypes   {argument's name or position: dtype}, likewise
    entry    the function to lower, if there are several
    timeout  seconds for one pass
    """
    if via not in ROUTES:
        raise UsageError(f'via={via!r} is not a route. Use None (straight to linalg), "tosa" or "stablehlo".')
    if to not in TARGETS:
        raise UsageError(f'to={to!r} is not a target. Use "linalg" or "loops".')
    if passes is not None and via is not None:
        raise UsageError("passes= takes the place of via=. Give one or the other.")
    if not isinstance(timeout, Real) or math.isnan(timeout) or timeout <= 0:
        raise UsageError(f"timeout={timeout!r} must be a positive number of seconds.")
    if not isinstance(entry, str | None):
        raise UsageError(f"entry={entry!r} must be a function's name.")
    options = Job("", entry, via, to, _passes(passes), as_shapes(shapes), as_dtypes(dtypes), timeout=float(timeout))
    warm_up()
    loaded = load(source, entry)
    program = call_in_worker(loaded.program) if callable(loaded.program) else loaded.program
    job = replace(options, program=program, via=loaded.via if via is None and passes is None else via)
    with progress_bar("Lowering") as progress:
        return Trace(replace(loaded, program=program), job, progress)


def _passes(passes: Any) -> tuple[str | Pass, ...] | None:
    if passes is None:
        return None
    parts = tuple(passes) if isinstance(passes, list | tuple) else (passes,)
    for part in parts:
        if not isinstance(part, str | Pass):
            hint = ' Decorate it: @irviz.pattern("the.op.to.rewrite").' if callable(part) else ""
            raise UsageError(f"passes= takes pipelines as text and irviz.pattern(...)s, but was given {part!r}.{hint}")
    return parts


def _by_argument(option: str, given: Any, example: str) -> Mapping[str | int, Any]:
    if not isinstance(given, Mapping | None) or not all(isinstance(key, str | Integral) for key in given or ()):
        raise UsageError(f"{option}= takes a dict from an argument's name or position, as in {{'x': {example}}}.")
    return {key if isinstance(key, str) else int(key): value for key, value in (given or {}).items()}


def as_shapes(shapes: Any) -> dict[str | int, Shape]:
    def as_size(size: Any, argument: str | int) -> int | None:
        if size is None or (isinstance(size, str) and size == "?"):
            return None
        if not isinstance(size, Integral) or isinstance(size, bool) or not 0 <= int(size) < 2**63:
            raise UsageError(
                f"The shape for {argument!r} has the size {size!r}. A shape is whole numbers from 0 up, with None for "
                "a dynamic size, as in (3, None, 4)."
            )
        return int(size)

    return {
        argument: tuple(as_size(size, argument) for size in np.atleast_1d(np.array(shape, object)))
        for argument, shape in _by_argument("shapes", shapes, "(3, 4, 4)").items()
    }


def as_dtypes(dtypes: Any) -> dict[str | int, str]:
    def spelling(dtype: Any, argument: str | int) -> str:
        if isinstance(dtype, str) and dtype in DTYPES:
            return dtype
        try:
            return next(name for name, known in DTYPES.items() if dtype is not None and known == np.dtype(dtype))
        except (StopIteration, TypeError):
            raise UsageError(
                f"{dtype!r}, given for {argument!r}, is not a dtype that irviz runs. Use one of NumPy's, or one of "
                f"{', '.join(DTYPES)}."
            ) from None

    return {argument: spelling(dtype, argument) for argument, dtype in _by_argument("dtypes", dtypes, "'f16'").items()}
