"""The part of the screen above the views: the verdict's sentence and the timeline."""

from typing import Any

from irviz.analysis.comparison import WRONG
from irviz.analysis.explanations import warnings
from irviz.analysis.wording import listed
from irviz.compiler.catalogue import describe_pass
from irviz.compiler.protocol import PatternPass
from irviz.trace.display import bookkeeping_stages, maker_of
from irviz.trace.exploring.study import Study


def overview(study: Study) -> dict[str, Any]:
    tone, title, sentence = study.headline
    if study.switched_off and not study.left_undone:
        sentence += f" (Switched off: {listed(f'`{name}`' for name in study.switched_off)}.)"
    bookkeeping = bookkeeping_stages(study.trace.stages)
    return {
        "tone": tone,
        "title": title,
        "sentence": sentence,
        "warnings": warnings(study.trace.stages[0]._module),
        "steps": [_step(study, step, bookkeeping) for step in range(len(study.trace.passes) + 1)],
    }


def _step(study: Study, step: int, bookkeeping: set[int]) -> dict[str, Any]:
    made_by = study.trace.passes[step - 1] if step else None
    name = made_by.name if made_by else "input"
    stage = study.stage_at(step)
    mark = _mark(study, step)
    ran = step in study.steps
    return {
        "name": name,
        "pipeline": made_by.text if made_by else "",
        "about": f"Your own pattern, tried on each {made_by.op_name}."
        if isinstance(made_by, PatternPass)
        else describe_pass(name),
        "mark": mark,
        "wrong": ran and step > 0 and study.verdict.stages[stage.index].status in WRONG,
        "quiet": mark in ("unchanged", "not reached") or (mark == "changed" and stage.index in bookkeeping),
        "stage": maker_of(stage).index,
        "dialects": stage._module.dialects,
        "ops": len(stage._module.ops) - 1,
    }


def _mark(study: Study, step: int) -> str:
    if step == study.wrong_step:
        return "wrong from here"
    if step == study.failed_step:
        return "failed"
    if step - 1 in study.trace._job.skip:
        return "switched off"
    if step not in study.steps:
        return "not reached"
    return "input" if step == 0 else "changed" if study.stage_at(step).changed else "unchanged"


def refusal(reason: str) -> dict[str, Any]:
    """In place of an overview, when the controls ask for what cannot be lowered or run at all."""
    return {"tone": "warn", "title": "cannot go on", "sentence": reason, "warnings": [], "steps": []}
