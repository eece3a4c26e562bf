"""What the executor does for an op, as Python to read."""

import inspect
import textwrap
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from irviz.errors import ExecutionError
from irviz.executor.rules import TERMINATORS, find_rule
from irviz.ir import Module, Op
from irviz.views.picture import Picture, folded, prose, stack
from irviz.views.text import code_picture

_MOST_OPEN_KERNELS = 4
_MOST_KERNELS = 40


def _loops_source(module: Module, op: Op) -> str | None:
    from irviz.executor.kernels import python_source

    with suppress(ExecutionError):
        return python_source(op, module)
    return None


def stage_python(module: Module, valid: bool) -> Picture:
    if not valid:
        return prose("This stage does not verify, so the executor has no loops for it.")
    sources: dict[Op, str] = {}
    inside: set[Op] = set()
    for op in module.ops:
        if op not in inside and (source := _loops_source(module, op)):
            sources[op] = source
            inside.update(op.walk())
    if not sources:
        return prose("This stage has no linalg op and no loop nest: NumPy runs each of its ops. Try a later stage.")
    kernels = [
        folded(f"{op!r}, line {op.line}", code_picture(source, "python"), opened=position < _MOST_OPEN_KERNELS)
        for position, (op, source) in enumerate(list(sources.items())[:_MOST_KERNELS])
    ]
    more = len(sources) - len(kernels)
    return stack(*kernels, f"And {more:,} more: click their ops in irviz.explore(trace)." if more else None)


def definition_picture(module: Module, op: Op, valid: bool, coloured: bool = True) -> Picture:
    """Its loop nest, or else the source of its rule. Colouring thousands of loop nests would take a minute."""
    if valid and (loops := _loops_source(module, op)):
        return stack(
            prose("The loops that irviz runs for it.", "muted"), code_picture(loops, "python" if coloured else "text")
        )
    try:
        rule = find_rule(op)
    except ExecutionError as error:
        return prose(f"The executor cannot run it: {error}")
    if op.name in TERMINATORS:
        return prose("It hands its operands to the op that ran its region.")
    if rule is None:
        return prose(
            "It holds other ops." if op.name in ("builtin.module", "func.func") else "The executor has no rule for it."
        )
    return _rule_picture(rule.function)


@lru_cache(maxsize=256)
def _rule_picture(function: Callable[..., Any]) -> Picture:
    function = inspect.unwrap(function)
    function = getattr(function, "func", function)
    try:
        source = textwrap.dedent(inspect.getsource(function))
    except (TypeError, OSError):
        return prose(f"irviz runs it as `{_spelled(function)}`.")
    # A family of ops shares one rule, and what sets this op apart is what that rule closes over.
    bound = inspect.getclosurevars(function).nonlocals if inspect.isfunction(function) else {}
    bindings = "".join(f"{name} = {_spelled(value)}\n" for name, value in bound.items())
    return stack(
        prose("The rule that irviz runs for it.", "muted"), code_picture(f"{bindings}\n{source}".strip(), "python")
    )


def _spelled(value: object) -> str:
    if inspect.isfunction(value):
        with suppress(OSError):
            source = textwrap.dedent(inspect.getsource(value)).strip()
            return (
                source[source.index("lambda") :].rstrip(",")
                if value.__name__ == "<lambda>"
                else f"{value.__name__}\n\n{source}\n"
            )
    if callable(value) and hasattr(value, "__name__"):
        return f"np.{value.__name__}" if type(value).__module__.startswith("numpy") else value.__name__
    return repr(value)
