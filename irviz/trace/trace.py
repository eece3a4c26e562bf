"""A lowering, pass by pass."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from irviz.analysis.inputs import example_inputs
from irviz.compiler.client import Progress, run_job
from irviz.compiler.protocol import Job, Pass
from irviz.sources.source import Source
from irviz.trace.failure import Failure
from irviz.trace.stage import Stage
from irviz.trace.verdict import Verdict

if TYPE_CHECKING:
    import networkx


class Trace:
    """What `irviz.lower` returns."""

    stages: list[Stage]
    """"input", then one for each pass, ending with the failing pass's IR if it left any."""
    failure: Failure | None
    passes: list[Pass]
    """Every pass of the route, run or not. `irviz.lower(..., passes=...)` takes such a list."""

    def __init__(self, source: Source, job: Job, progress: Progress | None = None) -> None:
        lowering = run_job(job, progress)
        self._source, self._job, self._entry = source, job, lowering.entry
        self._last_started = lowering.last_started
        self.passes = list(lowering.plan)
        self.stages = []
        function = lowering.steps[0].module.symbols[lowering.entry]
        for index, step in enumerate(lowering.steps):
            made_by = None if step.position is None else lowering.plan[step.position]
            previous = self.stages[-1] if self.stages else None
            name = made_by.name if made_by else "input"
            self.stages.append(Stage(name, index, step.valid, step.module, made_by, previous, function, job))
        self.failure = lowering.failure and Failure(lowering.failure, self.stages)
        if lowering.failure:
            self.stages[-1]._faulty_ops = lowering.failure.op_ids

    def _with(self, **options: Any) -> "Trace":
        """The same program, lowered with some of the job's fields changed."""
        return Trace(self._source, replace(self._job, **options))

    def stage(self, name: str | int) -> Stage:
        """A stage by position, or by its pass's name: the first run of that pass that changed anything."""
        if isinstance(name, int):
            return self.stages[name]
        return next(stage for stage in self.stages if stage.name == name)

    @property
    def inputs(self) -> tuple[np.ndarray, ...]:
        """The example inputs that the program was imported with, or small ones made up to fit it."""
        return example_inputs(self.stages[0]._module, self._entry)

    def check(self, *arrays: Any, rtol: float | None = None, atol: float | None = None) -> Verdict:
        """Run every stage and compare it with the input stage. With no arrays, on revealing inputs of its own."""
        raise NotImplementedError

    def provenance(self) -> "networkx.DiGraph":
        """Each op of each changed stage as a node `(stage index, op id)`, with edges to the ops made from it."""
        raise NotImplementedError

    def reproducer(self, verdict: Verdict | None = None) -> str:
        """A bug report in Markdown, ready for an upstream tracker."""
        from irviz.trace.reproducer import write_reproducer

        return write_reproducer(self, verdict)

    def report(self, path: str | Path, verdict: Verdict | None = None, *, overwrite: bool = False) -> Path:
        """Write one HTML file that stays clickable with no kernel and no network."""
        from irviz.trace.report import write_report

        return write_report(self, Path(path), verdict, overwrite)

    def _repr_html_(self) -> str:
        from irviz.trace.display import trace_picture

        return trace_picture(self).html

    def __repr__(self) -> str:
        from irviz.trace.display import trace_picture

        return trace_picture(self).text
