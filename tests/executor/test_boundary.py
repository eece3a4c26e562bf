import numpy as np
import pytest

import irviz
from tests.programs import program


def identity(type_):
    return irviz.lower(f"func.func @f(%x: {type_}) -> {type_} {{ return %x : {type_} }}", passes=[]).stages[0]


@pytest.mark.parametrize(
    ("type_", "given", "wanted"),
    [
        ("tensor<2xf32>", [1, 2], np.array([1, 2], np.float32)),
        ("tensor<2xf16>", np.array([0.5, np.inf]), np.array([0.5, np.inf], np.float16)),
        ("tensor<2xf32>", np.array([1, 2], ">f4"), np.array([1, 2], np.float32)),
        ("tensor<2xui8>", np.array([0, 255]), np.array([0, 255], np.uint8)),
        ("tensor<2xui64>", [1, 2**64 - 1], np.array([1, 2**64 - 1], np.uint64)),
        ("tensor<1xi8>", np.array([200], np.uint8), np.array([-56], np.int8)),
        ("tensor<2xi1>", [1, 0], np.array([True, False])),
        ("tensor<?xi32>", [], np.array([], np.int32)),
        ("f32", 2, np.array(2, np.float32)),
        ("!torch.int", 3, np.array(3)),
    ],
)
def test_lists_and_default_dtypes_are_accepted(type_, given, wanted):
    np.testing.assert_array_equal(identity(type_).run(given)[0], wanted, strict=True)


@pytest.mark.parametrize(
    ("type_", "given", "words"),
    [
        ("tensor<2xf32>", np.array([1, 2]), "is int64. Pass floats"),
        ("tensor<2xf32>", np.ones(2, np.float16), "is float16"),
        ("tensor<2xi32>", [1.0, 2.0], "is float64. Pass integers"),
        ("tensor<2xui8>", [1, 256], "holds 0 to 255, but the array given has 256"),
        ("tensor<1xf16>", [1e6], "holds -65504 to 65504"),
        ("tensor<2xf32>", [1.0, 2.0, 3.0], r"is 3\. Pass one of shape 2, or lower again with shapes={'x': \(3,\)}"),
        ("tensor<2xf32>", [[1.0], [2.0, 3.0]], "does not make an array"),
        ("tensor<2xf32>", "ab", "Pass floats"),
        ("f32", [1.0], "a single number"),
    ],
)
def test_a_wrong_array_is_refused_by_its_arguments_name(type_, given, words):
    with pytest.raises(irviz.IrvizError, match=f"%x of @f is .*{words}"):
        identity(type_).run(given)


def test_a_missing_argument_is_named():
    with pytest.raises(irviz.IrvizError, match="takes 2 arguments .* but 1 was given. Pass an array for %matrix"):
        irviz.lower(program("i1_logical_and")).stages[0].run([1.0])


def test_results_keep_the_sources_signedness():
    a = np.full((3, 4, 5), 200, np.uint8)
    for stage in irviz.lower(program("uint8_add")).stages:
        np.testing.assert_array_equal(stage.run(a, a)[0], np.full_like(a, 144), strict=True)


def test_arguments_are_neither_changed_nor_handed_back():
    source = """func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
        %zero = arith.constant 0.0 : f32
        %y = linalg.fill ins(%zero : f32) outs(%x : tensor<2xf32>) -> tensor<2xf32>
        return %y : tensor<2xf32> }"""
    x = np.ones(2, np.float32)
    for stage in [*irviz.lower(source).stages, identity("tensor<2xf32>")]:
        assert not np.shares_memory(stage.run(x)[0], x)
        assert x.tolist() == [1, 1]
