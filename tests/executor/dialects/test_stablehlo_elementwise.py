"""Against StableHLO's reference interpreter, at the edges of every dtype."""

import numpy as np
import pytest

from irviz.errors import UndefinedBehaviour
from irviz.ir.types import DTYPES
from tests.executor.dialects.snippets import (
    FLOATS,
    INTEGERS,
    SIGNED,
    assert_same,
    edge_pairs,
    edge_values,
    program,
    run,
)
from tests.oracles.stablehlo import run_reference

NUMBERS = INTEGERS + FLOATS
ALL = ("i1", *NUMBERS)
APPROXIMATE = "atan2 cbrt cosine exponential exponential_minus_one log log_plus_one logistic power rsqrt sine tan tanh"
UNARY = {
    "abs sign": SIGNED + FLOATS,
    "negate": NUMBERS,
    "not": ("i1", *INTEGERS),
    "popcnt count_leading_zeros": INTEGERS,
    "ceil floor round_nearest_afz round_nearest_even sqrt real imag": FLOATS,
    "cbrt cosine exponential exponential_minus_one log log_plus_one logistic rsqrt sine tan tanh": FLOATS,
}
BINARY = {
    "add multiply maximum minimum": ALL,
    "subtract divide remainder power": NUMBERS,
    "and or xor": ("i1", *INTEGERS),
    "shift_left shift_right_arithmetic shift_right_logical": INTEGERS,
    "atan2": FLOATS,
}


def rows(table):
    return [(name, elements) for names, elements in table.items() for name in names.split()]


def agree(text, arrays, ulps=0):
    assert_same(run(text, *arrays), run_reference(text, arrays), ulps)


@pytest.mark.parametrize(("name", "elements"), rows(UNARY))
def test_unary(name, elements):
    for element in elements:
        text = program("12xT -> 12xT", f'%r = "stablehlo.{name}"(%a) : $$', element)
        agree(text, [edge_values(element)], 2 * (name in APPROXIMATE.split()))


@pytest.mark.parametrize(("name", "elements"), rows(BINARY))
def test_binary(name, elements):
    for element in elements:
        lhs, rhs = edge_pairs(element)
        if name in ("divide", "remainder") and element in INTEGERS:
            rhs[rhs == 0] = 5
        text = program("144xT, 144xT -> 144xT", f'%r = "stablehlo.{name}"(%a, %b) : $$', element)
        agree(text, [lhs, rhs], 2 * (name in APPROXIMATE.split()))


@pytest.mark.parametrize("direction", ["EQ", "NE", "GE", "GT", "LE", "LT"])
def test_compare(direction):
    for element in ("i1", "i8", "ui8", "ui64", "bf16", "f32"):
        text = program("144xT, 144xT -> 144xi1", f"%r = stablehlo.compare {direction}, %a, %b : $$", element)
        agree(text, edge_pairs(element))


@pytest.mark.parametrize("element", FLOATS)
def test_total_order_tells_zeros_apart_and_places_nan(element):
    rising = np.array([-np.nan, -np.inf, -1, -0.0, 0.0, 1, np.inf, np.nan]).astype(DTYPES[element])
    text = program("7xT, 7xT -> 7xi1", "%r = stablehlo.compare LT, %a, %b, TOTALORDER : $$", element)
    assert run(text, rising[:-1], rising[1:])[0].all()


@pytest.mark.parametrize("source", ALL)
def test_convert(source):
    for target in ALL:
        values = edge_values(source)
        if source in FLOATS and target in INTEGERS:
            values = np.array([0, -0.0, 0.5, -0.5, 1, 1.5, 2.5, 99, 127, 3.75, 7, 64]).astype(values.dtype)
        agree(program(f"12x{source} -> 12x{target}", "%r = stablehlo.convert %a : $$"), [values], 0.5)


@pytest.mark.parametrize(
    "signature", ["2xf32 -> 2xi32", "2xf64 -> 2x4xf16", "3x4xui8 -> 3xi32", "i16 -> 16xi1", "8xi1 -> i8"]
)
def test_bitcast(signature):
    *shape, element = signature.split()[0].split("x")
    values = np.resize(edge_values(element)[6:], tuple(map(int, shape)))
    agree(program(signature, "%r = stablehlo.bitcast_convert %a : $$"), [values])


@pytest.mark.parametrize("format_", ["e5m10", "e8m7", "e2m1", "e3m0", "e11m52"])
def test_reduce_precision(format_):
    for element in FLOATS:
        values = np.concatenate([edge_values(element), np.linspace(-4, 4, 65).astype(DTYPES[element])])
        agree(
            program("77xT -> 77xT", f"%r = stablehlo.reduce_precision %a, format = {format_} : $a", element), [values]
        )


def test_clamp_with_crossed_bounds_and_nan():
    for element in ("ui8", "f32"):
        low, high = edge_pairs(element)
        text = program("144xT, 144xT, 144xT -> 144xT", "%r = stablehlo.clamp %a, %b, %c : $$", element)
        agree(text, [low, np.roll(high, 5), high])


@pytest.mark.parametrize(
    ("signature", "op", "arrays"),
    [
        ("2xi32, 2xi32 -> 2xi32", "divide %a, %b", [[1, 2], [1, 0]]),
        ("2xui8, 2xui8 -> 2xui8", "remainder %a, %b", [[1, 2], [1, 0]]),
        ("2xf32 -> 2xi8", "convert %a", [[1.0, 128.0]]),
        ("2xf32 -> 2xui8", "convert %a", [[1.0, -1.0]]),
        ("2xf64 -> 2xi64", "convert %a", [[1.0, 2.0**63]]),
        ("2xf32 -> 2xi32", "convert %a", [[1.0, np.nan]]),
    ],
)
def test_a_result_that_the_specification_leaves_open_is_not_made_up(signature, op, arrays):
    with pytest.raises(UndefinedBehaviour, match="StableHLO leaves"):
        run(program(signature, f"%r = stablehlo.{op} : $$"), *arrays)


def test_an_open_result_that_is_thrown_away_does_no_harm():
    body = """%zero = stablehlo.constant dense<0> : $a
      %by_zero = stablehlo.compare EQ, %b, %zero : ($b, $b) -> tensor<2xi1>
      %quotient = chlo.broadcast_divide %a, %b : $$
      %doubled = stablehlo.add %quotient, %quotient : $a
      %r = stablehlo.select %by_zero, %a, %doubled : tensor<2xi1>, $a"""
    assert run(program("2xi32, 2xi32 -> 2xi32", body), [5, -7], [0, 2])[0].tolist() == [5, -6]
