"""What every kind of exercise shares."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from irviz.course.feedback import Feedback
from irviz.errors import IrvizError
from irviz.views.text import code_picture


@dataclass(frozen=True, kw_only=True, eq=False)
class Exercise(ABC):
    why: str = ""
    """Said after a right answer."""
    hint: str = ""
    """Said after a wrong answer that matches no known misconception."""

    def check(self, answer: Any = ...) -> Feedback:
        """Grade an answer. `...`, alone or in place of any part of it, stands for no answer yet."""
        if _is_blank(answer):
            return self._invite()
        try:
            return self._grade(answer)
        except IrvizError as error:
            # A syntax error goes on with the line and a caret under it, which need a fixed-width font.
            first, _, rest = str(error).partition("\n")
            return Feedback("wrong", first, (code_picture(rest, "text") if rest.strip() else None,))

    @abstractmethod
    def _invite(self) -> Feedback:
        """Show what the exercise is about, without giving it away."""

    @abstractmethod
    def _grade(self, answer: Any) -> Feedback:
        """An IrvizError raised here is the answer's fault, and becomes feedback."""


def _is_blank(answer: Any) -> bool:
    if isinstance(answer, str):
        return not answer.strip() or any("..." in line.partition("//")[0] for line in answer.splitlines())
    if isinstance(answer, list | tuple):
        return any(map(_is_blank, answer))
    return answer is ... or answer is None
