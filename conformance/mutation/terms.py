"""What one op makes of single numbers, as terms for z3. Written from the specifications, apart from the executor."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import z3

from irviz.ir import Op
from irviz.ir.traits import ops
from irviz.ir.traits.numbers import predicate

FALSE = z3.BoolVal(False)
_FLOATS = {"float16": z3.Float16(), "float32": z3.Float32(), "float64": z3.Float64()}
_NEAREST = z3.RNE()


class Unknown(Exception):
    """The program holds something that has no model here, so nothing is proved."""


class Term(NamedTuple):
    number: Any
    poison: Any = FALSE


class Made(NamedTuple):
    term: Term
    stops: Any = FALSE
    """When the op has undefined behaviour."""


def sort_of(dtype: np.dtype | None) -> Any:
    if dtype is not None and dtype.kind in "biu":
        return z3.BitVecSort(1 if dtype.kind == "b" else 8 * dtype.itemsize)
    if dtype is None or dtype.name not in _FLOATS:
        raise Unknown(dtype)
    return _FLOATS[dtype.name]


def term_of(number: Any) -> Term:
    array = np.asarray(number)
    sort = sort_of(array.dtype)
    if array.dtype.kind != "f":
        return Term(z3.BitVecVal(int(array), sort))
    bits = z3.BitVecVal(int(array.view(f"u{array.itemsize}")), 8 * array.itemsize)
    return Term(z3.simplify(z3.fpBVToFP(bits, sort)))


def either(*conditions: Any) -> Any:
    possible = [each for each in conditions if not z3.is_false(each)]
    return z3.Or(possible) if possible else FALSE


def are_equal(one: Any, other: Any) -> Any:
    """As irviz compares, with no tolerance: NaN equals NaN, and -0.0 equals 0.0."""
    return z3.Or(one == other, z3.fpEQ(one, other)) if z3.is_fp(one) else one == other


def _bit(condition: Any) -> Any:
    return z3.If(condition, z3.BitVecVal(1, 1), z3.BitVecVal(0, 1))


def _extreme(beats: Callable[[Any, Any], Any], is_winning_zero: Callable[[Any], Any]) -> Callable[[Any, Any], Any]:
    """NaN wins, and -0.0 is less than 0.0."""
    return lambda a, b: z3.If(z3.Or(z3.fpIsNaN(a), beats(a, b), z3.And(z3.fpEQ(a, b), is_winning_zero(a))), a, b)


def _some(name: str, a: Any, b: Any) -> Any:
    """Rounding and dividing are too slow to solve bit by bit. What holds for any function holds for the real one."""
    return z3.Function(name, a.sort(), b.sort(), a.sort())(a, b)


def _first_that_holds(*cases: tuple[Any, Any], otherwise: Any) -> Any:
    for condition, number in reversed(cases):
        otherwise = z3.If(condition, number, otherwise)
    return otherwise


def _sum(a: Any, b: Any) -> Any:
    """IEEE 754's special cases, and otherwise some number."""
    zero, rounded = z3.fpPlusZero(a.sort()), _some("sum", a, b)
    return _first_that_holds(
        (z3.Or(z3.fpIsNaN(a), z3.fpIsNaN(b), z3.And(z3.fpIsInf(a), a == -b)), z3.fpNaN(a.sort())),
        (z3.And(a == -zero, b == -zero), -zero),
        (z3.fpEQ(a, -b), zero),
        (z3.fpIsZero(a), b),
        (z3.fpIsZero(b), a),
        otherwise=z3.If(z3.fpIsNaN(rounded), zero, rounded),
    )


def _difference(a: Any, b: Any) -> Any:
    """The other way round it has the other sign, unless it is zero."""
    return _sum(a, -b) if a.get_id() <= b.get_id() else z3.If(z3.fpEQ(a, b), _sum(a, -b), -_sum(b, -a))


def _product(a: Any, b: Any) -> Any:
    one, other = z3.fpAbs(a), z3.fpAbs(b)
    size = _first_that_holds(
        (z3.Or(z3.fpIsNaN(a), z3.fpIsNaN(b)), z3.fpNaN(a.sort())),
        (z3.And(z3.fpIsZero(a), other < z3.fpPlusInfinity(a.sort())), one),
        (z3.And(z3.fpIsZero(b), one < z3.fpPlusInfinity(a.sort())), other),
        otherwise=z3.fpAbs(_some("product", one, other)),
    )
    return z3.If(z3.Xor(z3.fpIsNegative(a), z3.fpIsNegative(b)), -size, size)


def _by_name(table: dict[frozenset[str], Callable[..., Any]]) -> dict[str, Callable[..., Any]]:
    return {name: meaning for names, meaning in table.items() for name in names}


_larger, _smaller = _extreme(z3.fpGT, z3.fpIsPositive), _extreme(z3.fpLT, z3.fpIsNegative)
_ON_FLOATS = _by_name({
    ops(arith="addf", stablehlo="add", chlo="broadcast_add", tosa="add", onnx="Add"): _sum,
    ops(arith="subf", stablehlo="subtract", chlo="broadcast_subtract", tosa="sub", onnx="Sub"): _difference,
    ops(arith="mulf", stablehlo="multiply", chlo="broadcast_multiply", tosa="mul", onnx="Mul"): (
        lambda a, b, *shift: _product(a, b)
    ),
    ops(arith="divf", stablehlo="divide", chlo="broadcast_divide", onnx="Div"): lambda a, b: _some("quotient", a, b),
    ops(arith="negf", stablehlo="negate", onnx="Neg"): operator.neg,
    ops(math="absf", stablehlo="abs", tosa="abs", onnx="Abs"): z3.fpAbs,
    ops(math="floor", stablehlo="floor", tosa="floor"): lambda a: z3.fpRoundToIntegral(z3.RTN(), a),
    ops(math="ceil", stablehlo="ceil", tosa="ceil"): lambda a: z3.fpRoundToIntegral(z3.RTP(), a),
    ops(arith="maximumf", stablehlo="maximum"): _larger,
    ops(arith="minimumf", stablehlo="minimum"): _smaller,
    ops(stablehlo="clamp"): lambda low, a, high: _smaller(_larger(a, low), high),
})  # fmt: skip
_ON_INTEGERS = {
    "arith.addi": operator.add, "arith.subi": operator.sub, "arith.muli": operator.mul,
    "arith.andi": operator.and_, "arith.ori": operator.or_, "arith.xori": operator.xor,
    "arith.maxsi": lambda a, b: z3.If(a > b, a, b), "arith.minsi": lambda a, b: z3.If(a < b, a, b),
    "arith.maxui": lambda a, b: z3.If(z3.UGT(a, b), a, b), "arith.minui": lambda a, b: z3.If(z3.ULT(a, b), a, b),
}  # fmt: skip
_DIVISIONS = ops(arith="divsi divui remsi remui")
_SHIFTS = {"arith.shli": operator.lshift, "arith.shrsi": operator.rshift, "arith.shrui": z3.LShR}
_SELECTS = ops(arith="select", stablehlo="select", chlo="broadcast_select", tosa="select", onnx="Where")
_ORDERS = {"eq": z3.fpEQ, "gt": z3.fpGT, "ge": z3.fpGEQ, "lt": z3.fpLT, "le": z3.fpLEQ}
_INTEGER_ORDERS = {
    "eq": operator.eq, "ne": operator.ne, "slt": operator.lt, "sle": operator.le, "sgt": operator.gt,
    "sge": operator.ge, "ult": z3.ULT, "ule": z3.ULE, "ugt": z3.UGT, "uge": z3.UGE,
}  # fmt: skip
_NAMED_ORDERS = {
    "tosa.equal": "oeq", "tosa.greater": "ogt", "tosa.greater_equal": "oge", "onnx.Equal": "oeq", "onnx.Less": "olt",
    "onnx.LessOrEqual": "ole", "onnx.Greater": "ogt", "onnx.GreaterOrEqual": "oge",
}  # fmt: skip
_DIRECTIONS = {"EQ": "oeq", "NE": "une", "GT": "ogt", "GE": "oge", "LT": "olt", "LE": "ole"}
_HARMLESS = ("predicate", "comparison_direction")


def modelled(op: Op, operands: Sequence[Term], sort: Any) -> Made | None:
    """None for an op that has no formula here, or that has an attribute which might change its meaning."""
    if any(name not in _HARMLESS and value not in ("none", "FLOAT", False) for name, value in op.attributes.items()):
        return None
    numbers, poison = [each.number for each in operands], either(*(each.poison for each in operands))
    if op.label in _SELECTS:
        choice, *arms = operands
        number, chosen = (z3.If(choice.number == 1, *part) for part in zip(*arms, strict=True))
        return Made(Term(number, either(choice.poison, z3.simplify(chosen))))
    if op.name in _SHIFTS:
        return Made(Term(_SHIFTS[op.name](*numbers), either(poison, z3.UGE(numbers[1], sort.size()))))
    if op.name in _DIVISIONS:
        a, b = numbers
        overflows = z3.And(a == 1 << sort.size() - 1, b == -1) if op.name.endswith("si") else FALSE
        number = _some(op.name, a, b)
        if op.name == "arith.remsi":  # it may be that this one case is not undefined
            return Made(Term(number, either(poison, overflows)), either(b == 0, operands[1].poison))
        return Made(Term(number, poison), either(b == 0, overflows, operands[1].poison))
    number = (_on_floats if z3.is_fp(numbers[0]) else _on_integers)(op, numbers, sort)
    return None if number is None else Made(Term(number, poison))


def _on_floats(op: Op, numbers: Sequence[Any], sort: Any) -> Any:
    if op.name in ("arith.extf", "arith.truncf"):
        return z3.fpFPToFP(_NEAREST, numbers[0], sort)
    asked = predicate(op) or _NAMED_ORDERS.get(op.label) or _DIRECTIONS.get(op.attributes.get("comparison_direction"))
    if asked and (asked[1:] in _ORDERS or asked[1:] == "ne"):
        a, b = numbers
        holds = z3.Or(a < b, a > b) if asked[1:] == "ne" else _ORDERS[asked[1:]](a, b)
        return _bit(z3.Or(holds, z3.fpIsNaN(a), z3.fpIsNaN(b)) if asked[0] == "u" else holds)
    return _ON_FLOATS[op.label](*numbers) if op.label in _ON_FLOATS else None


def _on_integers(op: Op, numbers: Sequence[Any], sort: Any) -> Any:
    if op.name == "arith.cmpi":
        return _bit(_INTEGER_ORDERS[predicate(op)](*numbers))
    if op.name in ("arith.extsi", "arith.extui", "arith.trunci", "arith.index_cast"):
        if (more := sort.size() - numbers[0].size()) < 0:
            return z3.Extract(sort.size() - 1, 0, numbers[0])
        return (z3.ZeroExt if op.name == "arith.extui" else z3.SignExt)(more, numbers[0])
    return _ON_INTEGERS[op.name](*numbers) if op.name in _ON_INTEGERS else None
