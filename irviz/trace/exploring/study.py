"""A lowering together with what running it showed."""

import re
from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from irviz.analysis.graph import ancestors
from irviz.analysis.indexing import has_maps
from irviz.analysis.provenance import source_ops
from irviz.analysis.wording import listed
from irviz.errors import IrvizError
from irviz.executor.recording import Recording, record
from irviz.ir import Module, Op
from irviz.trace.display import maker_of
from irviz.trace.stage import Stage
from irviz.trace.verdict import Verdict
from irviz.views.picture import Tone
from irviz.views.verdict import TONES

if TYPE_CHECKING:
    from irviz.trace.trace import Trace

_SENTENCE_END = re.compile(r"(?<=[.?])\s+(?=[A-Z`%])")
_LONGEST_HEADLINE = 170


def _opening(text: str) -> str:
    """The first sentence, and the second too if there is room."""
    sentences = _SENTENCE_END.split(text.strip().partition("\n")[0])
    return both if len(both := " ".join(sentences[:2])) <= _LONGEST_HEADLINE else sentences[0]


class Study:
    """A step is a place on the timeline: 0 is the input, and then comes each pass of the route, run or not."""

    def __init__(self, trace: "Trace", verdict: Verdict) -> None:
        self.trace, self.verdict = trace, verdict
        planned = [0, *(position + 1 for position in range(len(trace.passes)) if position not in trace._job.skip)]
        self.steps = planned[: len(trace.stages)]
        """The step of each stage."""
        self._mapped: dict[Module, list[Op]] = {}
        self._recorded: tuple[Stage, Recording | None] | None = None

    def stage_at(self, step: int) -> Stage:
        """For a pass that was switched off or left no IR, the last stage before it."""
        return self.trace.stages[sum(taken <= step for taken in self.steps) - 1]

    @property
    def switched_off(self) -> list[str]:
        return [each.name for position, each in enumerate(self.trace.passes) if position in self.trace._job.skip]

    @property
    def left_undone(self) -> str | None:
        """Says so if ops are left because the pass that lowers them is switched off, which is no pass's fault."""
        failure, last = self.trace.failure, self.trace.stages[-1]
        if not failure or failure.kind != "leftover" or failure.pass_name not in self.switched_off:
            return None
        ops = dict.fromkeys(f"`{last._module.ops[op_id].label}`" for op_id in last._faulty_ops)
        return f"`{failure.pass_name}` is switched off, so nothing lowers {listed(ops)}."

    @cached_property
    def failed_step(self) -> int | None:
        failure = self.trace.failure
        if failure is None or self.left_undone:
            return None
        if failure.kind == "leftover":
            named = (stage.index for stage in reversed(self.trace.stages) if stage.name == failure.pass_name)
            return self.steps[next(named, -1)]
        started = self.trace._last_started
        return 0 if started is None or failure.pass_name == "input" else started + 1

    @property
    def wrong_step(self) -> int | None:
        index = self.verdict._culprit_index
        return None if index is None or self.verdict.outcome == "incomplete" else self.steps[index]

    @property
    def culprit_step(self) -> int | None:
        return self.failed_step if self.wrong_step is None else self.wrong_step

    def faulty_ops(self, stage: Stage) -> tuple[int, ...]:
        stage, last = maker_of(stage), self.trace.stages[-1]
        blamed = self.wrong_step is not None and stage is maker_of(self.stage_at(self.wrong_step))
        if blamed and self.verdict._op:
            return (self.verdict._op.id,)
        if self.failed_step is None or stage not in (maker_of(last), maker_of(self.stage_at(self.failed_step))):
            return ()
        modules = [later._module for later in self.trace.stages[stage.index :] if later.changed]
        faults = (last._module.ops[op_id] for op_id in last._faulty_ops)
        return tuple(dict.fromkeys(origin.id for op in faults for origin in source_ops(modules, op)))

    def mapped_ops(self, stage: Stage) -> list[Op]:
        if stage._module not in self._mapped:
            self._mapped[stage._module] = list(filter(has_maps, stage._module.ops))
        return self._mapped[stage._module]

    def mapped_among(self, stage: Stage, op_ids: Collection[int]) -> Op | None:
        """The first of these ops, or of the ops around them, that has indexing maps."""
        module = stage._module
        around = (op for op_id in op_ids for op in (module.ops[op_id], *ancestors(module, module.ops[op_id])))
        return next(filter(has_maps, around), None)

    @cached_property
    def inputs(self) -> tuple[np.ndarray, ...]:
        """An input that does not verify is never checked, but its pictures can still have values."""
        return self.verdict.inputs or self.trace.inputs

    def recording(self, stage: Stage) -> Recording | None:
        """Every value of a stage, on the verdict's inputs. One stage's is kept, as a model's can be large."""
        stage = maker_of(stage)
        if self._recorded is None or self._recorded[0] is not stage:
            try:
                self._recorded = stage, record(stage._module, stage._source_function, self.inputs)
            except IrvizError:
                self._recorded = stage, None
        return self._recorded[1]

    @property
    def headline(self) -> tuple[Tone, str, str]:
        """A tone, a word or two, and one sentence."""
        failure, verdict = self.trace.failure, self.verdict
        if self.left_undone and self.wrong_step is None:
            return "warn", "not fully lowered", self.left_undone
        if failure and self.wrong_step is None:
            title = "invalid input" if failure.pass_name == "input" else "lowering failed"
            return "bad", title, _opening(failure.explanation)
        return TONES[verdict.outcome], verdict.outcome, _opening(verdict.explanation)
