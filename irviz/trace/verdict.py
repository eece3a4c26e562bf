"""What running every stage showed."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from irviz.analysis.compare import Tolerance
from irviz.analysis.comparison import StageResult
from irviz.ir import Op
from irviz.views.picture import Picture
from irviz.views.verdict import verdict_picture

Outcome = Literal["agrees", "differs", "undefined", "aborts", "incomplete"]


@dataclass(frozen=True, eq=False, repr=False)
class Verdict:
    """What `trace.check` returns."""

    outcome: Outcome
    culprit: str | None
    """The pass to blame, or "import" when the input stage already disagrees with the framework that it came from."""
    explanation: str
    """In plain words, with the op and one element where they are known."""
    inputs: tuple[np.ndarray, ...] = ()
    """`trace.check(*verdict.inputs)` repeats the finding."""
    expected: tuple[np.ndarray, ...] | None = None
    """The input stage's results, or the framework's when the import is to blame."""
    actual: tuple[np.ndarray, ...] | None = None
    """The results of the last stage that gave any."""
    stages: tuple[StageResult, ...] = ()
    """One for each of `trace.stages`."""
    tolerance: str = ""
    """How results were compared, in words."""
    op: str | None = None
    """The name of the first op that goes wrong."""
    element: tuple[int, ...] | None = None
    """The index of one wrong element, in result number `result`."""
    result: int = 0
    _culprit_index: int | None = None
    _op: Op | None = None
    """In the culprit's stage."""
    _input_names: tuple[str, ...] = ()
    _only_special_values: bool = False
    _tolerance: Tolerance = Tolerance()

    def _picture(self) -> Picture:
        inputs = dict(zip(self._input_names, self.inputs, strict=False))
        shown = self._culprit_index is not None and self.stages[self._culprit_index].results or self.actual
        pair = None
        if self.outcome == "differs" and self.expected and shown and self.result < min(len(self.expected), len(shown)):
            pair = (self.expected[self.result], shown[self.result])
        return verdict_picture(
            self.outcome, self.explanation, self.tolerance, self.stages, self._culprit_index, inputs, pair
        )

    def _repr_html_(self) -> str:
        return self._picture()._repr_html_()

    def __repr__(self) -> str:
        return self._picture().text
