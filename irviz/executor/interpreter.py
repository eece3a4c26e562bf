"""Walks a function and applies each op's rule."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from irviz.errors import CannotRun, ExecutionError, IrvizError, UndefinedBehaviour
from irviz.executor.rules import TERMINATORS, Jump, Rule, find_rule, load_dialect
from irviz.ir import Elements, Module, Op, Region, ShapedType, Value
from irviz.ir.types import format_shape

Listener = Callable[[Op, Sequence[Any], Sequence[Any]], None]
"""Told each op that has run, with its operands and results."""


def run(module: Module, entry: str, arguments: Sequence[Any], listener: Listener | None = None) -> tuple[Any, ...]:
    """Call a function on arguments that already have its types."""
    with np.errstate(all="ignore"):
        return Interpreter(module, listener).call(entry, arguments)


@dataclass(frozen=True)
class Body:
    """A region that a rule can call."""

    interpreter: "Interpreter"
    region: Region

    def __call__(self, *arguments: Any) -> tuple[Any, ...]:
        return self.interpreter.run_region(self.region, arguments)

    def on_whole_arrays(self, *arrays: Any) -> tuple[Any, ...]:
        """Apply a region that is written for single elements to all elements at once."""
        inner = Interpreter(self.interpreter.module, checks_shapes=False)
        inner.values = dict(self.interpreter.values)
        return inner.run_region(self.region, arrays)


class Interpreter:
    def __init__(self, module: Module, listener: Listener | None = None, checks_shapes: bool = True) -> None:
        self.module = module
        self.listener = listener
        self.checks_shapes = checks_shapes
        self.values: dict[Value, Any] = {}

    def call(self, name: str, arguments: Sequence[Any]) -> tuple[Any, ...]:
        function = self.module.symbols.get(name)
        if function is None or not function.regions[0].blocks:
            raise CannotRun(f"@{name} has no body in this module")
        caller, self.values = self.values, {}
        try:
            return self.run_region(function.regions[0], arguments)
        finally:
            self.values = caller

    def run_region(self, region: Region, arguments: Sequence[Any]) -> tuple[Any, ...]:
        block = region.blocks[0]
        while True:
            self.values.update(zip(block.arguments, arguments, strict=True))
            for op in block.ops:
                load_dialect(op.dialect)
                operands = [self.values[operand] for operand in op.operands]
                if op.name in TERMINATORS:
                    return tuple(operands)
                if jump := self.run_op(op, operands):
                    block, arguments = region.blocks[op.successors[jump.successor]], jump.arguments
                    break
            else:
                return ()

    def run_op(self, op: Op, operands: Sequence[Any]) -> Jump | None:
        try:
            rule = find_rule(op)
            if rule is None:
                raise CannotRun(f"the executor has no rule for {op.label}")
            returned = self._apply(rule, op, operands)
            if isinstance(returned, Jump):
                return returned
            results = [returned] if len(op.results) == 1 else returned if op.results else []
            results = [self._as_declared(op, *pair) for pair in zip(op.results, results, strict=True)]
        except ExecutionError as error:
            error.op = error.op or op
            raise
        except IrvizError:
            raise
        except Exception as error:
            raise CannotRun(f"{op.label} could not run: {error}", op) from error
        self.values.update(zip(op.results, results, strict=True))
        if self.listener:
            self.listener(op, operands, results)
        return None

    def _apply(self, rule: Rule, op: Op, operands: Sequence[Any]) -> Any:
        keywords: dict[str, Any] = {}
        for name in rule.keywords:
            match name:
                case "op":
                    keywords[name] = op
                case "interpreter":
                    keywords[name] = self
                case "result_type":
                    keywords[name] = op.results[0].type
                case "result_types":
                    keywords[name] = tuple(result.type for result in op.results)
                case "regions":
                    keywords[name] = tuple(Body(self, region) for region in op.regions)
                case _ if name in op.attributes:
                    attribute = op.attributes[name]
                    keywords[name] = attribute.array if isinstance(attribute, Elements) else attribute
        if rule.grouped:
            remaining = iter(operands)
            operands = [[next(remaining) for _ in group] for group in op.operand_groups]
        return rule.function(*operands, **keywords)

    def _as_declared(self, op: Op, result: Value, value: Any) -> Any:
        declared = result.type
        if not isinstance(declared, ShapedType) or not isinstance(value, np.ndarray | np.generic):
            return value
        if self.checks_shapes and not declared.admits(value.shape):
            raise UndefinedBehaviour(f"{op.label} promises {declared}, but its result is {format_shape(value.shape)}")
        if declared.dtype is None and declared.element.text != "unk":
            raise CannotRun(f"{op.label} gives {declared.element}, which the executor has no dtype for")
        return np.asarray(value, declared.dtype)
