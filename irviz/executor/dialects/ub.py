"""Values and places that the compiler may assume are never used."""

from typing import Any

import numpy as np

from irviz.errors import UndefinedBehaviour
from irviz.executor.interpreter import Interpreter
from irviz.executor.rules import rule
from irviz.executor.scalars.numbers import number_of
from irviz.ir import Op, ShapedType, Type


@rule("ub.poison")
def poison(*, result_type: Type, op: Op, interpreter: Interpreter) -> Any:
    shape = [size or 0 for size in result_type.shape or ()] if isinstance(result_type, ShapedType) else []
    return interpreter.shadows.poison(np.zeros(shape, number_of(result_type).dtype), True, op, "made it")


@rule("ub.unreachable")
def unreachable() -> None:
    raise UndefinedBehaviour("the program reached ub.unreachable")
