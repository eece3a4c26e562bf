"""What a verdict must say when the text leaves weights out, and irviz has made them up."""

from collections import Counter
from dataclasses import replace

from irviz.checking.answers import RIGHT
from irviz.checking.finding import Finding
from irviz.ir import Elements, Module, Op, Value
from irviz.ir.traits.shapes import REGROUP_AXES, RESHAPES
from irviz.ir.traits.structure import CASTS, HELPERS, TERMINATORS
from irviz.ir.types import is_inexact
from irviz.record.lowering import Lowering
from irviz.wording import count_of

_KEEP_THE_ORDER = CASTS | RESHAPES | REGROUP_AXES


def with_made_up_weights(lowering: Lowering, finding: Finding) -> Finding:
    ran = [lowering.stages[row.index] for row in finding.stages if row.changed and row.results is not None]
    stopped = [] if finding.faulty_op is None else [lowering.stages[finding.culprit_index or 0]]
    weights = next(filter(None, (elided_constants(stage.module) for stage in (*ran, *stopped))), None)
    if not weights:
        return finding
    if doubt := _doubt(lowering, finding, weights):
        return replace(
            finding, outcome="incomplete", culprit=None, culprit_index=None, op=None, faulty_op=None, explanation=doubt
        )
    note = (
        f"The text leaves out the values of {count_of(len(weights), 'constant')}, so irviz made them up: the same in "
        "every stage, and alike for constants of one size and type."
    )
    return replace(finding, explanation=f"{finding.explanation} {note}")


def _doubt(lowering: Lowering, finding: Finding, weights: list[Elements]) -> str | None:
    """Why the made-up values themselves may be what went wrong."""
    if finding.culprit_index and lowering.is_foreign:
        right = next(row for row in reversed(finding.stages[: finding.culprit_index]) if row.status in RIGHT)
        before, after = (lowering.stages[index].module for index in (right.index, finding.culprit_index))
        if _kinds(before) != _kinds(after) or _foldable(after) < _foldable(before):
            return (
                f"The answer changes at {finding.culprit}, but that pass may have computed new weights, whose values "
                "the text leaves out and irviz made up. Print the IR with its constants to check it."
            )
    has_integers = any(each.type.dtype is not None and not is_inexact(each.type.dtype) for each in weights)
    if finding.outcome in ("undefined", "aborts") and finding.culprit is None and has_integers:
        return (
            "The input program stops, but the text leaves out integer constants, which irviz made up, and they may be "
            f"at fault: {finding.stages[0].detail.rstrip('.')}."
        )
    return None


def _held(op: Op) -> list[Elements]:
    return [each for each in op.attributes.values() if isinstance(each, Elements) and each.is_elided]


def elided_constants(module: Module) -> list[Elements]:
    return [each for op in module.ops for each in _held(op)] if module.elided else []


def _kinds(module: Module) -> Counter[object]:
    return Counter(each.likeness for each in elided_constants(module))


def _foldable(module: Module) -> int:
    """The ops that compute from an elided constant and no argument."""
    symbols = {op.attributes.get("sym_name") for op in module.ops if _held(op)} - {None}
    constant: set[Value] = set()
    weights: set[Value] = set()
    count = 0
    for op in module.ops:
        if op.name in TERMINATORS or not constant.issuperset(op.operands):
            continue
        constant.update(op.results)
        named = any(isinstance(each, str) and each in symbols for each in op.attributes.values())
        if _held(op) or named or not weights.isdisjoint(op.operands):
            weights.update(op.results)
            count += bool(op.operands) and op.label not in _KEEP_THE_ORDER and op.label not in HELPERS
    return count
