"""Sound reasons why a mutant changes nothing, beside the proof that `check` itself may give."""

from collections.abc import Sequence
from itertools import product
from math import prod

import numpy as np

import irviz
from conformance.mutation.solving import agrees_on_all_inputs
from irviz.api.trace import record_of
from irviz.executor.recording import record
from irviz.ir import Module, Value
from irviz.ir.dataflow import used_values
from irviz.ir.types import is_buffer

_MOST_INPUTS = 256


def is_proved_equal(trace: irviz.Trace, op_ids: Sequence[int], like: Sequence[np.ndarray]) -> bool:
    """`trace` compares a stage with its mutant, and they agree on the inputs `like`."""
    original, mutant = (stage.module for stage in record_of(trace).stages)
    return (
        _gives_the_same_constants(original, mutant, op_ids, like)
        or _agrees_on_every_input(trace, original, like)
        or agrees_on_all_inputs(original, mutant)
    )


def _agrees_on_every_input(trace: irviz.Trace, module: Module, like: Sequence[np.ndarray]) -> bool:
    arguments = module.symbols[module.entry].body.arguments
    if not all(getattr(argument.type, "is_static", True) for argument in arguments):
        return False
    if any(array.dtype != np.bool_ for array in like) or prod(2**array.size for array in like) > _MOST_INPUTS:
        return False
    each = ([np.reshape(bits, array.shape) for bits in product((False, True), repeat=array.size)] for array in like)
    return all(trace.check(*arrays, rtol=0, atol=0) for arrays in product(*each))


def _gives_the_same_constants(
    original: Module, mutant: Module, op_ids: Sequence[int], like: Sequence[np.ndarray]
) -> bool:
    """The fault is in a part that depends on no argument, and all which that part hands on is as it was."""
    functions = [module.symbols[module.entry] for module in (original, mutant)]
    values = [value for op in mutant.ops for value in (*op.operands, *op.results)]
    if len(original.ops) != len(mutant.ops) or any(is_buffer(value.type) for value in values):
        return False
    varying, handed_on, fixed = set(functions[1].body.arguments), list[tuple[Value, Value]](), set[int]()
    for old, new in zip(functions[0].body.ops, functions[1].body.ops, strict=True):
        if new.results and varying.isdisjoint(used_values(new)):
            fixed.update(op.id for op in new.walk())
        else:
            varying.update(new.results)
            handed_on += [
                pair for pair in zip(used_values(old), used_values(new), strict=False) if pair[1] not in varying
            ]
    if not fixed.issuperset(op_ids):
        return False
    before, after = (record(*pair, like).values for pair in zip((original, mutant), functions, strict=True))
    return all(old in before and new in after and _is_identical(before[old], after[new]) for old, new in handed_on)


def _is_identical(one: object, other: object) -> bool:
    if isinstance(one, np.ndarray | np.generic) and isinstance(other, np.ndarray | np.generic):
        return (one.shape, one.dtype, one.tobytes()) == (other.shape, other.dtype, other.tobytes())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_is_identical, one, other))
    return isinstance(one, int | float | str | None) and repr(one) == repr(other)
