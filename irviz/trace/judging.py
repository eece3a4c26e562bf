"""From the stages' results to a verdict in words."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from irviz.analysis.blame import blame
from irviz.analysis.compare import Tolerance
from irviz.analysis.comparison import WRONG, Reference, StageResult, first_to_stay_wrong
from irviz.analysis.inputs import Trial
from irviz.analysis.provenance import source_ops
from irviz.ir.types import format_shape, is_float
from irviz.trace.verdict import Outcome, Verdict

if TYPE_CHECKING:
    from irviz.trace.trace import Trace


@dataclass(frozen=True)
class Run:
    trial: Trial
    reference: Reference | None
    """None if the input stage did not run to its end."""
    rows: tuple[StageResult, ...]
    made_up: bool
    hit_a_limit: bool
    sets_tried: int = 1


def judge(trace: "Trace", run: Run) -> Verdict:
    reference = run.reference
    facts = Verdict(
        "incomplete",
        None,
        "",
        inputs=run.trial.arrays,
        expected=reference.results if reference else None,
        actual=next((row.results for row in reversed(run.rows) if row.results is not None), None),
        stages=run.rows,
        tolerance=reference.tolerance.describe(reference.results) if reference else "",
        _tolerance=reference.tolerance if reference else Tolerance(),
        _only_special_values=run.trial.special is not None,
        _input_names=tuple(argument.name for argument in trace.stages[0]._source_function.body.arguments),
    )
    if reference is None:
        return _source_stopped(run, facts)
    framework = trace._framework_results(run.trial.arrays)
    if framework is not None and (imported := _wrongly_imported(trace, run, reference.like(framework), facts)):
        return imported
    if culprit := first_to_stay_wrong(run.rows):
        verdict = (_differs if culprit.status == "differs" else _stops)(trace, run, culprit, facts)
        explanation = " ".join([verdict.explanation, *_caveats(trace, run, culprit)])
        return replace(verdict, culprit=culprit.name, explanation=explanation, _culprit_index=culprit.index)
    if gap := _gap(trace, run):
        return replace(facts, explanation=" ".join([gap, *_undone(run.rows)]))
    inputs = f", on {run.sets_tried} sets of revealing inputs" if run.sets_tried > 1 else ""
    also = f", and that is {trace._source.framework}'s" if framework is not None else ""
    subject = "The last stage gives" if (undone := _undone(run.rows)) else "Every stage gives"
    return replace(
        facts, outcome="agrees", explanation=" ".join([f"{subject} the input's answer{inputs}{also}.", *undone])
    )


def _sentence(words: str) -> str:
    return words.rstrip(".") + "."


def _source_stopped(run: Run, facts: Verdict) -> Verdict:
    row = run.rows[0]
    outcome: Outcome = (
        "undefined" if row.status == "undefined" else "aborts" if row.status == "aborts" else "incomplete"
    )
    opening = {
        "undefined": "The input program itself has undefined behaviour, so no pass is to blame",
        "aborts": "The input program itself stops with an error, so no pass is to blame",
        "incomplete": "The input stage could not run, so there is nothing to compare with",
    }[outcome]
    explanation = _sentence(f"{opening}: {row.detail}")
    # Integers may be indices, axes or sizes, whose legal values cannot always be guessed.
    if run.made_up and outcome != "incomplete" and any(not is_float(array.dtype) for array in run.trial.arrays):
        explanation += " irviz made these inputs up; if the program needs particular values, pass them to check."
    return replace(facts, outcome=outcome, explanation=explanation, op=row._op.label if row._op else None, _op=row._op)


def _wrongly_imported(trace: "Trace", run: Run, framework: Reference, facts: Verdict) -> Verdict | None:
    difference = framework.difference(run.rows[0].results or ())
    if difference is None:
        return None
    return replace(
        facts,
        outcome="differs",
        culprit="import",
        explanation=f"The input stage already differs from {trace._source.framework}'s own answer, so the fault is in "
        f"the import and not in a pass. {difference.words}.",
        expected=framework.results,
        element=difference.element,
        result=difference.result,
        _culprit_index=0,
    )


def _last_right(run: Run, culprit: StageResult) -> StageResult:
    return next(row for row in reversed(run.rows[: culprit.index]) if row.status in ("reference", "same"))


def _differs(trace: "Trace", run: Run, culprit: StageResult, facts: Verdict) -> Verdict:
    assert run.reference
    difference = run.reference.difference(culprit.results or ())
    assert difference
    stages = trace.stages[_last_right(run, culprit).index : culprit.index + 1]
    modules = list(dict.fromkeys(stage._module for stage in stages))
    found = blame(modules, stages[0]._source_function, run.trial.arrays, difference, run.reference.tolerance)
    cause = f": {found.words}" if found else ". Only the pass is known: the difference could not be traced to one op"
    return replace(
        facts,
        outcome="differs",
        explanation=f"{culprit.name} changed the answer. {difference.words}{cause}.",
        op=found.op.label if found else None,
        element=difference.element,
        result=difference.result,
        _op=found.op if found else None,
    )


def _stops(trace: "Trace", run: Run, culprit: StageResult, facts: Verdict) -> Verdict:
    undefined = culprit.status == "undefined"
    what = "undefined behaviour" if undefined else "a run-time check that these inputs fail"
    explanation = _sentence(f"{culprit.name} brought in {what}: {culprit.detail}")
    if op := culprit._op:
        modules = list(dict.fromkeys(stage._module for stage in trace.stages[: culprit.index + 1]))
        if origins := source_ops(modules, op):
            explanation += f" That op was made from {' and '.join(dict.fromkeys(origin.label for origin in origins))}."
    arguments = trace.stages[0]._source_function.body.arguments
    dynamic = [
        f"{argument.name} has shape {format_shape(array.shape)}"
        for argument, array in zip(arguments, run.trial.arrays, strict=True)
        if not getattr(argument.type, "is_static", True)
    ]
    explanation += f" The input program accepts these inputs{', where ' + ' and '.join(dynamic) if dynamic else ''}."
    outcome: Outcome = "undefined" if undefined else "aborts"
    return replace(facts, outcome=outcome, explanation=explanation, op=op.label if op else None, _op=op)


def _caveats(trace: "Trace", run: Run, culprit: StageResult) -> list[str]:
    caveats = []
    if run.trial.special:
        caveats.append(f"Only inputs with {run.trial.special} show this: ordinary ones agree.")
    if unseen := [row.name for row in run.rows[_last_right(run, culprit).index + 1 : culprit.index] if row.changed]:
        caveats.append(f"The fault may be as early as {unseen[0]}, whose stage could not run.")
    if trace.failure:
        caveats.append(f"The lowering also fails later, at {trace.failure.pass_name}.")
    return caveats


def _gap(trace: "Trace", run: Run) -> str | None:
    """Why agreement cannot be claimed."""
    unrun = next((row for row in run.rows if row.status == "not run"), None)
    reasons = [_sentence(f"The stage after {unrun.name} could not run: {unrun.detail}")] if unrun else []
    if trace.failure:
        reasons.append(f"The lowering failed at {trace.failure.pass_name}: see trace.failure.")
    return " ".join([*reasons, "No pass was seen to break the answer."]) if reasons else None


def _undone(rows: tuple[StageResult, ...]) -> list[str]:
    wrong = next((row for row in rows if row.status in WRONG), None)
    if wrong is None:
        return []
    mended = next(row for row in rows[wrong.index :] if row.status == "same")
    return [f"It goes wrong on the way, at {wrong.name}, but {mended.name} undoes that, so no pass is blamed."]
