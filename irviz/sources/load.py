"""Whatever `irviz.lower` is given, as a `Source`."""

from pathlib import Path
from typing import Any

from irviz.sources.source import Source


def load(source: Any, entry: str | None = None) -> Source:
    if isinstance(source, Source):
        return source
    if isinstance(source, Path) or ("\n" not in source and source.endswith(".mlir")):
        return Source(Path(source).read_text())
    return Source(source)
