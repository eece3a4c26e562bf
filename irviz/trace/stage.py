"""The program after one pass."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from irviz.analysis.graph import op_graph
from irviz.compiler.client import whole_text
from irviz.compiler.protocol import Job, Pass
from irviz.errors import CannotRun
from irviz.executor.boundary import accept_arguments, run_stage
from irviz.executor.interpreter import Listener
from irviz.ir import Module, Op
from irviz.views.picture import Picture

if TYPE_CHECKING:
    import networkx


@dataclass(eq=False, repr=False)
class Stage:
    name: str
    """The bare name of the pass that made it, or "input"."""
    index: int
    """Its position in `trace.stages`."""
    valid: bool
    """Whether it passes MLIR's verifier."""
    _module: Module
    _pass: Pass | None
    _previous: "Stage | None"
    _source_function: Op
    _job: Job
    _faulty_ops: tuple[int, ...] = field(default=())
    _examples: tuple[np.ndarray, ...] | None = None
    """The inputs that the program was imported with."""

    @property
    def changed(self) -> bool:
        return self._previous is None or self._module is not self._previous._module

    @cached_property
    def text(self) -> str:
        """The IR, whole: `irviz.lower` reads it back."""
        if self._previous and not self.changed:
            return self._previous.text
        return whole_text(self._job, self.index) if self._module.elided else self._module.text

    def run(self, *arrays: Any) -> tuple[np.ndarray, ...]:
        """Run this stage with irviz's own executor. The arrays are never changed."""
        return self._run(accept_arguments(self._source_function, arrays))

    def _run(self, arguments: Sequence[np.ndarray], listener: Listener | None = None) -> tuple[np.ndarray, ...]:
        if not self.valid:
            raise CannotRun(f"The IR at {self.name} does not verify, so it has no meaning to run. See trace.failure.")
        return run_stage(self._module, self._source_function, arguments, listener)

    def graph(self) -> "networkx.DiGraph":
        """The ops, with an edge from each to those that use its results.

        A node has `name`, `results`, `types`, `line` and `parent`, and an edge has `values` and `types`.
        """
        return op_graph(self._module)

    def draw(self) -> Picture:
        """The op graph."""
        from irviz.views.graph import graph_picture

        return graph_picture(self._module, self._faulty_ops)

    def diff(self) -> Picture:
        """What this pass changed."""
        from irviz.trace.display import stage_diff

        return stage_diff(self)

    def maps(self, *arrays: Any, op: int | str | None = None, point: Sequence[int] | None = None) -> Picture:
        """The indexing maps of a linalg op: which cell of each operand one point of the loops reads or writes."""
        from irviz.trace.maps import stage_maps

        return stage_maps(self, arrays, op, point)

    def python(self) -> Picture:
        """The Python loops that the executor runs for this stage's linalg ops and loop nests."""
        from irviz.trace.definitions import stage_python

        return stage_python(self._module, self.valid)

    def _repr_html_(self) -> str:
        from irviz.trace.display import stage_picture

        return stage_picture(self)._repr_html_()

    def __repr__(self) -> str:
        remarks = ", unchanged" * (not self.changed) + ", does not verify" * (not self.valid)
        return f"<Stage {self.index}: {self.name}{remarks}>"

    def __str__(self) -> str:
        from irviz.trace.display import stage_picture

        return stage_picture(self).text
