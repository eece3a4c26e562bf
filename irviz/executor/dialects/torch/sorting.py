"""Sorting and searching. Equal elements keep their order, and NaN counts as the largest."""

import numpy as np

from irviz.executor.dialects.torch.checks import axis_of
from irviz.executor.dialects.torch.dtypes import INT64, Array, cast, common_dtype, working
from irviz.executor.dialects.torch.registry import aten, table
from irviz.executor.dialects.torch.slicing import along
from irviz.executor.primitives.sizes import require


@aten("sort")
def sort(x: Array, dim: int, descending: bool) -> tuple[Array, Array]:
    axis, keys = axis_of(x, dim), np.atleast_1d(cast(x, working(x.dtype)))
    if descending:
        order = np.flip(keys.shape[axis] - 1 - np.argsort(np.flip(keys, axis), axis, stable=True), axis)
    else:
        order = np.argsort(keys, axis, stable=True)
    return np.take_along_axis(np.atleast_1d(x), order, axis).reshape(x.shape), order.reshape(x.shape)


@aten("topk")
def topk(x: Array, k: int, dim: int, largest: bool, in_order: bool = True) -> tuple[Array, ...]:
    require(0 <= k <= np.atleast_1d(x).shape[axis_of(x, dim)], "dim {} of {} does not have {} elements", dim, x, k)
    return tuple(along(result, dim, slice(k)) if x.ndim else result for result in sort(x, dim, largest))


@aten("kthvalue")
def kthvalue(x: Array, k: int, dim: int, keepdim: bool) -> tuple[Array, ...]:
    require(k > 0, "kthvalue counts from 1, but k is {}", k)
    last = slice(-1, None) if keepdim else -1
    return tuple(along(result, dim, last) if x.ndim else result for result in topk(x, k, dim, largest=False))


@aten("bucketize.Tensor")
def bucketize(x: Array, boundaries: Array, as_int32: bool, right: bool) -> Array:
    require(boundaries.ndim == 1, "bucketize wants a vector of boundaries, but they are {}", boundaries)
    dtype = working(common_dtype(x, boundaries))
    buckets = np.searchsorted(cast(boundaries, dtype), cast(x, dtype), "right" if right else "left")
    return np.asarray(buckets, np.int32 if as_int32 else INT64)


@aten("torchvision::nms")
def suppress_overlaps(boxes: Array, scores: Array, threshold: float) -> Array:
    """Indices of the best boxes [x1, y1, x2, y2], without any that overlaps a better one by more than the threshold."""
    require(boxes.shape == (*scores.shape, 4), "the boxes {} are not four numbers for each score of {}", boxes, scores)
    low, high, kept = boxes[:, :2], boxes[:, 2:], []  # type: ignore[var-annotated]
    areas = np.prod(high - low, axis=1)
    for box in sort(scores, 0, descending=True)[1]:
        shared = np.prod(np.maximum(np.minimum(high[kept], high[box]) - np.maximum(low[kept], low[box]), 0), axis=1)
        if not (shared / (areas[kept] + areas[box] - shared) > threshold).any():
            kept.append(box)
    return np.array(kept, INT64)


table(
    aten,
    {
        "sort.stable": lambda x, stable, dim, descending: sort(x, dim, descending),
        "argsort": lambda x, dim, descending: sort(x, dim, descending)[1],
    },
)
