"""What each pass does, in a sentence."""

import tomllib
from functools import cache
from pathlib import Path

_HERE = Path(__file__).parent


@cache
def _sections() -> dict[str, dict[str, str]]:
    return tomllib.loads((_HERE / "catalogue.toml").read_text(encoding="utf-8"))


def describe_pass(name: str) -> str:
    """Empty for a pass that the catalogue does not describe."""
    return next((section[name] for section in _sections().values() if name in section), "")


def is_shape_bookkeeping(name: str) -> bool:
    """Whether the pass only works out shapes and dtypes, so that a reader can skip it."""
    return name in _sections()["shape-bookkeeping"]


def known_pass_names() -> list[str]:
    """The passes and named pipelines of the pinned compiler, which has no call that lists them."""
    return (_HERE / "pass_names.txt").read_text(encoding="utf-8").split()
