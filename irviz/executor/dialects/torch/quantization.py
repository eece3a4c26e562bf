"""Quantised tensors: integers that stand for the real numbers `(integers - zero_point) * scale`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from irviz.executor.dialects.torch.checks import axis_of
from irviz.executor.dialects.torch.dtypes import FLOAT32, INT64, Array, cast, dtype_named, extremes, to_working
from irviz.executor.dialects.torch.registry import aten, table
from irviz.executor.primitives.sizes import require

NO_CODE = -1
"""What the compiler passes for qint16, which PyTorch does not have."""


@dataclass(frozen=True)
class Quantized:
    integers: Array
    scale: Any
    zero_point: Any

    @property
    def steps(self) -> Array:
        """How many times `scale` each element is."""
        return cast(self.integers, INT64) - self.zero_point

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return np.asarray(self.integers, dtype)


def along_channels(x: Array, axis: int, *parameters: Array) -> list[Array]:
    axis = axis_of(x, axis)
    for parameter in parameters:
        require(parameter.size == x.shape[axis], "axis {} of {} has a scale or zero point of {}", axis, x, parameter)
    return [parameter.reshape(-1, *[1] * (x.ndim - axis - 1)) for parameter in parameters]


def rounded(x: Array, scale: Any, zero_point: Any, low: int, high: int) -> Array:
    """To the nearest step, with ties to even, and then into range."""
    steps = np.rint(to_working(x) / cast(scale, FLOAT32))
    return cast(np.clip(steps.astype(np.float64) + zero_point, low, high), INT64)


@aten("quantize_per_tensor")
def quantize(x: Array, scale: Any, zero_point: Any, code: int) -> Quantized:
    storage = np.dtype(np.int16) if code == NO_CODE else dtype_named(code, INT64)
    return Quantized(cast(rounded(x, scale, zero_point, *extremes(storage)), storage), scale, zero_point)


@aten("dequantize.self dequantize.tensor")
def dequantize(x: Quantized | Array) -> Array:
    return cast(x.steps, FLOAT32) * cast(x.scale, FLOAT32) if isinstance(x, Quantized) else cast(x, FLOAT32)


@aten("fake_quantize_per_tensor_affine fake_quantize_per_tensor_affine.tensor_qparams")
def fake_quantize(x: Array, scale: Any, zero_point: Any, low: int, high: int) -> Array:
    return cast(dequantize(Quantized(rounded(x, scale, zero_point, low, high), scale, zero_point)), x.dtype)


@aten("quantized_decomposed::quantize_per_tensor")
def quantize_to_integers(x: Array, scale: Any, zero_point: Any, low: int, high: int, code: int) -> Array:
    return cast(rounded(x, scale, zero_point, low, high), dtype_named(code, INT64))


@aten("quantized_decomposed::dequantize_per_tensor")
def dequantize_integers(x: Array, scale: Any, zero_point: Any, low: int, high: int, code: int, to: Any = None) -> Array:
    return cast(dequantize(Quantized(x, scale, zero_point)), dtype_named(to, FLOAT32))


def per_channel(function: Any) -> Any:
    """The same op with a scale and a zero point for each position on an axis."""

    def run(x: Array, scales: Array, zero_points: Array | None, axis: int, *rest: Any) -> Any:
        zero_points = np.zeros(scales.shape, INT64) if zero_points is None else zero_points
        return function(x, *along_channels(x, axis, scales, zero_points), *rest)

    return run


table(
    aten,
    {
        "int_repr": lambda x: np.asarray(x),
        "_make_per_tensor_quantized_tensor": lambda x, scale, zero_point: Quantized(np.asarray(x), scale, zero_point),
        "_make_per_channel_quantized_tensor": per_channel(Quantized),
        "quantize_per_channel": per_channel(quantize),
        "fake_quantize_per_channel_affine": per_channel(fake_quantize),
        "quantized_decomposed::quantize_per_channel": per_channel(quantize_to_integers),
        "quantized_decomposed::dequantize_per_channel": per_channel(dequantize_integers),
    },
)
