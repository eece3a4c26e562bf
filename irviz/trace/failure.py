"""A lowering that did not reach its goal."""

from dataclasses import dataclass

from irviz.compiler.protocol import Failed, FailureKind
from irviz.trace.stage import Stage


@dataclass(frozen=True, eq=False)
class Failure:
    _report: Failed
    _stages: list[Stage]

    @property
    def kind(self) -> FailureKind:
        return self._report.kind

    @property
    def pass_name(self) -> str:
        return self._report.pass_name

    @property
    def message(self) -> str:
        """The compiler's words."""
        return self._report.message

    @property
    def explanation(self) -> str:
        """The cause in plain words, and what to try."""
        return self.message
