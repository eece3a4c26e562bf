"""Run a job in the worker and gather what it reports."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from irviz.compiler.process import WorkerLost, borrow_worker
from irviz.compiler.protocol import (
    Call,
    Diagnostic,
    Done,
    Failed,
    Job,
    Pass,
    Planned,
    Printed,
    Reprinted,
    Returned,
    Snapshot,
    Started,
)
from irviz.errors import SourceError
from irviz.ir import Module

# For all that is not a pass: starting up, parsing, verifying and printing.
HOUSEKEEPING_SECONDS = 120.0

Progress = Callable[[int, int, str], None]
"""Told how many steps are done, how many there are, and the name of the one that starts."""


@dataclass(frozen=True)
class Step:
    position: int | None
    """Of its pass in the plan. None for the input."""
    module: Module
    valid: bool


@dataclass
class Lowering:
    entry: str = ""
    plan: tuple[Pass, ...] = ()
    steps: list[Step] = field(default_factory=list)
    """A step that changed nothing holds the very module of the step before."""
    failure: Failed | None = None
    last_started: int | None = None
    whole_text: str | None = None


def run_job(job: Job, progress: Progress | None = None) -> Lowering:
    lowering = Lowering()
    diagnostics: list[Diagnostic] = []
    try:
        with borrow_worker() as worker:
            worker.submit(job)
            deadline = time.monotonic() + HOUSEKEEPING_SECONDS
            while not isinstance(event := worker.next_event(deadline), Done):
                match event:
                    case Started(position):
                        lowering.last_started, diagnostics = position, []
                        if progress:
                            progress(position, len(lowering.plan), lowering.plan[position].name)
                        deadline = time.monotonic() + job.timeout
                    case Returned():
                        deadline = time.monotonic() + HOUSEKEEPING_SECONDS
                    case Diagnostic():
                        diagnostics = [*diagnostics[-9:], event]
                    case _:
                        _record(lowering, event)
    except WorkerLost as lost:
        lowering.failure = lowering.failure or _failure_from(lost, lowering, diagnostics, job)
        return lowering
    if event.error:
        raise event.error
    lowering.whole_text = event.value
    return lowering


def _record(lowering: Lowering, event: object) -> None:
    match event:
        case Planned(entry, passes):
            lowering.entry, lowering.plan = entry, passes
        case Reprinted(module) if module:
            lowering.steps[-1] = replace(lowering.steps[-1], module=module)
        case Snapshot(module, valid):
            lowering.steps.append(Step(lowering.last_started, module or lowering.steps[-1].module, valid))
        case Failed():
            lowering.failure = event
        case Printed(text):
            print(text, end="")


def _failure_from(lost: WorkerLost, lowering: Lowering, diagnostics: list[Diagnostic], job: Job) -> Failed:
    reason = str(lost) if lost.kind == "crash" else f"The compiler was stopped after {job.timeout:g} s."
    message = "\n".join([*(diagnostic.message for diagnostic in diagnostics), reason])
    if lowering.last_started is None:
        raise SourceError(f"The compiler did not survive reading this program.\n{lost}") from None
    op_ids = diagnostics[-1].op_ids if diagnostics else ()
    return Failed(lost.kind, lowering.plan[lowering.last_started].name, message, op_ids, tuple(diagnostics))


def whole_text(job: Job, stage_index: int) -> str:
    """A stage's text with all its constants. Keeping that for every stage of a real model would take gigabytes."""
    text = run_job(replace(job, whole_text_of=stage_index)).whole_text
    if text is None:
        raise SourceError(f"The compiler did not reach stage {stage_index} when it lowered this program again.")
    return text


def call_in_worker(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a picklable function where MLIR may crash."""
    try:
        with borrow_worker() as worker:
            worker.submit(Call(partial(function, *arguments)))
            done = worker.next_event(time.monotonic() + HOUSEKEEPING_SECONDS)
    except WorkerLost as lost:
        raise SourceError(f"The compiler did not survive importing this program.\n{lost}") from None
    if done.error:
        raise done.error
    return done.value
