"""The maps view: one linalg op's picture, and the boxes in which its maps are edited."""

from irviz.analysis.indexing import indexing_of
from irviz.errors import IrvizError
from irviz.ir import Dim, Op
from irviz.trace.exploring.map_edit import try_maps
from irviz.trace.exploring.study import Study
from irviz.trace.maps import values_for, with_source_signedness
from irviz.trace.stage import Stage
from irviz.views.explorer.fragments import button, map_editor, op_chooser
from irviz.views.maps import maps_picture
from irviz.views.picture import Picture, prose


def op_maps_picture(study: Study, stage: Stage, op: Op) -> Picture:
    module, recording = stage._module, study.recording(stage)
    try:
        if recording is None:
            return maps_picture(module, op)
        operands, captured = values_for(module, op, recording)
        operands = with_source_signedness(stage, op, operands)
        return maps_picture(module, op, operands, captured, _point_in_verdict(study, op))
    except IrvizError as error:
        return prose(f"The maps of {op!r} cannot be drawn: {error}", "warn")


def _point_in_verdict(study: Study, op: Op) -> tuple[int, ...] | None:
    """The point that writes the wrong element which the verdict names, if this op is to blame and gives the result."""
    verdict = study.verdict
    if op is not verdict._op or not verdict.element or not verdict.expected:
        return None
    written = op.attributes["indexing_maps"][-1]
    same_shape = getattr(op.operands[-1].type, "shape", None) == verdict.expected[verdict.result].shape
    return verdict.element if same_shape and written.results == tuple(map(Dim, range(written.dim_count))) else None


def maps_html(study: Study, stage: Stage, op: Op | None, edited: tuple[str, ...] | None) -> str:
    if op is None:
        return _nothing_to_show(study, stage)
    ops = study.mapped_ops(stage)
    chooser = op_chooser([f"{each!r}, line {each.line}" for each in ops], ops.index(op)) if len(ops) > 1 else ""
    names = [operand.name for operand in indexing_of(stage._module, op).operands]
    maps = edited or [str(indexing_map) for indexing_map in op.attributes["indexing_maps"]]
    reply = None
    if edited:
        answer = try_maps(study, stage, op, edited)
        reply = prose(answer.words, answer.tone)
        stage, op = answer.stage or stage, answer.op or op
    return chooser + map_editor(names, maps, reply) + op_maps_picture(study, stage, op).html


def _nothing_to_show(study: Study, stage: Stage) -> str:
    words = "An indexing map says which element of an operand each step of a linalg op's loops reads or writes. "
    others = [other for other in study.trace.stages if other.changed and study.mapped_ops(other)]
    if not others:
        return prose(words + "No stage of this lowering has a linalg op.").html
    nearest = min(others, key=lambda other: abs(other.index - stage.index))
    return prose(words + "This stage has no linalg op.").html + button(
        f"Go to {nearest.name}", step=study.steps[nearest.index]
    )
