"""Quantized types: against PyTorch's arithmetic, and against what the compiler lowers them to."""
# ruff: noqa: E501

import numpy as np
import pytest

import irviz
from irviz.errors import CannotRun, InputError
from tests.executor.dialects.snippets import assert_same, run

A, B = "!quant.uniform<i8:f32, 0.1:3>", "!quant.uniform<u8:f32, 0.3:100>"
COLUMNS = "!quant.uniform<i8<-127:127>:f32:1, {0.05, 0.2, 0.7}>"
X = np.random.default_rng(0).normal(0, 9, (40, 3)).astype(np.float32)


def function(arguments, result, body):
    """`<2xA>` is a tensor of that type. The result is %r."""
    text = f"func.func @main({arguments}) -> {result} {{\n{body}\nreturn %r : {result}\n}}"
    for name, type_ in (("A", A), ("B", B), ("C", COLUMNS)):
        text = text.replace(f"{name}>", f"{type_}>")
    return text


def quantizing(name):
    return function("%x: tensor<40x3xf32>", f"tensor<40x3x{name}>", f"%r = stablehlo.uniform_quantize %x : (tensor<40x3xf32>) -> tensor<40x3x{name}>")  # fmt: skip


def test_uniform_quantize_gives_what_pytorch_gives():
    torch = pytest.importorskip("torch")
    x = torch.from_numpy(X)
    whole = torch.fake_quantize_per_tensor_affine(x, 0.3, 100, 0, 255) / 0.3 + 100
    assert_same(run(quantizing("B"), X), [whole.round().numpy().astype(np.uint8)])
    scales = torch.tensor([0.05, 0.2, 0.7])
    whole = torch.fake_quantize_per_channel_affine(x, scales, torch.zeros(3, dtype=torch.int32), 1, -127, 127) / scales
    assert_same(run(quantizing("C"), X), [whole.round().numpy().astype(np.int8)])


PROGRAMS = {
    "add": function("%a: tensor<9xA>, %b: tensor<9xA>", "tensor<9xA>", "%r = stablehlo.add %a, %b : tensor<9xA>"),
    "requantize": function("%a: tensor<9x3xC>", "tensor<9x3xA>", "%r = stablehlo.uniform_quantize %a : (tensor<9x3xC>) -> tensor<9x3xA>"),
    "weights": function("%x: tensor<4x5xA>, %w: tensor<5x3xC>", "tensor<4x3xf32>", """
      %p = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<4x5xA>, tensor<5x3xC>) -> tensor<4x3xA>
      %r = stablehlo.uniform_dequantize %p : (tensor<4x3xA>) -> tensor<4x3xf32>"""),
    "weights alone": function("%x: tensor<4x5xf32>, %w: tensor<5x3xC>", "tensor<4x3xf32>", """
      %r = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<4x5xf32>, tensor<5x3xC>) -> tensor<4x3xf32>"""),
    "casts": function("%x: tensor<?x3xf32>, %w: tensor<?x3xC>", "tensor<?x3xB>", """
      %y = quant.dcast %w : tensor<?x3xC> to tensor<?x3xf32>
      %s = arith.addf %x, %y : tensor<?x3xf32>
      %r = quant.qcast %s : tensor<?x3xf32> to tensor<?x3xB>"""),
}  # fmt: skip


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_compilers_lowering_agrees(name):
    verdict = irviz.lower(PROGRAMS[name]).check()
    assert verdict.outcome == "agrees", verdict
    assert ("leaves its rounding to the compiler" in verdict.explanation) == (name == "casts")


def test_the_compiler_forgets_that_storage_is_unsigned():
    trace = irviz.lower(function("%a: tensor<B>", "tensor<f32>", "%r = stablehlo.uniform_dequantize %a : (tensor<B>) -> tensor<f32>"))  # fmt: skip
    verdict = trace.check(200)
    assert verdict.culprit == "stablehlo-legalize-quant-to-math" and "should be 30" in verdict.explanation


def test_made_up_inputs_fit_a_fine_scale():
    fine = "tensor<20x!quant.uniform<i8:f32, 0.004>>"
    text = function("%x: tensor<20xf32>", fine, f"%r = quant.qcast %x : tensor<20xf32> to {fine}")
    assert irviz.lower(text, to="linalg").check().outcome == "agrees"


def test_a_changed_zero_point_is_found():
    assert irviz.compare(PROGRAMS["add"], PROGRAMS["add"].replace("0.1:3", "0.1:4")).check().outcome == "differs"


def test_qcast_saturates_where_its_lowering_makes_poison():
    trace = irviz.lower(PROGRAMS["casts"], to="llvm")
    large, weights = [[1.0, 99.0, -99.0]], np.zeros((1, 3), int)
    assert trace.stages[0].run(large, weights)[0].tolist() == [[103, 255, 0]]
    assert_same(trace.stages[-1].run(X[:1], weights + 2), trace.stages[0].run(X[:1], weights + 2))
    verdict = trace.check(large, weights)
    assert (verdict.outcome, verdict.culprit) == ("undefined", "lower-quant-ops")


def test_blocks_of_a_tensor_have_their_own_scales():
    blocks = "tensor<2x4x!quant.uniform<i8:f32:{0:1, 1:2}, {{1.0, 2.0:1}, {3.0, 4.0}}>>"
    text = function(f"%q: {blocks}", "tensor<2x4xf32>", f"%r = quant.dcast %q : {blocks} to tensor<2x4xf32>")
    assert run(text, np.full((2, 4), 3, np.int8))[0].tolist() == [[3, 3, 4, 4], [9, 9, 12, 12]]


def test_a_sum_adds_what_the_integers_stand_for():
    body = "%r = stablehlo.reduce(%a init: %z) applies stablehlo.add across dimensions = [0] : (tensor<3xA>, tensor<A>) -> tensor<A>"
    assert run(function("%a: tensor<3xA>, %z: tensor<A>", "tensor<A>", body), [4, 5, 6], 3) == (9,)


def test_what_the_type_cannot_store_or_say():
    with pytest.raises(InputError, match="stores -127 to 127, but the array given has -128"):
        run(PROGRAMS["weights"], np.zeros((4, 5), int), np.full((5, 3), -128))
    with pytest.raises(CannotRun, match="quant.any"):
        run(function("%q: tensor<!quant.any<i8:f32>>", "tensor<f32>", "%r = quant.dcast %q : tensor<!quant.any<i8:f32>> to tensor<f32>"), 1)  # fmt: skip


@pytest.mark.parametrize(("bits", "count"), [(2, 6), (4, 6), (4, 120)])
def test_weights_of_a_few_bits_run_down_to_llvm(bits, count):
    rng, stored = np.random.default_rng(bits), f"tensor<{count}x2x!quant.uniform<i{bits}:f32:1, {{0.5, 3.0}}>>"
    weights, x = rng.integers(-(2 ** (bits - 1)), 2 ** (bits - 1), (count, 2)), rng.integers(-9, 9, (3, count))
    trace = irviz.lower(function(f"%x: tensor<3x{count}xf32>", "tensor<3x2xf32>", f"""
      %w = stablehlo.constant() {{value = dense<{weights.tolist()}> : tensor<{count}x2xi{bits}>}} : () -> {stored}
      %r = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<3x{count}xf32>, {stored}) -> tensor<3x2xf32>"""), to="llvm")  # fmt: skip
    verdict = trace.check(x.astype(np.float32))
    assert verdict.outcome == "agrees" and verdict.explanation.startswith("Every stage")
    assert verdict.actual[0].tolist() == (x @ (weights * [0.5, 3.0])).tolist()


@pytest.mark.parametrize("element", ["i4", "ui4", "i2"])
def test_arithmetic_on_a_few_bits_wraps(element):
    kind, span = f"tensor<?x{element}>", 2 ** int(element[-1])
    low = 0 if "u" in element else -span // 2
    a, b = (each.ravel() for each in np.meshgrid(*[np.arange(low, low + span)] * 2))
    body = f"%p = stablehlo.multiply %a, %b : {kind}\n%s = stablehlo.subtract %p, %a : {kind}\n%r = stablehlo.maximum %s, %b : {kind}"
    trace = irviz.lower(function(f"%a: {kind}, %b: {kind}", kind, body), to="llvm")
    verdict = trace.check(a, b)
    assert verdict.explanation.startswith("Every stage gives"), verdict
    assert verdict.actual[0].tolist() == np.maximum((a * b - a - low) % span + low, b).tolist()
    assert element != "i4" or trace.benchmark(a, b).correct
    with pytest.raises(InputError, match=f"stores {low} to"):
        trace.check(a + span, b)


def test_an_op_whose_rule_knows_only_bytes_refuses_fewer_bits():
    with pytest.raises(CannotRun, match="fewer than 8 bits"):
        run(function("%a: tensor<2xi4>", "tensor<2xi4>", "%r = stablehlo.popcnt %a : tensor<2xi4>"), [-1, 3])
