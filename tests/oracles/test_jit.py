import numpy as np
import pytest

from irviz.ir.types import DTYPES, is_float
from tests.oracles.jit import OracleFailed, compile_jit, run_jit

SQUARE = """
func.func @f(%x: tensor<?x2xT>, %s: T) -> (T, tensor<?x2xT>, tensor<?x1xT>) {
  %y = arith.MUL %x, %x : tensor<?x2xT>
  %t = arith.MUL %s, %s : T
  %zero = arith.constant 0 : index
  %n = tensor.dim %x, %zero : tensor<?x2xT>
  %column = tensor.extract_slice %x[0, 1] [%n, 1] [1, 1] : tensor<?x2xT> to tensor<?x1xT>
  return %t, %y, %column : T, tensor<?x2xT>, tensor<?x1xT>
}"""


@pytest.mark.parametrize("element", ["i1", "i8", "i64", "f16", "bf16", "f32", "f64"])
def test_every_dtype_crosses_as_scalars_and_dynamic_tensors(element):
    dtype = DTYPES[element]
    x, s = np.arange(6).reshape(3, 2).astype(dtype), np.array(3).astype(dtype)
    text = SQUARE.replace("T", element).replace("MUL", "mulf" if is_float(dtype) else "muli")
    for actual, expected in zip(run_jit(text, "f", [x, s]), (s * s, x * x, x[:, 1:]), strict=True):
        np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize(
    ("op", "element", "operand", "expected"),
    [
        ("expm1", "f32", 1e-10, 1e-10),
        ("expm1", "bf16", 1e-10, 1e-10),
        ("log1p", "f64", 1e-20, 1e-20),
        ("erf", "f16", 9, 1),
        ("rsqrt", "f32", 4, 0.5),
        ("absi", "i64", -3, 3),
        ("ctlz", "i8", 1, 7),
    ],
)
def test_math(op, element, operand, expected):
    text = f"func.func @f(%x: {element}) -> {element} {{ %y = math.{op} %x : {element} \n return %y : {element} }}"
    assert run_jit(text, "f", [operand])[0] == DTYPES[element].type(expected)


def test_an_abort_is_an_exception_and_the_next_call_works():
    text = 'func.func @f(%ok: i1) -> i1 { cf.assert %ok, "not ok" \n return %ok : i1 }'
    with pytest.raises(OracleFailed, match="not ok"):
        run_jit(text, "f", [False])
    assert run_jit(text, "f", [True]) == (True,)


def test_an_optimised_build_runs_in_process_and_leaves_its_arguments_alone():
    x = np.arange(6, dtype=np.float32).reshape(3, 2)
    _, squared, _ = compile_jit(SQUARE.replace("T", "f32").replace("MUL", "mulf"), "f", 3)(x, 1.0)
    assert squared.ravel().tolist() == [0, 1, 4, 9, 16, 25]
    assert x.ravel().tolist() == [0, 1, 2, 3, 4, 5]
