"""Where the reader is."""

from dataclasses import dataclass, replace
from typing import Literal

from irviz.ir import Op
from irviz.trace.display import maker_of
from irviz.trace.exploring.study import Study
from irviz.trace.maps import most_telling_op
from irviz.trace.stage import Stage

VIEWS = ("code", "diff", "graphs", "maps", "verdict")
Regions = Literal["usual", "all", "none"]


@dataclass(frozen=True)
class Place:
    step: int = 0
    view: str = "code"
    selected: tuple[int, int] | None = None
    """The index of a changed stage, and the id of an op in it."""
    regions: Regions = "usual"
    """Which regions the graphs open."""
    flipped: tuple[int, ...] = ()
    """The ids of the ops whose regions have been opened or closed since."""
    near: bool = False
    """Whether the graph shows only the selected op's neighbourhood."""
    mapped: int | None = None
    """Which of the stage's linalg ops the maps view shows. A position, since op ids shift when shapes change."""
    edited: tuple[str, ...] | None = None
    """That op's indexing maps, as the reader has rewritten them."""

    def stage(self, study: Study) -> Stage:
        return maker_of(study.stage_at(self.step))

    def selected_op(self, study: Study) -> Op | None:
        """If it is in the stage on screen."""
        stage = self.stage(study)
        return stage._module.ops[self.selected[1]] if self.selected and self.selected[0] == stage.index else None

    def mapped_op(self, study: Study) -> Op | None:
        stage = self.stage(study)
        ops = study.mapped_ops(stage)
        if self.mapped is not None and self.mapped < len(ops):
            return ops[self.mapped]
        return study.mapped_among(stage, study.faulty_ops(stage)) or (most_telling_op(stage, ops) if ops else None)

    def within(self, study: Study) -> "Place":
        """Without what this lowering does not have: a click may have been made on the one before it."""
        stages = study.trace.stages
        index, op_id = self.selected or (len(stages), 0)
        exists = index < len(stages) and stages[index].changed and op_id < len(stages[index]._module.ops)
        place = self.at_step(min(self.step, len(study.trace.passes)))
        return place if exists else replace(place, selected=None)

    def at_step(self, step: int) -> "Place":
        """Without whatever belonged to the step before."""
        return self if step == self.step else replace(self, step=step, flipped=(), mapped=None, edited=None)


def opening_place(study: Study, step: int | None = None, view: str | None = None) -> Place:
    """At the culprit, on the view that says most about it."""
    if step is None:
        step = study.culprit_step
    if step is None:
        mapped = (study.steps[stage.index] for stage in study.trace.stages if study.mapped_ops(stage))
        step = next(mapped, 0) if view == "maps" else 0
    stage = study.stage_at(step)
    faulty = study.faulty_ops(stage)
    if view is None and (op := study.mapped_among(stage, faulty)) and op.id in faulty and _maps_tell(study, op):
        view = "maps"
    made_here = step in study.steps and stage.changed and step > 0
    return Place(step, view or ("diff" if made_here else "code"))


def _maps_tell(study: Study, op: Op) -> bool:
    """Maps that are all alike cannot be what is wrong with an op that verifies."""
    return study.wrong_step is None or len(set(op.attributes["indexing_maps"])) > 1
