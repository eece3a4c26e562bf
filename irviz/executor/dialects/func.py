"""Functions."""

from typing import Any

from irviz.executor.interpreter import Interpreter
from irviz.executor.rules import rule, terminator
from irviz.ir import Op

terminator("func.return")


@rule("func.call")
def call(*arguments: Any, callee: str, op: Op, interpreter: Interpreter) -> Any:
    results = interpreter.call(callee, arguments)
    return results[0] if len(op.results) == 1 else results
