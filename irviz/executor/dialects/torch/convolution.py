"""Convolutions. The input is [batch, channel, space...], and the weight [out channel, in channel, space...]."""

from typing import Any

import numpy as np

from irviz.executor.dialects.torch.dtypes import Array, cast, working
from irviz.executor.dialects.torch.products import sum_of_products
from irviz.executor.dialects.torch.registry import aten
from irviz.executor.primitives.contraction import convolve
from irviz.executor.primitives.sizes import allocatable, require
from irviz.executor.primitives.windows import pad, spread
from irviz.ir import ShapedType


def per_axis(values: list[int], rank: int) -> list[int]:
    """One value serves for all the spatial axes."""
    require(len(values) in (1, rank), "{} is not one value, nor one for each of {} spatial axes", values, rank)
    return values * (rank // len(values))


def forward(
    x: Array, weight: Array, dtype: np.dtype, strides: list[int], padding: Any, dilations: list[int], groups: int
) -> Array:
    reach = [spread(size, dilation) for size, dilation in zip(weight.shape[2:], dilations, strict=True)]
    if padding == "same":
        edges = [((size - 1) // 2, size // 2) for size in reach]
    else:
        edges = [(amount, amount) for amount in per_axis([0] if padding == "valid" else padding, len(reach))]
    fits = all(size + sum(edge) >= needed for size, edge, needed in zip(x.shape[2:], edges, reach, strict=True))
    require(fits, "the input {}, even padded by {}, is smaller than the kernel {}", x, padding, weight)
    return convolve(x, weight, dtype, strides=strides, padding=edges, kernel_dilations=dilations, groups=groups)


def transposed(
    x: Array,
    weight: Array,
    dtype: np.dtype,
    strides: list[int],
    padding: list[int],
    dilations: list[int],
    groups: int,
    extra: list[int],
) -> Array:
    """Each place in the weight, whose channels are [in, out], adds its multiple of the input, spread by the strides."""
    fits = x.shape[1] == len(weight) and len(weight) % groups == 0
    require(
        fits, "the input {} needs a channel for each along axis 0 of the weight {}, in {} groups", x, weight, groups
    )
    window = weight.shape[2:]
    weight = weight.reshape(groups, -1, *weight.shape[1:]).swapaxes(1, 2).reshape(-1, len(weight) // groups, *window)
    rank, channels = len(window), [slice(None)] * 2
    reach = [spread(size, step) for size, step in zip(window, dilations, strict=True)]
    cuts, extras = np.array(per_axis(padding, rank)), np.array(per_axis(extra, rank))
    sizes = [spread(size, step) for size, step in zip(x.shape[2:], strides, strict=True)]
    whole = np.zeros(allocatable((len(x), len(weight), *(np.add(sizes, reach) - 1).tolist())), dtype)
    for place in np.ndindex(*window):
        tap = weight[(*channels, *(slice(at, at + 1) for at in place))]
        starts = np.multiply(place, dilations)
        cells = (slice(start, start + size, step) for start, size, step in zip(starts, sizes, strides, strict=True))
        whole[(*channels, *cells)] += convolve(
            x, tap, dtype, strides=[1] * rank, padding=[(0, 0)] * rank, groups=groups
        )
    edges = np.stack([-cuts, np.maximum(extras - cuts, cuts - whole.shape[2:])], 1).tolist()
    result = pad(whole, 0, [(0, 0), (0, 0), *edges])
    require(all(result.shape[2:]), "a padding of {} leaves nothing of the result for the input {}", padding, x)
    return result


@aten("convolution _convolution _convolution.deprecated")
def convolution(
    x: Any,
    weight: Any,
    bias: Any,
    strides: list[int],
    padding: Any,
    dilations: list[int],
    is_transposed: bool,
    output_padding: list[int],
    groups: int,
    *cudnn_settings: bool,
    result_type: ShapedType,
) -> Any:
    def compute(x: Array, weight: Array, dtype: np.dtype) -> Array:
        if x.ndim == weight.ndim - 1:
            return compute(x[None], weight, dtype)[0]
        require(x.ndim == weight.ndim > 2, "the input {} and the weight {} must have one rank, of 3 or more", x, weight)
        steps, gaps = per_axis(strides, x.ndim - 2), per_axis(dilations, x.ndim - 2)
        require(min(*steps, *gaps, groups) > 0, "strides {}, dilations {} and groups must be positive", steps, gaps)
        arguments = x, weight, working(dtype), steps, padding, gaps, groups
        sums = transposed(*arguments, output_padding) if is_transposed else forward(*arguments)
        if bias is not None:
            biases = cast(bias, sums.dtype)
            require(biases.shape == sums.shape[1:2], "the bias {} is not one for each channel of {}", biases, sums)
            sums += biases.reshape(-1, *[1] * (x.ndim - 2))
        return cast(sums, dtype)

    return sum_of_products(compute, x, weight, result_type)


@aten("conv1d conv2d conv3d conv1d.padding conv2d.padding conv3d.padding")
def conv(*operands: Any, result_type: ShapedType) -> Any:
    x, weight, bias, strides, padding, dilations, groups = operands
    return convolution(x, weight, bias, strides, padding, dilations, False, [0], groups, result_type=result_type)


@aten("conv_transpose1d conv_transpose2d.input conv_transpose3d.input")
def conv_transpose(*operands: Any, result_type: ShapedType) -> Any:
    x, weight, bias, strides, padding, extra, groups, dilations = operands
    return convolution(x, weight, bias, strides, padding, dilations, True, extra, groups, result_type=result_type)
