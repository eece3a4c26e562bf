"""One job: read the program, then run and report its passes one at a time."""

import faulthandler
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from irviz.compiler import routes
from irviz.compiler.protocol import Diagnostic, Failed, Job, Pass, Planned, Reprinted, Returned, Snapshot, Started
from irviz.compiler.worker.context import Compiler
from irviz.compiler.worker.pipelines import PassFailed, expand, run_pass
from irviz.compiler.worker.program import Program
from irviz.compiler.worker.retyping import retype
from irviz.ir import Module, Op

Send = Callable[[object], None]

_GRACE_SECONDS = 5
_LONGEST_WATCH_SECONDS = 10**6


def run_job(compiler: Compiler, job: Job, send: Send) -> str | None:
    """Gives the whole text of a stage, if the job asks for one."""
    program = Program(compiler, job.program)
    entry = program.choose_entry(job.entry)
    misfit = retype(program, entry, job.shapes, job.dtypes)
    legs = _legs(program.module, job)
    for index, (pass_name, changed) in enumerate(_stages(program, entry, legs, job, send)):
        if job.whole_text_of == index:
            return program.live.get_asm(use_name_loc_as_prefix=True)
        if job.whole_text_of is None:
            send(Snapshot(program.module if changed else None, valid=not program.errors))
        if program.errors:
            send(Failed("verifier", pass_name, *_account(program.errors)))
            send(Reprinted(program.in_custom_form()))
            break
        if misfit:
            send(Failed("verifier", pass_name, misfit))
            break
    return None


def _legs(module: Module, job: Job) -> list[tuple[routes.Leg, Sequence[Pass]]]:
    if job.passes is None:
        return [(leg, expand(leg.pipeline)) for leg in routes.route(module, job.via, job.to)]
    passes = [step for part in job.passes for step in (expand(part) if isinstance(part, str) else [part])]
    return [(routes.Leg("", removes=routes.promised_removals({step.name for step in passes})), passes)]


def _stages(
    program: Program, entry: str, legs: list[tuple[routes.Leg, Sequence[Pass]]], job: Job, send: Send
) -> Iterator[tuple[str, bool]]:
    """Bring the program to each stage in turn, giving the pass's name and whether it changed anything."""

    def announce_plan() -> None:
        send(Planned(entry, tuple(step for _, passes in legs for step in passes)))

    announce_plan()
    yield "input", True
    first = 0
    for number, (leg, passes) in enumerate(legs):
        if (pipeline := leg.pipeline_for(program.module)) != leg.pipeline:
            legs[number] = leg, (passes := expand(pipeline))
            announce_plan()
        for position, step in enumerate(passes, first):
            if position in job.skip:
                continue
            send(Started(position))
            with program.compiler.diagnostics(forward=send) as heard, _watchdog(job.timeout):
                try:
                    run_pass(step, program.live, send)
                except PassFailed as failure:
                    said = [Diagnostic("error", message) for message in failure.args]
                    send(Failed("legalize", step.name, *_account([*heard, *said])))
                    return
            send(Returned())
            yield step.name, program.refresh()
        first += len(passes)
        if leftover := _leftover(program.module, leg):
            send(leftover)
            return


@contextmanager
def _watchdog(timeout: float) -> Iterator[None]:
    """The user's process ends a hung pass. If that process is gone, Linux does, and elsewhere this does."""
    if sys.platform == "linux":
        yield
        return
    faulthandler.dump_traceback_later(min(timeout, _LONGEST_WATCH_SECONDS) + _GRACE_SECONDS, exit=True)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()


def _account(diagnostics: list[Diagnostic]) -> tuple[str, tuple[int, ...], tuple[Diagnostic, ...]]:
    """The message, the ops at fault and the diagnostics of a failure."""
    errors = [diagnostic for diagnostic in diagnostics if diagnostic.severity == "error"] or diagnostics
    message = "\n".join(dict.fromkeys(error.message for error in errors)) or "The pass failed and gave no reason."
    return message, tuple(dict.fromkeys(op_id for error in errors for op_id in error.op_ids)), tuple(diagnostics)


def _leftover(module: Module, leg: routes.Leg) -> Failed | None:
    for dialect, pass_name in leg.removes:
        if ops := [op for op in module.ops if op.dialect == dialect and not _is_dead(op, module)]:
            counts = Counter(op.label for op in ops)
            listed = ", ".join(name if count == 1 else f"{name} ({count})" for name, count in counts.items())
            message = f"Every pass reported success, but these ops are left: {listed}"
            return Failed("leftover", pass_name, message, tuple(op.id for op in ops))
    return None


def _is_dead(op: Op, module: Module) -> bool:
    return bool(op.results) and not any(result in module.users for result in op.results)
