"""`irviz.lower`."""

from collections.abc import Mapping, Sequence
from typing import Any

from irviz.compiler.protocol import Job, Pass
from irviz.sources.load import load
from irviz.trace.trace import Trace


def lower(
    source: Any,
    *,
    via: str | None = None,
    to: str = "loops",
    passes: str | Sequence[str | Pass] | None = None,
    shapes: Mapping[str | int, Sequence[int | None]] | None = None,
    dtypes: Mapping[str | int, Any] | None = None,
    entry: str | None = None,
    timeout: float = 10.0,
) -> Trace:
    loaded = load(source, entry)
    parts = None if passes is None else (passes,) if isinstance(passes, str | Pass) else tuple(passes)
    return Trace(loaded, Job(loaded.program, entry, via, to, parts, shapes or {}, dtypes or {}, timeout=timeout))
