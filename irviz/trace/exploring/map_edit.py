"""Rewrite an op's indexing maps, and ask the real verifier and the executor what they make of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from irviz.analysis.changes import text_lines
from irviz.analysis.compare import Tolerance, coarsest_float
from irviz.analysis.comparison import Reference
from irviz.analysis.indexing import has_maps
from irviz.analysis.provenance import becomes
from irviz.compiler.protocol import Job
from irviz.errors import Aborted, IrvizError, SourceError, UsageError
from irviz.executor.boundary import run_stage
from irviz.ir import Module, Op
from irviz.sources.source import Source
from irviz.trace.exploring.study import Study
from irviz.trace.stage import Stage
from irviz.trace.trace import Trace
from irviz.views.picture import Tone

_MAP_LIST = re.compile(r"\bindexing_maps = \[(?:[^\[\]]|\[[^\[\]]*\])*\]")
_PLACE = re.compile(r"^Line \d+, column \d+: ")
_ONE_MAP = re.compile(r"\([\w\s,]*\)\s*(\[[\w\s,]*\])?\s*->\s*\([\w\s,()+*-]*\)")


@dataclass(frozen=True)
class Answer:
    tone: Tone
    words: str
    stage: Stage | None = None
    op: Op | None = None
    """The edited op, in `stage`, if the compiler could read it."""


def try_maps(study: Study, stage: Stage, op: Op, maps: Sequence[str]) -> Answer:
    try:
        edited, edited_op = _with_maps(study, stage, op, maps)
    except IrvizError as error:
        return Answer("warn", str(error))
    if edited.failure:
        tone, words = "bad", f"The verifier rejects this: {edited.failure.message}"
    else:
        tone, words = _run(study, edited.stages[0]._module, edited.stages[0].text)
        words = f"The verifier accepts this. {words}"
    return Answer(tone, words, edited.stages[0], edited_op)  # type: ignore[arg-type]


def _read(study: Study, text: str, passes: tuple[str, ...] = ()) -> Trace:
    return Trace(Source(text), Job(text, study.trace._entry, passes=passes, timeout=study.trace._job.timeout))


def _with_maps(study: Study, stage: Stage, op: Op, maps: Sequence[str]) -> tuple[Trace, Op]:
    spelled = ", ".join(f"affine_map<{_bare_map(text)}>" for text in maps)
    if op.name != "linalg.generic":
        stage, op = _generalised(study, stage, op)
    lines = stage.text.split("\n")
    assert op.line
    lines[op.line - 1] = _MAP_LIST.sub(f"indexing_maps = [{spelled}]", lines[op.line - 1], count=1)
    try:
        edited = _read(study, "\n".join(lines))
    except SourceError as error:
        # The line and column are those of a text that the user never sees.
        reason = _PLACE.sub("", str(error).splitlines()[0])
        raise UsageError(f"MLIR cannot read these maps: {reason}") from None
    return edited, edited.stages[0]._module.ops[op.id]


def _bare_map(text: str) -> str:
    bare = text.strip().replace("→", "->")
    bare = bare.removeprefix("affine_map<").removesuffix(">")
    if not _ONE_MAP.fullmatch(bare):
        raise UsageError(
            f"{text!r} is not an indexing map. Write the loops, an arrow and the indices: (d0, d1) -> (d1)"
        )
    return bare


def _generalised(study: Study, stage: Stage, op: Op) -> tuple[Stage, Op]:
    """A named op's maps are fixed by its name, so the edit is made to the linalg.generic that means the same."""
    read, *rest = _read(study, stage.text, ("linalg-generalize-named-ops",)).stages
    heirs = becomes(read._module, rest[0]._module, read._module.ops[op.id]) if rest else []
    generic = next((heir for heir in heirs if heir.name == "linalg.generic" and has_maps(heir)), None)
    if generic is None:
        raise UsageError(
            f"The maps of {op.name} are fixed by its name, and MLIR cannot make this one a linalg.generic."
        )
    return rest[0], generic


def _run(study: Study, module: Module, text: str, past_assertions: bool = False) -> tuple[Tone, str]:
    source = study.trace.stages[0]
    try:
        inputs = study.inputs
        expected = source.run(*inputs)
    except IrvizError:
        return "warn", "The input stage does not run, so there is nothing to compare its results with."
    try:
        results = run_stage(module, source._source_function, inputs)
    except IrvizError as error:
        op = getattr(error, "op", None)
        if past_assertions or not (isinstance(error, Aborted) and op and op.name == "cf.assert"):
            return "bad", f"It does not run to its end: {error}"
        # A pass that chose the wrong map has usually written its size checks for that map too.
        rest = "\n".join(line for line in text.split("\n") if not line.lstrip().startswith("cf.assert "))
        tone, words = _run(study, _read(study, rest).stages[0]._module, rest, past_assertions=True)
        check = text_lines(module)[op.line - 1].strip()
        return tone, f"{words} That is without the pass's own size check, which still fails: `{check}`."
    tolerance = Tolerance(coarsest=coarsest_float(source._module))
    difference = Reference(expected, inputs, source._run, tolerance).difference(results)
    if difference:
        return "bad", f"Its results differ from the input stage's: {difference.words}."
    return "good", "Its results agree with the input stage's on these inputs."
