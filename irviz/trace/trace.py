"""A lowering, pass by pass."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from irviz.analysis.inputs import InputMaker
from irviz.analysis.provenance import provenance_graph
from irviz.compiler.client import Progress, run_job
from irviz.compiler.protocol import Job, Pass
from irviz.errors import CannotRun, InputError, UsageError
from irviz.executor.boundary import accept_arguments
from irviz.sources.source import Source
from irviz.trace.checking import check
from irviz.trace.dimensions import Axis, linked_dimensions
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
        self._last_verdict: Verdict | None = None
        self._example_inputs = None
        if source.inputs is not None:
            with suppress(InputError, CannotRun):  # `shapes` or `dtypes` may have left them behind
                self._example_inputs = accept_arguments(function, source.inputs)
        for index, step in enumerate(lowering.steps):
            made_by = None if step.position is None else lowering.plan[step.position]
            previous = self.stages[-1] if self.stages else None
            name = made_by.name if made_by else "input"
            self.stages.append(
                Stage(
                    name,
                    index,
                    step.valid,
                    step.module,
                    made_by,
                    previous,
                    function,
                    job,
                    _examples=self._example_inputs,
                )
            )
        self.failure = Failure(lowering.failure, self.stages) if lowering.failure else None
        if lowering.failure:
            self.stages[-1]._faulty_ops = lowering.failure.op_ids

    def _with(self, **options: Any) -> "Trace":
        """The same program, lowered with some of the job's fields changed."""
        return Trace(self._source, replace(self._job, **options))

    def stage(self, name: str | int) -> Stage:
        """A stage by position, or by its pass's name: the first run of that pass that changed anything."""
        if isinstance(name, int) and -len(self.stages) <= name < len(self.stages):
            return self.stages[name]
        runs = [stage for stage in self.stages if stage.name == name]
        if not runs:
            names = ", ".join(dict.fromkeys(stage.name for stage in self.stages if stage.changed))
            raise UsageError(f"There is no stage {name!r}. Those that changed the program are: {names}.")
        return next((stage for stage in runs if stage.changed), runs[0])

    @property
    def inputs(self) -> tuple[np.ndarray, ...]:
        """The example inputs that the program was imported with, or small ones made up to fit it."""
        examples = self._example_inputs
        return self._input_maker().preset("revealing") if examples is None else examples

    def _input_maker(self) -> InputMaker:
        return InputMaker([stage._module for stage in self.stages if stage.changed], self._entry)

    def _framework_results(self, arrays: tuple[np.ndarray, ...]) -> tuple[np.ndarray, ...] | None:
        examples = self._example_inputs
        if examples is not None and not self._job.dtypes and all(map(_identical, arrays, examples)):
            return self._source.outputs
        retyped = self._job.shapes or self._job.dtypes
        return self._source.reference(arrays) if self._source.reference and not retyped else None

    def _linked_dimensions(self) -> list[list[Axis]]:
        return linked_dimensions(self)

    def check(self, *arrays: Any, rtol: float | None = None, atol: float | None = None) -> Verdict:
        """Run every stage and compare it with the input stage.

        With no arrays it uses the examples that the program was imported with, or else revealing inputs of its own.
        Floats agree when |actual - expected| <= atol + rtol * |expected|; the defaults depend on the dtype.
        """
        self._last_verdict = check(self, arrays, rtol, atol)
        return self._last_verdict

    def provenance(self) -> "networkx.DiGraph":
        """Each op of each changed stage as a node `(stage index, op id)`, with edges to the ops made from it."""
        return provenance_graph({stage.index: stage._module for stage in self.stages if stage.changed})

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

        return trace_picture(self)._repr_html_()

    def __repr__(self) -> str:
        from irviz.trace.display import trace_picture

        return trace_picture(self).text


def _identical(one: np.ndarray, other: np.ndarray) -> bool:
    return one is other or (one.shape == other.shape and one.tobytes() == other.tobytes())
