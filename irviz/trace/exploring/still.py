"""The explorer as a plain picture, for wherever its script does not run."""

from irviz.compiler.catalogue import describe_pass
from irviz.trace.display import stage_diff, stage_picture
from irviz.trace.exploring.maps_pane import op_maps_picture
from irviz.trace.exploring.panes import verdict_details
from irviz.trace.exploring.place import Place
from irviz.trace.exploring.study import Study
from irviz.views.picture import Picture, prose, stack

_MOST_NAMED_ARGUMENTS = 8


def signature(study: Study) -> str:
    arguments = study.trace.stages[0]._source_function.body.arguments
    named = [f"{argument.name}: {argument.type}" for argument in arguments[:_MOST_NAMED_ARGUMENTS]]
    return f"@{study.trace._entry}({', '.join(named)}{', …' * (len(arguments) > len(named))})"


def still_picture(study: Study, place: Place) -> Picture:
    tone, title, sentence = study.headline
    stage = place.stage(study)
    names = (f"[{each.name}]" if each is stage else each.name for each in study.trace.stages if each.changed)
    return stack(
        prose(f"`{signature(study)}`"),
        prose(f"{title}: {sentence}", tone),
        prose(f"Passes: {' → '.join(names)}\n{describe_pass(stage.name)}", "muted"),
        _view(study, place),
    )


def _view(study: Study, place: Place) -> Picture:
    stage = place.stage(study)
    if place.view == "maps" and (op := place.mapped_op(study)):
        return op_maps_picture(study, stage, op)
    if place.view == "verdict":
        return verdict_details(study)
    return stage_diff(stage) if place.view in ("diff", "graphs") else stage_picture(stage)
