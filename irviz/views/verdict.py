"""A verdict: its sentence, and a table of the stages."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from html import escape

import numpy as np

from irviz.analysis.comparison import StageResult
from irviz.views.picture import Picture, Tone, beside, folded, prose, stack

TONES: dict[str, Tone] = {"agrees": "good", "incomplete": "warn", "differs": "bad", "undefined": "bad", "aborts": "bad"}

_STATUSES: dict[str, tuple[str, str]] = {
    "reference": ("● the reference", "muted"),
    "same": ("✓ same", "good"),
    "differs": ("✗ differs", "bad"),
    "undefined": ("✗ undefined", "bad"),
    "aborts": ("✗ aborts", "bad"),
    "not run": ("? not run", "warn"),
    "invalid": ("! does not verify", "warn"),
}
_MOST_PRINTED_ELEMENTS = 24


def table(header: Sequence[str], rows: Sequence[Sequence[tuple[str, str]]]) -> Picture:
    """Each cell is its text and a CSS class."""
    head = "".join(f"<th>{escape(title)}</th>" for title in header)
    body = "".join(
        "<tr>" + "".join(f'<td class="{style}">{escape(text)}</td>' for text, style in row) + "</tr>" for row in rows
    )
    lines = [header, *([text for text, _ in row] for row in rows)]
    widths = [max(len(line[column]) for line in lines) for column in range(len(header))]
    text = "\n".join("  " + "  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
    html = f'<table class="irviz-table"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
    return Picture(html, text, styles=("verdict.css",))


def stage_table(stages: Sequence[StageResult], culprit_index: int | None) -> Picture:
    rows, said = [], ""
    for stage in stages:
        if stage.changed:
            words, style = _STATUSES[stage.status]
            blamed = stage.index == culprit_index
            name = (f"{stage.name}  ← to blame", "name bad") if blamed else (stage.name, "name")
            rows.append(
                [(str(stage.index), "muted"), name, (words, style), (stage.detail * (stage.detail != said), "")]
            )
            said = stage.detail
    return table(["stage", "pass", "result", ""], rows)


def verdict_picture(
    outcome: str,
    explanation: str,
    tolerance: str,
    stages: Sequence[StageResult],
    culprit_index: int | None,
    inputs: Mapping[str, np.ndarray],
    expected_and_actual: tuple[np.ndarray, np.ndarray] | None,
) -> Picture:
    unchanged = sum(not stage.changed for stage in stages)
    hidden = f"{unchanged} {'pass' if unchanged == 1 else 'passes'} changed nothing. " if unchanged else ""
    return stack(
        prose(f"{outcome}: {explanation}", TONES[outcome]),
        _values(expected_and_actual),
        stage_table(stages, culprit_index),
        prose(hidden + tolerance, "muted") if hidden or tolerance else None,
        _inputs(inputs),
    )


def _printed(name: str, array: np.ndarray) -> str:
    prefix = f"  {name} = "
    return prefix + np.array2string(array, separator=", ", prefix=prefix, threshold=_MOST_PRINTED_ELEMENTS, edgeitems=2)


def _values(expected_and_actual: tuple[np.ndarray, np.ndarray] | None) -> Picture | None:
    from irviz.views.tensors import tensor_picture

    if expected_and_actual is None:
        return None
    expected, actual = expected_and_actual
    pictures = [
        tensor_picture(array, title=title, against=other if other.shape == array.shape else None)
        for title, array, other in (("should be", expected, actual), ("is", actual, expected))
    ]
    return replace(beside(pictures), text="")  # a terminal has the element in the sentence


def _inputs(inputs: Mapping[str, np.ndarray]) -> Picture | None:
    from irviz.views.tensors import tensor_picture

    if not inputs:
        return None
    pictures = beside([tensor_picture(array, title=name) for name, array in inputs.items()])
    closed = folded("Inputs (verdict.inputs)", pictures)
    text = "\n".join(["Inputs:", *(_printed(name, array) for name, array in inputs.items())])
    return Picture(closed.html, text, styles=closed.styles)
