"""Resizing and sampling images. Each result element is a weighted sum of the input's around some coordinate."""

import re
from collections.abc import Callable
from functools import reduce
from itertools import product
from typing import Any

import numpy as np

from irviz.errors import CannotRun
from irviz.executor.dialects.torch.dtypes import FLOAT32, INT64, Array, cast, to_working
from irviz.executor.dialects.torch.registry import aten
from irviz.executor.primitives.sizes import allocatable, require

# ONNX's lowering spells its own coordinates and rounding into the mode: "nearest_half_pixel,round_prefer_floor".
_MODE = re.compile(
    r"(?:bi|tri)?(?P<kind>nearest(?:-exact)?|linear|cubic)(?:_(?P<coordinates>\w+))?(?:,(?P<round>\w+))?"
)

COORDINATES: dict[str, Callable[..., Array]] = {
    "asymmetric": lambda places, step, size: places * step,
    "half_pixel": lambda places, step, size: (places + 0.5) * step - 0.5,
    "pytorch_half_pixel": lambda places, step, size: ((places + 0.5) * step - 0.5) * (len(places) > 1),
    "half_pixel_symmetric": lambda places, step, size: (places + 0.5 - len(places) / 2) * step + size / 2 - 0.5,
    "align_corners": lambda places, step, size: places * (size - 1) / max(len(places) - 1, 1),
}
"""Where in the input each place of the result falls."""
ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "floor": np.floor,
    "ceil": np.ceil,
    "round_prefer_floor": lambda x: np.ceil(x - 0.5),
    "round_prefer_ceil": lambda x: np.floor(x + 0.5),
}


def neighbours(kind: str, coordinates: Array) -> list[tuple[Array, Array]]:
    """The positions that a linear or cubic interpolation reads, each with its weight."""
    below = np.floor(coordinates)
    positions = [below + offset for offset in ((0, 1) if kind == "linear" else (-1, 0, 1, 2))]
    weigh = (lambda distance: 1 - distance) if kind == "linear" else cubic_weight
    return [(cast(position, INT64), weigh(np.abs(position - coordinates))) for position in positions]


def cubic_weight(distance: Array, a: float = -0.75) -> Array:
    near = ((a + 2) * distance - (a + 3)) * distance**2 + 1
    return np.where(distance <= 1, near, ((distance - 5) * distance + 8) * distance * a - 4 * a)


@aten("__interpolate.size_list_scale_list")
def interpolate(
    x: Array, sizes: Any, scales: Any, mode: str, align: Any = None, recompute: Any = None, antialias: bool = False
) -> Array:
    parts = _MODE.fullmatch(mode)
    if not parts or antialias or parts["coordinates"] not in (None, *COORDINATES):
        raise CannotRun(f'the executor has no {"antialiased " * antialias}interpolation "{mode}"')
    kind, rounding = parts["kind"], parts["round"] or ("floor" if parts["kind"] == "nearest" else "round_prefer_ceil")
    system = parts["coordinates"] or ("align_corners" if align else "asymmetric" if kind == "nearest" else "half_pixel")
    require(len(sizes or scales) == x.ndim - 2, "{} is not a size for each spatial axis of {}", sizes or scales, x)
    sizes = sizes or [int(size * scale) for size, scale in zip(x.shape[2:], scales, strict=True)]
    require(min(*sizes, *x.shape[2:]) > 0, "{} cannot be resized to {}", x, sizes)
    allocatable([*x.shape[:2], *sizes])
    result = x if kind.startswith("nearest") else to_working(x)
    for axis, count in enumerate(sizes, 2):
        scale = scales and not recompute and scales[axis - 2]
        # Which element is nearest depends on the coordinate's rounding, and PyTorch's is in float32.
        places = np.arange(count, dtype=FLOAT32 if kind.startswith("nearest") else result.dtype)
        coordinates = COORDINATES[system](places, 1 / scale if scale else x.shape[axis] / count, x.shape[axis])
        if kind.startswith("nearest"):
            result = result.take(cast(ROUNDINGS[rounding](coordinates), INT64), axis, mode="clip")
        else:
            rows = np.moveaxis(result, axis, -1)
            terms = (rows.take(places, -1, mode="clip") * weights for places, weights in neighbours(kind, coordinates))
            result = np.moveaxis(reduce(np.add, terms), -1, axis)
    return cast(result, x.dtype)


def register_upsampling(name: str, mode: str) -> None:
    if mode.startswith("nearest"):
        aten(name)(lambda x, sizes, *scales: interpolate(x, sizes, scales, mode))
        aten(f"{name}.vec")(lambda x, sizes, scales: interpolate(x, sizes, scales, mode))
    else:
        aten(name)(lambda x, sizes, align, *scales: interpolate(x, sizes, scales, mode, align))
        aten(f"{name}.vec")(lambda x, sizes, align, scales: interpolate(x, sizes, scales, mode, align))


for spelled in ("nearest1d", "nearest2d", "nearest3d", "linear1d", "bilinear2d", "trilinear3d", "bicubic2d"):
    register_upsampling(f"upsample_{spelled}", spelled[:-2])


@aten("grid_sampler")
def grid_sample(x: Array, grid: Array, mode: int, padding: int, align: bool) -> Array:
    """The grid's last axis holds coordinates from -1 to 1, for the input's last axis first.

    The modes are linear, nearest and cubic. Outside the input are zeros, its border, or its mirror image.
    """
    fits = x.ndim == grid.ndim == grid.shape[-1] + 2 and len(x) == len(grid)
    require(fits, "the grid {} does not hold a coordinate for each spatial axis of {}", grid, x)
    result = np.zeros(allocatable([*grid.shape[:-1], x.shape[1]]), to_working(x).dtype)
    reads = []
    for size, unit in zip(x.shape[2:], np.moveaxis(to_working(grid), -1, 0)[::-1], strict=True):
        coordinates = (unit + 1) / 2 * (size - 1) if align else ((unit + 1) * size - 1) / 2
        if mode == 2:
            taps = [(brought_in(at, size, padding, align), weight) for at, weight in neighbours("cubic", coordinates)]
        else:
            coordinates = brought_in(coordinates, size, padding, align)
            taps = [(np.rint(coordinates), np.ones(()))] if mode == 1 else neighbours("linear", coordinates)
        reads.append([(cast(at, INT64).clip(0, size - 1), weight * ((at >= 0) & (at < size))) for at, weight in taps])
    batch = np.arange(len(x)).reshape(-1, *[1] * (x.ndim - 2))
    for corner in product(*reads):
        places, weights = zip(*corner, strict=True)
        weight = np.prod(weights, axis=0)[..., None]
        result += np.where(weight == 0, 0, np.moveaxis(to_working(x), 1, -1)[(batch, *places)] * weight)
    return cast(np.moveaxis(result, -1, 1), x.dtype)


def brought_in(coordinates: Array, size: int, padding: int, align: bool) -> Array:
    if padding == 2:
        low, span = (0, size - 1) if align else (-0.5, size)
        coordinates = low + span - np.abs(span - np.abs(coordinates - low) % max(2 * span, 1))
    return np.clip(coordinates, 0, size - 1) if padding else coordinates
