"""Rules that are just a function of their operands."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np


def table(register: Callable[[str], Callable[[Any], Any]], naming: str, functions: Mapping[str, Any]) -> None:
    """Register each function under `naming.format(its key)`."""
    for name, function in functions.items():
        register(naming.format(name))(_without_keywords(function) if isinstance(function, np.ufunc) else function)


def _without_keywords(ufunc: np.ufunc) -> Callable[..., Any]:
    """The interpreter would take a ufunc's options for attributes."""
    return lambda *operands: ufunc(*operands)
