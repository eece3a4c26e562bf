"""The one or two panes of each view."""

from typing import Any

from irviz.analysis.changes import changes_between
from irviz.trace.display import maker_of
from irviz.trace.exploring.maps_pane import maps_html
from irviz.trace.exploring.place import Place
from irviz.trace.exploring.study import Study
from irviz.trace.stage import Stage
from irviz.views.diff import side_by_side_html
from irviz.views.graph import graph_drawing, neighbourhood_drawing, usually_open
from irviz.views.graph.shapes import Drawing
from irviz.views.picture import Picture, beside, prose, stack
from irviz.views.tensors import tensor_picture
from irviz.views.text import text_picture

_MOST_RESULTS = 8

Pane = dict[str, Any]
"""`title`, and `html` or `graph`. Its ops are those of the stage with index `stage`, or where marked, `before`."""


def pane_keys(study: Study, place: Place) -> list[tuple[Any, ...]]:
    """For each pane of the view, a function that draws it and all that the drawing depends on."""
    stage = place.stage(study)
    if place.view == "code":
        if place.near and (op := place.selected_op(study)):
            return [(_text_pane, stage), (near_pane, stage, op.id)]
        return [(_text_pane, stage), (_graph_pane, stage, place.regions, place.flipped)]
    if place.view == "maps":
        return [(_maps_pane, stage, place.mapped_op(study), place.edited)]
    if place.view == "verdict":
        return [(_verdict_pane,)]
    if place.step == 0 or study.steps[stage.index] != place.step:
        return [(_text_pane, stage, _why_no_diff(study, place.step))]
    if place.view == "diff":
        return [(_diff_pane, stage)]
    return [(_before_pane, stage, place.regions), (_after_pane, stage, place.regions, place.flipped)]


def draw_pane(study: Study, key: tuple[Any, ...]) -> Pane:
    return key[0](study, *key[1:])


def _why_no_diff(study: Study, step: int) -> str:
    if step == 0:
        return "No pass has run yet. This is the program as given."
    if step in study.steps:
        return "This pass changed nothing."
    if step == study.failed_step:
        return "This pass failed and left no IR. This is what it was given."
    return "This pass did not run. This is the last IR before it."


def _text_pane(study: Study, stage: Stage, title: str = "Click an op to follow it.") -> Pane:
    html = text_picture(stage._module, study.faulty_ops(stage), most_lines=None).html
    return {"title": title, "stage": stage.index, "html": html}


def _before(stage: Stage) -> Stage:
    assert stage._previous
    return maker_of(stage._previous)


def _diff_pane(study: Study, stage: Stage) -> Pane:
    before = _before(stage)
    summary = changes_between(before._module, stage._module).summary
    return {
        "title": f"Before the pass on the left, after it on the right: {summary}.",
        "stage": stage.index,
        "before": before.index,
        "html": side_by_side_html(before._module, stage._module, study.faulty_ops(stage)),
        "legend": True,
    }


def _faults(study: Study, stage: Stage) -> dict[int, str]:
    return dict.fromkeys(study.faulty_ops(stage), "faulty")


def _as_pane(title: str, stage: Stage, drawing: Drawing) -> Pane:
    shapes = [
        [round(shape.x), round(shape.y), round(shape.width), round(shape.height), shape.markup, shape.op_id]
        for shape in drawing.shapes
    ]
    module = stage._module
    graph = {"width": drawing.width, "height": drawing.height, "shapes": shapes}
    graph |= {"parents": [module.parents.get(op, op).id for op in module.ops], "names": list(map(repr, module.ops))}
    return {"title": title, "stage": stage.index, "graph": graph}


def _marked_graph(title: str, stage: Stage, marks: dict[int, str], regions: str, flipped: tuple[int, ...]) -> Pane:
    module = stage._module
    opened = usually_open(module, [op_id for op_id, mark in marks.items() if mark == "faulty"])
    if regions == "all":
        opened |= {op.id for op in module.ops if "sym_name" not in op.attributes}
    elif regions == "none":
        opened &= {op.id for op in module.symbols.values()}
    return _as_pane(title, stage, graph_drawing(module, marks, opened.symmetric_difference(flipped)))


def _graph_pane(study: Study, stage: Stage, regions: str, flipped: tuple[int, ...]) -> Pane:
    return _marked_graph("", stage, _faults(study, stage), regions, flipped) | {"near": False}


def near_pane(study: Study, stage: Stage, op_id: int) -> Pane:
    drawing = neighbourhood_drawing(stage._module, _faults(study, stage), stage._module.ops[op_id])
    return _as_pane("", stage, drawing) | {"near": True}


def _before_pane(study: Study, stage: Stage, regions: str) -> Pane:
    before = _before(stage)
    return _marked_graph("Before", before, dict(changes_between(before._module, stage._module).before), regions, ())


def _after_pane(study: Study, stage: Stage, regions: str, flipped: tuple[int, ...]) -> Pane:
    marks = {**changes_between(_before(stage)._module, stage._module).after, **_faults(study, stage)}
    return _marked_graph("After", stage, marks, regions, flipped) | {"legend": True}


def _maps_pane(study: Study, stage: Stage, *shown: Any) -> Pane:
    return {"title": "", "stage": stage.index, "html": maps_html(study, stage, *shown)}


def verdict_details(study: Study) -> Picture:
    failure, verdict = study.trace.failure, study.verdict
    if failure:
        reason = prose(study.left_undone, "warn") if study.left_undone else failure._picture()
        return stack(reason, prose("Running the stages", "heading"), verdict._picture())
    # A verdict that differs draws the results itself.
    results = verdict.actual[:_MOST_RESULTS] if verdict.actual and verdict.outcome != "differs" else ()
    titles = ["result"] if len(results) == 1 else [f"result {position}" for position in range(len(results))]
    return stack(
        verdict._picture(),
        beside([tensor_picture(array, title=title) for array, title in zip(results, titles, strict=True)]),
    )


def _verdict_pane(study: Study) -> Pane:
    return {"title": "", "html": verdict_details(study).html}
