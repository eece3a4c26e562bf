"""All about the selected op."""

from typing import Any

import numpy as np

from irviz.analysis.changes import heirs_by_op
from irviz.analysis.graph import block_arguments, used_values, written_buffers
from irviz.analysis.indexing import has_maps, user_value
from irviz.analysis.provenance import made_from
from irviz.ir import Module, Op
from irviz.ir.types import format_shape
from irviz.trace.definitions import definition_picture
from irviz.trace.display import maker_of
from irviz.trace.exploring.maps_pane import op_maps_picture
from irviz.trace.exploring.study import Study
from irviz.trace.maps import with_source_signedness
from irviz.trace.stage import Stage
from irviz.views.explorer.fragments import op_links
from irviz.views.numbers import number_texts
from irviz.views.picture import Picture, beside, folded, prose, stack

_MOST_VALUES = 6
_FIRST_ELEMENTS = 6


def inspector(study: Study, stage: Stage, op: Op, pictures: bool = True) -> dict[str, Any]:
    """`stage` is a changed one. With no `pictures`, values are given in words and maps as text."""
    module = stage._module
    earlier = maker_of(stage._previous) if stage._previous else None
    later = next((other for other in study.trace.stages[stage.index + 1 :] if other.changed), None)
    origins = made_from(earlier._module, module, op) if earlier else []
    heirs = heirs_by_op(module, later._module).get(op, []) if later else []
    feeders = [module.producers[value] for value in used_values(op) if value in module.producers]
    users = [user for result in op.results for user in module.users.get(result, ())]

    rows = [
        op_links("Came from", earlier.index, origins, f"nothing: {stage.name} added it") if earlier else "",
        op_links(f"After {later.name}", later.index, _outermost(later._module, heirs), "it is gone") if later else "",
        op_links("Uses", stage.index, feeders) if feeders else "",
        op_links("Used by", stage.index, users) if users else "",
    ]
    sections = [folded("Definition", definition_picture(module, op, stage.valid, coloured=pictures))]
    if has_maps(op):
        maps = op_maps_picture(study, stage, op) if pictures else _maps_in_words(module, op)
        sections.append(folded("Indexing maps", maps))
    sections.append(folded("Values", _values(study, stage, op, pictures), opened=True))
    return {
        "title": repr(op),
        "sections": [f'<div class="irviz-links">{"".join(rows)}</div>', *(section.html for section in sections)],
        "origins": [[earlier.index, origin.id] for origin in origins] if earlier else [],
        "heirs": [[later.index, heir.id] for heir in heirs] if later else [],
        "mapped": _position_among_mapped(study, stage, op),
    }


def _outermost(module: Module, ops: list[Op]) -> list[Op]:
    among = set(ops)
    return [op for op in ops if module.parents.get(op) not in among]


def _position_among_mapped(study: Study, stage: Stage, op: Op) -> int | None:
    mapped = study.mapped_among(stage, [op.id])
    return study.mapped_ops(stage).index(mapped) if mapped else None


def _maps_in_words(module: Module, op: Op) -> Picture:
    pairs = zip(op.operands, op.attributes["indexing_maps"], strict=False)
    return prose("\n".join(f"`{user_value(module, operand).name}: {indexing_map}`" for operand, indexing_map in pairs))


def _values(study: Study, stage: Stage, op: Op, pictures: bool) -> Picture:
    if not stage.valid:
        return prose("This stage does not verify, so it cannot run.", "muted")
    recording = study.recording(stage)
    if recording is None:
        return prose("There are no inputs to run this stage on.", "muted")
    operands = recording.operands(op)
    read = dict(zip(op.operands, with_source_signedness(stage, op, operands), strict=True)) if operands else {}
    module, written = stage._module, sorted(written_buffers(op), key=lambda value: value.name)
    given = block_arguments(op) if op.name == "func.func" else op.results
    shown = [
        *((value.name, value, recording.values.get(value)) for value in given[:_MOST_VALUES]),
        *((f"{value.name} (at the end)", value, recording.values.get(value)) for value in written),
        *(
            (f"from {user_value(module, value).name}", value, array)
            for value, array in list(read.items())[:_MOST_VALUES]
        ),
    ]
    drawn = [
        _value_picture(title, array, recording.undefined(value), pictures)
        for title, value, array in shown
        if array is not None
    ]
    if drawn:
        return beside(drawn) if pictures else stack(*drawn, tight=True)
    if recording.error:
        return prose(f"The run stopped before it had values: {recording.error}", "muted")
    return prose(
        "It has no single value: it runs many times inside another op, or not at all on these inputs.", "muted"
    )


def _value_picture(title: str, value: Any, undefined: np.ndarray | None, pictures: bool) -> Picture:
    from irviz.views.tensors import tensor_picture

    if not isinstance(value, np.ndarray | np.generic):
        return prose(f"`{title} = {value}`")
    array = np.asarray(value)
    if undefined is not None and undefined.all():
        return prose(f"`{title}`: {format_shape(array.shape)}, not yet written")
    if pictures and array.ndim:
        return tensor_picture(array, title=title)
    first = ", ".join(number_texts(array.flat[:_FIRST_ELEMENTS])) + ", …" * (array.size > _FIRST_ELEMENTS)
    return prose(f"`{title}`: {format_shape(array.shape)}, [{first}]" if array.ndim else f"`{title} = {first}`")
