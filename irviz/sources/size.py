"""Refuse at once a source that is too large or too deeply nested."""

import re

import numpy as np

from irviz import limits
from irviz.errors import LimitExceeded
from irviz.sources.lexing import COMMENT, STRING

_STRINGS_AND_COMMENTS = re.compile(f"{STRING}|{COMMENT}|->|[<>]=")
_STEPS = np.zeros(256, np.int8)
_STEPS[list(b"([{<")], _STEPS[list(b")]}>")] = 1, -1
_OTHER_BYTES = bytes(np.flatnonzero(_STEPS == 0).tolist())
# Generic form opens two brackets for each region, and types and attributes nest inside the last.
_BRACKETS_PER_LEVEL = 3


def check_size(byte_count: int) -> None:
    if byte_count > limits.SOURCE_BYTES:
        raise LimitExceeded(
            f"This source is {byte_count:,} bytes, and the limit is {limits.SOURCE_BYTES:,}. "
            "Cut the program down, or raise irviz.limits.SOURCE_BYTES."
        )


def check_nesting(text: str) -> None:
    """MLIR's parser recurses on brackets, and overflows its stack."""
    brackets = _STRINGS_AND_COMMENTS.sub("", text).encode(errors="ignore").translate(None, _OTHER_BYTES)
    depth = _STEPS[np.frombuffer(brackets, np.uint8)].cumsum(dtype=np.int32).max(initial=0)
    if depth > (limit := limits.NESTING_DEPTH * _BRACKETS_PER_LEVEL):
        raise LimitExceeded(
            f"Brackets are nested {depth:,} deep, and the limit is {limit:,}. "
            "Flatten the program, or raise irviz.limits.NESTING_DEPTH."
        )
