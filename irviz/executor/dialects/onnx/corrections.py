"""Where `onnx.reference` departs from ONNX's specification."""

from math import prod
from typing import Any

import numpy as np

from irviz.executor.dialects.onnx.reference import by_reference, evaluate
from irviz.executor.dialects.torch.checks import axis_of
from irviz.executor.dialects.torch.dtypes import Array, cast
from irviz.executor.dialects.torch.elementwise import power
from irviz.executor.interpreter import Interpreter
from irviz.executor.primitives.sizes import broadcast_shape
from irviz.executor.rules import rule
from irviz.ir import Op
from irviz.ir.onnx_node import onnx_node, opset_of


@rule("onnx.Softmax", "onnx.LogSoftmax", "onnx.Hardmax")
def softmax(x: Array, *, op: Op, interpreter: Interpreter) -> Array:
    """Before opset 13 these work on all the axes from `axis` on at once, and `axis` is 1 by default."""
    if opset_of(interpreter.module) >= 13:
        return by_reference(x, op=op, interpreter=interpreter)
    axis, node = axis_of(x, op.attributes.get("torch.onnx.axis", 1)), onnx_node(op)
    del node.attribute[:]
    return evaluate(node, 13, [x.reshape(prod(x.shape[:axis]), prod(x.shape[axis:]))])[0].reshape(x.shape)


@rule("onnx.BatchNormalization")
def batch_normalization(*operands: Array, op: Op, interpreter: Interpreter) -> Any:
    """With one result it only infers. Before opset 14 the reference mixes in the batch's own statistics."""
    if len(op.results) > 1 or opset_of(interpreter.module) >= 14:
        return by_reference(*operands, op=op, interpreter=interpreter)
    node = onnx_node(op)
    for attribute in [attribute for attribute in node.attribute if attribute.name != "epsilon"]:
        node.attribute.remove(attribute)
    return evaluate(node, 14, operands)[0]


@rule("onnx.Optional", "onnx.OptionalGetElement")
def optional(value: Any = None) -> Any:
    """An optional is its element, or None. The reference wraps it in a list and does not unwrap it."""
    return value


@rule("onnx.OptionalHasElement")
def has_element(value: Any = None) -> Array:
    return np.array(value is not None)


@rule("onnx.CumSum")
def cumulative_sum(x: Array, axis: Array, *, op: Op, interpreter: Interpreter) -> Array:
    """Exporters give the axis as a vector of one element, which every runtime takes."""
    return by_reference(x, axis.squeeze(), op=op, interpreter=interpreter)


@rule("onnx.Pow")
def raised(base: Array, exponent: Array, *, op: Op, interpreter: Interpreter) -> Array:
    """NumPy refuses an integer's negative powers."""
    if base.dtype.kind != "i" or exponent.dtype.kind != "i":
        return by_reference(base, exponent, op=op, interpreter=interpreter)
    broadcast_shape([base.shape, exponent.shape])
    return cast(power(base, exponent), base.dtype)
