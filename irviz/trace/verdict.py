"""What running every stage showed."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from irviz.analysis.compare import Tolerance
from irviz.ir import Op

Outcome = Literal["agrees", "differs", "undefined", "aborts", "incomplete"]
Status = Literal["reference", "same", "differs", "undefined", "aborts", "not run", "invalid"]


@dataclass(frozen=True)
class StageResult:
    index: int
    name: str
    changed: bool
    status: Status
    detail: str = ""
    results: tuple[np.ndarray, ...] | None = None


@dataclass(frozen=True, eq=False)
class Verdict:
    outcome: Outcome
    culprit: str | None
    """The pass to blame."""
    explanation: str
    """In plain words, with the op and one element where they are known."""
    inputs: tuple[np.ndarray, ...]
    """`trace.check(*verdict.inputs)` repeats the finding."""
    expected: tuple[np.ndarray, ...] | None
    """The input stage's results."""
    actual: tuple[np.ndarray, ...] | None
    """The results of the last stage that ran."""
    stages: tuple[StageResult, ...]
    """One for each of `trace.stages`."""
    tolerance: str
    """How results were compared, in words."""
    op: str | None = None
    """The name of the first op that goes wrong."""
    element: tuple[int, ...] | None = None
    """The index of one wrong element, in result number `result`."""
    result: int = 0
    _culprit_index: int | None = None
    _op: Op | None = None
    _tolerance: Tolerance = Tolerance()
