"""The course's programs and exercises, by name."""

import difflib
from collections.abc import Collection
from functools import cache
from importlib import import_module
from importlib.resources import files
from pkgutil import iter_modules
from typing import Any

from irviz.course import lessons
from irviz.course.exercises.exercise import Exercise
from irviz.course.feedback import Feedback
from irviz.errors import UsageError


def program(name: str) -> str:
    """The text of one of the lessons' programs, such as "prelu"."""
    found = {file.name.partition(".")[0]: file for file in (files("irviz.course") / "programs").iterdir()}
    return found[_known("program", name, found)].read_text(encoding="utf-8")


def check(name: str, answer: Any = ...) -> Feedback:
    """Grade an answer to one of the lessons' exercises. `...` stands for no answer yet."""
    return exercises()[_known("exercise", name, exercises())].check(answer)


@cache
def exercises() -> dict[str, Exercise]:
    modules = [import_module(f"{lessons.__name__}.{found.name}") for found in iter_modules(lessons.__path__)]
    return {name: exercise for module in modules for name, exercise in module.EXERCISES.items()}


def _known(kind: str, name: Any, names: Collection[str]) -> str:
    if not isinstance(name, str) or name not in names:
        nearest = difflib.get_close_matches(str(name), names, cutoff=0)
        raise UsageError(f"The course has no {kind} named {name!r}. Nearest: {', '.join(nearest)}.")
    return name
