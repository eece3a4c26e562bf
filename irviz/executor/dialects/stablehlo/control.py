"""Branches, loops, calls, tuples and tokens."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from irviz.executor.interpreter import Body, Interpreter
from irviz.executor.primitives.regions import one_or_all
from irviz.executor.rules import rule, terminator

terminator("stablehlo.return")


@rule("stablehlo.if")
def if_(pred: np.ndarray, *, regions: Sequence[Body]) -> Any:
    true_branch, false_branch = regions
    return one_or_all(true_branch() if pred else false_branch())


@rule("stablehlo.case")
def case(index: np.ndarray, *, regions: Sequence[Body]) -> Any:
    """An index out of range takes the last branch."""
    return one_or_all(regions[int(index) if 0 <= index < len(regions) else -1]())


@rule("stablehlo.while")
def while_(*state: Any, regions: Sequence[Body]) -> Any:
    cond, body = regions
    while cond(*state)[0]:
        state = body(*state)
    return one_or_all(state)


@rule("stablehlo.composite")
def composite(*inputs: Any, decomposition: str, interpreter: Interpreter) -> Any:
    return one_or_all(interpreter.call(decomposition, inputs))


@rule("stablehlo.optimization_barrier")
def optimization_barrier(*operands: Any) -> Any:
    return one_or_all(operands)


@rule("stablehlo.tuple")
def tuple_(*values: Any) -> tuple[Any, ...]:
    return values


@rule("stablehlo.get_tuple_element")
def get_tuple_element(operand: tuple[Any, ...], *, index: int) -> Any:
    return operand[index]


@rule("stablehlo.after_all", "stablehlo.create_token")
def after_all(*tokens: Any) -> tuple[()]:
    """A token only orders side effects, and carries nothing."""
    return ()
