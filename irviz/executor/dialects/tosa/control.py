"""Branches and loops."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from irviz.executor.interpreter import Body
from irviz.executor.primitives.regions import one_or_all
from irviz.executor.rules import rule, terminator

terminator("tosa.yield")


@rule("tosa.cond_if")
def cond_if(condition: np.ndarray, *inputs: np.ndarray, regions: Sequence[Body]) -> Any:
    then_graph, else_graph = regions
    return one_or_all(then_graph(*inputs) if condition.item() else else_graph(*inputs))


@rule("tosa.while_loop")
def while_loop(*state: np.ndarray, regions: Sequence[Body]) -> Any:
    cond_graph, body_graph = regions
    while cond_graph(*state)[0].item():
        state = body_graph(*state)
    return one_or_all(state)
