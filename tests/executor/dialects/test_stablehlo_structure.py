"""Ops that move, combine and choose elements, against StableHLO's reference interpreter."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from irviz.errors import Aborted, CannotRun, LimitExceeded, UndefinedBehaviour
from tests.executor.dialects.snippets import assert_same, program, run, small_inputs
from tests.oracles.stablehlo import run_reference


def region(op, result="T"):
    return (
        f"{{ ^bb0(%x: tensor<T>, %y: tensor<T>): %z = stablehlo.{op} %x, %y "
        f": (tensor<T>, tensor<T>) -> tensor<{result}>\n stablehlo.return %z : tensor<{result}> }}"
    )


ADD, SUBTRACT, MAXIMUM = map(region, ("add", "subtract", "maximum"))
AT_LEAST = region("compare GE,", "i1")
SORT_PAIRS = """%r, %s = "stablehlo.sort"(%a, %b) ({
  ^bb0(%x: tensor<T>, %y: tensor<T>, %p: tensor<i32>, %q: tensor<i32>):
    %z = stablehlo.compare GT, %x, %y : (tensor<T>, tensor<T>) -> tensor<i1>
    stablehlo.return %z : tensor<i1> }) {dimension = 0, is_stable = true} : $$"""
GATHER = (
    '%r = "stablehlo.gather"(%a, %b) {{dimension_numbers = #stablehlo.gather<{}>, slice_sizes = array<i64: {}>}} : $$'
)
SCATTER = '%r = "stablehlo.scatter"(%a, %b, %c) ({}) {{scatter_dimension_numbers = #stablehlo.scatter<{}>}} : $$'
CONVOLUTION = (
    "%r = stablehlo.convolution(%a, %b) dim_numbers = {}, window = {{{}}} "
    "{{feature_group_count = {} : i64, batch_group_count = {} : i64}} : $$"
)

CASES = {
    "iota": ("-> 2x3xT", "%r = stablehlo.iota dim = 1 : $r"),
    "broadcast": ("3xT -> 2x3xT", "%r = stablehlo.broadcast %a, sizes = [2] : $$"),
    "broadcast_in_dim": ("3x1x2xT -> 2x5x4x3xT", "%r = stablehlo.broadcast_in_dim %a, dims = [3, 1, 0] : $$"),
    "transpose": ("2x3x4xT -> 4x2x3xT", "%r = stablehlo.transpose %a, dims = [2, 0, 1] : $$"),
    "reverse": ("2x3x4xT -> 2x3x4xT", "%r = stablehlo.reverse %a, dims = [0, 2] : $a"),
    "slice": ("5x4xT -> 2x3xT", "%r = stablehlo.slice %a [1:5:3, 1:4] : $$"),
    "concatenate": ("2x3xT, 2x0xT, 2x1xT -> 2x4xT", "%r = stablehlo.concatenate %a, %b, %c, dim = 1 : $$"),
    "dynamic_slice": ("4x3xT, i8, i8 -> 2x2xT", "%r = stablehlo.dynamic_slice %a, %b, %c, sizes = [2, 2] : $$"),
    "dynamic_update_slice": (
        "4x3xT, 2x2xT, i32, i32 -> 4x3xT",
        "%r = stablehlo.dynamic_update_slice %a, %b, %c, %d : $$",
    ),
    "reduce": (
        "2x3x4xT, T -> 3xT",
        f'%r = "stablehlo.reduce"(%a, %b) ({SUBTRACT}) {{dimensions = array<i64: 2, 0>}} : $$',
    ),
    "reduce nothing": (
        "0x3xT, T -> 3xT",
        f'%r = "stablehlo.reduce"(%a, %b) ({ADD}) {{dimensions = array<i64: 0>}} : $$',
    ),
    "reduce all": ("5x4xT, T -> T", f'%r = "stablehlo.reduce"(%a, %b) ({ADD}) {{dimensions = array<i64: 0, 1>}} : $$'),
    "reduce_window": (
        "4x5xT, T -> 3x2xT",
        f"""%r = "stablehlo.reduce_window"(%a, %b) ({MAXIMUM}) {{window_dimensions = array<i64: 2, 2>,
        window_strides = array<i64: 3, 2>, base_dilations = array<i64: 2, 1>, window_dilations = array<i64: 1, 3>,
        padding = dense<[[1, 0], [0, 2]]> : tensor<2x2xi64>}} : $$""",
    ),
    "select_and_scatter": (
        "5x4xT, 3x3xT -> 5x4xT",
        f"""%zero = stablehlo.constant dense<false> : tensor<i1>
        %c = stablehlo.convert %zero : (tensor<i1>) -> tensor<T>
        %r = "stablehlo.select_and_scatter"(%a, %b, %c) ({AT_LEAST}, {ADD}) {{window_dimensions = array<i64: 3, 2>,
        window_strides = array<i64: 2, 1>, padding = dense<[[1, 1], [0, 0]]> : tensor<2x2xi64>}}
        : ($a, $b, tensor<T>) -> $r""",
    ),
    "map": (
        "2x3xT, 2x3xT -> 2x3xT",
        f'%r = "stablehlo.map"(%a, %b) ({SUBTRACT}) {{dimensions = array<i64: 0, 1>}} : $$',
    ),
    "map with a branch": (
        "4xi1, 4xT -> 4xT",
        """%r = "stablehlo.map"(%a, %b) ({ ^bb0(%p: tensor<i1>, %x: tensor<T>):
          %z = "stablehlo.if"(%p) ({ stablehlo.return %x : tensor<T> },
            { %y = stablehlo.add %x, %x : tensor<T>
              stablehlo.return %y : tensor<T> }) : (tensor<i1>) -> tensor<T>
          stablehlo.return %z : tensor<T> }) {dimensions = array<i64: 0>} : $$""",
    ),
    "sort": ("9x2xT, 9x2xi32 -> 9x2xT, 9x2xi32", SORT_PAIRS),
    "long sort": ("139xT, 139xi32 -> 139xT, 139xi32", SORT_PAIRS),
    "gather": (
        "3x4x2xT, 2x3x2xi64 -> 2x2x3x2xT",
        GATHER.format(
            "offset_dims = [1, 3], collapsed_slice_dims = [0], start_index_map = [1, 0], index_vector_dim = 2",
            "1, 2, 2",
        ),
    ),
    "gather in batches": (
        "4x3x2xT, 1x5x3xi32 -> 2x5x3xT",
        GATHER.format(
            "offset_dims = [0], collapsed_slice_dims = [0], operand_batching_dims = [1], "
            "start_indices_batching_dims = [2], start_index_map = [0], index_vector_dim = 0",
            "1, 1, 2",
        ),
    ),
    "gather by one index": (
        "4x3xT, i32 -> 2x3xT",
        GATHER.format("offset_dims = [0, 1], start_index_map = [0], index_vector_dim = 0", "2, 3"),
    ),
    "scatter": (
        "3x4x2xT, 6x3x2xi64, 6x2x3x2xT -> 3x4x2xT",
        SCATTER.format(
            SUBTRACT,
            "update_window_dims = [1, 3], inserted_window_dims = [0], scatter_dims_to_operand_dims = [1, 0], "
            "index_vector_dim = 2",
        ),
    ),
    "scatter in batches": (
        "4x3xT, 5x3xi32, 5x3xT -> 4x3xT",
        SCATTER.format(
            ADD,
            "inserted_window_dims = [0], input_batching_dims = [1], scatter_indices_batching_dims = [1], "
            "scatter_dims_to_operand_dims = [0], index_vector_dim = 2",
        ),
    ),
    "dot": ("2x3xT, 3xT -> 2xT", "%r = stablehlo.dot %a, %b : $$"),
    "dot_general": (
        "2x3x4x2xT, 2x5x3x2xT -> 3x4x5xT",
        "%r = stablehlo.dot_general %a, %b, batching_dims = [1] x [2], contracting_dims = [3, 0] x [0, 3] : $$",
    ),
    "convolution": (
        "2x4x5x4xT, 2x2x2x6xT -> 2x4x3x6xT",
        CONVOLUTION.format(
            "[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]",
            "stride = [2, 1], pad = [[1, 0], [-1, 1]], lhs_dilate = [2, 1], rhs_dilate = [1, 2], "
            "reverse = [true, false]",
            2,
            1,
        ),
    ),
    "convolution in batch groups": (
        "4x2x5xT, 6x2x3xT -> 2x6x3xT",
        CONVOLUTION.format("[b, f, 0]x[o, i, 0]->[b, f, 0]", "", 1, 2),
    ),
    "case": (
        "i32, T, T -> T",
        '%r = "stablehlo.case"(%a) ({ stablehlo.return %b : $b }, { stablehlo.return %c : $c }) : ($a) -> $r',
    ),
    "while": (
        "2xT -> 2xT, i32",
        """%zero = stablehlo.constant dense<0> : $s
        %one = stablehlo.constant dense<1> : $s
        %r, %s = stablehlo.while(%x = %a, %i = %zero) : $r, $s cond {
          %go = stablehlo.compare LE, %i, %one : ($s, $s) -> tensor<i1>
          stablehlo.return %go : tensor<i1>
        } do {
          %y = stablehlo.add %x, %x : $r
          %j = stablehlo.add %i, %one : $s
          stablehlo.return %y, %j : $r, $s }""",
    ),
    "tuple": (
        "2xT, T -> T",
        "%t = stablehlo.tuple %a, %b : tuple<$a, $b>\n %r = stablehlo.get_tuple_element %t[1] : (tuple<$a, $b>) -> $r",
    ),
}


def agree(text):
    arrays = small_inputs(text)
    assert_same([each + 0 for each in run(text, *arrays)], [each + 0 for each in run_reference(text, arrays)], 1)


@pytest.mark.parametrize("name", CASES)
def test_against_the_reference(name):
    for element in ("f32", "bf16", "i16", "ui8"):
        agree(program(*CASES[name], element))


@given(st.integers(0, 4), st.integers(-3, 3), st.integers(-3, 3), st.integers(0, 2))
def test_pad(size, low, high, interior):
    padded = low + size + max(size - 1, 0) * interior + high
    high, padded = high - min(padded, 0), max(padded, 0)
    op = f"%r = stablehlo.pad %a, %b, low = [{low}], high = [{high}], interior = [{interior}] : $$"
    agree(program(f"{size}xT, T -> {padded}xT", op, "i32"))


def test_a_long_reduction_with_its_own_region_keeps_the_order():
    last = "{ ^bb0(%x: tensor<T>, %y: tensor<T>): stablehlo.return %y : tensor<T> }"
    text = program(
        "3001xT, T -> T", f'%r = "stablehlo.reduce"(%a, %b) ({last}) {{dimensions = array<i64: 0>}} : $$', "i32"
    )
    assert run(text, np.arange(3001), -1) == (3000,)


def test_unsigned_indices_are_not_negative():
    numbers = "collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1"
    for element, far in (("ui8", 200), ("ui64", 2**64 - 1)):
        text = program(f"3xi32, 2x{element} -> 2xi32", GATHER.format(numbers, 1))
        assert run(text, [5, 6, 7], [1, far])[0].tolist() == [6, 7]


@pytest.mark.parametrize("left", [True, False])
@pytest.mark.parametrize("lower", [True, False])
@pytest.mark.parametrize("transpose", ["NO_TRANSPOSE", "TRANSPOSE"])
def test_triangular_solve_solves(left, lower, transpose):
    options = f"left_side = {left}, lower = {lower}, unit_diagonal = false".lower()
    op = (
        f'%r = "stablehlo.triangular_solve"(%a, %b) {{{options}, transpose_a = #stablehlo<transpose {transpose}>}} : $$'
    )
    a, b = np.random.default_rng(0).uniform(1, 2, (2, 2, 3, 3))
    (x,) = run(program("2x3x3xT, 2x3x3xT -> 2x3x3xT", op, "f64"), a, b)
    a = np.tril(a) if lower else np.triu(a)
    a = a.mT if transpose == "TRANSPOSE" else a
    np.testing.assert_allclose(a @ x if left else x @ a, b)


def test_cholesky_reads_one_triangle():
    text = program("2x2xT -> 2x2xT", "%r = stablehlo.cholesky %a, lower = true : $a")
    assert run(text, [[4.0, 99], [2, 10]])[0].tolist() == [[2, 0], [1, 3]]
    assert run(text.replace("true", "false"), [[4.0, 2], [99, 10]])[0].tolist() == [[2, 1], [0, 3]]
    with pytest.raises(UndefinedBehaviour, match="positive definite"):
        run(text, [[1.0, 2], [2, 1]])


def test_batch_norm_grad_is_the_slope_of_batch_norm_training():
    options = "{epsilon = 0.25 : f32, feature_index = 1 : i64} : $$"
    train = program(
        "4x2xT, 2xT, 2xT -> 4x2xT, 2xT, 2xT",
        f'%r, %s, %t = "stablehlo.batch_norm_training"(%a, %b, %c) {options}',
        "f64",
    )
    grad = f'%r, %s, %t = "stablehlo.batch_norm_grad"(%a, %b, %c, %d, %e) {options}'
    (x, weights, direction), scale = np.random.default_rng(0).normal(size=(3, 4, 2)), np.array([2.0, -3])
    output, mean, variance = run(train, x, scale, scale)
    np.testing.assert_allclose(output, (x - x.mean(0)) / np.sqrt(x.var(0) + 0.25) * scale + scale)
    slope = run(
        program("4x2xT, 2xT, 2xT, 2xT, 4x2xT -> 4x2xT, 2xT, 2xT", grad, "f64"), x, scale, mean, variance, weights
    )
    nudged = run(train, x + 1e-7 * direction, scale, scale)[0]
    np.testing.assert_allclose(((nudged - output) * weights).sum() / 1e-7, (slope[0] * direction).sum(), rtol=1e-4)


def test_torch_index_select_and_einsum():
    x = np.arange(12).reshape(2, 3, 2)
    op = '%r = "stablehlo.torch_index_select"(%a, %b) {dim = 1, batch_dims = 1} : $$'
    (chosen,) = run(program("2x3x2xi64, 2x2xi32 -> 2x2x2xi64", op), x, [[2, 0], [1, 1]])
    assert chosen.tolist() == [x[0, [2, 0]].tolist(), x[1, [1, 1]].tolist()]
    op = '%r = stablehlo.einsum %a, %b, config = "abc,b->ca" : $$'
    assert run(program("2x3x2xi64, 3xi64 -> 2x2xi64", op), x, [1, 0, 1])[0].tolist() == [[4, 16], [6, 18]]


def test_composite_runs_its_decomposition():
    text = program("2xT -> 2xT", '%r = stablehlo.composite "my.twice" %a {decomposition = @twice} : $$')
    twice = program("2xT -> 2xT", "%r = stablehlo.add %a, %a : $a").replace("@main", "private @twice")
    assert run(f"{text}\n{twice}", [1.0, 2.0])[0].tolist() == [2, 4]


ROW = [1.0, 2.0, 3.0]
BROADCAST = ("?xT, 2xi64 -> ?x?xT", "%r = stablehlo.dynamic_broadcast_in_dim %a, %b, dims = [1] : $$")
RESHAPE = ("?xT, 2xi32 -> ?x?xT", "%r = stablehlo.dynamic_reshape %a, %b : $$")
SLICE = ("?xT, 1xi32, 1xi32, 1xi32 -> ?xT", "%r = stablehlo.real_dynamic_slice %a, %b, %c, %d : $$")
PAD = ("?xT, T, 1xi64, 1xi64, 1xi64 -> ?xT", "%r = stablehlo.dynamic_pad %a, %b, %c, %d, %e : $$")
IOTA = ("2xi64 -> ?x?xT", "%r = stablehlo.dynamic_iota %a, dim = 0 : $$")


@pytest.mark.parametrize(
    ("case", "arrays", "expected"),
    [
        (BROADCAST, [ROW, [2, 3]], [ROW, ROW]),
        (BROADCAST, [[5.0], [1, 2]], [[5, 5]]),
        (RESHAPE, [ROW, [3, 1]], [[1], [2], [3]]),
        (SLICE, [ROW, [0], [3], [2]], [1, 3]),
        (PAD, [ROW, 0.0, [-1], [1], [1]], [0, 2, 0, 3, 0]),
        (IOTA, [[2, 3]], [[0, 0, 0], [1, 1, 1]]),
    ],
)
def test_dynamic_ops(case, arrays, expected):
    assert run(program(*case), *arrays)[0].tolist() == expected


@pytest.mark.parametrize(
    ("case", "arrays", "error", "words"),
    [
        (BROADCAST, [ROW, [2, 4]], Aborted, "3 elements and cannot be broadcast to 4"),
        (BROADCAST, [ROW, [-2, 3]], Aborted, "negative"),
        (BROADCAST, [ROW, [2**50, 3]], LimitExceeded, "ELEMENTS"),
        (RESHAPE, [ROW, [2, 2]], Aborted, "3 elements"),
        (SLICE, [ROW, [1], [4], [1]], Aborted, "1:4 does not lie inside"),
        (PAD, [ROW, 0.0, [0], [0], [2**60]], LimitExceeded, "ELEMENTS"),
        (IOTA, [[2**40, 2**40]], LimitExceeded, "ELEMENTS"),
        (("?xT, ?xT -> ?xT", "%r = stablehlo.add %a, %b : $a"), [ROW, [1.0]], Aborted, "one shape.* 3 and 1"),
        (("?xT, ?xT -> T", "%r = stablehlo.dot %a, %b : $$"), [ROW, [1.0]], Aborted, "3 elements.*which has 1"),
        (("T -> T", "%r = stablehlo.custom_call @mine(%a) : $$"), [1.0], CannotRun, "@mine"),
    ],
)
def test_what_does_not_fit_is_refused_in_plain_words(case, arrays, error, words):
    with pytest.raises(error, match=words):
        run(program(*case), *arrays)


@pytest.mark.parametrize(("check", "near"), [("eq", 1.0), ("close", 1 + 2**-22), ("almost_eq", 1.0005)])
def test_checks_pass_and_fail(check, near):
    body = f"stablehlo.custom_call @check.expect_{check}(%a, %b) : ($a, $b) -> ()\n %r = stablehlo.abs %a : $a"
    text = program("2xT, 2xT -> 2xT", body)
    run(text, [np.nan, 1.0], [np.nan, near])
    for far in (near + 4 * (near - 1) + 2**-23, -1.0, np.nan):
        with pytest.raises(Aborted, match=r"element \[1\] is 1.0"):
            run(text, [np.nan, 1.0], [np.nan, far])
