"""`trace.check`: run every stage, on the user's inputs or on a series of our own."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any

from irviz.analysis.compare import Results, Tolerance, coarsest_float
from irviz.analysis.comparison import Reference, StageResult, first_to_stay_wrong, stopped
from irviz.analysis.inputs import Trial
from irviz.analysis.legality import illegal_conversion_watch
from irviz.compiler.client import Progress
from irviz.errors import CannotRun, IrvizError, LimitExceeded, UsageError
from irviz.executor.boundary import accept_arguments
from irviz.trace.judging import Run, judge
from irviz.trace.progress import progress_bar
from irviz.trace.verdict import Verdict

if TYPE_CHECKING:
    from irviz.trace.trace import Trace


def check(trace: "Trace", arrays: Sequence[Any], rtol: float | None, atol: float | None) -> Verdict:
    for name, bound in (("rtol", rtol), ("atol", atol)):
        if bound is not None and not (isinstance(bound, Real) and bound >= 0):
            raise UsageError(f"{name}={bound!r} must be a number from 0 up.")
    source = trace.stages[0]
    tolerance = Tolerance(rtol, atol, coarsest_float(source._module))
    if trace.failure and trace.failure.pass_name == "input":
        return _nothing_run(trace, "The input does not verify, so no stage has a meaning to run. See trace.failure.")
    try:
        with progress_bar("Running stages") as progress:
            given = accept_arguments(source._source_function, arrays) if arrays else trace._example_inputs
            if given is None:
                return _check_on_own_inputs(trace, tolerance, progress)
            return judge(trace, _run_stages(trace, Trial(given), tolerance, progress))
    except (CannotRun, LimitExceeded) as error:
        return _nothing_run(trace, f"No stage could run: {str(error).rstrip('.')}.")


def _nothing_run(trace: "Trace", why: str) -> Verdict:
    rows = (
        StageResult(stage.index, stage.name, stage.changed, "not run" if stage.valid else "invalid")
        for stage in trace.stages
    )
    return Verdict("incomplete", None, why, stages=tuple(rows))


def _check_on_own_inputs(trace: "Trace", tolerance: Tolerance, progress: Progress) -> Verdict:
    maker = trace._input_maker()
    legal: list[Run] = []
    rejected: list[Run] = []
    for trial in maker.trials():
        if trial.special and not legal:
            break
        run = _run_stages(trace, trial, tolerance, progress, made_up=True)
        (legal if run.reference else rejected).append(run)
        if run.reference and first_to_stay_wrong(run.rows):
            return judge(trace, run)
        if run.hit_a_limit:
            break
    if not legal and not rejected[0].hit_a_limit:
        run = _run_stages(trace, Trial(maker.make("tame", maker.sizing())), tolerance, progress, made_up=True)
        legal += [run] if run.reference else []
    if not legal:
        return judge(trace, rejected[0])
    # A stage that could not run on any one set of inputs has not been shown to agree.
    run = next((run for run in legal if any(row.status == "not run" for row in run.rows)), legal[0])
    return judge(trace, replace(run, sets_tried=len(legal)))


def _run_stages(trace: "Trace", trial: Trial, tolerance: Tolerance, progress: Progress, made_up: bool = False) -> Run:
    reference: Reference | None = None
    rows: list[StageResult] = []
    hit_a_limit = False
    for stage in trace.stages:
        if not stage.changed:
            rows.append(rows[-1].repeated_at(stage.index, stage.name))
            continue
        if not stage.valid or hit_a_limit or (rows and reference is None):
            rows.append(StageResult(stage.index, stage.name, True, "not run" if stage.valid else "invalid"))
            continue
        progress(stage.index, len(trace.stages), stage.name)
        try:
            results = stage._run(trial.arrays, illegal_conversion_watch if made_up and not rows else None)
        except IrvizError as error:
            rows.append(stopped(stage.index, stage.name, error))
            hit_a_limit = isinstance(error, LimitExceeded)  # each later stage would take as long to say so
            continue
        reference = reference or Reference(results, trial.arrays, stage._run, tolerance)
        rows.append(_compared(stage.index, stage.name, results, reference))
    return Run(trial, reference, tuple(rows), made_up, hit_a_limit)


def _compared(index: int, name: str, results: Results, reference: Reference) -> StageResult:
    if index == 0:
        return StageResult(index, name, True, "reference", results=results)
    difference = reference.difference(results)
    return StageResult(
        index, name, True, "differs" if difference else "same", difference.words if difference else "", results
    )
