"""`irviz.explore`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields, replace
from itertools import count
from typing import Any

import numpy as np
import traitlets
from anywidget import AnyWidget
from IPython.display import display

from irviz.analysis.inputs import PRESETS
from irviz.analysis.wording import listed
from irviz.errors import IrvizError, UsageError
from irviz.executor.boundary import accept_arguments
from irviz.ir import Shape
from irviz.trace.exploring.inspector import inspector
from irviz.trace.exploring.overview import overview, refusal
from irviz.trace.exploring.panes import draw_pane, pane_keys
from irviz.trace.exploring.place import VIEWS, Place, opening_place
from irviz.trace.exploring.still import still_picture
from irviz.trace.exploring.study import Study
from irviz.trace.lowering import as_shapes, lower
from irviz.trace.stage import Stage
from irviz.trace.trace import Trace
from irviz.trace.verdict import Verdict
from irviz.views.explorer import script, stylesheet, understudy
from irviz.views.picture import Picture, prose
from irviz.widgets.settings import AUTOMATIC, GIVEN, Program, Settings

Inputs = str | Sequence[Any]
_Drawing = tuple[Study, tuple[Any, ...]]
"""What `draw_pane` takes."""


def explore(
    source: Any,
    *,
    view: str | None = None,
    stage: str | int | None = None,
    inputs: Inputs | None = None,
    **options: Any,
) -> "Explorer":
    """Open a lowering in the explorer: sliders for its shapes, its verdict, its passes, and linked views of each.

    source   a trace, or anything that `irviz.lower` reads; `options` are then those of `irviz.lower`
    view     "code", "diff", "graphs", "maps" or "verdict"; by default, the one that says most about the culprit
    stage    a pass's name or a stage's position; by default, the culprit
    inputs   an array for each argument, or the name of a preset
    """
    if isinstance(source, Trace) and options:
        raise UsageError(f"A trace is already lowered, so {listed(options)} cannot apply. Give them to irviz.lower.")
    return Explorer(source if isinstance(source, Trace) else lower(source, **options), view, stage, inputs)


class Explorer(AnyWidget):
    """What `irviz.explore` returns. `shapes`, `stage`, `view` and `inputs` can be set, and follow the controls."""

    _esm = script("widget.js")
    _css = stylesheet()

    # The browser sends changes. Each is answered here, and of the parts only those that differ travel again.
    _answer = traitlets.Any().tag(sync=True)
    _overview = traitlets.Any().tag(sync=True)
    _left = traitlets.Any().tag(sync=True)
    _right = traitlets.Any().tag(sync=True)
    _inspector = traitlets.Any().tag(sync=True)

    def __init__(self, trace: Trace, view: str | None, stage: str | int | None, inputs: Inputs | None) -> None:
        self._program = program = Program(trace)
        self._settings = program.initial
        self._outcome: Study | IrvizError
        self._outcome, self._settings = program.study(
            self._with_inputs(trace, inputs) if inputs is not None else program.initial
        )
        if inputs is None:
            program.initial = self._settings
        step = None if stage is None else self._step_of(stage)
        self._place = opening_place(self._study, step, None if view is None else _known_view(view))
        self._follows_culprit = stage is None
        self._drawn: dict[str, _Drawing | None] = {}
        self._serial = count()
        super().__init__()
        self._publish()
        self.on_msg(lambda _widget, message, _buffers: self._on_request(message["id"], message["change"]))

    @property
    def _study(self) -> Study:
        if isinstance(self._outcome, IrvizError):
            raise self._outcome
        return self._outcome

    @property
    def trace(self) -> Trace:
        """The lowering on screen."""
        return self._study.trace

    @property
    def verdict(self) -> Verdict:
        return self._study.verdict

    @property
    def shapes(self) -> dict[str, Shape]:
        """By argument's name, with None for a dynamic size. An assignment may leave arguments out."""
        return {
            argument.name[1:]: shape
            for argument, shape in zip(self._program.arguments, self._settings.shapes, strict=True)
        }

    @shapes.setter
    def shapes(self, shapes: Mapping[str | int, Sequence[int | None]]) -> None:
        by_position = {self._program.position_of(argument): shape for argument, shape in as_shapes(shapes).items()}
        self._run(self._settings.with_shapes(by_position))
        self._publish()

    @property
    def inputs(self) -> tuple[np.ndarray, ...]:
        """The arrays that the stages were run on. Assign arrays, or the name of a preset."""
        return self._study.inputs

    @inputs.setter
    def inputs(self, inputs: Inputs) -> None:
        self._run(self._with_inputs(self.trace, inputs))
        self._publish()

    @property
    def stage(self) -> Stage:
        """The stage on screen. Assign a pass's name or a stage's position."""
        return self._study.stage_at(self._place.step)

    @stage.setter
    def stage(self, stage: str | int | Stage) -> None:
        self._place = replace(self._place.at_step(self._step_of(stage)), selected=None)
        self._follows_culprit = False
        self._publish()

    @property
    def view(self) -> str:
        return self._place.view

    @view.setter
    def view(self, view: str) -> None:
        self._place = replace(self._place, view=_known_view(view))
        self._publish()

    def _step_of(self, stage: str | int | Stage) -> int:
        wanted = stage.index if isinstance(stage, Stage) else stage
        stages = len(self.trace.stages)
        if isinstance(wanted, int) and not -stages <= wanted < stages:
            raise UsageError(f"There is no stage {wanted}: this lowering has stages 0 to {stages - 1}.")
        return self._study.steps[self.trace.stage(wanted).index]

    def _with_inputs(self, trace: Trace, inputs: Inputs) -> Settings:
        settings = replace(self._settings, typed=self._program.initial.typed)
        if isinstance(inputs, str):
            if inputs not in (AUTOMATIC, *PRESETS):
                raise UsageError(
                    f"There is no input preset {inputs!r}. The presets are {listed((AUTOMATIC, *PRESETS))}."
                )
            return replace(settings, preset=inputs)
        arrays = accept_arguments(
            trace.stages[0]._source_function, inputs if isinstance(inputs, tuple | list) else [inputs]
        )
        self._program.given = tuple(array.copy() for array in arrays)
        sizes = tuple(array.shape if old else () for array, old in zip(arrays, settings.sizes, strict=True))
        return replace(settings, preset=GIVEN, sizes=sizes)

    def _on_request(self, request: str, change: dict[str, Any]) -> None:
        wanted = {name: _frozen(value) for name, value in change.items()}
        moves = {field.name: wanted.pop(field.name) for field in fields(Place) if field.name in wanted}
        try:
            self._follows_culprit &= moves.get("step", self._place.step) == self._place.step and "skip" not in wanted
            self._place = replace(self._place, **moves)
            if wanted:
                self._run(replace(self._settings, **wanted))
            self._publish(request)
        except (Exception, KeyboardInterrupt) as error:
            # The browser asks nothing more until it has an answer. The traceback goes to JupyterLab's log.
            self._publish_parts(
                request, refusal(f"This screen could not be drawn ({error!r}). Move any control to go on."), {}
            )
            raise

    def _run(self, settings: Settings) -> None:
        rerouted = settings.via != self._settings.via
        previous, self._settings = self._outcome, settings
        self._outcome = IrvizError("The last change was interrupted. Move any control to go on.")
        try:
            self._outcome, self._settings = self._program.study(settings)
        except IrvizError as error:
            self._outcome = error
            return
        study, place = self._outcome, self._place
        if not isinstance(previous, Study) or previous.trace is not study.trace:
            place = replace(place, selected=None, flipped=())
        if rerouted or (self._follows_culprit and study.culprit_step is not None):
            place = place.at_step(opening_place(study, view=place.view).step)
        self._place = place

    def _publish(self, request: str | None = None) -> None:
        if isinstance(self._outcome, IrvizError):
            self._publish_parts(request, refusal(str(self._outcome)), {})
            return
        study = self._outcome
        place = self._place = self._place.within(study)
        keys = dict(zip(("_left", "_right"), pane_keys(study, place), strict=False))
        if place.selected:
            stage = study.trace.stages[place.selected[0]]
            keys["_inspector"] = (inspector, stage, stage._module.ops[place.selected[1]])
        self._publish_parts(request, overview(study), {slot: (study, key) for slot, key in keys.items()})

    def _publish_parts(self, request: str | None, top: dict[str, Any], drawings: dict[str, _Drawing]) -> None:
        wanted = {slot: drawings.get(slot) for slot in ("_left", "_right", "_inspector")}
        parts = {
            slot: key and {**draw_pane(*key), "key": next(self._serial)}
            for slot, key in wanted.items()
            if key != self._drawn.get(slot)
        }
        state = asdict(self._place) | asdict(self._settings)
        controls = self._program.controls(self._settings)
        self._drawn = wanted
        with self.hold_sync():
            for slot, part in parts.items():
                setattr(self, slot, part)
            self._overview = top
            self._answer = {"answers": request, "serial": next(self._serial), "state": state, "controls": controls}

    def _still(self) -> Picture:
        if isinstance(self._outcome, IrvizError):
            return prose(str(self._outcome), "warn")
        return still_picture(self._outcome, self._place)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        still = self._still()
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        return {**data, "text/html": still._repr_html_(), "text/plain": still.text}, metadata

    def _ipython_display_(self) -> None:
        data, metadata = self._repr_mimebundle_()
        display(data, metadata=metadata, raw=True)
        display({"text/html": understudy(data["text/html"]), "text/plain": ""}, raw=True)

    def __repr__(self) -> str:
        return self._still().text


def _known_view(view: str) -> str:
    if view not in VIEWS:
        raise UsageError(f"There is no view {view!r}. The views are {listed(map(repr, VIEWS))}.")
    return view


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
