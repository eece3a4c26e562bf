"""Against CHLO's decompositions, run by StableHLO's reference interpreter."""

import numpy as np
import pytest

from irviz.errors import Aborted
from tests.executor.dialects.snippets import assert_same, edge_pairs, edge_values, program, run, small_inputs
from tests.oracles.stablehlo import run_reference

FUNCTIONS = "acos acosh asin asinh atan atanh bessel_i1e cosh digamma erf erf_inv erfc lgamma sinh square tan"
BROADCASTING = "add subtract multiply maximum minimum power and or xor shift_left shift_right_logical"


def agree(text, arrays, ulps=0):
    assert_same(run(text, *arrays), run_reference(text, arrays), ulps)


@pytest.mark.parametrize("name", FUNCTIONS.split())
def test_functions(name):
    values = np.array([0, 0.25, -0.5, 1, -1, 2.5, -7, -3.25, 9, np.inf, -np.inf, np.nan])
    agree(program("12xT -> 12xT", f'%r = "chlo.{name}"(%a) : $$', "f64"), [values], 2**16)


@pytest.mark.parametrize("name", ["is_inf", "is_pos_inf", "is_neg_inf"])
def test_infinities(name):
    agree(program("12xT -> 12xi1", f'%r = "chlo.{name}"(%a) : $$', "bf16"), [edge_values("bf16")])


@pytest.mark.parametrize(
    ("name", "element"), [("next_after", "f16"), ("next_after", "bf16"), ("mulhi", "i8"), ("mulhi", "ui32")]
)
def test_exact_binary_functions(name, element):
    agree(program("144xT, 144xT -> 144xT", f'%r = "chlo.{name}"(%a, %b) : $$', element), edge_pairs(element))


@pytest.mark.parametrize("name", ["zeta", "polygamma"])
def test_series(name):
    text = program("4xT, 4xT -> 4xT", f'%r = "chlo.{name}"(%a, %b) : $$', "f64")
    agree(text, [np.array([2.0, 3, 1, 4]), np.array([1.5, 4, 2, 0.25])], 2**16)


@pytest.mark.parametrize("name", BROADCASTING.split())
def test_broadcasting(name):
    text = program("2x3xT, 2x3xT -> 2x3xT", f'%r = "stablehlo.{name}"(%a, %b) : $$', "ui8")
    column, row = np.array([[3], [200]], np.uint8), np.array([1, 2, 5], np.uint8)
    ours = run(program("?x1xT, ?xT -> ?x?xT", f"%r = chlo.broadcast_{name} %a, %b : $$", "ui8"), column, row)
    assert_same(ours, run_reference(text, np.broadcast_arrays(column, row)))


def test_broadcast_dimensions_place_the_smaller_operand():
    text = program("2x2xT, 2xT -> 2x2xT", "%r = chlo.broadcast_add %a, %b {broadcast_dimensions = array<i64: 0>} : $$")
    assert run(text, np.zeros((2, 2)), [1.0, 2.0])[0].tolist() == [[1, 1], [2, 2]]


def test_shapes_that_do_not_broadcast():
    with pytest.raises(Aborted, match="2 and 3 do not broadcast"):
        run(program("?xT, ?xT -> ?xT", "%r = chlo.broadcast_add %a, %b : $$"), np.ones(2), np.ones(3))


@pytest.mark.parametrize("element", ["f32", "ui8", "i64"])
def test_top_k(element):
    text = program("2x9xT -> 2x4xT, 2x4xi32", "%r, %s = chlo.top_k(%a, k = 4) : $a -> ($r, $s)", element)
    agree(text, small_inputs(text))
