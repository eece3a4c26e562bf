"""A progress bar that appears only when work turns out to be long."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from irviz.compiler.client import Progress

_PATIENCE_SECONDS = 2.0


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    began = time.monotonic()
    bar: Any = None

    def report(done: int, total: int, name: str) -> None:
        nonlocal bar
        if bar is None and time.monotonic() - began > _PATIENCE_SECONDS:
            from tqdm import tqdm

            layout = "{desc} {bar:20} {n}/{total}{postfix}"
            bar = tqdm(desc=title, total=total, initial=done, leave=False, file=sys.stderr, bar_format=layout)
        if bar is not None:
            bar.n = done
            bar.set_postfix_str(name)

    try:
        yield report
    finally:
        if bar is not None:
            bar.close()
