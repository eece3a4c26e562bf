"""How a trace and a stage show themselves."""

from itertools import groupby
from typing import TYPE_CHECKING

from irviz.analysis.changes import changes_between
from irviz.analysis.explanations import warnings
from irviz.analysis.wording import count_of, listed
from irviz.compiler.catalogue import describe_pass, is_shape_bookkeeping
from irviz.trace.stage import Stage
from irviz.views.diff import diff_picture
from irviz.views.picture import Picture, folded, prose, stack
from irviz.views.text import text_picture

if TYPE_CHECKING:
    from irviz.trace.trace import Trace

_LINES_IN_A_TRACE = 1200
"""Shared among its passes' diffs, so that a notebook stays light."""
_MOST_OPS_TO_DIFF = 600


def maker_of(stage: Stage) -> Stage:
    """The stage that made this one's module: itself, unless its pass changed nothing."""
    while not stage.changed and stage._previous:
        stage = stage._previous
    return stage


def stage_picture(stage: Stage) -> Picture:
    maker = maker_of(stage)
    heading = f"Stage {stage.index}, as {maker.name} left it" if maker._previous else "The input"
    if maker is not stage:
        heading += f" ({count_of(stage.index - maker.index, 'later pass', 'later passes')} changed nothing)"
    heading += ". It does not verify." * (not stage.valid)
    return stack(prose(heading, "heading"), text_picture(stage._module, stage._faulty_ops))


def stage_diff(stage: Stage) -> Picture:
    if stage._previous is None:
        return stack("This is the input: no pass has run yet.", text_picture(stage._module, stage._faulty_ops))
    if not stage.changed:
        return prose(f"{stage.name} changed nothing.")
    modules = stage._previous._module, stage._module
    heading = prose(f"{stage.name}: {changes_between(*modules).summary}", "heading")
    return stack(heading, diff_picture(*modules, stage._faulty_ops))


def bookkeeping_stages(stages: list[Stage]) -> set[int]:
    """Those that only work out shapes. While shape code is attached to the ops, every pass is busy with that."""
    found, attached = set(), False
    for stage in stages:
        attached = attached or stage.name.startswith("torch-reify-")
        if attached or is_shape_bookkeeping(stage.name):
            found.add(stage.index)
        attached = attached and stage.name != "torch-drop-abstract-interp-calculations"
    return found


def trace_picture(trace: "Trace") -> Picture:
    first, *rest = stages = trace.stages
    bookkeeping = bookkeeping_stages(stages)
    shown = {stage for stage in rest if stage.changed and (stage.index not in bookkeeping or not stage.valid)}
    lines_each = max(_LINES_IN_A_TRACE // (len(shown) + 1), 20)
    rows = [folded(f"0. input: {_contents(first)}", text_picture(first._module, first._faulty_ops, lines_each))]
    for is_shown, group in groupby(rest, key=shown.__contains__):
        run = list(group)
        rows += [_pass_row(stage, lines_each) for stage in run] if is_shown else [_quiet_row(run)]
    changed = sum(stage.changed for stage in rest)
    ran = f"{count_of(len(rest), 'pass', 'passes')} ran, and {changed} changed the IR" if rest else "no pass ran"
    return stack(
        prose(f"@{trace._entry}: {ran}.", "heading"),
        *(prose(warning, "warn") for warning in warnings(first._module)),
        stack(*rows, tight=True),
        trace.failure._picture() if trace.failure else None,
    )


def _contents(stage: Stage) -> str:
    module = stage._module
    return f"{count_of(len(module.ops) - 1, 'op')}{f' in {listed(module.dialects)}' if module.dialects else ''}"


def _pass_row(stage: Stage, most_lines: int) -> Picture:
    assert stage._previous
    before, after = stage._previous._module, stage._module
    if max(len(before.ops), len(after.ops)) > _MOST_OPS_TO_DIFF:
        diff = prose(f"It is large: see `trace.stages[{stage.index}].diff()` or `irviz.explore(trace)`.")
    else:
        diff = diff_picture(before, after, stage._faulty_ops, most_lines)
    title = f"{stage.index}. {stage.name}: {_contents(stage)}{'' if stage.valid else '  ✗ does not verify'}"
    return folded(title, stack(prose(describe_pass(stage.name), "muted"), diff))


def _quiet_row(stages: list[Stage]) -> Picture:
    did = "only worked out shapes" if any(stage.changed for stage in stages) else "changed nothing"
    names = prose("\n".join(f"{stage.index}. {stage.name}" for stage in stages), "muted")
    return folded(f"  {count_of(len(stages), 'pass', 'passes')} {did}", names, muted=True)
