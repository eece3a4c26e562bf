"""Cuts a kernel's loops into tiles: across threads for speed, and into short calls so that Ctrl-C is heard."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from math import prod
from typing import Any

import numpy as np

from irviz.executor.kernels.runtime import STOP

Box = tuple[range, ...]

POINTS_PER_THREAD = 2**19
POINTS_PER_CALL = 2**24
_PATIENCE_SECONDS = 0.1


def volume(box: Box) -> int:
    return prod(map(len, box))


def split(box: Box, dim: int, count: int) -> list[Box]:
    cuts = [len(box[dim]) * part // count for part in range(count + 1)]
    return [(*box[:dim], box[dim][cuts[part] : cuts[part + 1]], *box[dim + 1 :]) for part in range(count)]


def _in_order(box: Box) -> Iterator[Box]:
    """Tiles that visit the points in the order that the loops do."""
    if volume(box) <= POINTS_PER_CALL:
        yield box
        return
    for half in split(box, next(dim for dim, extent in enumerate(box) if len(extent) > 1), 2):
        yield from _in_order(half)


@cache
def _core_count() -> int:
    import numba

    return int(numba.config.NUMBA_NUM_THREADS)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(2 * _core_count(), "irviz-kernel")


def run_tiles(
    call: Callable[[Box], Any], sizes: Sequence[int], parallel_dims: Sequence[int], meter: np.ndarray, metered: bool
) -> list[Any]:
    """Call a compiled kernel on every tile. A metered one may run for any length of time, so this thread only waits."""
    box = tuple(map(range, sizes))
    if prod(sizes) < POINTS_PER_THREAD and not metered:
        return [call(box)]
    shares = [box]
    count = min(_core_count(), volume(box) // POINTS_PER_THREAD)
    if count > 1 and parallel_dims and not metered:
        # The outermost loop that divides about evenly gives each thread its own stretch of memory.
        dim = max(parallel_dims, key=lambda dim: min(sizes[dim], 8 * count) if sizes[dim] % count else 8 * count)
        shares = split(box, dim, min(count, sizes[dim]))

    def run_share(share: Box) -> list[Any]:
        return [call(tile) for tile in _in_order(share) if not meter[STOP]]

    futures = [_pool(os.getpid()).submit(run_share, share) for share in shares[0 if metered else 1 :]]
    try:
        returned = [] if metered else run_share(shares[0])
        for future in futures:
            while not wait([future], _PATIENCE_SECONDS).done:  # on Windows, a wait with no limit cannot be interrupted
                pass
            returned += future.result()
    except BaseException:
        meter[STOP] = 1
        raise
    return returned
