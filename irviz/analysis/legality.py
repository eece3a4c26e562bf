"""Made-up inputs must not take the source itself outside what its specification defines."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from irviz.errors import UndefinedBehaviour
from irviz.ir import Op
from irviz.ir.types import is_float

_CONVERSION = re.compile(r"aten\.(to\.|_to_copy|type_as)|convert|onnx\.Cast")


def illegal_conversion_watch(op: Op, operands: Sequence[Any], results: Sequence[Any]) -> None:
    """A listener. The front ends give some integer for NaN or 3e9, but promise none, so a pass may give another."""
    if not operands or not results or not _CONVERSION.search(op.label):
        return
    given, converted = operands[0], results[0]
    if (
        isinstance(given, np.ndarray)
        and is_float(given.dtype)
        and getattr(converted, "dtype", given.dtype).kind in "iu"
    ):
        whole, info = np.trunc(given.astype(np.float64)), np.iinfo(converted.dtype)
        if not ((whole >= info.min) & (whole < info.max + 1)).all():
            raise UndefinedBehaviour(f"{op.label} is given a float that {converted.dtype} cannot hold", op)
