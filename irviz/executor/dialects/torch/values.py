"""Constants, and the ops that only change how a value is typed or held."""

from typing import Any

import numpy as np

from irviz.errors import UndefinedBehaviour
from irviz.executor.dialects.torch.dtypes import Array
from irviz.executor.rules import rule
from irviz.ir import ShapedType
from irviz.ir.types import format_shape


@rule(*(f"torch.constant.{kind}" for kind in ("bool", "int", "float", "number", "str", "device")))
@rule("torch.vtensor.literal")
def constant(*, value: Any) -> Any:
    return value


@rule("torch.tensor.literal")
def mutable_constant(*, value: Array) -> Array:
    return value.copy()


@rule("torch.constant.none", "torch.prim.Uninitialized", "torch.symbolic_int", "torch.bind_symbolic_shape")
def nothing(*operands: Any) -> None:
    return None


@rule("torch.derefine", "torch.prim.unchecked_cast", "torch.tensor_static_info_cast")
@rule("torch_c.to_builtin_tensor", "torch_c.from_builtin_tensor")
def retyped(value: Any) -> Any:
    return value


@rule("torch_c.to_i1", "torch_c.to_i64", "torch_c.to_f64")
def to_builtin_scalar(number: Any, *, result_type: ShapedType) -> Any:
    return np.asarray(number).astype(result_type.dtype)[()]


@rule("torch_c.from_i1", "torch_c.from_i64", "torch_c.from_f64")
def from_builtin_scalar(number: np.generic) -> Any:
    return number.item()


@rule("torch.copy.to_tensor", "torch.copy.to_vtensor")
def copied(x: Array) -> Array:
    return x.copy()


@rule("torch.overwrite.tensor.contents")
def overwrite(value: Array, overwritten: Array) -> None:
    if value.shape != overwritten.shape:
        raise UndefinedBehaviour(f"a {format_shape(overwritten.shape)} tensor is given {format_shape(value.shape)}")
    overwritten[...] = value
