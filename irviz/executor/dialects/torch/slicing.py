"""Taking tensors apart, putting them together, and padding them."""

from functools import reduce
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from irviz.executor.dialects.torch.checks import (
    axis_of,
    broadcast_to,
    fitted,
    in_declared_rank,
    require_in_range,
    size_of,
)
from irviz.executor.dialects.torch.dtypes import Array, Number, cast, promote_types
from irviz.executor.dialects.torch.registry import aten, table
from irviz.executor.dialects.torch.views import diagonal, unsqueeze
from irviz.executor.primitives.sizes import allocatable, require


def along(x: Array, dim: int, index: Any) -> Array:
    """`x[:, :, index]`, with the index at `dim`."""
    require(x.ndim, "a tensor with no axes cannot be sliced")
    return x[(*[slice(None)] * axis_of(x, dim), index, ...)]


@aten("slice.Tensor")
def sliced(x: Array, dim: int, start: int | None, stop: int | None, step: int) -> Array:
    """PyTorch has no negative steps. ONNX's lowering uses them, and means what Python does."""
    require(step, "a slice's step cannot be 0")
    return along(x, dim, slice(start, stop, step))


def select(x: Array, dim: int, index: int) -> Array:
    require_in_range(index, size_of(x, dim), dim)
    return along(x, dim, index)


@aten("narrow narrow.Tensor")
def narrow(x: Array, dim: int, start: Any, length: int) -> Array:
    size = size_of(x, dim)
    first = int(start) + size if start < 0 else int(start)
    require(0 <= first <= first + length <= size, "dim {} of {} has no {} elements from {}", dim, x, length, int(start))
    return along(x, dim, slice(first, first + length))


def replaced(x: Array, part: Array, locate: Any, *where: Any) -> Array:
    """A copy of `x`, with `part` in place of what `locate` would take from it."""
    places = locate(np.arange(x.size).reshape(x.shape), *where)
    require(places.shape == part.shape, "the place in {} is {}, but what is to go there is {}", x, places, part)
    result = x.flatten()
    result[places] = cast(part, x.dtype)
    return result.reshape(x.shape)


@aten("split_with_sizes split.sizes")
def split_with_sizes(x: Array, sizes: list[int], dim: int) -> list[Array]:
    fits = sum(sizes) == size_of(x, dim) and min(sizes, default=0) >= 0
    require(fits, "sizes {} do not add up to dim {} of {}", sizes, dim, x)
    return [along(x, dim, slice(*bounds)) for bounds in pairwise(accumulate(sizes, initial=0))]


@aten("split.Tensor")
def split(x: Array, size: int, dim: int) -> list[Array]:
    """The last piece may be smaller."""
    require(size > 0, "{} cannot be split into pieces of size {}", x, size)
    return [along(x, dim, slice(start, start + size)) for start in range(0, size_of(x, dim) or 1, size)]


@aten("chunk")
def chunk(x: Array, chunks: int, dim: int) -> list[Array]:
    require(chunks > 0, "{} cannot be split into {} chunks", x, chunks)
    length = size_of(x, dim)
    return split(x, -(-length // chunks), dim) if length else [x] * chunks


@aten("tensor_split.sections")
def tensor_split(x: Array, sections: int, dim: int) -> list[Array]:
    require(sections > 0, "{} cannot be split into {} sections", x, sections)
    size, longer = divmod(size_of(x, dim), sections)
    return split_with_sizes(x, [size + (section < longer) for section in range(sections)], dim)


@aten("cat concat")
def cat(tensors: list[Array], dim: int) -> Array:
    """An empty vector may be joined to anything."""
    require(tensors and all(x.ndim for x in tensors), "cat wants one or more tensors, each with an axis to join along")
    dtype = reduce(promote_types, (x.dtype for x in tensors))
    first, *rest = joined = [x for x in tensors if x.shape != (0,)] or tensors
    axis = axis_of(first, dim)
    before, after = first.shape[:axis], first.shape[axis + 1 :]
    for x in rest:
        fits = (x.ndim, x.shape[:axis], x.shape[axis + 1 :]) == (first.ndim, before, after)
        require(fits, "{} and {} cannot be joined along axis {}: their other sizes must be equal", first, x, axis)
    allocatable([*before, sum(x.shape[axis] for x in joined), *after])
    return np.concatenate([cast(x, dtype) for x in joined], axis)


@aten("pad")
def pad(x: Array, amounts: list[int], mode: str, value: Number | None = None) -> Array:
    """The amounts come in pairs, starting from the last axis. A negative one cuts."""
    require(len(amounts) % 2 == 0 and len(amounts) <= 2 * x.ndim, "{} is not a padding for {}", amounts, x)
    require(mode in ("constant", "reflect", "replicate", "circular"), 'there is no padding mode "{}"', mode)
    pairs = [*zip(amounts[::2], amounts[1::2], strict=True)][::-1]
    pairs = [(0, 0)] * (x.ndim - len(pairs)) + pairs
    allocatable([before + size + after for size, (before, after) in zip(x.shape, pairs, strict=True)])
    for axis, (before, after) in enumerate(pairs):
        if before or after:
            x = padded_along(x, axis, before, after, mode, value or 0)
    return x.copy()


def padded_along(x: Array, axis: int, before: int, after: int, mode: str, value: Number) -> Array:
    size = x.shape[axis]
    places = np.arange(-before, size + after)
    if mode == "constant":
        filler = broadcast_to(fitted(value, x.dtype), [*x.shape[:axis], 1, *x.shape[axis + 1 :]])
        return np.concatenate([x, filler], axis).take(np.where((places < 0) | (places >= size), size, places), axis)
    widest = {"reflect": size - 1, "circular": size}.get(mode, np.inf if size else 0)
    require(max(before, after) <= widest, "axis {} of {} is too short to {}-pad by {}", axis, x, mode, [before, after])
    if mode == "reflect":
        places = size - 1 - np.abs(size - 1 - np.abs(places))
    if mode == "circular":  # what is cut off does not come round again
        first, stop = max(-before, 0), size - max(-after, 0)
        places = first + (places - first) % (stop - first)
    return x.take(places, axis, mode="clip")


table(
    aten,
    {
        "select.int": lambda x, dim, index, *, result_type: in_declared_rank(select(x, dim, index), result_type),
        "slice_scatter": lambda x, part, *where: replaced(x, part, sliced, *where),
        "select_scatter": lambda x, part, *where: replaced(x, part, select, *where),
        "diagonal_scatter": lambda x, part, *where: replaced(x, part, diagonal, *where),
        "unbind.int": lambda x, dim: [along(x, dim, index) for index in range(size_of(x, dim))],
        "stack": lambda tensors, dim: cat([unsqueeze(x, dim) for x in tensors], dim),
        "hstack": lambda tensors: cat([np.atleast_1d(x) for x in tensors], int(tensors[0].ndim > 1)),
        "column_stack": lambda tensors: cat([x.reshape(-1, 1) if x.ndim < 2 else x for x in tensors], 1),
        "constant_pad_nd": lambda x, amounts, value: pad(x, amounts, "constant", value),
        "reflection_pad1d reflection_pad2d reflection_pad3d": lambda x, amounts: pad(x, amounts, "reflect"),
        "replication_pad1d replication_pad2d replication_pad3d": lambda x, amounts: pad(x, amounts, "replicate"),
    },
)
