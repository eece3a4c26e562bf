"""Global tensors. Each run of a stage starts from their initial values."""

from typing import Any

from irviz.errors import CannotRun
from irviz.executor.interpreter import Interpreter
from irviz.executor.rules import rule
from irviz.ir import Elements, Op


@rule("ml_program.global_load", "ml_program.global_load_const")
def global_load(*, op: Op, interpreter: Interpreter) -> Any:
    name = op.attributes["global"]
    if name in interpreter.globals:
        return interpreter.globals[name]
    initial = interpreter.module.symbols[name].attributes.get("value")
    if not isinstance(initial, Elements):
        raise CannotRun(f"the global @{name} has no value in this module")
    return initial.array


@rule("ml_program.global_store", tracks_undefined=True)
def global_store(value: Any, *, op: Op, interpreter: Interpreter) -> None:
    interpreter.globals[op.attributes["global"]] = value
