"""From a lowering with a fault to the smallest that can be found with the same fault."""

import time
from dataclasses import replace
from functools import partial
from numbers import Real

from irviz.checking.finding import Finding
from irviz.checking.suspects import suspects
from irviz.compilers.compiler import Compiler, Options
from irviz.compilers.wheel.client import read
from irviz.errors import SourceError, UsageError
from irviz.ir import Module, Op
from irviz.progress import Progress, progress_bar
from irviz.record.lowering import Lowering
from irviz.record.source import Source
from irviz.shrinking.cutting import cut_ops, cut_to_suspects, drop_attributes, open_constants
from irviz.shrinking.fault import fault_of
from irviz.shrinking.resizing import resize
from irviz.shrinking.search import Found, OutOfTime, Search
from irviz.shrinking.simplifying import simplify_values
from irviz.shrinking.specimen import Specimen, placeholder
from irviz.shrinking.summary import size_of

_REDUCTIONS = (cut_ops, open_constants, drop_attributes, resize)


def shrink(lowering: Lowering, compiler: Compiler | None, finding: Finding, seconds: float) -> Found:
    if not isinstance(seconds, Real) or not seconds > 0:
        raise UsageError(f"seconds={seconds!r} must be a positive number.")
    if finding.culprit == "import":
        raise UsageError(
            f"The fault is in the import, and {lowering.source.framework} gives no answer for a part of the model, so "
            "it cannot be shrunk."
        )
    stopped = finding.stages[0].stopped_at if finding.stages[0].status == "undefined" else None
    if finding.outcome == "incomplete" and stopped and lowering.has_guessed_rank(stopped):
        raise UsageError(f"The import is at fault, so no pass should be reported. {finding.explanation}")
    if (fault := fault_of(lowering, finding)) is None:
        raise UsageError(f"There is no fault to shrink. The verdict is {finding.outcome!r}: {finding.explanation}")
    if compiler is None:
        raise UsageError(
            "Shrinking runs the passes again on smaller programs, and these stages came with no compiler. Lower the "
            "first one with tool= and passes=, and shrink that."
        )
    if not lowering.input.entry and not lowering.is_foreign:
        raise UsageError("Only a program that has a `func.func` with a body can be shrunk.")
    first = Found(_specimen(lowering, compiler, finding), compiler, lowering, finding)
    compiler = compiler.with_options(entry=first.specimen.module.entry, shapes={}, dtypes={})
    cut_short = ""
    with progress_bar("Shrinking") as progress:
        search = Search(fault, compiler, [first], time.monotonic() + float(seconds))
        try:
            _reduce(search, _same_ops(lowering.input, suspects(lowering, finding), first.specimen.module), progress)
        except KeyboardInterrupt:
            cut_short = "Shrinking was interrupted, so a smaller program may have this fault too."
        except OutOfTime:
            cut_short = f"Shrinking stopped after {seconds:g} s, so a smaller program may have this fault too."
    best = _confirmed(search) if fault.kind == "timeout" else search.accepted[-1]
    if best is first:
        source = Source(first.specimen.program, inputs=finding.inputs or None)
        best = replace(first, lowering=replace(lowering, source=source))
    return _noting(best, cut_short) if cut_short else best


def _reduce(search: Search, blamed: list[Op], progress: Progress) -> None:
    """One reduction can open the way for another, so they take turns until none finds anything."""

    def report(done: int, best: Found) -> None:
        progress(done, len(_REDUCTIONS) + 1, size_of(best.lowering, best.finding))

    search.on_attempt = partial(report, 0)
    cut_to_suspects(search, blamed)
    best = None
    while best is not search.best:
        best = search.best
        for done, reduction in enumerate(_REDUCTIONS):
            search.on_attempt = partial(report, done)
            reduction(search)
    search.on_attempt = partial(report, len(_REDUCTIONS))
    simplify_values(search)


def _specimen(lowering: Lowering, compiler: Compiler, finding: Finding) -> Specimen:
    options = compiler.options
    try:
        reading = read(compiler.source, Options(lowering.input.entry, shapes=options.shapes, dtypes=options.dtypes))
    except SourceError as error:
        raise UsageError(f"Only IR that irviz can read can be shrunk. Give it in generic form. {error}") from None
    return Specimen(reading, finding.inputs or tuple(map(placeholder, reading.function.body.arguments)))


def _same_ops(module: Module, ops: list[Op], other: Module) -> list[Op]:
    """In another reading of the program, which may have more functions or other spellings."""
    ours, theirs = (list(each.symbols[module.entry].walk()) for each in (module, other))
    pairs = dict(zip(ours, theirs, strict=False)) if len(ours) == len(theirs) else {}
    return [pairs[op] for op in ops if op in pairs]


def _confirmed(search: Search) -> Found:
    """A pass that was stopped early may only be slow. This gives it the user's own timeout, on a few specimens."""
    judge, back = replace(search, is_hasty=False), 1
    while back < len(search.accepted):
        if found := judge.examine(search.accepted[-back].specimen):
            return found
        back *= 2
    return search.accepted[0]


def _noting(found: Found, note: str) -> Found:
    lowering = replace(found.lowering, gaps=(*found.lowering.gaps, note))
    explanation = f"{found.finding.explanation} {note}"
    return replace(found, lowering=lowering, finding=replace(found.finding, explanation=explanation))
