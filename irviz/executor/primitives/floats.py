"""Float functions, computed in f64 so that every narrower type gets the correctly rounded value."""

from collections.abc import Callable
from importlib import import_module

import numpy as np

FloatFunction = Callable[..., np.ndarray]


def in_f64(function: FloatFunction) -> FloatFunction:
    def rounded(*operands: np.ndarray) -> np.ndarray:
        return np.asarray(function(*(operand.astype(np.float64) for operand in operands))).astype(operands[0].dtype)

    return rounded


def special(name: str) -> FloatFunction:
    """A function of `scipy.special`, which is slow to import."""
    return lambda *operands: getattr(import_module("scipy.special"), name)(*operands)


def logistic(operand: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-operand))
