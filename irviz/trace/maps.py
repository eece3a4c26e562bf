"""`stage.maps()`: chooses a linalg op, and finds the values that it is given."""

from collections.abc import Sequence
from contextlib import suppress
from math import prod
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from irviz.analysis.indexing import has_maps, indexing_of, user_value
from irviz.analysis.inputs import example_inputs
from irviz.analysis.wording import count_of, listed
from irviz.errors import CannotRun, IrvizError, LimitExceeded, UsageError
from irviz.executor.boundary import accept_arguments
from irviz.executor.interpreter import Interpreter
from irviz.executor.recording import Recording, record
from irviz.executor.rules import load_dialect
from irviz.ir import Module, Op, Value
from irviz.ir.types import is_buffer
from irviz.views.maps import maps_picture, self_activating
from irviz.views.picture import Picture, prose, stack

if TYPE_CHECKING:
    from irviz.trace.stage import Stage

_MOST_NAMED = 12


def stage_maps(stage: "Stage", arrays: Sequence[Any], op: int | str | None, point: Sequence[int] | None) -> Picture:
    module = stage._module
    ops = [each for each in module.ops if has_maps(each)]
    if not ops:
        raise UsageError(_nothing_to_draw(stage))
    chosen = most_telling_op(stage, ops) if op is None else _named(stage, ops, op)
    arguments = accept_arguments(stage._source_function, arrays) if arrays else None
    operands = captured = remark = None
    try:
        if arguments is None:
            entry = stage._source_function.attributes["sym_name"]
            arguments = stage._examples or example_inputs(_stages_to(stage)[0]._module, entry)
        recording = record(module, stage._source_function, arguments)
        operands, captured = values_for(module, chosen, recording)
        operands = with_source_signedness(stage, chosen, operands)
        if recording.error and stage.valid and recording.operands(chosen) is None:
            remark = f"With these inputs the stage stops before it comes to this op: {recording.error}"
    except (CannotRun, LimitExceeded) as error:
        remark = f"Only shapes are drawn: {error}"
    picture = self_activating(maps_picture(module, chosen, operands, captured, point))
    others = (
        f"This stage has {len(ops)} linalg ops. Choose with op=: {_choices(ops)}." if op is None and ops[1:] else None
    )
    return stack(picture, *(prose(note, "muted") for note in (remark, others) if note))


def values_for(module: Module, op: Op, recording: Recording) -> tuple[list[Any], dict[Value, Any]]:
    """The op's operands, and what its body takes from outside, as `maps_picture` wants them.

    Where the run stopped early, as at the assertion before an op whose shapes do not fit, they are computed anyway.
    """
    interpreter = Interpreter(module)
    interpreter.values = values = dict(recording.values)
    inside = set(op.walk())
    wanted = {value for inner in inside for value in inner.operands}
    for earlier in reversed(module.ops[: op.id]):
        if any(result in wanted and result not in values for result in earlier.results):
            wanted.update(value for inner in earlier.walk() for value in inner.operands)
    for earlier in module.ops[: op.id]:
        # What a buffer holds depends on the ops that wrote to it, which following operands does not find.
        missing = any(
            result in wanted and result not in values and not is_buffer(result.type) for result in earlier.results
        )
        if missing and all(operand in values for operand in earlier.operands):
            load_dialect(earlier.dialect)
            with suppress(IrvizError, KeyError), np.errstate(all="ignore"):
                interpreter.run_op(earlier, [values[operand] for operand in earlier.operands])
    # A cast to a size that its tensor lacks gives nothing, and the tensor as it really is shows why.
    operands = recording.operands(op) or [
        values.get(operand, None if is_buffer(operand.type) else values.get(user_value(module, operand)))
        for operand in op.operands
    ]
    return (
        [
            array.shape if array is not None and _is_uninitialised(module, recording, value) else array
            for value, array in zip(op.operands, operands, strict=True)
        ],
        {value: values[value] for value in wanted if value in values and module.producers.get(value) not in inside},
    )


def with_source_signedness(stage: "Stage", op: Op, operands: Sequence[Any]) -> list[Any]:
    """An argument that the source declared as `ui8` is `i8` by now, but its user still knows it as 200, not -56."""
    function = stage._module.symbols.get(stage._source_function.attributes["sym_name"])
    pairs = zip(function.body.arguments if function else (), stage._source_function.body.arguments, strict=False)
    declared = {argument: getattr(source.type, "dtype", None) for argument, source in pairs}
    dtypes = (declared.get(user_value(stage._module, value)) for value in op.operands)
    return [
        array.view(dtype) if isinstance(array, np.ndarray) and dtype is not None and dtype.kind == "u" else array
        for array, dtype in zip(operands, dtypes, strict=True)
    ]


def _is_uninitialised(module: Module, recording: Recording, value: Value) -> bool:
    producer, undefined = module.producers.get(value), recording.undefined(value)
    return bool(producer and producer.name == "tensor.empty") or (undefined is not None and bool(undefined.all()))


def _stages_to(stage: "Stage") -> list["Stage"]:
    stages = [stage]
    while previous := stages[-1]._previous:
        stages.append(previous)
    return stages[::-1]


def _nothing_to_draw(stage: "Stage") -> str:
    problem = f"Stage {stage.index} ({stage.name}) has no linalg op, so it has no indexing maps."
    having = [each for each in _stages_to(stage) if each.changed and any(map(has_maps, each._module.ops))]
    if not having:
        return f'{problem} They appear further down: try irviz.lower(..., to="linalg").stages[-1].maps().'
    names = listed(f"{each.index} ({each.name})" for each in having[:_MOST_NAMED])
    return f"{problem} These stages have one: {names}. Try trace.stages[{having[0].index}].maps()."


def most_telling_op(stage: "Stage", ops: Sequence[Op]) -> Op:
    """The op that failed, or else the one whose maps do the most."""
    module = stage._module
    faulty = set(stage._faulty_ops)

    def interest(op: Op) -> tuple[bool, int, int, int, int]:
        indexing = indexing_of(module, op)
        maps = {operand.map for operand in indexing.operands if operand.shape}
        failed = any(inner.id in faulty for inner in op.walk())
        return failed, len(maps), len(indexing.reductions), len(indexing.inputs), prod(indexing.sizes) > 1

    return max(ops, key=interest)


def _named(stage: "Stage", ops: Sequence[Op], name: int | str) -> Op:
    if isinstance(name, Integral) and -len(ops) <= name < len(ops):
        return ops[name]
    for op in ops if isinstance(name, str) else ():
        results = [spelling for result in op.results for spelling in (result.name, result.name.partition("#")[0])]
        if f"%{name.removeprefix('%')}" in results or name in (op.name, op.name.removeprefix("linalg.")):  # type: ignore[union-attr]
            return op
    raise UsageError(
        f"op={name!r} is no linalg op of {stage.name}, which has {count_of(len(ops), 'linalg op')}: {_choices(ops)}. "
        "Give a position or the name of a result."
    )


def _choices(ops: Sequence[Op]) -> str:
    named = [f"{position} ({op!r})" for position, op in enumerate(ops[:_MOST_NAMED])]
    return ", ".join(named) + ", …" * (len(ops) > _MOST_NAMED)
