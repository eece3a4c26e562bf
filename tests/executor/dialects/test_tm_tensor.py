"""On tensors and on buffers, against MLIR's JIT."""

import numpy as np
import pytest

import irviz
from irviz.errors import UndefinedBehaviour
from tests.executor.dialects.snippets import assert_same, program, run, small_inputs
from tests.oracles.jit import run_jit

SUBTRACT = "{ ^bb0(%x: f32, %y: f32): %z = arith.subf %x, %y : f32\n tm_tensor.yield %z : f32 }"
ADD = SUBTRACT.replace("subf", "addf")
SCAN = "%r, %s = tm_tensor.scan dimension(1) inclusive({}) ins(%a : $a) outs(%b, %c : $b, $c) {} -> $r, $s"
SCATTER = (
    "%r = tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(false) ins(%a, %i : $a, tensor<4x1xi32>) "
    f"outs(%b : $b) {SUBTRACT} -> $r"
)
CASES = {
    "inclusive scan": ("2x5xT, 2x5xT, 2xT -> 2x5xT, 2xT", SCAN.format("true", ADD)),
    "exclusive scan": ("2x5xT, 2x5xT, 2xT -> 2x5xT, 2xT", SCAN.format("false", SUBTRACT)),
    "scatter": (
        "4x2xT, 3x2xT -> 3x2xT",
        f"%i = arith.constant dense<[[2], [0], [2], [2]]> : tensor<4x1xi32>\n{SCATTER}",
    ),
    "sort": (
        "9x2xT, 9x2xi64 -> 9x2xT, 9x2xi64",
        """%r, %s = tm_tensor.sort dimension(0) outs(%a, %b : $a, $b) { ^bb0(%x: f32, %y: f32, %p: i64, %q: i64):
          %z = arith.cmpf uge, %x, %y : f32
          tm_tensor.yield %z : i1 } -> $r, $s""",
    ),
    "topk": (
        "2x9xT -> 2x4xT, 2x4xi32",
        """%low = arith.constant dense<0xFF800000> : $r
        %none = arith.constant dense<0> : $s
        %r, %s = tm_tensor.topk dimension(1) ins(%a : $a) outs(%low, %none : $r, $s) { ^bb0(%x: f32, %y: f32):
          %z = arith.cmpf ogt, %x, %y : f32
          tm_tensor.yield %z : i1 } -> $r, $s""",
    ),
    "attention": (
        "2x3x4xT, 2x5x4xT, 2x5x2xT, 2x3x5xT, 2x3x2xT -> 2x3x2xT",
        "%r = tm_tensor.attention ins(%a, %b, %c, %d : $a, $b, $c, $d) outs(%e : $e) -> $r",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_against_the_jit(name):
    text = program(*CASES[name])
    arrays, trace = small_inputs(text), irviz.lower(text)
    expected = run_jit(text, "main", arrays)
    on_buffers = next(stage for stage in trace.stages if stage.name == "tm-tensor-bufferize")
    for stage in (trace.stages[0], on_buffers):
        assert_same(stage.run(*arrays), expected, 64)


def test_attention_with_a_boolean_mask_and_a_query_that_sees_nothing():
    text = program(*CASES["attention"]).replace("2x3x5xf32", "2x3x5xi1")
    arrays = small_inputs(text)
    arrays[3][0, 0] = False
    assert_same(run(text, *arrays), run_jit(text, "main", arrays), 64)


def test_a_nan_is_sorted_as_the_region_says():
    arrays = [
        np.array([1, 3, np.nan, 2, 5, 4, np.nan, 0, 9], np.float32).repeat(2).reshape(9, 2),
        np.eye(9, 2, dtype=int),
    ]
    text = program(*CASES["sort"])
    assert_same(run(text, *arrays), run_jit(text, "main", arrays))


def test_scatter_out_of_bounds():
    text = program(*CASES["scatter"]).replace("[0], [2]", "[3], [2]")
    with pytest.raises(UndefinedBehaviour, match="index 3 of axis 0"):
        run(text, *small_inputs(text))
