"""One HTML file with every screen of the explorer drawn in advance."""

import json
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from irviz.errors import UsageError
from irviz.ir import Op
from irviz.trace.exploring.inspector import inspector
from irviz.trace.exploring.overview import overview
from irviz.trace.exploring.panes import draw_pane, near_pane, pane_keys
from irviz.trace.exploring.place import VIEWS, Place, Regions, opening_place
from irviz.trace.exploring.still import signature, still_picture
from irviz.trace.exploring.study import Study
from irviz.trace.progress import progress_bar
from irviz.trace.stage import Stage
from irviz.trace.verdict import Verdict
from irviz.views.explorer import packed, report_page
from irviz.views.files import refuse_to_overwrite, write_new_file

if TYPE_CHECKING:
    from irviz.trace.trace import Trace

Address = tuple[int, int]
"""A pack, which the page unpacks whole, and a position in it."""

# Pictures are most of a report's bytes, so each of these is shared out among the stages.
_OPS_WITH_PICTURES = 150
_OPS_WITH_MAPS = 60
_SMALL_STAGE_OPS = 40


def write_report(trace: "Trace", path: Path, verdict: Verdict | None, overwrite: bool) -> Path:
    if verdict is not None and not _is_verdict_on(trace, verdict):
        raise UsageError("The verdict given is not this trace's. Pass what trace.check() returned, or leave it out.")
    refuse_to_overwrite(path, overwrite)
    study = Study(trace, verdict or trace.check())
    opening = opening_place(study)
    archive = _Archive(study)
    with progress_bar("Drawing the report") as progress:
        for step in range(len(trace.passes) + 1):
            progress(step, len(trace.passes) + 1, study.stage_at(step).name)
            archive.add_step(step)
    packs = archive.packs(state=asdict(opening), controls={"summary": signature(study)}, overview=overview(study))
    page = report_page(f"Lowering @{trace._entry}", still_picture(study, opening).html, packs)
    return write_new_file(path, page, overwrite)


def is_report(path: Path) -> bool:
    """Whether irviz wrote this file, so that writing it again loses nobody's work."""
    with suppress(OSError), path.open("rb") as file:
        return b'<meta name="generator" content="irviz">' in file.read(1024)
    return False


def _is_verdict_on(trace: "Trace", verdict: Any) -> bool:
    if not isinstance(verdict, Verdict):
        return False
    return [(row.name, row.changed) for row in verdict.stages] == [(each.name, each.changed) for each in trace.stages]


class _Archive:
    """A pack for each changed stage, after one for the index."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._changed = sum(stage.changed for stage in study.trace.stages)
        self._closed: list[str] = []
        self._open: dict[str, int] = {}
        self._panes: dict[tuple[Any, ...], Address] = {}
        self._views: list[dict[str, dict[str | int, list[Address]]]] = []
        self._stages: dict[int, Address] = {}

    def packs(self, **index: Any) -> list[str]:
        return [
            packed(json.dumps({**index, "views": self._views, "stages": self._stages})),
            *self._closed,
            self._packed(),
        ]

    def _keep(self, part: Any) -> Address:
        """Parts that are alike, such as one rule's source, are kept once."""
        return len(self._closed) + 1, self._open.setdefault(json.dumps(part, separators=(",", ":")), len(self._open))

    def _packed(self) -> str:
        return packed(f"[{','.join(self._open)}]")

    def add_step(self, step: int) -> None:
        stage = Place(step).stage(self._study)
        if stage.index not in self._stages:
            self._closed.append(self._packed())
            self._open = {}
            self._stages[stage.index] = self._keep({"ops": self._ops(stage)})
        self._views.append({view: self._variants(Place(step, view), stage) for view in VIEWS})

    def _variants(self, place: Place, stage: Stage) -> dict[str | int, list[Address]]:
        places: dict[str | int, Place] = {"usual": place}
        if place.view == "maps":
            count = min(len(self._study.mapped_ops(stage)), max(_OPS_WITH_MAPS // self._changed, 4))
            places |= {position: replace(place, mapped=position) for position in range(count)}
        else:
            places |= {regions: replace(place, regions=regions) for regions in get_args(Regions)}
        return {name: [self._pane(key) for key in pane_keys(self._study, each)] for name, each in places.items()}

    def _pane(self, key: tuple[Any, ...]) -> Address:
        if key not in self._panes:
            self._panes[key] = self._keep(draw_pane(self._study, key))
        return self._panes[key]

    def _ops(self, stage: Stage) -> list[dict[str, Address]]:
        study = self._study
        small = len(stage._module.ops) <= _SMALL_STAGE_OPS
        share = None if small else max(_OPS_WITH_PICTURES // self._changed, 10)
        drawn = set(islice(dict.fromkeys(self._by_interest(stage)), share))
        return [
            {"inspector": self._inspector(stage, op, pictures=op in drawn)}
            | ({"near": self._keep(near_pane(study, stage, op.id))} if op in drawn else {})
            for op in stage._module.ops
        ]

    def _inspector(self, stage: Stage, op: Op, pictures: bool) -> Address:
        part = inspector(self._study, stage, op, pictures)
        return self._keep(part | {"sections": [self._keep(section) for section in part["sections"]]})

    def _by_interest(self, stage: Stage) -> list[Op]:
        """The ops at fault and those that feed them, then the ops that take tensors."""
        module = stage._module
        faulty = [module.ops[op_id] for op_id in self._study.faulty_ops(stage)]
        feeders = [module.producers[value] for op in faulty for value in op.operands if value in module.producers]
        rest = sorted(module.ops, key=lambda op: not any(hasattr(each.type, "shape") for each in op.operands))
        return [*faulty, *feeders, *rest]
