"""Ops with no rule of their own: variants of ops that have one, and whatever PyTorch can run."""

import re
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from irviz.errors import CannotRun
from irviz.executor.dialects.torch.dispatcher import through_pytorch
from irviz.executor.dialects.torch.dtypes import Array, cast
from irviz.executor.primitives.sizes import require
from irviz.executor.rules import FALLBACKS, RULES, Rule
from irviz.ir import Op

_VARIANT = re.compile(r"(?P<stem>torch\.aten\.\w*?[^_])(?P<suffix>_|_copy)(?P<overload>\.\w+)?")
_RANDOM = re.compile(
    r"torch\.(valsem\.)?aten\.(rand(n|int|om|perm)?(_like)?|bernoulli|multinomial|uniform|exponential|normal\w*)_?(\..*)?"
)


@cache
def rule_for(name: str) -> Rule | None:
    if name in RULES:
        return RULES[name]
    if _RANDOM.fullmatch(name):
        return Rule(random)
    if (variant := _VARIANT.fullmatch(name)) and (base := RULES.get(variant["stem"] + (variant["overload"] or ""))):
        return in_place(base) if variant["suffix"] == "_" else copying(base)
    if name.startswith(("torch.aten.", "torch.prims.")):
        return Rule(through_pytorch if find_spec("torch") else needs_pytorch)
    return None


def applied(base: Rule, operands: tuple[Any, ...], op: Op) -> Any:
    return base.function(*operands, **dict.fromkeys(base.keywords, op.results[0].type))


def in_place(base: Rule) -> Rule:
    """`add_` is `add`, written to its first operand. A `!torch.vtensor` is a value, which nothing changes."""

    def run(x: Array, *operands: Any, op: Op) -> Array:
        result = cast(applied(base, (x, *operands), op), x.dtype)
        if op.operands[0].type.text.startswith("!torch.vtensor"):
            return result
        if np.shares_memory(result, x) and result is not x:
            raise CannotRun(f"{op.label} changes a tensor's shape in place, which the executor does not model")
        require(result.shape == x.shape, "a result of shape {} cannot be written in place to {}", result, x)
        x[...] = result
        return x

    return Rule(run)


def copying(base: Rule) -> Rule:
    """`view_copy` is `view`, sharing nothing with its operand."""

    def run(*operands: Any, op: Op) -> Any:
        result = applied(base, operands, op)
        return [np.array(part) for part in result] if isinstance(result, list) else np.array(result)

    return Rule(run)


def random(*operands: Any, op: Op) -> None:
    raise CannotRun(f"{op.label} is random, so no two runs can be compared")


def needs_pytorch(*operands: Any, op: Op) -> None:
    raise CannotRun(f"the executor has no rule of its own for {op.label}. PyTorch can run it: pip install irviz[torch]")


FALLBACKS["torch"] = lambda op: rule_for(op.label)
FALLBACKS["aten"] = lambda op: rule_for(f"torch.{op.label}")
