"""Python's own numbers and strings, and what a program can ask about a tensor."""

import math
import operator
from typing import Any

import numpy as np

from irviz.executor.dialects.torch.checks import in_declared_rank, size_of
from irviz.executor.dialects.torch.dtypes import CODES, INT64, Array, Number, common_dtype, dtype_named
from irviz.executor.dialects.torch.registry import aten, table
from irviz.executor.primitives.sizes import require
from irviz.executor.rules import rule
from irviz.ir import Type
from irviz.ir.types import is_float

SCALAR_KINDS = {"!torch.int": int, "!torch.float": float, "!torch.bool": bool}


def nonzero(divisor: int) -> int:
    require(divisor, "an integer is divided by zero")
    return divisor


def wrapped(number: Any) -> Any:
    """A `!torch.int` has 64 bits."""
    return (number + 2**63) % 2**64 - 2**63 if type(number) is int else number


def item(x: Array) -> Number:
    require(x.size == 1, "only a tensor of one element is a number, but this one is {}", x)
    return x.item()


table(
    aten,
    {
        "add add.int add.float add.float_int add.str": lambda a, b: wrapped(a + b),
        "sub sub.int sub.float": lambda a, b: wrapped(a - b),
        "mul mul.int mul.float mul.float_int mul.int_float": lambda a, b: wrapped(a * b),
        "div div.int div.float": lambda a, b: float(np.divide(a, b)),
        "floordiv.int": lambda a, b: a // nonzero(b),
        "remainder.int": lambda a, b: a % nonzero(b),
        "pow.int_float": lambda a, b: float(np.float_power(a, b)),
        "neg.int neg.float": lambda a: -a,
        "sqrt.int": lambda a: float(np.sqrt(a)),
        "log.int": lambda a: float(np.log(a)),
        "ceil.float ceil.Scalar": lambda a: math.ceil(a),
        "eq eq.int eq.float eq.bool eq.str eq.device eq.int_list": operator.eq,
        "ne ne.int ne.float_int ne.bool ne.str ne.int_list": operator.ne,
        "lt lt.int lt.float lt.float_int": operator.lt,
        "le le.int": operator.le,
        "gt gt.int gt.float gt.float_int": operator.gt,
        "ge ge.int ge.float ge.float_int": operator.ge,
        "__and__.bool": operator.and_,
        "__or__.bool": operator.or_,
        "__not__": operator.not_,
        "__is__": operator.is_,
        "__isnot__": operator.is_not,
        "__range_length": lambda start, stop, step: len(range(start, stop, nonzero(step))),
        "__derive_index": lambda index, start, step: start + index * step,
        "Int.Scalar Int.float Int.bool": lambda a: int(a),
        "Float.Scalar Float.str": lambda a: float(a),
        "Bool.int Bool.float": lambda a: bool(a),
        "Int.Tensor IntImplicit": lambda x: int(item(x)),
        "Float.Tensor FloatImplicit": lambda x: float(item(x)),
        "Bool.Tensor": lambda x: bool(item(x)),
        "_local_scalar_dense": lambda x: item(x.ravel()[:1]),
        "str": lambda a: str(a),
        "join": lambda separator, parts: separator.join(parts),
        "size": lambda x: list(x.shape),
        "size.int sym_size.int": size_of,
        "dim": lambda x: x.ndim,
        "numel": lambda x: x.size,
        "is_floating_point": lambda x: is_float(x.dtype),
        "_shape_as_tensor": lambda x: np.array(x.shape, INT64),
        "prim::max.int prim::max.self_int": lambda *numbers: max(*numbers),
        "prim::min.int prim::min.self_int": lambda *numbers: min(*numbers),
        "prim::abs.Scalar": lambda a: abs(a),
        "prim::NumToTensor.Scalar": lambda a, *, result_type: in_declared_rank(np.array(a), result_type),
        "prim::dtype": lambda x: CODES[x.dtype],
        "prim::device": lambda x: "cpu",
        "prim::layout": lambda x: 0,
        "prim::tolist": lambda x, *kinds: x.tolist(),
    },
)


@aten("item ScalarImplicit")
def declared_item(x: Array, *, result_type: Type) -> Number:
    number = item(x)
    return wrapped(SCALAR_KINDS.get(result_type.text, type(number))(number))


@aten("format")
def format_string(template: str, *values: Any) -> str:
    for value in values:
        template = template.replace("{}", str(value), 1)
    return template


@rule("torch.promote_dtypes")
def promote_dtypes(ranks: list[int | None], codes: list[int]) -> int:
    """A rank of none stands for a number."""
    examples = [np.zeros([1] * (rank or 0), dtype_named(code, INT64)) for rank, code in zip(ranks, codes, strict=True)]
    return CODES[common_dtype(*(x.item() if rank is None else x for rank, x in zip(ranks, examples, strict=True)))]
