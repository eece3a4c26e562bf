"""Matrix products and attention."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from irviz.errors import Aborted
from irviz.executor.dialects.torch.activations import dropout
from irviz.executor.dialects.torch.checks import axis_of, broadcast_to
from irviz.executor.dialects.torch.dtypes import Array, Number, cast, promote_types, to_working, widened, working
from irviz.executor.dialects.torch.elementwise import promote
from irviz.executor.dialects.torch.normalization import safe_softmax
from irviz.executor.dialects.torch.quantization import Quantized
from irviz.executor.dialects.torch.registry import aten, table
from irviz.executor.primitives import contraction
from irviz.executor.primitives.sizes import allocatable, broadcast_shape, require
from irviz.ir import ShapedType
from irviz.ir.types import format_shape

INT32 = np.dtype(np.int32)


def matmul(x: Array, y: Array, dtype: np.dtype | None = None) -> Array:
    """A vector stands for a row on the left and a column on the right. Further axes are batches, which broadcast."""
    fits = x.ndim and y.ndim and x.shape[-1] == y.shape[max(y.ndim - 2, 0)]
    require(fits, "{} cannot be multiplied by {}: the first's rows must be as long as the second's columns", x, y)
    broadcast_shape([x.shape[:-2], y.shape[:-2]])
    rows, columns = np.atleast_2d(x), y if y.ndim > 1 else y[:, None]
    product = contraction.matmul(rows, columns, dtype or promote_types(x.dtype, y.dtype))
    return product.squeeze((-2,) * (x.ndim == 1) + (-1,) * (y.ndim == 1))


def sum_of_products(compute: Callable[[Array, Array, np.dtype], Array], x: Any, y: Any, result_type: ShapedType) -> Any:
    """Quantised operands give int32 sums, in steps of the product of their scales."""
    if not isinstance(x, Quantized):
        return compute(x, y, widened(promote_types(x.dtype, y.dtype), result_type))
    sums = compute(x.steps, y.steps, INT32)
    return sums if result_type.dtype else Quantized(sums, x.scale * np.squeeze(y.scale), 0)


def register_product(names: str, ranks: tuple[int, int] | None) -> None:
    def checked(x: Array, y: Array, dtype: np.dtype) -> Array:
        if ranks:
            fits = (x.ndim, y.ndim) == ranks and x.shape[:-2] == y.shape[:-2]
            require(fits, "{} wants ranks {} and batches of one size, but has {} and {}", names, ranks, x, y)
        return matmul(x, y, dtype)

    aten(names)(lambda x, y, *, result_type: sum_of_products(checked, x, y, result_type))


for name, ranks in {"matmul": None, "mm": (2, 2), "bmm": (3, 3), "mv": (2, 1), "dot": (1, 1)}.items():
    register_product(name, ranks)


@aten("addmm baddbmm addmv")
def add_product(bias: Array, x: Array, y: Array, beta: Number, alpha: Number) -> Array:
    """With a beta of 0 the bias is not read, so that a NaN in it does not spread."""
    product = matmul(x, y, working(x.dtype))
    bias = cast(broadcast_to(bias, product.shape), product.dtype)
    return cast(cast(alpha, bias.dtype) * product + (cast(beta, bias.dtype) * bias if beta else 0), x.dtype)


@aten("addbmm")
def add_products(bias: Array, x: Array, y: Array, beta: Number, alpha: Number) -> Array:
    """The sum of a batch of products is one product, of the matrices laid side by side."""
    return add_product(bias, np.concatenate(x, axis=1), np.concatenate(y, axis=0), beta, alpha)


@aten("linear")
def linear(x: Array, weight: Array, bias: Array | None) -> Array:
    fits = x.ndim and weight.ndim and x.shape[-1] == weight.shape[-1]
    require(fits, "a linear layer's input {} and weight {} must end in the same size", x, weight)
    return matmul(x, weight.T) if bias is None else add_product(bias, x, weight.T, 1, 1)


@aten("einsum")
def einsum(equation: str, tensors: list[Array], path: Any) -> Array:
    dtype = reduce(promote_types, (x.dtype for x in tensors))
    allocatable(einsum_shape(equation, tensors))
    return cast(np.einsum(equation, *(cast(x, working(dtype)) for x in tensors), optimize=True), dtype)


def einsum_shape(equation: str, tensors: list[Array]) -> list[int]:
    """The sizes of the result's named axes."""
    try:
        np.einsum_path(equation, *tensors)
    except (ValueError, KeyError) as error:
        shapes = " and ".join(format_shape(x.shape) for x in tensors)
        raise Aborted(f'einsum "{equation}" does not fit {shapes}: {error}') from None
    inputs, arrow, output = equation.replace(" ", "").partition("->")
    sizes: dict[str, int] = {}
    for term, x in zip(inputs.split(","), tensors, strict=True):
        front, _, back = term.partition("...")
        sizes.update([*zip(front, x.shape, strict=False), *zip(back[::-1], x.shape[::-1], strict=False)])
    return [size for letter, size in sizes.items() if (letter in output if arrow else inputs.count(letter) == 1)]


@aten("linalg_cross")
def cross(x: Array, y: Array, dim: int) -> Array:
    axis = axis_of(x, dim)
    require(x.ndim == y.ndim and x.shape[axis] == y.shape[axis] == 3, "dim {} of {} and {} must be 3", dim, x, y)
    x, y = promote(x, y)
    return cast(np.cross(cast(x, working(x.dtype)), cast(y, working(x.dtype)), axis=axis), x.dtype)


@aten("scaled_dot_product_attention")
def attention(
    query: Array, key: Array, value: Array, mask: Any, drop: float, causal: bool, scale: Any, grouped: bool = False
) -> Array:
    """A boolean mask says which keys a query may look at. Any other is added to the scores."""
    if grouped:
        key, value = (np.repeat(x, query.shape[-3] // x.shape[-3], axis=-3) for x in (key, value))
    scores = matmul(to_working(query), key.mT) * (query.shape[-1] ** -0.5 if scale is None else scale)
    if causal:
        scores = np.where(np.tri(*scores.shape[-2:]) == 1, scores, -np.inf)
    if mask is not None:
        mask = broadcast_to(mask, scores.shape)
        scores = np.where(mask, scores, -np.inf) if mask.dtype == bool else scores + to_working(mask)
    return matmul(dropout(safe_softmax(scores, -1), drop, training=True), value, query.dtype)


table(
    aten,
    {
        "_int_mm": lambda x, y: matmul(x, y, INT32),
        "outer": lambda x, y: np.multiply(*promote(x[:, None], y)),
        "linalg_det": lambda x: cast(np.linalg.det(to_working(x)), x.dtype),
    },
)
